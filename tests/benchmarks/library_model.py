"""Familiarity and the map of the built-in digits, and the time to build small libraries."""

import time

import numpy as np
from scipy.spatial.distance import cdist

from contourmap.core.glyphs.sets import select_glyphs
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import build_recognizer
from tests.benchmarks.datasets import load_dataset, load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable
from tests.support.non_glyphs import SCRIBBLE_GENERATORS, generate_non_glyphs, generate_spiral

DIGIT_SETS = "pen", "mnist", "usps", "unipen-digits"
MAX_GLYPH_COUNT, SEED = 2000, 2027


def _join_digit_pairs(inks, count):
    """Return images of two random digits side by side."""
    rng, pairs = np.random.default_rng(SEED), []
    for indices in rng.integers(len(inks), size=(count, 2)):
        left, right = (inks[index][:, inks[index].any(axis=0)] for index in indices)
        gap = np.zeros((len(left), int(len(left) * rng.uniform(0.03, 0.2))), np.uint8)
        pairs.append(np.pad(np.hstack([left, gap, right]), 4))
    return pairs


def _measure_familiarity(data):
    groups = {
        name: load_dataset_splits(data, name)[1].inks[:MAX_GLYPH_COUNT] for name in DIGIT_SETS
    }
    groups |= {f"two digits, {name}": _join_digit_pairs(groups[name], 300) for name in DIGIT_SETS}
    groups["scribbles"] = [
        ink for kind in SCRIBBLE_GENERATORS for ink in generate_non_glyphs(kind, 120, SEED)
    ]
    groups["spirals"] = generate_non_glyphs(generate_spiral, 200, SEED)
    recognizer, rows = load_builtin_recognizer("digits"), []
    for name, inks in groups.items():
        predictions = classify_glyphs(inks, recognizer)
        responses = predictions.responses[predictions.familiar]
        chorus_map = recognizer.chorus_map
        nearest = cdist(chorus_map.transform(responses), chorus_map.mds.points).argmin(axis=1)
        agreement = (
            f"{(nearest == responses.argmax(axis=1)).mean():.1%}" if name in DIGIT_SETS else ""
        )
        rows.append([name, f"{len(inks):,}", f"{predictions.familiar.mean():.1%}", agreement])
    return BenchmarkTable(
        "Familiarity and the map",
        (
            "The built-in digits, with readings, on the unseen part of each set and on "
            "seeded drawings."
        ),
        ["Input", "Count", "Familiar", "Nearest label is the predicted one"],
        rows,
    )


def _measure_builds(data):
    mnist, rows = load_dataset(data, "mnist"), []
    for count in 20, 300, 1000, 2000:
        start = time.process_time()
        recognizer = build_recognizer(select_glyphs(mnist, range(count)))
        seconds = time.process_time() - start
        labels = classify_glyphs(mnist.inks[-MAX_GLYPH_COUNT:], recognizer).labels
        error_rate = np.mean(np.array(labels) != mnist.labels[-MAX_GLYPH_COUNT:])
        rows.append([f"{count:,}", f"{seconds:.1f} s", f"{error_rate:.1%}"])
    return BenchmarkTable(
        "Building a library",
        f"The first MNIST digits are stored, and the last {MAX_GLYPH_COUNT:,} are classified.",
        ["Glyphs", "CPU time", "Error rate"],
        rows,
    )


def run_benchmark(data):
    return [] if data is None else [_measure_familiarity(data), _measure_builds(data)]
