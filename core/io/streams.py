"""Reading the bytes of a file that may be compressed."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.progress import ProgressCallback, ignore_progress

CHUNK_BYTES = 1 << 22
"""Bytes read at a time, which bounds temporary memory and the delay before a cancellation."""

HEADER_BYTES = 512
"""Enough to identify a file's format. A tar file's signature is at byte 257."""

GZIP_SIGNATURE = b"\x1f\x8b"
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")


def open_decompressed(path: Path) -> IO[bytes]:
    """Open a file that may be compressed with gzip, bzip2 or xz."""
    with path.open("rb") as file:
        magic = file.read(10)
    if magic.startswith(GZIP_SIGNATURE):
        return cast("IO[bytes]", gzip.open(path))
    if magic.startswith(b"BZh") and magic.endswith(b"1AY&SY"):
        return bz2.open(path)
    return lzma.open(path) if magic.startswith(b"\xfd7zXZ\0") else path.open("rb")


def read_header(path: str | PathLike[str]) -> bytes:
    """Return the first `HEADER_BYTES` bytes of the decompressed file `path`."""
    with limits.translate_decoder_errors(path), open_decompressed(Path(path)) as file:
        return file.read(HEADER_BYTES)


def iter_text_lines(
    file: IO[str], path: Path, progress: ProgressCallback = ignore_progress
) -> Iterator[tuple[int, str]]:
    """Yield the 1-based number and the text of each line of `file`, within the size limits."""
    character_count = 0
    for line_number in count(1):
        with limits.translate_decoder_errors(path):
            line = file.readline(limits.MAX_LINE_LENGTH + 1)
        if not line:
            return
        character_count += len(line)
        limits.check_limit(path, len(line), limits.MAX_LINE_LENGTH, "characters in a line")
        limits.check_limit(path, character_count, limits.MAX_BYTES, "bytes")
        if line_number % 500 == 1:
            progress(min(1, character_count / path.stat().st_size) if path.is_file() else 0)
        yield line_number, line


def open_zip(path: str | PathLike[str]) -> zipfile.ZipFile:
    """Open a zip file for reading. An invalid one raises `FileError`."""
    with limits.translate_decoder_errors(path):
        return zipfile.ZipFile(path)


def read_exact_bytes(
    file: IO[bytes],
    size: int,
    path: str | PathLike[str],
    progress: ProgressCallback = ignore_progress,
) -> NDArray[np.uint8]:
    """Read the next `size` bytes. A shorter file raises `FileError`."""
    data = np.empty(size, np.uint8)
    for start in range(0, size, CHUNK_BYTES):
        progress(start / size)
        chunk = data[start : start + CHUNK_BYTES]
        with limits.translate_decoder_errors(path):
            content = file.read(len(chunk))
        if len(content) < len(chunk):
            raise FileError(path, limits.CORRUPT_FILE_MESSAGE)
        chunk[:] = np.frombuffer(content, np.uint8)
    return data
