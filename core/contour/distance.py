"""Distances between codes, and between the full maps that they sample."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from contourmap.core.arrays import FloatArray, IntArray, Trits
from contourmap.core.contour.field import Field
from contourmap.core.errors import InputError

BLOCK_SIZE = 1 << 16
"""The number of distances per block, which fits in the processor's cache."""

MAX_UNBLOCKED_SIZE = 3 * BLOCK_SIZE
"""Up to this many 64-bit comparisons, one broadcast is faster than a loop."""


@dataclass(frozen=True, eq=False)
class PackedCodes:
    """Codes as the two bit planes (trit > 0) and (trit < 0), so that L1 distance is a popcount."""

    packed_bits: NDArray[np.uint64]  # (words, n)
    code_length: int  # trits in a code

    @classmethod
    def from_codes(cls, codes: Trits) -> PackedCodes:
        count, length = codes.shape
        packed = np.empty((-(-length // 32), count), np.uint64)
        step = max(1, BLOCK_SIZE // max(len(packed), 1) // 8)
        for start in range(0, count, step):
            block = codes[start : start + step]
            bits = np.zeros((len(block), 64 * len(packed)), bool)
            np.greater(block, 0, out=bits[:, :length])
            np.less(block, 0, out=bits[:, length : 2 * length])
            packed[:, start : start + step] = np.packbits(bits, axis=1).view(np.uint64).T
        return cls(packed, length)

    def __len__(self) -> int:
        return int(self.packed_bits.shape[1])

    def __getitem__(self, which: IntArray | slice) -> PackedCodes:
        return PackedCodes(np.ascontiguousarray(self.packed_bits[:, which]), self.code_length)

    def __add__(self, other: PackedCodes) -> PackedCodes:
        """Concatenate."""
        return PackedCodes(np.hstack([self.packed_bits, other.packed_bits]), self.code_length)

    @cached_property
    def active_trit_counts(self) -> NDArray[np.int32]:
        """(n,): how many of each code's trits are not 0."""
        counts: NDArray[np.int32] = np.bitwise_count(self.packed_bits).sum(axis=0, dtype=np.int32)
        return counts

    def unpack_codes(self) -> Trits:
        octets = np.ascontiguousarray(self.packed_bits.T).view(np.uint8)
        bits = np.unpackbits(octets, axis=1, count=2 * self.code_length).view(np.int8)
        return bits[:, : self.code_length] - bits[:, self.code_length :]

    def compute_l1_distances(self, stored: PackedCodes) -> NDArray[np.int32]:
        """Return the L1 distances (len(self), len(stored))."""
        table = np.empty((len(self), len(stored)), np.int32)
        if table.size * len(self.packed_bits) <= MAX_UNBLOCKED_SIZE:
            counts = np.bitwise_count(self.packed_bits[:, :, None] ^ stored.packed_bits[:, None, :])
            table[:] = counts.sum(axis=0, dtype=np.uint16)
            return table
        width = max(1, min(len(stored), BLOCK_SIZE // (4 if len(self) > 1 else 1)))
        height = BLOCK_SIZE // width
        for left in range(0, len(stored), width):
            stored_words = stored.packed_bits[:, None, left : left + width]
            for top in range(0, len(self), height):
                query_words = self.packed_bits[:, top : top + height, None]
                block = table[top : top + height, left : left + width]
                total = np.zeros(block.shape, np.min_scalar_type(2 * self.code_length))
                differing = np.empty(block.shape, np.uint64)
                popcounts = (
                    np.bitwise_count(np.bitwise_xor(a, b, out=differing))
                    for a, b in zip(query_words, stored_words, strict=True)
                )
                for octets in popcounts:
                    for more in islice(popcounts, 2):  # three fit a byte, and widening is slow
                        octets += more
                    total += octets
                block[:] = total
        return table


def distances(codes: ArrayLike, stored: ArrayLike) -> NDArray[np.int32]:
    """The L1 distance from each code to each stored one: (len(codes), len(stored)).

    >>> distances([[1, -1, 1]], [[-1, -1, 1], [0, 0, 0]]).tolist()
    [[2, 3]]
    """
    queries, references = validate_codes(codes), validate_codes(stored)
    if queries.shape[1] != references.shape[1]:
        raise InputError(
            f"codes of {queries.shape[1]} and {references.shape[1]} trits can't be compared; "
            "encode both with the same preset"
        )
    return PackedCodes.from_codes(queries).compute_l1_distances(PackedCodes.from_codes(references))


def validate_codes(codes: ArrayLike) -> Trits:
    """Return one code or several as int8 (n, length), or raise `InputError`."""
    array = np.atleast_2d(np.asarray(codes))
    if array.dtype.kind in "iu":
        valid = array.min(initial=0) >= -1 and array.max(initial=0) <= 1
    else:
        valid = np.isin(array, (-1, 0, 1)).all()
    if array.ndim != 2 or not valid or array.shape[1] >= 1 << 15:
        raise InputError("codes are rows of up to 32,767 trits (-1, 0 or 1), as `encode` makes")
    return array.astype(np.int8, copy=False)


def compute_sample_distances(code: Trits, other: Trits, sample_count: int) -> IntArray:
    """Return each sample's contribution (samples,) to the distance between two codes."""
    sample_distances: IntArray = np.abs(code - other).reshape(sample_count, -1).sum(axis=1)
    return sample_distances


def map_distance(a: Field, b: Field, threshold: float = 0.2) -> float:
    """Return the paper's distance between maps: the sum of the smaller angles, in radians.

    A point with a strength below `threshold` is undefined, and 45° from every orientation.
    """
    if a.doubled_vectors.shape != b.doubled_vectors.shape:
        raise InputError(
            f"maps of {a.doubled_vectors.shape} and {b.doubled_vectors.shape} differ in size"
        )
    angles: FloatArray = np.abs(np.angle(a.doubled_vectors * b.doubled_vectors.conj())) / 2
    in_a, in_b = a.strength >= threshold, b.strength >= threshold
    return float(np.where(in_a & in_b, angles, (in_a ^ in_b) * np.pi / 4).sum())
