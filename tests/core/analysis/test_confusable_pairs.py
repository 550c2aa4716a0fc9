from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core import Encoding, Framing, encode
from contourmap.core.analysis.code_index import build_code_index, compute_code_difference
from contourmap.core.analysis.collection import GlyphCollection, Repertoire, read_font_collection
from contourmap.core.analysis.confusable_pairs import (
    ConfusablePair,
    find_closest_pairs,
    find_confusable_pairs,
)
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.sets import GlyphSet, select_glyphs
from contourmap.core.io.fonts import find_font
from contourmap.core.progress import ignore_progress

DIGITS = load_builtin_glyphs("digits")
DIGIT_SUBSET = select_glyphs(DIGITS, range(0, len(DIGITS), len(DIGITS) // 60))


def find_pairs(glyphs, max_pairs=10, **options):
    return find_confusable_pairs(
        build_code_index(GlyphCollection(glyphs), Encoding()), max_pairs, **options
    )


@pytest.mark.parametrize(("count", "length", "labels"), [(1500, 200, 4), (700, 3, 700), (2, 9, 2)])
def test_find_closest_pairs_matches_exhaustive_search(count, length, labels):
    random = np.random.default_rng(count)
    smooth = random.normal(size=(count, 8)) @ random.normal(size=(8, length))
    codes = np.rint(smooth + random.normal(size=smooth.shape)).clip(-1, 1).astype(np.int8)
    class_indices = np.arange(count) * labels // count
    table = cdist(codes, codes, "cityblock")
    a, b, result = find_closest_pairs(
        PackedCodes.from_codes(codes), class_indices, 50, ignore_progress
    ).T
    assert result.tolist() == np.sort(table[class_indices[:, None] < class_indices])[:50].tolist()
    assert (table[a, b] == result).all()
    assert (class_indices[a] < class_indices[b]).all()
    assert len(set(zip(a, b, strict=True))) == len(a)


def test_find_confusable_pairs_returns_mutual_nearest_neighbors():
    codes = encode([DIGIT_SUBSET.inks[index] for index in range(len(DIGIT_SUBSET))])
    table, labels = cdist(codes, codes, "cityblock"), np.array(DIGIT_SUBSET.labels)

    def get_competing_distances(a, b):
        """The distances from a to the other glyphs that have b's label."""
        return np.delete(table[a], b)[np.delete(labels, b) == labels[b]]

    margins = {
        (a, b): min(get_competing_distances(a, b).min(), get_competing_distances(b, a).min())
        - table[a, b]
        for a, b in combinations(range(len(DIGIT_SUBSET)), 2)
        if labels[a] != labels[b]
    }
    pairs = {
        (pair.first_index, pair.second_index): pair.distance
        for pair in find_pairs(DIGIT_SUBSET, 15)
    }
    assert list(pairs.values()) == sorted(table[pair] for pair in pairs)
    assert len(pairs) == 15
    assert all(margins[pair] >= 0 for pair in pairs)  # a tie may go either way
    closer = {pair for pair in margins if margins[pair] > 0 and table[pair] < max(pairs.values())}
    assert closer <= set(pairs)


def test_find_confusable_pairs_lists_duplicates_once_and_skips_blanks():
    zero, nine = DIGIT_SUBSET.inks[0], DIGIT_SUBSET.inks[len(DIGIT_SUBSET) - 1]
    glyphs = GlyphSet("twins", [zero, nine, zero, zero, 0 * zero, 0 * zero], list("09OoXY"))
    pairs = find_pairs(glyphs)
    assert pairs[:2] == [ConfusablePair(0, 2, 0), ConfusablePair(0, 3, 0)]
    assert [(pair.first_index, pair.second_index) for pair in pairs[2:]] == [(0, 1)]
    assert find_pairs(glyphs, candidate_indices=np.array([4, 5])) == []


def test_find_confusable_pairs_pairs_any_glyphs_of_single_label():
    assert len(find_pairs(select_glyphs(load_example_sets()["kinds-of-a"], range(5)), 100)) == 10


def test_compute_code_difference_localizes_difference():
    ring = np.abs(np.hypot(*(np.indices((96, 96)) - 48)) - 30) < 4
    tailed = ring.copy()
    tailed[60:90, 76:82] = True
    encoding = Encoding(framing=Framing.SHARED)
    inks = [np.uint8(255) * item for item in (ring, tailed)]
    result = compute_code_difference(*inks, encoding)
    assert result.distance == np.abs(np.subtract(*encode(inks, encoding))).sum()
    half = encoding.rows // 2
    assert result.cell_differences[half:, half:].sum() > 0.8 * result.cell_differences.sum()


def test_outlier_score_is_highest_for_mislabelled_glyph():
    ones = [index for index, label in enumerate(DIGITS.labels) if label == "1"][:12]
    inks = [DIGITS.inks[index] for index in (*ones, DIGITS.labels.index("8"))]
    code_index = build_code_index(GlyphCollection(GlyphSet("ones", inks, ["1"] * 13)), Encoding())
    assert code_index.outlier_scores.argmax() == 12


def test_find_confusable_pairs_ranks_known_pairs_of_dejavu_serif():
    if not (font := find_font("DejaVu Serif")):
        pytest.skip("DejaVu Serif is not installed")
    collection = read_font_collection([font])
    pairs = find_confusable_pairs(
        build_code_index(collection, collection.adapt_encoding(Encoding())), 25
    )
    names = {
        collection.get_label(pair.first_index) + collection.get_label(pair.second_index)
        for pair in pairs
    }
    assert {"Il", "1l", "OQ"} <= names
    assert not {"Oo", "/|"} & names
    assert pairs[0].distance > 0
    assert len(read_font_collection([font], Repertoire.LETTERS)) == 52
    assert len(collection.find_matches("digit")) == 10
    assert collection.find_matches("Il1").tolist() == [ord(c) - ord("!") for c in "1Il"]
