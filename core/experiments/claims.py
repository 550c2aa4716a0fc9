"""Measurement of the paper's three claims about the map from shapes to response vectors.

1. Morphing one reference into another rotates the response vector smoothly.
2. The convex hull of the references maps into the convex hull of their response vectors.
3. The Voronoi cells of the references are preserved.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.domains import sample_evenly
from contourmap.core.chorus.geometry import fit_blend
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.observer import Observer, Training
from contourmap.core.chorus.shape_space import ShapeSpace
from contourmap.core.chorus.similarity import compute_cosine_similarity
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.shapes.family import ShapeFamily

BLEND_COUNT, VIEW_COUNT, MORPH_STEP_COUNT = 150, 4, 21
INTERACTIVE_BLEND_COUNT = 80
"""Fewer, since the user waits and a glyph blend is slow."""
MORPH_COUNT, REFERENCES_PER_BLEND = 3, 3
HULL_TOLERANCE = 0.05
"""The largest residual, relative to a vector's length, that counts as inside the hull."""
MAX_INTERIOR_DISTANCE_RATIO = 0.8
"""A blend is clear of the cell borders if its two nearest references have a lower distance ratio.
"""


@dataclass(frozen=True, eq=False)
class Claims:
    """Measurements on n random blends of k references, and on morphs between the references."""

    references: FloatArray  # (k, k): their patterns
    blend_weights: FloatArray
    """The weight (n, k) of each reference in each blend."""
    patterns: FloatArray
    """The response vectors (n, k) of the blends."""
    cells: IntArray
    """For each blend, the index of the reference with the most similar response vector."""
    morphs: FloatArray
    """The response vectors (pairs, steps, k) along each morph."""
    approach_fraction: float
    """The fraction of morph steps that do not rotate away from the target."""
    max_step_fraction: float
    """The largest step's fraction of its morph's total rotation."""
    in_hull: float
    in_hull_at_any_scale: float
    in_hull_by_chance: float
    """The same for random vectors, since a wide hull contains nearly any vector."""
    inverse_error: float
    """The mean fraction of a blend's weights that the inverse map gets wrong."""
    cells_kept: float
    cells_kept_clear_of_borders: float


def measure_family_claims(
    family: ShapeFamily,
    shapes: FloatArray,
    training: Training,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> Claims:
    """Measure the claims with `shapes` (k, parameters) as references, on unseen views."""
    rng = np.random.default_rng(seed)
    observer = Observer.of(family, shapes, training, rng)
    views = family.views(VIEW_COUNT, rng)

    def compute_pattern(weights: FloatArray) -> FloatArray:
        return np.asarray(observer.respond(family.pictures(weights @ shapes, views)).mean(axis=0))

    return _measure_claims(compute_pattern, shapes, BLEND_COUNT, rng, progress)


def measure_space_claims(
    space: ShapeSpace, seed: int, progress: ProgressCallback = ignore_progress
) -> Claims:
    """Measure the claims for the references of `space`, in the domain's default view."""
    domain, shapes = space.domain, space.get_shapes(space.references)

    def compute_pattern(weights: FloatArray) -> FloatArray:
        return np.asarray(space.compute_patterns([domain.blend_shapes(shapes, weights)])[0])

    rng = np.random.default_rng(seed)
    return _measure_claims(
        compute_pattern, domain.get_coordinates(shapes), INTERACTIVE_BLEND_COUNT, rng, progress
    )


def _measure_claims(
    compute_pattern: Callable[[FloatArray], FloatArray],
    corners: FloatArray,
    blend_count: int,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> Claims:
    """`compute_pattern` takes the weights (k,) of the references, which lie at `corners` (k, d)."""

    def compute_patterns(blends: FloatArray, start: float, end: float) -> FloatArray:
        result = []
        for fraction, weights in zip(np.linspace(start, end, len(blends)), blends, strict=True):
            progress(fraction)
            result.append(compute_pattern(weights))
        return np.array(result)

    count = len(corners)
    pure = np.eye(count)
    references = compute_patterns(pure, 0, 0.05)
    pairs = sample_evenly(list(combinations(pure, 2)), MORPH_COUNT)
    steps = np.vstack([np.linspace(a, b, MORPH_STEP_COUNT) for a, b in pairs])
    morphs = compute_patterns(steps, 0.05, 0.4).reshape(len(pairs), MORPH_STEP_COUNT, count)
    step_angles = np.array([_compute_angles(path, path).diagonal(1) for path in morphs])
    remaining_angles = np.array([_compute_angles(path, path[-1:])[:, 0] for path in morphs])

    weights = rng.dirichlet(np.ones(min(count, REFERENCES_PER_BLEND)), blend_count)
    if count > REFERENCES_PER_BLEND:
        weights = rng.permuted(np.pad(weights, ((0, 0), (0, count - REFERENCES_PER_BLEND))), axis=1)
    patterns = compute_patterns(weights, 0.4, 1)
    strict = [fit_blend(pattern, references, free_scale=False) for pattern in patterns]
    scaled = [fit_blend(pattern, references) for pattern in patterns]
    random = [fit_blend(pattern, references) for pattern in rng.random(patterns.shape)]

    distal = np.sqrt(compute_squared_distances(weights @ corners, corners))
    nearest, second = np.sort(distal, axis=1).T[:2]
    cells = compute_cosine_similarity(patterns, references).argmax(axis=1)
    is_cell_kept = cells == distal.argmin(axis=1)
    clear = is_cell_kept[nearest < MAX_INTERIOR_DISTANCE_RATIO * second]
    return Claims(
        references,
        weights,
        patterns,
        cells,
        morphs,
        approach_fraction=float((np.diff(remaining_angles) <= 1e-6).mean()),
        max_step_fraction=float(
            (step_angles.max(axis=1) / step_angles.sum(axis=1).clip(1e-9)).max()
        ),
        in_hull=float(np.mean([fit.relative_residual < HULL_TOLERANCE for fit in strict])),
        in_hull_at_any_scale=float(
            np.mean([fit.relative_residual < HULL_TOLERANCE for fit in scaled])
        ),
        in_hull_by_chance=float(
            np.mean([fit.relative_residual < HULL_TOLERANCE for fit in random])
        ),
        inverse_error=float(np.abs([f.weights for f in scaled] - weights).sum(axis=1).mean() / 2),
        cells_kept=float(is_cell_kept.mean()),
        cells_kept_clear_of_borders=float(clear.sum() / max(len(clear), 1)),
    )


def _compute_angles(a: FloatArray, b: FloatArray) -> FloatArray:
    return np.arccos(compute_cosine_similarity(a, b))
