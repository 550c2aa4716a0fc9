"""Kanerva's gravity model: how pixels attract a point, and the contour that results.

Every implementation accumulates the same five sums over pixel masses, in this order: the weight w;
w·cos θ and w·sin θ for the pull; w·cos 2θ and w·sin 2θ for the line. Over the whole plane the last
four are 0.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from contourmap.core.arrays import Array, ComplexArray, FloatArray, Mask

WEIGHT, PULL, LINE = 0, slice(1, 3), slice(3, 5)
CONTRAST_TERMS = [0, 3, 4]
"""The terms that are summed over absolute differences: the weight, and the line."""


@dataclass(frozen=True)
class Gravity:
    """A pixel at distance d attracts with the weight (d + offset) ** -power."""

    power: float = 7.0
    offset: float = 3.0
    fading: float = 0.0
    """See `Encoding.fading`."""

    def compute_weights(self, distance: Array) -> FloatArray:
        """The weight, scaled to 1 for a neighbour. The point itself has none."""
        relative = (np.maximum(distance, 1) + self.offset) / (1 + self.offset)
        return np.where(distance > 0, relative**-self.power, 0)

    def compute_terms(self, down: Array, right: Array) -> FloatArray:
        """What a pixel at this step from the point adds to the five sums: (5, ...)."""
        distance = np.hypot(down, right)
        cos, sin = right / np.maximum(distance, 1), -down / np.maximum(distance, 1)
        angles = np.ones_like(cos), cos, sin, cos * cos - sin * sin, 2 * sin * cos
        return self.compute_weights(distance) * np.stack(angles)

    def compute_kernel(self, radius: int) -> FloatArray:
        """Return the terms (5, 2r + 1, 2r + 1) of all pixels within the chessboard distance
        `radius`.
        """
        steps = np.arange(-radius, radius + 1)
        return self.compute_terms(steps[:, None], steps[None, :])

    def compute_tail_weight(self, radius: int, side: int) -> float:
        """Return the total weight of the plane at a chessboard distance of `radius` or more.

        It is accurate enough for subtracting the weight of an image `side` pixels wide.
        """
        return float(
            _compute_tail_weights(self, 1 << max(side + 1, radius, 127).bit_length())[radius]
        )

    def compute_field(
        self,
        pull: FloatArray,
        contrast_weight: FloatArray,
        line: FloatArray,
        similar_weight: FloatArray,
    ) -> FloatArray:
        """Return the sum of `compute_forces`, with fading: strength × (cos, sin) of the doubled
        angle.
        """
        across, along = compute_forces(pull, contrast_weight, line, similar_weight)
        across += along
        if self.fading:
            across *= np.minimum(
                contrast_weight / (self.fading * (contrast_weight + similar_weight)), 1
            )
        return across

    def compute_binary_field(
        self, ink: FloatArray, background_weight: FloatArray, on_ink: Mask
    ) -> FloatArray:
        """Return the field from the five sums `ink` (5, ...) and `background_weight`.

        The pull and the line sum to 0 over the plane, so the background's are the negatives of the
        ink's.
        """
        sign = on_ink * np.float32(2) - 1
        contrast_weight, similar_weight = (
            np.where(on_ink, background_weight, ink[WEIGHT]),
            np.where(on_ink, ink[WEIGHT], background_weight),
        )
        return self.compute_field(ink[PULL], contrast_weight, ink[LINE] * sign, similar_weight)


@lru_cache(maxsize=32)
def _compute_tail_weights(gravity: Gravity, count: int) -> FloatArray:
    """Return the tail weight for each radius up to `count`: square rings, then an integral."""
    rings = [0.0]
    for radius in range(1, count):
        rings.append(
            4 * float(gravity.compute_weights(np.hypot(radius, np.arange(-radius, radius))).sum())
        )
    power, offset = gravity.power, gravity.offset
    edge = (count - 0.5) / np.cos((np.arange(256) + 0.5) * np.pi / 1024)
    far = edge + offset
    remainder = gravity.compute_weights(edge) * far * (far / (power - 2) - offset / (power - 1))
    return np.cumsum([2 * np.pi * remainder.mean(), *reversed(rings)])[::-1]


def compute_forces(
    pull: FloatArray, contrast_weight: FloatArray, line: FloatArray, similar_weight: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the paper's two vectors as doubled angles, each (2, ...).

    `pull` sums w·(cos θ, sin θ) over the pixels that differ from the point, whose total is
    `contrast_weight`. `line` sums w·(cos 2θ, sin 2θ) over the similar pixels, whose total is
    `similar_weight`.
    """
    tiny = np.finfo(pull.dtype).tiny
    x, y = pull / np.maximum(contrast_weight, tiny)
    # The contour is perpendicular to the pull: doubling its angle and adding 180° gives -F²/|F|.
    across = np.stack([y * y - x * x, -2 * x * y]) / np.maximum(np.sqrt(x * x + y * y), tiny)
    return across, line / np.maximum(similar_weight, tiny)


def convert_to_complex(pair: FloatArray) -> ComplexArray:
    """Return x + iy for `pair` (2, ...)."""
    values: ComplexArray = pair[0] + 1j * pair[1]
    return values
