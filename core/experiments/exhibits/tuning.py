"""Exhibits on changes of view and of shape: in the image space, and to one module."""

from functools import cache, lru_cache

import numpy as np

from contourmap.core.analysis.charts import (
    Bar,
    BarChart,
    Chart,
    GalleryChart,
    ImageMark,
    LineMark,
    Mark,
    Marker,
    PlotChart,
    ScatterMark,
    Tile,
    TileChart,
)
from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.observer import Observer
from contourmap.core.chorus.similarity import compute_cosine_similarity
from contourmap.core.experiments import tuning
from contourmap.core.experiments.definitions import (
    Control,
    ExhibitInput,
    ExhibitResult,
    SliderControl,
)
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import MAX_VIEW_OFFSET_DEGREES
from contourmap.core.shapes.solid import View

PREVIEW_SIZE_PX = 200
BLENDS, ROTATIONS, PREVIEW_ROTATIONS = (0, 0.5, 1), range(-40, 41, 5), (-40, 0, 25, 40)
"""For Figure 1: fractions from horse to pig, their rotations in degrees, and those with previews.
"""

CONTROLS: dict[str, Control] = {
    "view": SliderControl("Change of view (°)", -90, 90, 5, 0),
    "shape": SliderControl("Change of shape (%)", 0, 100, 5, 0),
}


@cache
def _get_horse_module() -> tuple[Observer, TileChart]:
    views, horse = (
        ANIMALS.views(tuning.VIEW_COUNT, np.random.default_rng(0)),
        ANIMALS.examples["horse"],
    )
    tiles = [Tile("", ANIMALS.render_preview(horse, view, PREVIEW_SIZE_PX)) for view in views]
    observer = Observer.trained([ANIMALS.pictures(horse, views)], tuning.POSITIVE_TRAINING)
    return observer, TileChart("All that the module was shown", tiles)


def _create_probe(rotation: float, change: float) -> tuple[FloatArray, View]:
    """Return a blend of horse and pig, with `change` from 0 to 1, rotated by `rotation` degrees."""
    (horse, pig), default = ANIMALS.shapes("horse", "pig"), ANIMALS.default_view
    return horse + change * (pig - horse), View(default.azimuth + rotation, default.elevation)


def probe_horse_module(inputs: ExhibitInput) -> ExhibitResult:
    """Compute the response of a module trained on a horse to a probe that can be rotated or
    morphed.
    """
    observer, training = _get_horse_module()

    def compute_response(shape: FloatArray, view: View) -> float:
        return float(observer.respond(ANIMALS.pictures(shape, [view]))[0, 0])

    probe = _create_probe(inputs.get_number("view"), inputs.get_number("shape") / 100)
    within, beyond = 20, 90  # degrees
    values = {
        "views": tuning.VIEW_COUNT,
        "range": float(MAX_VIEW_OFFSET_DEGREES[0]),
        "response": compute_response(*probe),
        "turn": within,
        "turned": compute_response(*_create_probe(within, 0)),
        "far_turn": beyond,
        "far_turned": compute_response(*_create_probe(beyond, 0)),
        "pig": compute_response(*_create_probe(inputs.get_number("view"), 1)),
    }
    charts: dict[str, Chart] = {
        "training": training,
        "probe": GalleryChart("The probe", [[ANIMALS.render_preview(*probe, 2 * PREVIEW_SIZE_PX)]]),
        "response": BarChart(
            "The module's response", [Bar("horse", compute_response(*probe))], min_scale=1
        ),
    }
    return ExhibitResult(values, charts)


def _render_pixels(shape: FloatArray, view: View) -> FloatArray:
    return ANIMALS.pictures(shape, [view]).ravel().astype(float)


@cache
def _project_image_space() -> tuple[FloatArray, list[Mark], float]:
    """Return the plane (2, pixels) of the mean view and shape changes, its marks, and
    their angle.
    """
    rotated_images = np.array(
        [
            [_render_pixels(*_create_probe(rotation, blend)) for rotation in ROTATIONS]
            for blend in BLENDS
        ]
    )
    morphed_images = np.array(
        [_render_pixels(*_create_probe(0, blend)) for blend in np.linspace(0, 1, 21)]
    )
    view = (rotated_images[:, -1] - rotated_images[:, 0]).mean(axis=0)
    shape = (rotated_images[0] - rotated_images[-1]).mean(axis=0)
    axes, parts = np.linalg.qr(np.c_[view, shape])
    plane = (axes * np.sign(parts.diagonal())).T
    curves = rotated_images @ plane.T
    displayed = [
        _create_probe(rotation, blend) for blend in BLENDS for rotation in PREVIEW_ROTATIONS
    ]
    marks: list[Mark] = [
        *(
            LineMark(row, "views of one shape" * (not n), dashed=True)
            for n, row in enumerate(curves)
        ),
        LineMark(morphed_images @ plane.T, "shapes in one view", 1),
        ImageMark(
            np.array([plane @ _render_pixels(*item) for item in displayed]),
            [ANIMALS.render_preview(*item, PREVIEW_SIZE_PX) for item in displayed],
            float(np.ptp(curves[..., 0])) / len(PREVIEW_ROTATIONS),
        ),
    ]
    return (
        plane,
        marks,
        float(np.degrees(np.arccos(compute_cosine_similarity(view[None], shape[None])[0, 0]))),
    )


def plot_image_space(inputs: ExhibitInput) -> ExhibitResult:
    """Reproduce the paper's Figure 1, with rendered images as points of the image space."""
    plane, marks, angle = _project_image_space()
    position = plane @ _render_pixels(
        *_create_probe(inputs.get_number("view"), inputs.get_number("shape") / 100)
    )
    ring = ScatterMark(position[None], color_index=2, marker=Marker.RING, size=5)
    caption = "Each picture lies where its pixels put it; the ring is the probe"
    plot = PlotChart("A flat view of the image space", [*marks, ring], caption=caption)
    return ExhibitResult({"pixels": plane.shape[1], "angle": angle}, {"plane": plot})


_get_tuning = lru_cache(maxsize=8)(tuning.measure_tuning)


def plot_tuning_curves(inputs: ExhibitInput) -> ExhibitResult:
    """Reproduce the paper's Figure 2."""
    measured = _get_tuning(round(inputs.get_number("seed")))
    return ExhibitResult(
        {key: measured.compute_mean(change)[-1] for change, key in tuning.CHANGE_KEYS.items()},
        {
            "changes": tuning.build_change_gallery(measured, ANIMALS),
            "curves": tuning.build_tuning_chart(measured),
        },
    )
