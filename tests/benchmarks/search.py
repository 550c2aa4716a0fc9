"""Character search: accuracy on drawn symbols, and the cost of indexing and of one query."""

import time

import numpy as np

from contourmap.core.analysis.search import iter_matches, open_search_index
from contourmap.core.analysis.search_index import SearchIndex
from contourmap.core.io.fonts import find_font, render_font_glyphs
from tests.benchmarks.datasets import load_dataset
from tests.benchmarks.reporting import BenchmarkTable

LATENCY_GLYPH_COUNT = 50_000
FONT_NAMES = ("DejaVu Sans", "DejaVu Serif", "DejaVu Math TeX Gyre", "Noto Sans Math")


def measure_accuracy(index, symbols):
    """Return a row for the tuning characters and one for every third, which is held out."""
    results = list(iter_matches(index, symbols.inks, 10))
    is_held_out = np.unique(symbols.labels, return_inverse=True)[1] % 3 == 2
    grouped, exact = np.zeros((2, len(results), 10), bool)
    for row, (label, matches) in enumerate(zip(symbols.labels, results, strict=True)):
        exact[row] = [label == match.character for match in matches]
        grouped[row] = exact[row] | [label in match.identical for match in matches]
    return [
        [name, f"{mask.sum():,}"]
        + [f"{hits[mask, :top].any(1).mean():.1%}" for hits in (grouped, exact) for top in (1, 10)]
        for name, mask in (("Tuning", ~is_held_out), ("Held out", is_held_out))
    ]


def measure_latency(index):
    """Return the median processor time in ms from a pen move to the painted table and strip."""
    from PyQt6.QtCore import QEvent
    from PyQt6.QtWidgets import QApplication

    from tests.support.driver import SimulatedUser, wait_until

    rows = np.arange(LATENCY_GLYPH_COUNT) % len(index)
    # Each repeat of the index is shifted to other code points, so that it adds characters.
    code_points = index.code_points[rows] + 0x20000 * (np.arange(len(rows)) // len(index))
    with SimulatedUser() as user:
        model, end_times, latencies = user.window.search_feature.model, {}, []
        model.index = SearchIndex(
            index.fonts, index.font_indices[rows], code_points, index.features[rows]
        )

        def record_paint_time(name):
            QApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
            end_times[name] = time.process_time()

        user.session.snapshot_ready.connect(lambda: record_paint_time("table"))
        model.result_changed.connect(lambda: record_paint_time("strip"))
        user.trigger_menu_item("Clear")
        angles = np.linspace(0, 8, 60)
        points = 0.5 + np.c_[np.cos(angles), np.sin(angles)] * (0.35 - angles[:, None] / 40)
        user.press_pen(points[0])
        for point in points[1:]:
            user.wait_until_idle()
            end_times.clear()
            start = time.process_time()
            user.move_pen(point)
            wait_until(lambda: len(end_times) == 2)
            latencies.append([end_times["table"] - start, end_times["strip"] - start])
        user.release_pen(points[-1])
    return 1000 * np.median(latencies, axis=0)


def run_benchmark(data):
    fonts = [find_font(name) for name in FONT_NAMES]
    if not data or not all(fonts):
        return []
    start = time.process_time()
    index = open_search_index(fonts)
    index_time = time.process_time() - start
    start = time.process_time()
    for font in fonts:
        render_font_glyphs(font, "U+0000-10FFFF")
    render_time = time.process_time() - start
    table_ms, strip_ms = measure_latency(index)
    return [
        BenchmarkTable(
            "Character search",
            f"Mouse drawings of `symbols` among {len(index):,} glyphs of {', '.join(FONT_NAMES)}. "
            f"Indexing takes {index_time:.1f} s, and rasterising alone {render_time:.1f} s. "
            f"With {LATENCY_GLYPH_COUNT:,} glyphs, pen to table is {table_ms:.1f} ms "
            f"and pen to strip {strip_ms:.1f} ms. Times are processor times.",
            ["Characters", "Drawings", "Top 1", "Top 10", "Top 1, exact", "Top 10, exact"],
            measure_accuracy(index, load_dataset(data, "symbols")),
        )
    ]
