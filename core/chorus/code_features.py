"""The feature stage between a trit code and the Chorus modules."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from contourmap.core.arrays import FloatArray, Trits
from contourmap.core.chorus.receptive_fields import compute_code_features
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.sensors import SensorArray
from contourmap.core.image.resampling import compute_pooling_weights
from contourmap.core.settings import Encoding, FeatureStage, Settings
lazy from contourmap.core.chorus.cnn_features import CNN_ENCODING

RESAMPLING_SIGMA = 0.4
"""The σ of the interpolation onto the network's grid, in sample spacings of the coarser grid."""


@dataclass(frozen=True)
class FeatureExtractor:
    """Maps the codes of one encoding to feature vectors."""

    encoding: Encoding
    stage: FeatureStage  # never AUTO

    @staticmethod
    def from_settings(settings: Settings, is_builtin: bool) -> FeatureExtractor:
        """Resolve `settings.features` for a library that `is_builtin`, or is the user's own."""
        stage = settings.features
        if not settings.encoding.model.is_oriented:  # the other stages need orientations
            stage = FeatureStage.TRITS
        elif stage is FeatureStage.AUTO:
            # Receptive fields make fewer errors on display fonts, and the network on handwriting.
            stage = FeatureStage.RECEPTIVE_FIELDS if is_builtin else FeatureStage.NETWORK
        return FeatureExtractor(settings.encoding, stage)

    def extract_features(self, codes: Trits | PackedCodes) -> FloatArray:
        """Return the float32 feature vectors (n, d) of n `codes`."""
        if isinstance(codes, PackedCodes):
            codes = codes.unpack_codes()
        if self.stage is FeatureStage.TRITS:
            return codes.astype(np.float32)
        if self.stage is FeatureStage.RECEPTIVE_FIELDS:
            return compute_code_features(codes, self.encoding)
        return compute_code_features(resample_codes(codes, self.encoding), CNN_ENCODING, True)


def resample_codes(codes: Trits, encoding: Encoding) -> Trits:
    """Convert `codes` (n, length) of any oriented `encoding` to the network's samples and sensors.

    Each codeword is decoded to a doubled-angle vector. The vectors are interpolated at the
    network's samples, and quantised again.
    """
    layouts = {(e.rows, e.columns, e.sensors, e.irregular) for e in (encoding, CNN_ENCODING)}
    if len(layouts) == 1 or not len(codes):
        return codes
    axes, interpolation = _get_resampling_operators(encoding)
    codewords = codes.reshape(len(codes), *axes.shape[1:]).astype(np.float32)
    vectors = np.einsum("nsk,ask->ans", codewords, axes, optimize=True)
    return SensorArray.from_encoding(CNN_ENCODING).compute_trits(vectors @ interpolation)


@lru_cache(maxsize=4)
def _get_resampling_operators(encoding: Encoding) -> tuple[FloatArray, FloatArray]:
    """Return the sensors' axes (2, s, k), and the weights (s, 256) of their samples."""
    source, target = map(SensorArray.from_encoding, (encoding, CNN_ENCODING))
    doubled_angles = 2 * source.preferred_orientations
    axes = np.stack([np.cos(doubled_angles), np.sin(doubled_angles)]) / doubled_angles.shape[1]
    grid_shape = np.minimum((encoding.rows, encoding.columns), CNN_ENCODING.rows)
    source_positions, target_positions = (
        (array.sample_positions + 0.5) / array.encoding.shape * grid_shape
        for array in (source, target)
    )
    weights = compute_pooling_weights(source_positions, target_positions, RESAMPLING_SIGMA)
    return axes.astype(np.float32), weights
