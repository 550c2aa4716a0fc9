from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from contourmap.core.contour.encoder import encode_with_stages
from contourmap.core.glyphs.builtin_sets import draw_skeleton, load_builtin_skeletons
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.preprocessing.modes import PreprocessingMode, apply_preprocessing
from contourmap.core.progress import Cancelled
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import (
    analyze_glyph,
    classify_glyphs,
    find_better_recognizer,
)
from contourmap.core.recognition.reading_selection import select_candidates
from contourmap.core.recognition.recognizer import build_recognizer
from contourmap.core.settings import PRESETS, Encoding, Framing, Recognition, Settings
from tests.support.non_glyphs import (
    NOISE_GENERATORS,
    SCRIBBLE_GENERATORS,
    generate_blob,
    generate_non_glyphs,
    generate_spiral,
)

DIGITS = list("0123456789")


@pytest.fixture(scope="module")
def digits():
    return load_builtin_recognizer("digits")


@pytest.fixture(scope="module")
def capitals():
    return load_builtin_recognizer("capitals")


def render_plain(label, side=128):
    source = "digits" if label.isdigit() else "capitals"
    skeleton = next(
        skeleton for skeleton in load_builtin_skeletons(source) if skeleton.label == label
    )
    return np.asarray(Image.fromarray(draw_skeleton(skeleton)).resize((side, side)))


def render_perturbed(label, perturbation, strength=0.7):
    return perturb_glyph(render_plain(label), perturbation, strength, np.random.default_rng(0))


def render_cutout(label):
    disc = np.hypot(*(np.indices((200, 200)) - 99.5)) < 95
    return (255 - np.pad(render_plain(label), 36)) * disc


@pytest.mark.parametrize(
    "perturbation", sorted({*Perturbation} - {Perturbation.TURN, Perturbation.NEGATIVE})
)
def test_classify_glyphs_reads_perturbed_digits(digits, perturbation):
    labels = classify_glyphs(
        [render_perturbed(label, perturbation, 0.6) for label in DIGITS], digits
    ).labels
    assert np.equal(labels, DIGITS).sum() >= 9


def test_classify_glyphs_needs_readings_for_cutouts(digits):
    inks = [render_cutout(label) for label in DIGITS]
    assert np.equal(classify_glyphs(inks, digits).labels, DIGITS).sum() >= 9
    unfiltered = classify_glyphs(inks, digits.with_settings(Settings(readings=False)))
    assert set(unfiltered.readings) == {PreprocessingMode.AS_DRAWN}
    assert np.equal(unfiltered.labels, DIGITS).sum() <= 4


def test_plain_digits_are_familiar_as_drawn(digits):
    predictions = classify_glyphs([render_plain(label) for label in DIGITS], digits)
    assert predictions.labels == DIGITS
    assert predictions.familiar.all()
    assert set(predictions.readings) == {PreprocessingMode.AS_DRAWN}


@pytest.mark.parametrize("recognition", [Recognition.CHORUS, Recognition.NEAREST])
@pytest.mark.parametrize("reading", [None, PreprocessingMode.FILLED])
def test_analyze_glyph_matches_classify_glyphs(digits, recognition, reading):
    library = digits.with_settings(Settings(recognition=recognition))
    blank = np.zeros((9, 9), np.uint8)
    inks = [
        render_cutout("3"),
        render_plain("7", 40),
        blank,
        render_perturbed("5", Perturbation.DOTS),
        render_cutout("2"),
    ]
    predictions = classify_glyphs(inks, library, reading)
    assert predictions.labels[2] is None
    assert predictions.familiarity[2] == 0
    for index, ink in enumerate(inks):
        analysis = analyze_glyph(ink, library, reading)
        assert (analysis.label, analysis.mode) == (
            predictions.labels[index],
            predictions.readings[index],
        )
        assert np.abs(analysis.glyph.code - predictions.codes[index]).sum() <= 2
        assert analysis.familiarity == pytest.approx(predictions.familiarity[index], abs=0.02)


def test_analyze_glyph_returns_selected_figure(digits):
    ink = np.pad(render_cutout("4"), ((300, 10), (20, 90)))
    analysis = analyze_glyph(ink, digits)
    assert (analysis.label, analysis.mode) == ("4", PreprocessingMode.INSIDE)
    assert (analysis.glyph.ink == apply_preprocessing(ink, PreprocessingMode.INSIDE)).all()
    stored = digits.codebook.codes[analysis.nearest_indices].unpack_codes()
    assert np.abs(stored - analysis.glyph.code).sum(axis=1).tolist() == analysis.distances.tolist()
    reencoded = encode_with_stages(analysis.glyph.ink, digits.settings.encoding)
    assert analysis.glyph.matrix == pytest.approx(reencoded.matrix, abs=0.01)
    assert (analysis.glyph.pixels == reencoded.pixels).mean() > 0.95


@pytest.mark.parametrize("framing", [Framing.NONE, Framing.SHARED])
def test_position_preserving_framings_disable_readings(framing):
    glyphs = GlyphSet("two", [render_plain("0"), render_plain("4")], ["0", "4"])
    library = build_recognizer(glyphs, Settings(replace(Encoding(), framing=framing)))
    assert (
        analyze_glyph(render_cutout("4"), library, PreprocessingMode.INSIDE).mode
        is PreprocessingMode.AS_DRAWN
    )


def test_select_candidates_accepts_any_descriptor():
    def score_center_row(stack):
        means = stack[:, stack.shape[1] // 2].mean(axis=1, keepdims=True) / 255
        return means, 1 - means

    selection = select_candidates(
        np.stack([render_cutout("7"), np.pad(render_plain("7"), 36)]), score_center_row
    )
    assert [candidate and candidate.mode for candidate in selection.candidates] == [
        PreprocessingMode.INSIDE,
        None,
    ]
    assert selection.codes[0, 0] < 0.3


def test_classify_glyphs_reports_progress_and_cancels(digits):
    inks, fractions = np.tile(render_plain("2", 16), (400, 1, 1)), []
    classify_glyphs(inks, digits, progress=fractions.append)
    assert len(fractions) > 2
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1

    def raise_cancelled(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        classify_glyphs(inks, digits, progress=raise_cancelled)
    assert classify_glyphs([], digits).labels == []


@pytest.mark.parametrize(
    "generators", [NOISE_GENERATORS, SCRIBBLE_GENERATORS], ids=["noise", "scribbles"]
)
def test_noise_and_scribbles_are_unfamiliar(digits, generators):
    inks = [
        ink
        for generator in generators
        for ink in generate_non_glyphs(generator, 150 // len(generators), seed=7)
    ]
    assert classify_glyphs(inks, digits).familiar.mean() <= 0.08


def test_spirals_are_unfamiliar_despite_high_response(digits):
    predictions = classify_glyphs(generate_non_glyphs(generate_spiral, 60, seed=7), digits)
    assert np.median(predictions.responses.max(axis=1)) > 0.7
    assert predictions.familiar.mean() < 0.35


@pytest.mark.parametrize("name", ["digits", "capitals", "alphanumeric"])
def test_blobs_and_noise_are_unfamiliar(name):
    square = np.pad(np.full((50, 50), 255, np.uint8), 20)
    noise = [
        ink for generator in NOISE_GENERATORS for ink in generate_non_glyphs(generator, 15, seed=7)
    ]
    predictions = classify_glyphs(
        [square, *generate_non_glyphs(generate_blob, 40, seed=7), *noise],
        load_builtin_recognizer(name),
    )
    assert not predictions.familiar[0]
    assert predictions.familiar.mean() < 0.03


def test_blobs_are_familiar_if_one_is_stored(digits):
    disc = np.uint8(255) * (np.hypot(*np.indices((64, 64)) - 31.5) < 25)
    predictions = classify_glyphs(
        [disc, *generate_non_glyphs(generate_blob, 40, seed=7)],
        digits.add_samples([disc[::2, ::2]], ["•"]),
    )
    is_matched = predictions.familiar & (np.array(predictions.labels) == "•")
    assert is_matched[0]
    assert is_matched.mean() > 0.5


@pytest.mark.parametrize("label", "17")
def test_taught_spiral_is_familiar(digits, label):
    inks = generate_non_glyphs(generate_spiral, 1, seed=4)
    predictions = classify_glyphs(inks, digits.add_samples(inks, [label]))
    assert (predictions.labels, predictions.familiar.all()) == ([label], True)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("labels", ["3", "2347"])
def test_single_example_library_finds_slanted_examples_familiar(preset, labels):
    glyphs = GlyphSet("few", [render_plain(label) for label in labels], list(labels))
    library = build_recognizer(glyphs, Settings(PRESETS[preset]))
    assert classify_glyphs(
        [render_perturbed(label, Perturbation.SLANT, 0.2) for label in labels], library
    ).familiar.all()
    assert not analyze_glyph(render_plain("W"), library).familiar


@pytest.mark.parametrize("side", [1, 2, 3, 4])
def test_speck_is_unfamiliar(digits, side):
    predictions = classify_glyphs([np.pad(np.full((side, side), 255, np.uint8), 30)], digits)
    assert predictions.labels != [None]
    assert not predictions.familiar.any()


def test_find_better_recognizer_suggests_digits_for_most_threes(digits, capitals):
    threes = [
        draw_skeleton(skeleton)
        for skeleton in load_builtin_skeletons("digits")
        if skeleton.label == "3"
    ]
    suggestions = [
        find_better_recognizer(ink, analyze_glyph(ink, capitals), [digits]) for ink in threes
    ]
    assert [suggestion and suggestion.label for suggestion in suggestions].count("3") > 0.75 * len(
        threes
    )


def test_find_better_recognizer_suggests_capitals_only_for_letters(digits, capitals):
    def find_suggestion(ink):
        better = find_better_recognizer(ink, analyze_glyph(ink, digits), [capitals])
        return better and (better.label, better.recognizer)

    for label in "AKMW":
        assert find_suggestion(render_plain(label)) == (label, capitals)
    scribbles = [
        ink for generator in SCRIBBLE_GENERATORS for ink in generate_non_glyphs(generator, 4)
    ]
    assert sum(find_suggestion(ink) is not None for ink in scribbles) <= 1
    assert not any(
        find_suggestion(ink) for ink in [*map(render_plain, DIGITS), np.zeros((9, 9), np.uint8)]
    )
