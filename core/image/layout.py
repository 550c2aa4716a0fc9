"""The array convention: which axes of an array are images, rows, columns and channels."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image

from contourmap.core.arrays import Array
from contourmap.core.errors import InputError
from contourmap.core.image.color import reduce_channels

LAYOUTS = ("hw", "hwc", "chw", "nhw", "hwn", "nhwc", "nchw", "hwcn", "np", "pn", "p")
"""A letter per axis: n images, h rows, w columns, c channels, p pixels of a flattened square."""

MAX_CHANNEL_COUNT = 4
MIN_FLAT_SIZE_PX = 8
"""Rows are taken for flattened images, without a `layout`, from 8 × 8 pixels."""
MAX_IMAGE_ASPECT_RATIO = 8
SAMPLE_ROW_COUNT = 2_000

_EXIF_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def validate_array(images: ArrayLike | Image.Image) -> Array:
    """Return `images` as an array of finite numbers. A Pillow image gives (h, w) or (h, w, c)."""
    try:
        array = _convert_pillow_image(images) if isinstance(images, Image.Image) else images
        array = np.asarray(array)
    except ValueError as error:
        raise InputError(f"images must be rectangular arrays: {error}") from None
    if array.dtype.kind in "US":
        raise InputError("images must hold numbers, not text; pass each file to `read_glyphs`")
    if array.dtype.kind not in "buif":
        raise InputError(f"images must hold numbers, but their dtype is {array.dtype}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError("pixels are NaN or infinite; replace them with the background value")
    return array


def apply_exif_orientation(image: Image.Image) -> Image.Image:
    """Load `image` and return it upright.

    `ImageOps.exif_transpose` also serialises all the other tags, and fails if one is malformed.
    """
    image.load()
    transpose = _EXIF_TRANSPOSES.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if transpose is None else image.transpose(transpose)


def _convert_pillow_image(image: Image.Image) -> Array:
    """NumPy alone would ignore EXIF orientation, and take palette indices for intensities."""
    image = apply_exif_orientation(image)
    if 0 in image.size:
        return np.empty(image.size[::-1])
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    is_gray = len(image.getbands()) == 1 and image.mode != "P"
    return np.asarray(image if is_gray else image.convert("RGB"))


def convert_to_gray_stack(
    array: Array,
    layout: str | None = None,
    convert_color: Callable[[Array], Array] = reduce_channels,
) -> tuple[Array, bool]:
    """Return `array` as a grey stack (n, h, w), and whether it is a single image.

    `layout` is one of `LAYOUTS`, and is inferred by default. `convert_color` maps an image
    (h, w, c) to (h, w).
    """
    layout = infer_layout(array) if layout is None else layout
    if layout not in LAYOUTS:
        raise InputError(f"layout is {layout!r}; choose from {', '.join(LAYOUTS)}")
    shape = array.shape
    while array.ndim > len(layout) and 1 in array.shape:
        array = array.squeeze(max(axis for axis, size in enumerate(array.shape) if size == 1))
    if array.ndim != len(layout):
        raise InputError(f"layout {layout!r} needs {len(layout)} axes, but the shape is {shape}")
    sizes = dict(zip(layout, array.shape, strict=True))
    if "p" in sizes:
        sizes["h"] = sizes["w"] = math.isqrt(sizes["p"])
        if sizes["h"] ** 2 != sizes["p"]:
            raise InputError(f"shape {shape}: {sizes['p']} pixels are not a square image")
    if not (sizes["h"] and sizes["w"]):
        raise InputError(f"an image needs rows and columns, but its shape is {shape}")
    if not 1 <= sizes.get("c", 1) <= MAX_CHANNEL_COUNT:
        raise InputError(f"shape {shape}: layout {layout!r} gives {sizes['c']} channels, not 1-4")
    ordered = array.transpose([layout.index(axis) for axis in "nphwc" if axis in layout])
    stack = ordered.reshape([sizes.get(axis, 1) for axis in "nhwc"])
    if stack.shape[3] == 1 or not len(stack):
        return stack[..., 0], "n" not in layout
    return np.stack([convert_color(image) for image in stack]), "n" not in layout


def convert_to_gray_image(
    image: ArrayLike | Image.Image, convert_color: Callable[[Array], Array] = reduce_channels
) -> Array:
    """Return one image, (h, w), (h, w, c) or a Pillow image, as a grey array (h, w)."""
    array = validate_array(image)
    if array.ndim != 2 and not (array.ndim == 3 and array.shape[2] <= MAX_CHANNEL_COUNT):
        raise InputError(f"expected (rows, columns[, channels]), but the shape is {array.shape}")
    stack, _ = convert_to_gray_stack(array, "hwc"[: array.ndim], convert_color)
    return np.asarray(stack[0])


def infer_layout(array: Array, image_count: int | None = None) -> str:
    """Return the layout of `array`, which may have extra axes of size 1.

    `image_count`, such as the number of labels, settles a shape that has two readings.

    Raises
    ------
    InputError
        If the shape has no reading, or is ambiguous.
    """
    is_stack = image_count is not None and array.shape[:1] == (image_count,)
    match array.shape:
        case (length,) if _is_flat_square(length):
            return "p"
        case (_, length) | (_, length, 1) | (_, 1, length) if _is_flat_square(length) and is_stack:
            return "np"
        case (_, 1, length) if _is_flat_square(length):
            return "np"
        case (_, _, _) if is_stack:
            return "nhw"
        case (row_count, length) | (row_count, length, 1):
            rows = array.reshape(row_count, length)
            return "np" if _is_flat_square(length) and _has_flat_images(rows) else "hw"
        case (_, _, channel_count) if channel_count <= MAX_CHANNEL_COUNT:
            return "hwc"
        case (first, second, last) if first == second and not first / 2 <= last <= first * 2:
            raise _build_ambiguity_error(array, "nhw", "hwn")
        case (_, _, _):
            return "nhw"
        case (_, _, _, channel_count) if channel_count <= MAX_CHANNEL_COUNT:
            return "nhwc"
        case (_, channel_count, _, _) if channel_count <= MAX_CHANNEL_COUNT:
            return "nchw"
        case (_, _, channel_count, last) if channel_count <= MAX_CHANNEL_COUNT:
            if last == image_count:
                return "hwcn"
            raise _build_ambiguity_error(array, "hwcn")
    raise InputError(
        f"an image needs rows and columns, but the shape is {array.shape}; "
        "use (h, w) or (n, h, w), with an optional last axis of up to 4 channels"
    )


def _is_flat_square(length: int) -> bool:
    return length >= MIN_FLAT_SIZE_PX**2 and math.isqrt(length) ** 2 == length


def _has_flat_images(array: Array) -> bool:
    """Return whether the rows of `array` (n, side²) are images, and not the rows of one image.

    In a flattened image, values `side` apart are vertical neighbours, so they differ less than
    values half as far apart. In a single image, consecutive rows are neighbours instead.
    """
    row_count, length = array.shape
    if row_count <= 1:
        return True
    side, rows = math.isqrt(length), array[:SAMPLE_ROW_COUNT].astype(np.float32)
    full_lag, half_lag = (np.abs(rows[:, n:] - rows[:, :-n]).mean() for n in (side, side // 2))
    is_periodic = full_lag < 0.75 * half_lag
    is_continuous = np.abs(np.diff(rows, axis=0)).mean() <= 0.5 * full_lag
    if max(array.shape) > MAX_IMAGE_ASPECT_RATIO * min(array.shape):
        return bool(is_periodic or not is_continuous)
    if is_periodic and is_continuous != (row_count == length):
        raise _build_ambiguity_error(array, "hw", "np")
    return bool(is_periodic and not is_continuous)


def _build_ambiguity_error(array: Array, *layouts: str) -> InputError:
    axis_names = {"n": "images", "h": "rows", "w": "columns", "c": "channels", "p": "pixels"}
    options = []
    for layout in layouts:
        axes = ", ".join(axis_names[axis] for axis in layout)
        options.append(f"layout={layout!r} (--layout {layout}) for ({axes})")
    return InputError(f"the array's shape {array.shape} is ambiguous; pass {' or '.join(options)}")
