"""Decoding of image files to upright, opaque 8-bit arrays of a bounded size."""

import gzip
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
lazy import pillow_heif
lazy from PIL import TiffImagePlugin
lazy from scipy import ndimage

from contourmap.core.arrays import FloatArray, ImageArray
from contourmap.core.errors import FileError
from contourmap.core.image.color import needs_black_backdrop
from contourmap.core.image.layout import apply_exif_orientation
from contourmap.core.io import limits
from contourmap.core.io.streams import GZIP_SIGNATURE, HEADER_BYTES
from contourmap.core.preprocessing.page import FULL_CROP, CropBox, convert_crop_to_pixels
lazy from contourmap.core.io.svg import rasterize_svg

WORKING_PIXELS = 1024 * 1024

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".tif"),
    *(".tiff", ".webp", ".avif", ".ico", ".jp2", ".heic", ".heif", ".svg", ".svgz"),
)

# Only these are tried: Pillow would pass an EPS file to Ghostscript, which executes it.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "ICO", "JPEG2000")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", *_TIFF_SIGNATURES)
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")

ImageSource = str | PathLike[str] | bytes | Image.Image


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def iter_pages(
    source: ImageSource,
    name: str | None = None,
    crop: CropBox = FULL_CROP,
    page_index: int | None = None,
    max_pixels: int = WORKING_PIXELS,
) -> Iterator[tuple[ImageArray, Image.Image | None]]:
    """Yield each page, or only `page_index`, cropped to `crop` and downscaled to `max_pixels`.

    A downscaled page comes with its decoded image, for `extract_region`; any other with None.
    Only a TIFF has several pages, and an animation gives its first frame. Errors use `name`.
    """
    name = name or ("image" if isinstance(source, bytes | Image.Image) else str(source))
    if isinstance(source, Image.Image):
        if getattr(source, "tile", None) and not getattr(source, "fp", None):
            raise FileError(name, "its file was closed before it was loaded; keep it open")
        with limits.translate_read_errors(name):
            with limits.translate_decoder_errors(name):
                image = source.copy()  # decoding may downscale it in place
            yield _decode_page(image, crop, max_pixels, name)
        return
    with (
        limits.translate_read_errors(name),
        io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file,
    ):
        with warnings.catch_warnings(action="ignore"):  # Pillow warns about unused metadata
            image = _open_image(file, name)
            frames = _list_page_frames(image, name)
        for frame in frames if page_index is None else [frames[page_index]]:
            with warnings.catch_warnings(action="ignore"):
                with _translate_pillow_errors(name):
                    image.seek(frame)
                page = _decode_page(image, crop, max_pixels, name)
            yield page


def _open_image(file: IO[bytes], name: str, embedding_depth: int = 0) -> Image.Image:
    """Identify the format from the content, because image files often have the wrong suffix."""
    header = file.read(HEADER_BYTES)
    file.seek(0)
    if not header:
        raise FileError(name, "the file is empty; save or copy it again")
    if header.startswith(GZIP_SIGNATURE):  # .svgz
        with limits.translate_decoder_errors(name), gzip.open(file) as decompressed:
            content = decompressed.read(limits.MAX_SVG_BYTES + 1)
        limits.check_limit(name, len(content), limits.MAX_SVG_BYTES, "bytes")
        file, header = io.BytesIO(content), content[:HEADER_BYTES]
    if header.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        limits.check_limit(name, embedding_depth, limits.MAX_EMBEDDING_DEPTH, "nested drawings")
        return rasterize_svg(file, name, partial(_decode_embedded_image, name, embedding_depth + 1))
    formats: tuple[str, ...] = _FORMATS
    if header[4:].startswith(_HEIF_BRANDS):
        pillow_heif.register_heif_opener()
        formats = ("HEIF", *formats)
    with _translate_pillow_errors(name):
        try:
            return Image.open(file, formats=formats)
        except UnidentifiedImageError, KeyError:  # KeyError: Pillow was built without a format
            if header.startswith(_TIFF_SIGNATURES):
                _report_tiff_sample_format(file, name)
            if header.startswith(_SIGNATURES) or formats != _FORMATS:
                raise
            raise FileError(name, "unsupported file format; save it as PNG or JPEG") from None


def _report_tiff_sample_format(file: IO[bytes], name: str) -> None:
    """Raise an error that names the sample format of a valid TIFF that Pillow can't decode."""
    file.seek(0)
    tags = TiffImagePlugin.ImageFileDirectory_v2(file.read(8))
    file.seek(tags.next)
    tags.load(file)
    bits = tags[ExifTags.Base.BitsPerSample]
    sample_type = "float" if 3 in tags.get(ExifTags.Base.SampleFormat, ()) else "integer"
    cause = f"unsupported TIFF pixel format: {len(bits)} × {bits[0]}-bit {sample_type}"
    raise FileError(name, f"{cause}; save it with 8 or 16 bits per sample, or as .npy")


def _decode_embedded_image(svg_name: str, depth: int, data: bytes) -> Image.Image:
    name = f"{svg_name} (embedded image)"
    image = _open_image(io.BytesIO(data), name, depth)
    limits.check_limit(name, image.width * image.height, limits.MAX_PIXELS, "pixels")
    with _translate_pillow_errors(name):
        image = apply_exif_orientation(image)
    image = _convert_to_8_bit(image, name)
    return image.reduce(_get_reduction_factor(image.width * image.height / (4 * WORKING_PIXELS)))


@contextmanager
def _translate_pillow_errors(name: str) -> Iterator[None]:
    """Like `translate_decoder_errors`, but report Pillow's pixel limit as a limit.

    That limit is process-wide, so only the program that owns the process may change it.
    """
    with limits.translate_decoder_errors(name):
        try:
            yield
        except Image.DecompressionBombError:
            pillow_limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
            if pillow_limit >= limits.MAX_PIXELS:
                raise limits.build_limit_error(name, limits.MAX_PIXELS, "pixels") from None
            cause = f"the image exceeds Pillow's limit of {pillow_limit:,} pixels"
            raise FileError(name, f"{cause}; raise PIL.Image.MAX_IMAGE_PIXELS") from None


def _list_page_frames(image: Image.Image, name: str) -> list[int]:
    """Return the indices of the frames that are not thumbnails, and check their sizes."""
    pixel_counts, page_frames = {image.tell(): image.width * image.height}, []
    while image.format == "TIFF":
        with _translate_pillow_errors(name):
            if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
                page_frames.append(image.tell())
            try:
                image.seek(image.tell() + 1)
            except EOFError:
                break
        pixel_counts[image.tell()] = image.width * image.height
        limits.check_limit(name, len(pixel_counts), limits.MAX_PAGES, "pages")
    limits.check_limit(name, max(pixel_counts.values()), limits.MAX_PIXELS, "pixels")
    limits.check_limit(name, sum(pixel_counts.values()), limits.MAX_TOTAL_PIXELS, "pixels in total")
    return page_frames or [min(pixel_counts)]


def _decode_page(
    image: Image.Image, crop: CropBox, max_pixels: int, name: str
) -> tuple[ImageArray, Image.Image | None]:
    area_fraction = (crop[2] - crop[0]) * (crop[3] - crop[1])
    factor = _get_reduction_factor(image.width * image.height * area_fraction / max_pixels)
    # A JPEG can be decoded at 1/2, 1/4 or 1/8 scale. Twice the required size costs little more,
    # and saves a second decoding for most small glyphs.
    divisor = max(2, factor // 2)
    with _translate_pillow_errors(name):
        if factor > 1:
            image.draft(None, (max(1, image.width // divisor), max(1, image.height // divisor)))
        image = apply_exif_orientation(image)
    image = _convert_to_8_bit(_crop_image(image, crop), name)
    return extract_region(image, FULL_CROP, max_pixels), image if factor > 1 else None


def extract_region(
    image: Image.Image, crop: CropBox, max_pixels: int = WORKING_PIXELS
) -> ImageArray:
    """Return the `crop` of a decoded page, opaque and downscaled to `max_pixels`."""
    image = _crop_image(image, crop)
    if (factor := _get_reduction_factor(image.width * image.height / max_pixels)) > 1:
        image = image.reduce(factor)
    return np.asarray(_composite_on_backdrop(image))


def _crop_image(image: Image.Image, crop: CropBox) -> Image.Image:
    if crop == FULL_CROP:
        return image
    return image.crop(convert_crop_to_pixels(crop, image.width, image.height))


def _get_reduction_factor(area_ratio: float) -> int:
    return math.ceil(math.sqrt(area_ratio))


def _convert_to_8_bit(image: Image.Image, name: str) -> Image.Image:
    """Convert to L, RGB or RGBA. Deeper samples are stretched, as files don't state their range."""
    if image.mode.startswith(("I", "F")):
        values = np.array(image, np.float32)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            values[~is_finite] = np.median(values[is_finite]) if is_finite.any() else 0
        low, high = _find_robust_range(values)
        values.clip(low, high, out=values)
        values -= low
        values *= 255 / (high - low or 1)
        return Image.fromarray(values.round(out=values).astype(np.uint8))
    if image.mode == "LAB":
        return image.getchannel("L")
    with _translate_pillow_errors(name):  # a palette is decoded only on conversion
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in "1L" else "RGB"
        return image if image.mode == mode else image.convert(mode)


def _find_robust_range(values: FloatArray) -> tuple[float, float]:
    """Return the range of `values` (h, w) without isolated outliers, such as hot sensor pixels.

    A value counts only as far as one of its 8 neighbours reaches it, which keeps 1 px lines.
    """
    neighbors = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)
    lowest = ndimage.minimum_filter(values, footprint=neighbors, mode="mirror")
    low = float(np.maximum(values, lowest, out=lowest).min())
    highest = ndimage.maximum_filter(values, footprint=neighbors, mode="mirror", output=lowest)
    high = float(np.minimum(values, highest, out=highest).max())
    full_low, full_high = float(values.min()), float(values.max())
    has_outliers = 0 < high - low < (full_high - full_low) / 2
    return (low, high) if has_outliers else (full_low, full_high)


def _composite_on_backdrop(image: Image.Image) -> Image.Image:
    """Composite an RGBA image on white, or on black if its opaque pixels are all pale."""
    if image.mode != "RGBA":
        return image
    brightness, alpha = np.asarray(image.convert("L")), np.asarray(image.getchannel("A"))
    backdrop = "black" if needs_black_backdrop(brightness, alpha, 255) else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, backdrop), image).convert("RGB")
