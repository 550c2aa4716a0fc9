"""Exhibits that compare the gravity field with the structure tensor, Gabor filters and HOG."""

from threading import Lock

import numpy as np

from contourmap.core.analysis.charts import Bar, BarChart
from contourmap.core.contour.field import Field
from contourmap.core.experiments import descriptors
from contourmap.core.experiments.contour_maps import build_needle_chart, threshold_field
from contourmap.core.experiments.definitions import ExhibitInput, ExhibitResult, ExhibitValue
from contourmap.core.experiments.descriptors import CELL_SIZE_PX, Descriptor

MIN_STRENGTH = 0.1
"""A weaker cell is drawn as undefined."""

_MEASUREMENT_LOCK = Lock()
"""Makes a step wait for its running prefetch, instead of repeating the measurement."""


def compare_orientation_fields(inputs: ExhibitInput) -> ExhibitResult:
    """Compute each descriptor's orientation field for the drawing."""
    (image,) = descriptors.normalize_images([inputs.ink])
    values, charts = {}, {}
    for descriptor in Descriptor:
        field = threshold_field(
            descriptors.compute_orientation_field(descriptor, image), MIN_STRENGTH
        )
        samples = np.argwhere(np.ones_like(field.strength)) * CELL_SIZE_PX + CELL_SIZE_PX // 2
        name = descriptor.name.lower()
        values[name] = float((field.strength > 0).mean())
        charts[name] = build_needle_chart(
            descriptor[0].upper() + descriptor[1:],
            image,
            samples,
            Field(field.doubled_vectors.ravel()),
        )
    return ExhibitResult(values, charts)


def compare_error_rates(_: ExhibitInput) -> ExhibitResult:
    """Chart each descriptor's nearest-neighbour error rate on each test set."""
    with _MEASUREMENT_LOCK:
        results = descriptors.measure_error_rates()
    rates = np.array([list(by_descriptor.values()) for _, by_descriptor in results.values()])
    gravity_rates, best_other_rates = rates[:, 0], rates[:, 1:].min(axis=1)
    values: dict[str, ExhibitValue] = {
        "sets": len(results),
        "wins": int((gravity_rates < best_other_rates).sum()),
        "losses": int((gravity_rates > best_other_rates).sum()),
    }
    charts = {}
    for name, (count, by_descriptor) in results.items():
        key = name.lower().replace(" ", "_")
        values |= {f"{key}_{x.name.lower()}": rate for x, rate in by_descriptor.items()}
        bars = [
            Bar(descriptor.value, 100 * rate, 0 if descriptor is Descriptor.GRAVITY else None)
            for descriptor, rate in by_descriptor.items()
        ]
        title = f"{name[0].upper()}{name[1:]} (n = {count})"
        charts[key] = BarChart(title, bars, decimal_count=1, min_scale=100 * rates.max())
    return ExhibitResult(values, charts)
