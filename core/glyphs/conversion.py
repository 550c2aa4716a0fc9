"""Conversion of in-memory images, in any supported container and layout, to ink."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, iter_stacks
from contourmap.core.image.layout import (
    convert_to_gray_image,
    convert_to_gray_stack,
    validate_array,
)
from contourmap.core.image.polarity import convert_to_ink, detect_light_ink

Images = ArrayLike | Image.Image | Sequence[ArrayLike | Image.Image] | GlyphSet
"""One image or several, in any layout of `core.image.layout`."""


def convert_images_to_inks(
    images: Images, layout: str | None = None, invert: bool = False
) -> tuple[InkSequence, bool]:
    """Return the ink of `images`, and whether `images` is a single image.

    `layout` names the axes of an array, and `invert` swaps the detected ink and background.
    Each item of a list of arrays or Pillow images is one image.
    """
    if isinstance(images, GlyphSet):
        return [~ink for ink in images] if invert else images.inks, False
    gray_images, is_single = convert_to_gray_images(images, layout)
    return convert_gray_images_to_inks(gray_images, invert), is_single


def convert_to_gray_images(images: Images, layout: str | None) -> tuple[InkSequence, bool]:
    """Return a stack or a list of grey images, and whether `images` is a single image."""
    if isinstance(images, GlyphSet):
        return images.inks, False
    if isinstance(images, Image.Image):
        return convert_to_gray_image(images)[None], True
    if (items := _get_list_items(images, layout)) is not None:
        return [convert_to_gray_image(item) for item in items], False
    return convert_to_gray_stack(validate_array(cast(ArrayLike, images)), layout)


def _get_list_items(images: object, layout: str | None) -> Sequence[ArrayLike] | None:
    """Return the images of a list or a 1-D object array, or None if it is an array's rows."""
    if isinstance(images, np.ndarray) and images.dtype == object and images.ndim == 1:
        images = list(images)
    if not isinstance(images, Sequence) or isinstance(images, str | bytes):
        return None
    if any(isinstance(item, Image.Image) for item in images):
        return images
    if layout is None and all(getattr(item, "ndim", 0) >= 2 for item in images):
        return images
    has_mixed_sizes = all(isinstance(item, Sequence | np.ndarray) for item in images) and (
        len({(len(item), np.shape(item[:1])[1:]) for item in images}) > 1
    )
    return images if has_mixed_sizes else None


def convert_gray_images_to_inks(
    images: InkSequence, invert: bool = False, prior: float | None = None
) -> InkSequence:
    """Apply `convert_to_ink` to a stack, or to a list of grey images (h, w) of any sizes."""
    if isinstance(images, np.ndarray):
        return convert_to_ink(images, invert, prior)
    inks: dict[int, Ink] = {}
    for indices, stack in iter_stacks(images):
        inks.update(zip(indices.tolist(), convert_to_ink(stack, invert, prior), strict=True))
    return [inks[index] for index in range(len(images))]


def estimate_polarity_prior(images: InkSequence) -> float:
    """Return the log-odds that a grey image like those of `images` has light ink."""
    light_count = sum(int(detect_light_ink(stack).sum()) for _, stack in iter_stacks(images))
    return float(np.log((light_count + 1) / (len(images) - light_count + 1)))
