"""Storage of a scene's images and glyph sets, to which its plain data only refers."""

import base64
from io import BytesIO
from typing import Annotated, Any, Protocol

import numpy as np
from msgspec import Meta
from PIL import Image, ImageOps

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits
from contourmap.core.io.records import LabelText
from contourmap.core.io.schema import Record, build_value_error, decode_data

MAX_EMBEDDED_PIXELS = 1 << 28
"""The total over all images that one `EmbeddedAttachments` decodes."""


class AttachmentWriter(Protocol):
    """Stores an image or a glyph set, and returns plain data that refers to it."""

    def add_ink(self, ink: Ink) -> object: ...

    def add_glyph_set(self, glyphs: GlyphSet) -> object: ...


class AttachmentReader(Protocol):
    """Resolves the data that an `AttachmentWriter` returned. `key_path` is for error messages."""

    def read_ink(self, data: object, key_path: str) -> Ink: ...

    def read_glyph_set(self, data: object, key_path: str, name: str) -> GlyphSet: ...


class GlyphRecord(Record, frozen=True):
    label: LabelText
    ink: Any


type GlyphRecords = Annotated[list[GlyphRecord], Meta(max_length=limits.MAX_GLYPHS)]


class EmbeddedAttachments:
    """Attachments inside the data: each image is a base64 greyscale PNG, with ink as 255."""

    def __init__(self) -> None:
        self._remaining_pixel_count = MAX_EMBEDDED_PIXELS

    def add_ink(self, ink: Ink) -> str:
        png = BytesIO()
        Image.fromarray(ink).save(png, "PNG")
        return base64.b64encode(png.getvalue()).decode()

    def read_ink(self, data: object, key_path: str) -> Ink:
        return self.read_image(data, key_path, ["PNG"], "L")

    def read_image(self, data: object, key_path: str, formats: list[str], mode: str) -> Ink:
        """Decode a base64 image in one of Pillow's `formats`, and convert it to `mode`."""
        text = decode_data(data, str, key_path)
        try:
            image = Image.open(BytesIO(base64.b64decode(text)), formats=formats)
            self._remaining_pixel_count -= image.width * image.height
            if self._remaining_pixel_count >= 0:
                return np.asarray(ImageOps.exif_transpose(image).convert(mode))
        except Exception as error:  # Pillow raises many exception types for corrupt data
            raise build_value_error(
                key_path, text, f"a {' or '.join(formats)} image in base 64"
            ) from error
        raise build_value_error(key_path, text, f"at most {MAX_EMBEDDED_PIXELS:,} pixels in total")

    def add_glyph_set(self, glyphs: GlyphSet) -> list[object]:
        return [
            {"label": label, "ink": self.add_ink(glyphs.inks[index])}
            for index, label in enumerate(glyphs.labels or ())
        ]

    def read_glyph_set(self, data: object, key_path: str, name: str) -> GlyphSet:
        records: list[GlyphRecord] = decode_data(data, GlyphRecords, key_path)
        inks = [
            self.read_ink(record.ink, f"{key_path}[{index}].ink")
            for index, record in enumerate(records)
        ]
        return GlyphSet(name, inks, [record.label for record in records])
