"""Error rates of the gravity code against scikit-image's orientation descriptors."""

from pathlib import Path

from contourmap.core.experiments.descriptors import Descriptor, measure_error_rates
from tests.benchmarks.reporting import BenchmarkTable


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    rows = [
        [name, str(count), *(f"{rate:.1%}" for rate in rates.values())]
        for name, (count, rates) in measure_error_rates().items()
    ]
    method = "The nearest reference glyph by each descriptor, on the same normalised images."
    return [BenchmarkTable("Descriptor error rates", method, ["Set", "Queries", *Descriptor], rows)]
