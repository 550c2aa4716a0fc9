import numpy as np
import pytest

from contourmap.core.contour.convolution import IncrementalConvolver
from contourmap.core.contour.gravity import Gravity


@pytest.mark.parametrize("gravity", [Gravity(), Gravity(12, 0), Gravity(4, 10)])
def test_incremental_sums_match_recomputation(gravity):
    random, shape = np.random.default_rng(0), (50, 64)
    tally, mass = IncrementalConvolver(gravity, shape), np.zeros(shape)
    down, right = np.indices(shape)
    blots = [(*random.integers(0, 42, 2), *random.integers(2, 9, 2)) for _ in range(6)]
    for tone in (1, 0.4, 0):
        for top, left, height, width in blots:
            mass = mass.copy()
            mass[top : top + height, left : left + width] = tone
            true = np.zeros((5, *shape))
            for row, column in np.argwhere(mass):
                true += mass[row, column] * gravity.compute_terms(row - down, column - right)
            assert (np.abs(tally.compute_sums(mass) - true) <= 0.01 * true[0]).all()
