"""Front ends, which map images to the feature space that the Chorus paper calls M."""

from enum import StrEnum

import numpy as np

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.image.resampling import compute_gaussian_weights
from contourmap.core.settings import Encoding

NORMALIZED_SHAPE = Encoding().shape  # images of this shape are taken as already normalised
RECEPTIVE_FIELDS_PER_SIDE = 14
RECEPTIVE_FIELD_SIGMA = 1.5  # in grid spacings


class FrontEnd(StrEnum):
    RECEPTIVE_FIELDS = "receptive fields"
    CONTOUR_TRITS = "contour trits"
    PIXELS = "pixels"

    def extract_features(self, images: Ink) -> FloatArray:
        """Return the feature vectors (n, d) of `images` (n, h, w)."""
        if self is FrontEnd.CONTOUR_TRITS:
            encoder = get_encoder(Encoding())
            if images.shape[1:] == NORMALIZED_SHAPE:  # normalising twice widens a narrow glyph
                codes = encoder.sensors.compute_trits(encoder.compute_sampled_field(images > 127))
            else:
                codes = encoder.encode_glyphs(images)
            return np.hstack([codes > 0, codes < 0]).astype(np.float32)  # squared distance is L1
        intensities = images / 255
        if self is FrontEnd.RECEPTIVE_FIELDS:
            intensities = (
                _build_receptive_field_weights(intensities.shape[1])
                @ intensities
                @ _build_receptive_field_weights(intensities.shape[2]).T
            )
        return np.asarray(intensities.reshape(len(intensities), -1))


def _build_receptive_field_weights(pixel_count: int) -> FloatArray:
    """Return one row of Gaussian weights per receptive field, each of which sums to 1."""
    positions = (np.arange(pixel_count) + 0.5) * RECEPTIVE_FIELDS_PER_SIDE / pixel_count
    weights = compute_gaussian_weights(
        np.arange(RECEPTIVE_FIELDS_PER_SIDE) + 0.5, positions, RECEPTIVE_FIELD_SIGMA
    )
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
