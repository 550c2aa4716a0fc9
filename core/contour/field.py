"""An oriented field: a direction and a strength at every point."""

from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import ComplexArray, FloatArray
lazy from contourmap.core.contour import streamlines


@dataclass(frozen=True, eq=False)
class Field:
    """Directions held as doubled angles, strength·e^(2i·angle), so that they can be added."""

    doubled_vectors: ComplexArray

    @classmethod
    def of(cls, angle: FloatArray, strength: FloatArray | float = 1.0) -> Field:
        """The field with these directions, in radians counter-clockwise with y up."""
        return cls(np.asarray(strength * np.exp(2j * np.asarray(angle))))

    @property
    def angle(self) -> FloatArray:
        """Radians counter-clockwise from the horizontal, in [0, π). Always finite."""
        angle = np.angle(self.doubled_vectors) / 2
        angle = np.where(angle < 0, angle + np.pi, angle)
        return np.where(angle < np.pi, angle, 0)  # a tiny negative, plus π, rounds to π

    @property
    def strength(self) -> FloatArray:
        """How well the direction is defined; 0 where there is none."""
        return np.abs(self.doubled_vectors)

    def _repr_png_(self) -> bytes | None:
        is_image = self.doubled_vectors.ndim == 2 and self.doubled_vectors.size
        return streamlines.render_field_png(self) if is_image else None
