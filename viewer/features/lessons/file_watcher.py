"""Detection of changes to the open lesson file."""

from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QFileSystemWatcher, QObject, pyqtSignal

from contourmap.viewer.session.tasks import create_single_shot_timer

DEBOUNCE_DELAY_MS = 200
"""An editor's save can take several writes."""


class FileWatcher(QObject):
    """The directory is watched too, since many editors save by replacing the file."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._path: Path | None = None
        self._signature: tuple[int, ...] | None = None
        self._timer = create_single_shot_timer(self, self._check_file)
        self._watcher = QFileSystemWatcher(self)
        for signal in (self._watcher.fileChanged, self._watcher.directoryChanged):
            signal.connect(lambda: self._timer.start(DEBOUNCE_DELAY_MS))

    def watch_file(self, path: Path) -> None:
        """Watch `path` instead of the previous file."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        self._path, self._signature = path, _read_signature(path)
        self._watcher.addPaths([str(path), str(path.parent)])

    def _check_file(self) -> None:
        if self._path and _read_signature(self._path) not in (None, self._signature):
            self.watch_file(self._path)
            self.changed.emit()


def _read_signature(path: Path) -> tuple[int, ...] | None:
    """Return values that change when the file is saved, or None if it is absent."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None
