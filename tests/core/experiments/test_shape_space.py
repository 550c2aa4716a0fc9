"""What the pages show, without a window."""

import gc
import weakref
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core.errors import InputError
from contourmap.core.experiments.shape_space.defaults import FitKey, add_probe_as_reference
from contourmap.core.experiments.shape_space.pipeline import ShapeSpacePipeline
from contourmap.core.experiments.shape_space.results import compute_page_result
from contourmap.core.experiments.shape_space.state import ShapeSpaceState
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.sets import GlyphSet, select_glyphs
from contourmap.core.progress import Cancelled, ignore_progress
from contourmap.core.recognition.pipeline import analyze_glyph
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Settings
from contourmap.viewer.model.shape_space_codec import decode_shape_space_state
from tests.support.non_glyphs import (
    NOISE_GENERATORS,
    SCRIBBLE_GENERATORS,
    generate_non_glyphs,
    generate_spiral,
)

DIGITS = load_builtin_glyphs("digits")
DIGIT_SAMPLE = select_glyphs(DIGITS, range(0, len(DIGITS), len(DIGITS) // 90))
PIPELINE = ShapeSpacePipeline()


def compute_result(source=DIGIT_SAMPLE, ink=None, pipeline=PIPELINE, state=None, **data):
    state = state or decode_shape_space_state(data)
    return compute_page_result(
        state, pipeline.fit_space(FitKey.from_state(state, source, None), ignore_progress), ink
    )


def get_bar_values(chart):
    return {bar.label: bar.value for bar in chart.bars}


def test_non_reference_probe_is_mapped_and_can_become_reference():
    pig = compute_result(world="animals", probe="pig")
    assert "pig" not in get_bar_values(pig.charts["responses"])
    assert dict(pig.charts["levels"].rows)["Basic"] == "none; nearest cow"
    names = list(pig.fitted.previews)
    assert names[cdist([pig.position], pig.fitted.map.named_points).argmin()] == "pig"
    added = compute_result(state=add_probe_as_reference(pig.state, pig.fitted.space, None))
    assert dict(added.charts["levels"].rows)["Basic"] == "my pig"


def test_rotation_changes_responses_less_than_shape():
    def pattern(**fields):
        return list(
            get_bar_values(
                compute_result(world="animals", probe="horse", **fields).charts["responses"]
            ).values()
        )

    changed = pattern(turn=25, tilt=-10), pattern(sliders={"neck length": 1, "neck angle": 1})
    turned, reshaped = cdist([pattern()], changed)[0]
    assert 0 < 2 * turned < reshaped


def test_similarity_page_applies_fog_and_asymmetry_by_measure():
    def matrix(**fields):
        return compute_result(world="animals", page="similarity", **fields).charts["matrix"].values

    patterns = compute_result(world="animals", page="similarity").fitted.space.patterns
    assert matrix(measure="equation 1", fog=0.8) == pytest.approx(
        1 - cdist(patterns, patterns, "cosine")
    )
    assert matrix(measure="Euclidean", fog=0.8) == pytest.approx(
        1 / (1 + cdist(0.2 * patterns, patterns, "sqeuclidean"))
    )
    assert matrix(fog=0.8) == pytest.approx(matrix())
    for other in (matrix().T, matrix(context=["horse", "dog"]), matrix(sharpness=1)):
        assert np.abs(other - matrix()).max() > 0.05


def test_morph_path_joins_end_points():
    page_result = compute_result(
        world="animals", page="morph", first="pig", second="giraffe", along=1
    )
    points = dict(
        zip(page_result.fitted.previews, page_result.fitted.map.named_points, strict=True)
    )
    assert page_result.fitted.morph.points[0] == pytest.approx(points["pig"], abs=1e-3)
    assert page_result.position == pytest.approx(points["giraffe"], abs=1e-3)
    assert len(PIPELINE.add_claims(page_result.fitted, ignore_progress).charts["claims"].bars) == 6


def test_inverse_page_recovers_blend_weights():
    space = compute_result(world="animals", page="inverse").fitted.space
    pattern = [0.3, 0.7] @ space.get_patterns(["cow", "giraffe"]) / 2
    responses = dict(zip(space.references, pattern.tolist(), strict=True))
    weights = get_bar_values(
        compute_result(world="animals", page="inverse", responses=responses).charts["shares"]
    )
    assert weights == pytest.approx({"giraffe": 0.7, "cow": 0.3}, abs=0.01)
    assert (
        "shares" not in compute_result(world="animals", page="inverse", responses={"cow": 0}).charts
    )


def test_neighbors_are_ranked_by_cosine():
    page_result = compute_result(page="map", selected=30)
    patterns = page_result.fitted.map.patterns
    assert list(page_result.neighbor_indices) == list(
        cdist(patterns, patterns, "cosine")[30].argsort()[1:9]
    )


def test_map_is_deterministic_and_stable_after_teaching():
    shelf = Shelf("few", DIGIT_SAMPLE)
    taught = shelf.teach(load_example_sets()["kinds-of-a"].inks[0], "A")
    before, after = (
        compute_result(each, page="map", contrasting=False).fitted.map.points
        for each in (shelf, taught)
    )
    refitted = compute_result(
        taught, page="map", contrasting=False, pipeline=ShapeSpacePipeline()
    ).fitted.map.points
    assert np.array_equal(after, refitted)
    assert len(after) == len(before) + 1
    assert np.median(np.hypot(*(after[:-1] - before).T)) < 0.15, "the map's radius is 1"


def test_map_of_initially_empty_library_is_stable():
    shelf, maps = Shelf.empty(), []
    for count, index in enumerate(np.random.default_rng(0).permutation(len(DIGIT_SAMPLE))[:14], 1):
        shelf = shelf.teach(DIGIT_SAMPLE.inks[index], DIGIT_SAMPLE.labels[index])
        if count > 9:
            maps.append(compute_result(shelf, page="map", contrasting=False).fitted.map.points)
    for before, after in pairwise(maps):
        assert np.median(np.hypot(*(after[:-1] - before).T)) < 0.3


@pytest.mark.parametrize(
    "page", ["responses", "instances", "map", "similarity", "morph", "inverse"]
)
def test_pages_accept_duplicates_blanks_and_missing_labels(page):
    inks = [
        DIGIT_SAMPLE.inks[0],
        DIGIT_SAMPLE.inks[0],
        np.zeros((5, 5), np.uint8),
        DIGIT_SAMPLE.inks[50],
    ]
    page_result = compute_result(GlyphSet("odd", inks), DIGIT_SAMPLE.inks[1], page=page, selected=2)
    assert page_result.fitted.space.references == ("#0", "#1", "#3")
    assert page_result.charts


def test_long_labels_lose_common_prefix():
    labelled = replace(
        DIGIT_SAMPLE, labels=[f"Greek/character1{label}" for label in DIGIT_SAMPLE.labels]
    )
    assert compute_result(labelled, page="inverse").fitted.space.references[:2] == ("10", "11")


def test_fit_space_rejects_single_glyph():
    with pytest.raises(InputError, match="needs two glyphs"):
        compute_result(select_glyphs(DIGIT_SAMPLE, [0]), page="map")


def test_cancelled_fit_leaves_cache_consistent():
    def cancel_after_progress(fraction):
        if fraction > 0.6:
            raise Cancelled

    pipeline = ShapeSpacePipeline()
    with pytest.raises(Cancelled):
        pipeline.fit_space(
            FitKey.from_state(decode_shape_space_state({"page": "map"}), DIGIT_SAMPLE, None),
            cancel_after_progress,
        )
    retried, uninterrupted = (
        compute_result(page="map", pipeline=pipeline),
        compute_result(page="map"),
    )
    assert np.array_equal(retried.fitted.map.points, uninterrupted.fitted.map.points)


@pytest.mark.parametrize("positive_only", [False, True])
def test_default_library_space_matches_analyze_glyph(positive_only):
    shelf, state = Shelf("few", DIGIT_SAMPLE), ShapeSpaceState()
    recognizer = shelf.library(Settings(positive_only=positive_only))
    fit_key = FitKey.from_state(state, shelf, None, recognizer)
    fitted = ShapeSpacePipeline().fit_space(fit_key, ignore_progress)
    np.testing.assert_array_equal(fitted.map.named_points, recognizer.chorus_map.mds.points)
    for ink in DIGITS.inks[77], *generate_non_glyphs(generate_spiral, 2):
        page, expected = compute_page_result(state, fitted, ink), analyze_glyph(ink, recognizer)
        assert list(get_bar_values(page.charts["responses"]).values()) == pytest.approx(
            expected.responses
        )
        assert page.position == pytest.approx(expected.map_point)
        familiarity = dict(page.charts["levels"].rows)["Familiarity"]
        assert familiarity.startswith(f"{expected.familiarity:.2f}")


def test_custom_model_of_builtin_library_rejects_scribbles():
    fitted = compute_result(Shelf(), page="inverse", front_end="contour trits").fitted
    assert np.array_equal(fitted.previews["7"], DIGITS.inks[DIGITS.labels.index("7")])
    space = fitted.space

    def compute_familiar_ratio(inks):
        return np.mean(space.compute_relative_novelty(space.domain.render_default_views(inks)) <= 1)

    assert compute_familiar_ratio(select_glyphs(DIGITS, range(3, len(DIGITS), 61)).inks) > 0.85
    generators = NOISE_GENERATORS + SCRIBBLE_GENERATORS
    non_glyphs = [ink for kind in generators for ink in generate_non_glyphs(kind, 12, 3)]
    assert compute_familiar_ratio(non_glyphs) < 0.1


@pytest.mark.parametrize("world", ["animals", "letters"])
def test_references_of_a_family_are_familiar(world):
    for name in compute_result(world=world).fitted.space.references:
        assert (
            dict(compute_result(world=world, probe=name, turn=15).charts["levels"].rows)["Basic"]
            == name
        )


def test_previous_set_is_released_only_after_successful_fit():
    def raise_cancelled(_):
        raise Cancelled

    pipeline, first = ShapeSpacePipeline(), replace(DIGIT_SAMPLE)
    space = compute_result(first, pipeline=pipeline, page="map").fitted.space
    with pytest.raises(Cancelled):
        pipeline.fit_space(
            FitKey.from_state(decode_shape_space_state({}), DIGIT_SAMPLE, None), raise_cancelled
        )
    assert compute_result(first, pipeline=pipeline, page="inverse").fitted.space is space
    world = weakref.ref(space.domain)
    del space
    compute_result(pipeline=pipeline, page="inverse")
    gc.collect()
    assert world() is None
