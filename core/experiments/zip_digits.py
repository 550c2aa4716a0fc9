"""Kanerva's handwriting trial: blurred pixels against contours, in a sparse distributed memory.

His ZIP-code digits are unavailable. The default is scikit-learn's copy of Alpaydin and Kaynak's
Optical Recognition of Handwritten Digits, at 8 × 8 pixels.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
lazy from sklearn.datasets import load_digits

from contourmap.core.analysis.charts import (
    SOLID_MARKERS,
    Bar,
    BarChart,
    LineMark,
    PlotChart,
    Tile,
    TileChart,
)
from contourmap.core.arrays import IntArray, Trits
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.errors import InputError
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.glyphs.sets import GlyphSet, get_labels, select_glyphs
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.recognition.sparse_memory import SparseMemory
from contourmap.core.settings import PRESETS, Model

MAX_GLYPHS = 1200
"""The sample size, which keeps the trial interactive. Half are stored, and half are classified."""
MIN_GLYPHS = 20
STORED_FRACTIONS = (0.125, 0.25, 0.5, 1.0)  # of the stored half
DISPLAYED_GLYPH_COUNT = 24

_CONTOURS = PRESETS["paper-8x8"]
ENCODINGS = {"contours": _CONTOURS, "blur": replace(_CONTOURS, model=Model.BLURRED)}


@cache
def load_bundled_digits() -> GlyphSet:

    digits = load_digits()
    inks = np.pad(digits.images * (255 / digits.images.max()), ((0, 0), (1, 1), (1, 1)))
    return GlyphSet("scikit-learn's digits", inks.astype(np.uint8), list(map(str, digits.target)))


@dataclass(frozen=True, eq=False)
class Trial:
    """Shuffled glyphs with their codes. Only the first half is ever stored."""

    glyphs: GlyphSet
    class_indices: IntArray
    codes: dict[str, Trits]

    @staticmethod
    def from_glyphs(
        glyphs: GlyphSet, seed: int, progress: ProgressCallback = ignore_progress
    ) -> Trial:
        if glyphs.labels is None or len(glyphs) < MIN_GLYPHS:
            raise InputError(f"{glyphs.name}: choose a set of {MIN_GLYPHS} or more labelled glyphs")
        sample = select_glyphs(
            glyphs, np.random.default_rng(seed).permutation(len(glyphs))[:MAX_GLYPHS].tolist()
        )
        codes = {
            name: get_encoder(encoding).encode_glyphs(
                sample.inks, scale_progress(progress, n / 2, (n + 1) / 2)
            )
            for n, (name, encoding) in enumerate(ENCODINGS.items())
        }
        return Trial(sample, np.unique(get_labels(sample), return_inverse=True)[1], codes)

    @property
    def training_count(self) -> int:
        return len(self.glyphs) // 2

    def get_stored_count(self, fraction: float) -> int:
        return max(1, round(fraction * self.training_count))

    def compute_error_rates(self, fraction: float = 1) -> dict[str, float]:
        """Return each encoding's error rate on the test half, with `fraction` of the
        rest stored.
        """
        errors, count = {}, self.get_stored_count(fraction)
        for name, trits in self.codes.items():
            stored = PackedCodes.from_codes(trits[:count])
            memory = SparseMemory.empty(stored, self.class_indices.max() + 1)
            votes = memory.write_codes(stored, self.class_indices[:count]).compute_scores(
                PackedCodes.from_codes(trits[self.training_count :])
            )
            errors[name] = float(
                (votes.argmax(axis=1) != self.class_indices[self.training_count :]).mean()
            )
        return errors

    def build_error_bars(self, fraction: float = 1) -> BarChart:
        errors = self.compute_error_rates(fraction)
        return BarChart(
            "Misread (%)",
            [Bar(name, 100 * error, n) for n, (name, error) in enumerate(errors.items())],
            decimal_count=1,
            caption=(
                f"{self.get_stored_count(fraction)} stored, and "
                f"{len(self.glyphs) - self.training_count} others read"
            ),
            min_scale=15,
        )

    def build_sample_tiles(self) -> TileChart:
        labels = get_labels(self.glyphs)[:DISPLAYED_GLYPH_COUNT]
        return TileChart(
            self.glyphs.name, [Tile(x, self.glyphs.inks[n]) for n, x in enumerate(labels)]
        )


@lru_cache(maxsize=2)
def get_trial(glyphs: GlyphSet | None, seed: int) -> Trial:
    """Return the cached trial for `glyphs`, or for the bundled digits if None."""
    return Trial.from_glyphs(load_bundled_digits() if glyphs is None else glyphs, seed)


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    trial = get_trial(None, seed)
    rows = [
        [trial.get_stored_count(fraction), *trial.compute_error_rates(fraction).values()]
        for fraction in STORED_FRACTIONS
    ]
    errors, curves = trial.compute_error_rates(), np.array(rows) * (1, 100, 100)
    lines = [
        LineMark(curves[:, [0, n + 1]], name, n, SOLID_MARKERS[n])
        for n, name in enumerate(ENCODINGS)
    ]
    return Report(
        title="Blur against contours, on handwritten digits",
        finding=(
            f"With {trial.training_count} digits stored, the memory misreads "
            f"{errors['contours']:.1%} of as "
            f"many others from their contours and {errors['blur']:.1%} from their blurred pixels. "
            "The paper found the two similar, on Zip-code digits."
        ),
        values={**errors, "stored": trial.training_count},
        tables=[ReportTable("Share misread", ["Stored", "Contours", "Blur"], rows)],
        charts=[
            [
                trial.build_sample_tiles(),
                PlotChart("More to remember", lines, "Stored", "Misread (%)"),
            ]
        ],
    )
