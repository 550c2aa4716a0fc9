"""Receptive fields over a trit code, one of the feature stages before the Chorus modules.

Under L1, a stroke that is displaced by one sample differs in two positions. As in the Chorus paper,
overlapping Gaussian fields tolerate that. Each sums the nearby contour of one orientation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from contourmap.core.arrays import FloatArray, Trits
from contourmap.core.chorus.cnn_features import load_cnn_extractor
from contourmap.core.contour.sensors import TABLE_1_ORIENTATIONS, SensorArray
from contourmap.core.image.resampling import compute_pooling_weights
from contourmap.core.settings import Encoding

FIELD_GRID_SIZE = 8
"""Fields along each side of the frame."""

FIELD_SIGMA = 0.53
"""In spacings of the field grid."""

ORIENTATION_COUNT, COARSE_ORIENTATION_COUNT = 6, 4
"""Fields per position. Codewords as short as Table 1's cannot resolve six orientations."""

FEATURE_BATCH_SIZE = 64
"""Codes per batch, which fits in the processor's cache."""


def compute_code_features(codes: Trits, encoding: Encoding, use_cnn: bool = False) -> FloatArray:
    """Return the fields' outputs (n, d) for `codes` (n, length) of an oriented `encoding`.

    With `use_cnn`, they are combined with the network's features.
    """
    fields = _get_receptive_fields(encoding)
    size = (
        load_cnn_extractor().principal_axes.shape[1]
        if use_cnn
        else len(fields.tuning) * FIELD_GRID_SIZE**2
    )
    values = np.empty((len(codes), size), np.float32)
    for start in range(0, len(codes), FEATURE_BATCH_SIZE):
        batch = codes[start : start + FEATURE_BATCH_SIZE]
        field_features = fields.compute_features(batch)
        values[start : start + FEATURE_BATCH_SIZE] = (
            load_cnn_extractor().compute_joint_features(batch, field_features)
            if use_cnn
            else field_features
        )
    return values


@dataclass(frozen=True, eq=False)
class _ReceptiveFields:
    axes: FloatArray  # (2, s, k): each sensor's preferred direction, doubled, as x and y
    tuning: FloatArray  # (orientations, 3): the weights of a codeword's x, y and length
    pooling: FloatArray  # (s, positions): each sample's weight in each field

    def compute_features(self, codes: Trits) -> FloatArray:
        """Return the features (n, orientations · positions) of `codes` (n, length)."""
        codewords = codes.reshape(len(codes), *self.axes.shape[1:]).transpose(2, 0, 1)
        vectors = np.zeros((3, *codewords.shape[1:]), np.float32)
        for trits, axis in zip(codewords, self.axes.transpose(2, 0, 1), strict=True):
            vectors[:2] += trits.astype(np.float32) * axis[:, None]
        vectors[2] = np.sqrt(vectors[0] ** 2 + vectors[1] ** 2)
        votes = (self.tuning @ vectors.reshape(3, -1)).reshape(-1, len(self.pooling))
        sums = np.maximum(votes, 0, out=votes) @ self.pooling
        # The square root weights a new short stroke above the extension of a long one.
        return np.hstack(list(np.sqrt(sums).reshape(len(self.tuning), len(codes), -1)))


@lru_cache(maxsize=8)
def _get_receptive_fields(encoding: Encoding) -> _ReceptiveFields:
    sensors = SensorArray.from_encoding(encoding)
    codeword_length = sensors.preferred_orientations.shape[1]
    axes = (
        np.stack(
            [np.cos(2 * sensors.preferred_orientations), np.sin(2 * sensors.preferred_orientations)]
        )
        / codeword_length
    )
    count = (
        ORIENTATION_COUNT
        if codeword_length > len(TABLE_1_ORIENTATIONS)
        else COARSE_ORIENTATION_COUNT
    )
    doubled_angles = np.arange(count) * 2 * np.pi / count
    # A codeword's vote peaks at its own orientation, and is 0 at the adjacent ones.
    tuning = np.c_[
        np.cos(doubled_angles), np.sin(doubled_angles), np.full(count, -np.cos(doubled_angles[1]))
    ]
    positions = (sensors.sample_positions + 0.5) / encoding.shape * FIELD_GRID_SIZE
    field_centers = np.indices((FIELD_GRID_SIZE, FIELD_GRID_SIZE)).reshape(2, -1).T + 0.5
    pooling = compute_pooling_weights(positions, field_centers, FIELD_SIGMA)
    return _ReceptiveFields(axes.astype(np.float32), tuning.astype(np.float32), pooling)
