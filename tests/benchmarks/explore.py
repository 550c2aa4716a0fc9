"""The Explore tab on large sets, confusable pairs in fonts, and robustness to perturbations."""

import time
from pathlib import Path
lazy import resource

import numpy as np
from scipy.spatial.distance import cdist

from contourmap.core import Encoding
from contourmap.core.analysis.code_index import build_code_index
from contourmap.core.analysis.collection import Repertoire, open_collection, read_font_collection
from contourmap.core.analysis.confusable_pairs import find_confusable_pairs
from contourmap.core.analysis.robustness import (
    CLASSIFIER_NAMES,
    STRENGTH_STEP_COUNT,
    measure_robustness,
)
from contourmap.core.glyphs.drawing import LoadedImage
from contourmap.core.glyphs.perturbations import Perturbation
from contourmap.core.io.fonts import find_font
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.widgets.glyph_grid import GlyphGrid
from tests.benchmarks.datasets import load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable, measure_best_time

FONTS = ("DejaVu Serif", "DejaVu Sans", "Nimbus Roman")
PAIRS = ("Il", "1l", "OQ")
PEER_ROWS = 40


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    if data is None:
        return [_measure_font_pairs(), _measure_pair_search(None)]
    return [
        _measure_gallery(data / "mnist.npz"),
        _measure_font_pairs(),
        _measure_pair_search(data),
        _measure_robustness(data),
    ]


def _measure_font_pairs() -> BenchmarkTable:
    rows = []
    for font in filter(None, map(find_font, FONTS)):
        collection = read_font_collection([font])
        found = find_confusable_pairs(
            build_code_index(collection, collection.adapt_encoding(Encoding())), 94 * 94
        )
        names = [
            collection.get_label(pair.first_index) + collection.get_label(pair.second_index)
            for pair in found
        ]
        ranks = [str(names.index(pair) + 1) for pair in PAIRS]
        rows.append([font.name, *ranks, str(found[0].distance)])
    method = "Each pair's rank among the 4,371 pairs of printable ASCII, at the default settings."
    header = ["Font", "I and l", "1 and l", "O and Q", "Least distance"]
    return BenchmarkTable("Look-alikes in fonts", method, header, rows)


def _measure_pair_search(data: Path | None) -> BenchmarkTable:
    sets = {"MNIST": lambda: open_collection(str(data / "mnist.npz"))} if data else {}
    if font := find_font("DejaVu Sans"):
        sets["All of DejaVu Sans"] = lambda: read_font_collection([font], Repertoire.ALL)
    rows = []
    for name, make in sets.items():
        start = time.perf_counter()
        collection = make()
        code_index = build_code_index(collection, collection.adapt_encoding(Encoding()))
        encoded = time.perf_counter()
        find_confusable_pairs(code_index, 100)
        search, codes = time.perf_counter() - encoded, code_index.codes.unpack_codes()
        some = codes[:5000].astype(float)
        each = measure_best_time(lambda some=some: cdist(some[:PEER_ROWS], some, "cityblock"), 1)
        pairs = (len(codes) ** 2 - (np.bincount(collection.class_indices) ** 2).sum()) / 2
        peer = each / (PEER_ROWS * len(some)) * pairs
        times = [f"{seconds:.1f} s" for seconds in (encoded - start, search, peer)]
        rows.append([name, f"{len(codes):,}", *times, f"{peer / search:.0f}×"])
    method = (
        "The 100 closest pairs, found exactly. scipy's time is that of `cdist` on 200,000 pairs, "
        "scaled up to all the differently labelled ones."
    )
    header = ["Set", "Glyphs", "Open and encode", "Search", "scipy", "Faster by"]
    return BenchmarkTable("Finding look-alikes", method, header, rows)


def _measure_robustness(data: Path) -> BenchmarkTable:
    glyphs, library = (
        load_dataset_splits(data, "digits-plain")[1],
        load_builtin_recognizer("digits"),
    )
    results = [
        measure_robustness(LoadedImage("", glyphs.inks[n]).centered_ink, glyphs.labels[n], library)
        for n in range(0, len(glyphs), 3)
    ]

    def format_mean(perturbation, classifier_index):
        flags = [each.get_correct_flags(perturbation, classifier_index) for each in results]
        return f"{np.mean([_get_max_strength(each) for each in flags]):.2f}"

    rows = [
        [perturbation.value]
        + [format_mean(perturbation, index) for index in range(len(CLASSIFIER_NAMES))]
        for perturbation in Perturbation
    ]
    method = (
        f"The mean strength, from 0 to 1, that {len(results)} digits in unseen text fonts bear "
        "before their first misreading. "
    )
    return BenchmarkTable("Robustness", method, ["Disguise", *map(str, CLASSIFIER_NAMES)], rows)


def _get_max_strength(recognised: list[bool]) -> float:
    """The strength just before the first mistake."""
    return max(0, [*recognised, False].index(False) - 1) / STRENGTH_STEP_COUNT


def _measure_gallery(path: Path) -> BenchmarkTable:
    from tests.support.driver import SimulatedUser, run_event_loop

    with SimulatedUser() as user:
        start = time.perf_counter()

        def time_until(ready) -> str:
            while not ready():
                run_event_loop(0.01)
            return f"{time.perf_counter() - start:.1f} s"

        user.session.explore_requested.emit(str(path))
        tab = user.window.explore_feature.tab
        model, tiles = tab.model, tab.gallery.findChild(GlyphGrid)
        rows = [
            [
                "First page, with predictions",
                time_until(lambda: model.predictions and model.predictions.is_classified[0]),
            ],
            ["Every glyph encoded", time_until(lambda: model.code_index)],
        ]

        def time_frame(callback) -> float:
            before = time.perf_counter()
            callback()
            user.window.repaint()
            return 1000 * (time.perf_counter() - before)

        sort_times = []
        for index in range(0, 9000, 1000):
            tab.gallery_state.select_glyphs([index])
            run_event_loop(0.3)
            sort_times.append(
                time_frame(user.window.commands[CommandId.SORT_BY_SIMILARITY].trigger)
            )
        scroll_times = []
        for _ in range(100):
            before = time.perf_counter()
            tiles.verticalScrollBar().setValue(tiles.verticalScrollBar().value() + 40)
            tiles.viewport().repaint()
            scroll_times.append(1000 * (time.perf_counter() - before))
            run_event_loop(0.016)
        like = f"{np.median(sort_times):.0f} and {max(sort_times):.0f} ms"
        rows += [
            ["Look-alikes listed", time_until(lambda: tab.look_alikes.pairs)],
            ["Every glyph read", time_until(lambda: not user.session.is_busy)],
            ["Most like this one, to the window painted: median and worst of 9", like],
            ["A frame of scrolling, 95th percentile", f"{np.percentile(scroll_times, 95):.0f} ms"],
            ["Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"],
        ]
    method = (
        "MNIST's 60,000 digits in the window at 1280 × 720, timed from the request to open them. "
        "Ordering and scrolling are timed while the rest are still being read."
    )
    return BenchmarkTable("The gallery", method, ["Step", "Takes"], rows)
