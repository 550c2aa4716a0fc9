"""A library's first stage: the code of every view of every stored glyph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray, Trits
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.errors import InputError
from contourmap.core.glyphs.augmentation import AugmentedImages, choose_warp_sigma
from contourmap.core.glyphs.sets import GlyphSet, sort_unique_labels
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Encoding

BLOB_EXPONENTS = 2, 4, 30
"""The exponents in |x|ⁿ + |y|ⁿ < 1 that give a disc, a rounded square and a square."""


def compute_blob_similarity(codes: PackedCodes, encoding: Encoding) -> FloatArray:
    """Return the similarity (n,) of `codes` to a solid blob, whose outline resembles a 0 or a D.

    It falls from 1 to 0, at which the L1 distance equals the blob's number of active trits.
    """
    blobs = _encode_blobs(encoding)
    relative_distances = (
        blobs.compute_l1_distances(codes) / np.maximum(blobs.active_trit_counts, 1)[:, None]
    )
    similarity: FloatArray = 1 - relative_distances.min(axis=0, initial=1)
    return similarity


@lru_cache(maxsize=6)
def _encode_blobs(encoding: Encoding) -> PackedCodes:
    y, x = np.abs(np.indices((64, 64)) - 31.5) / 28
    masks = np.stack([x**power + y**power < 1 for power in BLOB_EXPONENTS])
    return PackedCodes.from_codes(get_encoder(encoding).encode_glyphs(masks * np.uint8(255)))


VIEWS_PER_LABEL, VIEWS_PER_TAUGHT_LABEL = 150, 60
"""A label with fewer glyphs is augmented to at most this many views. Teaching uses fewer."""

VIEW_BUDGET_FACTOR, MAX_VIEW_BUDGET = 400, 6000
"""The labels share a budget of this factor times √(glyph count) views, up to the maximum."""

MAX_LIBRARY_WARP_SIGMA = 0.05
"""Within the view budget, a stronger warp raises the one-shot error rate."""

STATISTICS_SAMPLE_SIZE = 2000


def count_active_samples(codes: Trits, encoding: Encoding) -> IntArray:
    """Return the number of codewords (n,) that are not all 0, for `codes` (n, length)."""
    codewords = codes.reshape(
        len(codes), *get_encoder(encoding).sensors.preferred_orientations.shape
    )
    return np.asarray(np.count_nonzero(reduce(np.bitwise_or, np.moveaxis(codewords, 2, 0)), axis=1))


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    max_active_samples: FloatArray  # (k,): about the 95th percentile of `count_active_samples`
    mean_blob_similarity: FloatArray  # (k,)


@dataclass(frozen=True, eq=False)
class Codebook:
    """n codes, sorted by label. A class index is an index into `labels`."""

    encoding: Encoding
    labels: tuple[str, ...]
    class_indices: IntArray  # (n,), ascending: the index of each code's label
    glyph_indices: IntArray  # (n,): the index of its glyph in the set
    variant_indices: IntArray  # (n,): the index of its view of that glyph; 0 is unaugmented
    codes: PackedCodes
    warp_strength: float  # the `warp_sigma` of the augmented views

    def __len__(self) -> int:
        return len(self.class_indices)

    @cached_property
    def class_starts(self) -> IntArray:
        """The index (k,) of each label's first code, which is of its first glyph, unaugmented."""
        return np.searchsorted(self.class_indices, np.arange(len(self.labels)))

    @cached_property
    def class_counts(self) -> IntArray:
        """The number of codes (k,) of each label."""
        return np.diff(self.class_starts, append=len(self))

    @cached_property
    def class_statistics(self) -> ClassStatistics:
        """The statistics of an even sample of each label's codes."""
        sample = self.sample_indices(STATISTICS_SAMPLE_SIZE)
        codes, classes = self.codes[sample], self.class_indices[sample]
        counts = count_active_samples(codes.unpack_codes(), self.encoding)
        mean, mean_square, mean_blob_similarity = (
            np.bincount(classes, values) / np.bincount(classes)
            for values in (counts, counts**2, compute_blob_similarity(codes, self.encoding))
        )
        tolerance = np.maximum(1.6 * np.sqrt(np.abs(mean_square - mean**2)), 0.1 * mean)
        return ClassStatistics(mean + tolerance + 1, mean_blob_similarity)

    def compute_class_distances(self, codes: PackedCodes) -> IntArray:
        """Return the L1 distances (m, k) from each of `codes` to each label's nearest code."""
        return self.reduce_to_classes(codes.compute_l1_distances(self.codes))

    def reduce_to_classes(self, distances: IntArray) -> IntArray:
        """Reduce `distances` (m, n) to every code to their minima (m, k) per label."""
        return np.minimum.reduceat(distances, self.class_starts, axis=1)

    def find_nearest_per_class(self, distances: IntArray) -> IntArray:
        """Return the index (k,) of each label's nearest code, given `distances` (n,) to all."""
        minima = np.flatnonzero(
            distances == np.repeat(self.reduce_to_classes(distances[None])[0], self.class_counts)
        )
        return minima[np.searchsorted(minima, self.class_starts)]

    def get_views(self, glyphs: GlyphSet) -> AugmentedImages:
        """Return the images that were encoded, which are rendered on access."""
        return AugmentedImages(
            glyphs.inks, self.glyph_indices, self.variant_indices, self.warp_strength
        )

    def sample_indices(self, max_count: int) -> IntArray:
        """Return at most `max_count` evenly spaced code indices, but at least one per label.

        Labels have equal quotas, and the unused quota of a small label goes to the others.
        """
        counts, sorted_counts = self.class_counts, np.sort(self.class_counts)
        remaining = max_count - (np.cumsum(sorted_counts) - sorted_counts)
        quota = max(1, int((remaining // np.arange(len(sorted_counts), 0, -1)).max()))
        sample_counts = np.minimum(counts, quota)
        label = np.repeat(np.arange(len(counts)), sample_counts)
        indices: IntArray = (
            self.class_starts[label]
            + _concatenate_ranges(sample_counts) * counts[label] // sample_counts[label]
        )
        return indices

    def select_codes(self, indices: IntArray) -> Codebook:
        """Return the codebook of the codes `indices`, whose class indices must be ascending."""
        return replace(
            self,
            class_indices=self.class_indices[indices],
            glyph_indices=self.glyph_indices[indices],
            variant_indices=self.variant_indices[indices],
            codes=self.codes[indices],
        )

    def encode_new_views(
        self, glyphs: GlyphSet, indices: IntArray, progress: ProgressCallback
    ) -> Codebook:
        """Return a codebook with one new augmented view of the glyph of each code in `indices`."""
        new_variants = self.variant_indices.max() + 1 + np.arange(len(indices))
        other = replace(self.select_codes(indices), variant_indices=new_variants)
        codes = get_encoder(self.encoding).encode_glyphs(other.get_views(glyphs), progress)
        return replace(other, codes=PackedCodes.from_codes(codes))

    def merge_with(self, other: Codebook) -> tuple[Codebook, IntArray, IntArray]:
        """Return the merged codebook, and the indices in it of these codes and of `other`'s."""
        labels = sort_unique_labels([*self.labels, *other.labels])
        classes = np.concatenate(
            [_find_label_indices(b.labels, labels)[b.class_indices] for b in (self, other)]
        )
        sources = np.concatenate([self.glyph_indices, other.glyph_indices])
        variants = np.concatenate([self.variant_indices, other.variant_indices])
        codes = self.codes + other.codes
        merged = replace(
            self,
            labels=labels,
            class_indices=classes,
            glyph_indices=sources,
            variant_indices=variants,
            codes=codes,
        )
        order = np.argsort(classes, kind="stable")
        own_indices, other_indices = np.split(np.argsort(order), [len(self)])
        return merged.select_codes(order), own_indices, other_indices


def build_codebook(
    glyphs: GlyphSet,
    encoding: Encoding,
    progress: ProgressCallback = ignore_progress,
    existing: Codebook | None = None,
) -> Codebook:
    """Encode `glyphs`, with augmented views for labels that have few.

    Glyphs that are already in `existing` are skipped, and the result can be merged with it.
    """
    first_index = int(existing.glyph_indices.max()) + 1 if existing else 0
    if len(glyphs) <= first_index:
        raise InputError(f"{glyphs.name}: a library needs at least one glyph, and it has none")
    if glyphs.labels is None:
        raise InputError(f"{glyphs.name}: a library needs a label for each glyph, and it has none")
    labels = sort_unique_labels(glyphs.labels[first_index:])
    classes = _find_label_indices(glyphs.labels[first_index:], labels)
    order = np.argsort(classes, kind="stable")
    budget = min(MAX_VIEW_BUDGET, int(VIEW_BUDGET_FACTOR * np.sqrt(len(order))))
    views_per_label = min(
        VIEWS_PER_TAUGHT_LABEL if existing else VIEWS_PER_LABEL, max(1, budget // len(labels))
    )
    if not encoding.framing.allows_augmentation:
        views_per_label = 1
    view_counts = np.maximum(views_per_label // np.bincount(classes)[classes[order]], 1)
    sources = np.repeat(order, view_counts)
    warp_sigma = (
        existing.warp_strength
        if existing
        else min(choose_warp_sigma(len(glyphs) / len(labels)), MAX_LIBRARY_WARP_SIGMA)
    )
    views = AugmentedImages(
        glyphs.inks, first_index + sources, _concatenate_ranges(view_counts), warp_sigma
    )
    codes = PackedCodes.from_codes(get_encoder(encoding).encode_glyphs(views, progress))
    indices = classes[sources], views.source_indices, views.variant_indices
    return Codebook(encoding, labels, *indices, codes, warp_sigma)


def _find_label_indices(texts: Sequence[str], labels: Sequence[str]) -> IntArray:
    indices = {label: index for index, label in enumerate(labels)}
    return np.array([indices[text] for text in texts], int)


def _concatenate_ranges(counts: IntArray) -> IntArray:
    """Concatenate `range(count)` for each of `counts`: [3, 2] gives [0, 1, 2, 0, 1]."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
