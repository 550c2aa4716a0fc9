"""The root of the autosaves. Each open window locks one directory in it, and writes to no other."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from contourmap.core.errors import FileError
from contourmap.viewer.model.autosave_format import AutosaveDirectory, AutosaveState, RestoredState
from contourmap.viewer.model.library_sync import LibraryVersion, VersionVector
from contourmap.viewer.model.state_directory import get_state_directory


def get_autosave_root() -> Path:
    return get_state_directory() / "work"


OWN_DIRECTORY_NAME = re.compile(r"[0-9a-f]{12}")
"""Matches the directory names that the autosave generates. It uses no other directory."""


class AutosaveStore:
    """One window's access to the autosave directories under `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._locked: tuple[AutosaveDirectory, BaseFileLock] | None = None
        self._peers: dict[Path, AutosaveDirectory] = {}

    def list_other_directories(self) -> list[Path]:
        """Return the directories of other windows, open or closed."""
        locked = self._locked
        with suppress(OSError):
            paths = (path for path in self.root.iterdir() if not locked or path != locked[0].path)
            return sorted(path for path in paths if OWN_DIRECTORY_NAME.fullmatch(path.name))
        return []

    def list_other_autosaves(self) -> list[AutosaveDirectory]:
        """Return the autosaves of other windows, open or closed, newest first."""
        directories = map(AutosaveDirectory, self.list_other_directories())
        return sorted(
            (directory for directory in directories if directory.saved_at),
            key=lambda directory: -directory.saved_at,
        )

    def read_other_libraries(
        self, known_versions: Mapping[str, VersionVector]
    ) -> list[LibraryVersion]:
        """Return the other windows' library records that `known_versions` does not include."""
        peers = [
            self._peers.setdefault(path, AutosaveDirectory(path))
            for path in self.list_other_directories()
        ]
        return [record for peer in peers for record in peer.read_libraries(known_versions)]

    def restore_latest_state(self) -> tuple[AutosaveState | None, list[str]]:
        """Return the latest state that no open window has locked, and any warnings for the user."""
        warnings: list[str] = []
        with suppress(OSError):  # reported by the first save
            self._create_directory(self.root)
        for directory in self.list_other_autosaves():
            try:
                lock = _acquire_lock(directory)
            except Timeout:
                continue
            except OSError:  # the work is still readable, and is saved to a new directory
                lock = None
            try:
                restored = self._read_and_hold(directory, lock) if lock else directory.read_state()
                return restored.state, [
                    *warnings,
                    restored.warning,
                ] if restored.warning else warnings
            except FileError as error:
                warnings.append(str(error))
        return None, warnings

    def switch_directory(
        self, directory: AutosaveDirectory, restored: RestoredState, saved_at: float
    ) -> None:
        """Release the current directory and lock `directory`, whose save of `saved_at` has been
        read.

        If another window has locked it or saved there since, the next save uses a new directory.
        """
        self.release_directory()
        if restored.is_complete:
            with suppress(OSError):
                self._locked = directory, _acquire_lock(directory)
            if directory.saved_at != saved_at:
                self.release_directory()

    def write_state(self, state: AutosaveState) -> None:
        try:
            directory = self._locked[0] if self._locked else self._create_locked_directory()
            self._create_directory(directory.path)
            directory.write_state(state)
        except FileError as error:
            reason = error.__cause__
            raise (
                self._translate_error(reason) if isinstance(reason, OSError) else error
            ) from error
        except OSError as error:
            raise self._translate_error(error) from error

    def release_directory(self) -> None:
        if self._locked:
            self._locked[1].release()
        self._locked = None

    def _read_and_hold(self, directory: AutosaveDirectory, lock: BaseFileLock) -> RestoredState:
        """Read `directory`, and hold `lock` only if all of it is readable, since saves delete
        files.
        """
        self._locked = directory, lock
        restored = None
        try:
            restored = directory.read_state()
            return restored
        finally:
            if not (restored and restored.is_complete):
                self.release_directory()

    def _create_locked_directory(self) -> AutosaveDirectory:
        directory = AutosaveDirectory(self.root / secrets.token_hex(6))
        self._create_directory(directory.path)
        self._locked = directory, _acquire_lock(directory)
        return directory

    def _create_directory(self, path: Path) -> None:
        for directory in (self.root, path):  # `parents` would make them without the mode
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _translate_error(self, error: OSError) -> FileError:
        return FileError(self.root, (error.strerror or str(error)).lower())


def _acquire_lock(directory: AutosaveDirectory) -> BaseFileLock:
    """Acquire the directory's OS-level lock, or raise `Timeout` if another window holds it.

    The lock ends with the process, and the content of the lock file is irrelevant.
    """
    lock = FileLock(directory.path / "lock", thread_local=False)
    lock.acquire(blocking=False)
    return lock
