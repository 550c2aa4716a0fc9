import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.draw import line

from contourmap.core.errors import InputError
from contourmap.core.glyphs import perturbations
from contourmap.core.image.morphology import find_components
from contourmap.core.preprocessing.background import close_grayscale
from contourmap.core.preprocessing.page import Adjustment, extract_ink
from tests.support import photo_scenes as scenes
from tests.support.text_images import (
    render_decorated_text,
    render_square_glyph,
    render_text,
    split_ink,
)


def test_extract_ink_preserves_figure_3_in_either_polarity():
    four = np.zeros((21, 15), np.uint8)
    four[1:20, 11] = four[13, 1:14] = four[line(1, 11, 13, 1)] = 255
    for image in (four, ~four, four // 255, np.dstack([~four] * 3)):
        assert np.array_equal(extract_ink(image), four)


@pytest.mark.parametrize("character", "17TEHij%=÷:!")
def test_extract_ink_preserves_clean_glyph(character):
    for name, ink in render_decorated_text(character).items():
        for framed in (ink, np.pad(ink, 200)):
            assert np.array_equal(extract_ink(~framed), framed), name


@pytest.mark.parametrize("character", "7TEH4#IO8")
def test_extract_ink_keeps_long_strokes_of_tight_crop(character):
    bold = render_text(character, 400) > 127
    hairline = ndimage.binary_erosion(bold, iterations=10)
    outlined = bold & ~ndimage.binary_erosion(bold, iterations=3)
    for mask in (bold, hairline, outlined)[: 2 if character == "I" else 3]:  # that is a white I
        ink = scenes.crop_to_ink(mask.astype(np.uint8) * 255)
        assert np.array_equal(extract_ink(~ink), ink)


def test_extract_ink_gives_ambiguous_crop_one_polarity_that_invert_overrides():
    ink = np.full((96, 80), 255, np.uint8)  # a very bold H, or two bars with side margins
    ink[:36, 30:50] = ink[60:, 30:50] = 0
    ink[:36, 27:30] = ink[60:, 50:53] = 100
    automatic, inverted = extract_ink(ink), extract_ink(ink, Adjustment(invert=True))
    assert np.array_equal(extract_ink(~ink), automatic)
    assert np.array_equal(automatic, ink) or np.array_equal(inverted, ink)


def test_extract_ink_keeps_stroke_that_spans_image():
    ink = np.zeros((105, 105), np.uint8)
    ink[:, 40:43] = ink[50:53, 40:70] = 255
    assert np.array_equal(extract_ink(~ink), ink)


def test_extract_ink_removes_enclosing_box():
    framed = np.pad(render_text("5"), 2, constant_values=255)
    for margin in (0, 20):
        actual = extract_ink(~np.pad(framed, margin))
        assert scenes.compute_overlap(actual, np.pad(render_text("5"), margin + 2)) == 1


def test_extract_ink_keeps_antialiasing():
    assert np.array_equal(extract_ink(~render_text("2")), render_text("2"))


@pytest.mark.parametrize("scene", scenes.SCENES)
@pytest.mark.parametrize("character", "7E")
def test_extract_ink_finds_glyph_in_photo(scene, character):
    image, truth = scenes.SCENES[scene](
        render_square_glyph(character), np.random.default_rng(ord(character))
    )
    assert scenes.compute_overlap(extract_ink(image), truth) > 0.9


@pytest.mark.parametrize(
    "scene",
    [
        "even light",
        "gradient",
        "vignette",
        "heavy noise",
        "dust",
        "hard shadow",
        "ruled, with a margin",
        "ruled in black",
        "squared, tilted",
    ],
)
def test_extract_ink_returns_zeros_for_blank_page(scene):
    image, _ = scenes.SCENES[scene](np.zeros((9, 9), np.uint8), np.random.default_rng(1))
    assert not extract_ink(image).any()


def test_extract_ink_returns_zeros_for_noise():
    rng = np.random.default_rng(0)
    for noise in (rng.integers(0, 256, (200, 200)), rng.normal(250, 2, (90, 90, 3)).clip(0, 255)):
        assert not extract_ink(noise.astype(np.uint8)).any()


def test_extract_ink_applies_crop_inversion_and_threshold():
    image = np.full((40, 80), 255, np.uint8)
    image[10:30, 10:20], image[10:30, 50:60] = 0, 170
    assert (extract_ink(image) > 127).sum() == 200
    assert (extract_ink(image, Adjustment(threshold=0.2)) > 127).sum() == 400
    assert np.array_equal(extract_ink(image, Adjustment(invert=True)), image)
    right = extract_ink(image, Adjustment(crop=(0.5, 0, 1, 1)))
    assert np.array_equal(right, (image[:, 40:] < 255) * 255)
    with pytest.raises(InputError, match="crop"):
        Adjustment(crop=(0.5, 0, 0.5, 1))


def test_extract_ink_preserves_shape_of_random_images():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = tuple(rng.choice([1, 2, 3, 17, 60, 130, 400], 2))
        blocks = rng.choice([0, 3, 128, 255], (*rng.integers(1, 9, 2), rng.choice([1, 3])))
        image = ndimage.zoom(blocks, np.divide((*shape, blocks.shape[2]), blocks.shape), order=0)
        image = image[..., 0] if image.shape[2] == 1 else image
        adjustment = Adjustment(invert=rng.random() < 0.2, threshold=rng.choice([None, 0, 0.3, 1]))
        ink = extract_ink(image.astype(np.uint8), adjustment)
        assert (ink.shape, ink.dtype) == (shape, np.uint8)


def test_close_grayscale_matches_scipy():
    tones = np.random.default_rng(0).integers(0, 256, (30, 41), dtype=np.uint8)
    expected = ndimage.grey_closing(np.pad(tones, 10, "edge"), 11)[10:-10, 10:-10]
    assert np.array_equal(close_grayscale(tones, 5), expected)


@pytest.mark.parametrize("character", "02357EKMT")
def test_extract_ink_finds_bold_tight_crop_in_either_polarity(character):
    ink = scenes.crop_to_ink(
        ndimage.maximum_filter(render_text(character, 160) > 127, 7) * np.uint8(255)
    )
    assert np.array_equal(extract_ink(ink), ink)
    assert np.array_equal(extract_ink(~ink), ink)


@pytest.mark.parametrize("character", "06CG")
@pytest.mark.parametrize("perturbation", ["stripes", "stencil"])
def test_extract_ink_finds_fragmented_tight_crop_in_either_polarity(perturbation, character):
    ink = scenes.crop_to_ink(
        perturbations.perturb_glyph(render_square_glyph(character), perturbation, 0.4, None)
    )
    assert scenes.compute_overlap(extract_ink(ink), ink) == 1
    assert scenes.compute_overlap(extract_ink(~ink), ink) == 1


@pytest.mark.parametrize("character", "170")
@pytest.mark.parametrize("surround", ["bars", "window", "desktop", "badge"])
def test_extract_ink_removes_surroundings_of_panel(surround, character):
    ink = np.pad(render_square_glyph(character), 60)
    image = scenes.colorize_ink(ink, (255, 255, 255), (0, 0, 0)).astype(np.uint8)
    if surround == "bars":
        image[:, :50] = image[:, -50:] = 0
    elif surround == "badge":
        image[..., 1:] = 0
        image[np.hypot(*(np.indices(ink.shape) - len(ink) / 2)) > 0.45 * len(ink)] = 255
    else:
        image[:40] = 222
        image[20:34, 30:44], image[24:32, 90:170:3] = (255, 0, 0), 0
        if surround == "desktop":
            image[:15] = image[-15:] = image[:, :15] = image[:, -15:] = (40, 90, 140)
    assert scenes.compute_overlap(extract_ink(image), ink) == 1


def test_extract_ink_preserves_cutout_and_ring():
    seven = np.pad(render_square_glyph("7"), 40)
    radius = np.hypot(*(np.indices(seven.shape) - len(seven) / 2)) / len(seven)
    for ink in (~seven * (radius < 0.45), seven | (abs(radius - 0.43) < 0.02) * np.uint8(255)):
        assert np.array_equal(extract_ink(~ink), ink)


def test_extract_ink_removes_cropped_neighbors():
    page = render_text("888\n857\n888")
    _, top, _, bottom = (boxes := find_components(page > 127).boxes)[4]
    rows = slice(boxes[0, 3] - 12, boxes[-1, 1] + 12)
    ink = np.zeros_like(page)
    ink[top - 2 : bottom + 2] = page[top - 2 : bottom + 2]
    assert scenes.compute_overlap(extract_ink(~page[rows]), ink[rows]) == 1


def render_on_paper(ink, is_photo):
    return (
        scenes.simulate_photo(scenes.colorize_ink(ink), np.random.default_rng(0))
        if is_photo
        else ~ink
    )


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize("gap", [3, 20, 90])
def test_extract_ink_removes_faint_mark_beside_single_glyph(gap, is_photo):
    two = scenes.crop_to_ink(render_text("2", 120))
    pair = np.pad(np.hstack([two, np.zeros((len(two), gap), np.uint8), two // 3]), 100)
    actual = extract_ink(render_on_paper(pair, is_photo))
    assert scenes.compute_overlap(actual, pair) == 1
    assert actual[:, 100 + two.shape[1] + gap :].max() < 255 / 5


@pytest.mark.parametrize("is_photo", [False, True])
def test_extract_ink_removes_show_through(is_photo):
    show_through = render_text("\n".join(["8352094"] * 5), 50)[:, ::-1] // 3
    ink, two = np.zeros_like(show_through), scenes.crop_to_ink(render_text("2", 120))
    ink[110 : 110 + two.shape[0], 90 : 90 + two.shape[1]] = two
    actual = extract_ink(render_on_paper(np.pad(np.maximum(ink, show_through), 60), is_photo))[
        60:-60, 60:-60
    ]
    assert scenes.compute_overlap(actual, ink) == 1
    assert not actual[ndimage.maximum_filter(ink, 9) == 0].any()


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize(
    "pale",
    [
        [np.s_[105:115, 150:160]],  # the dot of an i
        [np.s_[150:160, 175:230]],  # the bar of a 5
        [np.s_[240:250, 160:220]],  # the foot of an L
        [np.s_[240:250, 165:190], np.s_[240:250, 196:220], np.s_[200:234, 215:225]],  # broken
    ],
)
def test_extract_ink_keeps_pale_parts_of_glyph(pale, is_photo):
    ink = np.zeros((400, 400), np.uint8)
    ink[150:250, 150:160] = 255
    for part in pale:
        ink[part] = 105
    actual = extract_ink(render_on_paper(ink, is_photo))
    assert all(np.median(actual[part]) > 80 for part in pale)
    assert is_photo or np.array_equal(actual, ink)


@pytest.mark.parametrize("profile", [(255,), (200, 255), (90, 255, 180, 40)])
def test_extract_ink_keeps_stroke_cropped_to_few_pixels(profile):
    ink = np.tile(np.array(profile, np.uint8), (16, 1))
    ink[[0, -1]] = ink[0] * 0.6
    assert np.array_equal(extract_ink(~ink), ink)


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize("color", [(135, 206, 235), (160, 160, 160), (250, 235, 140)])
@pytest.mark.parametrize("dark_count", [1, 2, 3])
def test_extract_ink_keeps_pale_characters(dark_count, color, is_photo):
    ink = np.pad(render_text("2 7 4 5", 70), 60)
    boundary = np.sort(find_components(ink > 127).boxes[:, 0])[dark_count] - 3
    colors = scenes.colorize_ink(ink)
    colors[:, boundary:] = scenes.colorize_ink(ink, ink_color=color)[:, boundary:]
    rng = np.random.default_rng(0)
    image = scenes.simulate_photo(colors, rng) if is_photo else colors.astype(np.uint8)
    assert scenes.compute_overlap(extract_ink(image), ink) > 0.98


def paste_text(text, font_size):
    page = Image.new("L", (scenes.WIDTH, scenes.HEIGHT))
    page.paste(Image.fromarray(scenes.crop_to_ink(render_text(text, font_size))), (170, 110))
    return np.asarray(page)


@pytest.mark.parametrize("scratch_intensity", [30, 250])
@pytest.mark.parametrize("seed", range(3))
def test_extract_ink_removes_scratches(seed, scratch_intensity):
    rng = np.random.default_rng(seed)
    ink = paste_text("5 8 2 6", 80)
    board = Image.new("RGB", (scenes.WIDTH, scenes.HEIGHT), (150,) * 3)
    for start in rng.uniform((60, 260), (580, 430), (30, 2)):
        end = start + rng.uniform(-20, 20, 2)
        ImageDraw.Draw(board).line([*start, *end], (scratch_intensity,) * 3)
    image = scenes.simulate_photo(scenes.colorize_ink(ink, np.asarray(board)), rng)
    assert scenes.compute_overlap(extract_ink(image), ink) > 0.98


@pytest.mark.parametrize("inset", [3, 15, 60])
@pytest.mark.parametrize("seed", range(3))
def test_sheet_on_table_is_segmented_into_its_characters(seed, inset):
    rng = np.random.default_rng(seed)
    ink = paste_text("2 4 7 6 3\n8 9 5 2 4", 44)
    colors = scenes.colorize_ink(ink, scenes.draw_page_on_table(rng, inset))
    image = scenes.simulate_photo(colors, rng, scenes.create_gradient(rng))
    assert [len(line) for line in split_ink(extract_ink(image))] == [5, 5]
