import numpy as np
import pytest

from contourmap.core import Encoding, Model, Settings, distances, encode
from contourmap.core.chorus.code_features import FeatureExtractor, resample_codes
from contourmap.core.settings import PRESETS, FeatureStage
from tests.support.reference_field import make_blob_mask

INKS = np.stack([make_blob_mask(seed, (36, 36)) * np.uint8(255) for seed in range(12)])
ENCODINGS = [
    *PRESETS.values(),
    Encoding(power=5),
    Encoding(rows=9, columns=24, sensors=7),
    Encoding(irregular=True),
]


@pytest.mark.parametrize("encoding", [*ENCODINGS, Encoding(rows=1, columns=1, sensors=1)])
@pytest.mark.parametrize("stage", list(FeatureStage)[1:])
def test_feature_stage_does_not_depend_on_encoding(encoding, stage):
    extractor = FeatureExtractor.from_settings(Settings(encoding, features=stage), is_builtin=True)
    assert extractor.stage is stage
    features = extractor.extract_features(encode(INKS, encoding))
    assert len(features) == len(INKS)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("model", [Model.BITMAP, Model.BLURRED])
def test_unoriented_model_uses_trits(model):
    settings = Settings(Encoding(model=model), features="network")
    assert FeatureExtractor.from_settings(settings, is_builtin=False).stage is FeatureStage.TRITS


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_resampled_code_is_nearest_to_default_code_of_same_glyph(encoding):
    resampled = resample_codes(encode(INKS, encoding), encoding)
    nearest = distances(resampled, encode(INKS)).argmin(axis=1)
    assert (nearest == np.arange(len(INKS))).mean() > 0.8  # 7 × 5 samples lose some blobs
