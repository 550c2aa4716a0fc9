"""A contour map as a chart: a needle at each sample, over the faint glyph."""

import numpy as np

from contourmap.core.analysis.charts import (
    ImageMark,
    LineMark,
    Mark,
    Marker,
    PlotChart,
    ScatterMark,
)
from contourmap.core.arrays import Array, FloatArray, IntArray, Mask
from contourmap.core.contour.field import Field

GLYPH_RGBA = (128, 132, 142, 110)
"""A grey that is visible on light and dark backgrounds."""
MIN_GLYPH_SIZE_PX = 256
"""A smaller image is upscaled, so that its pixels stay sharp."""


def build_needle_chart(
    title: str,
    intensities: Array,
    samples: IntArray,
    field: Field,
    marked: Mask | None = None,
    caption: str = "",
) -> PlotChart:
    """Plot `field` (s,) at the (row, column) `samples` (s, 2) over `intensities` (h, w) from 0 to
    1.

    A ring shows an undefined orientation. The `marked` samples get the second colour, and dots.
    """
    height, width = intensities.shape
    zoom = max(1, MIN_GLYPH_SIZE_PX // max(height, width))
    background = np.full((height, width, 4), GLYPH_RGBA, np.uint8)
    background[..., 3] = GLYPH_RGBA[3] * intensities
    background = background.repeat(zoom, axis=0).repeat(zoom, axis=1)
    positions: FloatArray = (samples[:, ::-1] + 0.5) * (1, -1)
    half_length = 0.36 * np.sqrt(intensities.size / len(samples))
    arms = half_length * np.c_[np.cos(field.angle), np.sin(field.angle)]
    ends = np.stack([positions - arms, positions + arms], axis=1)
    defined = field.strength > 0
    marked = np.zeros(len(samples), bool) if marked is None else marked
    marks: list[Mark] = [
        ImageMark(np.array([[width / 2, -height / 2]]), [background], max(height, width)),
        *(LineMark(ends[n], color_index=int(marked[n])) for n in np.flatnonzero(defined)),
        ScatterMark(ends[defined & marked].reshape(-1, 2), color_index=1, size=0.55),
        ScatterMark(positions[~defined & marked], color_index=1, size=0.8),
        ScatterMark(positions[~defined & ~marked], color_index=None, marker=Marker.RING, size=0.5),
    ]
    return PlotChart(title, marks, caption=caption)


def threshold_field(field: Field, threshold: float) -> Field:
    """Return `field`, set to zero where its strength is below `threshold`."""
    return Field(field.doubled_vectors * (field.strength >= threshold))
