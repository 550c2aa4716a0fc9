"""Directories, zip files and tar files as lists of named members."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
lazy import tarfile

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.images import has_image_suffix
from contourmap.core.io.streams import open_decompressed, open_zip

ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")
_ZIP_ENCRYPTED_FLAG = 0x1

_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\._|\.[^/.][^/]*/|Icon\r$)")
"""Metadata of macOS, and the contents of hidden directories such as .git."""


@dataclass(frozen=True)
class Member:
    name: str
    """The path inside the container, with forward slashes."""
    load: Callable[[], Path | bytes]
    """Returns the member's own path or its content, and raises `FileError` on failure."""


@dataclass(frozen=True)
class Container:
    path: Path
    members: list[Member]
    """Regular files, in natural order."""
    problems: list[str] = field(default_factory=list)


def is_tar(header: bytes) -> bool:
    return header[257:262] == b"ustar"


@contextmanager
def open_container(path: Path, header: bytes) -> Iterator[Container]:
    """Open a directory, or a zip or tar file whose decompressed content starts with `header`."""
    if path.is_dir():
        yield _list_directory(path)
    elif header.startswith(ZIP_SIGNATURES):
        with open_zip(path) as archive:
            yield _list_zip(archive, path)
    else:
        yield _read_tar(path)


def _build_container(path: Path, members: list[Member], problems: list[str]) -> Container:
    def get_sort_key(member: Member) -> tuple[list[str], str]:
        return re.sub(r"\d+", lambda run: run[0].zfill(20), member.name).split("/"), member.name

    kept = (member for member in members if not _SYSTEM_FILE.search(member.name))
    return Container(path, sorted(kept, key=get_sort_key), problems)


def _list_directory(path: Path) -> Container:
    members, problems, visited = [], [], set()

    def report_error(error: OSError) -> None:
        if Path(error.filename) == path:
            raise error
        problems.append(f"{error.filename}: {error.strerror}")

    def get_member_path(name: str) -> Path:
        member_path = path / name
        if not member_path.is_file() and member_path.exists():
            raise FileError(member_path, "it is not a regular file; remove it from the set")
        return member_path

    for directory, subdirectories, files in os.walk(path, onerror=report_error, followlinks=True):
        relative, resolved = Path(directory).relative_to(path), Path(directory).resolve()
        limits.check_limit(path, len(relative.parts), limits.MAX_DEPTH, "levels of directories")
        if resolved in visited:  # a symbolic link forms a cycle
            subdirectories.clear()
            continue
        visited.add(resolved)
        subdirectories[:] = sorted(n for n in subdirectories if not _SYSTEM_FILE.match(f"{n}/"))
        prefix = "".join(f"{part}/" for part in relative.parts)
        members += [Member(prefix + n, partial(get_member_path, prefix + n)) for n in files]
        limits.check_limit(path, len(members), limits.MAX_GLYPHS, "files")
    return _build_container(path, members, problems)


def _list_zip(archive: zipfile.ZipFile, path: Path) -> Container:
    entries = archive.filelist
    limits.check_limit(path, len(entries), limits.MAX_GLYPHS, "files")
    limits.check_limit(path, sum(entry.file_size for entry in entries), limits.MAX_BYTES, "bytes")
    if any(entry.flag_bits & _ZIP_ENCRYPTED_FLAG for entry in entries):
        raise FileError(path, "it is password-protected; extract it and open the directory")
    if "[Content_Types].xml" in archive.namelist():
        raise FileError(path, "it is an Office document; save its table as CSV UTF-8")

    def read_entry(entry: zipfile.ZipInfo) -> bytes:
        name = f"{path}/{entry.filename}"
        if has_image_suffix(name):
            limits.check_limit(name, entry.file_size, limits.MAX_MEMBER_BYTES, "bytes")
        with limits.translate_decoder_errors(name), archive.open(entry) as file:
            return file.read(entry.file_size)

    members = []
    for entry in entries:
        # Older Windows tools separate directories with backslashes.
        name = entry.filename if "/" in entry.filename else entry.filename.replace("\\", "/")
        if not name.endswith("/"):
            members.append(Member(name.removeprefix("./"), partial(read_entry, entry)))
    return _build_container(path, members, [])


def _read_tar(path: Path) -> Container:
    """Read all members in one pass, because a compressed tar file has no random access."""
    contents: dict[str, bytes] = {}
    problems, byte_count = [], 0
    with (
        open_decompressed(path) as file,
        limits.translate_decoder_errors(path),
        tarfile.open(fileobj=file, mode="r|") as archive,
    ):
        for entry_count, entry in enumerate(archive, 1):
            byte_count += entry.size
            limits.check_limit(path, entry_count, limits.MAX_GLYPHS, "files")
            limits.check_limit(path, byte_count, limits.MAX_BYTES, "bytes")
            name, target = entry.name.removeprefix("./"), entry.linkname.removeprefix("./")
            if entry.isfile() and (member_file := archive.extractfile(entry)):
                contents[name] = member_file.read()
            elif entry.islnk() and target in contents:
                contents[name] = contents[target]
            elif not entry.isdir():
                problems.append(f"{path}/{name}: it is a link or a device, not a regular file")
    members = [Member(name, partial(contents.__getitem__, name)) for name in contents]
    return _build_container(path, members, problems)
