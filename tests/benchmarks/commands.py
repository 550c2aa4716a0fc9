"""Start-up time against the bare imports, and the wall-clock time of each command."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from tests.benchmarks.reporting import BenchmarkTable

REPEAT_COUNT = 9

EXIT_AFTER_FIRST_PAINT = """
import os
from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtWidgets import QApplication

class Watch(QObject):
    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Paint:  # its children are painted before any timer fires
            QTimer.singleShot(0, lambda: os._exit(0))
        return False

def run(app, run=QApplication.exec):
    watch = Watch()
    window = next(each for each in app.topLevelWidgets() if each.isVisible())
    window.showNormal()  # ours would shrink to fit the small offscreen display
    window.resize(1280, 720)
    getattr(window, "viewport", lambda: window)().installEventFilter(watch)
    return run()

QApplication.exec = run
"""
WINDOW = f"{EXIT_AFTER_FIRST_PAINT}\nfrom contourmap.viewer.cli.main import main; main([])"
BARE_WINDOW = f"""{EXIT_AFTER_FIRST_PAINT}
import pyqtgraph
app, plot = QApplication([]), pyqtgraph.PlotWidget()
plot.plot([1, 3, 2])
plot.resize(1280, 720)
plot.show()
app.exec()
"""
CONTOURMAP = str(Path(sys.executable).with_name("contourmap"))


def measure_process(command: list[str]) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of memory in MB."""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=environment)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert not process.returncode, command
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure_startup(image_path: str) -> BenchmarkTable:
    python = [sys.executable, "-P", "-c"]
    rows = []
    for name, command, peer, peer_code in (
        ("Start to first paint", [*python, WINDOW], "A bare pyqtgraph plot", BARE_WINDOW),
        (
            "`read` of one picture",
            [CONTOURMAP, "read", image_path],
            "Importing numpy, scipy.ndimage and Pillow",
            "import numpy, scipy.ndimage, PIL.Image",
        ),
    ):
        pairs = [
            (measure_process(command), measure_process([*python, peer_code]))
            for _ in range(REPEAT_COUNT)
        ]
        (seconds, memory), (peer_seconds, _) = (min(side) for side in zip(*pairs, strict=True))
        times = (
            f"{1000 * seconds:.0f} ms",
            f"{memory:.0f} MB",
            peer,
            f"{1000 * peer_seconds:.0f} ms",
        )
        rows.append([name, *times, f"{seconds / peer_seconds:.2f}×"])
    method = f"`./run bench commands`. Whole processes, interleaved; the best of {REPEAT_COUNT}."
    header = ["Work", "Ours", "Peak memory", "Peer", "Its time", "Ours over the peer's"]
    return BenchmarkTable("Start-up", method, header, rows)


def measure_commands(directory: Path, image_path: str, data: Path | None) -> BenchmarkTable:
    lines = [["encode", image_path], ["read", image_path, "--preset", "paper-7x5"]]
    lines += [["figure", image_path, "-o", str(directory / "seven.pdf")], ["experiment", "cross"]]
    lines += [["library", "digits", "-o", str(directory / "digits.cmlib")]]
    if data:
        pen, mnist, fonts = (str(data / f"{name}.npz") for name in ("pen", "mnist", "digits-plain"))
        lines += [["encode", mnist], ["read", pen], ["evaluate", fonts], ["evaluate", mnist]]
        lines += [["look-alikes", fonts], ["look-alikes", mnist]]
        lines += [["library", mnist, "-o", str(directory / "mnist.cmlib")]]
    rows = []
    for line in lines:
        seconds, memory = measure_process([CONTOURMAP, *line])
        name = " ".join(Path(argument).name for argument in line)
        rows.append([f"`{name}`", f"{seconds:.2f} s", f"{memory:.0f} MB"])
    method = "`./run bench commands`. One run each, from start to exit, with an empty cache."
    return BenchmarkTable("Commands", method, ["Command", "Time", "Peak memory"], rows)


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    for directory in ("core", "viewer"):  # as installing does, and has for the peers
        compileall.compile_dir(Path(__file__).parents[2] / directory, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        glyphs, image_path = load_builtin_glyphs("digits"), str(Path(name, "seven.png"))
        Image.fromarray(255 - glyphs.inks[glyphs.labels.index("7")]).resize((256, 256)).save(
            image_path
        )
        return [measure_startup(image_path), measure_commands(Path(name), image_path, data)]
