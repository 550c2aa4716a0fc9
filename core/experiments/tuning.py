"""Figure 2 of Edelman, Cutzu and Duvdevani-Bar: a module ignores view and senses shape."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from contourmap.core.analysis.charts import GalleryChart, LineMark, Marker, PlotChart
from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.observer import Observer, Training
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import MAX_VIEW_OFFSET_DEGREES, ShapeFamily
from contourmap.core.shapes.solid import View

VIEW_COUNT, REPETITIONS = 10, 10  # both as in the paper
SWEEP_STEP_COUNT = 13
MAX_SHAPE_DISTANCE = 3.0
"""In unit steps of shape. It changes more pixels than any view in the trained range."""
POSITIVE_TRAINING = Training(contrasting=False)


class Change(Enum):
    VIEW = "view"
    SHAPE = "shape"
    BOTH = "view and shape"


CHANGE_KEYS = {Change.VIEW: "view", Change.SHAPE: "shape", Change.BOTH: "both"}
"""Each change's key in lesson files."""

Sweep = list[tuple[FloatArray, View]]
"""A shape and a view at each step of a change."""


@dataclass(frozen=True, eq=False)
class Tuning:
    """A module's responses (REPETITIONS, n) to each change, at the same n pixel distances."""

    distances: FloatArray  # RMS difference in grey, from 0 to 1
    responses: dict[Change, FloatArray]
    example: dict[Change, Sweep]  # the last repetition's stimuli

    def compute_mean(self, change: Change) -> FloatArray:
        return np.asarray(self.responses[change].mean(axis=0))

    def compute_standard_error(self, change: Change) -> FloatArray:
        return np.asarray(self.responses[change].std(axis=0, ddof=1) / np.sqrt(REPETITIONS))


def measure_tuning(
    seed: int,
    family: ShapeFamily = ANIMALS,
    training: Training = POSITIVE_TRAINING,
    progress: ProgressCallback = ignore_progress,
) -> Tuning:
    """Train a module on random views, then record its response along sweeps from an unseen view."""
    rng = np.random.default_rng(seed)
    shape = np.zeros(len(family.parameters))
    curves: dict[Change, list[tuple[FloatArray, FloatArray]]] = {change: [] for change in Change}
    for repetition in range(REPETITIONS):
        progress(repetition / REPETITIONS)
        observer = Observer.trained(
            [family.pictures(shape, family.views(VIEW_COUNT, rng))], training
        )
        sweeps = _create_sweeps(family, rng)
        for change, sweep in sweeps.items():
            images = np.concatenate(
                [family.pictures(parameters, [view]) for parameters, view in sweep]
            )
            pixels = FrontEnd.PIXELS.extract_features(images)
            pixel_distances = np.sqrt(((pixels - pixels[0]) ** 2).mean(axis=1))
            order = np.argsort(pixel_distances)
            curves[change].append((pixel_distances[order], observer.respond(images)[order, 0]))
    # Compare only as far as every curve goes, so that nothing is extrapolated.
    max_distance = min(
        pixel_distances[-1] for item in curves.values() for pixel_distances, _ in item
    )
    distances = np.linspace(0, max_distance, 9)
    responses = {
        change: np.array([np.interp(distances, *curve) for curve in item])
        for change, item in curves.items()
    }
    return Tuning(distances, responses, sweeps)


def _create_sweeps(family: ShapeFamily, rng: np.random.Generator) -> dict[Change, Sweep]:
    """Return sweeps in random directions. The view sweep ends at the edge of the trained range."""
    view_step = rng.normal(size=2)
    view_step *= MAX_VIEW_OFFSET_DEGREES / np.abs(view_step).max()
    step, default = MAX_SHAPE_DISTANCE * family.sample_plane(rng)[0], family.default_view

    def create_sweep(of_view: float, of_shape: float) -> Sweep:
        return [
            (
                t * of_shape * step,
                View(*((default.azimuth, default.elevation) + t * of_view * view_step)),
            )
            for t in np.linspace(0, 1, SWEEP_STEP_COUNT)
        ]

    return {
        Change.VIEW: create_sweep(1, 0),
        Change.SHAPE: create_sweep(0, 1),
        Change.BOTH: create_sweep(1, 1),
    }


def build_tuning_chart(tuning: Tuning) -> PlotChart:
    markers = (Marker.RING, Marker.CROSS, Marker.DIAMOND)
    lines = [
        LineMark(
            np.c_[tuning.distances, tuning.compute_mean(c)],
            c.value,
            i,
            markers[i],
            tuning.compute_standard_error(c),
        )
        for i, c in enumerate(Change)
    ]
    return PlotChart(
        "One module's response",
        lines,
        "Pixel distance from the first picture",
        "Response",
        caption=(
            f"Mean ± standard error of {REPETITIONS} modules, each trained on {VIEW_COUNT} views"
        ),
    )


def build_change_gallery(tuning: Tuning, family: ShapeFamily) -> GalleryChart:
    examples = [
        [family.render_preview(parameters, view, 128) for parameters, view in sweep[::4]]
        for sweep in tuning.example.values()
    ]
    names = [["start", "", "", end] for end in ("new view", "new shape", "both")]
    return GalleryChart("The three kinds of change", examples, names, "One repetition's stimuli")


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    tuning = measure_tuning(seed, progress=progress)
    view, shape, both = (float(tuning.compute_mean(change)[-1]) for change in Change)
    rows = np.column_stack([tuning.distances, *(tuning.compute_mean(change) for change in Change)])
    return Report(
        title="A module ignores view and senses shape",
        finding=(
            f"At the same pixel distance, a module answers {view:.2f} after a change of view and "
            f"{shape:.2f} after a change of shape. The paper shows this gap but prints no numbers."
        ),
        values={"view": view, "shape": shape, "both": both, "gap": view - shape},
        tables=[
            ReportTable(
                "Mean response after a change of…",
                ["Pixel distance", *(change.value.capitalize() for change in Change)],
                rows.tolist(),
            )
        ],
        charts=[[build_change_gallery(tuning, ANIMALS), build_tuning_chart(tuning)]],
    )
