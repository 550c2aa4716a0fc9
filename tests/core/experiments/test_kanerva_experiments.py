import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from contourmap.core import encode
from contourmap.core.analysis.baselines import MatchingMethod
from contourmap.core.experiments import map_distance, zip_digits
from contourmap.core.experiments import unusual_glyphs as unusual
from contourmap.core.experiments.printed import TABLE_2
from contourmap.core.glyphs.examples import load_example_sets
from tests.support.experiments import get_experiment_json


def test_figure_3_counts_matching_codewords():
    found = get_experiment_json("figure3", 0)
    ours, printed = (np.reshape(list(x), (35, 3)) for x in (found["code"], found["paper"]["code"]))
    assert (ours == printed).all(axis=1).sum() == found["same"] >= 30


def test_table_2_matches_paper_text():
    assert TABLE_2.argsort(axis=1)[:2, 1].tolist() == [8, 8]
    assert TABLE_2[2].argmin() == 9


@pytest.mark.parametrize("name", ["various-as", "unusual-digits"])
def test_contour_code_has_lower_error_than_bitmap(name):
    found = get_experiment_json(name, 0)
    assert found["contours"] > found["bitmap"]


def test_table_values_equal_l1_distances():
    odd, normal = (
        load_example_sets()[unusual.DIGIT_SET].inks,
        unusual.get_normal_glyphs("digits").inks,
    )
    ours, theirs = (encode([x[n] for n in range(len(x))], "paper-7x5") for x in (odd, normal))
    table = unusual.compute_distance_tables(unusual.DIGIT_SET, "paper-7x5")[MatchingMethod.CONTOURS]
    np.testing.assert_array_equal(table, np.abs(ours[:, None] - theirs).sum(axis=2))


@pytest.mark.parametrize("seed", [0, 1])
def test_finer_codes_correlate_more_with_map_distance(seed):
    found = get_experiment_json("map-distance", seed)
    assert 0.7 < found["irregular"] < found["coarse"] < found["fine"] < 1


def test_perpendicular_lines_have_large_map_distance():
    line = np.zeros((40, 40), np.uint8)
    line[4:36, 19:21] = 255
    upright, level = map_distance.compute_full_map(line), map_distance.compute_full_map(line.T)
    assert map_distance.compute_mean_angle(upright, upright) < 0.01
    assert 45 < map_distance.compute_mean_angle(upright, level) <= 90


def test_memory_error_is_close_to_nearest_neighbor():
    trial = zip_digits.get_trial(None, 0)
    half, found = trial.training_count, get_experiment_json("zip-digits", 0)
    for name, codes in trial.codes.items():
        peer = KNeighborsClassifier(1, p=1).fit(codes[:half], trial.class_indices[:half])
        assert found[name] == pytest.approx(
            1 - peer.score(codes[half:], trial.class_indices[half:]), abs=0.02
        )
    assert found != get_experiment_json("zip-digits", 1)
