import random

import numpy as np
import pytest

from contourmap.core.contour.encoder import encode
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition import builder, cache
from contourmap.core.recognition.builder import RecognizerBuilder
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import PRESETS, Settings
from tests.support.line_glyphs import (
    GLYPH_POLYLINES,
    convert_set_to_lists,
    draw_line_glyph,
    make_line_glyph_set,
)

QUICK = Settings(PRESETS["paper-7x5"], readings=False)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CONTOURMAP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def forbid_building(monkeypatch):
    monkeypatch.setattr(cache, "build_recognizer", lambda *_: pytest.fail("it was built again"))


@pytest.mark.parametrize("seed", range(4))
def test_shelf_edits_match_list_reference(seed):
    chance, shelf, truth = random.Random(seed), Shelf.empty(), []
    for step in range(150):
        label, other = chance.choice("abcdefgh"), chance.choice("abcdefgh")
        known, action = any(each == label for each, _ in truth), chance.randrange(6)
        if action == 0 and known:
            shelf, truth = shelf.remove(label), [pair for pair in truth if pair[0] != label]
        elif action == 1 and known:
            shelf = shelf.rename(label, other)
            truth = [(other if each == label else each, ink) for each, ink in truth]
        elif action == 2 and truth:
            number = chance.randrange(len(truth))
            truth.remove(convert_set_to_lists(shelf.all_glyphs)[number])
            shelf = shelf.remove_glyphs([number])
        else:
            inks = [np.array([[step, n]], np.uint8) for n in range(chance.choice([1, 1, 3, 20]))]
            more = GlyphSet("more", inks, [label] * len(inks))
            shelf, truth = shelf.add(more), truth + convert_set_to_lists(more)
        assert sorted(convert_set_to_lists(shelf.all_glyphs)) == sorted(truth)


def test_teach_accepts_either_polarity():
    shelf = (
        Shelf.empty()
        .teach(255 - draw_line_glyph("L"), "dark")
        .teach(draw_line_glyph("L") / 255, "light")
    )
    assert convert_set_to_lists(shelf.all_glyphs) == [
        ("dark", draw_line_glyph("L").tolist()),
        ("light", draw_line_glyph("L").tolist()),
    ]


def test_invalid_edits_raise_input_error():
    shelf = Shelf("signs", make_line_glyph_set())
    for edit, cause in (
        (lambda: shelf.teach(np.zeros((9, 9)), "a"), "blank"),
        (lambda: shelf.teach(draw_line_glyph("L"), ""), "label"),
        (lambda: shelf.teach(draw_line_glyph("L"), 7), "label"),
        (lambda: shelf.remove("?"), r"no label '\?', only \['\+', '<', '='\]"),
        (lambda: shelf.add(GlyphSet("bare", [draw_line_glyph("L")])), "no labels"),
    ):
        with pytest.raises(InputError, match=cause):
            edit()


def test_open_shelf_error_lists_builtin_names():
    with pytest.raises(FileError, match=r"digts: .*digits, capitals, lowercase"):
        open_shelf("digts")


def test_saved_copy_of_builtin_library_embeds_glyphs():
    built_in = Shelf("digits")
    whole = built_in.teach(draw_line_glyph("<"), "<").embed_builtin_glyphs()
    assert (whole.name, whole.builtin_name) == ("my digits", None)
    assert len(whole.glyphs) == len(built_in.all_glyphs) == len(whole.all_glyphs) - 1


def test_teach_avoids_rebuild_and_matches_reopened_library(tmp_path, own_cache, monkeypatch):
    shelf, hands = Shelf("signs", make_line_glyph_set()), RecognizerBuilder()
    shelf.library(QUICK, builder=hands)
    forbid_building(monkeypatch)
    for number in range(builder.UPDATE_GROUP_SIZE + 2):
        label = "LZ□"[number % 3]
        shelf = shelf.teach(draw_line_glyph(label, 40 + number), label)
        live = shelf.library(QUICK, builder=hands)
    shelf.save(tmp_path / "mine.cmlib", QUICK)
    tests = [draw_line_glyph(label, 70) for label in GLYPH_POLYLINES]
    assert list(classify_glyphs(tests, live).labels) == list(GLYPH_POLYLINES)
    for _ in ("taught again", "from the cache"):
        reopened = open_shelf(tmp_path / "mine.cmlib").library()
        np.testing.assert_array_equal(
            classify_glyphs(tests, reopened).responses, classify_glyphs(tests, live).responses
        )
        np.testing.assert_array_equal(reopened.chorus_map.mds.points, live.chorus_map.mds.points)
        monkeypatch.setattr(
            type(live), "add_samples", lambda *_: pytest.fail("it was taught again")
        )


def test_corrupt_cache_entry_is_rebuilt(own_cache):
    shelf = Shelf("signs", make_line_glyph_set()).teach(draw_line_glyph("Z"), "Z")
    before = shelf.library(QUICK)
    files = list(cache.get_cache_directory().iterdir())
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:300])
    np.testing.assert_array_equal(
        shelf.library(QUICK).codebook.codes.packed_bits, before.codebook.codes.packed_bits
    )


def test_taught_samples_over_limit_merge_into_stored_glyphs():
    shelf = Shelf("signs", make_line_glyph_set())
    for _ in range(builder.MAX_TAUGHT_SAMPLES + 2):
        shelf = shelf.add(make_line_glyph_set("Z"))
    assert (len(shelf.taught), shelf.counts["Z"]) == (1, builder.MAX_TAUGHT_SAMPLES + 2)


def test_teach_converts_ink_like_encode():
    grey = np.full((40, 40), 128, np.uint8)
    grey[5:35, 18:22], grey[18:22, 5:35] = 255, 0
    for picture in (grey, ~grey, grey / 255, np.dstack([grey] * 3), grey[5:35, 5:35]):
        [ink] = Shelf.empty().teach(picture, "+").all_glyphs.inks
        assert np.array_equal(encode(ink), encode(picture))
