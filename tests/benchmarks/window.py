"""Latency and error rate of the real window under replayed pen strokes."""

import gzip
import json
import os
import time
from collections import defaultdict
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from tests.benchmarks.reporting import BenchmarkTable

RATES = 60, 125
"""Pointer events a second: one for each frame of a screen, and as a common mouse sends them."""

GLYPH_COUNT = 25
SCREENS = {
    "1280 × 720": ((1280, 720), 1),
    "4K, as it opens": ((1280, 720), 2),
    "4K, full screen": ((1920, 1080), 2),
}
"""The window's size, and the screen's density."""


def load_strokes(data: Path | None) -> list[tuple[str, list[np.ndarray]]]:
    """Labelled strokes in the unit square: real ones if there are any, or else our skeletons'."""
    if data:
        with gzip.open(data / "pen-strokes.jsonl.gz", "rt") as file:
            records = [json.loads(line) for line in file]
        return [(str(r["label"]), [np.array(s) / 500 for s in r["strokes"]]) for r in records]
    from contourmap.core.glyphs.builtin_sets import load_builtin_skeletons
    from contourmap.core.glyphs.skeletons import sample_skeleton

    glyphs = []
    for skeleton in load_builtin_skeletons("digits")[::5]:
        line = sample_skeleton(skeleton)
        points = np.column_stack([line.points.real, line.points.imag])
        points = 0.15 + 0.7 * (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
        glyphs.append(
            (skeleton.label, [points[line.stroke_indices == n] for n in set(line.stroke_indices)])
        )
    return glyphs


def record_times(times: list[float], function):
    def call_and_time(*arguments):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
        return result

    return call_and_time


def measure_latencies(data: Path | None, library: str | None, screen: str) -> list[str]:
    """In a process of its own, as Qt reads the screen's scale only once."""
    size, scale = SCREENS[screen]
    os.environ["QT_SCALE_FACTOR"] = str(scale)
    from PyQt6.QtCore import QEvent, QObject

    from contourmap.core.recognition.shelf import open_shelf
    from contourmap.viewer.model.snapshot import SnapshotBuilder
    from tests.support.driver import SimulatedUser, run_event_loop

    times = defaultdict(list)
    SnapshotBuilder.classify_ink = record_times(times["prediction"], SnapshotBuilder.classify_ink)
    SnapshotBuilder.compute_overlay = record_times(
        times["overlays"], SnapshotBuilder.compute_overlay
    )
    user = SimulatedUser(size=size)
    if library:
        user.session.set_scene(replace(user.session.scene, shelf=open_shelf(library)))
        user.wait_until_idle(600)
    due: dict[int, tuple[float, object]] = {}  # when the pen made each drawing
    unpainted, painted = [], []  # the same for ink, before and during the paint that shows it

    class PaintMonitor(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint and watched is user.canvas:
                painted.extend(unpainted)
                unpainted.clear()
            if event.type() != QEvent.Type.UpdateRequest:
                return False
            snapshot = user.session.snapshot
            record_times(times["painting"], watched.event)(event)
            now = time.perf_counter()
            times["ink"] += [now - then for then in painted]
            painted.clear()
            if made := due.get(id(snapshot.scene.drawing)):
                times["newest"].append(now - made[0])
                for key, (then, _) in list(due.items()):
                    if then <= made[0]:
                        times["every"].append(now - then)
                        del due[key]
            return True

    paint_monitor = PaintMonitor()
    for each in (user.window, user.canvas):
        each.installEventFilter(paint_monitor)

    def replay_stroke(points, rate):
        user.press_pen(points[0])
        start = time.perf_counter()
        for index, point in enumerate([*points[1:], None], 1):
            # Events that fell due while the window was busy arrive together, as real ones do.
            if (wait := start + index / rate - time.perf_counter()) > 0:
                run_event_loop(wait)
            before, now = user.session.scene.drawing, time.perf_counter()
            user.release_pen(points[-1]) if point is None else user.move_pen(point)
            if (drawing := user.session.scene.drawing) is not before:
                # An event that came while the window was busy has been waiting since then.
                moved = min(now, start + index / rate)
                due[id(drawing)] = moved, drawing
                unpainted.append(moved)
        user.wait_until_idle()
        due.clear()

    row = []
    shown = ("prediction", "overlays", "painting", "every"), ("ink", "newest", "every")
    for rate, steps in zip(RATES, shown, strict=True):
        for each in times.values():
            each.clear()
        for _, strokes in load_strokes(data)[:GLYPH_COUNT]:
            user.trigger_menu_item("Clear")
            for points in strokes:
                replay_stroke(points, rate)
        row += [f"{1000 * np.percentile(times[step], 95):.1f}" for step in steps]
    user.window.close()
    return row


def measure_error_rates(data: Path) -> list[list[str]]:
    from contourmap.viewer.model.scene import Scene
    from tests.support.driver import SimulatedUser

    glyphs, rows = load_strokes(data), []
    with SimulatedUser(Scene()) as user:  # not the work that the runs before have left
        for name, size, corner in (
            ("large", 1, 0),
            ("a quarter of the size, in a corner", 0.25, 0.74),
        ):
            error_count = 0
            for label, strokes in glyphs:
                user.get_action("Clear").trigger()
                user.draw_strokes([corner + size * points for points in strokes])
                error_count += not user.analysis or user.analysis.label != label
            rows.append([name, f"{error_count / len(glyphs):.1%}"])
    return rows


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    libraries = {"digits": None} | ({"60,000 glyphs": str(data / "mnist.npz")} if data else {})
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = [
            [name, screen, *pool.apply(measure_latencies, (data, library, screen))]
            for name, library in libraries.items()
            for screen in SCREENS
        ]
        errors = pool.apply(measure_error_rates, (data,)) if data else []
    slow, quick = RATES
    method = (
        f"`./run bench window`. {GLYPH_COUNT} digits are replayed as mouse events in the "
        "real window, "
        "on Qt's offscreen platform, with every overlay on. Milliseconds at the 95th percentile. "
        "The last four columns run from when a move was due until the end of the first paint that "
        f"shows it, in all panels or as ink, with {slow} or {quick} moves a second. Moves that "
        "come in mid-frame are read together, and *newest* counts only the last of them. On a 4K "
        "screen at double density, the window opens at 2560 × 1440 pixels."
    )
    header = ["Library", "Window", "prediction", "overlays", "painting", f"all panels, {slow}"]
    header += [f"ink, {quick}", f"all panels, newest of {quick}", f"all panels, {quick}"]
    tables = [BenchmarkTable("Pen latency", method, header, rows)]
    method = "`./run bench window`. All 500 digits of `pen-strokes.jsonl.gz`, with the default pen."
    return tables + [
        BenchmarkTable("Replayed strokes", method, ["Drawn", "Error rate"], errors)
    ] * bool(data)
