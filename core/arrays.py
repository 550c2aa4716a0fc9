"""Type aliases for the arrays that pass between stages.

Arrays are indexed (row, column) from the top left. Points are (x, y)
with y down, and pixel (r, c) covers the square from (c, r) to (c + 1, r + 1). Angles are in
radians, counter-clockwise from the horizontal *with y up*, and a direction lies in [0, π).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FloatArray = NDArray[np.floating[Any]]
ComplexArray = NDArray[np.complexfloating[Any, Any]]
IntArray = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

ImageArray = NDArray[np.uint8]
"""Pixel intensities, grey (h, w) or RGB (h, w, 3): 0 is black and 255 is white."""

Ink = NDArray[np.uint8]
"""A glyph (h, w), or a stack of them (n, h, w): 0 is background and 255 is full ink."""

Trits = NDArray[np.int8]
"""A code (length,), or a stack of them (n, length), of −1, 0 and +1."""
