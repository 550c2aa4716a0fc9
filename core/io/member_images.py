"""Ink of the image members of a set. Small, clean images are converted in stacks, for speed."""

from collections.abc import Iterator
from itertools import batched, islice
from pathlib import Path

import numpy as np
lazy from scipy import ndimage

from contourmap.core.arrays import ImageArray, Ink, Mask
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import iter_stacks
from contourmap.core.image.polarity import convert_to_ink
from contourmap.core.io import limits
from contourmap.core.io.containers import Member
from contourmap.core.io.images import iter_pages
from contourmap.core.io.options import ReadOptions
from contourmap.core.io.pages import read_page_inks
from contourmap.core.preprocessing.background import MIN_PHOTO_SIZE_PX
from contourmap.core.preprocessing.page import DEFAULT_ADJUSTMENT, extract_ink

BATCH_MEMBER_COUNT = 256
MAX_SMALL_FILE_BYTES = 16 << 10
MIN_CLEAN_CONTRAST = 64
MIN_CLEAN_BACKGROUND_FRACTION = 0.1
"""Without noise, at least this fraction of the pixels has exactly the background intensity."""


def iter_member_inks(
    members: list[Member], container_path: Path, options: ReadOptions
) -> Iterator[tuple[Member, list[Ink] | FileError]]:
    """Yield each member in order, with the ink of its pages or the reason why it is unreadable."""
    for batch in batched(enumerate(members), BATCH_MEMBER_COUNT, strict=False):
        results: dict[int, list[Ink] | FileError] = {}
        small_images: dict[int, ImageArray] = {}
        pixel_count = 0
        for index, member in batch:
            options.progress(index / len(members))
            try:
                result = _read_member(member, f"{container_path}/{member.name}", options)
            except FileError as error:
                results[index] = error
                continue
            if isinstance(result, list):
                results[index] = result
                pixel_count += sum(ink.size for ink in result)
                limits.check_limit(container_path, pixel_count, limits.MAX_BYTES, "bytes of glyphs")
            else:
                small_images[index] = result
        member_indices = np.array(list(small_images), int)
        for positions, images in iter_stacks(list(small_images.values())):
            inks = convert_to_ink(images)
            rows = member_indices[positions].tolist(), images, inks, _is_clean(images, inks)
            for index, image, ink, is_clean in zip(*rows, strict=True):
                results[index] = [ink if is_clean else extract_ink(image)]
        yield from ((member, results[index]) for index, member in batch)


def _read_member(member: Member, name: str, options: ReadOptions) -> list[Ink] | ImageArray:
    """Return the ink of each page, or the unprocessed pixels of a small grey image."""
    source = member.load()
    with limits.translate_read_errors(name):
        byte_count = len(source) if isinstance(source, bytes) else source.stat().st_size
    if byte_count <= MAX_SMALL_FILE_BYTES and options.adjustment == DEFAULT_ADJUSTMENT:
        (page, decoded), *other_pages = islice(iter_pages(source, name), 2)
        if decoded is None and not other_pages:
            is_small = max(page.shape[:2]) < MIN_PHOTO_SIZE_PX
            if is_small and (page.ndim == 2 or (page == page[..., :1]).all()):
                return page if page.ndim == 2 else page[..., 0]
            return [extract_ink(page)]
    return read_page_inks(source, name, options.adjustment)


def _is_clean(images: ImageArray, inks: Ink) -> Mask:
    """Return which images are one component on a flat background, with nothing to clean up."""
    in_plane = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))
    labels, _ = ndimage.label(inks > 0, in_plane)
    # Labels increase through the stack, so their running maximum counts each image's components.
    counts = np.diff(np.maximum.accumulate(labels.max(axis=(1, 2))), prepend=0)
    has_flat_background = (inks == 0).mean(axis=(1, 2)) >= MIN_CLEAN_BACKGROUND_FRACTION
    has_contrast = np.ptp(images, axis=(1, 2)) >= MIN_CLEAN_CONTRAST
    return np.asarray((counts == 1) & has_flat_background & has_contrast)
