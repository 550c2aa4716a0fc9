"""Latency of each lesson step, and frame times in presenter mode."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from contourmap.viewer.model.lesson_catalog import COURSE_LESSONS, WORKSHEET, get_lesson_titles
from tests.benchmarks.reporting import BenchmarkTable

STEP_DWELL_S = 1.5  # seconds on each step, far less than anyone needs to read it
MOVES, ROUNDS = 60, 3


def _time_steps(name: str, dwell_s: float) -> list[list[float]]:
    """For each step, the seconds until its words and figure, and until all of its panels."""
    from tests.support.driver import SimulatedUser, run_event_loop

    with SimulatedUser() as user:
        lessons, times = user.window.lessons, []
        while not times or len(times) < len(lessons.controller.lesson.steps):
            start = time.perf_counter()
            lessons.controller.show_step(name, len(times))
            while not lessons.controller.evaluation:
                run_event_loop(0.002)
            user.window.repaint()
            text_seconds = time.perf_counter() - start
            while user.session.is_busy:
                run_event_loop(0.002)
            user.window.repaint()
            times.append([text_seconds, time.perf_counter() - start])
            run_event_loop(dwell_s)
        return times


def _time_frames(width: int, height: int) -> list[list[float]]:
    """Processor milliseconds for each move of the pen, then the pin: normal, then presenting."""
    from PyQt6.QtCore import QSize

    from tests.support.driver import SimulatedUser

    turns = np.linspace(0, 2 * np.pi, MOVES)
    first, *rest = (0.5 + np.c_[0.2 * np.cos(turns), 0.3 * np.sin(turns)]).tolist()
    times = [[], [], [], []]
    with SimulatedUser(size=(width, height)) as user:
        presenter_mode = user.window.presentation.presenter_mode
        for presenting in (False, True) * ROUNDS:
            if presenting:
                presenter_mode.start_presenting()
                user.window.showNormal()  # the offscreen platform's screen is too small
                presenter_mode.fit_to_screen(QSize(width, height))
            user.window.resize(width, height)
            user.trigger_menu_item("Clear")
            for pinned in (False, True):
                user.press_pen(first)
                for point in rest:
                    start = time.process_time()
                    user.move_pen(point)
                    user.wait_until_idle()
                    times[2 * pinned + presenting].append(1000 * (time.process_time() - start))
                user.release_pen(first)
                user.trigger_menu_item("Inspect a point")
            presenter_mode.stop_presenting()
    return times


def _run_in_subprocess(
    function: Callable[..., list[list[float]]], *arguments: object
) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as directory:
        scratch = dict.fromkeys(("CONTOURMAP_HOME", "CONTOURMAP_CACHE"), directory)
        env = {**os.environ, **scratch, "QT_QPA_PLATFORM": "offscreen"}
        command = [sys.executable, "-m", __name__, function.__name__, json.dumps(arguments)]
        done = subprocess.run(command, env=env, capture_output=True, check=True, text=True)
    return json.loads(done.stdout)


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    rows = []
    for name in (*COURSE_LESSONS, WORKSHEET):
        columns = zip(*_run_in_subprocess(_time_steps, name, STEP_DWELL_S), strict=True)
        rows.append(
            [get_lesson_titles()[name], *(", ".join(f"{x:.2f}" for x in each) for each in columns)]
        )
    method = (
        "Each lesson in a new process with an empty cache, at 1280 × 720, with "
        f"{STEP_DWELL_S} s spent on each step. Seconds from the key to the painted window."
    )
    header = ["Lesson", "Words and figure", "All tasks, with prefetching"]
    return [
        BenchmarkTable("Time for a lesson's step to appear", method, header, rows),
        measure_presenter_frames(),
    ]


def measure_presenter_frames() -> BenchmarkTable:
    def measure_row(width: int, height: int) -> list[str]:
        spreads = np.percentile(_run_in_subprocess(_time_frames, width, height), (50, 95), axis=1).T
        return [f"{width} × {height}", *(f"{a:.1f} ({b:.1f})" for a, b in spreads)]

    method = (
        f"A ring of {MOVES} points is drawn, and the pin dragged round it, {ROUNDS} times in each "
        "mode by turns, on Qt's offscreen platform. Processor milliseconds, in all threads, from a "
        "move until every panel is painted: the median, and in brackets the 95th percentile."
    )
    header = ["Screen", "Pen", "Pen, presenting", "Pin", "Pin, presenting"]
    rows = [measure_row(1280, 720), measure_row(1920, 1080)]
    return BenchmarkTable("Presenter mode against the normal window", method, header, rows)


if __name__ == "__main__":
    functions = {function.__name__: function for function in (_time_steps, _time_frames)}
    print(json.dumps(functions[sys.argv[1]](*json.loads(sys.argv[2]))))
