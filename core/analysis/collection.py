"""A collection: the glyphs that are being explored, and the font that they came from, if any."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import takewhile

import numpy as np

from contourmap.core.arrays import IntArray, Mask
from contourmap.core.glyphs.sets import GlyphSet, select_glyphs
from contourmap.core.io.characters import (
    ALL_KEYWORD,
    CODE_POINT_SELECTION,
    format_code_points,
    get_label_script,
    parse_character_selection,
)
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Encoding, Framing
lazy from contourmap.core.io.font_faces import Font
lazy from contourmap.core.io.fonts import read_font_characters, render_fonts, resolve_fonts
lazy from contourmap.core.io.reader import read_glyphs

SHARED_FRAME_SCALE = 1.5
"""A letter fills only about two thirds of its font's box, so the frame has that much more room."""

MIN_PREFIX_LENGTH = 6
"""The shortest common prefix of labels that is removed."""


class Repertoire(StrEnum):
    """Which of a font's characters to take."""

    BASIC = "basic"
    """Printable ASCII or, for a font with no Latin letters, everything."""
    LETTERS = "letters"
    ALPHANUMERIC = "alphanumeric"
    ALL = "all"

    def select_characters(self, font: Font, *, is_explicit: bool = False) -> str | None:
        """Return a character selection. None is the default one, unless `is_explicit`."""
        if self is Repertoire.ALL:
            return ALL_KEYWORD
        if self is Repertoire.BASIC and not is_explicit:
            return None
        available = read_font_characters(font)
        is_latin = any(letter in available for letter in string.ascii_letters)
        if self is Repertoire.BASIC:
            return "U+0021-007E" if is_latin else CODE_POINT_SELECTION
        categories = "L" if self is Repertoire.LETTERS else "LN"
        return " ".join(
            character
            for character in available
            if (character.isascii() or not is_latin)
            and unicodedata.category(character)[0] in categories
        )


@dataclass(frozen=True, eq=False)
class GlyphCollection:
    glyphs: GlyphSet
    fonts: tuple[Font, ...] = ()
    """The source of the glyphs, which then share one box and baseline."""
    repertoire: Repertoire = Repertoire.BASIC

    def __len__(self) -> int:
        return len(self.glyphs)

    @cached_property
    def _labels_and_indices(self) -> tuple[list[str], IntArray]:
        indices: dict[str, int] = {}
        labels = self.glyphs.labels or [""] * len(self)
        class_indices = [indices.setdefault(label, len(indices)) for label in labels]
        return list(indices), np.array(class_indices, int)

    @property
    def labels(self) -> list[str]:
        """The different labels as they first come. An unlabelled set has one, which is empty."""
        return self._labels_and_indices[0]

    @property
    def class_indices(self) -> IntArray:
        """(n,): the number of each glyph's label."""
        return self._labels_and_indices[1]

    @cached_property
    def script_indices(self) -> IntArray:
        """(n,): equal for glyphs whose labels belong to the same Unicode script."""
        scripts = [*map(get_label_script, self.labels)]
        indices: IntArray = np.unique(scripts, return_inverse=True)[1][self.class_indices]
        return indices

    def get_label(self, index: int) -> str:
        return self.labels[int(self.class_indices[index])]

    def get_origin(self, index: int) -> str:
        """What tells a glyph from the others with its label."""
        if self.fonts:
            text, source = self.get_label(index), self.get_source(index)
            name = unicodedata.name(text, "").lower() if len(text) == 1 else "ligature"
            origin = f"{format_code_points(text)} {name}".rstrip()
            is_implied = len(self.fonts) == 1 and source == self.fonts[0].name
            return origin if is_implied else f"{origin} ({source})"
        return self.get_source(index) or f"#{index}"

    def get_source(self, index: int) -> str:
        return self.glyphs.sources[index] if self.glyphs.sources else ""

    def get_name(self, index: int) -> str:
        """Its label or, where the labels tell nothing apart, its origin."""
        return self.get_label(index) if len(self.labels) > 1 else self.get_origin(index)

    def get_caption(self, index: int) -> str:
        """Its label, without what all the labels share."""
        return self._abbreviations[self.get_label(index)]

    @cached_property
    def _abbreviations(self) -> dict[str, str]:
        return abbreviate_labels(self.labels)

    def select_glyphs(self, indices: Sequence[int]) -> GlyphSet:
        """Some of the glyphs, each with the origin that it has here."""
        return replace(
            select_glyphs(self.glyphs, indices), sources=[*map(self.get_origin, indices)]
        )

    def adapt_encoding(self, encoding: Encoding) -> Encoding:
        """Return the encoding for comparing these glyphs.

        For a font it keeps size, position and slant.
        """
        if not self.fonts:
            return encoding
        side = round(SHARED_FRAME_SCALE * max(encoding.shape))
        return replace(encoding, framing=Framing.SHARED, shape=(side, side))

    def find_matches(self, text: str) -> IntArray:
        """The glyphs that any word of `text` names: as a label, or else within a label or origin.

        In a font, a word such as ``greek`` is looked for in the characters' names, and any other,
        such as ``Il1``, stands for each of its characters.
        """
        terms = text.split()
        is_match = np.full(len(self), not terms)
        for term in terms:
            if self.fonts:
                named = _match_substring(term, map(self.get_origin, range(len(self)))) & (
                    len(term) > 3
                )
                is_match |= named if named.any() else [label in term for label in self.labels]
            elif term in self.labels:
                is_match |= self.class_indices == self.labels.index(term)
            else:
                for texts in filter(None, (self.glyphs.labels, self.glyphs.sources)):
                    is_match |= _match_substring(term, texts)
        return np.flatnonzero(is_match)


def abbreviate_labels(labels: Iterable[str]) -> dict[str, str]:
    """Different labels without the long beginnings that all share, before and after a slash.

    >>> list(abbreviate_labels(["Greek/character07", "Latin/character01"]).values())
    ['Greek/07', 'Latin/01']
    >>> list(abbreviate_labels(["Greek/letter alpha", "Greek/letter aleph"]).values())
    ['alpha', 'aleph']
    """
    paths = {label: label.rpartition("/") for label in labels}
    ends = _remove_common_prefix([end for _, _, end in paths.values()])
    full = [f"{a}{b}{end}" for (a, b, _), end in zip(paths.values(), ends, strict=True)]
    return dict(zip(paths, _remove_common_prefix(full), strict=True))


def _remove_common_prefix(texts: list[str]) -> list[str]:
    """Remove the common prefix of `texts` if it is long, without splitting a number or a word."""
    columns = zip(*(text[:-1] for text in texts), strict=False)
    shared = takewhile(lambda column: len(set(column)) == 1, columns)
    prefix = "".join(column[0] for column in shared).rstrip(string.digits)
    if not all(text[len(prefix) :][:1].isdigit() for text in texts):
        prefix = re.sub(r"[^\W\d_]+$", "", prefix)
    is_long = len(prefix) >= MIN_PREFIX_LENGTH and len(set(texts)) > 1
    return [text.removeprefix(prefix) for text in texts] if is_long else texts


def _match_substring(word: str, texts: Iterable[str]) -> Mask:
    return np.array([word.casefold() in text.casefold() for text in texts])


def open_collection(source: str, progress: ProgressCallback = ignore_progress) -> GlyphCollection:
    """Open an image, a set, all faces of a font file, or the installed font named `source`."""
    if fonts := resolve_fonts(source):
        return read_font_collection(fonts, progress=progress)
    return GlyphCollection(read_glyphs(source, progress=progress))


def read_font_collection(
    fonts: Sequence[Font],
    repertoire: Repertoire = Repertoire.BASIC,
    progress: ProgressCallback = ignore_progress,
    *,
    characters: str | None = None,
    additional: str = "",
) -> GlyphCollection:
    """Render `fonts` in one shared box.

    `characters` replaces `repertoire`, and `additional` extends it. Both are selections for
    `parse_character_selection`.
    """
    fonts = tuple(dict.fromkeys(fonts))
    selection = characters
    if selection is None and fonts:
        selection = repertoire.select_characters(fonts[0], is_explicit=bool(additional))
    if selection is not None and additional:
        available = {character for font in fonts for character in read_font_characters(font)}
        extra = parse_character_selection(additional).select_characters(sorted(available))
        selection += " " + format_code_points("".join(extra))
    glyphs = render_fonts(fonts, selection, shared_box=True, progress=progress)
    if characters is None and len(fonts) == 1:  # blank characters of a repertoire are not errors
        glyphs = replace(glyphs, problems=())
    return GlyphCollection(glyphs, fonts, repertoire)
