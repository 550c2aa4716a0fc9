import numpy as np
import pytest

from contourmap.core.recognition.builtin import load_builtin_recognizer
from tests.support.reference_field import make_blob_mask


@pytest.fixture(scope="session")
def digits():
    return load_builtin_recognizer("digits")


@pytest.fixture
def blob():
    """Makes a glyph like no other, from a seed."""
    return lambda seed: make_blob_mask(seed, (36, 36)) * np.uint8(255)
