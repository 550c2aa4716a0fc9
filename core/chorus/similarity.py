"""Similarity of shapes from their response vectors (patterns), and the paper's three levels."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray

CONTEXT_RESPONSE_FLOOR = 0.05
"""Limits the weight of a module that does not respond to any shape in the context."""


class SimilarityMeasure(StrEnum):
    EUCLIDEAN = "Euclidean"
    COSINE = "equation 1"
    CONTRAST = "equation 2"


@dataclass(frozen=True)
class SimilarityOptions:
    """The conditions under which the similarity of A to B is judged."""

    measure: SimilarityMeasure = SimilarityMeasure.COSINE
    fog: float = 0.0
    """The fraction by which A's responses are attenuated. Those of the stored B are not."""
    sharpness: float = 0.0
    """0 keeps responses graded; 1 makes them Tversky's all-or-none features."""


def compute_similarities(
    patterns: FloatArray, options: SimilarityOptions, context: FloatArray | None = None
) -> FloatArray:
    """Return the similarity (n, n) of each row's pattern A to each column's B, of (n, k).

    `context` holds the patterns of the contrast set, which only equation 2 uses.
    """
    b = sharpen_patterns(patterns, options.sharpness)
    a = (1 - options.fog) * b
    if options.measure is SimilarityMeasure.EUCLIDEAN:
        return compute_euclidean_similarity(a, b)
    if options.measure is SimilarityMeasure.COSINE:
        return compute_cosine_similarity(a, b)
    weights = compute_context_weights(
        b if context is None else sharpen_patterns(context, options.sharpness)
    )
    return compute_contrast_similarity(a, b, weights, compute_salience(b, b))


def normalize_patterns(patterns: FloatArray) -> FloatArray:
    """Scale `patterns` (..., k) to length 1. A zero vector is unchanged."""
    patterns = np.asarray(patterns, float)
    length = np.linalg.norm(patterns, axis=-1, keepdims=True)
    return np.asarray(patterns / np.where(length > 0, length, 1))


def compute_euclidean_similarity(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return 1 / (1 + squared distance), (m, n). Unlike the cosine, it depends on the scale."""
    return np.asarray(1 / (1 + ((a[:, None] - b) ** 2).sum(axis=2)))


def compute_cosine_similarity(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return equation 1 (m, n) for patterns (m, k) and (n, k). It is 0 for a zero vector."""
    return np.asarray(np.clip(normalize_patterns(a) @ normalize_patterns(b).T, -1, 1))


def compute_dissimilarities(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return √(1 − cosine), (m, n): a metric that ranks pairs as equation 1 does."""
    return np.sqrt(1 - compute_cosine_similarity(a, b))


def compute_contrast_similarity(
    a: FloatArray, b: FloatArray, weights: FloatArray, saliences: FloatArray
) -> FloatArray:
    """Equation 2: Σ wᵢ·pᵢ(A)·pᵢ(B)·sal(pᵢ, B), with `weights` (k,) and `saliences` (n, k).

    The paper's text weights a feature in proportion to its salience, and its formula divides by
    it. We follow the text: dividing makes prototypes resemble their variants, not the reverse.
    """
    return np.asarray((normalize_patterns(a) * weights) @ (normalize_patterns(b) * saliences).T)


def compute_context_weights(context: FloatArray) -> FloatArray:
    """Return weights (k,) with mean 1, which are low for features common in `context` (n, k)."""
    if len(context) == 0:
        return np.ones(context.shape[1])
    weights = 1 / (CONTEXT_RESPONSE_FLOOR + normalize_patterns(context).mean(axis=0))
    return np.asarray(weights / weights.mean())


def compute_salience(b: FloatArray, stimuli: FloatArray) -> FloatArray:
    """Return sal(pᵢ, B), (n, k): how well each module distinguishes each B from `stimuli`.

    It is ½ for the module's mean response, and approaches 1 if it responds to B alone.
    """
    return np.asarray(b / np.maximum(b + stimuli.mean(axis=0), np.finfo(float).tiny))


def sharpen_patterns(patterns: FloatArray, sharpness: float) -> FloatArray:
    """Move responses towards 1 if above half of their pattern's maximum, and else towards 0."""
    strongest = patterns.max(axis=-1, keepdims=True)
    ratios = patterns / np.where(strongest > 0, strongest, 1)
    if sharpness >= 1:
        return (ratios > 0.5).astype(float)
    steepness, larger = 1 / (1 - sharpness), np.maximum(ratios, 1 - ratios)
    on, off = (ratios / larger) ** steepness, ((1 - ratios) / larger) ** steepness
    return np.asarray(strongest ** (1 - sharpness) * on / (on + off))


ACTIVE_RESPONSE_RATIO = 0.5  # of the strongest response, above which a module is active


@dataclass(frozen=True, eq=False)
class CategoryLevels:
    active_modules: IntArray
    """Superordinate: the active modules. Empty if all responses are 0."""
    category_index: int | None
    """Basic: the strongest module."""
    instance_index: int | None
    """Subordinate: the stored instance with the most similar response vector."""


def categorize_pattern(pattern: FloatArray, instances: FloatArray) -> CategoryLevels:
    """Categorise `pattern` (k,), given the patterns (n, k) of the stored `instances`."""
    group = find_active_modules(pattern)
    if len(group) == 0:
        return CategoryLevels(group, None, None)
    instance = int(find_nearest_patterns(pattern, instances, 1)[0]) if len(instances) else None
    return CategoryLevels(group, int(group[0]), instance)


def find_active_modules(pattern: FloatArray) -> IntArray:
    """Return the indices of the active modules, strongest first."""
    order = np.argsort(-pattern, kind="stable")
    return np.asarray(order[pattern[order] > ACTIVE_RESPONSE_RATIO * pattern.max()])


def find_nearest_patterns(pattern: FloatArray, patterns: FloatArray, count: int) -> IntArray:
    """Return the indices of the `count` `patterns` most similar to `pattern` by equation 1."""
    return np.argsort(-compute_cosine_similarity(pattern[None], patterns)[0], kind="stable")[:count]
