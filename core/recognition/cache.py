"""Serialisation of fitted models, and a disk cache so that each is trained only once.

A cache entry is never the only copy of anything: a missing or corrupt one is rebuilt.

The cache writes and deletes only files that match `ENTRY_NAME_PATTERN`, inside its own
subdirectory. `CONTOURMAP_CACHE` may therefore name a directory that also holds the user's data.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike
lazy from platformdirs import user_cache_path

from contourmap import assets
from contourmap.core.arrays import Array
from contourmap.core.chorus.code_features import FeatureExtractor
from contourmap.core.chorus.mds import MDS
from contourmap.core.chorus.modules import Chorus
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet, iter_stacks
from contourmap.core.io.atomic import write_atomically
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.chorus_map import ChorusMap
from contourmap.core.recognition.codebook import Codebook
from contourmap.core.recognition.recognizer import Recognizer, build_recognizer
from contourmap.core.settings import FeatureStage, Settings


def write_recognizer(recognizer: Recognizer, file: IO[bytes]) -> None:
    """Write the fitted stages of `recognizer`, without its glyphs and settings, as an `.npz`."""
    np.savez(file, allow_pickle=False, **convert_recognizer_to_arrays(recognizer))


def read_recognizer(path: Path, glyphs: GlyphSet, settings: Settings) -> Recognizer:
    """Read a file of `write_recognizer`, which was fitted to `glyphs` under `settings`."""
    with path.open("rb") as file, np.load(file) as arrays:
        return restore_recognizer(arrays, glyphs, settings)


def convert_recognizer_to_arrays(recognizer: Recognizer) -> dict[str, Array]:
    """Return the fitted stages of `recognizer` as named arrays."""
    codebook, chorus, chorus_map = recognizer.codebook, recognizer.chorus, recognizer.chorus_map
    indices = codebook.class_indices, codebook.glyph_indices, codebook.variant_indices
    arrays: dict[str, ArrayLike] = {
        "labels": np.array(codebook.labels),
        "indices": np.stack(indices).astype(np.int32),
        "codes": codebook.codes.packed_bits,
        "code_length": codebook.codes.code_length,
        "warp_strength": codebook.warp_strength,
        "center_indices": recognizer.center_indices,
        "weights": chorus.weights,
        "kernel_width": chorus.kernel_width,
        "novelty_threshold": recognizer.novelty_threshold,
        "patterns": chorus_map.patterns,
        "landmark_indices": chorus_map.landmark_indices,
        "response_exponent": chorus_map.response_exponent,
        "points": chorus_map.mds.points,
        "stress": chorus_map.mds.stress,
        "curve_dissimilarities": chorus_map.mds.curve_dissimilarities,
        "curve_distances": chorus_map.mds.curve_distances,
    }
    if recognizer.feature_stage is FeatureStage.NETWORK:  # these take seconds to recompute
        arrays["centers"] = chorus.centers
    return {name: np.asarray(value) for name, value in arrays.items()}


def restore_recognizer(
    arrays: Mapping[str, Array], glyphs: GlyphSet, settings: Settings
) -> Recognizer:
    """Invert `convert_recognizer_to_arrays`, for a fit to `glyphs` under `settings`."""
    extractor = FeatureExtractor.from_settings(settings, glyphs.is_builtin)
    class_indices, glyph_indices, variant_indices = arrays["indices"]
    codebook = Codebook(
        settings.encoding,
        tuple(arrays["labels"].tolist()),
        class_indices,
        glyph_indices,
        variant_indices,
        PackedCodes(arrays["codes"], int(arrays["code_length"])),
        float(arrays["warp_strength"]),
    )
    center_indices = arrays["center_indices"]
    chorus = Chorus(
        arrays["centers"]
        if extractor.stage is FeatureStage.NETWORK
        else extractor.extract_features(codebook.codes[center_indices]),
        class_indices[center_indices],
        arrays["weights"],
        float(arrays["kernel_width"]),
    )
    mds = MDS(
        arrays["points"],
        float(arrays["stress"]),
        arrays["curve_dissimilarities"],
        arrays["curve_distances"],
    )
    chorus_map = ChorusMap(
        arrays["patterns"], arrays["landmark_indices"], float(arrays["response_exponent"]), mds
    )
    threshold = float(arrays["novelty_threshold"])
    return Recognizer(glyphs, settings, codebook, chorus, center_indices, threshold, chorus_map)


MODEL_VERSION = 6
"""Part of every cache key. Increment it when a change to glyph rendering, encoding, training or
the cached arrays gives a different model for the same glyphs and settings."""

MAX_CACHE_ENTRIES = 24
"""Beyond this number of entries, the least recently used are deleted."""

CACHE_SUBDIRECTORY = "contourmap-models"
ENTRY_NAME_PATTERN = re.compile(r"[0-9a-f]{32}\.cmcache")
ASSET_DIRECTORY = Path(assets.__file__).parent

UNREADABLE_ENTRY_ERRORS = (
    OSError,
    EOFError,
    BadZipFile,
    zlib.error,
    RuntimeError,  # zipfile: a corrupt encryption flag, version or compression method
    KeyError,  # a member is missing
    ValueError,  # NumPy: a corrupt array header, as are the next two
    SyntaxError,
    TokenError,
)
"""What `numpy.load` raises for a missing, truncated or corrupt archive."""


def get_cache_directory() -> Path:
    """Return the directory of the cache entries, which may not exist yet."""
    root = os.environ.get("CONTOURMAP_CACHE") or user_cache_path("contourmap", appauthor=False)
    return Path(root) / CACHE_SUBDIRECTORY


def load_or_build_recognizer(
    glyphs: GlyphSet,
    settings: Settings,
    progress: ProgressCallback,
    dataset_key: str | None = None,
    build: Callable[[], Recognizer] | None = None,
) -> Recognizer:
    """Return the cached model, or else build it with `build` or `build_recognizer` and cache it.

    `dataset_key` identifies the glyphs, and defaults to their hash.
    """
    glyph_key = dataset_key or hash_glyphs(glyphs)
    key = repr(
        (MODEL_VERSION, _hash_model_assets(), glyph_key, glyphs.is_builtin, settings.model_settings)
    )
    path = get_cache_directory() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.cmcache"
    training_settings = settings.model_settings
    try:
        recognizer = read_recognizer(path, glyphs, training_settings)
    except UNREADABLE_ENTRY_ERRORS:
        recognizer = build() if build else build_recognizer(glyphs, training_settings, progress)
        with suppress(OSError, FileError):  # an unwritable cache only costs training time
            _store_entry(recognizer, path)
    else:
        with suppress(OSError):
            os.utime(path)  # eviction is by modification time
    return recognizer.with_settings(settings, progress)


def _store_entry(recognizer: Recognizer, path: Path) -> None:
    """Write `recognizer` to `path`, then evict the entries beyond `MAX_CACHE_ENTRIES`."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with write_atomically(path) as file:
        write_recognizer(recognizer, file)
    entries = [entry for entry in path.parent.iterdir() if ENTRY_NAME_PATTERN.fullmatch(entry.name)]
    for entry in sorted(entries, key=os.path.getmtime)[:-MAX_CACHE_ENTRIES]:
        entry.unlink()


def hash_glyphs(glyphs: GlyphSet) -> str:
    """Return the SHA-256 of all images and labels."""
    sha = hashlib.sha256(repr(list(glyphs.labels or ())).encode())
    for indices, stack in iter_stacks(glyphs.inks):
        for array in (indices, np.array(stack.shape), stack):
            sha.update(array.tobytes())
    return sha.hexdigest()


def _hash_model_assets() -> str:
    """Return the SHA-256 of the CNN weights and the skeletons, which users may edit."""
    sha = hashlib.sha256((ASSET_DIRECTORY / "features" / "weights.npz").read_bytes())
    for path in sorted((ASSET_DIRECTORY / "skeletons").iterdir()):
        if path.suffix == ".txt":
            sha.update(path.read_bytes())
    return sha.hexdigest()
