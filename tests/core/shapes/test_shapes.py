from itertools import pairwise

import numpy as np
import pytest
from skimage.measure import label

from contourmap.core.errors import InputError
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.letters import LETTERS
from contourmap.core.shapes.morph import morph_glyphs
from contourmap.core.shapes.solid import VIEWPORT_HALF_SIZE, Solid, View, compute_visible_surface

FAMILIES = pytest.mark.parametrize("family", [ANIMALS, LETTERS], ids=lambda family: family.name)


@pytest.mark.parametrize("turn", [0, 40, 80, 90, 200, 265])
def test_limb_is_union_of_spheres(turn):
    solid, view = Solid.from_chains([([(0, 0, 0, 0.5), (1, 0.1, 0, 0.15)], 1)]), View(turn, 5)
    axis = ((np.arange(48) + 0.5) / 24 - 1) * VIEWPORT_HALF_SIZE
    front = np.full((48, 48), -np.inf)
    for ball in np.linspace(*solid.limbs[0], 1000):
        x, y, z = view.get_rotation_matrix() @ ball[:3]
        squared = ball[3] ** 2 - (axis - x) ** 2 - (-axis[:, None] - y) ** 2
        front = np.maximum(front, np.where(squared > 0, z + np.sqrt(squared.clip(0)), -np.inf))
    seen = compute_visible_surface(solid, view, 48)
    assert seen.pixel_indices.tolist() == np.flatnonzero(np.isfinite(front)).tolist()
    assert seen.z_values == pytest.approx(front.flat[seen.pixel_indices], abs=2e-3)


@FAMILIES
def test_random_shape_is_connected_and_unclipped(family):
    rng = np.random.default_rng(0)
    extremes = rng.choice([-1, 1], (20, len(family.parameters)))
    for shape in [*extremes, *family.examples.values()]:
        picture = family.pictures(shape, family.views(1, rng), 200)[0]
        assert picture.sum() == picture[1:-1, 1:-1].sum()
        assert np.bincount(label(picture > 0).ravel())[1:].max() > 0.99 * (picture > 0).sum()


@FAMILIES
def test_each_parameter_changes_preview(family):
    for change in np.eye(len(family.parameters)):
        assert (
            family.render_preview(change, size=64) != family.render_preview(-change, size=64)
        ).any()


def test_light_direction_preserves_silhouette():
    left, right = (
        ANIMALS.render_preview(ANIMALS.examples["pig"], View(light_angle=a), 64) for a in (180, 0)
    )
    assert (left[..., 3] == right[..., 3]).all()
    assert left[:, :24, 0].sum() > right[:, :24, 0].sum()


def test_parameter_plane_axes_are_orthogonal_and_equal():
    spreads = [parameter.spread for parameter in ANIMALS.parameters]
    axes = ANIMALS.sample_plane(np.random.default_rng(0)) / spreads
    assert axes @ axes.T == pytest.approx(np.eye(2) * len(spreads) / 2)


def test_ink_travels_instead_of_fading():
    high = np.zeros((108, 108), np.uint8)
    high[:, :10] = high[:10] = 255
    frames = morph_glyphs(high, high[::-1], 3)
    bars = [np.flatnonzero(frame[:, 45] > 127) for frame in frames]
    assert [bar.mean() for bar in bars] == pytest.approx([7, 31.5, 56], abs=2)
    assert all(np.ptp(bar) < 9 for bar in bars)


def test_morph_rejects_blank_glyph():
    with pytest.raises(InputError, match="blank"):
        morph_glyphs(np.zeros((9, 9), np.uint8), np.eye(9, dtype=np.uint8), 3)


@pytest.mark.filterwarnings("error")
def test_morph_across_full_image_does_not_overflow():
    rising = np.zeros((200, 200), np.uint8)
    rising[:20, :20] = rising[-2:, -2:] = 255
    assert morph_glyphs(rising, rising[::-1, ::-1], 5).any(axis=(1, 2)).all()


def test_most_morphs_of_digits_stay_in_one_piece():
    digits = load_builtin_glyphs("digits")
    normal = [digits.inks[digits.labels.index(digit)] for digit in "0123456789"]
    frames = [frame for a, b in pairwise(normal) for frame in morph_glyphs(a, b, 5)[1:-1]]
    assert np.mean([label(frame > 127).max() == 1 for frame in frames]) > 0.7
