import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core.contour.distance import PackedCodes
from contourmap.core.recognition.sparse_memory import (
    ACTIVE_LOCATION_COUNT,
    SparseMemory,
    build_sparse_memory,
    corrupt_code,
)


def generate_words(seed, count, length=60):
    return np.random.default_rng(seed).integers(-1, 2, (count, length), np.int8)


def test_write_codes_and_read_words_match_reference_loop():
    addresses, written, shapes = generate_words(0, 40), generate_words(1, 700), np.arange(700) % 3
    empty = SparseMemory.empty(PackedCodes.from_codes(addresses), 3)
    memory = empty.write_codes(PackedCodes.from_codes(written), shapes)

    def find_active_locations(word):
        apart = cdist([word], addresses, "cityblock")[0]
        return sorted(range(40), key=lambda at: (apart[at], -at))[:ACTIVE_LOCATION_COUNT]

    similarities = [[] for _ in addresses]
    for word in written:
        for location in find_active_locations(word):
            similarities[location].append(word)
    np.testing.assert_array_equal(memory.counters, [np.sum(each, axis=0) for each in similarities])
    assert memory.write_counts.tolist() == [len(each) for each in similarities]
    assert not empty.counters.any()


def test_read_words_returns_rounded_mean():
    written = generate_words(2, 3)
    memory = SparseMemory.empty(PackedCodes.from_codes(generate_words(0, 2)), 1).write_codes(
        PackedCodes.from_codes(written), np.zeros(3, int)
    )
    read = memory.read_words(PackedCodes.from_codes(generate_words(3, 1)))[0]
    np.testing.assert_array_equal(read, np.rint(written.mean(axis=0)))


def test_read_words_returns_zeros_for_empty_memory():
    memory = SparseMemory.empty(PackedCodes.from_codes(generate_words(0, 9)), 2)
    assert not memory.read_words(PackedCodes.from_codes(generate_words(1, 4))).any()
    assert not memory.compute_scores(PackedCodes.from_codes(generate_words(1, 4))).any()


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_corrupt_code_changes_exact_nested_fractions(share):
    code = generate_words(0, 1, 200)[0]
    damaged, worse = (
        corrupt_code(code, share, seed=4),
        corrupt_code(code, min(1, share + 0.2), seed=4),
    )
    hit = damaged != code
    assert hit.sum() == 200 * share
    assert set(damaged) <= {-1, 0, 1}
    np.testing.assert_array_equal(worse[hit], damaged[hit])


def test_recall_denoises_corrupted_digit(digits):
    book = digits.codebook.select_codes(digits.codebook.sample_indices(1000))
    memory = build_sparse_memory(book)
    for label, code in enumerate(book.codes[book.class_starts].unpack_codes()):
        damaged = corrupt_code(code, 0.4, seed=label)
        *_, settled = memory.recall(damaged)
        assert np.abs(settled - code).sum() < np.abs(damaged - code).sum() * 0.75
        assert memory.compute_scores(PackedCodes.from_codes(settled[None])).argmax() == label
        np.testing.assert_array_equal(
            memory.read_words(PackedCodes.from_codes(settled[None]))[0], settled
        )
