"""Set files inside a directory or archive, such as a zipped CSV or Quick, Draw!'s class files."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath
lazy from tempfile import TemporaryDirectory

from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet, concatenate_glyph_sets
from contourmap.core.io import limits
from contourmap.core.io.containers import Container, Member
from contourmap.core.io.options import ReadOptions
from contourmap.core.io.published_sets import find_label_file_name, get_class_map_name
from contourmap.core.progress import scale_progress

_SET_FILE = re.compile(
    r"(\.([ct]sv|np[yz]|jsonl|ndjson)|idx\d-(ubyte|int))(\.(gz|bz2|xz))?$", re.IGNORECASE
)
_CLASS_FILE = re.compile(r"(?:full_numpy_bitmap_)?(.+)\.(npy|jsonl|ndjson)(\.gz)?", re.IGNORECASE)
"""A file that may hold one class of a set. Group 1 is the label."""

FileReader = Callable[[Path, ReadOptions], GlyphSet]


def find_set_files(container: Container) -> list[Member]:
    """Return the members that are set files, without their label files and class maps."""
    members = [member for member in container.members if _SET_FILE.search(member.name)]
    limits.check_limit(container.path, len(members), limits.MAX_SET_FILES, "set files")
    companions = {name for member in members for name in _find_companions(member, container)}
    return [member for member in members if member.name not in companions]


def _find_companions(member: Member, container: Container) -> list[str]:
    """Return the names that the label file and the class map of `member` have."""
    directory, separator, name = member.name.rpartition("/")
    prefix = directory + separator
    siblings = (m.name.removeprefix(prefix) for m in container.members if m.name.startswith(prefix))
    names = find_label_file_name(name, siblings), get_class_map_name(name)
    return [prefix + companion for companion in names if companion]


def read_bundle(
    container: Container, members: list[Member], options: ReadOptions, read_file: FileReader
) -> GlyphSet:
    """Read the only set file of `container`, or concatenate its per-class `members`."""
    if len(members) == 1:
        return _read_member(members[0], container, options, read_file)
    parts, problems = [], list(container.problems)
    for index, member in enumerate(members):
        if not (match := _CLASS_FILE.fullmatch(PurePosixPath(member.name).name)):
            names = ", ".join(other.name for other in members[:10])
            action = "open" if container.path.is_dir() else "extract and open"
            raise FileError(container.path, f"it has several sets ({names}); {action} one of them")
        progress = scale_progress(
            options.progress, index / len(members), (index + 1) / len(members)
        )
        progress(0)
        try:
            part = _read_member(member, container, replace(options, progress=progress), read_file)
        except FileError as error:
            problems.append(str(error))
            continue
        problems += part.problems
        label = (
            PurePosixPath(member.name).parent.name if _has_class_directories(members) else match[1]
        )
        labels, sources = part.labels or [label] * len(part), [member.name] * len(part)
        parts.append(replace(part, labels=labels, sources=sources))
        limits.check_limit(container.path, sum(map(len, parts)), limits.MAX_GLYPHS, "glyphs")
    if not parts:
        raise FileError(container.path, f"it contains no readable sets ({problems[0]})")
    return replace(reduce(concatenate_glyph_sets, parts), problems=problems)


def _has_class_directories(members: list[Member]) -> bool:
    return PurePosixPath(members[0].name).parent != PurePosixPath(members[-1].name).parent


def _read_member(
    member: Member, container: Container, options: ReadOptions, read_file: FileReader
) -> GlyphSet:
    if container.path.is_dir():
        return read_file(container.path / member.name, options)
    names = {member.name, *_find_companions(member, container)}
    with TemporaryDirectory() as directory:
        for other in container.members:
            if other.name in names and isinstance(content := other.load(), bytes):
                _get_extracted_path(directory, other).write_bytes(content)
        display_directory = str(container.path / PurePosixPath(member.name).parent)
        try:
            glyphs = read_file(_get_extracted_path(directory, member), options)
        except FileError as error:
            raise FileError(
                str(error.path).replace(directory, display_directory), error.cause
            ) from None
    problems = [problem.replace(directory, display_directory) for problem in glyphs.problems]
    return replace(glyphs, problems=problems)


def _get_extracted_path(directory: str, member: Member) -> Path:
    """Only the base name is kept, so that no member can be written outside `directory`."""
    return Path(directory, re.split(r"[/\\:]", member.name)[-1])
