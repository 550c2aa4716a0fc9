import numpy as np
import pytest

from contourmap.core.image.polarity import convert_to_ink, detect_light_ink
from tests.support.photo_scenes import crop_to_ink
from tests.support.text_images import render_text


@pytest.mark.parametrize("seed", range(20))
def test_convert_to_ink_is_invariant_to_negation(seed):
    rng = np.random.default_rng(seed)
    images = rng.choice([0, 90, 255], (5, *rng.integers(3, 30, 2))).astype(np.uint8)
    np.testing.assert_array_equal(convert_to_ink(images), convert_to_ink(~images))


@pytest.mark.parametrize("character", "0123456789AEHKMSTW")
def test_detect_light_ink_classifies_tight_crop_in_mixed_stack(character):
    crop = crop_to_ink(render_text(character))
    assert detect_light_ink(np.stack([crop, ~crop])).tolist() == [True, False]


def test_convert_to_ink_inverts_on_request_and_keeps_blank():
    ink = render_text("4")
    inks = convert_to_ink(np.stack([ink, ink | 255]), invert=True)
    np.testing.assert_array_equal(inks, [~ink, ink * 0])
