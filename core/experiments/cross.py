"""Figure 3 of Edelman, Cutzu and Duvdevani-Bar: recovery of a cross, or of another
configuration.
"""

from itertools import product

import numpy as np
lazy from scipy.spatial.distance import pdist

from contourmap.core.analysis.charts import (
    GalleryChart,
    ImageMark,
    Marker,
    PlotChart,
    ScatterMark,
    SegmentMark,
)
from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.geometry import ConfigurationFit
from contourmap.core.chorus.observer import Training
from contourmap.core.experiments.definitions import Report, ReportCell, ReportTable
from contourmap.core.experiments.recovery import CROSS, TEST_VIEW_COUNT, Configuration, Stimuli
from contourmap.core.progress import ProgressCallback, ignore_progress

PAPER_VALUES = {
    "congruence": 0.98,
    "human_congruence": 0.99,
    "chance": 0.86,
    "chance_deviation": 0.03,
    "procrustes_distance": 1.11,
    "human_procrustes_distance": 0.66,
    "chance_procrustes_distance": 3.14,
}
"""From the caption of Figure 3, which does not give the scale of its Procrustes distances."""

FIT_TABLE_HEADER = [
    "Judged by",
    "Views",
    "Congruence",
    "Chance",
    "Procrustes / chance",
    "Rank correlation",
]


def run_experiment(
    configuration: Configuration, seed: int, progress: ProgressCallback = ignore_progress
) -> Report:
    return _build_report(Stimuli.from_configuration(configuration, seed), Training(), progress)


def _build_report(
    stimuli: Stimuli, training: Training, progress: ProgressCallback = ignore_progress
) -> Report:
    configuration = stimuli.configuration
    responses = stimuli.compute_responses(training)
    single_view_fit, multi_view_fit = (
        stimuli.recover_from_responses(responses),
        stimuli.recover_from_responses(responses, TEST_VIEW_COUNT),
    )
    raw_fit = stimuli.recover_from_images()
    previews = [
        stimuli.family.render_preview(s) for s in stimuli.shapes[: configuration.reference_count]
    ]
    return Report(
        title=f"Recovering the {configuration.name}",
        finding=(
            f"From one new view of each shape, the chorus recovers the {configuration.name} with "
            f"congruence {single_view_fit.congruence:.3f}. Raw pictures give "
            f"{raw_fit.congruence:.3f}, and chance "
            f"{single_view_fit.chance_congruence:.2f} ± "
            f"{single_view_fit.chance_congruence_std:.2f}."
            + (
                f" The paper's model gave {PAPER_VALUES['congruence']}."
                if configuration is CROSS
                else ""
            )
        ),
        values={
            "true": configuration.points,
            "recovered": single_view_fit.aligned_points,
            "congruence": single_view_fit.congruence,
            "chance": single_view_fit.chance_congruence,
            "chance_deviation": single_view_fit.chance_congruence_std,
            "procrustes_distance": single_view_fit.procrustes_distance,
            "chance_procrustes_distance": single_view_fit.chance_procrustes_distance,
            "rank_correlation": single_view_fit.rank_correlation,
            "congruence_12_views": multi_view_fit.congruence,
            "raw_congruence": raw_fit.congruence,
        },
        tables=[
            build_fit_table(stimuli, single_view_fit, multi_view_fit, raw_fit),
            _build_training_table(stimuli, progress),
        ],
        charts=[
            [
                build_stimuli_chart(stimuli),
                build_fit_chart("From the chorus", configuration.points, single_view_fit),
                build_fit_chart("From raw pictures", configuration.points, raw_fit),
            ],
            [
                GalleryChart("The references", [previews]),
                GalleryChart(
                    "What the chorus saw of each shape", [list(stimuli.test_images[:, 0])]
                ),
            ],
        ],
        reference_values=PAPER_VALUES if configuration is CROSS else {},
    )


def build_fit_table(
    stimuli: Stimuli,
    single_view_fit: ConfigurationFit,
    multi_view_fit: ConfigurationFit,
    raw_fit: ConfigurationFit,
) -> ReportTable:
    """Tabulate the chorus's fits, the raw-image controls, and for the cross the paper's values."""
    rows = [
        _build_fit_row("Chorus", 1, single_view_fit),
        _build_fit_row("Chorus", TEST_VIEW_COUNT, multi_view_fit),
        _build_fit_row("Raw pictures", 1, raw_fit),
        _build_fit_row(
            "Raw pictures, averaged", TEST_VIEW_COUNT, stimuli.recover_from_images(TEST_VIEW_COUNT)
        ),
        _build_fit_row("Raw pictures, all from one side", 1, stimuli.recover_from_aligned_images()),
    ]
    if stimuli.configuration is CROSS:
        rows += [
            _build_paper_row("The paper's model", ""),
            _build_paper_row("The paper's people", "human_"),
        ]
    return ReportTable("Fit to the true points", FIT_TABLE_HEADER, rows)


def build_stimuli_chart(stimuli: Stimuli) -> PlotChart:
    """Plot each shape at its true point."""

    true, count = stimuli.configuration.points, stimuli.configuration.reference_count
    previews = [stimuli.family.render_preview(shape, size=160) for shape in stimuli.shapes]
    side = float(np.clip(1.2 * pdist(true).min(), 0.3, 0.8))
    return PlotChart(
        "The shapes, in parameter space",
        [ImageMark(true, previews, side)],
        caption=f"{count} of them are references, with a module each",
    )


def build_fit_chart(title: str, true: FloatArray, fit: ConfigurationFit) -> PlotChart:
    """Plot the `true` points (n, 2) joined to the recovered ones, with the paper's symbols."""
    return PlotChart(
        title,
        [
            SegmentMark(true, fit.aligned_points),
            ScatterMark(true, "true", 0, Marker.RING, 1.5),
            ScatterMark(fit.aligned_points, "recovered", 1, Marker.CROSS, 1.3),
        ],
        caption=f"Congruence {fit.congruence:.3f}, rank correlation {fit.rank_correlation:.2f}",
    )


def _build_fit_row(name: str, views: int, fit: ConfigurationFit) -> list[ReportCell]:
    ratio = fit.procrustes_distance / fit.chance_procrustes_distance
    return [name, views, fit.congruence, fit.chance_congruence, ratio, fit.rank_correlation]


def _build_paper_row(name: str, prefix: str) -> list[ReportCell]:
    ratio = (
        PAPER_VALUES[f"{prefix}procrustes_distance"] / PAPER_VALUES["chance_procrustes_distance"]
    )
    return [
        name,
        None,
        str(PAPER_VALUES[f"{prefix}congruence"]),
        str(PAPER_VALUES["chance"]),
        f"{ratio:.2f}",
        None,
    ]


def _build_training_table(stimuli: Stimuli, progress: ProgressCallback) -> ReportTable:
    rows: list[list[ReportCell]] = []
    variants = list(product(FrontEnd, (True, False)))
    for front_end, contrasting in variants:
        responses = stimuli.compute_responses(Training(front_end, contrasting))
        fits = [
            stimuli.recover_from_responses(responses, views).congruence
            for views in (1, TEST_VIEW_COUNT)
        ]
        kind = "contrasting" if contrasting else "positive only"
        rows.append([f"{front_end.value.capitalize()}, {kind}", *fits])
        progress(len(rows) / len(variants))
    header = ["Front end and modules", "1 view", f"{TEST_VIEW_COUNT} views"]
    return ReportTable("Congruence by front end and training", header, rows)
