"""Glyph sets stored as arrays (.npy, .npz and IDX), with labels in the file or next to it."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from contourmap.core.arrays import Array, Ink
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.layout import convert_to_gray_stack, infer_layout, validate_array
from contourmap.core.image.polarity import convert_to_ink
from contourmap.core.io import limits, npy
from contourmap.core.io.idx import is_idx, load_idx_array
from contourmap.core.io.label_tables import read_label_list
from contourmap.core.io.options import LABEL_COLUMN_HINT, ReadOptions
from contourmap.core.io.published_sets import apply_published_conventions, find_label_file
from contourmap.core.io.streams import read_header

_IMAGE_KEYS = ("images", "image", "imgs", "glyphs", "x", "data")
_LABEL_KEYS = ("labels", "label", "y", "targets", "target")

QMNIST_LABEL_COLUMN_COUNT = 8
"""QMNIST stores the class, followed by seven columns about the writer and the scan."""

ArrayShapes = dict[str, tuple[int, ...]]


def read_array_file(path: Path, options: ReadOptions) -> GlyphSet:
    """Read an .npy or IDX file of images, with the label file next to it if there is one."""
    images = _load_single_array(path)
    if is_idx(read_header(path)) and (images.ndim < 2 or _is_qmnist_labels(images)):
        raise FileError(path, "it contains only labels; open the matching images file")
    return _build_glyph_set(images, path, options)


def read_npz(path: Path, options: ReadOptions) -> GlyphSet:
    """Read an .npz file. Images and labels are found by array name, or else by shape."""
    headers = npy.read_npz_headers(path)
    shapes = {key: shape for key, (shape, _) in headers.items()}
    if not (image_keys := _find_image_keys(shapes)):
        if any(dtype.hasobject for _, dtype in headers.values()):
            raise FileError(path, npy.PICKLE_MESSAGE)
        arrays = ", ".join(f"{key!r} {shape}" for key, shape in list(shapes.items())[:10])
        raise FileError(path, f"no single array of glyphs in {arrays}; name that array 'images'")
    if len(shapes) == 1:
        return _build_glyph_set(npy.load_npz_array(path, image_keys[0]), path, options)

    stacks, labels = [], []
    for key in image_keys:
        images = npy.load_npz_array(path, key)
        label_key = _find_label_key(key, image_keys, shapes, path, options.label_column)
        label_array = npy.load_npz_array(path, label_key) if label_key else None
        stacks.append(convert_to_ink_stack(images, path, options, label_array))
        if label_array is not None:
            labels += convert_to_labels(label_array, len(stacks[-1]), path)
    if len({stack.shape[1:] for stack in stacks}) > 1:
        raise FileError(path, "its image arrays differ in glyph size; save each one separately")
    inks = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
    if labels and len(labels) != len(inks):
        raise FileError(path, "only some image arrays have labels; save each one separately")
    return GlyphSet(path.stem, inks, labels or None)


def _build_glyph_set(images: Array, path: Path, options: ReadOptions) -> GlyphSet:
    label_path = find_label_file(path)
    label_array: Array | None = None
    if label_path and label_path.suffix.lower() in (".csv", ".txt"):
        label_array = np.array(read_label_list(label_path, len(images), options.label_column))
    elif label_path:
        label_array = _load_single_array(label_path)
    if label_array is not None and _is_qmnist_labels(label_array):
        label_array = label_array[:, 0]
    glyphs = GlyphSet(path.stem, convert_to_ink_stack(images, path, options, label_array))
    if label_path and label_array is not None:
        glyphs = replace(glyphs, labels=convert_to_labels(label_array, len(glyphs), label_path))
    return apply_published_conventions(glyphs, path)


def _load_single_array(path: Path) -> Array:
    with limits.translate_read_errors(path):
        header = read_header(path)
        if header.startswith(npy.NPY_SIGNATURE):
            return npy.load_npy_array(path)
        if not header.startswith(b"PK"):
            return load_idx_array(path)
        if len(keys := list(npy.read_npz_headers(path))) != 1:
            raise FileError(path, f"expected one array of labels, found {len(keys)}")
        return npy.load_npz_array(path, keys[0])


def _is_qmnist_labels(array: Array) -> bool:
    return array.dtype == ">i4" and array.shape[1:] == (QMNIST_LABEL_COLUMN_COUNT,)


def convert_to_ink_stack(
    array: Array, path: Path, options: ReadOptions, label_array: Array | None = None
) -> Ink:
    """Convert the `array` of the file `path` to ink (n, h, w). Labels can settle its layout."""
    if array.size == 0:
        raise FileError(path, f"it contains no glyphs: the shape is {array.shape}")
    label_count = None if label_array is None else len(np.atleast_1d(label_array))
    with limits.attribute_input_errors(path):
        array = validate_array(array)
        stack, _ = convert_to_gray_stack(array, options.layout or infer_layout(array, label_count))
    limits.check_limit(path, stack[0].size, limits.MAX_PIXELS, "pixels in a glyph")
    return np.ascontiguousarray(convert_to_ink(stack, options.adjustment.invert))


def convert_to_labels(array: Array, glyph_count: int, path: Path) -> list[str]:
    """Return one string per glyph. A one-hot row gives the index of its column."""
    if array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "biuf":
        is_one_hot = np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all()
        array = array.argmax(axis=1) if is_one_hot else array
    if array.size != glyph_count:
        raise FileError(path, f"it has {array.size:,} labels for {glyph_count:,} glyphs")
    classes, class_indices = np.unique(array.ravel(), return_inverse=True)
    if classes.dtype.kind == "S":
        classes = np.char.decode(classes, "utf-8", "replace")
    elif classes.dtype.kind == "f" and (classes % 1 == 0).all():
        classes = classes.astype(np.int64)
    names = [str(value) for value in classes]
    return [names[index] for index in class_indices.tolist()]


def _find_image_keys(shapes: ArrayShapes) -> list[str]:
    """Return the image arrays. Several are the splits of one set, such as x_train and x_test."""
    keys = [key for key, shape in shapes.items() if math.prod(shape[1:]) > 1]
    return _match_keys(keys, _IMAGE_KEYS) or (keys if len(keys) == 1 else [])


def _find_label_key(
    image_key: str, image_keys: list[str], shapes: ArrayShapes, path: Path, requested: str | None
) -> str | None:
    """Return the labels of `image_key`: y_test for x_test, or else the only array of its length."""
    other_keys = [key for key in shapes if key not in image_keys]
    names = _LABEL_KEYS if requested is None else (requested.lower(),)
    named_keys = _match_keys(other_keys, names)
    for key in named_keys:
        if _get_qualifiers(key) - set(names) == _get_qualifiers(image_key):
            return key
    if named_keys and len(image_keys) == 1:
        return named_keys[0]
    if requested is not None:
        raise FileError(path, f"no label array {requested!r} among {other_keys[:10]}")
    length = shapes[image_key][0]
    candidates = [key for key in other_keys if shapes[key] in ((length,), (length, 1))]
    if len(candidates) > 1:
        options = " or ".join(map(repr, candidates))
        raise FileError(path, f"its labels may be {options}; {LABEL_COLUMN_HINT}")
    return candidates[0] if candidates else None


def _split_key(key: str) -> list[str]:
    return re.split(r"[_\- ]", key.lower())


def _match_keys(keys: list[str], names: tuple[str, ...]) -> list[str]:
    """Return the `keys` equal to the first of `names` that occurs, or else those containing it."""
    exact = ([key for key in keys if key.lower() == name] for name in names)
    partial = ([key for key in keys if name in _split_key(key)] for name in names)
    return next(filter(None, (*exact, *partial)), [])


def _get_qualifiers(key: str) -> set[str]:
    return set(_split_key(key)) - {*_IMAGE_KEYS, *_LABEL_KEYS}
