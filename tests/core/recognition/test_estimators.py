import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from contourmap.core import ChorusClassifier, ContourEncoder, GlyphSet, InputError, encode

DIGITS = load_digits()
IMAGES, ROWS, TARGETS = DIGITS.images[:150], DIGITS.data[:150], DIGITS.target[:150]
ONE_ROW_IMAGE = (1, -1)  # makes the checks' tabular samples valid images
FLOAT32_CHECKS = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"],
    "decision_function is float32, and these checks have float64 tolerances",
)


@parametrize_with_checks(
    [
        ContourEncoder("paper-7x5", image_shape=ONE_ROW_IMAGE),
        ChorusClassifier("paper-7x5", readings=False, image_shape=ONE_ROW_IMAGE),
    ],
    expected_failed_checks=lambda estimator: (
        FLOAT32_CHECKS if isinstance(estimator, ChorusClassifier) else {}
    ),
)
def test_estimator_passes_scikit_learn_check(estimator, check):
    check(estimator)


def test_contour_encoder_equals_encode_for_every_container():
    expected = encode(IMAGES)
    for samples in (IMAGES, ROWS, ROWS.tolist(), IMAGES[..., None], list(IMAGES)):
        np.testing.assert_array_equal(ContourEncoder().fit_transform(samples), expected)


def test_contour_encoder_names_image_shape_for_non_square_rows():
    rows = IMAGES[:, :, 1:].reshape(150, -1)
    with pytest.raises(InputError, match=r"56 pixels .* set image_shape"):
        ContourEncoder().fit(rows)
    codes = ContourEncoder(image_shape=(8, 7)).fit_transform(rows)
    np.testing.assert_array_equal(codes, encode(IMAGES[:, :, 1:]))


def test_grid_search_varies_encoder_parameters():
    pipeline = make_pipeline(ContourEncoder(), RidgeClassifier(100))
    search = GridSearchCV(pipeline, {"contourencoder__rows": [1, 12]}, cv=2).fit(ROWS, TARGETS)
    assert search.best_params_ == {"contourencoder__rows": 12}
    assert search.best_score_ > 0.8


def test_chorus_classifier_accepts_encoder_output_in_pipeline():
    pipeline = make_pipeline(ContourEncoder(), ChorusClassifier())
    assert cross_val_score(pipeline, IMAGES, TARGETS, cv=2).min() > 0.8


def test_chorus_classifier_keeps_label_type_and_order():
    labels = TARGETS * -7 + 20
    classifier = pickle.loads(pickle.dumps(ChorusClassifier().fit(ROWS[:100], labels[:100])))
    predicted = classifier.predict(IMAGES[100:])
    assert predicted.dtype == labels.dtype
    assert np.mean(predicted == labels[100:]) > 0.8
    single_scores = [classifier.decision_function(row[None])[0] for row in ROWS[100:110]]
    np.testing.assert_allclose(
        single_scores, classifier.decision_function(ROWS[100:110]), atol=1e-3
    )
    inks = (IMAGES[100:] / IMAGES[100:].max((1, 2), keepdims=True) * 255 + 0.501).astype(np.uint8)
    np.testing.assert_array_equal(classifier.predict(GlyphSet("test", inks)), predicted)


def test_importing_core_does_not_import_scikit_learn():
    code = "import sys; from contourmap.core import encode, recognise; print(*sys.modules)"
    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
