import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from contourmap.core.analysis.baselines import (
    Baselines,
    MatchingMethod,
    extract_stroke_features,
    select_first_per_label,
)
from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.analysis.evaluation import (
    ConfusionCell,
    GlyphFilter,
    PredictionTable,
    choose_builtin_library,
    filter_and_sort_glyphs,
)
from contourmap.core.analysis.robustness import CLASSIFIER_NAMES, measure_robustness
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.pens import draw_strokes
from contourmap.core.glyphs.perturbations import Perturbation
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import classify_glyphs

BASE_GLYPHS = select_first_per_label(load_builtin_glyphs("digits"))


@pytest.fixture(scope="module")
def recognizer():
    return load_builtin_recognizer("digits")


def test_prediction_table_scores_only_known_labels(recognizer):
    inks = [*BASE_GLYPHS.inks, *BASE_GLYPHS.inks[:4]]
    labels = [*BASE_GLYPHS.labels, "7", "7", "2", "x"]
    predictions = PredictionTable.create_empty(
        GlyphCollection(GlyphSet("set", inks, labels)), recognizer
    )
    assert not predictions.is_misclassified.any()
    for indices in (np.arange(7, 14), np.arange(7)):
        predictions = predictions.add_predictions(
            indices, classify_glyphs([inks[index] for index in indices], recognizer)
        )
    all_indices = np.arange(14)
    assert filter_and_sort_glyphs(
        all_indices, GlyphFilter.MISCLASSIFIED, predictions, None
    ).tolist() == [
        10,
        11,
    ]
    assert filter_and_sort_glyphs(all_indices, ConfusionCell(7, 1), predictions, None).tolist() == [
        11
    ]
    table = predictions.compute_confusion_matrix(10)
    assert (table.counts == confusion_matrix(labels[:13], [*BASE_GLYPHS.labels, *"012"])).all()
    assert table.is_complete
    truncated = predictions.compute_confusion_matrix(2)
    assert 7 in truncated.row_classes
    assert truncated.column_classes == [0, 1]
    assert not truncated.is_complete


def test_find_matches_prefers_whole_label():
    labels = ["1", "10", "Greek/alpha", "Greek/beta"]
    collection = GlyphCollection(
        GlyphSet("set", BASE_GLYPHS.inks[:4], labels, ["a", "b", "c", "dotted"])
    )
    found = {
        text: collection.find_matches(text).tolist() for text in ("", "1", "greek", "10 dot", "?")
    }
    assert found == {"": [0, 1, 2, 3], "1": [0], "greek": [2, 3], "10 dot": [1, 3], "?": []}


def test_example_sets_are_distinct_and_select_matching_library():
    library_names = {}
    for name, glyphs in load_example_sets().items():
        inks = np.stack([glyphs.inks[index] for index in range(len(glyphs))])
        assert len(np.unique(inks, axis=0)) == len(inks)
        assert inks.any(axis=(1, 2)).all()
        assert not inks[:, [0, -1]].any()
        assert not inks[:, :, [0, -1]].any()
        library_names[name] = choose_builtin_library(GlyphCollection(glyphs), "digits")
    assert library_names["kinds-of-a"] == "capitals"
    assert library_names["disguised-digits"] == "digits"
    assert library_names["nips-1989"] == "alphanumeric"


@pytest.mark.parametrize("width", [3, 9])
def test_extract_stroke_features_counts_ends_and_junctions(width):
    tee = [[(10, 10), (54, 10)], [(32, 10), (32, 54)]]
    ring = [32 + 22 * np.exp(1j * np.linspace(0, 2 * np.pi, 40)).view(float).reshape(-1, 2)]
    found = extract_stroke_features([draw_strokes(item, (64, 64), width) for item in (tee, ring)])
    assert [(len(item.ends), len(item.junctions)) for item in found] == [(3, 1), (0, 0)]


def test_baselines_classify_scaled_digits():
    larger = [np.kron(ink, np.ones((2, 2), np.uint8)) for ink in BASE_GLYPHS.inks]
    tables = Baselines(BASE_GLYPHS.inks).compute_distances([*larger, 0 * larger[0]])
    for method in MatchingMethod:
        assert tables[method][:10].argmin(axis=1).tolist() == list(range(10))
        assert np.isfinite(tables[method]).all()


def test_measure_robustness_is_correct_at_zero_strength_and_fails_under_rotation(recognizer):
    seven = np.pad(BASE_GLYPHS.inks[7], 16)
    result = measure_robustness(seven, None, recognizer)
    assert result.label == "7"
    for classifier_index in range(len(CLASSIFIER_NAMES)):
        assert all(
            result.get_correct_flags(perturbation, classifier_index)[0]
            for perturbation in Perturbation
        )
        assert result.get_correct_flags(Perturbation.SIZE, classifier_index)[1]
        assert not all(result.get_correct_flags(Perturbation.TURN, classifier_index))


def test_measure_robustness_omits_library_for_unknown_label(recognizer):
    result = measure_robustness(BASE_GLYPHS.inks[0], "o", recognizer)
    assert result.classifier_names == tuple(MatchingMethod)
    assert result.trials[Perturbation.BOLD][0].predicted_labels == ("o", "o", "o")
