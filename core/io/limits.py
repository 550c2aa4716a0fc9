"""Size limits for input files, and translation of read failures to `FileError`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from contourmap.core.errors import FileError, InputError

MAX_PIXELS = 260_000_000
"""On one page. The largest phone cameras take 200 million."""
MAX_PAGES = 2_000
MAX_TOTAL_PIXELS = 4_000_000_000
"""On all the pages of one file."""
MAX_GLYPHS = 2_000_000
MAX_BYTES = 4 << 30
"""Of a set, decompressed. A million glyphs of 64 × 64 pixels just fit."""
MAX_MEMBER_BYTES = 256 << 20
"""Of one image in an archive, decompressed."""
MAX_SET_FILES = 2_000
"""Array, CSV or JSON Lines files in one directory or archive."""
MAX_SVG_BYTES = 20 << 20
MAX_EMBEDDING_DEPTH = 3
"""Of SVG drawings embedded in SVG drawings."""
MAX_LINE_LENGTH = 4 << 20
"""Characters in a line of a CSV or JSON Lines file."""
MAX_DEPTH = 100
"""Of nested directories, and of nested SVG elements."""

CORRUPT_FILE_MESSAGE = "the file is cut short or damaged; save or copy it again"


def build_limit_error(path: str | PathLike[str], limit: int, unit: str) -> FileError:
    return FileError(path, f"it exceeds the limit of {limit:,} {unit}; reduce its size")


def check_limit(path: str | PathLike[str], amount: int, limit: int, unit: str) -> None:
    """Raise `FileError` if `amount`, measured in `unit`, exceeds `limit`."""
    if amount > limit:
        raise build_limit_error(path, limit, unit)


def check_array_size(path: str | PathLike[str], shape: tuple[int, ...], itemsize: int) -> None:
    """Check the `shape` in an array's header, before the array is decompressed."""
    check_limit(path, shape[0] if shape else 1, MAX_GLYPHS, "glyphs")
    check_limit(path, math.prod(shape) * itemsize, MAX_BYTES, "bytes")


@contextmanager
def attribute_input_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Convert an `InputError` about the content of `path` to a `FileError` that names it."""
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(path, str(error)) from None
    except RecursionError:
        raise FileError(path, "its content is nested too deeply") from None


@contextmanager
def translate_read_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Convert operating-system and memory errors to a `FileError` that names the file."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileError(path, "there is no such file; check the name") from error
    except PermissionError as error:
        raise FileError(path, "permission to read it is denied; unlock it or copy it") from error
    except MemoryError as error:
        raise FileError(path, "there is not enough memory for it; make it smaller") from error
    except OSError as error:
        if not error.strerror:  # raised by a library, not by the operating system
            raise
        raise FileError(path, error.strerror) from error


@contextmanager
def translate_decoder_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Report any exception in the block as a damaged file.

    Decoders raise every type of exception on invalid bytes, so the type can't distinguish their
    errors from our bugs. The block must therefore contain only calls to a third-party decoder.
    """
    try:
        with translate_read_errors(path):
            yield
    except FileError:
        raise
    except Exception as error:
        raise FileError(path, CORRUPT_FILE_MESSAGE) from error
