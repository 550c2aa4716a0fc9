import numpy as np

from contourmap.core import distances, encode
from contourmap.core.glyphs.augmentation import AugmentedImages
from tests.support.reference_field import make_blob_mask

INKS = [
    make_blob_mask(seed).repeat(seed + 1, 0).repeat(seed + 1, 1) * np.uint8(255)
    for seed in range(4)
]
SOURCES, VARIANTS = np.divmod(np.arange(40), 10)


def test_variant_zero_is_unchanged_and_other_variants_differ():
    views = AugmentedImages(INKS, SOURCES, VARIANTS)
    assert views[10] is INKS[1]
    assert len({views[index].tobytes() for index in range(40)}) == 40


def test_view_is_independent_of_other_views():
    views = AugmentedImages(INKS, SOURCES, VARIANTS)
    for index in 25, 3, 26, 39:
        alone = AugmentedImages(INKS, SOURCES[[index]], VARIANTS[[index]])[0]
        np.testing.assert_array_equal(views[index], alone)


def test_views_stay_nearest_to_their_own_glyph():
    views = AugmentedImages(INKS, SOURCES, VARIANTS)
    nearest = distances(encode([views[n] for n in range(40)]), encode(INKS)).argmin(axis=1)
    assert (nearest == SOURCES).mean() > 0.9


def test_augmentation_handles_degenerate_images():
    inks = [
        np.zeros((5, 5), np.uint8),
        np.full((1, 1), 255, np.uint8),
        np.full((1, 900), 255, np.uint8),
    ]
    views = AugmentedImages(inks, np.arange(3), np.ones(3, int))
    assert [bool(views[index].any()) for index in range(3)] == [False, True, True]
