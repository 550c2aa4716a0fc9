"""Exhibits on the sparse distributed memory: restoring a damaged code, and reading handwriting."""

from functools import cache

import numpy as np

from contourmap.core.analysis.charts import Bar, BarChart, Chart
from contourmap.core.contour.distance import PackedCodes, distances
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.experiments import zip_digits
from contourmap.core.experiments.contour_maps import build_needle_chart
from contourmap.core.experiments.definitions import (
    Control,
    ExhibitInput,
    ExhibitResult,
    ExhibitValue,
    SliderControl,
)
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.recognition.sparse_memory import (
    ACTIVE_LOCATION_COUNT,
    SparseMemory,
    build_sparse_memory,
    corrupt_code,
)

WRITTEN_CODE_COUNT = 1000
READ_COUNT = 4
MAX_ANGLE_ERROR = np.radians(30)
"""A needle with a larger error is marked."""

CONTROLS: dict[str, Control] = {
    "damage": SliderControl("Trits damaged (%)", 0, 70, 2, 40),
    "reads": SliderControl("Reads", 0, READ_COUNT, 1, 0),
    "stored": SliderControl("Share stored (%)", 5, 100, 5, 100),
}


@cache
def _get_digit_memory() -> tuple[Recognizer, SparseMemory]:
    digits = load_builtin_recognizer("digits")
    return digits, build_sparse_memory(
        digits.codebook.select_codes(digits.codebook.sample_indices(WRITTEN_CODE_COUNT))
    )


def recall_damaged_code(inputs: ExhibitInput) -> ExhibitResult:
    """Damage the drawing's code, and iterate reads from a memory of other digits."""
    digits, memory = _get_digit_memory()
    encoder = get_encoder(digits.settings.encoding)
    sensors, clean = encoder.sensors, encoder.encode_glyphs(inputs.ink[None])[0]
    fraction, read_index = inputs.get_number("damage") / 100, round(inputs.get_number("reads"))
    cue = corrupt_code(clean, fraction)
    codes = [cue, *memory.recall(cue)]
    codes = (codes + codes[-1:] * READ_COUNT)[: READ_COUNT + 1]  # a converged code repeats
    code_distances = distances(clean, codes)[0]
    labels = [
        digits.labels[n]
        for n in memory.compute_scores(PackedCodes.from_codes(np.array(codes))).argmax(axis=1)
    ]
    decoded, true = (
        sensors.decode_orientations(codes[read_index]),
        sensors.decode_orientations(clean),
    )
    is_rotated = (
        np.abs(np.angle(decoded.doubled_vectors * true.doubled_vectors.conj())) / 2
        > MAX_ANGLE_ERROR
    )
    is_needle, was_needle = decoded.strength > 0, true.strength > 0
    is_wrong = np.where(is_needle & was_needle, is_rotated, is_needle != was_needle)
    title = (
        f"After read {read_index}, it says {labels[read_index]}"
        if read_index
        else f"The cue, with {fraction:.0%} damaged"
    )
    pixels = encoder.normalize_glyphs(inputs.ink[None])[0]
    charts: dict[str, Chart] = {
        "map": build_needle_chart(
            title,
            pixels,
            sensors.sample_positions,
            decoded,
            is_wrong,
            "Dots mark needles turned, gained or lost",
        ),
        "distance": BarChart(
            "Distance from the clean code",
            [Bar("the cue", code_distances[0], None), Bar("now", code_distances[read_index])],
            decimal_count=0,
            min_scale=len(clean),
        ),
    }
    values: dict[str, ExhibitValue] = {
        "locations": len(memory.addresses),
        "active": ACTIVE_LOCATION_COUNT,
        "damage": fraction,
        "before": int(code_distances[0]),
        "after": int(code_distances[-1]),
        "label": labels[-1],
    }
    return ExhibitResult(values, charts)


def compare_blur_and_contours(inputs: ExhibitInput) -> ExhibitResult:
    """Compare blurred pixels with contours, on the learner's set or else on the bundled digits."""
    trial, fraction = zip_digits.get_trial(inputs.glyphs, 0), inputs.get_number("stored") / 100
    errors = trial.compute_error_rates(fraction)
    gap = abs(errors["contours"] - errors["blur"])
    values = {**errors, "gap": gap, "stored": trial.get_stored_count(fraction)}
    return ExhibitResult(
        values, {"glyphs": trial.build_sample_tiles(), "errors": trial.build_error_bars(fraction)}
    )
