"""Glyphs for tests, drawn with the font that comes inside Pillow."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from contourmap.core.preprocessing.segmentation import segment_glyphs


def render_text(text, size=100):
    """Ink of some text, with a margin."""
    font = ImageFont.load_default(size)
    sheet = Image.new("L", (size * (len(text) + 2), size * (2 * text.count("\n") + 3)))
    ImageDraw.Draw(sheet).text((size, size), text, 255, font, spacing=size // 4)
    return np.pad(np.asarray(sheet.crop(sheet.getbbox())), size // 4)


def render_square_glyph(character):
    ink = render_text(character, 130)
    side = max(ink.shape)
    return np.pad(ink, [((side - n) // 2, (side - n + 1) // 2) for n in ink.shape])


def render_decorated_text(text):
    """Two-tone ink of some text in each way that breaks a glyph into pieces."""
    bold = ndimage.binary_dilation(render_text(text, 200) > 127, iterations=4)
    y, x = np.indices(bold.shape)
    masks = {
        "plain": bold,
        "dotted": bold & (x % 9 < 5) & (y % 9 < 5),
        "striped": bold & (y % 8 < 3),
        "barred": bold & (x % 8 < 4),
        "hatched": bold & ((x + y) % 12 < 6),
        "stencilled": bold & (abs(x - bold.shape[1] // 2) > 4),
        "outlined": bold & ~ndimage.binary_erosion(bold, iterations=2),
        "speckled": bold & (np.random.default_rng(0).random(bold.shape) < 0.4),
    }
    return {name: mask.astype(np.uint8) * 255 for name, mask in masks.items()}


def split_ink(ink, force=False):
    """The ink of each line's glyphs, or `[[ink]]` if it is one glyph."""
    return [[cut.ink for cut in line] for line in segment_glyphs(ink, force)] or [[ink]]
