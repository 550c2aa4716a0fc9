"""Atomic file replacement: after a crash or a full disk, the previous file is intact.

Protection against lost updates when several processes or windows save the same file.
"""

import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

lazy import filelock

from contourmap.core.errors import FileError

_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a temporary binary file that replaces `path` once it is complete and synchronised.

    A symbolic link is followed, and the permissions of an existing file are kept.

    Raises
    ------
    FileError
        If `check_writable` fails, or the operating system reports an error.
    """
    check_writable(path)
    target = Path(path).resolve()
    temporary_path = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with translate_write_errors(path):
            with temporary_path.open("xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise `FileError` if `path` has no directory, is write-protected or is not a regular file."""
    target = Path(path)
    if not target.resolve().parent.is_dir():
        raise FileError(path, "the file can't be written (no such directory); create the directory")
    if not target.exists():
        return
    if not target.is_file():
        raise FileError(path, "the path exists and is not a regular file; choose another name")
    # A rename ignores the permissions of the file that it replaces, and root ignores them all.
    if not (target.stat().st_mode & _WRITE_PERMISSIONS and os.access(target, os.W_OK)):
        raise FileError(path, "the file can't be written (write-protected); choose another name")


@contextmanager
def translate_write_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Convert an `OSError` raised in the block to a `FileError` that names `path`."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise FileError(
            path, f"the file can't be written ({cause}); choose another path"
        ) from error


LOCK_TIMEOUT_S = 120
"""How long a save waits for other processes that are updating the same file."""

type _Revision = tuple[int, int, int]
"""A file's inode number, size and modification time in nanoseconds."""


@contextmanager
def lock_file(path: str | os.PathLike[str]) -> Iterator[None]:
    """Hold the exclusive, re-entrant lock on updates of `path`, which need not exist yet.

    The lock is a hidden file in the same directory, and is deleted on release.

    Raises
    ------
    FileError
        If `path` is not writable, or the lock is not acquired within `LOCK_TIMEOUT_S`.
    """
    check_writable(path)
    target = Path(path).resolve()
    # A checksum keeps the name short, and case folding suits case-insensitive file systems.
    lock_path = target.with_name(f".{zlib.crc32(os.fsencode(target.name.casefold())):08x}.lock")
    lock = filelock.FileLock(lock_path, is_singleton=True)
    with translate_write_errors(path):
        try:
            lock.acquire(timeout=LOCK_TIMEOUT_S)
        except filelock.Timeout:
            cause = f"another process has held its lock for {LOCK_TIMEOUT_S} s"
            raise FileError(path, f"{cause}; save again when that process ends") from None
    try:
        yield
    finally:
        # filelock retries when it acquires an unlinked file, so unlinking before release is safe.
        if lock.lock_counter == 1:
            with suppress(OSError):
                lock_path.unlink()
        lock.release()


class FileRevisions:
    """The revision of each file at the time that one document was last read from or saved to it."""

    def __init__(self) -> None:
        self._revisions: dict[Path, _Revision | None] = {}

    @contextmanager
    def track_read(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Record the revision that `path` had before the block, if the block succeeds."""
        revision = _get_revision(path)
        yield
        self._revisions[Path(path).resolve()] = revision

    @contextmanager
    def guard_save(self, path: str | os.PathLike[str], *, force: bool = False) -> Iterator[None]:
        """Lock `path` while the block saves it, then record its new revision.

        Raises
        ------
        FileError
            If the file differs from its recorded revision, unless `force` is true.
        """
        with lock_file(path):
            target, revision = Path(path).resolve(), _get_revision(path)
            if revision and revision != self._revisions.get(target, revision) and not force:
                raise FileError(
                    path,
                    "the file changed on disk after it was opened or last saved, and saving would "
                    "discard those changes; save under another name",
                )
            yield
            self._revisions[target] = _get_revision(path)


def _get_revision(path: str | os.PathLike[str]) -> _Revision | None:
    """Return the current revision of `path`, or None if it is missing or inaccessible."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
