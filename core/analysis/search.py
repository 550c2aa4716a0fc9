"""Ranking of Unicode characters by their similarity to a glyph."""

import html.entities
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
lazy from pylatexenc.latexencode import get_builtin_uni2latex_dict

from contourmap.core.analysis.search_index import (
    SearchIndex,
    extract_search_features,
    load_or_build_index,
)
from contourmap.core.arrays import FloatArray, IntArray, Mask
from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet, InkSequence
from contourmap.core.progress import ProgressCallback, ignore_progress
lazy from contourmap.core.io.characters import (
    format_code_points,
    get_block,
    get_character_name,
    get_script,
)
lazy from contourmap.core.io.font_faces import Font
lazy from contourmap.core.io.fonts import list_installed_fonts, require_fonts
lazy from contourmap.core.io.sources import load_glyphs

type FontSource = str | os.PathLike[str] | Font

DEFAULT_MATCH_COUNT, MAX_MATCH_COUNT = 20, 1000

FONTS_VARIABLE = "CONTOURMAP_SEARCH_FONTS"
"""Names the default fonts, separated by `os.pathsep`, instead of all the installed ones."""

SOFT_MINIMUM_POWER = 6
"""A character's distance is (Σ d ** -power) ** (-1 / power) over its glyphs, so fonts that agree
reinforce each other, and an exact match dominates."""

RARE_CHARACTER_FACTOR = 1.2
"""Multiplies the distance of a character outside `get_common_characters`."""

IDENTICAL_DISTANCE = 0.1
"""Glyphs nearer than this differ only by rasterisation."""

MIN_SHORTLIST_SIZE, SHORTLIST_SIZE_PER_MATCH = 300, 15
"""In glyphs. Only their characters are compared in all features."""

QUERY_BATCH_SIZE = 32


@dataclass(frozen=True)
class CharacterMatch:
    """One rank of a search."""

    character: str
    face: Font = field(repr=False)
    """The font whose glyph is nearest."""
    distance: float
    identical: tuple[str, ...]
    """The other characters that are drawn the same, which have no rank of their own."""

    @property
    def code_point(self) -> str:
        return format_code_points(self.character)

    @property
    def name(self) -> str:
        return get_character_name(self.character)

    @property
    def script(self) -> str:
        return get_script(self.character)

    @property
    def font(self) -> str:
        return self.face.name

    @property
    def html(self) -> str:
        """A named character reference or, if there is none, a numeric one."""
        name = _get_entity_names().get(self.character)
        return f"&{name}" if name else f"&#x{ord(self.character):X};"

    @property
    def latex(self) -> str:
        """A LaTeX command or, if there is none, the ``\\symbol`` form for XeLaTeX and LuaLaTeX."""
        if command := get_builtin_uni2latex_dict().get(ord(self.character)):
            return str(command)
        return (
            self.character if self.character.isascii() else f'\\symbol{{"{ord(self.character):X}}}'
        )


@cache
def _get_entity_names() -> dict[str, str]:
    """Return the HTML 4 name of each character, or else its shortest HTML 5 name."""
    names = sorted((name for name in html.entities.html5 if name.endswith(";")), key=len)
    return {html.entities.html5[name]: name for name in reversed(names)} | {
        html.entities.html5[f"{name};"]: f"{name};" for name in html.entities.name2codepoint
    }


def list_default_fonts() -> list[Font]:
    """Return the fonts that `FONTS_VARIABLE` names or, if it is not set, the installed fonts."""
    if (sources := os.environ.get(FONTS_VARIABLE)) is None:
        return list_installed_fonts()
    return [
        font for source in sources.split(os.pathsep) if source for font in require_fonts(source)
    ]


def open_search_index(
    fonts: FontSource | Sequence[FontSource] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> SearchIndex:
    """Return the index of `fonts`, or of the default fonts. Raise `InputError` if it is empty."""
    if fonts is None:
        index = open_default_index(progress)
    else:
        sources = [fonts] if isinstance(fonts, str | os.PathLike | Font) else fonts
        groups = ([item] if isinstance(item, Font) else require_fonts(item) for item in sources)
        faces = list(dict.fromkeys(font for group in groups for font in group))
        index = load_or_build_index(faces, progress)
    if not np.isfinite(index.squared_norms).any():
        cause = index.problems[0] if index.problems else "there is no font with glyphs to search"
        raise InputError(f"{cause}; install a font, or name a font file")
    return index


def open_default_index(
    progress: ProgressCallback = ignore_progress,
    on_checkpoint: Callable[[SearchIndex], object] = lambda _: None,
) -> SearchIndex:
    """Return the index of `list_default_fonts`, which may be empty."""
    cache_name = f"default:{os.environ.get(FONTS_VARIABLE)}"
    return load_or_build_index(list_default_fonts(), progress, on_checkpoint, cache_name)


def filter_characters(index: SearchIndex, text: str) -> Mask | None:
    """Return which characters of `index` have every word of `text` in their description.

    The description is the name, script, block, code point and HTML entity, which has spellings
    that Unicode lacks, such as "lambda". Without words the result is None.
    """
    if not (words := text.casefold().split()):
        return None
    descriptions = _describe_characters(index.character_table[0])
    return np.array([all(word in item for word in words) for item in descriptions], bool)


@lru_cache(maxsize=1)
def _describe_characters(characters: str) -> list[str]:
    getters = get_character_name, get_script, get_block, format_code_points, _get_entity_name, str
    return [" ".join(getter(item) for getter in getters).casefold() for item in characters]


def _get_entity_name(character: str) -> str:
    return html.entities.codepoint2name.get(ord(character[0]), "")


def iter_matches(
    index: SearchIndex, inks: InkSequence, top: int, allowed: Mask | None = None
) -> Iterator[list[CharacterMatch]]:
    """Yield up to `top` matches for each of `inks`, best first. A blank glyph has none.

    `allowed` limits the characters, and comes from `filter_characters`.
    """
    for start in range(0, len(inks), QUERY_BATCH_SIZE):
        batch = [inks[item] for item in range(start, min(start + QUERY_BATCH_SIZE, len(inks)))]
        for query in extract_search_features(batch):
            is_blank = np.isnan(query).any()
            yield [] if is_blank else _rank_characters(index, query, top, allowed)


def _select_shortlist(
    index: SearchIndex, query: FloatArray, top: int, allowed: Mask | None
) -> IntArray:
    """Return all rows of the characters that have a glyph near `query` in the coarse columns."""
    characters, character_indices = index.character_table
    columns, values, squared_norms = index.coarse_table
    distances = values @ (-2 * query[columns]) + squared_norms
    if allowed is not None:
        distances[~allowed[character_indices]] = np.nan
    size = MIN_SHORTLIST_SIZE + SHORTLIST_SIZE_PER_MATCH * top
    rows = np.argpartition(distances, size)[:size] if size < len(index) else np.arange(len(index))
    is_selected = np.zeros(len(characters), bool)
    is_selected[character_indices[rows[np.isfinite(distances[rows])]]] = True
    rows = np.flatnonzero(is_selected[character_indices])
    return rows[np.isfinite(squared_norms[rows])]


def _rank_characters(
    index: SearchIndex, query: FloatArray, top: int, allowed: Mask | None
) -> list[CharacterMatch]:
    """Return the `top` groups of identical characters for the features `query` (d,).

    A character whose nearest glyph is identical to a glyph of a better one joins that one's group.
    """
    characters, character_indices = index.character_table
    rows = _select_shortlist(index, query, top, allowed)
    features, squared_norms = index.features[rows], index.squared_norms[rows]
    distances = np.sqrt(np.maximum(squared_norms - 2 * (features @ query) + query @ query, 1e-4))
    order = np.argsort(distances, kind="stable")
    distances, owners = distances[order], character_indices[rows[order]]
    candidates, nearest, positions = np.unique(owners, return_index=True, return_inverse=True)
    scores = np.bincount(positions, distances.astype(float) ** -SOFT_MINIMUM_POWER)
    scores = scores ** (-1 / SOFT_MINIMUM_POWER)
    scores *= np.where(index.is_common[candidates], 1, RARE_CHARACTER_FACTOR)
    # Identical glyphs are about equally far from the query, so only a window is compared.
    starts, stops = (
        np.searchsorted(distances, distances[nearest] + offset)
        for offset in (-IDENTICAL_DISTANCE / 2, IDENTICAL_DISTANCE / 2)
    )
    groups: dict[int, tuple[int, list[int]]] = {}
    grouped: set[int] = set()
    for position in np.lexsort((candidates, scores)).tolist():
        if (candidate := int(candidates[position])) in grouped:
            continue
        if len(groups) == top:
            break
        window = slice(starts[position], stops[position])
        own, others = order[nearest[position]], order[window]
        squared = (
            squared_norms[others] + squared_norms[own] - 2 * (features[others] @ features[own])
        )
        identical = {candidate, *owners[window][squared < IDENTICAL_DISTANCE**2].tolist()}
        if leaders := [leader for leader in groups if leader in identical]:
            groups[leaders[0]][1].append(candidate)
            grouped.add(candidate)
        else:
            groups[candidate] = position, list(identical - grouped - {candidate})
            grouped |= identical
    return [
        CharacterMatch(
            characters[candidate],
            index.fonts[index.font_indices[rows[order[nearest[position]]]]],
            round(float(scores[position]), 4),
            tuple(characters[other] for other in sorted(others)),
        )
        for candidate, (position, others) in groups.items()
    ]


def validate_match_count(top: int, name: str = "top") -> None:
    if not isinstance(top, int | np.integer) or not 1 <= top <= MAX_MATCH_COUNT:
        raise InputError(f"{name} is {top!r}; choose from 1 to {MAX_MATCH_COUNT:,}")


def search_characters(
    glyphs: str | os.PathLike[str] | GlyphSet | Image.Image | Sequence[Image.Image] | ArrayLike,
    fonts: FontSource | Sequence[FontSource] | None = None,
    top: int = DEFAULT_MATCH_COUNT,
) -> list[list[CharacterMatch]]:
    """Rank the Unicode characters that each glyph resembles.

    Parameters
    ----------
    glyphs
        A file, a glyph set, or images as `encode` takes them.
    fonts
        Font files or names of installed fonts. The default is all installed fonts. The first
        search of a font indexes it, and the index is cached.
    top
        The number of matches per glyph.

    Returns
    -------
    A list of matches for each glyph, best first. It is empty for a blank glyph.
    """
    validate_match_count(top)
    inks = load_glyphs(glyphs).inks
    return list(iter_matches(open_search_index(fonts), inks, top))
