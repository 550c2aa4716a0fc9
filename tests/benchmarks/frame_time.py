"""Processor time of one frame of a stroke, which other processes disturb less than latency."""

import os
import time
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from tests.benchmarks.reporting import BenchmarkTable
from tests.benchmarks.window import SCREENS, load_strokes

GLYPH_COUNT = 6
STEPS = "snapshot", "panel updates", "painting"


def measure_frame_times(data: Path | None, screen: str) -> list[str]:
    """Return the 95th percentiles in ms. Qt reads the scale once, so use a new process."""
    size, scale = SCREENS[screen]
    os.environ["QT_SCALE_FACTOR"] = str(scale)
    from PyQt6.QtCore import QEvent, QObject

    from contourmap.viewer.model.snapshot import SnapshotBuilder
    from contourmap.viewer.session.session import Session
    from tests.support.driver import SimulatedUser

    seconds_by_step, frames = Counter(), []

    def record_time(step, function):
        def call_and_time(*arguments):
            start = time.thread_time()
            result = function(*arguments)
            seconds_by_step[step] += time.thread_time() - start
            return result

        return call_and_time

    class PaintMonitor(QObject):
        def eventFilter(self, watched, event):
            if is_paint := event.type() == QEvent.Type.UpdateRequest:
                record_time("painting", watched.event)(event)
            return is_paint

    SnapshotBuilder.build_snapshot = record_time("snapshot", SnapshotBuilder.build_snapshot)
    Session._publish_snapshot = record_time("panel updates", Session._publish_snapshot)
    with SimulatedUser(size=size) as user:
        user.window.installEventFilter(PaintMonitor(user.window))
        for _, strokes in load_strokes(data)[:GLYPH_COUNT]:
            user.trigger_menu_item("Clear")
            for points in strokes:
                user.press_pen(points[0])
                user.wait_until_idle()
                for point in points[1:]:
                    seconds_by_step.clear()
                    user.move_pen(point)
                    user.wait_until_idle()
                    frames.append([*(seconds_by_step[s] for s in STEPS), seconds_by_step.total()])
                user.release_pen(points[-1])
    return [f"{1000 * seconds:.1f}" for seconds in np.percentile(frames, 95, axis=0)]


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = [[screen, *pool.apply(measure_frame_times, (data, screen))] for screen in SCREENS]
    method = (
        f"`./run bench frame_time`. Each pointer move of {GLYPH_COUNT} digits is processed alone, "
        "on Qt's offscreen platform. Milliseconds of processor time at the 95th percentile."
    )
    return [BenchmarkTable("Frame time", method, ["Window", *STEPS, "total"], rows)]
