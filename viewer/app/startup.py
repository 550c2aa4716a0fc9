"""Creation of the application and its window."""

import gc
import signal
import sys
from importlib import import_module
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from contourmap import assets
from contourmap.viewer.app.main_window import MainWindow

GIL_SWITCH_INTERVAL_S = 0.0005
"""How long a worker may hold the GIL while the GUI thread waits. The default is 0.005."""


def get_application() -> QApplication:
    """Return the `QApplication`, creating and configuring it if necessary."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["contourmap"])
    # Qt would otherwise merge quick moves of the pointer, and cut the curve between them.
    app.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    app.setApplicationName("Contourmap")
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(Path(assets.__file__).parent / "icon.svg")))
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_S)
    return app


def run_window(paths: list[str]) -> int:
    """Show the window, open `paths` in it, and return the exit status when it closes."""
    app = get_application()
    window = MainWindow()
    # Without a hook of our own, PyQt ends the process when a slot raises.
    sys.excepthook = lambda _kind, error, _trace: window.session.report_error(error)
    # Collecting the objects of start-up, which all stay alive, would block the window for 45 ms.
    window.session.recognizer_ready.connect(
        lambda: gc.freeze(), Qt.ConnectionType.SingleShotConnection
    )
    window.session.recognizer_ready.connect(
        lambda: window.search_feature.model.start_indexing(), Qt.ConnectionType.SingleShotConnection
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def start_session() -> None:
        # Concurrent first imports of SciPy's subpackages fail, so its root is imported before any
        # task runs.
        import_module("scipy")
        window.opener.open_paths(*paths)
        window.session.start_computing()

    window.first_painted.connect(start_session)
    screen = window.screen()
    assert screen is not None
    window.show_on_screen(screen.availableSize())
    return app.exec()
