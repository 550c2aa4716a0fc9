"""Error rates of the built-in libraries on UNIPEN handwriting."""

import numpy as np

from contourmap.core.glyphs.letter_case import find_case_alternative
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import classify_glyphs
from tests.benchmarks.datasets import load_dataset
from tests.benchmarks.reporting import BenchmarkTable

SOURCES = "digits", "capitals", "lowercase"


def select_second_halves(labels):
    """Return a mask of the second half of each label's samples."""
    mask = np.zeros(len(labels), bool)
    for label in set(labels):
        indices = np.flatnonzero(labels == label)
        mask[indices[len(indices) // 2 :]] = True
    return mask


def measure_error_rates(data, library_name, source):
    glyphs = load_dataset(data, f"unipen-{source}")
    recognizer, expected = load_builtin_recognizer(library_name), np.array(glyphs.labels)
    predicted = classify_glyphs(glyphs.inks, recognizer).labels
    framing = recognizer.settings.encoding.framing
    alternatives = [find_case_alternative(label, recognizer.labels, framing) for label in predicted]
    is_error = (np.array(predicted) != expected) & (np.array(alternatives) != expected)
    is_held_out = select_second_halves(expected)
    rates = is_error[~is_held_out].mean(), is_error[is_held_out].mean()
    return [library_name, glyphs.name, *(f"{rate:.1%}" for rate in rates)]


def run_benchmark(data):
    if data is None:
        return []
    rows = [measure_error_rates(data, source, source) for source in SOURCES]
    rows += [measure_error_rates(data, "mixed-case", source) for source in SOURCES]
    method = (
        "Error rates with default settings. The first half of each label's samples is the "
        "development part. A reported case alternative counts as correct."
    )
    header = ["Library", "Set", "Development", "Held out"]
    return [BenchmarkTable("Built-in libraries on UNIPEN", method, header, rows)]
