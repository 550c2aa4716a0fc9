"""Font files built from rectangles, so that no test depends on the installed fonts."""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from contourmap.core.io import fonts

SHAPES = {
    "L": [(0, 0, 90, 700), (0, 0, 450, 90)],
    "T": [(230, 0, 320, 700), (0, 610, 550, 700)],
    "H": [(0, 0, 90, 700), (430, 0, 520, 700), (0, 310, 520, 400)],
    "+": [(230, 0, 320, 550), (0, 230, 550, 320)],
    "=": [(0, 150, 550, 240), (0, 400, 550, 490)],
    "Γ": [(0, 0, 90, 700), (0, 610, 450, 700)],
    "Ш": [(0, 0, 90, 700), (330, 0, 420, 700), (660, 0, 750, 700), (0, 0, 750, 90)],
}
"""The rectangles (left, bottom, right, top) of each character, in 1,000 units per em."""
SHAPES["Т"] = SHAPES["T"]  # Cyrillic


def create_outline(rectangles):
    pen = TTGlyphPen(None)
    for left, bottom, right, top in rectangles:
        pen.moveTo((left, bottom))
        for corner in ((left, top), (right, top), (right, bottom)):
            pen.lineTo(corner)
        pen.closePath()
    return pen.glyph()


def build_font(shapes=SHAPES, family="Test Bars", style="Regular"):
    """Return a `FontBuilder`. A key of several characters names a glyph without a code point."""
    names = {key: key if len(key) > 1 else f"u{ord(key):05X}" for key in shapes}
    outlines = {".notdef": create_outline([(0, 0, 600, 600)])}
    outlines |= {names[key]: create_outline(rectangles) for key, rectangles in shapes.items()}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap({ord(key): name for key, name in names.items() if len(key) == 1})
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(dict.fromkeys(outlines, (700, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": style})
    builder.setupPost()
    return builder


def save_font(path, *args, **kwargs):
    build_font(*args, **kwargs).save(path)
    return path


def install_only(monkeypatch, directory):
    """Make the fonts in `directory` the only installed ones."""
    monkeypatch.setattr(fonts, "_list_font_directories", lambda: [directory])
    monkeypatch.setattr(fonts, "_query_fontconfig", list)
    monkeypatch.delenv("CONTOURMAP_SEARCH_FONTS", raising=False)
