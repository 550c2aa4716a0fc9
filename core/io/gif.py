"""An animated GIF writer that preserves a window's flat colours exactly."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
lazy from scipy.spatial import KDTree

from contourmap.core.arrays import Array
from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.outputs import CREATOR, check_output_path
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

COLOR_COUNT = 255
"""The last palette entry is reserved for pixels that are unchanged from the previous frame."""

MAX_CHANNEL_ERROR = 8
"""A pixel keeps its colour between frames while no channel's error exceeds this."""

FREQUENCY_EXPONENT = 0.35
"""A colour on n pixels counts as n to this power, so that backgrounds don't fill the palette."""


def write_gif(
    path: str | Path,
    frames: list[Array],
    durations_s: list[float],
    progress: ProgressCallback = ignore_progress,
    *,
    force: bool = False,
) -> None:
    """Write `frames` (h, w, 3) with one undithered palette, so that static pixels compress well."""
    check_output_path(path, [".gif"], force=force)
    palette, nearest = _build_palette(frames, scale_progress(progress, 0, 0.3))

    def iter_indexed_frames() -> Iterator[Image.Image]:
        previous_indices = None
        for index, image in enumerate(frames):
            progress(0.3 + 0.7 * index / len(frames))
            color_indices = nearest[_pack_rgb(image)]
            if previous_indices is not None:
                changed = color_indices != previous_indices
                error = np.abs(palette[previous_indices[changed]].astype(np.int16) - image[changed])
                color_indices[changed] = np.where(
                    error.max(axis=1) > MAX_CHANNEL_ERROR,
                    color_indices[changed],
                    previous_indices[changed],
                )
            previous_indices, frame = color_indices, Image.fromarray(color_indices)
            frame.putpalette(palette.tobytes())
            yield frame

    indexed_frames, durations = (
        iter_indexed_frames(),
        [round(1000 * each, -1) for each in durations_s],
    )
    with write_atomically(path) as file:
        next(indexed_frames).save(
            file,
            "GIF",
            save_all=True,
            append_images=indexed_frames,
            duration=durations,
            loop=0,
            comment=CREATOR,
        )


def _pack_rgb(image: Array) -> Array:
    red, green, blue = (image[..., channel].astype(np.uint32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _build_palette(images: list[Array], progress: ProgressCallback) -> tuple[Array, Array]:
    """Return the palette (k, 3), and the nearest entry's index for each packed colour.

    Pillow's own look-up drops two bits of each channel, which turns white panels grey.
    """

    max_counts = np.zeros(1 << 24, np.uint32)
    for index, image in enumerate(images):
        progress(index / len(images))
        packed, counts = np.unique(_pack_rgb(image), return_counts=True)
        max_counts[packed] = np.maximum(max_counts[packed], counts)
    used_colors = np.flatnonzero(max_counts)
    colors = (used_colors[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
    flat = colors[
        np.argsort(max_counts[used_colors])[-COLOR_COUNT // 10 :]
    ]  # the backgrounds, exactly
    sample = np.repeat(colors, (max_counts[used_colors] ** FREQUENCY_EXPONENT).astype(int), axis=0)
    quantized = Image.fromarray(sample[None]).quantize(
        COLOR_COUNT - len(flat), Image.Quantize.MAXCOVERAGE, 2
    )
    palette = np.unique(
        np.vstack([flat, np.array(quantized.getpalette(), np.uint8).reshape(-1, 3)]), axis=0
    )
    nearest = np.zeros(1 << 24, np.uint8)
    nearest[used_colors] = KDTree(palette).query(colors)[1]
    return palette, nearest
