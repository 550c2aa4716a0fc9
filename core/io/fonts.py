"""Discovery of fonts, in a file or among those installed, and their rendering as glyph sets."""

import os
import re
import string
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
lazy import shutil
lazy import subprocess
lazy from difflib import get_close_matches

import numpy as np
from PIL import Image

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits
from contourmap.core.io.characters import format_code_points, parse_character_selection
from contourmap.core.io.font_faces import (
    EM_SIZE_PX,
    FONT_SIGNATURES,
    FontFace,
    SubstituteGlyph,
    open_rasterizer,
)
from contourmap.core.io.font_faces import Font as Font
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

OPENTYPE_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".otb", ".woff", ".woff2")
LEGACY_SUFFIXES = (".pfb", ".pfa", ".t1", ".bdf", ".pcf")
"""Type 1 and X11 bitmap fonts. Compressed ones are excluded: FreeType inflates them per glyph."""

FONT_GLYPH_SIZE_PX = 96
"""The side of each rendered glyph."""

FONTCONFIG_TIMEOUT_S = 20
REGULAR_STYLES = ("Regular", "Book", "Roman", "Normal")

_CONTENT_SIZE_PX = 84
"""`FONT_GLYPH_SIZE_PX` without the margins."""
_MAX_BOX_EXTENT_PX = (-1.1 * EM_SIZE_PX, 0.5 * EM_SIZE_PX)
"""The limits of a shared box above and below the baseline."""
_MAX_MEASURED_CHARACTERS = 500
_MAX_LISTED_CHARACTERS = 20
_AXIS_PATTERN = re.compile(r"(\w{1,4})=(-?\d+(?:\.\d+)?)")


def list_installed_fonts() -> list[Font]:
    """Return the installed faces and named instances, sorted by name.

    Unreadable files are skipped. Of faces with the same name, an OpenType one is preferred.
    """
    fonts: dict[str, Font] = {}
    for path in sorted(list_installed_font_files(), key=lambda path: not _is_legacy_font(path)):
        fonts |= {font.name: font for font in _iter_faces(path)}
    return sorted(fonts.values(), key=lambda font: font.name.casefold())


def list_installed_font_files() -> list[Path]:
    """Return the font files in the platform's font directories, and those that fontconfig lists."""
    paths = _query_fontconfig()
    visited: set[Path] = set()
    for root in _list_font_directories():
        for directory, subdirectories, names in root.walk(follow_symlinks=True):
            if (resolved := directory.resolve()) in visited:  # a cycle of symbolic links
                subdirectories.clear()
                continue
            visited.add(resolved)
            paths += [directory / name for name in names]
    suffixes = OPENTYPE_SUFFIXES + LEGACY_SUFFIXES
    return sorted({path for path in paths if path.suffix.lower() in suffixes and path.is_file()})


def _list_font_directories() -> list[Path]:
    """Return the font directories of Linux, macOS and Windows, which need not exist."""
    data_directories = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    data_directories.append(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    directories = [f"{directory}/fonts" for directory in data_directories]
    directories += ["/System/Library/Fonts", "/Library/Fonts", "$WINDIR/Fonts"]
    directories += ["~/.fonts", "~/Library/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"]
    return [Path(os.path.expandvars(directory)).expanduser() for directory in directories]


def _query_fontconfig() -> list[Path]:
    if not (program := shutil.which("fc-list")):
        return []
    try:
        command = [program, "--format", "%{file}\n"]
        output = subprocess.run(command, capture_output=True, timeout=FONTCONFIG_TIMEOUT_S).stdout
    except OSError, subprocess.TimeoutExpired:
        return []
    return [Path(os.fsdecode(line)) for line in output.splitlines()]


def _is_legacy_font(path: Path) -> bool:
    return path.name.lower().endswith(LEGACY_SUFFIXES)


def _iter_faces(path: Path) -> Iterator[Font]:
    """Yield each face of `path`, or its named instances if it has any."""

    def describe_face(index: int, instance: int) -> Font:
        family, style = open_rasterizer(path, index, instance).getname()
        name = family or path.stem
        name = name if not style or style in REGULAR_STYLES else f"{name} {style}"
        return Font(name, path, index, instance)

    with suppress(OSError):  # FreeType rejects the file, or the index after a collection's last
        with path.open("rb") as file:
            is_collection = file.read(4) == b"ttcf"
        for index in count() if is_collection else [0]:
            rasterizer, instance_count = open_rasterizer(path, index, 0), 0
            with suppress(OSError):  # not a variable font
                instance_count = len(rasterizer.get_variation_names())
            for instance in range(1, instance_count + 1) or [0]:
                yield describe_face(index, instance)


def _normalize_font_name(name: str) -> str:
    return re.sub(r"[ _-]|(regular|book)$", "", name.casefold())


def find_font(name: str) -> Font | None:
    """Return the installed font with that name or file stem, ignoring case and spaces."""
    fonts, key = list_installed_fonts(), _normalize_font_name(name)
    by_name = [font for font in fonts if _normalize_font_name(font.name) == key]
    by_file = [font for font in fonts if _normalize_font_name(font.path.stem) == key]
    return next(iter(by_name + by_file), None)


def list_faces(path: Path) -> list[Font]:
    """Return all faces and named instances of a font file, or raise `FileError`."""
    if fonts := list(_iter_faces(path)):
        return fonts
    raise FileError(path, "the font is damaged or in an unsupported format; use a TTF or OTF font")


def open_font(path: Path) -> Font:
    """Return the regular face of a font file, or its first face."""
    return select_regular_face(list_faces(path))


def select_regular_face(fonts: Sequence[Font]) -> Font:
    """Return the font whose name is the first font's without a style, or else the first."""
    same_family = [font for font in fonts if fonts[0].name.startswith(font.name)]
    return min(same_family, key=lambda font: len(font.name))


def resolve_fonts(source: str | os.PathLike[str]) -> list[Font]:
    """Return the fonts that `source` names, or an empty list if it does not name a font.

    `source` is a font file, which gives all its faces, or the name of an installed font. A suffix
    selects one face: ``#2`` by index, ``#Bold`` by name, or ``#wght=550,wdth=80`` by axes.
    """
    path = Path(source)
    with limits.translate_read_errors(source):
        if path.is_file():
            with path.open("rb") as file:
                is_font = file.read(8).startswith(FONT_SIGNATURES) or _is_legacy_font(path)
            return list_faces(path) if is_font else []
        if path.exists():
            return []
    base, separator, selector = os.fspath(source).rpartition("#")
    if separator and (fonts := resolve_fonts(base)):
        return [_select_face(fonts, selector, source)]
    font = find_font(path.name) if len(path.parts) == 1 else None
    return [font] if font else []


def require_fonts(source: str | os.PathLike[str]) -> list[Font]:
    """Return `resolve_fonts(source)`, or raise `FileError` if `source` does not name a font."""
    if fonts := resolve_fonts(source):
        return fonts
    if Path(source).exists():
        raise FileError(source, "it is not a font file; give a font file or an installed font")
    names = [font.name for font in list_installed_fonts()]
    suggestions = get_close_matches(os.fspath(source), names, 1)
    advice = f"try {suggestions[0]!r}" if suggestions else "check the name"
    raise FileError(source, f"there is no such file or installed font; {advice}")


def _select_face(fonts: list[Font], selector: str, source: str | os.PathLike[str]) -> Font:
    if selector.isdecimal() and int(selector) < len(fonts):
        return fonts[int(selector)]
    settings = [_AXIS_PATTERN.fullmatch(part.strip()) for part in selector.split(",")]
    regular = select_regular_face(fonts)
    if all(settings):
        axes = tuple((match[1], float(match[2])) for match in settings if match)
        return replace(regular, name=f"{regular.name} {selector}", instance=0, axes=axes)
    key = _normalize_font_name(selector)
    matches = [font for font in fonts if _normalize_font_name(font.name).endswith(key)]
    if not matches:
        names = ", ".join(font.name for font in fonts)
        raise FileError(source, f"the font has no face {selector!r}; its faces are: {names}")
    return min(matches, key=lambda font: len(font.name)) if key else regular


def read_font_characters(font: Font) -> str:
    """Return the font's characters in code point order, without spaces and control characters."""
    return "".join(FontFace(font).glyph_ids)


def render_fonts(
    fonts: Sequence[Font],
    characters: str | None = None,
    *,
    shared_box: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> GlyphSet:
    """Concatenate `render_font_glyphs` of each font. A font that fails is listed in `problems`.

    A shared box is that of the first font, so that sizes are comparable between fonts.
    """
    if not fonts:
        raise InputError("no font is given; name a font file or an installed font")
    parts: list[GlyphSet] = []
    box_font = None
    errors: list[FileError] = []
    for index, font in enumerate(fonts):
        step = scale_progress(progress, index / len(fonts), (index + 1) / len(fonts))
        try:
            parts.append(
                render_font_glyphs(
                    font, characters, shared_box=shared_box, box_font=box_font, progress=step
                )
            )
            box_font = box_font or font
        except FileError as error:
            errors.append(error)
        size = sum(map(len, parts)) * FONT_GLYPH_SIZE_PX**2
        limits.check_limit(font.path, size, limits.MAX_BYTES // 2, "bytes of glyphs")
    if not parts:
        raise errors[0]
    if len(fonts) == 1:
        return parts[0]
    return GlyphSet(
        ", ".join(part.name for part in parts[:3]) + ", …" * (len(parts) > 3),
        np.concatenate([np.asarray(part.inks) for part in parts]),
        [label for part in parts for label in part.labels or ()],
        [source for part in parts for source in part.sources or ()],
        [*map(str, errors), *(problem for part in parts for problem in part.problems)],
    )


def render_font_glyphs(
    font: Font,
    characters: str | None = None,
    *,
    shared_box: bool = False,
    box_font: Font | None = None,
    progress: ProgressCallback = ignore_progress,
) -> GlyphSet:
    """Render glyphs of `FONT_GLYPH_SIZE_PX`, each labelled with the text that it represents.

    Parameters
    ----------
    characters
        A selection for `parse_character_selection`. Literal characters that the font lacks are
        listed in `problems`. The default is printable ASCII or, for a font without visible Latin
        letters, all its characters and ligatures.
    shared_box
        Whether all glyphs have one scale and baseline, instead of each filling its image. These
        depend only on `box_font`, which defaults to `font`, and not on `characters`.
    """
    face = FontFace(font)
    glyphs: list[str | SubstituteGlyph]
    required: list[str] = []
    if characters is None:
        glyphs = [*_select_basic_characters(face)]
        glyphs += face.list_substitutes(ligatures=not _has_latin_letters(face), alternates=False)
    else:
        selection = parse_character_selection(characters)
        required = selection.required_characters
        glyphs = [*selection.select_characters(face.glyph_ids)]
        glyphs += face.list_substitutes(
            ligatures=selection.includes_ligatures, alternates=selection.includes_alternates
        )
    box = None
    if shared_box and glyphs:
        box = _compute_shared_box(FontFace(box_font) if box_font else face)
    with limits.translate_read_errors(font.path):
        inks = np.zeros((len(glyphs), FONT_GLYPH_SIZE_PX, FONT_GLYPH_SIZE_PX), np.uint8)
    labels: list[str] = []
    sources: list[str] = []
    for index, glyph in enumerate(glyphs):
        progress(index / len(glyphs))
        if (ink := render_glyph(face, glyph, box)) is not None:
            inks[len(labels)] = ink
            labels.append(glyph if isinstance(glyph, str) else glyph.text)
            sources.append(
                font.name if isinstance(glyph, str) else f"{font.name}, glyph {glyph.glyph_id}"
            )
    rendered = set(labels)
    missing = [character for character in required if character not in rendered]
    cause = f"the font lacks {_format_characters(missing)}"
    if not labels:
        cause = cause if missing else "the font has no visible glyph in the selection"
        raise FileError(font.name, f"{cause}; choose other characters or another font")
    problems = [f"{font.name}: {cause}"] if missing else []
    return GlyphSet(font.name, inks[: len(labels)], labels, sources, problems)


def render_across_fonts(text: str, progress: ProgressCallback = ignore_progress) -> GlyphSet:
    """Render `text` in every installed font that has all its characters. `sources` names them."""
    fonts = list_installed_fonts()
    inks, sources, problems = [], [], []
    for index, font in enumerate(fonts):
        progress(index / len(fonts))
        try:
            face = FontFace(font)
            if face.has_characters(text) and (ink := render_glyph(face, text)) is not None:
                inks.append(ink)
                sources.append(font.name)
        except FileError as error:
            problems.append(str(error))
    if not inks:
        raise FileError(text, "no installed font has this character; install one that does")
    return GlyphSet(text, np.stack(inks), [text] * len(inks), sources, problems)


def render_glyph(
    face: FontFace, glyph: str | SubstituteGlyph, box: tuple[float, float] | None = None
) -> Ink | None:
    """Return one glyph, centred or on the baseline of a shared `box`. None if it is blank."""
    if not (rasterized := face.rasterize_glyph(glyph)):
        return None
    image, top = rasterized
    box_top, side = box or (0.0, 0.0)
    if box is None or max(image.size) > side:  # an oversized glyph is scaled down, not clipped
        side = max(image.size)
        box_top = top + (image.height - side) / 2
    padded_side = max(round(side * FONT_GLYPH_SIZE_PX / _CONTENT_SIZE_PX), int(side))
    min_margin = int(padded_side - side) // 3  # a stacked accent must not touch the edge
    y = round(top - box_top + (padded_side - side) / 2)
    y = min(max(y, min_margin), padded_side - image.height - min_margin)
    padded = Image.new("L", (padded_side, padded_side))
    padded.paste(image, ((padded_side - image.width) // 2, y))
    is_reduced = padded_side > FONT_GLYPH_SIZE_PX
    resampling = Image.Resampling.BOX if is_reduced else Image.Resampling.BILINEAR
    return np.asarray(padded.resize((FONT_GLYPH_SIZE_PX, FONT_GLYPH_SIZE_PX), resampling))


def _has_latin_letters(face: FontFace) -> bool:
    """Icon fonts map the letters to blank glyphs, which only serve as input to ligatures."""
    letters = (letter for letter in string.ascii_letters if letter in face.glyph_ids)
    return any(map(face.rasterize_glyph, letters))


def _select_basic_characters(face: FontFace) -> list[str]:
    return list(filter(str.isascii, face.glyph_ids) if _has_latin_letters(face) else face.glyph_ids)


def _compute_shared_box(face: FontFace) -> tuple[float, float]:
    """Return the top (from the baseline, y down) and side of a square around the basic glyphs."""
    characters = _select_basic_characters(face) or ["M"]  # the size of the missing-glyph box
    measured = characters[:: len(characters) // _MAX_MEASURED_CHARACTERS + 1]
    left, top, right, bottom = np.array([*map(face.measure_glyph, measured)]).T
    min_top, max_bottom = _MAX_BOX_EXTENT_PX
    box_top, box_bottom = max(top.min(), min_top), min(bottom.max(), max_bottom)
    side = max(box_bottom - box_top, min((right - left).max(), max_bottom - min_top), 1)
    return float(box_top + box_bottom - side) / 2, float(side)


def _format_characters(characters: Collection[str]) -> str:
    text = ", ".join(
        f"{character if character.isprintable() else ''} ({format_code_points(character)})"
        for character in list(characters)[:_MAX_LISTED_CHARACTERS]
    )
    omitted_count = len(characters) - _MAX_LISTED_CHARACTERS
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
