from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core import Encoding, Framing, InputError, Recognition, Settings
from contourmap.core.chorus.mds import compute_stress
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.glyphs.sets import GlyphSet, sort_unique_labels
from contourmap.core.progress import Cancelled
from contourmap.core.recognition import training
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.cache import read_recognizer, write_recognizer
from contourmap.core.recognition.codebook import build_codebook
from contourmap.core.recognition.pipeline import analyze_glyph, classify_glyphs
from contourmap.core.recognition.recognizer import MAX_LABEL_COUNT, build_recognizer
from tests.support.text_images import render_square_glyph

BLANK = np.zeros((9, 9), np.uint8)


def predict_with_all_classifiers(recognizer, inks):
    """What each recogniser makes of the glyphs, if they all agree."""
    predictions = set()
    for recognition in Recognition:
        recognizer = recognizer.with_settings(
            replace(recognizer.settings, recognition=recognition, readings=False)
        )
        predictions.add(tuple(classify_glyphs(inks, recognizer).labels))
    assert len(predictions) == 1, predictions
    return list(predictions.pop())


def test_sort_unique_labels_uses_natural_order():
    assert sort_unique_labels(["10", "b", "2", "a10", "a9", "02", "2"]) == (
        "02",
        "2",
        "10",
        "a9",
        "a10",
        "b",
    )


def test_codebook_codes_match_rendered_views(blob):
    glyphs = GlyphSet("few", [blob(0), blob(1)[3:], blob(2)], ["10", "2", "10"])
    recognizer = build_recognizer(glyphs).add_samples([blob(3), blob(4)], ["3", "2"])
    codebook = recognizer.codebook
    views = [recognizer.render_view(index) for index in range(len(codebook))]
    assert (
        get_encoder(codebook.encoding).encode_glyphs(views) != codebook.codes.unpack_codes()
    ).mean() < 1e-4
    assert [recognizer.glyphs.labels[n] for n in codebook.glyph_indices] == [
        codebook.labels[n] for n in codebook.class_indices
    ]
    assert codebook.glyph_indices[codebook.class_starts].tolist() == [1, 3, 0]
    assert not codebook.variant_indices[codebook.class_starts].any()
    features = recognizer.compute_features(codebook.codes[recognizer.center_indices])
    np.testing.assert_allclose(recognizer.chorus.centers, features, atol=2e-3)
    assert (
        recognizer.chorus.center_classes == codebook.class_indices[recognizer.center_indices]
    ).all()


def test_sample_indices_reassigns_unused_quota(blob):
    glyphs = GlyphSet("uneven", [blob(0)] * 33, ["a"] * 20 + ["b"] * 3 + ["c"] * 10)
    codebook = build_codebook(glyphs, Encoding(framing=Framing.SHARED))
    for max_count, counts in (1, [1, 1, 1]), (15, [6, 3, 6]), (28, [15, 3, 10]), (99, [20, 3, 10]):
        assert (
            np.bincount(
                codebook.class_indices[np.unique(codebook.sample_indices(max_count))]
            ).tolist()
            == counts
        )


@pytest.mark.parametrize("framing", Framing)
@pytest.mark.parametrize("blank", [False, True])
def test_add_samples_extends_single_glyph_library(blob, framing, blank):
    first = BLANK if blank else blob(0)
    recognizer = build_recognizer(
        GlyphSet("one", [first], ["m"]), Settings(Encoding(framing=framing))
    )
    assert predict_with_all_classifiers(recognizer, [blob(1), BLANK]) == ["m", None]
    assert np.isfinite(analyze_glyph(blob(1), recognizer).map_point).all()
    recognizer = recognizer.add_samples([blob(1)], ["z"]).add_samples(
        [blob(2), BLANK], ["<", "space"]
    )
    assert predict_with_all_classifiers(recognizer, [first, blob(1), blob(2)]) == [
        None if blank else "m",
        "z",
        "<",
    ]
    assert np.isfinite(analyze_glyph(blob(1), recognizer).map_point).all()


def test_build_recognizer_rejects_invalid_sets(digits):
    with pytest.raises(InputError, match=r"none: .* at least one glyph"):
        build_recognizer(GlyphSet("none", [], []))
    with pytest.raises(InputError, match="a label for each"):
        build_recognizer(GlyphSet("bare", [BLANK]))
    labels = [str(index) for index in range(MAX_LABEL_COUNT + 1)]
    with pytest.raises(InputError, match="10,001"):
        build_recognizer(GlyphSet("many", [BLANK] * len(labels), labels))
    with pytest.raises(InputError, match="2 labels"):
        digits.add_samples([BLANK], ["a", "b"])


def test_add_samples_preserves_existing_responses_and_map(digits, blob):
    before = digits.with_settings(Settings(recognition=Recognition.MEMORY))
    after = before.add_samples([blob(0)], ["4½"]).add_samples([blob(1)], ["7"])
    assert after.labels == (*"01234", "4½", *"56789")
    assert len(after.glyphs) == len(after.glyphs.sources) == len(digits.glyphs) + 2
    assert predict_with_all_classifiers(after, [blob(0), blob(1)]) == ["4½", "7"]
    old = [after.labels.index(label) for label in digits.labels]
    probes = digits.codebook.codes[::20]
    assert (
        np.abs(
            after.compute_outputs(probes).clip(0)[:, old] - digits.compute_outputs(probes).clip(0)
        ).mean()
        < 0.005
    )
    displacements = np.linalg.norm(
        after.chorus_map.mds.points[old] - digits.chorus_map.mds.points, axis=1
    )
    assert (
        displacements.mean() < 0.45
    )  # the radius is 1, so a mirror or a quarter turn moves them over 1


def test_add_samples_relabels_stored_glyph(digits):
    zero = digits.glyphs.inks[0]
    assert analyze_glyph(zero, digits.add_samples([zero], ["O"])).label == "O"


def test_train_chorus_mining_beats_uniform_centers(digits, monkeypatch):
    monkeypatch.setattr(training, "INITIAL_CENTER_COUNT", 300)
    monkeypatch.setattr(training, "MAX_CENTER_COUNT", 1600)
    codebook = digits.codebook.select_codes(digits.codebook.sample_indices(3000))
    mined = training.train_chorus(digits.glyphs, codebook, digits.feature_extractor)
    monkeypatch.setattr(training, "INITIAL_CENTER_COUNT", len(mined.center_indices))
    monkeypatch.setattr(training, "MAX_CENTER_COUNT", 0)
    uniform = training.train_chorus(digits.glyphs, codebook, digits.feature_extractor)
    features = digits.compute_features(codebook.codes)
    error_counts = [
        (model.chorus.compute_outputs(features).argmax(axis=1) != codebook.class_indices).sum()
        for model in (mined, uniform)
    ]
    assert error_counts[0] < error_counts[1] / 2


def test_map_of_many_labels_uses_landmarks(blob):
    inks, labels = [blob(n) for n in range(200)], [str(n) for n in range(200)]
    recognizer = build_recognizer(
        GlyphSet("font", inks, labels), Settings(Encoding(framing=Framing.SHARED))
    )
    taught = recognizer.add_samples([blob(200)], ["0a"])
    assert predict_with_all_classifiers(taught, [*inks, blob(200)]) == [*labels, "0a"]
    assert taught.chorus_map.patterns.shape == (201, 201)
    assert len(taught.chorus_map.landmark_indices) == 150
    kept = np.delete(taught.chorus_map.mds.points, 1, axis=0)
    assert np.linalg.norm(kept - recognizer.chorus_map.mds.points, axis=1).mean() < 0.1


def test_build_recognizer_reports_monotonic_progress_and_cancels(blob):
    glyphs, fractions = GlyphSet("few", [blob(n) for n in range(4)], "abcd"), []
    build_recognizer(glyphs, Settings(recognition=Recognition.MEMORY), fractions.append)
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == 1

    def raise_cancelled(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        build_recognizer(glyphs, progress=raise_cancelled)


def test_write_recognizer_round_trips(blob, tmp_path):
    built = build_recognizer(GlyphSet("few", [blob(n) for n in range(3)], ["=", "é", "10"]))
    with (tmp_path / "stages.npz").open("wb") as file:
        write_recognizer(built, file)
    reloaded = read_recognizer(tmp_path / "stages.npz", built.glyphs, built.settings)
    expected, actual = analyze_glyph(blob(7), built), analyze_glyph(blob(7), reloaded)
    assert reloaded.labels == built.labels
    for name in "scores", "distances", "nearest_indices", "familiarity", "map_point":
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name), atol=1e-6)


@pytest.mark.parametrize("is_builtin", [False, True])
def test_auto_feature_stage_depends_on_library_and_round_trips(blob, tmp_path, is_builtin):
    glyphs = GlyphSet("few", [blob(0), blob(1)], ["a", "b"], is_builtin=is_builtin)
    recognizer = build_recognizer(glyphs).add_samples([blob(2)], ["c"])
    with (tmp_path / "stages.npz").open("wb") as file:
        write_recognizer(recognizer, file)
    reloaded = read_recognizer(tmp_path / "stages.npz", recognizer.glyphs, recognizer.settings)
    assert (
        recognizer.feature_stage
        == reloaded.feature_stage
        == ("receptive-fields" if is_builtin else "network")
    )
    probes = [blob(2), blob(3)]
    np.testing.assert_allclose(
        classify_glyphs(probes, reloaded).scores,
        classify_glyphs(probes, recognizer).scores,
        atol=1e-3,
    )


@pytest.mark.parametrize("label", "X+")
def test_update_chorus_map_limits_remote_label(label):
    before = load_builtin_recognizer("digits")
    after = before.add_samples([render_square_glyph(label)], [label])
    radii = np.linalg.norm(after.chorus_map.mds.points, axis=1)
    new = after.labels.index(label)
    assert radii.argmax() == new
    assert radii[new] < 1.6 * np.linalg.norm(before.chorus_map.mds.points, axis=1).max()
    patterns = after.chorus_map.patterns**after.chorus_map.response_exponent
    true_stress = compute_stress(cdist(patterns, patterns, "cosine"), after.chorus_map.mds.points)
    assert after.chorus_map.mds.stress == pytest.approx(true_stress, abs=1e-3)
