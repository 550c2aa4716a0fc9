"""An LRU cache whose values are computed in the background as they become visible."""

import time
from collections.abc import Callable, Hashable, Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Priority

EXTRA_CAPACITY = 100
"""The entries that are kept besides the requested ones, for scrolling back."""

BATCH_DURATION_S = 0.04
"""The computing time after which finished values are delivered."""


class AsyncCache[K: Hashable, V](QObject):
    ready = pyqtSignal()

    def __init__(
        self, session: Session, parent: QObject, priority: Priority = Priority.NORMAL
    ) -> None:
        super().__init__(parent)
        self._queue = session.tasks.create_queue(priority=priority)
        self._queue.became_idle.connect(self._submit_missing)
        self._compute_value: Callable[[K, ProgressCallback], V] | None = None
        self._values: dict[K, V | None] = {}
        self._requested_keys: Sequence[K] = ()

    def reset_values(self, compute_value: Callable[[K, ProgressCallback], V]) -> None:
        """Clear the cache.

        `compute_value` runs on a worker thread, so it must read no mutable state.
        """
        self._compute_value, self._values, self._requested_keys = compute_value, {}, ()
        self._queue.discard_tasks()
        self.ready.emit()

    def request_values(self, keys: Sequence[K], *, synchronous: bool = False) -> list[V | None]:
        """Return the value of each key, or None if it is pending.

        This replaces the previous request.

        With `synchronous`, missing values are computed on the calling thread.
        """
        self._requested_keys = keys
        self._values |= {
            key: self._values.pop(key) for key in keys if key in self._values
        }  # newest last
        if synchronous and self._compute_value:
            self._store_values(
                {
                    key: self._compute_value(key, ignore_progress)
                    for key in keys
                    if key not in self._values
                }
            )
        self._submit_missing()
        return [self._values.get(key) for key in keys]

    def _submit_missing(self) -> None:
        missing, compute_value = (
            [key for key in self._requested_keys if key not in self._values],
            self._compute_value,
        )
        if not missing or not compute_value or self._queue.is_busy:
            return

        def compute_batch(progress: ProgressCallback) -> dict[K, V | None]:
            values: dict[K, V | None] = {}
            deadline = time.monotonic() + BATCH_DURATION_S
            for key in missing:
                values[key] = compute_value(key, progress)
                if time.monotonic() > deadline:
                    break
            return values

        def deliver_batch(values: dict[K, V | None]) -> None:
            self._store_values(values)
            self.ready.emit()

        # A failed key is stored as None, or every repaint would retry it.
        self._queue.submit_task(
            compute_batch, deliver_batch, on_abort=lambda: deliver_batch(dict.fromkeys(missing))
        )

    def _store_values(self, values: dict[K, V | None]) -> None:
        self._values = dict(
            [*self._values.items(), *values.items()][-len(self._requested_keys) - EXTRA_CAPACITY :]
        )
