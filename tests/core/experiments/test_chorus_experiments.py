import numpy as np
import pytest

from contourmap.core import distances, encode
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.observer import Observer, Training
from contourmap.core.errors import InputError
from contourmap.core.experiments import resolution
from contourmap.core.experiments.recovery import CROSS, TEST_VIEW_COUNT, Configuration, Stimuli
from contourmap.core.shapes.letters import LETTERS
from tests.support.experiments import get_experiment_json


def test_cross_is_recovered_from_responses_but_not_pixels():
    found = []
    for seed in range(20):
        stimuli = Stimuli.from_configuration(CROSS, seed)
        responses = stimuli.compute_responses(Training())
        one, many = (
            stimuli.recover_from_responses(responses),
            stimuli.recover_from_responses(responses, TEST_VIEW_COUNT),
        )
        found.append(
            [
                one.congruence,
                many.congruence,
                one.chance_congruence,
                stimuli.recover_from_images().congruence,
            ]
        )
    one, many, chance, raw = np.mean(found, axis=0)
    assert one >= 0.98
    assert many >= 0.99
    assert chance == pytest.approx(0.86, abs=0.03)
    assert raw <= 0.91


def test_moving_point_changes_only_its_images():
    points = CROSS.points.copy()
    points[-1] = 0.4, 0.4
    before, after = (
        Stimuli.from_configuration(c, 0, LETTERS)
        for c in (CROSS, Configuration("moved", points, 4))
    )
    assert (before.training_images == after.training_images).all()
    assert (before.test_images != after.test_images).any(axis=(1, 2, 3)).tolist() == [False] * 8 + [
        True
    ]


def test_degenerate_experiment_input_is_rejected():
    with pytest.raises(InputError, match="three different points"):
        Configuration("dot", np.zeros((5, 2)), 2)
    with pytest.raises(InputError, match="two or more"):
        Observer.trained([np.eye(8, dtype=np.uint8)[None]] * 2, Training())


def test_trit_front_end_distance_equals_l1():
    pictures = LETTERS.render_random_views(
        LETTERS.shapes("a", "g", "y"), 1, np.random.default_rng(0)
    )[:, 0]
    measured, codes = FrontEnd.CONTOUR_TRITS.extract_features(pictures), encode(pictures)
    assert (compute_squared_distances(measured, measured) == distances(codes, codes)).all()


def test_module_is_more_sensitive_to_shape_than_view():
    assert np.mean([get_experiment_json("tuning", seed)["gap"] for seed in range(3)]) >= 0.2


def test_morph_experiment_preserves_cells_but_not_hull():
    values = get_experiment_json("morph", 0)
    assert values["onward"] > 0.9
    assert values["cells_kept_clear_of_borders"] >= values["cells_kept"] > 0.8
    assert values["cells_kept_by_others"] < 0.75, "it depends on the references"
    assert values["in_hull"] < 0.9 < values["in_hull_at_any_scale"]
    assert values["in_hull_by_chance"] < 0.9


def test_salience_makes_variants_resemble_prototypes():
    values = get_experiment_json("similarity", 0)
    assert values["asymmetry"] > 0.85
    assert values["asymmetry_dividing"] < 0.5


def test_response_vector_discriminates_better_than_winner():
    values = get_experiment_json("levels", 0)
    assert (
        values["instance_by_chorus"] > values["instance_by_strength"] > values["instance_by_winner"]
    )
    assert min(values["group"], values["category"]) > 0.9


def test_discrimination_of_identical_shapes_is_at_chance():
    noise = np.random.default_rng(0).random((2, 4000, 3))
    assert resolution.compute_discrimination_accuracy(*noise) == pytest.approx([0.5] * 3, abs=0.03)
