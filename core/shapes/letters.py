"""A family of glyphs: a bowl on a stem, which runs through a, d, q, g, 9 and shapes with no name.

A glyph is a flat wire, so turning and tilting the view narrows and slants it, as writers do.
"""

from functools import partial

import numpy as np

from contourmap.core.shapes.family import ShapeFamily, ShapeParameter, create_shape
from contourmap.core.shapes.solid import Solid, Sphere, View

PARAMETERS = (
    ShapeParameter("bowl width", 0.3, 0.7, spread=0.3),
    ShapeParameter("bowl height", 0.3, 0.65),
    ShapeParameter("opening", -110, 110),  # degrees missing from the bowl; closed below 0
    ShapeParameter("ascender", 0.0, 1.1, spread=0.25),
    ShapeParameter("descender", 0.0, 1.1, spread=0.25),
    ShapeParameter("top hook", 0.0, 0.8),
    ShapeParameter("bottom hook", 0.0, 0.8),
    ShapeParameter("slant", -0.3, 0.3, spread=0.2),
    ShapeParameter("pen width", 0.06, 0.14),
)


def _create_letter(**size: float) -> Solid:
    width, height = size["bowl_width"], size["bowl_height"]
    around = np.radians(np.linspace(max(0.0, size["opening"]) * 1.5, 360, 19))
    bowl = width * (np.cos(around) - 1) + 1j * height * np.sin(around)
    bend = np.linspace(0, 0.8 * np.pi, 8)

    def create_hook(end_height: float, curl: float) -> list[complex]:
        radius = curl / 2
        return list(
            radius * (np.cos(bend) - 1) + 1j * (end_height + 0.8 * radius * (np.sin(bend) - 1))
        )

    top = create_hook(height + size["ascender"], size["top_hook"])
    bottom = create_hook(height + size["descender"], size["bottom_hook"])
    stem = [*top[::-1], *np.conj(bottom)]

    def create_sphere(point: complex) -> Sphere:
        return point.real + size["slant"] * point.imag, point.imag, 0, size["pen_width"]

    return Solid.from_chains(
        ([create_sphere(point) for point in stroke], 1.0) for stroke in (list(bowl), stem)
    )


_create_example = partial(
    create_shape, PARAMETERS, top_hook=-1, bottom_hook=-1, ascender=-1, descender=-1
)

_EXAMPLES = {
    "a": _create_example(),
    "d": _create_example(ascender=0.6),
    "q": _create_example(descender=0.6),
    "g": _create_example(descender=0.5, bottom_hook=1),
    "u": _create_example(opening=1, bowl_height=1),
    "y": _create_example(opening=1, descender=0.6, bottom_hook=1),
}

LETTERS = ShapeFamily(
    "letters", PARAMETERS, _create_letter, _EXAMPLES, ("a", "d", "g", "u"), View(), is_shaded=False
)
