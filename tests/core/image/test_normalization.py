import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import moments_central

from contourmap.core import Framing
from contourmap.core.image.normalization import (
    FRAME_RADIUS_SIGMAS,
    binarize_coverage,
    equalize_stroke_width,
    normalize_glyphs,
)
from tests.support.reference_field import make_blob_mask

SHAPE = (32, 32)


def draw_ring(width):
    return (np.abs(np.hypot(*np.indices((120, 120)) - 59.5) - 40) < width / 2) * np.uint8(255)


def draw_slanted_bar(seed):
    upright = np.pad(make_blob_mask(seed, (24, 20), 0.5) * 255.0, 14)
    return ndimage.affine_transform(upright, [[1, 0], [0.4, 1]], (0, -10), order=1).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("framing", [Framing.FULL, Framing.KEEP_SLANT, Framing.NONE])
def test_compute_matrix_maps_frame_to_source_pixels(seed, framing):
    ink = draw_slanted_bar(seed)
    frames, cover = normalize_glyphs(ink[None], framing, (64, 64))
    down, right = (np.indices((64, 64)).reshape(2, -1) + 0.5) / 64
    x, y, _ = frames.compute_matrix() @ [right, down, np.ones_like(down)]
    expected = ndimage.map_coordinates(ink / 255, [y - 0.5, x - 0.5], order=1)
    assert np.abs(cover.ravel() - expected).mean() < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_normalize_glyphs_estimates_center_and_slant(seed):
    ink = (draw_slanted_bar(seed) > 127) * np.uint8(255)
    frames, _ = normalize_glyphs(ink[None], Framing.FULL, SHAPE)
    moments = moments_central(ink / 255, order=2)
    np.testing.assert_allclose(frames.center[0, ::-1] - 0.5, ndimage.center_of_mass(ink))
    assert frames.slant[0] == pytest.approx(moments[1, 1] / moments[2, 0], abs=0.005)
    spread = np.sqrt(moments[2, 0] / moments[0, 0])
    assert frames.size[0, 1] == pytest.approx(2 * FRAME_RADIUS_SIGMAS * spread, rel=0.02)


def test_normalize_glyphs_keeps_narrow_glyph_narrow():
    bar = np.pad(np.full((80, 6), 255, np.uint8), 20)
    assert (
        0.1
        < equalize_stroke_width(normalize_glyphs(bar[None], Framing.FULL, SHAPE)[1]).mean()
        < 0.35
    )


def test_normalize_glyphs_removes_slant_only_for_full_framing():
    slash = ndimage.grey_dilation(np.pad(np.eye(30, dtype=np.uint8).repeat(2, 0), 9), 4) * 255
    both = np.stack([slash, slash[:, ::-1]])
    full, kept = (
        normalize_glyphs(both, each, SHAPE)[1] for each in (Framing.FULL, Framing.KEEP_SLANT)
    )
    assert np.abs(full[0] - full[1]).sum() < np.abs(kept[0] - kept[1]).sum() / 4


def test_equalize_stroke_width_reduces_width_difference():
    _, cover = normalize_glyphs(np.stack([draw_ring(3), draw_ring(24)]), Framing.FULL, SHAPE)
    thin, thick = binarize_coverage(cover).mean(axis=(1, 2))
    widened, narrowed = equalize_stroke_width(cover).mean(axis=(1, 2))
    assert thin < widened < narrowed < thick


@pytest.mark.parametrize("framing", Framing)
def test_normalize_glyphs_preserves_blank_and_dot(framing):
    inks = np.zeros((2, 50, 70), np.uint8)
    inks[1, 0, 0] = 9
    _, cover = normalize_glyphs(inks, framing, SHAPE)
    for inked in binarize_coverage(cover), equalize_stroke_width(cover):
        assert inked.any(axis=(1, 2)).tolist() == [False, True]
