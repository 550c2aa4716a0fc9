"""Background subtraction: each pixel's contrast with the paper, for any colour and lighting.

There are three background models. A uniform border gives one colour. A tight crop has two
intensities, and `detect_light_ink` selects one. Otherwise the background varies, and a
morphological closing estimates it at each pixel.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.ndimage import binary_fill_holes, gaussian_filter, uniform_filter

from contourmap.core.arrays import Array, ImageArray, Ink, Mask
from contourmap.core.image.morphology import dilate_mask_square, find_components
from contourmap.core.image.polarity import (
    CLEAR_MARGIN_AGREEMENT,
    detect_light_ink,
    get_border_pixels,
    is_bare_stem,
)

INTENSITY_TOLERANCE = 0.12
"""Intensities that differ by less than this fraction of the image's contrast are equal."""
MIN_CONTRAST = 7
"""In levels of 255. JPEG artefacts on a blank page are slightly weaker."""
MIN_PHOTO_SIZE_PX = 48
"""In a smaller image, anti-aliased edges cannot be distinguished from noise or shading."""
SAMPLE_SIZE_PX = 160
MIN_SIGNAL_TO_NOISE = 6.5
"""In standard deviations. A million pixels of Gaussian noise reach about 5."""
NOISE_QUANTILE, NOISE_QUANTILE_SIGMAS = 0.4, 0.74
"""In Gaussian noise, 40% of the differences between neighbours are below 0.74 sigma."""
MAX_STROKE_WIDTH_RATIO = 0.3
"""Relative to the image's longer side. Wider dark regions are shadows."""
MAX_TABLE_BRIGHTNESS_RATIO = 0.3
"""Background that is darker than this fraction of the paper is outside the page."""
MIN_TABLE_TEXTURE_RATIO, TEXTURE_WINDOW_PX = 2, 7
MAX_SCRATCH_RADIUS_PX = 2
DARK_INK_PRIOR = 2
"""The odds of dark ink over light ink under uneven lighting."""
LUMA_WEIGHTS = (0.3, 0.59, 0.11)
"""ITU-R BT.601."""

Planes = NDArray[np.uint8]
"""An image with its channels first: (1 or 3, h, w)."""


@dataclass(frozen=True, eq=False)
class Foreground:
    strength: Ink
    """(h, w): each pixel's contrast with the background, on any scale up to 255."""
    noise_level: float = 0
    """The strength that blank paper reaches. It is 0 in a rendered image."""


def extract_foreground(image: ImageArray, invert: bool = False) -> Foreground:
    """Subtract the background of a grey or RGB `image`. `invert` swaps ink and background."""
    planes = np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), 2, 0))
    if _is_single_stroke(planes) and not invert:
        return Foreground(~planes.max(axis=0))
    if is_bare_stem(image.shape) and np.ptp(planes, axis=(1, 2)).any() and not invert:
        return Foreground(np.full(image.shape[:2], 255, np.uint8))
    contrast = int(np.ptp(planes, axis=(1, 2)).max())
    if contrast < MIN_CONTRAST and not (contrast and _is_binary_mask(planes)):
        return Foreground(np.zeros(planes.shape[1:], np.uint8))
    is_large = min(planes.shape[1:]) >= MIN_PHOTO_SIZE_PX
    if is_large and _estimate_noise(planes) > contrast / 25:
        planes = np.rint(gaussian_filter(planes.astype(np.float32), (0, 1, 1))).astype(np.uint8)
    foreground = _subtract_border_color(planes, contrast)
    if foreground and not (is_large and _is_page_on_table(foreground, planes)):
        strength = foreground.strength
        return Foreground(strength.max() - strength if invert else strength, foreground.noise_level)
    gray = _project_on_edge_color(planes)
    if not is_large or (not foreground and _is_tight_crop(gray)):
        return _subtract_modal_intensity(gray, invert)
    return _subtract_local_background(gray, invert)


def _subsample_pixels(image: Array) -> Array:
    """Return an evenly spaced subset of the pixels of (..., h, w), for statistics."""
    step = max(1, min(image.shape[-2:]) // SAMPLE_SIZE_PX)
    return image[..., ::step, ::step]


def _estimate_noise(planes: Planes) -> float:
    """Return the noise's standard deviation, from the smaller differences between neighbours."""
    rows = planes[:, :: max(1, planes.shape[1] // 32)].astype(np.int16)
    steps = np.abs(np.diff(rows))
    return float(np.quantile(steps, NOISE_QUANTILE)) / NOISE_QUANTILE_SIGMAS if steps.size else 0


def _is_single_stroke(planes: Planes) -> bool:
    """Return whether the image is a dark I or 1, cropped so tightly that it has no background."""
    _, height, width = planes.shape
    if height < 3 * max(width, 2):
        return False
    if width > 2 and planes[:, 1:-1, 1:-1].max() < 64:
        return True
    gray = planes.max(axis=0)  # up to 4 px wide, a stroke is mostly anti-aliased edge
    return width <= 4 and bool(gray.min(axis=1).max() < 128 and gray.mean() < 128)


def _is_binary_mask(planes: Planes) -> bool:
    """Return whether the image has two values in solid regions, as masks saved as 0 and 1 do."""
    has_two_values = len(np.unique(planes)) <= 2 * len(planes)
    return has_two_values and planes.min() == 0 and not _estimate_noise(planes)


def _subtract_border_color(planes: Planes, contrast: int) -> Foreground | None:
    """Return each pixel's distance from the border's colour, or None if the background varies."""
    border = get_border_pixels(planes)
    color = np.median(border, axis=1).astype(np.uint8)[:, None, None]
    border_distances = np.sort(np.abs(border - color[..., 0].astype(np.int16)).max(axis=0))
    spread = int(border_distances[int(CLEAR_MARGIN_AGREEMENT * len(border_distances))])
    if spread > INTENSITY_TOLERANCE * contrast:
        return None
    brightest = np.maximum(planes, color)
    lighter, darker = (brightest - color).max(axis=0), (brightest - planes).max(axis=0)
    strength = np.maximum(lighter, darker)
    sample = _subsample_pixels(strength)
    # In a rendered image, the spread is the anti-aliasing of a stroke that touches the border.
    if not spread or (np.mean(border_distances == 0) > 0.75 and np.mean(sample > 127) > 0.1):
        return Foreground(strength)
    if min(strength.shape) < MIN_PHOTO_SIZE_PX:
        return Foreground(strength, 2 * spread)
    if np.mean((sample > 2 * spread + 4) & (sample < 0.6 * strength.max())) > 0.05:
        return None  # a shadow or a highlight inside a uniform border
    # Ink on a photographed surface has one polarity. The other is scratches and reflections.
    return Foreground(lighter if _is_stronger(lighter, darker) else darker, 2 * spread)


def _is_stronger(first: Array, second: Array) -> bool:
    """Compare two strength images by their third moments, which noise barely affects."""
    first_moment, second_moment = (
        np.sum(_subsample_pixels(strength).astype(np.float32) ** 3) for strength in (first, second)
    )
    return bool(first_moment > second_moment)


def _is_page_on_table(foreground: Foreground, planes: Planes) -> bool:
    """Return whether `foreground` is a light, nearly solid rectangle with writing on it."""
    mask = _subsample_pixels(foreground.strength) > foreground.strength.max() // 2
    if mask.mean() < 0.2:
        return False
    if _subsample_pixels(planes)[:, mask].mean() < get_border_pixels(planes).mean():
        return False
    filled = np.asarray(binary_fill_holes(mask))
    box_fill_ratio = filled.sum() / (filled.any(axis=0).sum() * filled.any(axis=1).sum())
    hole_ratio, size = 1 - mask.sum() / filled.sum(), min(planes.shape[1:])
    if filled.mean() > 0.85 and box_fill_ratio > 0.98 and size >= 64:  # a thin dark frame
        return bool(0 < hole_ratio < 0.3)
    if not foreground.noise_level:  # stricter, since it may be a very bold white O
        return bool(0 < hole_ratio < 0.1 and box_fill_ratio > 0.9 and size > 256)
    return bool(hole_ratio < 0.25 and box_fill_ratio > 0.7 and size > 128)


def _project_on_edge_color(planes: Planes) -> ImageArray:
    """Project onto the colour axis with the sharpest edges, which ignores smooth colour casts."""
    if len(planes) == 1:
        return np.asarray(planes[0])
    sample = np.ascontiguousarray(_subsample_pixels(planes), np.float32)
    steps = np.hstack([np.diff(sample, axis=axis).reshape(3, -1) for axis in (1, 2)])
    axis = np.linalg.eigh((steps * (steps**2).sum(axis=0)) @ steps.T)[1][:, -1]
    axis *= np.sign(axis @ LUMA_WEIGHTS) or 1
    weights = (np.abs(axis) / np.abs(axis).sum() * 256).astype(np.uint16)
    gray = np.full(planes.shape[1:], 128, np.uint16)  # 8.8 fixed point, for speed
    for weight, sign, plane in zip(weights, axis, planes, strict=True):
        gray += weight * (plane if sign > 0 else ~plane)
    return (gray >> 8).astype(np.uint8)


def _is_tight_crop(gray: ImageArray) -> bool:
    """Return whether the image is one or more glyphs that extend to its sides, in even light."""
    sample = _subsample_pixels(gray).astype(np.float32)
    low, high = float(sample.min()), float(sample.max())
    is_light = sample > (low + high) / 2
    if not 0 < get_border_pixels(is_light).mean() < 1:
        return False
    dark, light = np.median(sample[~is_light]), np.median(sample[is_light])
    deviations = np.abs(sample - np.where(is_light, light, dark))
    exact_ratio = np.mean(deviations == 0)
    if exact_ratio < 0.3 and not 0.15 < is_light.mean() < 0.85:  # thin strokes suit the top-hat
        return False
    # In a photograph, a large light region that touches every side is the page.
    may_be_light = exact_ratio > 0.3 or is_light.mean() < 0.45
    spans_image = _is_spanning(~is_light) or (may_be_light and _is_spanning(is_light))
    is_bimodal = np.mean(deviations < INTENSITY_TOLERANCE * (light - dark)) > 0.5
    has_contrast = light - dark > 0.7 * (high - low)
    return bool(has_contrast and (exact_ratio > 0.9 or (spans_image and is_bimodal)))


def _is_spanning(mask: Mask) -> bool:
    """Return whether `mask` touches all four sides, and is not just the surroundings of a page."""
    if not all(side.any() for side in (mask[:2], mask[-2:], mask[:, :2], mask[:, -2:])):
        return False
    components = find_components(mask)
    is_outer = ~components.is_central & ~components.is_interior
    is_writing = components.is_interior & (components.sizes > 0.03 * max(mask.shape))
    outer_size = components.sizes[is_outer].max(initial=0)
    return not (is_writing.any() and outer_size > 3 * components.sizes[is_writing].max())


def _subtract_modal_intensity(gray: ImageArray, invert: bool) -> Foreground:
    """Subtract the median of the lighter or the darker half of the intensity range."""
    values = gray if detect_light_ink(gray[None])[0] != invert else ~gray
    sample = _subsample_pixels(values)
    background = sample[sample <= (int(sample.min()) + int(sample.max())) // 2]
    level = np.uint8(np.median(background))
    noise_level = 3 * float(np.median(np.abs(background - float(level))))
    if min(gray.shape) < MIN_PHOTO_SIZE_PX:  # the spread is anti-aliasing
        level, noise_level = values.min(), 0
    return Foreground(np.maximum(values, level) - level, noise_level)


def _subtract_local_background(gray: ImageArray, invert: bool) -> Foreground:
    """Apply a top-hat transform, corrected for the lighting and restricted to the page."""
    is_light_ink = _is_stronger(*_compute_top_hats(gray)) != invert
    values = ~gray if is_light_ink else gray
    background = _estimate_background(values)
    strength = (np.maximum(background, values) - values).astype(np.float32)
    is_table = _find_table(background, strength)
    if not is_light_ink:  # ink absorbs a fraction of the light, so its contrast is lower in shade
        strength *= np.float32(background.max()) / np.maximum(background, background.max() // 2 + 1)
    # A closing follows the peaks of the noise, so blank paper has a positive strength.
    sample = _subsample_pixels(strength)[~_subsample_pixels(is_table)]
    low, offset = np.quantile(sample, (0.1, NOISE_QUANTILE)).tolist()
    sigma = max(offset - low, 0.5)
    strength -= offset
    strength[is_table] = 0
    if strength.max() < max(MIN_SIGNAL_TO_NOISE * sigma, MIN_CONTRAST):
        strength[:] = 0
    return Foreground(strength.clip(0, 255).astype(np.uint8), 3 * sigma)


def _estimate_background(values: ImageArray) -> ImageArray:
    """Close `values` with the least radius that removes the strokes, so that shadows remain."""
    # A closing would bridge light scratches, so those are removed first.
    opened = ~close_grayscale(~values, MAX_SCRATCH_RADIUS_PX)
    peaks = values - opened
    min_peak = max(MIN_CONTRAST, 4 * int(np.quantile(_subsample_pixels(peaks), 0.75)))
    smoothed = np.where(peaks > min_peak, opened, values)
    radius = max(2, round(max(values.shape) * MAX_STROKE_WIDTH_RATIO / 2))
    background = close_grayscale(smoothed, radius)
    depth = background - smoothed
    weighted_depth = depth * _create_center_weights(values.shape)
    is_stroke = weighted_depth > 0.7 * weighted_depth.max()
    for divisor in (8, 4, 2) if radius >= 16 and is_stroke.any() else ():
        closed = close_grayscale(smoothed, radius // divisor)
        if np.mean(closed[is_stroke] - smoothed[is_stroke] > 0.45 * depth[is_stroke]) > 0.98:
            return closed
    return background


def _create_center_weights(shape: tuple[int, ...]) -> Array:
    """Return a window that tapers to 0 at the border, where the edges of a page are."""
    rows, columns = (np.minimum(2 * np.hanning(size), 1).astype(np.float32) for size in shape)
    return np.outer(rows, columns)


def _find_table(background: ImageArray, strength: Array) -> Mask:
    """Return the regions at the border that are far darker than the paper, or dark and textured."""
    step = max(1, min(background.shape) // SAMPLE_SIZE_PX)
    brightness, texture = background[::step, ::step].astype(float), strength[::step, ::step]
    is_paper = brightness >= np.quantile(brightness, 0.8)
    brightness /= max(np.median(brightness[is_paper]), 1)
    is_strong = texture > MIN_TABLE_TEXTURE_RATIO * (np.median(texture[is_paper]) + 1)
    is_textured = uniform_filter(is_strong.astype(np.float32), TEXTURE_WINDOW_PX) > 0.5
    regions = find_components(
        (brightness < MAX_TABLE_BRIGHTNESS_RATIO) | (is_textured & (brightness < 0.9))
    )
    is_table = dilate_mask_square(regions.create_mask(~regions.is_interior), 2) & ~is_paper
    height, width = background.shape
    return np.asarray(is_table.repeat(step, axis=0).repeat(step, axis=1)[:height, :width])


def _compute_top_hats(gray: ImageArray) -> tuple[Array, Array]:
    """Return the white and the black top-hat of a thumbnail, weighted towards central edges."""
    step = max(1, min(max(gray.shape) // 200, min(gray.shape) // 2))
    small = np.ascontiguousarray(gray[::step, ::step])
    max_radius = max(2, round(max(small.shape) * MAX_STROKE_WIDTH_RATIO / 4))
    # The corners of a page and the counters of a bold glyph are narrow too, but they are paper.
    paper = int(max(np.median(small), np.median(get_border_pixels(small))))
    values = small.astype(np.float32)
    white, black = np.zeros((2, *small.shape), np.float32)
    for radius in (2, max_radius):  # the large one merges dense text with a nearby table
        # Both alternating filters remove strokes of either polarity. They differ between strokes.
        close_open = ~close_grayscale(~close_grayscale(small, radius), radius)
        open_close = close_grayscale(~close_grayscale(~small, radius), radius)
        white = np.maximum(white, values - np.maximum(close_open, open_close).clip(paper))
        black = np.maximum(black, np.minimum(close_open, open_close) - values)
    sharpness = (
        close_grayscale(small, 1) - ~close_grayscale(~small, 1) + np.hypot(*np.gradient(values))
    )
    weights = sharpness * _create_center_weights(small.shape) ** 2
    return np.cbrt(white**2 * weights), np.cbrt(DARK_INK_PRIOR * black**2 * weights)


def close_grayscale(image: ImageArray, radius: int) -> ImageArray:
    """Return the grey closing of `image` by a square, with the border replicated.

    It equals `scipy.ndimage.grey_closing` of the padded image, and is ten times faster.
    """
    closed = np.pad(image, 2 * radius, mode="edge")
    for extremum in (np.maximum, np.minimum):
        for _ in range(2):
            window = 1
            while (step := min(window, 2 * radius + 1 - window)) > 0:
                closed = extremum(closed[step:], closed[:-step])
                window += step
            closed = closed.T
    return closed
