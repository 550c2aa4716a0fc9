import numpy as np
import pytest
from sklearn.datasets import load_digits

from contourmap.core import InputError, encode, recognise
from contourmap.core.image.layout import LAYOUTS, convert_to_gray_stack, infer_layout
from tests.support.text_images import render_text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_convert_to_gray_stack_restores_each_layout(layout):
    expected = np.random.default_rng(0).random((5 if "n" in layout else 1, 9, 9))
    array, axes = (expected, "nhw") if "n" in layout else (expected[0], "hw")
    if "p" in layout:
        array, axes = array.reshape(*array.shape[:-2], -1), axes.replace("hw", "p")
    if "c" in layout:
        array, axes = np.stack([array] * 3, -1), axes + "c"
    stack, is_single = convert_to_gray_stack(np.einsum(f"{axes}->{layout}", array), layout)
    np.testing.assert_array_equal(stack, expected)
    assert is_single == ("n" not in layout)


def test_recognise_reads_flat_rows_as_images():
    digits = load_digits()
    assert recognise(digits.data[:200]).labels == recognise(digits.images[:200]).labels


@pytest.mark.parametrize("character", "1E0-")
def test_infer_layout_takes_image_of_square_width_as_one_image(character):
    ink = render_text(character, 60)
    assert infer_layout(np.pad(ink, ((9, 9), (0, 144 - ink.shape[1])))) == "hw"


@pytest.mark.parametrize(
    ("array", "layout", "glyph_count"),
    [
        (load_digits().data[:64], "np", 64),
        (np.zeros((16, 16, 3, 10)), "hwcn", 10),
        (np.zeros((16, 16, 50)), "hwn", 50),
    ],
)
def test_encode_names_shape_and_argument_when_ambiguous(array, layout, glyph_count):
    with pytest.raises(InputError, match=f"{array.shape[-1]}\\) is ambiguous.*layout='{layout}'"):
        encode(array)
    assert len(encode(array, layout=layout)) == glyph_count


def test_encode_keeps_ink_of_every_color():
    ink = render_text("47") > 127
    left = ink & (np.arange(ink.shape[1]) < ink.shape[1] // 2)
    colored = np.dstack([left, ink & ~left, np.zeros_like(ink)]) * np.uint8(255)
    transparent = np.dstack([np.zeros_like(colored), ink * np.uint8(255)])
    for image in (colored, transparent):
        np.testing.assert_array_equal(encode(image), encode(ink))
