"""One face of a font file: its character map, its substitutions, and its rasteriser."""

import io
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
lazy from fontTools.ttLib import TTFont
lazy from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.characters import INVISIBLE_CATEGORIES

EM_SIZE_PX = 160
"""Glyphs are rendered large and then reduced, so that hinting cannot make two of them equal."""

MAX_STRIKE_SIZE_PX = 256
MAX_GLYPH_SIDE_PX = 32 * EM_SIZE_PX

FONT_SIGNATURES = (b"\0\1\0\0\0", b"OTTO", b"true\0", b"ttcf", b"wOFF", b"wOF2")
"""The formats that have OpenType tables."""

_COLOR_TABLES = ("COLR", "CBDT", "sbix")
_SYMBOL_CODE_OFFSET = 0xF000
_GLYPH_ID_OFFSET = 0xF0000
"""In a remapped font, the code point of a glyph is its ID plus this offset."""
_UNMAPPED_CHARACTER = "\uffff"


@dataclass(frozen=True)
class Font:
    """A reference to one face of a font file."""

    name: str
    path: Path
    index: int = 0
    """The index of the face in a collection."""
    instance: int = 0
    """The named instance of a variable font, from 1. At 0 the axes have their defaults."""
    axes: tuple[tuple[str, float], ...] = ()
    """Tags and values of variation axes."""


@dataclass(frozen=True)
class SubstituteGlyph:
    """A ligature or an alternate that has no code point of its own."""

    glyph_id: int
    text: str
    """The characters that it replaces."""


def open_rasterizer(source: Path | bytes, index: int, instance: int) -> ImageFont.FreeTypeFont:
    """Open a face at `EM_SIZE_PX` or, for a bitmap font, at the size of its largest strike.

    Raises `OSError` if FreeType rejects the file, `index` or `instance`.
    """

    def open_at_size(size_px: int) -> ImageFont.FreeTypeFont:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        face_index = instance << 16 | index  # FreeType's convention
        return ImageFont.FreeTypeFont(
            file, size_px, face_index, layout_engine=ImageFont.Layout.BASIC
        )

    try:
        return open_at_size(EM_SIZE_PX)
    except OSError as error:
        # Pillow does not list a bitmap font's strikes, and rejects every other size.
        if "pixel size" in str(error):
            for size_px in range(MAX_STRIKE_SIZE_PX, 0, -1):
                with suppress(OSError):
                    return open_at_size(size_px)
        raise


class FontFace:
    """An open `Font`. Its members raise `FileError` if the file is damaged."""

    def __init__(self, font: Font) -> None:
        self.font = font
        self._has_unicode_map, self._is_color = True, False
        self._axis_tags: list[str] = []
        with limits.translate_read_errors(font.path), font.path.open("rb") as file:
            self._is_sfnt = file.read(8).startswith(FONT_SIGNATURES)
        self._mapped_ids = self._read_character_map() if self._is_sfnt else {}

    @cached_property
    def glyph_ids(self) -> dict[str, int]:
        """The glyph ID of each visible character, in code point order. 0 unless it is OpenType."""
        if self._is_sfnt:
            return self._mapped_ids
        plane = "".join(filter(_is_visible, map(chr, range(ord(_UNMAPPED_CHARACTER)))))
        return dict.fromkeys(self._probe_characters(plane), 0)

    def has_characters(self, text: str) -> bool:
        available = self._mapped_ids if self._is_sfnt else self._probe_characters(text)
        return all(character in available for character in text)

    def list_substitutes(self, *, ligatures: bool, alternates: bool) -> list[SubstituteGlyph]:
        """Return the glyphs without a code point that GSUB substitutes for encoded ones."""
        if not self._is_sfnt or not (ligatures or alternates):
            return []
        texts = {str(glyph_id): text for text, glyph_id in reversed(self.glyph_ids.items())}
        substitutes: dict[str, SubstituteGlyph] = {}
        with self._open_tables() as tables:
            lookup_list = tables["GSUB"].table.LookupList if "GSUB" in tables else None
            rules = [*_iter_substitutions(lookup_list.Lookup)] if lookup_list else []
        for inputs, output in rules:
            is_requested = ligatures if len(inputs) > 1 else alternates
            if is_requested and output not in texts and all(name in texts for name in inputs):
                text = "".join(texts[name] for name in inputs)
                substitutes.setdefault(output, SubstituteGlyph(int(output), text))
        return sorted(substitutes.values(), key=lambda glyph: (glyph.text, glyph.glyph_id))

    def measure_glyph(self, glyph: str | SubstituteGlyph) -> tuple[int, int, int, int]:
        """Return the left, top, right and bottom in pixels, from the baseline with y down."""
        layers = self._resolve_layers(glyph)
        with limits.translate_decoder_errors(self.font.path):
            boxes = [rasterizer.getbbox(text, anchor="ls") for rasterizer, text, _ in layers]
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return int(min(lefts)), int(min(tops)), int(max(rights)), int(max(bottoms))

    def rasterize_glyph(self, glyph: str | SubstituteGlyph) -> tuple[Image.Image, int] | None:
        """Return the ink, cropped, and its top relative to the baseline. None if it is blank."""
        left, top, right, bottom = self.measure_glyph(glyph)
        size = right - left, bottom - top
        limits.check_limit(self.font.path, max(size), MAX_GLYPH_SIDE_PX, "pixels across a glyph")
        image = Image.new("RGBA" if self._is_color else "L", size)
        draw = ImageDraw.Draw(image)
        for rasterizer, text, color in self._resolve_layers(glyph):
            with limits.translate_decoder_errors(self.font.path):
                draw.text(
                    (-left, -top), text, color, rasterizer, "ls", embedded_color=self._is_color
                )
        if self._is_color and all(size):
            image = _convert_color_to_ink(image)
        bounds = image.getbbox()
        return (image.crop(bounds), top + bounds[1]) if bounds else None

    def _resolve_layers(
        self, glyph: str | SubstituteGlyph
    ) -> list[tuple[ImageFont.FreeTypeFont, str, str]]:
        """Return the rasteriser, text and colour of each layer, from the bottom up.

        Pillow would clip the layers of a COLR glyph to its base outline, which may be empty.
        """
        glyph_id = self._mapped_ids.get(glyph) if isinstance(glyph, str) else glyph.glyph_id
        if layers := self._color_layers.get(str(glyph_id)):
            return [
                (*self._resolve_glyph(SubstituteGlyph(layer_id, "")), color)
                for layer_id, color in layers
            ]
        return [(*self._resolve_glyph(glyph), "black" if self._is_color else "white")]

    @cached_property
    def _color_layers(self) -> dict[str, list[tuple[int, str]]]:
        """The glyph IDs and colours of the layers of each COLR version 0 glyph, by glyph name."""
        if not self._is_color:
            return {}
        with self._open_tables() as tables:
            if "COLR" not in tables or tables["COLR"].version:
                return {}
            palette = dict(enumerate(color.hex() for color in tables["CPAL"].palettes[0]))
            return {
                name: [(int(layer.name), palette.get(layer.colorID, "black")) for layer in layers]
                for name, layers in tables["COLR"].ColorLayers.items()
            }

    def _resolve_glyph(self, glyph: str | SubstituteGlyph) -> tuple[ImageFont.FreeTypeFont, str]:
        if isinstance(glyph, str) and self._has_unicode_map:
            return self._rasterizer, glyph
        ids = map(self.glyph_ids.__getitem__, glyph) if isinstance(glyph, str) else [glyph.glyph_id]
        text = "".join(chr(_GLYPH_ID_OFFSET + glyph_id) for glyph_id in ids)
        return self._remapped_rasterizer, text

    @cached_property
    def _rasterizer(self) -> ImageFont.FreeTypeFont:
        return self._open_rasterizer(self.font.path, self.font.index)

    @cached_property
    def _remapped_rasterizer(self) -> ImageFont.FreeTypeFont:
        """Pillow renders only characters, so this copy gives every glyph a code point."""
        buffer = io.BytesIO()
        with self._open_tables() as tables:
            subtable = CmapSubtable.newSubtable(12)
            subtable.platformID, subtable.platEncID, subtable.language = 3, 10, 0
            subtable.cmap = dict(enumerate(tables.getGlyphOrder(), _GLYPH_ID_OFFSET))
            tables["cmap"].tables, tables.flavor = [subtable], None
            tables.save(buffer)
        return self._open_rasterizer(buffer.getvalue(), 0)

    def _open_rasterizer(self, source: Path | bytes, index: int) -> ImageFont.FreeTypeFont:
        with limits.translate_decoder_errors(self.font.path):
            rasterizer = open_rasterizer(source, index, self.font.instance)
        if self.font.axes:
            rasterizer.set_variation_by_axes(self._compute_axis_values(rasterizer))
        return rasterizer

    def _compute_axis_values(self, rasterizer: ImageFont.FreeTypeFont) -> list[float]:
        descriptions = rasterizer.get_variation_axes() if self._axis_tags else []
        axes = dict(zip(self._axis_tags, descriptions, strict=True))
        values = {tag: float(axis["default"] or 0) for tag, axis in axes.items()}
        bounds = {tag: (axis["minimum"] or 0, axis["maximum"] or 0) for tag, axis in axes.items()}
        for tag, value in self.font.axes:
            if tag not in axes or not bounds[tag][0] <= value <= bounds[tag][1]:
                choices = ", ".join(f"{key} {low} to {high}" for key, (low, high) in bounds.items())
                raise FileError(
                    self.font.path,
                    f"{tag}={value:g} is not valid; its axes are: {choices or 'none'}",
                )
            values[tag] = value
        return list(values.values())

    @contextmanager
    def _open_tables(self) -> Iterator[Any]:
        with (
            limits.translate_decoder_errors(self.font.path),
            self.font.path.open("rb") as file,
        ):
            tables = TTFont(file, fontNumber=self.font.index, lazy=True, recalcBBoxes=False)
            # Naming the glyphs by their IDs avoids reading their names, which is most of the work.
            tables.setGlyphOrder([str(glyph_id) for glyph_id in range(tables["maxp"].numGlyphs)])
            yield tables

    def _read_character_map(self) -> dict[str, int]:
        with self._open_tables() as tables:
            self._is_color = any(tag in tables for tag in _COLOR_TABLES)
            if self.font.axes and "fvar" in tables:
                self._axis_tags = [axis.axisTag for axis in tables["fvar"].axes]
            names = tables.getBestCmap() or {}
            self._has_unicode_map = bool(names)
            names = names or _convert_legacy_map(tables["cmap"])
        return {
            chr(code): int(name)
            for code, name in sorted(names.items())
            if name.isdigit() and name != "0" and code <= sys.maxunicode and _is_visible(chr(code))
        }

    def _probe_characters(self, characters: str) -> list[str]:
        """Return the `characters` that a Type 1, PCF or BDF font has; Pillow exposes no map.

        A character is present if it renders differently from a missing one.
        """
        with limits.translate_decoder_errors(self.font.path):
            rasterizer = self._rasterizer
            if rasterizer.size == EM_SIZE_PX:
                rasterizer = rasterizer.font_variant(size=12)

            def render_signature(character: str) -> tuple[object, ...]:
                mask, offset = rasterizer.getmask2(character)
                return mask.size, offset, mask.histogram()

            missing = render_signature(_UNMAPPED_CHARACTER)
            return [text for text in characters if render_signature(text) != missing]


def _is_visible(character: str) -> bool:
    return unicodedata.category(character) not in INVISIBLE_CATEGORIES


def _convert_legacy_map(cmap: Any) -> dict[int, str]:
    """Return glyph names by code point, from a Windows symbol or a Mac Roman subtable."""
    if symbol := cmap.getcmap(3, 0):
        offset_codes = range(_SYMBOL_CODE_OFFSET, _SYMBOL_CODE_OFFSET + 256)
        return {
            code - _SYMBOL_CODE_OFFSET * (code in offset_codes): name
            for code, name in symbol.cmap.items()
        }
    if roman := cmap.getcmap(1, 0):
        codes = (code for code in roman.cmap if code < 256)
        return {ord(bytes([code]).decode("mac_roman")): roman.cmap[code] for code in codes}
    return {}


def _iter_substitutions(lookups: list[Any]) -> Iterator[tuple[list[str], str]]:
    """Yield the input glyph names and the output of each single, alternate and ligature rule."""
    for lookup in lookups:
        for wrapper in lookup.SubTable:
            subtable = getattr(wrapper, "ExtSubTable", wrapper)
            if subtable.LookupType == 1:
                yield from (([name], output) for name, output in subtable.mapping.items())
            elif subtable.LookupType == 3:
                for name, outputs in subtable.alternates.items():
                    yield from (([name], output) for output in outputs)
            elif subtable.LookupType == 4:
                for name, ligatures in subtable.ligatures.items():
                    yield from (([name, *item.Component], item.LigGlyph) for item in ligatures)


def _convert_color_to_ink(image: Image.Image) -> Image.Image:
    """Return the darkness of an RGBA glyph on white, or its opacity if it is entirely white."""
    opacity = image.getchannel("A")
    darkness = (255.0 - np.asarray(image.convert("L"))) * np.asarray(opacity)
    if not darkness.any():
        return opacity
    return Image.fromarray(np.rint(darkness * (255 / darkness.max())).astype(np.uint8))
