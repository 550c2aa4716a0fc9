"""Progress reporting and cancellation of long computations."""

from collections.abc import Callable

ProgressCallback = Callable[[float], None]
"""Called often with the completed fraction, from 0 to 1.

It stops the work by raising `Cancelled`.
"""


class Cancelled(Exception):
    """Raised by a `ProgressCallback` when the result is no longer needed."""


def ignore_progress(fraction: float) -> None:
    """The default `ProgressCallback`, which reports nothing and never cancels."""


def scale_progress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return the callback of a step that advances `progress` from `start` to `end`."""
    return lambda fraction: progress(start + fraction * (end - start))
