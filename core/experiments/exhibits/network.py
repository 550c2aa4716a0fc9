"""An exhibit that draws one module as a radial basis function network, with its live values."""

from functools import cache

import numpy as np

from contourmap.core.analysis.charts import (
    ImageMark,
    Mark,
    Marker,
    PlotChart,
    ScatterMark,
    SegmentMark,
    TableChart,
)
from contourmap.core.arrays import Array
from contourmap.core.chorus.observer import Observer
from contourmap.core.experiments import tuning
from contourmap.core.experiments.definitions import ExhibitInput, ExhibitResult
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.solid import View

VIEW_OFFSETS_DEGREES = (-32, -16, 0, 16, 32)
"""The azimuths of the stored views. Five units fit a slide; the paper's modules have ten."""
PREVIEW_SIZE_PX = 160
INPUT_X, OUTPUT_X = -2.6, 3.0
"""In the diagram's units, in which the hidden units are 1 apart at x = 0."""


def _create_view(offset_degrees: float) -> View:
    return View(ANIMALS.default_view.azimuth + offset_degrees, ANIMALS.default_view.elevation)


@cache
def _train_module() -> tuple[Observer, list[Array]]:
    """Return a module for the horse, and a preview of each stored view."""
    horse, views = ANIMALS.examples["horse"], list(map(_create_view, VIEW_OFFSETS_DEGREES))
    observer = Observer.trained([ANIMALS.pictures(horse, views)], tuning.POSITIVE_TRAINING)
    return observer, [ANIMALS.render_preview(horse, view, PREVIEW_SIZE_PX) for view in views]


def draw_module_network(inputs: ExhibitInput) -> ExhibitResult:
    """Compute each unit's Gaussian and weighted term, for a probe between a horse and a pig."""
    observer, previews = _train_module()
    horse, pig = ANIMALS.shapes("horse", "pig")
    shape = horse + inputs.get_number("shape") / 100 * (pig - horse)
    view = _create_view(inputs.get_number("view"))
    image = ANIMALS.pictures(shape, [view])
    chorus, features = observer.chorus, observer.front_end.extract_features(image)
    distances = np.linalg.norm(chorus.centers - features, axis=1)
    sigma, weights = float(np.sqrt(chorus.kernel_width / 2)), chorus.weights[:, 0]
    gaussians = np.exp(-(distances**2) / (2 * sigma**2))
    terms, response = weights * gaussians, float(observer.respond(image)[0, 0])
    columns = distances / sigma, gaussians, weights, terms
    rows = [
        [f"view {index}", *(f"{value:.2f}".replace("-", "−") for value in row)]
        for index, row in enumerate(zip(*columns, strict=True), 1)
    ]
    table = TableChart(
        f"The response is the sum: {response:.2f}",
        [*rows, ["sum", "", "", "", f"{terms.sum():.2f}"]],
        ["unit", "distance / σ", "Gaussian", "weight c", "term"],
    )
    probe = ANIMALS.render_preview(shape, view, 2 * PREVIEW_SIZE_PX)
    return ExhibitResult(
        {
            "views": len(previews),
            "sigma": sigma,
            "response": response,
            "sum": float(terms.sum()),
            "largest": float(gaussians.max()),
        },
        {"diagram": _build_diagram(probe, previews, gaussians, response), "terms": table},
    )


def _build_diagram(
    probe: Array, previews: list[Array], gaussians: Array, response: float
) -> PlotChart:
    rows = (len(previews) - 1) / 2 - np.arange(len(previews))

    def create_column(x: float, y_scale: float = 1) -> Array:
        return np.column_stack([np.full(len(rows), x), y_scale * rows])

    output = np.array([[OUTPUT_X, 0.0]])
    marks: list[Mark] = [
        SegmentMark(create_column(INPUT_X + 0.8, 0.1), create_column(-0.55)),
        SegmentMark(create_column(1.7), create_column(OUTPUT_X - 0.2, 0.05)),
        ImageMark(np.array([[INPUT_X, 0.0]]), [probe], 1.8),
        ImageMark(create_column(0), previews, 1.05),
        *(
            ScatterMark(point[None], size=0.4 + 1.2 * value, point_labels=[f"{value:.2f}"])
            for point, value in zip(create_column(1.0), gaussians, strict=True)
        ),
        ScatterMark(output, "", 1, Marker.DIAMOND, 2),
    ]
    return PlotChart(f"Input x → Gaussians → p = {response:.2f}", marks)
