"""Replication of the user's libraries between windows, by version vectors.

Each window saves a record of every library in its own autosave and merges the records of the
other windows, so no two windows write the same file. A deleted library leaves a tombstone.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from contourmap.core.recognition.shelf import Shelf

type VersionVector = Mapping[str, int]
"""The number of edits that each window, by its id, has made to one library."""

type ApplyChange = Callable[[object, Shelf | None], Shelf | None]
"""Stores or, given None, deletes the library of a lineage, and returns it as stored."""


@dataclass(frozen=True)
class LibraryVersion:
    """One version of a library. A record whose `shelf` is None is a tombstone."""

    library_id: str
    version: VersionVector
    shelf: Shelf | None


def includes_version(version: VersionVector, other: VersionVector) -> bool:
    """Return whether `version` contains every edit that `other` does."""
    return all(version.get(window_id, 0) >= count for window_id, count in other.items())


def derive_library_id(*parts: object) -> str:
    """Return an id that is the same in every window for the same `parts`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class LibraryReplica:
    """One window's records of all the user's libraries, by library id."""

    def __init__(self) -> None:
        self.records: dict[str, LibraryVersion] = {}
        self._window_id = secrets.token_hex(4)
        self._ids_by_lineage: dict[object, str] = {}

    def find_library_id(self, shelf: Shelf) -> str | None:
        """Return the id under which `shelf` is replicated, or None if it is not."""
        return self._ids_by_lineage.get(shelf.lineage) if shelf.is_edited else None

    def record_edits(self, shelves: Iterable[Shelf]) -> None:
        """Advance the version of each library that is edited, new or missing in `shelves`."""
        current = {
            self._ids_by_lineage.setdefault(shelf.lineage, secrets.token_hex(8)): shelf
            for shelf in shelves
            if shelf.is_edited
        }
        for library_id in self.records | current:
            shelf = current.get(library_id)
            record = self.records.get(library_id, LibraryVersion(library_id, {}, None))
            version = dict(record.version)
            if shelf != record.shelf:
                version[self._window_id] = version.get(self._window_id, 0) + 1
            self.records[library_id] = LibraryVersion(library_id, version, shelf)

    def merge_records(self, records: Iterable[LibraryVersion], apply: ApplyChange) -> list[str]:
        """Merge other windows' `records`, calling `apply` for each library that changes.

        Of two concurrent edits both are kept, one as a new library. An edit takes precedence over
        a concurrent deletion. Returns the names of the libraries created by such conflicts.
        """
        fork_names: list[str] = []
        for incoming in _drop_superseded(list(records)):
            local = self.records.get(incoming.library_id)
            if local is None:
                self._store_record(incoming, apply)
            elif includes_version(local.version, incoming.version):
                continue
            elif includes_version(incoming.version, local.version):
                self._store_record(incoming, apply)
            else:
                fork_names += self._resolve_conflict(local, incoming, apply)
        return fork_names

    def _resolve_conflict(
        self, local: LibraryVersion, incoming: LibraryVersion, apply: ApplyChange
    ) -> list[str]:
        """Resolve concurrent versions identically in every window. Returns the fork's name."""
        secondary, primary = sorted(
            (local, incoming),
            key=lambda record: (record.shelf is not None, sorted(record.version.items())),
        )
        version = {
            window_id: max(local.version.get(window_id, 0), incoming.version.get(window_id, 0))
            for window_id in {*local.version, *incoming.version}
        }
        self._store_record(replace(primary, version=version), apply)
        fork_id = derive_library_id(secondary.library_id, sorted(secondary.version.items()))
        if secondary.shelf is None or fork_id in self.records:
            return []
        fork = self._store_record(LibraryVersion(fork_id, {}, secondary.shelf), apply)
        return [fork.name] if fork else []

    def _store_record(self, record: LibraryVersion, apply: ApplyChange) -> Shelf | None:
        lineages = {library_id: lineage for lineage, library_id in self._ids_by_lineage.items()}
        lineage = lineages.get(record.library_id, record.library_id)
        self._ids_by_lineage[lineage] = record.library_id
        shelf = apply(
            lineage, record.shelf and replace(record.shelf, lineage=lineage, is_edited=True)
        )
        self.records[record.library_id] = replace(record, shelf=shelf)
        return shelf


def _drop_superseded(records: list[LibraryVersion]) -> list[LibraryVersion]:
    """Return `records` without those that a later version of the same library includes."""
    versions: dict[str, list[VersionVector]] = {}
    for record in records:
        versions.setdefault(record.library_id, []).append(record.version)
    return [
        record
        for record in records
        if not any(
            version != record.version and includes_version(version, record.version)
            for version in versions[record.library_id]
        )
    ]
