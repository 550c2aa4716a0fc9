"""Teaching, autosaving and reopening in the real window, with a small and a large library."""

import os
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PyQt6.QtWidgets import QLineEdit

from tests.benchmarks.reporting import BenchmarkTable, measure_best_time

TAUGHT_COUNT = 10


def measure_timings(source: str) -> list[str]:
    """In a process of its own, with saved work and a cache of its own."""
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(
            QT_QPA_PLATFORM="offscreen", CONTOURMAP_HOME=directory, CONTOURMAP_CACHE=directory
        )
        from contourmap.core.recognition.shelf import open_shelf
        from tests.support.driver import SimulatedUser

        path, rng, latencies = Path(directory, "mine.cmlib"), np.random.default_rng(0), []
        with SimulatedUser() as user:
            dialog = user.window.library_feature.teach_dialog
            autosave_controller = user.window.persistence.autosave
            user.session.select_library(open_shelf(source))
            user.wait_until_idle(900)
            for index in range(TAUGHT_COUNT):
                user.trigger_menu_item("Clear")
                user.draw_strokes([rng.uniform(0.2, 0.8, (6, 2)).tolist()])
                user.trigger_menu_item("Teach…")
                dialog.findChild(QLineEdit).setText(f"sign {index}")
                start = time.perf_counter()
                dialog.store_glyph()
                while not (user.analysis and f"sign {index}" in user.analysis.recognizer.labels):
                    user.app.processEvents()
                    time.sleep(0.001)
                latencies.append(time.perf_counter() - start)
            autosave_controller.save_now()
            user.draw_strokes([[(0.1, 0.1), (0.9, 0.9)]])
            autosave = measure_best_time(autosave_controller.save_now, 1)
            shelf = user.session.scene.shelf
        save = measure_best_time(lambda: shelf.save(path), 1)
        open_shelf(path).library()
        reopen = measure_best_time(lambda: open_shelf(path).library())
    seconds = (np.median(latencies), max(latencies), autosave, save, reopen)
    return [Path(source).stem, f"{len(shelf.all_glyphs):,}", *(f"{each:.3f}" for each in seconds)]


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    sources = ["digits", *([str(data / "mnist.npz")] if data else [])]
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(measure_timings, sources, 1)
    method = (
        f"Seconds. {TAUGHT_COUNT} random scribbles are taught, each timed from the click until the "
        "table and the map have it. The autosave follows one more stroke. Reopening reads the "
        "library file and its stages from the cache."
    )
    header = ["library", "glyphs", "teach, median", "teach, worst", "autosave", "save", "reopen"]
    return [BenchmarkTable("Teaching and saving", method, header, rows)]
