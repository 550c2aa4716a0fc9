"""The cross of animals in a plane of two named parameters, where its shapes look distinct."""

from functools import lru_cache

import numpy as np

from contourmap.core.analysis.charts import Chart, ImageMark, PlotChart, Tile, TileChart
from contourmap.core.chorus.geometry import ConfigurationFit
from contourmap.core.chorus.observer import TRAINING_VIEW_COUNT, Training
from contourmap.core.experiments import cross
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
)
from contourmap.core.experiments.recovery import CROSS, TEST_VIEW_COUNT, Stimuli
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import create_shape

AXIS_PAIRS = {
    "neck and legs": ("neck length", "leg length"),
    "body and neck": ("body length", "neck length"),
    "hump and horns": ("hump", "horns"),
}
PREVIEW_SIZE_PX = 200
X_STRETCH = 1.3
"""The animals are wider than they are tall."""

CONTROLS: dict[str, Control] = {"axes": ChoiceControl("Axes", tuple(AXIS_PAIRS))}


@lru_cache(maxsize=8)
def _recover_cross(axes: str, seed: int) -> tuple[Stimuli, ConfigurationFit, ConfigurationFit]:
    """Return the stimuli, and the fits from the modules' responses and from raw images."""
    plane = np.array(
        [
            create_shape(ANIMALS.parameters, **{name.replace(" ", "_"): 1})
            for name in AXIS_PAIRS[axes]
        ]
    )
    shapes, (training_rng, test_rng) = CROSS.points @ plane, np.random.default_rng(seed).spawn(2)
    training_images = ANIMALS.render_random_views(
        shapes[: CROSS.reference_count], TRAINING_VIEW_COUNT, training_rng
    )
    test_images = ANIMALS.render_random_views(shapes, TEST_VIEW_COUNT, test_rng)
    stimuli = Stimuli(CROSS, ANIMALS, shapes, training_images, test_images, seed)
    chorus_fit = stimuli.recover_from_responses(stimuli.compute_responses(Training()))
    return stimuli, chorus_fit, stimuli.recover_from_images()


def recover_named_cross(inputs: ExhibitInput) -> ExhibitResult:
    """Recover a cross whose arms each vary one parameter over its whole range."""
    axes = inputs.get_option("axes")
    stimuli, chorus_fit, raw_fit = _recover_cross(axes, round(inputs.get_number("seed")))
    x_name, y_name = AXIS_PAIRS[axes]
    previews = np.array([ANIMALS.render_preview(x, size=PREVIEW_SIZE_PX) for x in stimuli.shapes])
    _, rows, columns = np.nonzero(previews[..., 3])
    previews = previews[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    charts: dict[str, Chart] = {
        "shapes": PlotChart(
            f"{x_name.capitalize()} →,  {y_name} ↑",
            [ImageMark(CROSS.points * (X_STRETCH, 1), list(previews), 0.62)],
        ),
        "seen": TileChart(
            "What the chorus saw", [Tile("", image) for image in stimuli.test_images[:, 0]]
        ),
        "fit": cross.build_fit_chart("From the chorus", CROSS.points, chorus_fit),
        "raw": cross.build_fit_chart("From raw pictures", CROSS.points, raw_fit),
    }
    return ExhibitResult(
        {
            "x": x_name,
            "y": y_name,
            "shapes": len(CROSS.points),
            "references": CROSS.reference_count,
            "congruence": chorus_fit.congruence,
            "raw": raw_fit.congruence,
            "chance": chorus_fit.chance_congruence,
        },
        charts,
    )
