"""A few small glyphs, made of straight lines, for libraries that build in a moment."""

import numpy as np
from PIL import Image, ImageDraw

from contourmap.core.glyphs.sets import GlyphSet

GLYPH_POLYLINES = {
    "<": [[(8, 1), (2, 5), (8, 9)]],
    "=": [[(1, 3), (9, 3)], [(1, 7), (9, 7)]],
    "+": [[(1, 5), (9, 5)], [(5, 1), (5, 9)]],
    "L": [[(2, 1), (2, 9), (8, 9)]],
    "Z": [[(1, 1), (9, 1), (1, 9), (9, 9)]],
    "□": [[(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]],
}


def draw_line_glyph(label, size_px=40):
    image = Image.new("L", (size_px, size_px))
    for line in GLYPH_POLYLINES[label]:
        points = [((x + 1) * size_px / 12, (y + 1) * size_px / 12) for x, y in line]
        ImageDraw.Draw(image).line(points, 255, size_px // 12)
    return np.asarray(image)


def make_line_glyph_set(labels="<=+", name="signs"):
    return GlyphSet(name, [draw_line_glyph(label) for label in labels], list(labels))


def convert_set_to_lists(glyphs):
    """A set as plain lists, which can be compared."""
    return [(label, glyphs.inks[number].tolist()) for number, label in enumerate(glyphs.labels)]
