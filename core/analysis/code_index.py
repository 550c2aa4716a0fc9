"""The codes of a collection's glyphs, for comparing them with each other without a library."""

from dataclasses import dataclass

import numpy as np

from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import FloatArray, Ink, IntArray, Mask
from contourmap.core.contour.distance import PackedCodes, compute_sample_distances
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.glyphs.sets import iter_stacks
from contourmap.core.image.normalization import normalize_glyphs
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Encoding

BATCH_SIZE = 1024

DISPLAY_MAGNIFICATION = 4
"""A framed glyph is shown with this many pixels to each that was encoded."""


@dataclass(frozen=True, eq=False)
class CodeIndex:
    """Every glyph's code, as it is drawn."""

    collection: GlyphCollection
    encoding: Encoding
    codes: PackedCodes
    has_ink: Mask  # (n,)
    outlier_scores: FloatArray
    """(n,): the distance from the mean code of its label; for a label's only glyph, of the set."""

    def compute_distances_from_glyph(self, index: int) -> IntArray:
        """(n,): the distance to each glyph."""
        row: IntArray = self.codes[index : index + 1].compute_l1_distances(self.codes)[0]
        return row

    def compute_distances_from_image(self, ink: Ink) -> IntArray:
        row: IntArray = PackedCodes.from_codes(
            get_encoder(self.encoding).encode_glyphs(ink[None])
        ).compute_l1_distances(self.codes)[0]
        return row

    def find_nearest_confusable(self, index: int, candidate_indices: IntArray) -> int | None:
        """The nearest glyph with another label or, if there is none, the nearest other glyph."""
        class_indices, candidate_indices = (
            self.collection.class_indices,
            candidate_indices[self.has_ink[candidate_indices]],
        )
        for candidates in (
            candidate_indices[class_indices[candidate_indices] != class_indices[index]],
            candidate_indices[candidate_indices != index],
        ):
            if len(candidates):
                return int(
                    candidates[self.compute_distances_from_glyph(index)[candidates].argmin()]
                )
        return None


def build_code_index(
    collection: GlyphCollection, encoding: Encoding, progress: ProgressCallback = ignore_progress
) -> CodeIndex:
    inks, encoder = collection.glyphs.inks, get_encoder(encoding)
    codes = np.empty((len(inks), encoder.sensors.preferred_orientations.size), np.int8)
    inked, completed_count = np.empty(len(inks), bool), 0
    for indices, stack in iter_stacks(inks):
        progress(completed_count / len(inks))
        codes[indices], inked[indices] = encoder.encode_glyphs(stack), stack.any(axis=(1, 2))
        completed_count += len(indices)
    class_indices, outlier_scores = collection.class_indices, np.empty(len(inks), np.float32)
    counts, overall = np.bincount(class_indices), codes.mean(axis=0, dtype=np.float32)
    for members in np.split(np.argsort(class_indices, kind="stable"), counts.cumsum()[:-1]):
        mean_code = codes[members].mean(axis=0, dtype=np.float32) if len(members) > 1 else overall
        for start in range(0, len(members), BATCH_SIZE):
            batch = members[start : start + BATCH_SIZE]
            outlier_scores[batch] = np.abs(codes[batch] - mean_code).sum(axis=1)
    return CodeIndex(collection, encoding, PackedCodes.from_codes(codes), inked, outlier_scores)


@dataclass(frozen=True, eq=False)
class CodeDifference:
    """Two glyphs in their frames, and where their codes differ."""

    inks: tuple[Ink, Ink]
    normalized_images: Ink  # (2, h, w)
    sample_positions: FloatArray  # (s, 2): the samples' x and y in the frame's unit square
    angles: FloatArray  # (2, s): the directions that the trits spell, or NaN
    cell_differences: FloatArray
    """The relative distance (rows, columns) in each part of the frame, from 0 to 1."""
    distance: int


def compute_code_difference(a: Ink, b: Ink, encoding: Encoding) -> CodeDifference:
    encoder = get_encoder(encoding)
    sensors, (height, width) = encoder.sensors, encoding.shape
    codes = encoder.encode_glyphs([a, b])
    sample_distances = compute_sample_distances(codes[0], codes[1], len(sensors.sample_positions))
    positions = (sensors.sample_positions + 0.5) / encoding.shape
    parts = np.linspace(0, 1, encoding.rows + 1), np.linspace(0, 1, encoding.columns + 1)
    summed, count = (
        np.histogramdd(positions, parts, weights=w)[0] for w in (sample_distances, None)
    )
    large = DISPLAY_MAGNIFICATION * height, DISPLAY_MAGNIFICATION * width
    coverages = np.concatenate(
        [normalize_glyphs(ink[None], encoding.framing, large)[1] for ink in (a, b)]
    )
    fields = [sensors.decode_orientations(code) for code in codes]
    defined = [(field.strength > 0.5) & encoding.model.is_oriented for field in fields]
    return CodeDifference(
        inks=(a, b),
        normalized_images=(255 * coverages.clip(0, 1)).astype(np.uint8),
        sample_positions=positions[:, ::-1],
        angles=np.where(defined, [field.angle for field in fields], np.nan),
        cell_differences=summed
        / np.maximum(2 * sensors.preferred_orientations.shape[1] * count, 1),
        distance=int(sample_distances.sum()),
    )
