"""Ink extraction from a page: panel, background, ruled lines, clutter, pale marks, contrast.

None of this is from the papers, which start from clean glyphs. The thresholds were chosen on
synthetic scenes, font glyphs and two photographs.
"""

import math
from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import ImageArray, Ink, Mask
from contourmap.core.errors import InputError
from contourmap.core.image.morphology import (
    Components,
    dilate_mask_square,
    find_bounding_slices,
    find_components,
    label_components,
)
from contourmap.core.image.orientation import orient_image
from contourmap.core.preprocessing.background import (
    MIN_PHOTO_SIZE_PX,
    Foreground,
    extract_foreground,
)
from contourmap.core.preprocessing.clutter import MAX_DUST_SIZE_PX, find_clutter
from contourmap.core.preprocessing.faint_marks import amplify_pale_characters, remove_faint_marks
from contourmap.core.preprocessing.panel import isolate_panel
from contourmap.core.preprocessing.ruling import remove_ruled_lines

CropBox = tuple[float, float, float, float]
"""(left, top, right, bottom), in fractions of an image's width and height."""

FULL_CROP: CropBox = (0.0, 0.0, 1.0, 1.0)

DEFAULT_THRESHOLD = 0.5
"""The edge of a stroke, as a fraction of full strength."""
DETECTION_THRESHOLD = 0.12
"""Marks below this fraction of full strength are background."""


@dataclass(frozen=True)
class Adjustment:
    """The user's overrides of ink extraction. The defaults are automatic."""

    crop: CropBox = FULL_CROP
    invert: bool = False
    """Whether to swap the detected ink and background."""
    threshold: float | None = None
    """The least strength of ink, from 0 (any mark) to 1 (only the strongest)."""
    rotation: float = 0
    """In degrees, counter-clockwise. It is applied after `crop` and `transpose`."""
    transpose: bool = False
    """Whether rows and columns are swapped."""

    def __post_init__(self) -> None:
        left, top, right, bottom = self.crop
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise InputError(f"crop {self.crop}: expected left < right and top < bottom in 0 to 1")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"threshold {self.threshold}: expected a number from 0 to 1")
        if not math.isfinite(self.rotation):
            raise InputError(f"rotation {self.rotation}: expected a finite number of degrees")


DEFAULT_ADJUSTMENT = Adjustment()


def convert_crop_to_pixels(crop: CropBox, width: int, height: int) -> tuple[int, int, int, int]:
    """Return `crop` in whole pixels, with a width and a height of at least 1."""
    left, top = min(round(crop[0] * width), width - 1), min(round(crop[1] * height), height - 1)
    return left, top, max(round(crop[2] * width), left + 1), max(round(crop[3] * height), top + 1)


def extract_ink(image: ImageArray, adjustment: Adjustment = DEFAULT_ADJUSTMENT) -> Ink:
    """Return the ink of a grey or RGB `image`, after the crop and rotation of `adjustment`.

    A clean image is unchanged except for its polarity and contrast. A blank page gives zeros.
    """
    left, top, right, bottom = convert_crop_to_pixels(adjustment.crop, *image.shape[1::-1])
    image = image[top:bottom, left:right]
    foreground = extract_foreground(
        image if adjustment.invert else isolate_panel(image), adjustment.invert
    )
    ink = _clean_foreground(foreground, adjustment.threshold)
    return orient_image(ink, adjustment.rotation, adjustment.transpose)


def _clean_foreground(foreground: Foreground, user_threshold: float | None) -> Ink:
    strength, noise_level = foreground.strength, foreground.noise_level
    if not strength.any():
        return strength
    is_rendered, is_automatic = noise_level == 0, user_threshold is None
    threshold = DEFAULT_THRESHOLD if user_threshold is None else min(user_threshold, 0.98)

    # Sets have thousands of small images, most with one component and so nothing to remove.
    is_small = is_rendered and max(strength.shape) < MIN_PHOTO_SIZE_PX
    if is_small and label_components(strength > 0)[1] == 1:
        return _stretch_contrast(strength, noise_level, threshold)

    def find_marks(ratio: float) -> Components:
        full_strength = _estimate_full_strength(strength, noise_level)
        return find_components(_apply_threshold(strength, noise_level, ratio * full_strength))

    detection_level = DETECTION_THRESHOLD * float(strength.max())
    is_marked = _apply_threshold(strength, noise_level, detection_level)
    strength = remove_ruled_lines(strength, is_marked, is_rendered)
    if strength is not foreground.strength and not is_rendered:
        noise_level = max(noise_level, detection_level)  # JPEG ringing remains beside the lines

    # Dust or a table's edge can be darker than pencil, so clutter is first sought in faint marks.
    components = find_marks(min(2 * DETECTION_THRESHOLD, threshold))
    if is_automatic and _is_noise(components, strength, noise_level):
        return np.zeros_like(strength)
    if (clutter := find_clutter(components, is_rendered)).any():
        strength = _remove_components(strength, components, clutter)
    if is_automatic and strength.any():
        full_strength = _estimate_full_strength(strength, noise_level)
        components = find_marks(DETECTION_THRESHOLD * (1 if is_rendered else 1.5))
        strength = amplify_pale_characters(strength, components, full_strength, noise_level)
    if clutter.any() or not is_rendered:
        components = find_marks(min(2 * DETECTION_THRESHOLD, threshold))
        strength = strength * dilate_mask_square(components.label_image > 0, 2)

    components = find_marks(threshold)
    if is_automatic and _is_noise(components, strength, noise_level):
        return np.zeros_like(strength)
    if (clutter := find_clutter(components, is_rendered)).any():
        strength = _remove_components(strength, components, clutter)
    return remove_faint_marks(_stretch_contrast(strength, noise_level, threshold))


def _remove_components(strength: Ink, components: Components, selected: Mask) -> Ink:
    """Remove the `selected` components with their anti-aliased edges."""
    removed, kept = (
        dilate_mask_square(components.create_mask(mask), 2) for mask in (selected, ~selected)
    )
    return strength * (kept | ~removed)


def _apply_threshold(strength: Ink, noise_level: float, threshold: float) -> Mask:
    return strength > int(max(noise_level, threshold))  # a float would convert the whole image


def _is_noise(components: Components, strength: Ink, noise_level: float) -> bool:
    """Return whether all marks are near `noise_level` and none is shaped like a stroke."""
    peak = int(strength.max())
    if peak < 1.8 * noise_level:
        return True
    if len(components) < 30 or peak > 3.5 * noise_level:
        return False
    strongest = find_components(strength > 0.7 * peak)
    return bool(np.median(strongest.areas) < 6 and strongest.sizes.max() < 16)


def _estimate_full_strength(strength: Ink, noise_level: float) -> float:
    """Return the peak strength or, in a noisy image, that of a typical stroke."""
    peak = int(strength.max())
    marked = strength[_apply_threshold(strength, noise_level, peak / 4)]
    strong = marked[marked > peak // 2]
    if not strong.size:
        return peak
    is_rare = strong.size < 0.1 * marked.size
    if is_rare and find_components(strength > peak // 2).sizes.max() <= MAX_DUST_SIZE_PX:
        return float(np.quantile(marked, 0.75))  # the peak is dust on a pale stroke
    return float(np.quantile(strong, 0.75)) if noise_level else peak


def _stretch_contrast(strength: Ink, noise_level: float, threshold: float) -> Ink:
    """Map the noise to 0, `threshold` times full strength to 127.5, and full strength to 255."""
    full_strength = _estimate_full_strength(strength, noise_level)
    if full_strength <= noise_level:
        return np.zeros_like(strength)
    middle = max(threshold * full_strength, min(noise_level, full_strength / 2), 0.5)
    low = max(min(noise_level, middle / 2), 2 * middle - full_strength)
    high = min(2 * middle, full_strength)
    lookup_table = np.rint(np.interp(np.arange(256), (low, middle, high), (0, 127.5, 255)))
    ink, box = np.zeros_like(strength), find_bounding_slices(strength > 0)
    ink[box] = lookup_table.astype(np.uint8).take(strength[box])
    return ink
