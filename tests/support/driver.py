"""Driving the real window with mouse and key events, for tests, benchmarks and screenshots."""

import time

from PyQt6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PyQt6.QtGui import QKeySequence, QMouseEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from contourmap.viewer.app.main_window import MainWindow
from contourmap.viewer.app.startup import get_application

LEFT_BUTTON, RIGHT_BUTTON, NO_BUTTON = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.RightButton,
    Qt.MouseButton.NoButton,
)

SEVEN_STROKES = [[(0.3, 0.25), (0.5, 0.24), (0.7, 0.25), (0.58, 0.5), (0.45, 0.8)]]
CAPITAL_L_STROKES = [[(0.35, 0.2), (0.35, 0.8), (0.7, 0.8)]]
CAPITAL_A_STROKES = [[(0.25, 0.8), (0.5, 0.2), (0.75, 0.8)], [(0.34, 0.6), (0.66, 0.6)]]


def run_event_loop(seconds):
    """Run the event loop for `seconds`. Unlike `QTest.qWait`, this releases the GIL."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), Qt.TimerType.PreciseTimer, loop.quit)
    loop.exec()


def wait_until(condition, timeout_s=60):
    """Run the event loop until `condition()` is true."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        run_event_loop(0.005)


def iter_menu_items(menu, path=""):
    """(path, action) for each entry that can be chosen in a menu or a menu bar."""
    for action in menu.actions():
        name = f"{path}{action.text().replace('&', '')}"
        if action.menu():
            yield from iter_menu_items(action.menu(), f"{name} > ")
        elif action.isEnabled() and not action.isSeparator() and name != "File > Quit":
            yield name, action


class SimulatedUser:
    def __init__(self, scene=None, size=(1280, 720)):
        self.app = get_application()
        self.window = MainWindow(scene)
        self.session = self.window.session
        self.canvas = self.window.draw.canvas_panel.canvas
        self.error_messages = []
        self.session.error_reported.connect(self.error_messages.append)
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.session.start_computing()
        self.wait_until_idle()

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert kind or not self.error_messages, self.error_messages

    @property
    def analysis(self):
        return self.session.snapshot.analysis

    def pop_error_message(self):
        """The one message that the window has shown, which the test then expects."""
        self.wait_until_idle()
        (message,) = self.error_messages
        self.error_messages.clear()
        return message

    def wait_until_idle(self, timeout=120):
        """Wait until all work is done and painted."""
        deadline = time.monotonic() + timeout
        run_event_loop(0)
        while self.session.is_busy:
            assert time.monotonic() < deadline, "the window is still busy"
            run_event_loop(0.002)
        run_event_loop(0)

    def measure_idle_cpu(self, seconds):
        """The share of a processor that is used while the window is left alone."""
        self.wait_until_idle()
        start = time.process_time()
        run_event_loop(seconds)
        return (time.process_time() - start) / seconds

    def send_mouse_event(
        self,
        widget,
        kind,
        at,
        button=NO_BUTTON,
        held=NO_BUTTON,
        modifiers=Qt.KeyboardModifier.NoModifier,
    ):
        event = QMouseEvent(kind, at, widget.mapToGlobal(at), button, held, modifiers)
        QApplication.sendEvent(widget, event)

    def map_to_canvas(self, point):
        square = self.canvas.drawing_rect
        return square.topLeft() + QPointF(*point) * square.width()

    def press_pen(self, point, button=LEFT_BUTTON):
        self.send_mouse_event(
            self.canvas, QEvent.Type.MouseButtonPress, self.map_to_canvas(point), button, button
        )

    def move_pen(self, point, held=LEFT_BUTTON):
        self.send_mouse_event(
            self.canvas, QEvent.Type.MouseMove, self.map_to_canvas(point), NO_BUTTON, held
        )

    def release_pen(self, point, button=LEFT_BUTTON):
        self.send_mouse_event(
            self.canvas, QEvent.Type.MouseButtonRelease, self.map_to_canvas(point), button
        )

    def draw_strokes(self, strokes, button=LEFT_BUTTON):
        """Strokes of points in the canvas's unit square."""
        for points in strokes:
            self.press_pen(points[0], button)
            for point in points[1:]:
                self.move_pen(point, button)
            self.release_pen(points[-1], button)
        self.wait_until_idle()

    def click_widget(self, widget, x, y):
        QTest.mouseClick(widget, LEFT_BUTTON, pos=QPointF(x, y).toPoint())
        self.wait_until_idle()

    def press_keys(self, keys):
        QTest.keySequence(self.window, QKeySequence(keys))
        self.wait_until_idle()

    def get_action(self, text):
        """Return the last registered command whose menu text is `text`."""
        return {action.text(): action for action in self.window.actions()}[text]

    def trigger_menu_item(self, text):
        self.get_action(text).trigger()
        self.wait_until_idle()
