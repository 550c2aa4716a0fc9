import os
import subprocess
import sys

import pytest
from PIL import Image
from PyQt6.QtCore import QSize

from tests.support.text_images import render_text

IMPORT_MONITOR_SCRIPT = """
import os, sys, threading

def watch(event, details):
    if event == "import" and details[0] == "scipy.version":
        print(threading.current_thread().name, flush=True)
        os._exit(0)

sys.addaudithook(watch)
from contourmap.viewer.app.startup import run_window
run_window(sys.argv[1:])
"""


def test_main_thread_imports_scipy_before_the_workers(tmp_path):
    Image.fromarray(render_text("7")).save(tmp_path / "seven.png")
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "CONTOURMAP_HOME": str(tmp_path)}
    command = [sys.executable, "-c", IMPORT_MONITOR_SCRIPT, tmp_path / "seven.png"]
    output = subprocess.check_output(command, env=environment, text=True, timeout=60)
    assert output.strip() == "MainThread"


@pytest.mark.parametrize(
    ("available_size", "is_maximized"),
    [((1280, 720), True), ((1366, 728), True), ((1920, 1040), False)],
)
def test_window_fits_screen(user, available_size, is_maximized):
    user.window.hide()
    user.window.show_on_screen(QSize(*available_size))
    assert user.window.isVisible()
    assert user.window.isMaximized() == is_maximized
    size = user.window.normalGeometry().size()
    assert size.height() + 30 <= available_size[1] if is_maximized else size == QSize(1280, 720)
