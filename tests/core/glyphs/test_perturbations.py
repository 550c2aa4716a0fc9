import numpy as np
import pytest
from scipy import ndimage

from contourmap.core.errors import InputError
from contourmap.core.glyphs.pens import draw_strokes
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph

L_GLYPH = draw_strokes([np.array([[35, 15], [35, 110], [95, 110]])], (128, 128), 14)


def apply_perturbation(perturbation, strength=1.0, ink=L_GLYPH):
    return perturb_glyph(ink, perturbation, strength, np.random.default_rng(0))


def count_components(mask):
    return ndimage.label(mask)[1]


@pytest.mark.parametrize("perturbation", Perturbation)
def test_perturb_glyph_change_increases_with_strength(perturbation):
    changes = [
        np.abs(apply_perturbation(perturbation, s) - L_GLYPH.astype(int)).mean()
        for s in (0, 0.05, 0.8)
    ]
    assert 0 == changes[0] < changes[1] < changes[2]
    assert (apply_perturbation(perturbation) == apply_perturbation(perturbation)).all()


@pytest.mark.parametrize("perturbation", Perturbation)
@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (16, 16)])
@pytest.mark.parametrize("value", [0, 1, 255])
def test_perturb_glyph_preserves_shape_of_degenerate_images(perturbation, shape, value):
    changed = apply_perturbation(perturbation, 1, np.full(shape, value, np.uint8))
    assert (changed.shape, changed.dtype) == (shape, np.uint8)


def test_perturb_glyph_changes_topology_and_area():
    assert count_components(apply_perturbation(Perturbation.OUTLINE) < 128) == 2
    assert count_components(apply_perturbation(Perturbation.SHADOW) < 128) == 2
    assert count_components(apply_perturbation(Perturbation.INLINE) > 127) == 2
    assert count_components(apply_perturbation(Perturbation.DOTS) > 127) >= 6
    assert count_components(apply_perturbation(Perturbation.STRIPES) > 127) >= 10
    assert count_components(apply_perturbation(Perturbation.STENCIL) > 127) >= 3
    assert (apply_perturbation(Perturbation.NEGATIVE) == 255 - L_GLYPH).all()
    assert np.mean(
        (apply_perturbation(Perturbation.NOISE) > 127) != (L_GLYPH > 127)
    ) == pytest.approx(0.3, abs=0.03)
    assert apply_perturbation(Perturbation.BOLD).sum() > 2 * L_GLYPH.sum()
    assert apply_perturbation(Perturbation.SIZE, 0.25).sum() == pytest.approx(
        L_GLYPH.sum() / 4, rel=0.03
    )


def test_full_rotation_is_90_degrees_clockwise():
    actual_slices, expected_slices = (
        ndimage.find_objects((ink > 127) * 1)
        for ink in (apply_perturbation(Perturbation.TURN), L_GLYPH)
    )
    actual, expected = (
        apply_perturbation(Perturbation.TURN)[actual_slices[0]],
        np.rot90(L_GLYPH[expected_slices[0]], -1),
    )
    rows, columns = np.minimum(actual.shape, expected.shape)
    assert np.mean((actual[:rows, :columns] > 127) == (expected[:rows, :columns] > 127)) > 0.95


@pytest.mark.parametrize("strength", [-0.1, 1.1, float("nan")])
def test_perturb_glyph_rejects_strength_out_of_range(strength):
    with pytest.raises(InputError, match="from 0 to 1"):
        apply_perturbation(Perturbation.DOTS, strength)
