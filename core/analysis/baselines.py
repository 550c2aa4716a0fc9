"""The two baselines that Kanerva compares contour maps with: bitmaps, and skeleton strokes.

All three methods use the same normalisation, no readings, and the nearest reference glyph.
Skeletons are pruned, and matched by a chamfer distance over position and orientation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
lazy from scipy.ndimage import center_of_mass, convolve
lazy from scipy.spatial.distance import cdist
lazy from skimage.morphology import skeletonize

from contourmap.core.arrays import FloatArray, IntArray, Mask
from contourmap.core.contour.distance import distances
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.glyphs.sets import GlyphSet, InkSequence
from contourmap.core.image import morphology
from contourmap.core.image import normalization as framing
from contourmap.core.settings import Encoding, Framing, Model

SKELETON_SIZE_PX = 48
"""Positions are in units of this size."""

ORIENTATION_WEIGHT = 0.15
"""Perpendicular strokes are as distant as parallel ones twice this far apart."""

LANDMARK_WEIGHT, MAX_POINT_DISTANCE = 0.03, 0.4
"""The weight of ends and junctions, and the cost of an unmatched point."""


@dataclass(frozen=True, eq=False)
class StrokeFeatures:
    points: FloatArray  # (p, 4): each skeleton pixel's place, and its direction as a doubled angle
    ends: FloatArray  # (e, 2)
    junctions: FloatArray  # (j, 2)


def extract_stroke_features(
    inks: InkSequence, mode: Framing = Framing.FULL
) -> list[StrokeFeatures]:
    coverages = (
        framing.normalize_glyphs(inks[n][None], mode, (SKELETON_SIZE_PX, SKELETON_SIZE_PX))[1]
        for n in range(len(inks))
    )
    return [
        _describe_skeleton(_compute_pruned_skeleton(framing.binarize_coverage(coverage)[0]))
        for coverage in coverages
    ]


def compute_stroke_distances(
    queries: list[StrokeFeatures], references: list[StrokeFeatures]
) -> FloatArray:
    """Return the chamfer distances (len(queries), len(references))."""

    def compute_distance(a: StrokeFeatures, b: StrokeFeatures) -> float:
        landmarks = _compute_chamfer_distance(a.ends, b.ends) + _compute_chamfer_distance(
            a.junctions, b.junctions
        )
        return _compute_chamfer_distance(a.points, b.points) + LANDMARK_WEIGHT * landmarks / 2

    return np.array([[compute_distance(a, b) for b in references] for a in queries]).reshape(
        -1, len(references)
    )


def _compute_pruned_skeleton(mask: Mask) -> Mask:
    """The skeleton, less the spurs that are no longer than a stroke is wide."""

    skeleton: Mask = skeletonize(mask)
    neighbours = _count_neighbors(skeleton)
    branches, count = morphology.label_components(skeleton & (neighbours < 3))
    short = np.bincount(branches.ravel(), minlength=count + 1) < morphology.estimate_stroke_width(
        mask
    )
    free = np.bincount(branches[neighbours == 1], minlength=count + 1) == 1
    pruned: Mask = skeletonize(skeleton & ~((short & free)[branches] & (branches > 0)))
    return pruned


def _count_neighbors(skeleton: Mask) -> IntArray:
    """How many others each pixel of the skeleton touches."""

    around = convolve(skeleton.astype(int), np.ones((3, 3), int), mode="constant")
    return np.where(skeleton, around - 1, 0)


def _describe_skeleton(skeleton: Mask) -> StrokeFeatures:

    positions = np.argwhere(skeleton)
    steps = (positions[:, None] - positions) @ np.array([1j, 1])
    doubled = np.where(np.abs(steps) <= 3, steps**2, 0).sum(axis=1)
    doubled *= ORIENTATION_WEIGHT / np.maximum(np.abs(doubled), 1)
    neighbours = _count_neighbors(skeleton)
    knots, count = morphology.label_components(neighbours > 2)
    junctions = np.reshape(center_of_mass(skeleton, knots, np.arange(count) + 1), (-1, 2))
    points = np.column_stack([positions / SKELETON_SIZE_PX, doubled.real, doubled.imag])
    return StrokeFeatures(
        points, np.argwhere(neighbours == 1) / SKELETON_SIZE_PX, junctions / SKELETON_SIZE_PX
    )


def _compute_chamfer_distance(a: FloatArray, b: FloatArray) -> float:

    if not len(a) or not len(b):
        return MAX_POINT_DISTANCE if len(a) or len(b) else 0.0
    table = np.minimum(cdist(a, b), MAX_POINT_DISTANCE)
    return float(table.min(axis=0).mean() + table.min(axis=1).mean()) / 2


class MatchingMethod(StrEnum):
    CONTOURS = "contour map"
    BITMAP = "bitmap"
    STROKES = "strokes"


class Baselines:
    """Reference glyphs, described once by each method."""

    def __init__(self, references: InkSequence, encoding: Encoding | None = None) -> None:
        self._encoding = encoding = encoding or Encoding()
        self._encoders = {
            MatchingMethod.CONTOURS: get_encoder(encoding),
            MatchingMethod.BITMAP: get_encoder(replace(encoding, model=Model.BITMAP)),
        }
        self._codes = {
            method: item.encode_glyphs(references) for method, item in self._encoders.items()
        }
        self._strokes = extract_stroke_features(references, encoding.framing)

    def compute_distances(self, inks: InkSequence) -> dict[MatchingMethod, FloatArray]:
        """(len(inks), references) for each method, in that method's own units."""
        tables: dict[MatchingMethod, FloatArray] = {
            method: distances(encoder.encode_glyphs(inks), self._codes[method]).astype(float)
            for method, encoder in self._encoders.items()
        }
        strokes = extract_stroke_features(inks, self._encoding.framing)
        return tables | {MatchingMethod.STROKES: compute_stroke_distances(strokes, self._strokes)}


def select_first_per_label(glyphs: GlyphSet) -> GlyphSet:
    """The first glyph of each label, which in a built-in set is its normal form."""
    labels: Sequence[str] = glyphs.labels or ()
    firsts = np.sort(np.unique(labels, return_index=True)[1]).tolist()
    inks = [glyphs.inks[n] for n in firsts]
    return GlyphSet(glyphs.name, inks, [labels[n] for n in firsts], is_builtin=glyphs.is_builtin)
