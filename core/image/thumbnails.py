"""PNG and HTML previews, which Jupyter shows in place of an object's text."""

import base64
import html
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from contourmap.core.arrays import Ink

MAX_THUMBNAIL_COUNT = 60
COLUMN_COUNT = 12
THUMBNAIL_SIZE_PX = 56
CELL_SIZE_PX = 64, 80
"""The width and height of a thumbnail with its caption."""


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _create_thumbnail(ink: Ink) -> Image.Image:
    scale = THUMBNAIL_SIZE_PX / max(ink.shape)
    width, height = (max(1, round(side * scale)) for side in ink.shape[::-1])
    thumbnail = Image.fromarray(np.invert(ink)).resize((width, height))
    return ImageOps.pad(thumbnail, (THUMBNAIL_SIZE_PX, THUMBNAIL_SIZE_PX), color=255)


def render_thumbnail_png(inks: Sequence[Ink], captions: Sequence[str]) -> bytes:
    """Return a PNG grid of `inks`. Pillow's built-in font is Latin, so other text is escaped."""
    width, height = CELL_SIZE_PX
    row_count = max(1, -(-len(inks) // COLUMN_COUNT))
    sheet = Image.new("L", (width * min(len(inks) or 1, COLUMN_COUNT), height * row_count), 255)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for index, (ink, caption) in enumerate(zip(inks, captions, strict=True)):
        left, top = index % COLUMN_COUNT * width, index // COLUMN_COUNT * height
        sheet.paste(_create_thumbnail(ink), (left + (width - THUMBNAIL_SIZE_PX) // 2, top + 2))
        text = caption.encode("unicode_escape").decode()[:8]
        draw.text((left + width // 2, top + height - 4), text, 0, font, anchor="md")
    return encode_png(sheet)


def render_thumbnail_html(title: str, inks: Sequence[Ink], captions: Sequence[str]) -> str:
    """Return an HTML grid of `inks` under `title`. All text is escaped."""
    figures = []
    for ink, caption in zip(inks, captions, strict=True):
        data = base64.b64encode(encode_png(_create_thumbnail(ink))).decode()
        figures.append(
            '<figure style="display:inline-block;margin:4px;text-align:center">'
            f'<img alt="" src="data:image/png;base64,{data}">'
            f"<figcaption>{html.escape(caption)}</figcaption></figure>"
        )
    return f"<div><p>{html.escape(title)}</p>{''.join(figures)}</div>"
