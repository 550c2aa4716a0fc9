"""Error rates with and without readings, and the fraction of inputs that are familiar."""

import time
from pathlib import Path

import numpy as np
from PIL import Image

from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import (
    analyze_glyph,
    classify_glyphs,
    find_better_recognizer,
)
from tests.benchmarks.datasets import load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable
from tests.support.non_glyphs import (
    NOISE_GENERATORS,
    SCRIBBLE_GENERATORS,
    generate_blob,
    generate_non_glyphs,
    generate_spiral,
)

SETS = (
    "digits-unusual",
    "capitals-unusual",
    "digits-plain",
    "capitals-plain",
    "pen",
    "mnist",
    "usps",
)
MAX_GLYPH_COUNT = 5000
NON_GLYPH_COUNT = 300
SEED = 1989
"""Not one of those with which the bar for familiarity was set."""


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    libraries = {name: load_builtin_recognizer(name) for name in ("digits", "capitals")}
    non_glyphs = {
        kind.__name__: generate_non_glyphs(kind, NON_GLYPH_COUNT, SEED)
        for kind in NOISE_GENERATORS + SCRIBBLE_GENERATORS
    }
    groups = {
        f"{group}: {kind.__name__}": non_glyphs[kind.__name__]
        for group, kinds in (("noise", NOISE_GENERATORS), ("scribbles", SCRIBBLE_GENERATORS))
        for kind in kinds
    }
    groups["all scribbles"] = [
        ink for kind in SCRIBBLE_GENERATORS for ink in non_glyphs[kind.__name__]
    ]
    groups["spirals"] = generate_non_glyphs(generate_spiral, NON_GLYPH_COUNT, SEED)
    groups["blots"] = generate_non_glyphs(generate_blob, NON_GLYPH_COUNT, SEED)
    if data is None:
        return [measure_familiarity(groups, **libraries)]
    held_out = {name: load_dataset_splits(data, name)[1] for name in SETS}
    real = {name: glyphs.inks[:MAX_GLYPH_COUNT] for name, glyphs in held_out.items()}
    return [measure_readings(held_out, libraries), measure_familiarity(real | groups, **libraries)]


def format_percentage(flags) -> str:
    return f"{100 * np.mean(flags):.1f}%"


def measure_readings(sets, libraries) -> BenchmarkTable:
    rows = []
    for name, glyphs in sets.items():
        library = libraries["capitals" if name.startswith("capitals") else "digits"]
        inks, labels = glyphs.inks[:MAX_GLYPH_COUNT], np.array(glyphs.labels[:MAX_GLYPH_COUNT])
        both = PreprocessingMode.AS_DRAWN, None
        error_rates = [
            format_percentage(labels != classify_glyphs(inks, library, reading).labels)
            for reading in both
        ]
        times = [f"{measure_p95_latency(inks[:200], library, reading):.1f} ms" for reading in both]
        rows.append([name, f"{len(inks):,}", *error_rates, *times])
    return BenchmarkTable(
        "Readings",
        f"The built-in libraries, on up to {MAX_GLYPH_COUNT:,} glyphs of each set's held-out "
        "part. The time is "
        "the 95th percentile for the whole analysis of one glyph, enlarged to 256 pixels.",
        ["Set", "Glyphs", "Error rate as drawn", "With readings", "Time as drawn", "With readings"],
        rows,
    )


def measure_p95_latency(inks, library, reading) -> float:
    times = []
    for ink in inks:
        large = np.asarray(Image.fromarray(ink).resize((256, 256), Image.Resampling.BILINEAR))
        start = time.process_time()
        analyze_glyph(large, library, reading)
        times.append(time.process_time() - start)
    return 1000 * np.percentile(times, 95)


def measure_familiarity(groups, digits, capitals) -> BenchmarkTable:
    rows = []
    for name, inks in groups.items():
        sample = inks[:: -(-len(inks) // NON_GLYPH_COUNT)]
        offers = [
            format_percentage(
                [
                    find_better_recognizer(ink, analyze_glyph(ink, first), [other]) is not None
                    for ink in sample
                ]
            )
            for first, other in ((digits, capitals), (capitals, digits))
        ]
        fractions = [
            format_percentage(classify_glyphs(inks, library).familiar)
            for library in (digits, capitals)
        ]
        rows.append([name, f"{len(inks):,}", *fractions, *offers])
    return BenchmarkTable(
        "Familiarity",
        "The fraction that is familiar, after readings: the held-out part of each set, and "
        "seeded noise "(
            "and scribbles. The offer to change to the other library is tried on up to "
            f"{NON_GLYPH_COUNT}."
        ),
        ["Pictures", "Count", "To digits", "To capitals", "Offered capitals", "Offered digits"],
        rows,
    )
