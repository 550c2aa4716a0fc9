import html
import os

import numpy as np
import pytest

from contourmap.core import InputError, read_glyphs, search_characters
from contourmap.core.analysis import search, search_index
from contourmap.core.io.fonts import open_font
from contourmap.core.progress import Cancelled
from tests.support.font_files import SHAPES, install_only, save_font


@pytest.fixture
def font_path(tmp_path, monkeypatch):
    monkeypatch.setenv("CONTOURMAP_CACHE", str(tmp_path / "cache"))
    install_only(monkeypatch, tmp_path)
    return save_font(tmp_path / "bars.ttf")


@pytest.fixture
def rendered_characters(monkeypatch):
    """The characters that the index has rendered."""
    characters, render_glyph = [], search_index.render_glyph

    def record_render(face, character):
        characters.append(character)
        return render_glyph(face, character)

    monkeypatch.setattr(search_index, "render_glyph", record_render)
    return characters


def test_search_characters_ranks_each_glyph_first_and_groups_identical_ones(font_path):
    glyphs = read_glyphs(font_path, characters="LH+=ΓШT")
    results = search_characters(glyphs, top=100)
    assert [matches[0].character for matches in results] == glyphs.labels
    assert results[-1][0].identical == ("Т",)
    for matches in results:
        listed = [text for match in matches for text in (match.character, *match.identical)]
        assert sorted(listed) == sorted(SHAPES)
        assert [match.distance for match in matches] == sorted(item.distance for item in matches)


def test_search_characters_ignores_position_scale_and_polarity(font_path):
    ink = read_glyphs(font_path, characters="Γ").inks[0]
    random = np.random.default_rng(0)
    for _ in range(5):
        scale = np.ones([random.integers(1, 4)] * 2, np.uint8)
        image = 255 - np.pad(np.kron(ink, scale), random.integers(5, 60, (2, 2)))
        [[match]] = search_characters(image, font_path, top=1)
        assert (match.code_point, match.script, match.font) == ("U+0393", "Greek", "Test Bars")


def test_shortlist_gives_same_top_matches_as_exhaustive_search(font_path):
    ink = read_glyphs(font_path, characters="H").inks[0]
    query, random = search_index.extract_search_features([ink]), np.random.default_rng(0)
    scales = 0.95 ** np.arange(query.shape[1])
    features = (query + scales * random.normal(size=(5000, len(scales)))).astype(np.float32)
    code_points = 0x4E00 + np.arange(5000)
    index = search_index.SearchIndex([open_font(font_path)], 0 * code_points, code_points, features)
    [matches] = search.iter_matches(index, [ink], 10)
    expected = np.linalg.norm(features - query, axis=1).argsort()[:10]
    assert [ord(match.character) for match in matches] == code_points[expected].tolist()


def test_search_characters_returns_no_match_for_blank_glyph(font_path):
    assert search_characters(np.zeros((20, 20))) == [[]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "top is 0"),
        ({"fonts": "Test Bras"}, "try 'Test Bars'"),
        ({"fonts": []}, "no font"),
    ],
)
def test_search_characters_rejects_invalid_arguments(font_path, options, message):
    with pytest.raises(InputError, match=message):
        search_characters(np.eye(20), **options)


@pytest.mark.parametrize(
    ("text", "expected"), [("cyrillic", "ТШ"), ("basic latin sign", "+="), ("U+0393", "Γ")]
)
def test_filter_characters_matches_script_block_name_and_code_point(font_path, text, expected):
    index = search.open_search_index()
    allowed = search.filter_characters(index, text)
    [matches] = search.iter_matches(index, [255 * np.eye(20, dtype=np.uint8)], 10, allowed)
    assert sorted(match.character for match in matches) == list(expected)


def test_match_formats_html_and_latex(font_path):
    matches = {text: search.CharacterMatch(text, open_font(font_path), 0, ()) for text in "λ<a𐌰"}
    assert all(html.unescape(match.html) == text for text, match in matches.items())
    assert (matches["λ"].html, matches["λ"].latex) == ("&lambda;", r"\ensuremath{\lambda}")
    assert (matches["a"].latex, matches["𐌰"].latex) == ("a", r'\symbol{"10330}')


def test_index_renders_only_new_and_changed_fonts(font_path, rendered_characters):
    first = search.open_search_index()
    rendered_characters.clear()
    cached = search.open_search_index()
    assert not rendered_characters
    assert np.array_equal(
        first.features[np.argsort(first.code_points)],
        cached.features[np.argsort(cached.code_points)],
    )
    other_path = save_font(font_path.with_name("other.ttf"), {"x": SHAPES["+"]}, "Other")
    search.open_search_index()
    os.utime(other_path, ns=(0, 0))
    search.open_search_index()
    assert rendered_characters == ["x", "x"]
    font_path.unlink()
    assert search.open_search_index().character_table[0] == "x"


def test_index_resumes_after_cancellation(font_path, rendered_characters, monkeypatch):
    monkeypatch.setattr(search_index, "BATCH_SIZE", 2)
    monkeypatch.setattr(search_index, "FIRST_CHECKPOINT_GLYPHS", 2)
    checkpoints = []

    def cancel_after_checkpoint(_):
        if checkpoints:
            raise Cancelled

    with pytest.raises(Cancelled):
        search.open_default_index(cancel_after_checkpoint, checkpoints.append)
    assert len(checkpoints[0]) == 2
    search.open_default_index()
    assert sorted(rendered_characters) == sorted(SHAPES)


def test_index_survives_damaged_font_and_damaged_cache(font_path, tmp_path):
    (tmp_path / "truncated.ttf").write_bytes(font_path.read_bytes()[:200])
    assert len(search.open_search_index()) == len(SHAPES)
    [entry] = (tmp_path / "cache").rglob("*.cmindex")
    entry.write_bytes(entry.read_bytes()[:300])
    assert np.isfinite(search.open_search_index().features).all()


def test_index_limits_fonts_per_character(font_path):
    for number in range(12):
        save_font(font_path.with_name(f"{number}.ttf"), {"L": SHAPES["L"]}, f"Family {number}")
    index = search.open_search_index()
    assert (index.code_points == ord("L")).sum() == search_index.MAX_COMMON_FONTS
