"""Kanerva's Figures 1 and 4: unusual glyphs against one normal glyph of each label.

The glyphs are our reconstructions. Nothing here is random.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from contourmap.core.analysis.baselines import Baselines, MatchingMethod, select_first_per_label
from contourmap.core.analysis.charts import Bar, BarChart, MatrixChart, Tile, TileChart
from contourmap.core.arrays import FloatArray
from contourmap.core.experiments.definitions import Report, ReportCell, ReportTable
from contourmap.core.experiments.printed import FIGURE_1_MISS_COUNT, TABLE_2, TABLE_2_ROWS
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.sets import GlyphSet, get_labels
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import PRESETS

A_SET, DIGIT_SET, NIPS_SET = "kinds-of-a", "disguised-digits", "nips-1989"
LIBRARY_BY_SET = {A_SET: "capitals", DIGIT_SET: "digits", NIPS_SET: "alphanumeric"}
COARSE_PRESET = "paper-7x5"

METHOD_KEYS = {
    MatchingMethod.CONTOURS: "contours",
    MatchingMethod.BITMAP: "bitmap",
    MatchingMethod.STROKES: "strokes",
}
"""Each method's key in JSON output and in lesson files."""

TABLE_2_GLYPHS = (("8", "inline"), ("8", "in coarse pixels"), ("9", "hollow"))
"""Two 8s and a 9, as in the paper. One is there because it is misread, as two of his were."""


@cache
def get_normal_glyphs(library: str) -> GlyphSet:
    return select_first_per_label(load_builtin_glyphs(library))


@cache
def get_baselines(library: str, preset: str) -> Baselines:
    return Baselines(get_normal_glyphs(library).inks, PRESETS[preset])


@cache
def compute_distance_tables(name: str, preset: str) -> dict[MatchingMethod, FloatArray]:
    """Each method's distances from a set of examples to the normal glyphs."""
    return get_baselines(LIBRARY_BY_SET[name], preset).compute_distances(
        load_example_sets()[name].inks
    )


def predict_labels(name: str, preset: str, method: MatchingMethod) -> list[str]:
    labels = get_labels(get_normal_glyphs(LIBRARY_BY_SET[name]))
    return [labels[index] for index in compute_distance_tables(name, preset)[method].argmin(axis=1)]


def count_correct(glyphs: GlyphSet, predicted_labels: Sequence[str | None]) -> int:
    return sum(
        truth == label for truth, label in zip(get_labels(glyphs), predicted_labels, strict=True)
    )


def count_correct_by_method(name: str, preset: str) -> dict[MatchingMethod, int]:
    return {
        m: count_correct(load_example_sets()[name], predict_labels(name, preset, m))
        for m in MatchingMethod
    }


def build_prediction_tiles(
    method_name: str, glyphs: GlyphSet, predicted_labels: Sequence[str | None]
) -> TileChart:
    """Return each glyph above its predicted label, with errors highlighted."""
    truths, names = get_labels(glyphs), glyphs.sources or [""] * len(glyphs)
    tiles = [
        Tile(
            label or "",
            glyphs.inks[n],
            highlighted=label != truths[n],
            name=f"{truths[n]} {names[n]}",
        )
        for n, label in enumerate(predicted_labels)
    ]
    title = f"{method_name}: {count_correct(glyphs, predicted_labels)} of {len(glyphs)} right"
    return TileChart(title, tiles, caption="Each glyph with its verdict; mistakes are boxed")


def build_method_tiles(name: str, preset: str, method: MatchingMethod) -> TileChart:
    tiles = build_prediction_tiles(
        method.capitalize(), load_example_sets()[name], predict_labels(name, preset, method)
    )
    return (
        replace(tiles, column_count=len("NIPS")) if name == NIPS_SET else tiles
    )  # a word to a row


def build_score_bars(name: str, preset: str) -> BarChart:
    bars = [
        Bar(m.value, correct_count, i)
        for i, (m, correct_count) in enumerate(count_correct_by_method(name, preset).items())
    ]
    total = len(load_example_sets()[name])
    return BarChart(f"Read rightly, of {total}", bars, decimal_count=0, min_scale=total)


def build_our_table_2() -> MatrixChart:
    glyphs = load_example_sets()[DIGIT_SET]
    known = list(zip(get_labels(glyphs), glyphs.sources or (), strict=True))
    table = compute_distance_tables(DIGIT_SET, COARSE_PRESET)[MatchingMethod.CONTOURS][
        [known.index(item) for item in TABLE_2_GLYPHS]
    ]
    rows = [f"{label} {style.split()[-1]}" for label, style in TABLE_2_GLYPHS]
    return _build_distance_matrix("Distance to each normal digit", table, rows)


def build_paper_table_2() -> MatrixChart:
    return _build_distance_matrix("The paper's Table 2, for its own digits", TABLE_2, TABLE_2_ROWS)


def _build_distance_matrix(title: str, table: FloatArray, rows: Sequence[str]) -> MatrixChart:
    labels, caption = get_labels(get_normal_glyphs("digits")), "The nearest in each row is boxed"
    return MatrixChart(
        title, table, rows, labels, decimal_count=0, caption=caption, highlight_row_minimum=True
    )


def _build_score_table(name: str) -> ReportTable:
    glyphs = load_example_sets()[name]
    rows: list[list[ReportCell]] = [
        [f"Contour map, {preset}", count_correct_by_method(name, preset)[MatchingMethod.CONTOURS]]
        for preset in PRESETS
    ]
    rows += [
        [m.capitalize(), count_correct_by_method(name, COARSE_PRESET)[m]]
        for m in (MatchingMethod.BITMAP, MatchingMethod.STROKES)
    ]
    return ReportTable(glyphs.name, ["Method", f"Right, of {len(glyphs)}"], rows)


def _get_values(name: str) -> dict[str, float]:
    counts = {
        METHOD_KEYS[method]: count
        for method, count in count_correct_by_method(name, COARSE_PRESET).items()
    }
    return {**counts, "glyphs": len(load_example_sets()[name])}


def _format_finding(name: str) -> str:
    values = _get_values(name)
    return (
        f"With 7 × 5 samples and no readings, the contour map reads {values['contours']} of "
        f"{values['glyphs']}, a bitmap {values['bitmap']} and strokes {values['strokes']}."
    )


def run_various_as(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    return Report(
        title="Various kinds of A, reconstructed",
        finding=(
            f"{_format_finding(A_SET)} The paper's map missed {FIGURE_1_MISS_COUNT} of its own As."
        ),
        values=_get_values(A_SET),
        tables=[_build_score_table(A_SET)],
        charts=[
            [build_method_tiles(A_SET, COARSE_PRESET, method) for method in MatchingMethod],
            [build_score_bars(A_SET, COARSE_PRESET)],
        ],
        reference_values={"missed": FIGURE_1_MISS_COUNT},
    )


def run_unusual_digits(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    matrices = our_table, _ = build_our_table_2(), build_paper_table_2()
    predicted_labels = "".join(predict_labels(NIPS_SET, COARSE_PRESET, MatchingMethod.CONTOURS))
    distances = [
        ReportTable(
            m.title,
            ["", *m.column_labels],
            [[r, *map(int, m.values[n])] for n, r in enumerate(m.row_labels)],
        )
        for m in matrices
    ]
    return Report(
        title="Unusual digits and text, reconstructed",
        finding=(
            f"{_format_finding(DIGIT_SET)} It reads “NIPS 1989” as {predicted_labels[:4]} "
            f"{predicted_labels[4:]}."
        ),
        values={
            **_get_values(DIGIT_SET),
            "distances": np.asarray(our_table.values, int),
            "nips": predicted_labels,
        },
        tables=[_build_score_table(DIGIT_SET), _build_score_table(NIPS_SET), *distances],
        charts=[
            [
                build_method_tiles(name, COARSE_PRESET, MatchingMethod.CONTOURS)
                for name in (DIGIT_SET, NIPS_SET)
            ],
            [build_score_bars(DIGIT_SET, COARSE_PRESET), *matrices],
        ],
        reference_values={"table_2": TABLE_2},
    )
