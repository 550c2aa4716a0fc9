import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from contourmap.core.glyphs.pens import draw_strokes
from contourmap.core.preprocessing.modes import (
    PreprocessingMode,
    apply_preprocessing,
    iter_candidate_masks,
)

PAGE_SHAPE = (200, 260)
A_STROKES = [np.array([[70, 170], [130, 30], [190, 170]]), np.array([[92, 125], [168, 125]])]
ROWS, COLUMNS = np.indices(PAGE_SHAPE)


def draw_letter_a(width):
    return draw_strokes(A_STROKES, PAGE_SHAPE, width) > 127


def draw_outlined_a():
    return draw_letter_a(28) & ~draw_letter_a(20)


def draw_dotted_a():
    legs = [A_STROKES[0][:2], A_STROKES[0][1:], A_STROKES[1]]
    dots = [
        dot for leg, count in zip(legs, (7, 7, 4), strict=True) for dot in np.linspace(*leg, count)
    ]
    return draw_strokes(dots, PAGE_SHAPE, 9) > 127


def compute_iou(ink, expected):
    return ((ink > 127) & expected).sum() / ((ink > 127) | expected).sum()


def convert_to_ink(mask):
    return mask * np.uint8(255)


CENTER_DISTANCES = np.hypot(ROWS - 100, COLUMNS - 130)
SMALL_A = (
    draw_strokes([(line - (130, 100)) * 0.7 + (130, 95) for line in A_STROKES], PAGE_SHAPE, 14)
    > 127
)
SPECKLES = np.random.default_rng(0).random(PAGE_SHAPE) < 0.02
CASES = {
    "stripes": (draw_letter_a(24) & (ROWS % 12 < 6), PreprocessingMode.CLOSED, draw_letter_a(24)),
    "dots": (draw_dotted_a(), PreprocessingMode.JOINED, draw_letter_a(11)),
    "outline filled": (draw_outlined_a(), PreprocessingMode.FILLED, draw_letter_a(16)),
    "outline's inside": (draw_outlined_a(), PreprocessingMode.INSIDE, draw_letter_a(20)),
    "broken outline": (
        draw_outlined_a() & (abs(ROWS - 80) > 2),
        PreprocessingMode.INSIDE,
        draw_letter_a(20),
    ),
    "cut out of a disc": ((CENTER_DISTANCES < 90) & ~SMALL_A, PreprocessingMode.INSIDE, SMALL_A),
    "in a ring": ((abs(CENTER_DISTANCES - 88) < 7) | SMALL_A, PreprocessingMode.TRIMMED, SMALL_A),
    "speckled": (draw_letter_a(24) | SPECKLES, PreprocessingMode.TRIMMED, draw_letter_a(24)),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("scale", [1, 4])
def test_apply_preprocessing_recovers_aligned_letter(case, scale):
    mask, reading, expected = CASES[case]
    mask, expected = (np.kron(array, np.ones((scale, scale), bool)) for array in (mask, expected))
    figure = apply_preprocessing(convert_to_ink(mask), reading)
    assert compute_iou(figure, expected) > 0.7
    assert ndimage.label(figure > 127)[1] == 1
    assert ndimage.label(figure <= 127)[1] == 2, "expected the background and one counter"


def test_inside_mode_ignores_counters_of_plain_digits():
    for boxes in ([(30, 10, 90, 110)], [(40, 5, 80, 40), (25, 40, 95, 115)]):
        image = Image.new("L", (120, 120))
        for box in boxes:
            ImageDraw.Draw(image).ellipse(box, outline=255, width=8)
        assert not list(iter_candidate_masks(np.asarray(image), PreprocessingMode.INSIDE))


def test_inside_mode_accepts_bold_outlined_letter():
    block = (abs(ROWS - 100) < 70) & (abs(COLUMNS - 130) < 70)
    u = block & ~((abs(COLUMNS - 130) < 3) & (ROWS < 130))
    hollow = ndimage.binary_dilation(u, iterations=5) & ~u
    assert (
        compute_iou(apply_preprocessing(convert_to_ink(hollow), PreprocessingMode.INSIDE), u) > 0.85
    )


def test_evidence_is_positive_only_for_decorated_glyph():
    assert (
        max(
            candidate.evidence
            for candidate in iter_candidate_masks(convert_to_ink(draw_outlined_a()))
        )
        > 0
    )
    assert (
        max(
            candidate.evidence
            for candidate in iter_candidate_masks(convert_to_ink(draw_dotted_a()))
        )
        > 0
    )
    assert not list(iter_candidate_masks(convert_to_ink(draw_letter_a(14)), min_evidence=0))


def test_apply_preprocessing_returns_ink_without_candidate():
    ink = convert_to_ink(draw_letter_a(14))
    assert apply_preprocessing(ink, PreprocessingMode.JOINED) is ink
    assert apply_preprocessing(ink, PreprocessingMode.AS_DRAWN) is ink


@pytest.mark.parametrize("seed", range(40))
def test_apply_preprocessing_preserves_shape_of_random_images(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 7, 30, 300], 2)
    inks = rng.random(shape) < rng.choice([0, 0.002, 0.1, 0.6, 1])
    ink = inks * np.uint8(rng.choice([1, 255]))
    for reading in PreprocessingMode:
        assert apply_preprocessing(ink, reading).shape == ink.shape
    assert all(
        np.isfinite(candidate.evidence) and candidate.mask.any()
        for candidate in iter_candidate_masks(ink)
    )


@pytest.mark.parametrize("seed", range(10))
def test_no_candidate_discards_an_adjacent_character(seed):
    rng = np.random.default_rng(seed)
    image = Image.new("L", (260, 200))
    x, width = int(rng.integers(20, 80)), int(rng.integers(2, 9))
    ImageDraw.Draw(image).line((x, 30, x, 170), 255, width)
    ImageDraw.Draw(image).ellipse((120, 30, rng.integers(160, 230), 170), outline=255, width=14)
    ink = np.asarray(image)
    for candidate in iter_candidate_masks(ink):
        assert candidate.normalized.map_to_image(candidate.mask, ink.shape)[:, :100].any()


def test_face_is_not_filled():
    image = Image.new("L", (200, 200))
    draw = ImageDraw.Draw(image)
    draw.ellipse((20, 20, 180, 180), outline=255, width=7)
    draw.arc((55, 60, 145, 150), 20, 160, 255, 7)
    for x in (72, 128):
        draw.circle((x, 75), 7, 255)
    for mode in (PreprocessingMode.INSIDE, PreprocessingMode.FILLED):
        assert not list(iter_candidate_masks(np.asarray(image), mode))
