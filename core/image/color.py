"""Conversion of colour and transparency to one intensity per pixel."""

import numpy as np

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.image.polarity import BORDER_TOLERANCE, MIN_BORDER_AGREEMENT, get_border_pixels

MIN_PALE_BRIGHTNESS = 160 / 255
"""A transparent image whose opaque pixels are all brighter than this is composited on black."""


def needs_black_backdrop(brightness: Array, alpha: Array, white: float) -> bool:
    """Return whether an image with `brightness` (0 to `white`) and `alpha` vanishes on white."""
    opaque = brightness[alpha >= alpha.max() * 0.9]
    return bool(alpha.any() and np.quantile(opaque, 0.001) > MIN_PALE_BRIGHTNESS * white)


def remove_alpha(image: Array) -> Array:
    """Composite (h, w, 2) or (h, w, 4) on white or black. Other images are returned unchanged."""
    if image.shape[2] not in (2, 4):
        return image
    colors, alpha = image[..., :-1], image[..., -1].astype(float)
    if alpha.min() == alpha.max():
        return colors
    white = 255 if image.dtype == np.uint8 else float(image.max())
    backdrop = 0 if needs_black_backdrop(colors.mean(axis=2), alpha, white) else white
    opacity = alpha[..., None] / alpha.max()
    return np.asarray(colors * opacity + backdrop * (1 - opacity))


def project_to_grayscale(image: Array) -> FloatArray:
    """Project `image` (h, w, channels) onto the principal axis of its colours.

    Unlike luminance, this separates red from an equally bright green.
    """
    colors = remove_alpha(image)
    pixels = colors.reshape(-1, colors.shape[-1]).astype(float)
    centered = pixels - pixels.mean(axis=0)
    axis = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    intensities: FloatArray = (pixels * np.copysign(1, axis.sum()) * axis).sum(axis=1)
    return intensities.reshape(colors.shape[:2])


def reduce_channels(image: Array) -> Array:
    """Return a grey image (h, w) in which ink of every colour in `image` (h, w, c) is visible.

    With a uniform border this is the distance from the border's colour, because a projection
    can cancel one ink colour against another.
    """
    colors = remove_alpha(image)
    if (colors == colors[..., :1]).all():
        return colors[..., 0]
    planes = np.moveaxis(colors, 2, 0).astype(np.float32)
    background = np.median(get_border_pixels(planes), axis=1)
    distances: Array = np.abs(planes - background[:, None, None]).max(axis=0)
    is_background = get_border_pixels(distances) <= BORDER_TOLERANCE * distances.max()
    if is_background.mean() > MIN_BORDER_AGREEMENT:
        return distances
    return project_to_grayscale(colors)
