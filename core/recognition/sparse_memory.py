"""Kanerva's sparse distributed memory, with contour codes as its addresses and its words.

Each hard location has an address and a row of counters. A write adds the word to every location
near its address. A read sums those locations, and can be iterated to denoise a word. Real codes
occupy a tiny part of their space, so random addresses would all be equally distant. The addresses
are sampled from the stored codes instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from contourmap.core.arrays import FloatArray, IntArray, Trits
from contourmap.core.contour.distance import PackedCodes, validate_codes
from contourmap.core.errors import InputError
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.codebook import Codebook

MAX_HARD_LOCATIONS = 5000
ACTIVE_LOCATION_COUNT = 5
"""The number of nearest hard locations that an address activates."""

VOTE_EXPONENT = 4
"""In the vote for a label, a location twice as far away counts 2 ** SHARPNESS times less."""

MAX_RECALL_STEPS = 12
WRITE_BATCH_SIZE = 512


@dataclass(frozen=True, eq=False)
class SparseMemory:
    """An immutable memory of h hard locations. Writing returns a new one."""

    addresses: PackedCodes
    counters: IntArray  # (h, length): the sum of the words written to each location
    write_counts: IntArray  # (h,): the number of those words
    class_votes: FloatArray  # (h, k): their labels, weighted by the distance of each word

    @classmethod
    def empty(cls, addresses: PackedCodes, class_count: int) -> SparseMemory:
        counters = np.zeros((len(addresses), addresses.code_length), np.int32)
        class_votes = np.zeros((len(addresses), class_count), np.float32)
        return cls(addresses, counters, np.zeros(len(addresses), int), class_votes)

    def find_active_locations(self, codes: PackedCodes) -> tuple[IntArray, IntArray]:
        """Return the indices and distances (m, active) of each code's locations, nearest first."""
        count = len(self.addresses)
        # The index in the low digits breaks ties in favour of the newer location.
        keys = codes.compute_l1_distances(self.addresses) * np.int64(count) + np.arange(count)[::-1]
        active = min(ACTIVE_LOCATION_COUNT, count)
        keys.partition(active - 1, axis=1)
        distances, reversed_indices = np.divmod(np.sort(keys[:, :active], axis=1), count)
        return count - 1 - reversed_indices, distances

    def write_codes(
        self,
        codes: PackedCodes,
        class_indices: IntArray,
        progress: ProgressCallback = ignore_progress,
    ) -> SparseMemory:
        """Store each of `codes` at its own address, with a vote for its class."""
        counters, writes, class_votes = (
            self.counters.copy(),
            self.write_counts.copy(),
            self.class_votes.copy(),
        )
        for start in range(0, len(codes), WRITE_BATCH_SIZE):
            progress(start / len(codes))
            batch = slice(start, start + WRITE_BATCH_SIZE)
            locations, distances = self.find_active_locations(codes[batch])
            np.add.at(writes, locations, 1)
            np.add.at(
                class_votes,
                (locations, class_indices[batch, None]),
                _compute_vote_weights(distances),
            )
            for active, word in zip(locations, codes[batch].unpack_codes(), strict=True):
                counters[active] += word
        return replace(self, counters=counters, write_counts=writes, class_votes=class_votes)

    def read_words(self, codes: PackedCodes) -> Trits:
        """(m, length): the mean of the words written near each code, rounded to trits."""
        locations, _ = self.find_active_locations(codes)
        sums = self.counters[locations].sum(axis=1)
        writes = self.write_counts[locations].sum(axis=1)
        words: Trits = (np.sign(sums) * (2 * np.abs(sums) > writes[:, None])).astype(np.int8)
        return words

    def recall(self, start: ArrayLike) -> Iterator[Trits]:
        """Iterate reads from the code `start` until a fixed point, and yield each result."""
        codes, length = validate_codes(start), self.addresses.code_length
        if codes.shape != (1, length):
            raise InputError(f"this memory recalls one code of {length} trits, not {codes.shape}")
        code = codes[0]
        for step in range(MAX_RECALL_STEPS):
            word = self.read_words(PackedCodes.from_codes(code[None]))[0]
            if step and np.array_equal(word, code):
                return
            yield (code := word)

    def compute_scores(self, codes: PackedCodes) -> FloatArray:
        """Return each label's fraction (m, k) of the votes of the active locations."""
        locations, distances = self.find_active_locations(codes)
        class_votes, weights = self.class_votes[locations], _compute_vote_weights(distances)
        votes = np.einsum(
            "ma,mak->mk", weights / np.maximum(class_votes.sum(axis=2), 1e-30), class_votes
        )
        fractions: FloatArray = votes / weights.sum(axis=1, keepdims=True)
        return fractions

    def add_codes(
        self, codebook: Codebook, new_indices: IntArray, label_indices: IntArray
    ) -> SparseMemory:
        """Add a location and a write for each of the codebook's codes `new_indices`.

        `label_indices` gives the new index of each existing label.
        """
        codes = codebook.codes[new_indices]
        extended = SparseMemory.empty(self.addresses + codes, len(codebook.labels))
        extended.counters[: len(self.addresses)] = self.counters
        extended.write_counts[: len(self.addresses)] = self.write_counts
        extended.class_votes[: len(self.addresses), label_indices] = self.class_votes
        return extended.write_codes(codes, codebook.class_indices[new_indices])


def _compute_vote_weights(distances: IntArray) -> FloatArray:
    """Return the weight of each active location, relative to the nearest."""
    weights: FloatArray = ((distances[:, :1] + 1) / (distances + 1)) ** VOTE_EXPONENT
    return weights


def build_sparse_memory(
    codebook: Codebook, progress: ProgressCallback = ignore_progress
) -> SparseMemory:
    """Sample the addresses from a codebook, and write all its codes."""
    memory = SparseMemory.empty(
        codebook.codes[codebook.sample_indices(MAX_HARD_LOCATIONS)], len(codebook.labels)
    )
    return memory.write_codes(codebook.codes, codebook.class_indices, progress)


def corrupt_code(code: Trits, fraction: float, seed: int = 0) -> Trits:
    """Return `code` with `fraction` of its trits changed. Smaller fractions change a subset."""
    rng = np.random.default_rng(seed)
    is_corrupted = rng.permutation(len(code)) < round(fraction * len(code))
    replacements = (code + 1 + rng.integers(1, 3, len(code))) % 3 - 1
    return np.where(is_corrupted, replacements, code).astype(np.int8)
