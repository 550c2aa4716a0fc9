"""A seeded random walk of real events through the whole window, which records every failure.

The seed fixes the choices, but not the timing of background tasks, so each failure is reported with
the steps before it.
"""

import contextlib
import gc
import os
import random
import sys
import threading
import time
import traceback
from collections import Counter, deque
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from unittest import mock
lazy import resource

import numpy as np
from PIL import Image
from PyQt6 import QtWidgets, sip
from PyQt6.QtCore import QEvent, QObject, QPoint, QPointF, QSettings, Qt, QTimer
from PyQt6.QtGui import QContextMenuEvent, QKeySequence, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QWidget

from contourmap import assets
from contourmap.core.errors import InputError
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from contourmap.viewer.model.strokes import create_example_drawing
from contourmap.viewer.session.tasks import Priority
from tests.support.driver import (
    LEFT_BUTTON,
    NO_BUTTON,
    RIGHT_BUTTON,
    SEVEN_STROKES,
    SimulatedUser,
    iter_menu_items,
    run_event_loop,
)
from tests.support.line_glyphs import GLYPH_POLYLINES, draw_line_glyph, make_line_glyph_set
from tests.support.staleness import find_stale_state

STEP_WEIGHTS = {
    "command": 22,
    "control": 26,
    "click": 12,
    "stroke": 6,
    "key": 12,
    "wheel": 4,
    "tab": 6,
}
STEP_WEIGHTS |= {"resize": 1, "open": 4, "cancel": 1}
"""How often each kind of step is taken."""

MEAN_EVENTS_PER_CHECK = 120
TASK_TIMEOUT_S = 1.5
"""Running tasks are cancelled after this time."""
AUTOSAVE_WAIT_S = 0.8
KEYS = ["Left", "Right", "Up", "Down", "PgUp", "PgDown", "Home", "End", "Tab", "Space", "Return"]
KEYS += ["Esc", "Del", "Backspace", "Ctrl+A", "Shift+Down", "+", "-"]
TYPED_TEXTS = ["a", "7", "", " ", "<b>x", "=1+1", "é字", "x" * 300, "-1", "0.5"]
SIZES = [(1280, 720), (1024, 600), (1, 1), (1600, 900), (700, 1000)]
MODIFIERS = [Qt.KeyboardModifier.NoModifier] * 4
MODIFIERS += [Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier]
CONTROLS = (
    QtWidgets.QAbstractButton,
    QtWidgets.QAbstractSlider,
    QtWidgets.QAbstractSpinBox,
    QtWidgets.QComboBox,
    QtWidgets.QSplitterHandle,
    QtWidgets.QTabBar,
    QLineEdit,
)
FIXED_SEQUENCE = [
    "Paper 7 × 5",
    "Dark",
    "Present",
    "Present",
    "Inspect a point",
    "Inspect a point",
    "Teach…",
]
FIXED_SEQUENCE += [
    "Edit the library…",
    "Save workspace…",
    "Keys",
    "NIPS 1989",
    "Confusions",
    "Map page",
]
FIXED_SEQUENCE += [
    "1. Contour maps",
    "Next step",
    "Leave the lesson",
    "Light",
    "Fine",
    "Draw",
    "Pen",
    "Clear",
]


def create_input_files(directory):
    """Something of every kind that the window opens, and some that it must refuse."""
    for label, name in zip(GLYPH_POLYLINES, "abcdef", strict=True):
        (directory / "set" / name).mkdir(parents=True)
        for side in (30, 40):
            Image.fromarray(255 - draw_line_glyph(label, side)).save(
                directory / "set" / name / f"{side}.png"
            )
    line = np.hstack([np.pad(draw_line_glyph(label), 8) for label in "L+Z"])
    for name, ink in {
        "one": draw_line_glyph("Z", 90),
        "line": line,
        "speck": np.zeros((1, 1), "u1"),
    }.items():
        Image.fromarray(255 - ink).save(directory / f"{name}.png")
    np.savez(
        directory / "set.npz",
        images=make_line_glyph_set(GLYPH_POLYLINES).inks,
        labels=list(GLYPH_POLYLINES),
    )
    np.save(directory / "nan.npy", np.full((9, 9), np.nan))
    shelf = Shelf("signs", make_line_glyph_set(GLYPH_POLYLINES))
    shelf.save(directory / "signs.cmlib")
    save_workspace(
        Scene(create_example_drawing(), shelf=Shelf("three", make_line_glyph_set())),
        directory / "work.cmwork",
    )
    lesson = Path(assets.__file__).parent / "lessons" / "trits.toml"
    (directory / lesson.name).write_bytes(lesson.read_bytes())
    for name in ("one.png", "signs.cmlib", "trits.toml"):
        (directory / f"cut-{name}").write_bytes((directory / name).read_bytes()[:150])


@contextlib.contextmanager
def isolate_user_files(directory):
    """The window's saved work, and whatever its file dialogs write or remember, go in `folder`."""
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(directory))
    with (
        contextlib.chdir(directory),
        mock.patch.dict(os.environ, CONTOURMAP_HOME=f"{directory}/home"),
    ):
        yield


def answer_file_dialog(dialog, path):
    """Type a path into a file dialog, or cancel it if there is none or it won't have it."""
    if path:
        entry = dialog.findChild(QLineEdit, "fileNameEdit")
        entry.setText(str(path))
        QTest.keyClick(entry, Qt.Key.Key_Return)
    if not sip.isdeleted(dialog) and dialog.isVisible():
        dialog.reject()


@dataclass(frozen=True)
class ResourceCounts:
    megabytes: float
    widgets: int
    objects: int
    """All that Qt holds under the window: actions, timers, lanes and widgets."""
    threads: int


class RandomWalk:
    def __init__(self, seed, directory):
        self.rng, self.directory = random.Random(seed), directory
        self.event_count, self.step_counts, self.triggered_menu_items = 0, Counter(), set()
        self.faults, self.recent_steps = {}, deque(maxlen=12)
        self._names, self._is_acting = count(), False

    def __enter__(self):
        (self.directory / "files").mkdir()
        create_input_files(self.directory / "files")
        self._stack = contextlib.ExitStack()
        self._stack.enter_context(isolate_user_files(self.directory))
        self._stack.enter_context(
            mock.patch("sys.excepthook", lambda _, e, __: self._record_exception(e))
        )
        self._open_window()
        self._dialog_timer = QTimer()  # for what opens an event loop of its own
        self._dialog_timer.timeout.connect(lambda: self._is_acting and self._dismiss_popups())
        self._dialog_timer.start(20)
        self._step_shrink()
        return self

    def __exit__(self, *_):
        with self._stack:
            self._close_window()
            self._dialog_timer.stop()

    def run_events(self, events):
        goal = self.event_count + events
        while self.event_count < goal:
            before = self.event_count
            self.run_step()
            if self.rng.random() < (self.event_count - before) / MEAN_EVENTS_PER_CHECK:
                self.check_staleness()

    def run_step(self, kind=None):
        kind = kind or self.rng.choices(list(STEP_WEIGHTS), list(STEP_WEIGHTS.values()))[0]
        self._is_acting = True
        if QApplication.activePopupWidget() or QApplication.activeModalWidget():
            kind = self.rng.choice(["control", "click", "key", "leave"])
        elif self._has_large_library() and self.rng.random() < 0.1:
            kind = "shrink"
        getattr(self, f"_step_{kind}")()
        self.step_counts[kind] += 1
        self._is_acting = False
        run_event_loop(self.rng.choice([0, 0, 0, 0.003, 0.02]))
        self._answer_dialog()

    def check_staleness(self):
        """Let the window settle, and compare what it shows with the present scene."""
        self._wait_until_quiet()
        self.step_counts["check"] += 1
        for message in find_stale_state(self.window):
            self._record_fault(f"Stale: {message}")

    def reopen_window(self):
        """Close in the middle of a job. The next window must have the same work."""
        self._wait_until_quiet()
        self.run_step("stroke")
        self.user.get_action(self.rng.choice(["Fine", "Paper 7 × 5", "Paper 8 × 8"])).trigger()
        left = self._close_window()
        self._open_window()
        self.step_counts["reopen"] += 1
        for name, part in {
            "settings": lambda scene: scene.settings,
            "strokes": lambda scene: len(scene.drawing.strokes),
            "library": lambda scene: (scene.shelf.name, scene.shelf.counts),
        }.items():
            if part(left) != part(self.session.scene):
                self._record_fault(f"Not restored: {name}")

    def trigger_all_menu_items(self):
        """Choose every menu entry, so that all that is made when first wanted has been made."""
        bar, done = self.window.menuBar(), set()
        for menu in bar.findChildren(QtWidgets.QMenu):
            menu.aboutToShow.emit()
        while todo := [each for each in iter_menu_items(bar) if each[0] not in done]:
            path, action = todo[0]
            done.add(path)
            for _ in range(1 + action.isCheckable()):
                self._log_step(path, 0)
                self._is_acting = True
                action.trigger()
                self._is_acting = False
                self._wait_until_quiet()

    def run_fixed_sequence(self):
        """The same round every time. Chance keeps finding new things to cache, and this doesn't."""
        for name in ("work.cmwork", "line.png"):
            self._step_open(self.directory / "files" / name)
            self._wait_until_quiet()
        for text in FIXED_SEQUENCE:
            self._log_step(text)
            self.user.get_action(text).trigger()
            self._dismiss_popups(answering=False)
            self.user.wait_until_idle()
        self.user.draw_strokes(SEVEN_STROKES)
        return self.count_resources()

    def reset_work(self):
        """Start on other work, without the libraries and the history that have gathered."""
        self.session.restore_work(Scene(create_example_drawing()), ())

    def measure_idle_cpu(self, seconds):
        """The share of a processor that the window uses once it is left alone."""
        self._wait_until_quiet()
        self._dialog_timer.stop()
        run_event_loop(AUTOSAVE_WAIT_S)
        share = self.user.measure_idle_cpu(seconds)
        self._dialog_timer.start()
        return share

    def count_resources(self):
        self._wait_until_quiet()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        widgets, objects = QApplication.allWidgets(), self.window.findChildren(QObject)
        return ResourceCounts(
            get_resident_megabytes(), len(widgets), len(objects), count_excess_threads()
        )

    # Opening, closing and waiting

    def _open_window(self):
        self.user = SimulatedUser()
        self.window, self.session = self.user.window, self.user.session
        self.session.error_reported.connect(self._check_message)
        self.session.tasks.failed.connect(self._record_exception)
        for message in self.user.error_messages:
            self._record_fault(f"On opening: {message}")

    def _close_window(self):
        self._dismiss_popups()
        self._is_acting = True
        while not self.window.close():  # it waits for a save
            run_event_loop(0.01)
        self._is_acting, scene = False, self.session.user_scene
        self.user.error_messages.clear()
        self.user.__exit__(None)
        return scene

    def _wait_until_quiet(self):
        self._dismiss_popups()
        QTest.keyClick(self.window, Qt.Key.Key_F12)  # any key ends a replay
        deadline = time.monotonic() + TASK_TIMEOUT_S
        while self.session.is_busy and time.monotonic() < deadline:
            run_event_loop(0.01)
        if self.session.is_busy:
            self._step_cancel()
        self.user.wait_until_idle()
        self._dismiss_popups()  # some work ends in a question

    def _answer_dialog(self):
        """File dialogs never get random events, with which they could alter others' files."""
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            if dialog.acceptMode() is QFileDialog.AcceptMode.AcceptSave:
                dialog.selectNameFilter(self.rng.choice(dialog.nameFilters()))
                path = self.directory / "files" / f"saved-{next(self._names)}"
            elif dialog.fileMode() is QFileDialog.FileMode.Directory:
                path = self.directory / "files" / "set"
            else:
                path = self._choose_file()
            self._log_step(f"answer {dialog.windowTitle()!r} with {path.name}")
            answer_file_dialog(dialog, path if self.rng.random() < 0.9 else None)
        elif isinstance(dialog, QMessageBox):
            dialog.reject()

    def _dismiss_popups(self, answering=True):
        if answering:
            self._answer_dialog()
        while top := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            top.close()

    # Faults

    def _log_step(self, message, events=1):
        self.recent_steps.append(message)
        self.event_count += events

    def _record_fault(self, message, detail=""):
        self.faults.setdefault(message, "\n".join([*self.recent_steps, detail]))

    def _record_exception(self, error):
        if not isinstance(error, InputError):
            self._record_fault(repr(error), "".join(traceback.format_exception(error)))

    def _check_message(self, message):
        if message.startswith("Something went wrong"):
            self._record_fault(message)

    # Steps

    def _step_command(self):
        bar = self.window.menuBar()
        if self.rng.random() < 0.2:  # some menus are filled only as they open
            self.rng.choice(bar.findChildren(QtWidgets.QMenu)).aboutToShow.emit()
        path, action = self.rng.choice(list(iter_menu_items(bar)))
        self._log_step(path)
        self.triggered_menu_items.add(path)
        action.trigger()

    def _step_tab(self):
        tabs = self.window.tab_bar
        if tabs.isVisible():
            self._log_step(f"tab {(index := self.rng.randrange(tabs.count()))}")
            QTest.mouseClick(tabs, LEFT_BUTTON, pos=tabs.tabRect(index).center())

    def _step_control(self):
        if not (controls := [each for each in self._list_widgets() if isinstance(each, CONTROLS)]):
            return
        control = self.rng.choice(controls)
        if isinstance(control, QLineEdit):
            control.setFocus()
            control.selectAll()
            self._log_step(
                (
                    f"type {(message := self.rng.choice(TYPED_TEXTS))[:9]!r} in "
                    f"{_describe_widget(control)}"
                ),
                2,
            )
            control.insert(message)
            QTest.keyClick(control, Qt.Key.Key_Return)
        else:
            self._use_mouse(control, LEFT_BUTTON, self.rng.choice([0, 0, 2]))

    def _step_click(self):
        button = self.rng.choice([LEFT_BUTTON, LEFT_BUTTON, LEFT_BUTTON, RIGHT_BUTTON, NO_BUTTON])
        self._use_mouse(self._choose_widget(), button, self.rng.choice([0, 0, 1, 3]))

    def _step_stroke(self):
        if self.user.canvas.isVisible():
            button = self.rng.choice([LEFT_BUTTON] * 5 + [RIGHT_BUTTON])
            self._use_mouse(self.user.canvas, button, self.rng.randrange(9))

    def _step_key(self):
        top = self._get_top_widget()
        shortcuts = [action.shortcut().toString() for action in self.window.actions()]
        some = KEYS if top is not self.window or self.rng.random() < 0.5 else shortcuts
        keys = self.rng.choice([each for each in some if each not in ("", "Ctrl+Q")])
        self._log_step(f"key {keys} in {_describe_widget(target := top.focusWidget() or top)}")
        QTest.keySequence(target, QKeySequence(keys))

    def _step_wheel(self):
        widget, turn = self._choose_widget(), self.rng.choice([-1200, -120, 120, 1200])
        at, phase = self._choose_point(widget), Qt.ScrollPhase.NoScrollPhase
        self._log_step(f"wheel {turn} on {_describe_widget(widget)}")
        positions, held = (at, widget.mapToGlobal(at)), self.rng.choice(MODIFIERS)
        event = QWheelEvent(*positions, QPoint(), QPoint(0, turn), NO_BUTTON, held, phase, False)
        QApplication.sendEvent(widget, event)

    def _step_resize(self):
        self._log_step(f"resize {(size := self.rng.choice(SIZES))}")
        self.window.resize(*size)

    def _step_open(self, path=None):
        self._log_step(f"open {(path := path or self._choose_file()).name}")
        self.window.opener.open_paths(str(path))

    def _has_large_library(self):
        glyphs = self.session.scene.shelf.glyphs
        return not self.session.has_temporary_scene and (glyphs is None or len(glyphs) > 100)

    def _step_shrink(self):
        self._step_open(self.directory / "files" / "signs.cmlib")

    def _step_cancel(self):
        self._log_step("cancel")
        self.window.progress_indicator.cancel_button.click()

    def _step_leave(self):
        self._log_step(f"leave {_describe_widget(self._get_top_widget())}")
        self._get_top_widget().close()

    def _use_mouse(self, widget, button, moves):
        """Press, move and release. Now and then a key or a result comes in between."""
        at, held = self._choose_point(widget), self.rng.choice(MODIFIERS)
        self._log_step(
            f"{button.name} on {_describe_widget(widget)} at {at.x():.0f}, {at.y():.0f}", 0
        )
        kinds = [QEvent.Type.MouseMove] * (moves or button is NO_BUTTON)
        if button is not NO_BUTTON:
            kinds = [QEvent.Type.MouseButtonPress, *kinds, QEvent.Type.MouseButtonRelease]
            if self.rng.random() < 0.1:
                kinds += [QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseButtonRelease]
            if widget.focusPolicy() & Qt.FocusPolicy.ClickFocus:
                widget.setFocus()
        for kind in kinds:
            if sip.isdeleted(widget):
                return
            moving, lifting = kind is QEvent.Type.MouseMove, kind is QEvent.Type.MouseButtonRelease
            at = self._choose_point(widget, 0.1) if moving else at
            self.event_count += 1
            buttons = NO_BUTTON if moving else button, NO_BUTTON if lifting else button
            self.user.send_mouse_event(widget, kind, at, *buttons, held)
            if moving and self.rng.random() < 0.3:
                self._is_acting = False
                run_event_loop(0.002)
                self._is_acting = True
                if self.rng.random() < 0.1:
                    self._step_key()
                    self._answer_dialog()
        if button is RIGHT_BUTTON and not sip.isdeleted(widget):
            positions = at.toPoint(), widget.mapToGlobal(at.toPoint())
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, *positions)
            QApplication.sendEvent(widget, event)

    def _choose_file(self):
        return self.rng.choice(sorted((self.directory / "files").glob("*.*")))

    def _get_top_widget(self):
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window

    def _list_widgets(self):
        """All that can be reached, but for the menu bar, whose entries are taken one by one."""
        top = self._get_top_widget()
        return [
            each
            for each in (top, *top.findChildren(QWidget))
            if each.isVisible() and each.isEnabled() and each is not self.window.menuBar()
        ]

    def _choose_widget(self):
        widgets = self._list_widgets()
        leaves = [each for each in widgets if not each.childAt(each.rect().center())] or widgets
        return self.rng.choices(leaves, [1 + each.width() * each.height() for each in leaves])[0]

    def _choose_point(self, widget, beyond=0.0):
        x, y = (self.rng.uniform(-beyond, 1 + beyond) for _ in "xy")
        return QPointF(x * widget.width(), y * widget.height())


def get_resident_megabytes():
    """What the system counts against the process: now, on Linux, and elsewhere at its most."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def count_excess_threads():
    """Return the number of threads, not counting those that the task pool may start on demand."""
    pool_size = sum(thread.name.startswith("task_") for thread in threading.enumerate())
    return threading.active_count() - min(pool_size, max(Priority))


def _describe_widget(widget):
    text = widget.text() if isinstance(widget, QtWidgets.QAbstractButton) else ""
    return f"{type(widget).__name__} {text or widget.accessibleName()}".strip()
