"""NumPy's .npy and .npz formats, with headers checked first and pickles refused."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from contourmap.core.arrays import Array
from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.streams import open_decompressed, open_zip

NPY_SIGNATURE = b"\x93NUMPY"

PICKLE_MESSAGE = (
    "it contains pickled objects, which could run code; save plain arrays of numbers and text"
)

ArrayHeader = tuple[tuple[int, ...], np.dtype[np.generic]]
"""The shape and dtype of a stored array."""


def is_npz(path: Path) -> bool:
    """Return whether the zip file `path` contains only top-level arrays, as `savez` writes it."""
    with open_zip(path) as archive:
        names = archive.namelist()
    is_flat = path.suffix.lower() != ".zip" or len(names) <= 2
    return is_flat and {Path(name).suffix for name in names} == {".npy"}


def load_npy_array(path: Path) -> Array:
    with open_decompressed(path) as file:
        return _read_array(file, path)


def read_npz_headers(path: Path) -> dict[str, ArrayHeader]:
    """Return the header of each array in the .npz file `path`, by name."""
    with open_zip(path) as archive:
        byte_count = sum(member.file_size for member in archive.filelist)
        limits.check_limit(path, byte_count, limits.MAX_BYTES, "bytes")
        return {
            name.removesuffix(".npy"): _read_header(_open_member(archive, name, path), path)
            for name in archive.namelist()
        }


def load_npz_array(path: Path, key: str) -> Array:
    with open_zip(path) as archive:
        return _read_array(_open_member(archive, f"{key}.npy", path), path)


def _open_member(archive: zipfile.ZipFile, name: str, path: Path) -> IO[bytes]:
    with limits.translate_decoder_errors(path):
        return archive.open(name)


def _read_header(file: IO[bytes], path: Path) -> ArrayHeader:
    with limits.translate_decoder_errors(path):
        match np.lib.format.read_magic(file):
            case 1, 0:
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            case 2 | 3, 0:
                shape, _, dtype = np.lib.format.read_array_header_2_0(file)
            case _:
                raise FileError(path, limits.CORRUPT_FILE_MESSAGE)
    return shape, dtype


def _read_array(file: IO[bytes], path: Path) -> Array:
    shape, dtype = _read_header(file, path)
    if dtype.hasobject:
        raise FileError(path, PICKLE_MESSAGE)
    limits.check_array_size(path, shape, dtype.itemsize)
    with limits.translate_decoder_errors(path):
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
