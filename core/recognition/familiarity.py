"""Familiarity, the Chorus's first level: is this a shape of any stored class?

It is a linear function of the novelty relative to the threshold of `core.chorus.novelty`, less
penalties for what the modules cannot see.
"""

from functools import lru_cache

import numpy as np

from contourmap.core.arrays import FloatArray, Mask, Trits
from contourmap.core.chorus.code_features import FeatureExtractor
from contourmap.core.chorus.modules import Chorus
from contourmap.core.chorus.novelty import calibrate_novelty, get_scribbles
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.recognition.codebook import (
    Codebook,
    compute_blob_similarity,
    count_active_samples,
)

FAMILIARITY_THRESHOLD = 0.5
"""The minimum familiarity of a familiar glyph, in every library."""

CONFIDENT_RESPONSE = 0.85
"""The response of a confident prediction. A 3 can be a familiar Z, but seldom reaches this."""

READING_PENALTY = 0.12
"""Subtracted for a reading other than "as drawn": with several candidates, one
matches by chance.
"""

EXCESS_PENALTY = 5.0
"""Subtracted per unit of excess in active samples or in blob similarity.

A spiral has all the contours of a 0 and many more, and a blob has the outer contour of one.
"""
BLOB_SIMILARITY_TOLERANCE = 0.5
"""By how much a glyph's blob similarity may exceed its label's mean."""
TAUGHT_RESPONSE_RANGE = 0.95, 1.0
"""Responses over which the excess penalty fades out, since the spiral may have been taught."""


def calibrate_library_novelty(chorus: Chorus, extractor: FeatureExtractor) -> float:
    """Return the novelty at which a glyph stops being familiar to `chorus`."""
    return calibrate_novelty(chorus, _get_scribble_features(extractor))


def convert_novelty_to_familiarity(relative_novelty: FloatArray) -> FloatArray:
    """Map a novelty of 0 to 1, and the novelty threshold to `FAMILIARITY_THRESHOLD`."""
    return np.maximum(1 - (1 - FAMILIARITY_THRESHOLD) * relative_novelty, 0)


def compute_familiarity(
    relative_novelty: FloatArray,
    codes: Trits,
    outputs: FloatArray,
    is_as_drawn: Mask,
    codebook: Codebook,
) -> FloatArray:
    """Return the familiarity (m,) of m glyphs: from 0 to 1, which a stored glyph approaches.

    Parameters
    ----------
    relative_novelty : (m,) array
        Novelty divided by the result of `calibrate_library_novelty`.
    codes : (m, length) array
        The glyphs' codes.
    outputs : (m, k) array
        The modules' outputs.
    is_as_drawn : (m,) array
        False where the code is that of another reading.
    """
    class_indices = outputs.argmax(axis=1)
    statistics = codebook.class_statistics
    active_counts = count_active_samples(codes, codebook.encoding)
    sample_excess = active_counts / statistics.max_active_samples[class_indices] - 1
    blob_excess = (
        compute_blob_similarity(PackedCodes.from_codes(codes), codebook.encoding)
        - statistics.mean_blob_similarity[class_indices]
        - BLOB_SIMILARITY_TOLERANCE
    )
    excess = sample_excess.clip(0) + blob_excess.clip(0)
    excess *= np.interp(outputs.max(axis=1), TAUGHT_RESPONSE_RANGE, (1, 0))
    penalty = READING_PENALTY * ~is_as_drawn + EXCESS_PENALTY * excess
    return np.asarray(np.maximum(convert_novelty_to_familiarity(relative_novelty) - penalty, 0))


@lru_cache(maxsize=4)
def _get_scribble_features(extractor: FeatureExtractor) -> FloatArray:
    codes = get_encoder(extractor.encoding).encode_glyphs(get_scribbles())
    return extractor.extract_features(codes)
