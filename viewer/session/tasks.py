"""Background work: one bounded thread pool, and queues that feed it by policy and priority."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import partial
from threading import Event
from typing import Any

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from contourmap.core.progress import Cancelled, ProgressCallback

PROGRESS_INTERVAL_S = 0.05
THROTTLE_DURATION_S = 0.15
"""How long `TaskRunner.throttle_background` suspends background tasks."""


class Policy(Enum):
    """What a new task does to the earlier tasks of its queue."""

    REPLACE = auto()
    """It cancels them."""
    LATEST = auto()
    """It discards those that have not started. The running task still delivers its result."""
    QUEUE = auto()
    """It waits for them."""


class Priority(IntEnum):
    """A task starts only while fewer tasks than this value run, which reserves threads."""

    BACKGROUND = 3
    """Bulk work and prefetching."""
    NORMAL = 6
    """Work that the user asked for."""
    LIVE = 8
    """Work that follows the pen. It is never paused."""


def create_single_shot_timer(parent: QObject, callback: Callable[[], object]) -> QTimer:
    """Return a stopped timer that calls `callback` once after each `start`."""
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(callback)
    return timer


@dataclass(eq=False)
class _Task:
    title: str
    function: Callable[[ProgressCallback], Any]
    on_result: Callable[[Any], object] | None
    on_abort: Callable[[], object] | None
    is_cancelled: bool = False
    last_report_time: float = 0.0


class TaskRunner(QObject):
    """Owns the threads. All callbacks and signals are delivered on the GUI thread."""

    progress_changed = pyqtSignal(object, str, float)
    """A queue, the title of its task, and the fraction done."""
    queue_finished = pyqtSignal(object)
    failed = pyqtSignal(Exception)
    _call_requested = pyqtSignal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.is_closed = False
        self._pool = ThreadPoolExecutor(max(Priority), "task")
        self._queues: list[TaskQueue] = []
        self._resumed = Event()
        self._resumed.set()
        self._throttle_end_time = 0.0
        self._call_requested.connect(self._call_function)

    def create_queue(
        self, policy: Policy = Policy.REPLACE, priority: Priority = Priority.NORMAL
    ) -> TaskQueue:
        """Return a new queue, whose tasks run one at a time."""
        queue = TaskQueue(self, policy, priority)
        self._queues = sorted([*self._queues, queue], key=lambda item: -item.priority)
        return queue

    @property
    def is_busy(self) -> bool:
        return any(queue.is_busy for queue in self._queues)

    @property
    def is_paused(self) -> bool:
        return not self._resumed.is_set()

    def set_paused(self, is_paused: bool) -> None:
        """Suspend all but live tasks at their next progress report, which frees the GIL."""
        if is_paused:
            self._resumed.clear()
        else:
            self._resumed.set()

    def throttle_background(self) -> None:
        """Suspend background tasks for `THROTTLE_DURATION_S`, as while the user scrolls."""
        self._throttle_end_time = time.monotonic() + THROTTLE_DURATION_S

    def shut_down(self) -> None:
        """Cancel all tasks, and wait for the threads."""
        self.is_closed = True
        for queue in self._queues:
            queue.discard_tasks()
        self._pool.shutdown()

    def start_ready_tasks(self) -> None:
        """Start the waiting tasks for which a thread is free, in order of priority."""
        running_count = sum(queue.is_running for queue in self._queues)
        for queue in self._queues:
            if running_count < queue.priority and (task := queue.take_ready_task()):
                running_count += 1
                self._pool.submit(self._run_task, queue, task)

    def _run_task(self, queue: TaskQueue, task: _Task) -> None:
        result = error = None
        try:
            result = task.function(partial(self._report_progress, queue, task))
        except Cancelled:
            task.is_cancelled = True
        except Exception as raised:
            error = raised
        self._call_requested.emit(partial(queue.finish_task, task, result, error))

    def _report_progress(self, queue: TaskQueue, task: _Task, fraction: float) -> None:
        while queue.priority is not Priority.LIVE and self.is_paused and not task.is_cancelled:
            self._resumed.wait(PROGRESS_INTERVAL_S)
        while (
            queue.priority is Priority.BACKGROUND
            and (delay := self._throttle_end_time - time.monotonic()) > 0
        ):
            time.sleep(delay)
        if task.is_cancelled:
            raise Cancelled
        if task.title and time.monotonic() - task.last_report_time > PROGRESS_INTERVAL_S:
            task.last_report_time = time.monotonic()
            self._call_requested.emit(
                partial(self.progress_changed.emit, queue, task.title, fraction)
            )

    def _call_function(self, function: Callable[[], None]) -> None:
        function()


class TaskQueue(QObject):
    """A sequence of tasks for one purpose. Create it with `TaskRunner.create_queue`."""

    became_idle = pyqtSignal()
    failed = pyqtSignal(Exception)

    def __init__(self, runner: TaskRunner, policy: Policy, priority: Priority) -> None:
        super().__init__(runner)
        self.priority = priority
        self._runner, self._policy = runner, policy
        self._running: _Task | None = None
        self._waiting: deque[_Task] = deque(maxlen=None if policy is Policy.QUEUE else 1)
        # Between tasks the GUI thread first paints the result, without competing for the GIL. It
        # then handles pending input, so that the next task starts from the newest state.
        self._paint_timer = create_single_shot_timer(self, lambda: self._input_timer.start(0))
        self._input_timer = create_single_shot_timer(self, runner.start_ready_tasks)
        self.failed.connect(runner.failed)

    @property
    def is_running(self) -> bool:
        return self._running is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._waiting)

    def submit_task[T](
        self,
        function: Callable[[ProgressCallback], T],
        on_result: Callable[[T], object] | None = None,
        title: str = "",
        on_abort: Callable[[], object] | None = None,
    ) -> None:
        """Run `function` on a worker thread, and pass its result to `on_result`.

        A task with a `title` shows progress, and the user can cancel it. `on_abort` is called if
        the task fails or the user cancels it, but not if another task replaces it.
        """
        if self._runner.is_closed:
            return
        if self._running and self._policy is Policy.REPLACE:
            self._running.is_cancelled = True
        self._waiting.append(_Task(title, function, on_result, on_abort))
        if title:
            self._runner.progress_changed.emit(self, title, 0.0)
        if self.priority is not Priority.LIVE and not self._paint_timer.isActive():
            self._paint_timer.start(1)
        self._runner.start_ready_tasks()

    def discard_tasks(self) -> None:
        """Cancel all tasks without calling their callbacks."""
        self._waiting.clear()
        if self._running:
            self._running.is_cancelled = True
        else:
            self._emit_idle()

    def cancel_tasks(self) -> None:
        """Cancel all tasks at the user's request, unless the newest has no title."""
        task = self._waiting[-1] if self._waiting else self._running
        if task and not task.title:
            return
        on_abort = task.on_abort if task and not task.is_cancelled else None
        self.discard_tasks()
        if on_abort:
            on_abort()

    def take_ready_task(self) -> _Task | None:
        """Mark the next task as running and return it, if it may start. For the runner."""
        is_yielding = self._paint_timer.isActive() or self._input_timer.isActive()
        if self._running or not self._waiting or is_yielding:
            return None
        self._running = self._waiting.popleft()
        return self._running

    def finish_task(self, task: _Task, result: object, error: Exception | None) -> None:
        """Deliver the outcome of the running `task`. For the runner."""
        self._running = None
        self._paint_timer.start(1)
        try:
            if task.is_cancelled:
                return
            if error is not None:
                self.failed.emit(error)
                if task.on_abort:
                    task.on_abort()
            elif task.on_result:
                task.on_result(result)
        finally:
            if not self.is_busy:
                self._emit_idle()

    def _emit_idle(self) -> None:
        self._runner.queue_finished.emit(self)
        self.became_idle.emit()
