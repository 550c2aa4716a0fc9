"""Kanerva's claim that the distance between two codes follows the angle between the two maps."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from contourmap.core.analysis.charts import PlotChart, ScatterMark
from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.contour.dense_field import contour_field
from contourmap.core.contour.distance import distances, map_distance
from contourmap.core.contour.encoder import encode_field, get_encoder
from contourmap.core.contour.field import Field
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import PRESETS, Encoding

GLYPH_COUNT = 30
PAPER_7X5 = PRESETS["paper-7x5"]
ENCODINGS = {
    "coarse": PAPER_7X5,
    "fine": replace(PRESETS["fine"], fading=0.0),  # the claim is about the paper's whole field
    "irregular": replace(PAPER_7X5, irregular=True),
}


@dataclass(frozen=True, eq=False)
class Agreement:
    """Two measures of the same pairs of glyphs."""

    angles: FloatArray  # the mean angle between the whole maps, in degrees
    distances: FloatArray  # between the codes
    trit_count: int

    @property
    def correlation(self) -> float:
        """0 if either measure is the same for all pairs."""
        varied = np.ptp(self.angles) and np.ptp(self.distances)
        return float(np.corrcoef(self.angles, self.distances)[0, 1]) if varied else 0.0

    def build_chart(self, title: str) -> PlotChart:
        return PlotChart(
            f"{title}: correlation {self.correlation:.2f}",
            [ScatterMark(np.c_[self.angles, self.distances], size=0.55)],
            "Mean angle between maps (°)",
            "Distance between codes",
            caption=(
                f"{self.trit_count} trits; a dot for each of {len(self.angles)} pairs of glyphs"
            ),
        )


def compute_full_map(ink: Ink) -> Field:
    """Return the field at every pixel of the normalised glyph."""
    return contour_field(get_encoder(PAPER_7X5).normalize_glyphs(ink[None])[0])


def compute_mean_angle(a: Field, b: Field) -> float:
    """Return the mean angle between two fields, in degrees."""
    return float(np.degrees(map_distance(a, b) / a.doubled_vectors.size))


@lru_cache(maxsize=4)
def _sample_maps(seed: int) -> tuple[list[Field], FloatArray]:
    glyphs = load_builtin_glyphs("alphanumeric")
    selected = np.random.default_rng(seed).choice(len(glyphs), GLYPH_COUNT, replace=False)
    maps = [compute_full_map(glyphs.inks[index]) for index in selected]
    return maps, np.array([compute_mean_angle(a, b) for a, b in combinations(maps, 2)])


@lru_cache(maxsize=64)
def measure_agreement(encoding: Encoding, seed: int) -> Agreement:
    """Compare code and map distances over all pairs of a random sample of letters and digits."""
    maps, angles = _sample_maps(seed)
    codes = np.array([encode_field(item, encoding) for item in maps])
    code_distances = distances(codes, codes)[np.triu_indices(GLYPH_COUNT, 1)]
    return Agreement(angles, code_distances.astype(float), codes.shape[1])


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    agreements = {name: measure_agreement(encoding, seed) for name, encoding in ENCODINGS.items()}
    values = {name: item.correlation for name, item in agreements.items()}
    return Report(
        title="Distance between codes, and angle between maps",
        finding=(
            f"The two correlate at {values['coarse']:.2f} for the paper's coarse grid, "
            f"{values['irregular']:.2f} for as many sensors strewn at random, and "
            f"{values['fine']:.2f} for the fine grid with no fading. The paper gives no numbers."
        ),
        values=values,
        tables=[
            ReportTable(
                f"Every pair of {GLYPH_COUNT} letters and digits",
                ["Sensors", "Trits", "Correlation"],
                [
                    [name.capitalize(), item.trit_count, item.correlation]
                    for name, item in agreements.items()
                ],
            )
        ],
        charts=[[item.build_chart(name.capitalize()) for name, item in agreements.items()]],
    )
