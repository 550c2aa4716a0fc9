"""How long each menu command, tab and export blocks the GUI thread, on small and large input."""

import os
import sys
import tempfile
import time
from itertools import count, product
from multiprocessing import get_context
from pathlib import Path

from contourmap.viewer.model.tabs import Tab
from tests.benchmarks.reporting import BenchmarkTable

MAX_STALL_S = 0.1  # seconds
MONITOR_TIMEOUT_S = 0.6
"""Seconds for which the work that an entry starts is watched, before it is cancelled."""

REPORTED_COUNT = 10
DEFERRED_MENUS = ("Library > ", "Code > ", "Lessons > ", "Examples > ", "Explore > Open > ")
"""These replace the large input, so they run last, in this order."""

EXPORTED_VIEWS = ("Draw", "Explore", "Responses page", "Map page")
"""The commands after which each panel in sight is exported, in each format."""


class StallMonitor:
    """Measures the longest interval in which the GUI thread served no timer event."""

    def __init__(self):
        from PyQt6.QtCore import Qt, QTimer

        self.timer = QTimer()
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._record_tick)

    def __enter__(self):
        self.stall = self.own = 0.0
        self._last = time.perf_counter(), time.thread_time()
        self.timer.start(4)
        return self

    def __exit__(self, *_):
        self._record_tick()
        self.timer.stop()

    def _record_tick(self):
        (wall, own), self._last = self._last, (time.perf_counter(), time.thread_time())
        self.stall = max(self.stall, self._last[0] - wall)
        self.own = max(self.own, self._last[1] - own)


def measure_stalls(large_set_path: Path | None) -> tuple[dict[str, tuple[float, float]], float]:
    """Return each action's stall and thread time in seconds, and the largest idle CPU fraction."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PyQt6.QtCore import QTimer, qInstallMessageHandler
    from PyQt6.QtWidgets import QApplication, QFileDialog, QMenu

    from contourmap.core.io.outputs import FIGURE_SUFFIXES
    from contourmap.core.recognition.shelf import open_shelf
    from tests.support.driver import SimulatedUser, iter_menu_items, run_event_loop
    from tests.support.random_walk import AUTOSAVE_WAIT_S, answer_file_dialog, isolate_user_files

    qInstallMessageHandler(lambda *_: None)
    exceptions = []  # an entry that fails would pass for a quick one
    sys.excepthook = lambda _, error, __: exceptions.append(error)
    stalls, names, monitor, suffix = {}, count(), StallMonitor(), ""

    def dismiss_dialog():
        top = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        if isinstance(top, QFileDialog):
            saving = top.acceptMode() is QFileDialog.AcceptMode.AcceptSave
            answer_file_dialog(
                top, Path(directory) / f"saved-{next(names)}{suffix}" if saving else None
            )
        elif top:
            top.close()

    def time_action(name, callback, timeout_s=MONITOR_TIMEOUT_S):
        with monitor:
            callback()
            deadline = time.monotonic() + timeout_s
            run_event_loop(0.03)
            while time.monotonic() < deadline and (session.is_busy or app.activeModalWidget()):
                run_event_loop(0.01)
        stalls[name] = monitor.stall, monitor.own
        window.progress_indicator.cancel_tasks()
        user.press_keys("F12")  # any key ends a replay

    with (
        tempfile.TemporaryDirectory() as directory,
        isolate_user_files(Path(directory)),
        SimulatedUser() as user,
    ):
        window, session, app = user.window, user.session, user.app
        dialog_timer = QTimer()
        dialog_timer.timeout.connect(dismiss_dialog)
        if large_set_path:
            shelf = open_shelf(large_set_path)
            time_action("Using the large library", lambda: session.select_library(shelf), 60)
            time_action(
                "Exploring the large set",
                lambda: session.explore_requested.emit(str(large_set_path)),
                20,
            )
        idle = 0.0
        for tab in Tab:
            time_action(f"The {tab} tab, first shown", lambda tab=tab: window.show_tab(tab), 5)
            with monitor:
                run_event_loop(AUTOSAVE_WAIT_S)
            stalls[f"The {tab} tab, settling"] = monitor.stall, monitor.own
            idle = max(idle, user.measure_idle_cpu(1))
        dialog_timer.start(40)
        panels = window.commands.get_menu("File/Export a panel")
        for command in EXPORTED_VIEWS:
            time_action(f"{command}, before exporting", user.get_action(command).trigger, 5)
            panels.aboutToShow.emit()
            for action, suffix in product(panels.actions(), FIGURE_SUFFIXES):
                time_action(f"Exporting {command} > {action.text()} as {suffix}", action.trigger, 5)
        window.show_tab(Tab.DRAW)
        for suffix in FIGURE_SUFFIXES:
            export = user.get_action("Export the Draw tab…")
            time_action(f"Exporting the Draw tab as {suffix}", export.trigger, 5)
        suffix = ""
        for menu in window.menuBar().findChildren(QMenu):
            if menu.isEmpty():  # it is filled as it opens
                time_action(f"Opening the menu {menu.title()}", menu.aboutToShow.emit)
        scene, done = session.scene, set()
        while todo := [each for each in iter_menu_items(window.menuBar()) if each[0] not in done]:
            name, action = min(
                todo, key=lambda e: [e[0].startswith(s) for s in DEFERRED_MENUS[::-1]]
            )
            done.add(name)
            if not name.startswith(("Explore", "View > Shape space", "Lessons")):
                window.show_tab(Tab.DRAW)
                run_event_loop(0)
            time_action(name, action.trigger)
            if action.isCheckable() and action.isEnabled():
                time_action(f"{name}, again", action.trigger)
            if not session.has_temporary_scene:
                session.set_scene(scene)
                user.wait_until_idle()
        dialog_timer.stop()
        user.error_messages.clear()  # such as that there is nothing to paste
    sys.excepthook = sys.__excepthook__
    if exceptions:
        raise exceptions[0]
    return stalls, idle


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    rows, summaries = [], []
    for size, large_set_path in {
        "small": None,
        **({"MNIST": data / "mnist.npz"} if data else {}),
    }.items():
        with get_context("spawn").Pool(1) as pool:  # so that first uses pay for their imports
            stalls, idle = pool.apply(
                measure_stalls, (large_set_path and large_set_path.resolve(),)
            )
        worst = sorted(stalls, key=stalls.get, reverse=True)[:REPORTED_COUNT]
        rows += [[name, size, *(f"{1000 * t:.0f}" for t in stalls[name])] for name in worst]
        over = sum(stall > MAX_STALL_S for stall, _ in stalls.values())
        summaries.append(
            f"On the {size} input, {over} of {len(stalls)} actions pass "
            f"{1000 * MAX_STALL_S:.0f} ms, "
            f"and an idle tab uses at most {idle:.1%} of a processor."
        )
    method = (
        "The longest that the window's thread serves no event, from an entry's first "
        f"use until its work ends or is cancelled after {MONITOR_TIMEOUT_S} s. The thread's "
        "own work is "
        f"given too; the rest is waiting for the GIL or the scheduler. {' '.join(summaries)}"
    )
    header = ["Action, worst first", "Input", "Stall, ms", "Own work, ms"]
    return [BenchmarkTable("GUI thread stalls", method, header, rows)]
