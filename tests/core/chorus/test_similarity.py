import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core.chorus.similarity import (
    SimilarityMeasure,
    SimilarityOptions,
    categorize_pattern,
    compute_contrast_similarity,
    compute_cosine_similarity,
    compute_similarities,
    normalize_patterns,
    sharpen_patterns,
)

PATTERNS = np.random.default_rng(0).random((6, 4))
SECOND = SimilarityOptions(SimilarityMeasure.CONTRAST)


def test_cosine_agrees_with_scipy():
    assert compute_cosine_similarity(PATTERNS[:2], PATTERNS) == pytest.approx(
        1 - cdist(PATTERNS[:2], PATTERNS, "cosine")
    )


@pytest.mark.parametrize("measure", SimilarityMeasure)
@pytest.mark.parametrize("sharpness", [0, 0.5, 0.9999, 1])
def test_similarity_of_zero_vector_is_finite(measure, sharpness):
    patterns = np.vstack([PATTERNS, np.zeros(4)]) * (1, 1, 1, 0)
    assert np.isfinite(
        compute_similarities(patterns, SimilarityOptions(measure, 1, sharpness), patterns[:0])
    ).all()


@pytest.mark.parametrize("measure", SimilarityMeasure)
def test_fog_changes_only_euclidean_similarity(measure):
    clear, foggy = (
        compute_similarities(PATTERNS, SimilarityOptions(measure, fog)) for fog in (0, 0.8)
    )
    assert np.allclose(clear, foggy) == (measure is not SimilarityMeasure.EUCLIDEAN)


def test_equation_2_matches_explicit_sum():
    weights, saliences, p = np.arange(1.0, 5), PATTERNS[::-1], normalize_patterns(PATTERNS)
    written = sum(weights[i] * p[1, i] * p[2, i] * saliences[2, i] for i in range(4))
    assert compute_contrast_similarity(PATTERNS, PATTERNS, weights, saliences)[
        1, 2
    ] == pytest.approx(written)


def test_equation_2_is_asymmetric_towards_prototype():
    table = compute_similarities(np.vstack([np.eye(3), (0.6, 0.2, 0.1)]), SECOND)
    assert table[3, 0] > table[0, 3]


def test_context_weights_discount_shared_feature():
    pair = np.array([(1, 0.5, 0, 0), (1, 0, 0.5, 0)])
    sharing, lacking = (compute_similarities(pair, SECOND, np.eye(4)[[i]])[0, 1] for i in (0, 3))
    assert sharing < lacking / 2


def test_sharpen_patterns_spans_graded_to_binary():
    pattern = np.array([0.8, 0.5, 0.3, 0])
    assert sharpen_patterns(pattern, 0) == pytest.approx(pattern)
    assert sharpen_patterns(pattern, 0.999) == pytest.approx([1, 1, 0, 0], abs=1e-3)
    assert sharpen_patterns(pattern, 1).tolist() == [1, 1, 0, 0]


def test_categorize_pattern_returns_three_levels():
    found = categorize_pattern(
        np.array([0.5, 0.1, 0.8]), np.array([(0, 0, 1), (0.3, 0, 0.4), (1, 0, 0)])
    )
    assert (
        list(found.active_modules),
        found.category_index,
        found.instance_index,
    ) == (
        [2, 0],
        2,
        1,
    )
    assert categorize_pattern(np.zeros(3), np.eye(3)).category_index is None
