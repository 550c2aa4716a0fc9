import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from contourmap.core import GlyphSet, embed_glyphs
from contourmap.core.recognition.pipeline import analyze_glyph, classify_glyphs
from contourmap.core.shapes.morph import blend_glyphs


def test_transform_maps_one_hot_responses_to_their_labels(digits):
    chorus_map = digits.chorus_map
    np.testing.assert_allclose(chorus_map.transform(np.eye(10)), chorus_map.mds.points, atol=1e-9)
    assert not chorus_map.transform(np.zeros((1, 10))).any()


@pytest.mark.parametrize("seed", range(3))
def test_transform_maps_clear_winner_nearest_its_label(digits, seed):
    rng = np.random.default_rng(seed)
    winners = rng.integers(10, size=500)
    responses = np.maximum(rng.uniform(0, 0.8, (500, 10)), np.eye(10)[winners])
    positions = digits.chorus_map.transform(responses)
    np.testing.assert_array_equal(cdist(positions, digits.chorus_map.mds.points).argmin(1), winners)


@pytest.mark.parametrize("seed", range(3))
def test_transform_is_continuous_through_ties(digits, seed):
    start, end = np.random.default_rng(seed).random((2, 10)) ** 3

    def compute_max_step(step_count):
        path = digits.chorus_map.transform(np.linspace(start, end, step_count))
        return np.linalg.norm(np.diff(path, axis=0), axis=1).max()

    assert compute_max_step(20_000) < 0.12 * compute_max_step(2000)


def test_morph_from_4_to_9_crosses_map_in_small_steps(digits):
    ends = [digits.glyphs.inks[digits.glyphs.labels.index(label)] for label in "49"]
    inks = [blend_glyphs(ends, np.array([1 - t, t])) for t in np.linspace(0, 1, 41)]
    path = digits.chorus_map.transform(classify_glyphs(inks, digits).responses)
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert steps.max() < 0.4 * np.linalg.norm(path[-1] - path[0])


@pytest.mark.parametrize("pair", [(1, 7), (4, 9), (5, 6), (3, 8)])
def test_similar_digits_are_closer_than_median(digits, pair):
    distances = pdist(digits.chorus_map.mds.points)
    assert squareform(distances)[pair] < np.median(distances)


def test_embed_glyphs_matches_analyze_glyph(digits):
    ink = digits.glyphs.inks[0]
    position, blank_position = embed_glyphs(GlyphSet("two", [ink, 0 * ink]))
    np.testing.assert_allclose(position, analyze_glyph(ink, digits).map_point, atol=1e-4)
    assert np.isnan(blank_position).all()
