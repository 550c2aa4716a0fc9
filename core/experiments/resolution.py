"""Discrimination of shapes that share a winning module, and the smallest difference resolved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from contourmap.core.analysis.charts import SOLID_MARKERS, Bar, BarChart, LineMark, PlotChart
from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.domains import ShapeDomain
from contourmap.core.errors import InputError
from contourmap.core.progress import ProgressCallback, ignore_progress

VIEW_COUNT = 8
"""The number of views of each instance for learning, and again for testing."""
GAPS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5])
"""Fractions of the distance between two categories."""
PAIRS_PER_GAP = 12
ACCURACY_THRESHOLD = 0.75
"""Half way between chance and certainty, as is conventional in psychophysics."""
CUES = ("whole chorus", "winner's strength", "winner's name")


@dataclass(frozen=True, eq=False)
class Resolution:
    accuracies: FloatArray
    """The accuracy with each of `CUES`, over the pairs that share a winner."""
    pair_count: int
    example: tuple[int, int]  # the pair on which the chorus most outdoes its winner
    patterns: FloatArray  # (instances, k)
    by_gap: FloatArray  # (GAPS, CUES)

    @property
    def threshold_gap(self) -> float:
        """The gap at which the chorus reaches `ACCURACY_THRESHOLD`, within the range of `GAPS`."""
        return float(np.interp(ACCURACY_THRESHOLD, np.maximum.accumulate(self.by_gap[:, 0]), GAPS))


def measure_resolution(
    compute_view_patterns: Callable[[Sequence[Array], int, np.random.Generator], FloatArray],
    domain: ShapeDomain,
    categories: Sequence[Array],
    instances: Sequence[Array],
    rng: np.random.Generator,
    progress: ProgressCallback = ignore_progress,
) -> Resolution:
    """Discriminate pairs of `instances`, and each of `categories` from its blend with another.

    `compute_view_patterns` is as in `ShapeSpace`.
    """
    responses = compute_view_patterns(instances, 2 * VIEW_COUNT, rng)
    winners = responses.sum(axis=1).argmax(axis=1)
    pairs = [(a, b) for a, b in combinations(range(len(responses)), 2) if winners[a] == winners[b]]
    if not pairs:
        raise InputError("no two of these shapes share a winning module; tick fewer references")
    scores = np.array(
        [compute_discrimination_accuracy(responses[a], responses[b]) for a, b in pairs]
    )
    by_gap = []
    for pair in range(PAIRS_PER_GAP):
        progress(pair / PAIRS_PER_GAP)
        ends = [categories[index] for index in rng.permutation(len(categories))[:2]]
        # The first shape is also a blend, so that blending artefacts are no cue.
        shapes = [domain.blend_shapes(ends, np.array([1 - gap, gap])) for gap in (1e-9, *GAPS)]
        first, *moved = compute_view_patterns(shapes, 2 * VIEW_COUNT, rng)
        by_gap.append([compute_discrimination_accuracy(first, other) for other in moved])
    example = pairs[(scores[:, 0] - scores[:, 1:].max(axis=1)).argmax()]
    patterns = responses.mean(axis=1)
    return Resolution(scores.mean(axis=0), len(pairs), example, patterns, np.mean(by_gap, axis=0))


def compute_discrimination_accuracy(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return the accuracy with each of `CUES`, for two shapes' responses `a` and `b` (views, k).

    Half of the views give each shape's mean, and each other view goes to the nearer mean.
    """
    patterns = np.stack([a, b])
    winner = patterns.sum(axis=(0, 1)).argmax()
    names = np.eye(a.shape[1])[patterns.argmax(axis=2)]
    scores = []
    for cues in (patterns, patterns[..., [winner]], names):
        training, test = np.split(cues, 2, axis=1)
        means = training.mean(axis=1, keepdims=True)
        own, other = (np.linalg.norm(test - m, axis=2) for m in (means, means[::-1]))
        scores.append((np.sign(other - own).mean() + 1) / 2)  # a tie is a guess
    return np.array(scores)


def build_cue_chart(resolution: Resolution) -> BarChart:
    return BarChart(
        "Two shapes with one winner",
        [Bar(cue, float(resolution.accuracies[i]), i) for i, cue in enumerate(CUES)],
        caption=f"Share told apart, in {resolution.pair_count} pairs; guessing gives 0.5",
        min_scale=1,
    )


def build_resolution_chart(resolution: Resolution) -> PlotChart:
    lines = [
        LineMark(np.c_[GAPS, resolution.by_gap[:, i]], cue, i, SOLID_MARKERS[i])
        for i, cue in enumerate(CUES)
    ]
    reached = resolution.by_gap[:, 0].max() >= ACCURACY_THRESHOLD
    where = (
        f"from {resolution.threshold_gap:.0%} of the way" if reached else "at none of these gaps"
    )
    return PlotChart(
        "How fine a difference?",
        lines,
        "Way to another category",
        "Share told apart",
        (min(0.4, float(resolution.by_gap.min())), 1),
        f"The chorus is right 3 times in 4 {where}",
    )
