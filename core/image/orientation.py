"""Rotation and transposition of an image, as requested by the user."""

import numpy as np
from PIL import Image

from contourmap.core.arrays import ImageArray
from contourmap.core.image.polarity import get_border_pixels


def orient_image(image: ImageArray, rotation: float = 0, transpose: bool = False) -> ImageArray:
    """Transpose a uint8 `image` of shape (h, w) or (h, w, 3), then rotate it.

    `rotation` is in degrees, counter-clockwise. Multiples of 90 are exact. Any other angle enlarges
    the image so that nothing is clipped, and fills the corners with the median of the border.
    """
    if transpose:
        image = image.swapaxes(0, 1)
    quarter_turn_count, remainder = divmod(rotation, 90)
    if not remainder:
        return np.ascontiguousarray(np.rot90(image, int(quarter_turn_count)))
    border = get_border_pixels(np.moveaxis(np.atleast_3d(image), 2, 0))
    fill_color = tuple(np.median(border, axis=1).astype(int).tolist())
    return np.asarray(
        Image.fromarray(image).rotate(
            rotation, Image.Resampling.BICUBIC, expand=True, fillcolor=fill_color
        )
    )
