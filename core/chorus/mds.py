"""Nonmetric multidimensional scaling (MDS): points whose distances rank as dissimilarities do.

The layout minimises Kruskal's stress-1, √(Σ (d − d̂)² / Σ d²), where d are the distances between
the points, and the disparities d̂ are their isotonic regression on the dissimilarities.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
lazy from scipy.linalg import orthogonal_procrustes
lazy from scipy.optimize import isotonic_regression, minimize
lazy from scipy.spatial.distance import cdist, pdist, squareform

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.similarity import compute_dissimilarities, normalize_patterns
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

MAX_RANK_BINS = 1024
"""The most bins of the isotonic regression. With more pairs, those of similar rank share a bin."""

METRIC_STRESS_WEIGHT = 3.0
"""The weight of the metric stress, against n for the nonmetric stress. With ranks alone, a few
points can reach zero stress by collapsing into clusters. Many cannot, so it decreases with n."""

INITIAL_SUBSET_SIZE = 150  # a larger set is initialised from the layout of this many points
POWER_ITERATION_COUNT = 12  # finds a large matrix's leading eigenvectors much faster than eigh
MAX_ITERATIONS = 200
TOLERANCE = 1e-7  # the decrease in squared stress below which the optimiser stops
TRANSFORM_ITERATION_COUNT = 16

MAX_MEDIAN_DISPLACEMENT = 0.2
"""Of existing points when others are added, in RMS radii. Without a limit, a small layout can
change completely for a slightly lower stress."""


@dataclass(frozen=True, eq=False)
class MDS:
    """Points (n, 2), their stress, and the monotone curve from dissimilarity to distance."""

    points: FloatArray
    stress: float
    curve_dissimilarities: FloatArray
    curve_distances: FloatArray

    def predict_distances(self, dissimilarities: FloatArray) -> FloatArray:
        """Return the disparities: the distances that this layout assigns to `dissimilarities`."""
        return np.asarray(
            np.interp(dissimilarities, self.curve_dissimilarities, self.curve_distances)
        )


def fit_mds(
    dissimilarities: FloatArray,
    *,
    initial_points: FloatArray | None = None,
    progress: ProgressCallback = ignore_progress,
) -> MDS:
    """Embed the symmetric `dissimilarities` (n, n) in the plane, centred, with an RMS radius of 1.

    `initial_points` (m ≤ n, 2) holds earlier positions of the first m items. The layout then starts
    from them, and keeps their position, scale and orientation.
    """
    matrix = np.asarray(dissimilarities, float)
    if len(matrix) < 2 or not (matrix[~np.eye(len(matrix), dtype=bool)] > 1e-12).any():
        return MDS(np.zeros((len(matrix), 2)), 0.0, np.zeros(1), np.zeros(1))
    bins = _RankBins.from_matrix(matrix)
    if (
        initial_points is not None
        and len(initial_points) > 2
        and np.ptp(initial_points, axis=0).any()
    ):
        new_points = _interpolate_points(
            initial_points, matrix[len(initial_points) :, : len(initial_points)]
        )
        start_points = np.vstack([initial_points, new_points])
        displacements = (
            _align_points(_minimize_stress(bins, start_points, progress)[0], initial_points)
            - start_points
        )
        if len(new_points):
            displacements *= MAX_MEDIAN_DISPLACEMENT / max(
                float(np.median(np.hypot(*displacements[: len(initial_points)].T))),
                MAX_MEDIAN_DISPLACEMENT,
            )
        return bins.build_mds(start_points + displacements)
    initial_layouts = _create_initial_layouts(matrix)
    trials = [
        _minimize_stress(bins, points, scale_progress(progress, i / 3, (i + 1) / 3))
        for i, points in enumerate(initial_layouts)
    ]
    points, _ = min(trials, key=lambda result: round(result[1], 5))
    if len(matrix) > INITIAL_SUBSET_SIZE:
        trials.append(
            _minimize_stress(
                bins,
                _reassign_points(bins.build_mds(points), matrix),
                scale_progress(progress, 2 / 3, 1),
            )
        )
        points, _ = min(trials, key=lambda result: result[1])
    return bins.build_mds(_orient_canonically(points))


def transform_mds(layout: MDS, dissimilarities: FloatArray) -> FloatArray:
    """Return positions (m, 2) on the fixed `layout`, from `dissimilarities` (m, n) to its points.

    Near points have more weight, so a fitted item maps to its own point. The iterations are smooth
    and fixed in number, so the result is continuous in the dissimilarities.
    """
    disparities = layout.predict_distances(np.atleast_2d(dissimilarities))
    fixed_points = layout.points @ np.array([1, 1j])
    weights = 1 / (disparities + 1e-3) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    center, repulsion = weights @ fixed_points, weights * disparities
    positions = _interpolate_points(layout.points, disparities) @ np.array([1, 1j])
    smoothing = 0.05 * disparities + 1e-9  # makes the iteration smooth at each fixed point
    for _ in range(TRANSFORM_ITERATION_COUNT):
        offsets = positions[:, None] - fixed_points
        positions = center + (offsets * (repulsion / (np.abs(offsets) + smoothing))).sum(axis=1)
    return np.column_stack([positions.real, positions.imag])


def compute_stress(dissimilarities: FloatArray, points: FloatArray) -> float:
    """Return the stress of `points` (n, 2), not all equal, for `dissimilarities` (n, n)."""
    return _RankBins.from_matrix(dissimilarities).build_mds(points).stress


@dataclass(frozen=True, eq=False)
class _RankBins:
    """The pairs, binned by rank of dissimilarity. Tied pairs share a bin."""

    bin_indices: IntArray  # (pairs,), in the order of scipy's pdist
    counts: IntArray  # (steps,)
    means: FloatArray  # (steps,), the mean dissimilarity

    @staticmethod
    def from_matrix(matrix: FloatArray) -> _RankBins:

        pairs = squareform(matrix, checks=False).clip(0).round(12)
        edges = np.unique(np.sort(pairs)[:: -(-len(pairs) // MAX_RANK_BINS)])
        bin_indices = np.searchsorted(edges, pairs, side="right") - 1
        counts = np.bincount(bin_indices)
        return _RankBins(bin_indices, counts, np.bincount(bin_indices, pairs) / counts)

    def fit_disparities(self, distances: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the isotonic and the proportional least-squares fit of `distances`, per bin."""

        sums = np.bincount(self.bin_indices, distances)
        monotone = isotonic_regression(sums / self.counts, weights=self.counts).x
        return monotone, self.means * (sums @ self.means) / (self.counts @ self.means**2)

    def build_mds(self, points: FloatArray) -> MDS:

        distances = pdist(points)
        monotone, _ = self.fit_disparities(distances)
        error = np.linalg.norm(distances - monotone[self.bin_indices]) / np.linalg.norm(distances)
        is_nonzero = self.means > 0
        return MDS(
            points, float(error), np.r_[0, self.means[is_nonzero]], np.r_[0, monotone[is_nonzero]]
        )


def _minimize_stress(
    bins: _RankBins, points: FloatArray, progress: ProgressCallback
) -> tuple[FloatArray, float]:
    """Minimise the squared stress by L-BFGS from `points`. Return the points and the minimum."""

    metric_weight = METRIC_STRESS_WEIGHT / (METRIC_STRESS_WEIGHT + len(points))
    evaluation_count = 0

    def compute_stress_and_gradient(flat: FloatArray) -> tuple[float, FloatArray]:
        nonlocal evaluation_count
        evaluation_count += 1
        progress(evaluation_count / (evaluation_count + 20))  # the total is unknown
        positions = flat.reshape(-1, 2)
        distances = pdist(positions)
        monotone, proportional = bins.fit_disparities(distances)
        total = distances @ distances
        targets = ((1 - metric_weight) * monotone + metric_weight * proportional)[bins.bin_indices]
        explained = (
            distances @ targets
        ) / total  # both fits are projections, so stress² = 1 − this
        coefficients = squareform(explained - targets / np.maximum(distances, 1e-12))
        gradient = coefficients.sum(axis=1)[:, None] * positions - coefficients @ positions
        return float(1 - explained), 2 * gradient.ravel() / total

    # The jitter separates coincident points, whose gradient is 0.
    jitter = np.random.default_rng(0).normal(0, 1e-6, points.shape)
    result = minimize(
        compute_stress_and_gradient,
        (_standardize_points(points) + jitter).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": MAX_ITERATIONS, "ftol": TOLERANCE, "gtol": 0},
    )
    progress(1)
    return result.x.reshape(-1, 2), float(result.fun)


def _create_initial_layouts(matrix: FloatArray) -> list[FloatArray]:
    """Return starting layouts. One can end in a local minimum, so each pair of 3 axes is tried."""
    count, products = len(matrix), matrix**2 / -2  # classical scaling
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    if count <= INITIAL_SUBSET_SIZE:
        values, vectors = np.linalg.eigh(products)
        axes = (vectors * np.sqrt(np.abs(values)))[:, ::-1][:, :3]
        return [axes[:, pair] for pair in combinations(range(axes.shape[1]), 2)]
    # A trial is slow at this size, so the trials are run on a subset.
    subset = np.linspace(0, count - 1, INITIAL_SUBSET_SIZE).astype(int)
    axes = products[:, subset]
    for _ in range(POWER_ITERATION_COUNT):
        axes = products @ np.linalg.svd(axes, full_matrices=False).U[:, :6]
    return [transform_mds(fit_mds(matrix[np.ix_(subset, subset)]), matrix[:, subset]), axes[:, :2]]


def _reassign_points(layout: MDS, matrix: FloatArray) -> FloatArray:
    """Move each item to the existing point where it fits best, to escape a local minimum."""

    disparities, distances = layout.predict_distances(matrix), cdist(layout.points, layout.points)
    error = (distances**2).sum(
        axis=1
    ) - 2 * disparities @ distances  # of the row's item at the column's point
    return np.asarray(layout.points[error.argmin(axis=1)])


def _interpolate_points(points: FloatArray, dissimilarities: FloatArray) -> FloatArray:
    """Return means (m, 2) of `points`, weighted by `dissimilarities` (m, n) to the power −4."""
    weights = 1 / (dissimilarities + 1e-6) ** 4
    return np.asarray(weights @ points / weights.sum(axis=1, keepdims=True))


def _compute_rms_radius(points: FloatArray) -> float:
    return float(np.sqrt(points.var(axis=0).sum())) or 1.0


def _standardize_points(points: FloatArray) -> FloatArray:
    return np.asarray((points - points.mean(axis=0)) / _compute_rms_radius(points))


def _orient_canonically(points: FloatArray) -> FloatArray:
    """Rotate the principal axis to the horizontal, and reflect the first points to the top left."""
    points = _standardize_points(points)
    points = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, ::-1]
    skew = 0.5 ** np.arange(min(len(points), 16)) @ points[:16]
    return np.asarray(points * np.where(skew > 0, -1, 1) * [1, -1])


def _align_points(points: FloatArray, start: FloatArray) -> FloatArray:
    """Apply the similarity transform that best maps the first of `points` onto `start`."""

    matched = points[: len(start)]
    rotation, _ = orthogonal_procrustes(_standardize_points(matched), _standardize_points(start))
    scale = _compute_rms_radius(start) / _compute_rms_radius(matched)
    return np.asarray((points - matched.mean(axis=0)) @ rotation * scale + start.mean(axis=0))


MAX_JOINT_POINTS = 2000  # time and memory of a joint layout grow as the square of this
LANDMARK_COUNT = 600  # points of a larger set that are fitted; the rest are transformed
TRANSFORM_BATCH_SIZE = 64  # fits in the processor's cache
MAX_SHEPARD_PAIRS = 5000


@dataclass(frozen=True, eq=False)
class PatternMap:
    """Response vectors (n, k) and their points (n, 2). `mds` is the layout of the landmarks."""

    patterns: FloatArray
    points: FloatArray
    landmark_indices: IntArray
    mds: MDS

    @staticmethod
    def fit(
        patterns: FloatArray,
        *,
        initial_points: FloatArray | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> PatternMap:
        """Embed `patterns` (n, k). `initial_points` holds earlier positions of the first ones."""
        is_joint = len(patterns) <= MAX_JOINT_POINTS
        shuffled = np.random.default_rng(0).permutation(len(patterns))[
            : None if is_joint else LANDMARK_COUNT
        ]
        landmarks = np.sort(shuffled)
        fit_fraction = 1.0 if is_joint else 0.1
        layout = fit_mds(
            compute_dissimilarities(patterns[landmarks], patterns[landmarks]),
            initial_points=None
            if initial_points is None
            else initial_points[landmarks[landmarks < len(initial_points)]],
            progress=scale_progress(progress, 0, fit_fraction),
        )
        pattern_map = PatternMap(patterns, np.empty((len(patterns), 2)), landmarks, layout)
        if not is_joint:
            for start_index in range(0, len(patterns), TRANSFORM_BATCH_SIZE):
                progress(fit_fraction + (1 - fit_fraction) * start_index / len(patterns))
                pattern_map.points[start_index : start_index + TRANSFORM_BATCH_SIZE] = (
                    pattern_map.transform(
                        patterns[start_index : start_index + TRANSFORM_BATCH_SIZE]
                    )
                )
        pattern_map.points[landmarks] = layout.points
        return pattern_map

    def transform(self, patterns: FloatArray) -> FloatArray:
        """Return the positions (m, 2) of new `patterns` (m, k). No fitted point moves."""
        return transform_mds(
            self.mds, compute_dissimilarities(patterns, self.patterns[self.landmark_indices])
        )


@dataclass(frozen=True, eq=False)
class ShepardDiagram:
    """The pairs by ascending dissimilarity, with their map distances and the isotonic fit."""

    dissimilarities: FloatArray
    distances: FloatArray
    disparities: FloatArray
    stress: float


def compute_shepard_diagram(
    patterns: FloatArray, points: FloatArray, max_pairs: int = MAX_SHEPARD_PAIRS
) -> ShepardDiagram:
    """Return the Shepard diagram of all pairs, or of a seeded sample of `max_pairs` of them."""

    count = len(points)
    if count * (count - 1) // 2 <= max_pairs:
        a, b = np.triu_indices(count, 1)
    else:
        rng = np.random.default_rng(0)
        a = rng.integers(count, size=max_pairs)
        b = (a + rng.integers(1, count, size=max_pairs)) % count
    dissimilarities = np.sqrt(
        (1 - (normalize_patterns(patterns[a]) * normalize_patterns(patterns[b])).sum(axis=1)).clip(
            0
        )
    )
    order = np.argsort(dissimilarities)
    distances = np.linalg.norm(points[a] - points[b], axis=1)[order]
    fitted = isotonic_regression(distances).x
    stress = np.linalg.norm(distances - fitted) / (np.linalg.norm(distances) or 1)
    return ShepardDiagram(dissimilarities[order], distances, fitted, float(stress))
