"""The Shape space tab: what its own chorus reads, and the time and memory of its maps."""

import time
import tracemalloc
from pathlib import Path

import numpy as np

from contourmap.core.experiments.shape_space.defaults import FitKey
from contourmap.core.experiments.shape_space.pipeline import ShapeSpacePipeline
from contourmap.core.experiments.shape_space.state import ShapeSpacePage, ShapeSpaceState
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ignore_progress
from contourmap.core.recognition.shelf import Shelf
from tests.benchmarks.datasets import load_dataset, load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable
from tests.support.non_glyphs import (
    NOISE_GENERATORS,
    SCRIBBLE_GENERATORS,
    generate_non_glyphs,
    generate_spiral,
)


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    return [_measure_levels(data), _measure_maps(data)] if data else []


def _fit_space(source, **chosen):
    return ShapeSpacePipeline().fit_space(
        FitKey.from_state(ShapeSpaceState(**chosen), source, None), ignore_progress
    )


def _measure_levels(data):
    pen, rows = load_dataset_splits(data, "pen")[1], []
    odd = [
        ink
        for kind in NOISE_GENERATORS + SCRIBBLE_GENERATORS
        for ink in generate_non_glyphs(kind, 60, seed=1)
    ]
    for name, contrasting in (("Positive only", False), ("Contrasting", True)):
        space = _fit_space(Shelf(), page=ShapeSpacePage.INVERSE, contrasting=contrasting).space
        groups = pen.inks, odd, generate_non_glyphs(generate_spiral, 60, seed=1)
        images = [space.domain.render_default_views(inks) for inks in groups]
        winners = space.compute_image_patterns(images[0]).argmax(axis=1)
        right = np.array(space.references)[winners] == pen.labels
        known, *strange = (space.compute_relative_novelty(each) <= 1 for each in images)
        rows.append(
            [name, *(f"{each.mean():.1%}" for each in (right, known, *map(np.invert, strange)))]
        )
    return BenchmarkTable(
        "A custom model in Shape space",
        f"Trained on 800 built-in digits. It reads the {len(pen):,} unseen pen digits, "
        f"{len(odd)} generated scribbles and noise pictures, and 60 spirals.",
        ["Modules", "Digits right", "Digits familiar", "Others unfamiliar", "Spirals unfamiliar"],
        rows,
    )


def _measure_maps(data):
    mnist, rows = load_dataset(data, "mnist"), []
    for count in (2000, 60_000):
        glyphs = GlyphSet("mnist", mnist.inks[:count], mnist.labels[:count])
        tracemalloc.start()
        start = time.process_time()
        stress = _fit_space(glyphs, page=ShapeSpacePage.MAP).map.stress
        taken, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([f"{count:,}", f"{taken:.1f}", f"{peak / 1e6:.0f}", f"{stress:.3f}"])
    return BenchmarkTable(
        "From glyphs to a map",
        "MNIST digits on the Map page: framing, training, responses and layout, with allocations "
        "traced, which slows them.",
        ["Glyphs", "CPU time (s)", "Most allocated (MB)", "Stress"],
        rows,
    )
