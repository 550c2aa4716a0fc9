"""The arrangement of a sensor array's samples in rows and columns."""

import numpy as np

from contourmap.core.arrays import Array
from contourmap.core.contour.sensors import SensorArray


def get_regular_grid_shape(sensors: SensorArray) -> tuple[int, int] | None:
    """Return the rows and columns of samples, or None for an irregular array."""
    encoding = sensors.encoding
    for shape in ((encoding.rows, encoding.columns), encoding.shape):
        if shape[0] * shape[1] == len(sensors.sample_positions) and not encoding.irregular:
            return shape
    return None


def get_tile_grid_shape(sensors: SensorArray) -> tuple[int, int]:
    """Return the rows and columns of tiles. An irregular array has one tile per frame pixel."""
    return get_regular_grid_shape(sensors) or sensors.encoding.shape


def arrange_in_tiles(values: Array, sensors: SensorArray) -> Array:
    """Arrange per-sample `values` (s, k) as (rows, columns, k). A tile with no sample holds 0."""
    if grid_shape := get_regular_grid_shape(sensors):
        return values.reshape(*grid_shape, -1)
    tiles = np.zeros((*sensors.encoding.shape, values.shape[1]), values.dtype)
    tiles[*sensors.sample_positions.T] = values
    return tiles
