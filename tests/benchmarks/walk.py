"""A random walk of 20,000 events through the window: faults, and growth of resources."""

import os
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

from tests.benchmarks.reporting import BenchmarkTable

SEED = 1
EVENTS = 20_000
STAGES = 10
REPORTED_ROUNDS = (1, 10, 20, 30, 40)
REOPEN_COUNT, EVENTS_BEFORE_REOPENING = 3, 500
"""So many windows are closed in mid-job, each after so many events. The last stays to the end."""


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PyQt6.QtCore import qInstallMessageHandler

    from tests.support.random_walk import RandomWalk

    qInstallMessageHandler(lambda *_: None)  # a screen that isn't there says so at every dialog
    with tempfile.TemporaryDirectory() as directory, RandomWalk(SEED, Path(directory)) as walk:
        rounds = [walk.run_fixed_sequence() for _ in range(REPORTED_ROUNDS[-1])]
    with tempfile.TemporaryDirectory() as directory, RandomWalk(SEED, Path(directory)) as walk:
        for _ in range(REOPEN_COUNT):
            walk.run_events(EVENTS_BEFORE_REOPENING)
            walk.reopen_window()
        walk.trigger_all_menu_items()
        rows = [_measure_row(walk)]
        for stage in range(1, STAGES + 1):
            walk.run_events(
                REOPEN_COUNT * EVENTS_BEFORE_REOPENING + stage * EVENTS // STAGES - walk.event_count
            )
            rows.append(_measure_row(walk))
    for fault, steps in walk.faults.items():
        print(f"{fault}\n{steps}\n", file=sys.stderr)
    method = (
        f"Mouse, keys, wheel, resizes, files and {len(walk.triggered_menu_items)} different "
        "menu entries, "
        "at random and without waiting for work to end. At each check the window settles, and what "
        "it shows is compared with a fresh computation. A fault is an exception, a stale result "
        f"or unrestored work. The window is first closed in mid-job {REOPEN_COUNT} times. "
        "Then every "
        "entry is chosen once, as tabs, pages and task queues are created lazily, and the rows "
        "begin. Memory is the resident size, after the libraries that the walk has made and "
        "opened are put away, and a short rest. It varies with what the caches hold."
    )
    header = ["Events", "Checks", "Faults", "Memory, MB", "Widgets", "Threads", "Processor, idle"]
    return [
        BenchmarkTable("A random walk through the window", method, header, rows),
        _format_growth(rounds),
    ]


def _measure_row(walk) -> list[str]:
    walk.check_staleness()
    walk.reset_work()
    idle, now = walk.measure_idle_cpu(1), walk.count_resources()
    counts = walk.event_count, walk.step_counts["check"], len(walk.faults), now.megabytes
    counts += now.widgets, now.threads
    return [*(f"{each:,.0f}" for each in counts), f"{idle:.1%}"]


def _format_growth(rounds) -> BenchmarkTable:
    method = "The same round of files, settings, themes, dialogs, tabs and a lesson, in one window."
    rows = [
        [str(round_number), *(f"{n:,.0f}" for n in astuple(rounds[round_number - 1]))]
        for round_number in REPORTED_ROUNDS
    ]
    header = ["Round", "Memory, MB", "Widgets", "Qt objects", "Threads"]
    return BenchmarkTable("What the window keeps from round to round", method, header, rows)
