"""The features of the glyphs of many fonts, computed incrementally and cached on disk."""

import hashlib
import html.entities
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.receptive_fields import compute_code_features
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import InkSequence, iter_stacks
from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.font_faces import Font, FontFace
from contourmap.core.io.fonts import render_glyph
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition import cache as model_cache
from contourmap.core.settings import Encoding, Framing

SEARCH_ENCODING = Encoding(framing=Framing.KEEP_SLANT)
"""Slant distinguishes characters such as / and |."""

INDEX_VERSION = 1
"""Part of the cache key. Increment it when the rendering or the stored arrays change."""

ASPECT_WEIGHT = 0.3
"""The weight of the logarithm of the aspect ratio, most of which normalisation removes."""

MAX_INDEX_GLYPHS = 200_000
"""Each takes about 1 kB of memory."""

MAX_COMMON_FONTS, MAX_RARE_FONTS, MAX_WIDE_FONTS = 8, 4, 2
"""The fonts per common, other, and East Asian character, among more than `MAX_COMMON_FONTS`."""

COARSE_FEATURE_COUNT = 48
BATCH_SIZE = 64
FIRST_CHECKPOINT_GLYPHS, MAX_CHECKPOINT_INTERVAL = 1_000, 10_000
MAX_CACHED_INDEXES = 16

_NATIONAL_CODECS = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874")
_ENTRY_NAME_PATTERN = re.compile(r"[0-9a-f]{32}\.cmindex")
_CODE_POINT_BITS = 21


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """One row per glyph."""

    fonts: Sequence[Font]
    font_indices: IntArray  # (n,)
    code_points: IntArray  # (n,)
    features: FloatArray  # (n, d); NaN for a glyph that is blank or damaged
    problems: Sequence[str] = ()
    """One line per font that could not be read."""

    def __len__(self) -> int:
        return len(self.code_points)

    def precompute_tables(self) -> None:
        """Fill the cached properties, so that the first query is as fast as the others."""
        _ = self.squared_norms, self.is_common, self.coarse_table

    @cached_property
    def coarse_table(self) -> tuple[IntArray, FloatArray, FloatArray]:
        """The `COARSE_FEATURE_COUNT` columns of highest variance, their values and squared norms.

        The distance in these columns is a lower bound, and reads a fraction of the memory.
        """
        sample = np.nan_to_num(self.features[:: len(self) // 2000 + 1])
        variances = sample.var(axis=0) if len(sample) else np.zeros(sample.shape[1])
        columns = np.sort(np.argsort(-variances)[:COARSE_FEATURE_COUNT])
        values = self.features.take(columns, axis=1)
        return columns, values, np.vecdot(values, values)

    @cached_property
    def squared_norms(self) -> FloatArray:
        norms: FloatArray = np.vecdot(self.features, self.features)
        return norms

    @cached_property
    def character_table(self) -> tuple[str, IntArray]:
        """The distinct characters, and each row's index (n,) into them."""
        code_points, indices = np.unique(self.code_points, return_inverse=True)
        return "".join(map(chr, code_points.tolist())), indices

    @cached_property
    def is_common(self) -> FloatArray:
        """1 or 0 for each distinct character."""
        return np.array([c in get_common_characters() for c in self.character_table[0]], float)


@cache
def get_common_characters() -> frozenset[str]:
    """Return the characters of the Windows code pages and HTML's named character references."""
    code_pages = "".join(bytes(range(256)).decode(codec, "ignore") for codec in _NATIONAL_CODECS)
    return frozenset(code_pages).union(text for text in html.entities.html5.values())


def extract_search_features(inks: InkSequence) -> FloatArray:
    """Return (n, d): the unit feature vector of each glyph's trits, then its aspect ratio.

    The row of a blank glyph is NaN.
    """
    codes = get_encoder(SEARCH_ENCODING).encode_glyphs(inks)
    values = compute_code_features(codes, SEARCH_ENCODING, use_cnn=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True).clip(1e-9)
    log_aspects = np.empty((len(inks), 1), np.float32)
    for indices, stack in iter_stacks(inks):
        variances = np.stack([_compute_variance(stack.sum(axis, np.int32)) for axis in (1, 2)])
        # The offset stands for a pen's width, so that a hairline has a finite ratio.
        width, height = variances + 0.01 * variances.max(axis=0) + 1e-6
        log_aspects[indices, 0] = np.log(width / height) / 2
        values[indices[~stack.any(axis=(1, 2))]] = np.nan
    return np.hstack([values, ASPECT_WEIGHT * log_aspects])


def _compute_variance(profiles: IntArray) -> FloatArray:
    """Return the variance (n,) of the position, weighted by `profiles` (n, length)."""
    weights = profiles / profiles.sum(axis=1, keepdims=True).clip(1)
    positions = np.arange(profiles.shape[1])
    variances: FloatArray = weights @ positions**2 - (weights @ positions) ** 2
    return variances.clip(0)


def load_or_build_index(
    fonts: Sequence[Font],
    progress: ProgressCallback = ignore_progress,
    on_checkpoint: Callable[[SearchIndex], object] = lambda _: None,
    cache_name: str | None = None,
) -> SearchIndex:
    """Return the index of `fonts`, rendering only the glyphs that are not cached.

    Parameters
    ----------
    on_checkpoint
        Called with growing partial indexes, which hold the common characters first. Each one is
        also cached, so a cancelled build resumes.
    cache_name
        Identifies the cache entry, so that it is updated when `fonts` changes. By default the
        fonts themselves identify it.
    """
    font_indices, code_points, problems = _plan_glyphs(fonts, progress)
    font_keys = np.array([_compute_font_key(font) for font in fonts], np.int64)
    glyph_keys = font_keys[font_indices] | code_points
    path = _get_cache_path(cache_name or repr(fonts))
    feature_count = extract_search_features(np.zeros((1, 1, 1), np.uint8)).shape[1]
    cached_keys, cached_features = _read_entry(path, feature_count)
    _, rows, cached_rows = np.intersect1d(glyph_keys, cached_keys, return_indices=True)
    order = np.concatenate([rows, np.setdiff1d(np.arange(len(glyph_keys)), rows)])
    font_indices, code_points, glyph_keys = (
        font_indices[order],
        code_points[order],
        glyph_keys[order],
    )
    features = np.empty((len(order), feature_count), np.float32)
    for start in range(0, len(rows), 4096):
        batch = cached_rows[start : start + 4096]
        features[start : start + len(batch)] = cached_features[batch]
    del cached_features

    def create_index(row_count: int) -> SearchIndex:
        used = slice(row_count)
        return SearchIndex(
            fonts, font_indices[used], code_points[used], features[used], [*problems]
        )

    face: FontFace | None = None
    row, checkpoint_row = len(rows), max(len(rows), FIRST_CHECKPOINT_GLYPHS)
    while row < len(order):
        if row >= checkpoint_row:
            on_checkpoint(create_index(row))
            _write_entry(path, glyph_keys[:row], features[:row])
            checkpoint_row = row + min(row, MAX_CHECKPOINT_INTERVAL)
        progress(row / len(order))
        font = fonts[font_indices[row]]
        is_same_font = font_indices[row : row + BATCH_SIZE] == font_indices[row]
        stop = row + int(np.cumprod(is_same_font).sum())
        features[row:stop] = np.nan
        with suppress(FileError):  # the font changed after it was planned
            face = face if face and face.font is font else FontFace(font)
            _index_glyphs(face, code_points[row:stop], features[row:stop])
        row = stop
    if len(rows) < len(order):
        _write_entry(path, glyph_keys, features)
    with suppress(OSError):
        os.utime(path)  # eviction is by modification time
    return create_index(len(order))


def _index_glyphs(face: FontFace, code_points: IntArray, features: FloatArray) -> None:
    """Fill the rows of `features` for the glyphs that render, at the precision of the cache."""
    inks = {}
    for row, code_point in enumerate(code_points.tolist()):
        with suppress(FileError):  # one damaged outline does not discard the font
            if (ink := render_glyph(face, chr(code_point))) is not None:
                inks[row] = ink
    if inks:
        features[list(inks)] = extract_search_features(np.stack([*inks.values()])).astype(
            np.float16
        )


def _plan_glyphs(
    fonts: Sequence[Font], progress: ProgressCallback
) -> tuple[IntArray, IntArray, list[str]]:
    """Return the font index and code point of each glyph to index, and the unreadable fonts.

    Of many fonts, each character is taken from a few: regular styles and large fonts first.
    """
    characters: dict[int, str] = {}
    problems = []
    for font_index, font in enumerate(fonts):
        progress(0)
        try:
            characters[font_index] = "".join(FontFace(font).glyph_ids)
        except FileError as error:
            problems.append(str(error))
    style_pattern = re.compile(r"bold|italic|oblique|condensed|narrow|light|thin|black|medium|demi")

    def get_font_priority(font_index: int) -> tuple[int, int]:
        styles = style_pattern.findall(fonts[font_index].name.casefold())
        return len(styles), -len(characters[font_index])

    common, font_counts = get_common_characters(), Counter[str]()
    glyphs: list[list[int]] = [[] for _ in range(4)]  # by priority
    for font_index in sorted(characters, key=get_font_priority):
        progress(0)
        for character in characters[font_index]:
            if character in common:
                priority, max_fonts = 0, MAX_COMMON_FONTS
            elif unicodedata.east_asian_width(character) == "W":
                priority, max_fonts = 2 + bool(font_counts[character]), MAX_WIDE_FONTS
            else:
                priority, max_fonts = 1, MAX_RARE_FONTS
            if font_counts[character] < max_fonts or len(fonts) <= MAX_COMMON_FONTS:
                font_counts[character] += 1
                glyphs[priority].append(font_index << _CODE_POINT_BITS | ord(character))
    packed = np.concatenate([np.array(group, np.int64) for group in glyphs])[:MAX_INDEX_GLYPHS]
    font_indices, code_points = np.divmod(packed, 1 << _CODE_POINT_BITS)
    return font_indices, code_points, problems


def _compute_font_key(font: Font) -> int:
    """Return a hash of the face and its file's revision, with the low bits free for a character."""
    revision = None
    with suppress(OSError):
        status = font.path.stat()
        revision = font.path.resolve(), status.st_size, status.st_mtime_ns
    digest = hashlib.sha256(ascii((revision, font.index, font.instance, font.axes)).encode())
    return int.from_bytes(digest.digest()[:8], signed=True) >> _CODE_POINT_BITS << _CODE_POINT_BITS


def _get_cache_path(cache_name: str) -> Path:
    key = ascii((INDEX_VERSION, model_cache.MODEL_VERSION, SEARCH_ENCODING, cache_name))
    digest = hashlib.sha256(key.encode())
    digest.update((model_cache.ASSET_DIRECTORY / "features" / "weights.npz").read_bytes())
    return model_cache.get_cache_directory() / f"{digest.hexdigest()[:32]}.cmindex"


def _read_entry(path: Path, feature_count: int) -> tuple[IntArray, FloatArray]:
    """Return the cached glyph keys and features, which are empty if the entry is unreadable."""
    with suppress(*model_cache.UNREADABLE_ENTRY_ERRORS), path.open("rb") as file:
        with np.load(file) as arrays:
            keys, features = arrays["keys"], arrays["features"]
        if features.shape == (len(keys), feature_count):
            return keys, features
    return np.empty(0, np.int64), np.empty((0, feature_count), np.float16)


def _write_entry(path: Path, glyph_keys: IntArray, features: FloatArray) -> None:
    with suppress(OSError, FileError):  # an unwritable cache only costs indexing time
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with write_atomically(path) as file:
            np.savez(file, keys=glyph_keys, features=features.astype(np.float16))
        entries = [
            item for item in path.parent.iterdir() if _ENTRY_NAME_PATTERN.fullmatch(item.name)
        ]
        for entry in sorted(entries, key=os.path.getmtime)[:-MAX_CACHED_INDEXES]:
            entry.unlink()
