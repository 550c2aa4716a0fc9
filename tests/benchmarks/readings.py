"""How often a reading replaces the ink, and how well adjacent characters are segmented."""

from pathlib import Path

import numpy as np

from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import classify_glyphs
from tests.benchmarks.datasets import load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable
from tests.support.photo_scenes import crop_to_ink
from tests.support.text_images import split_ink

LIBRARIES = {
    "symbols": "digits",
    "pen": "digits",
    "unipen-digits": "digits",
    "unipen-capitals": "capitals",
    "digits-unusual": "digits",
    "capitals-unusual": "capitals",
}
MAX_GLYPH_COUNT, PAIR_COUNT = 1000, 200


def run(data: Path | None) -> list[BenchmarkTable]:
    if not data:
        return []
    return [
        BenchmarkTable(
            "Readings and segmentation",
            "Held-out glyphs, in percent. A pair is two random glyphs whose boxes are 0.08 to 0.4 "
            "of their height apart.",
            ["Set", "Glyphs", "Not as drawn", "Error", "Error as drawn", "Split", "Pairs split"],
            [measure_dataset(data, name) for name in LIBRARIES],
        )
    ]


def measure_dataset(data: Path, name: str) -> list[str]:
    glyphs = load_dataset_splits(data, name)[1]
    inks, labels = glyphs.inks[:MAX_GLYPH_COUNT], glyphs.labels[:MAX_GLYPH_COUNT]
    recognizer, rng = load_builtin_recognizer(LIBRARIES[name]), np.random.default_rng(0)
    selected = classify_glyphs(inks, recognizer)
    as_drawn = classify_glyphs(inks, recognizer, PreprocessingMode.AS_DRAWN)
    pairs = [join_glyphs(rng.choice(inks, 2), rng) for _ in range(PAIR_COUNT)]
    outcomes = (
        [mode is not PreprocessingMode.AS_DRAWN for mode in selected.readings],
        np.not_equal(selected.labels, labels),
        np.not_equal(as_drawn.labels, labels),
        [count_segments(ink) > 1 for ink in inks],
        [count_segments(pair) == 2 for pair in pairs],
    )
    cells = [f"{100 * np.mean(outcome):.1f}" for outcome in outcomes]
    if not set(labels) & set(recognizer.labels):
        cells[1:3] = "n/a", "n/a"
    return [name, str(len(inks)), *cells]


def count_segments(ink) -> int:
    return sum(map(len, split_ink(ink)))


def join_glyphs(inks, rng):
    crops = [crop_to_ink(ink) for ink in inks]
    height = max(map(len, crops))
    gap = int(height * rng.uniform(0.08, 0.4))
    return np.hstack([np.pad(crop, ((height - len(crop) + 4, 4), (gap, 0))) for crop in crops])
