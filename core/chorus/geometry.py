"""Geometry of response vectors: blends, Voronoi cells, convex hulls and Procrustes analysis."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import orthogonal_procrustes
lazy from scipy.optimize import nnls
lazy from scipy.spatial import ConvexHull, Voronoi
lazy from scipy.spatial.distance import pdist, squareform

from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.similarity import compute_cosine_similarity

BLEND_REGULARIZATION = 1e-4  # makes the solution unique


@dataclass(frozen=True, eq=False)
class Blend:
    """The mixture of references whose weighted patterns best approximate a target pattern."""

    weights: FloatArray  # (n,), summing to 1; all 0 if no blend is nearer than the zero vector
    relative_residual: float  # over the pattern's norm; 0 inside the hull


def fit_blend(pattern: FloatArray, references: FloatArray, *, free_scale: bool = True) -> Blend:
    """Invert the Chorus transform for `pattern` (k,), given the `references`' patterns (n, k).

    With `free_scale`, the mixture may be scaled as a whole.
    """
    count = len(references)
    constraint_row = np.full(
        count, 0 if free_scale else 1e3
    )  # a penalty that makes the weights sum to 1
    weights, _ = nnls(
        np.vstack([references.T, BLEND_REGULARIZATION * np.eye(count), constraint_row]),
        np.r_[pattern, np.zeros(count), constraint_row[0]],
    )
    residual = np.linalg.norm(weights @ references - pattern) / (np.linalg.norm(pattern) or 1)
    return Blend(weights / (weights.sum() or 1), float(residual))


def compute_convex_hull(points: FloatArray) -> FloatArray:
    """Return the vertices of the convex hull of `points` (n, 2), in counter-clockwise order."""
    if len(points) < 3:
        return points
    return points[ConvexHull(points, qhull_options="QJ").vertices]  # QJ allows collinear points


def compute_voronoi_cells(
    points: FloatArray, low: FloatArray, high: FloatArray
) -> list[FloatArray]:
    """Return each point's Voronoi polygon, clipped to the box from `low` to `high`."""
    # The bisector of a point and its reflection in a side of the box is that side.
    mirrored = [
        np.where(np.arange(2) == axis, 2 * bound - points, points)
        for bound in (low, high)
        for axis in range(2)
    ]
    diagram = Voronoi(np.vstack([points, *mirrored]))
    regions = diagram.point_region[: len(points)]
    return [compute_convex_hull(diagram.vertices[diagram.regions[region]]) for region in regions]


PERMUTATION_COUNT = 100  # as in the paper


@dataclass(frozen=True, eq=False)
class ConfigurationFit:
    """The recovered points aligned with the true ones, and the quality of the fit."""

    aligned_points: FloatArray  # (n, 2), after the Procrustes fit
    congruence: float
    procrustes_distance: float  # the RMS residual, over the RMS radius of the true points
    rank_correlation: float  # of true distances with the dissimilarities that were laid out
    chance_congruence: float  # the mean congruence over random permutations of the points
    chance_congruence_std: float
    chance_procrustes_distance: float


def compare_configurations(
    true: FloatArray, points: FloatArray, dissimilarities: FloatArray, rng: np.random.Generator
) -> ConfigurationFit:
    """Compare `points` (n, 2), the layout of `dissimilarities` (n, n), with the `true` ones."""
    shuffled = [rng.permutation(points) for _ in range(PERMUTATION_COUNT)]
    chance_congruences = [compute_congruence(true, other) for other in shuffled]
    return ConfigurationFit(
        aligned_points=align_procrustes(true, points),
        congruence=compute_congruence(true, points),
        procrustes_distance=compute_procrustes_distance(true, points),
        # Rounded, so that distances that are equal by symmetry tie.
        rank_correlation=compute_rank_correlation(
            pdist(true).round(9), squareform(dissimilarities, checks=False)
        ),
        chance_congruence=float(np.mean(chance_congruences)),
        chance_congruence_std=float(np.std(chance_congruences)),
        chance_procrustes_distance=float(
            np.mean([compute_procrustes_distance(true, other) for other in shuffled])
        ),
    )


def align_procrustes(true: FloatArray, points: FloatArray) -> FloatArray:
    """Return `points` after the similarity transform that brings them closest to `true`."""
    centered = points - points.mean(axis=0)
    rotation, singular_value_sum = orthogonal_procrustes(centered, true - true.mean(axis=0))
    return np.asarray(
        centered @ rotation * singular_value_sum / ((centered**2).sum() or 1) + true.mean(axis=0)
    )


def compute_procrustes_distance(true: FloatArray, points: FloatArray) -> float:
    """0 for a perfect fit, and 1 for one that does no better than a single point."""
    residual = np.linalg.norm(align_procrustes(true, points) - true)
    return float(residual / np.linalg.norm(true - true.mean(axis=0)))


def compute_congruence(a: FloatArray, b: FloatArray) -> float:
    """Σ d·d′ / √(Σ d²·Σ d′²), over the distances between all pairs of points."""
    return float(compute_cosine_similarity(pdist(a)[None], pdist(b)[None])[0, 0])


def compute_rank_correlation(a: FloatArray, b: FloatArray) -> float:
    """Spearman's ρ; 0 if either side is constant. (Importing scipy.stats takes half a second.)"""

    def compute_centered_ranks(values: FloatArray) -> FloatArray:
        ordered = np.sort(values)
        doubled_ranks = np.searchsorted(ordered, values) + np.searchsorted(
            ordered, values, side="right"
        )
        return np.asarray(doubled_ranks - doubled_ranks.mean())[None]

    return float(
        compute_cosine_similarity(compute_centered_ranks(a), compute_centered_ranks(b))[0, 0]
    )
