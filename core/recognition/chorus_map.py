"""The Chorus map of a library: nonmetric MDS of its labels' mean response vectors.

A glyph's position is a continuous function of its responses, the same ones that give its label.
"""

from dataclasses import dataclass, replace

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.mds import MDS, compute_stress, fit_mds, transform_mds
from contourmap.core.chorus.modules import Chorus
from contourmap.core.chorus.similarity import compute_cosine_similarity
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

PATTERN_SAMPLE_SIZE = 1000
"""Centres over which the labels' response vectors are averaged, with at least one per label."""

MAX_LANDMARK_COUNT = 150
"""The most labels that are laid out jointly. Any others are placed against them."""

TARGET_OFF_CLASS_RATIO = 0.15
"""Contrastive responses are almost one-hot, and positive-only ones almost uniform, so that all
cosines are near 0 or near 1. Responses are raised to the power that brings the mean off-class
response to this fraction of the strongest."""

MAX_REMOTENESS_RATIO = 1.2
"""A taught label that is unlike all others would compress them into a corner. So its summed
dissimilarity is limited to this multiple of the median, about that of the most remote digit."""

POSITION_EXPONENT_RATIO, MIN_POSITION_EXPONENT = 2.5, 1.25
"""The exponent of the responses in a glyph's centroid: relative to the layout's, and its floor."""
CELL_FILL_RATIO = 0.9
"""How far a glyph can move from its label towards the border of that label's Voronoi cell."""
DECISIVE_MARGIN = 0.15
"""The lead over the second response from which a glyph is kept inside its label's cell."""
MAX_BLOCK_SIZE = 1 << 18
"""Elements per temporary array of `transform`."""


@dataclass(frozen=True, eq=False)
class ChorusMap:
    """The positions of a library's k labels."""

    patterns: FloatArray  # (k, k): the mean response vector of each label's views
    landmark_indices: IntArray  # the labels that were laid out jointly, in ascending order
    response_exponent: float  # applied to `patterns` before their cosines were taken
    mds: MDS  # the points of all k labels, and the stress of the landmarks

    def transform(self, responses: FloatArray) -> FloatArray:
        """Return the positions (m, 2) of glyphs with `responses` (m, k). No label moves.

        The position is the response-weighted centroid of the labels, moved into the Voronoi cell of
        the strongest one. That correction fades out towards a tie, so the function is continuous.
        All-zero responses map to the origin.
        """
        positions = np.empty((len(responses), 2))
        batch_size = max(1, MAX_BLOCK_SIZE // len(self.mds.points))
        for start in range(0, len(responses), batch_size):
            batch = slice(start, start + batch_size)
            positions[batch] = self._transform_batch(responses[batch])
        return positions

    def _transform_batch(self, responses: FloatArray) -> FloatArray:
        points = self.mds.points
        exponent = max(MIN_POSITION_EXPONENT, POSITION_EXPONENT_RATIO * self.response_exponent)
        weights = responses.astype(float) ** exponent
        centroids = weights @ points / (weights.sum(axis=1, keepdims=True) + 1e-30)
        if len(points) == 1:
            return np.asarray(centroids)
        second, first = np.partition(responses, -2, axis=1)[:, -2:].T
        # A higher exponent amplifies the lead in proportion.
        strengths = (first - second) * (exponent / MIN_POSITION_EXPONENT / DECISIVE_MARGIN)
        corrections = _clip_to_cells(centroids, responses.argmax(axis=1), points) - centroids
        return np.asarray(centroids + np.minimum(strengths, 1)[:, None] * corrections)


def _clip_to_cells(targets: FloatArray, cell_indices: IntArray, points: FloatArray) -> FloatArray:
    """Move from each of `points[cell_indices]` towards `targets` (m, 2), within its cell."""
    origins = points[cell_indices]
    steps, offsets = targets - origins, points - origins[:, None]
    # The step crosses the bisector with another point where 2·step·offset = |offset|².
    crossings = 2 * np.matvec(offsets, steps) / (np.vecdot(offsets, offsets) + 1e-18)
    scales = 1 / np.maximum(crossings.max(axis=1) / CELL_FILL_RATIO, 1)
    return np.asarray(origins + scales[:, None] * steps)


def build_chorus_map(chorus: Chorus, progress: ProgressCallback = ignore_progress) -> ChorusMap:
    label_count = chorus.weights.shape[1]
    landmarks = np.linspace(0, label_count - 1, min(label_count, MAX_LANDMARK_COUNT))
    return _fit_map(chorus, landmarks.round().astype(int), None, progress)


def update_chorus_map(previous: ChorusMap, chorus: Chorus, label_indices: IntArray) -> ChorusMap:
    """Return the map of an updated `chorus`, initialised from the `previous` layout.

    `label_indices` gives the new index of each previous label.
    """
    new_labels = np.setdiff1d(np.arange(chorus.weights.shape[1]), label_indices)
    landmarks = np.concatenate([label_indices[previous.landmark_indices], new_labels])
    initial_points = previous.mds.points[previous.landmark_indices]
    return _fit_map(chorus, landmarks[:MAX_LANDMARK_COUNT], initial_points, ignore_progress)


def _fit_map(
    chorus: Chorus,
    landmarks: IntArray,
    initial_points: FloatArray | None,
    progress: ProgressCallback,
) -> ChorusMap:
    """`initial_points` holds earlier positions of the first `landmarks`, which may be unsorted."""
    patterns = _compute_mean_responses(chorus, scale_progress(progress, 0, 0.5))
    exponent = _choose_response_exponent(patterns)
    landmark_patterns = patterns[landmarks] ** exponent
    dissimilarities = np.vstack(
        [
            1 - compute_cosine_similarity(block**exponent, landmark_patterns)
            for block in np.array_split(patterns, -(-len(patterns) // MAX_LANDMARK_COUNT))
        ]
    )
    if initial_points is None:
        mds = fit_mds(dissimilarities[landmarks], progress=scale_progress(progress, 0.5, 1))
    else:
        mds = _refit_layout(initial_points, dissimilarities[landmarks])
    points = transform_mds(mds, dissimilarities)
    points[landmarks] = mds.points
    return ChorusMap(patterns, np.sort(landmarks), exponent, replace(mds, points=points))


def _compute_mean_responses(chorus: Chorus, progress: ProgressCallback) -> FloatArray:
    """Return the mean responses (k, k) to the first centres of each label.

    Later centres are mined hard examples, which are not typical of their label.
    """
    order = np.argsort(chorus.center_classes, kind="stable")
    counts = np.bincount(chorus.center_classes)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    counts = np.minimum(counts, max(1, PATTERN_SAMPLE_SIZE // len(counts)))
    sample = order[ranks < counts[chorus.center_classes[order]]]
    responses = chorus.compute_responses(chorus.centers[sample], progress)
    patterns: FloatArray = np.add.reduceat(responses, np.cumsum(counts) - counts)
    patterns /= counts[:, None]
    return patterns


def _choose_response_exponent(patterns: FloatArray) -> float:
    strongest_sum = float(patterns.max(axis=1).sum())
    off_class_sum = (float(patterns.sum()) - strongest_sum) / max(len(patterns) - 1, 1)
    off_class_ratio = np.clip(off_class_sum / (strongest_sum or 1), 1e-4, 0.6)
    return float(np.log(TARGET_OFF_CLASS_RATIO) / np.log(off_class_ratio))


def _refit_layout(initial_points: FloatArray, dissimilarities: FloatArray) -> MDS:
    """Fit with remote labels moved inwards. The stress is that of the true `dissimilarities`."""
    remoteness = dissimilarities.sum(axis=1)
    max_remoteness = MAX_REMOTENESS_RATIO * np.median(remoteness)
    if not remoteness.max() > max_remoteness > 0:
        return fit_mds(dissimilarities, initial_points=initial_points)
    scales = max_remoteness / np.maximum(remoteness, max_remoteness)
    mds = fit_mds(dissimilarities * np.minimum.outer(scales, scales), initial_points=initial_points)
    return replace(mds, stress=compute_stress(dissimilarities, mds.points))
