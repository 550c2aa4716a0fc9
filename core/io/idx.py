"""The IDX array format of MNIST and its descendants."""

import math
from pathlib import Path

import numpy as np

from contourmap.core.arrays import Array
from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.streams import open_decompressed, read_exact_bytes

_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
"""A file starts with two zero bytes, one of these codes, and its number of dimensions."""

_MAX_COMPRESSION_RATIO = 1032
"""The limit of gzip. A header that implies a higher ratio is corrupt."""


def is_idx(header: bytes) -> bool:
    return len(header) > 3 and header[:2] == b"\0\0" and header[2] in _DTYPES and 0 < header[3] < 5


def load_idx_array(path: Path) -> Array:
    """Read an IDX file, which may be compressed, after checking its header against the limits."""
    with open_decompressed(path) as file:
        magic = read_exact_bytes(file, 4, path).tobytes()
        if not is_idx(magic):
            raise FileError(path, limits.CORRUPT_FILE_MESSAGE)
        dtype = np.dtype(_DTYPES[magic[2]])
        shape = tuple(read_exact_bytes(file, 4 * magic[3], path).view(">u4").tolist())
        limits.check_array_size(path, shape, dtype.itemsize)
        byte_count = math.prod(shape) * dtype.itemsize
        if byte_count > _MAX_COMPRESSION_RATIO * path.stat().st_size:
            raise FileError(path, limits.CORRUPT_FILE_MESSAGE)
        data = read_exact_bytes(file, byte_count, path)
        with limits.translate_decoder_errors(path):
            trailing_byte = file.read(1)  # reading to the end also verifies a gzip checksum
    if trailing_byte:
        raise FileError(path, "the file is longer than its header declares; copy it again")
    if not byte_count:
        raise FileError(path, f"it contains no glyphs: the shape is {shape}")
    return data.view(dtype).reshape(shape)
