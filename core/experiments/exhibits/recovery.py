"""Exhibits on the cross of animals, recovered from responses and from raw pictures."""

from functools import lru_cache

import numpy as np

from contourmap.core.analysis.charts import Chart, Tile, TileChart
from contourmap.core.chorus.geometry import ConfigurationFit
from contourmap.core.chorus.observer import Training
from contourmap.core.experiments import cross
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
    SliderControl,
)
from contourmap.core.experiments.recovery import CROSS, TEST_VIEW_COUNT, Stimuli
from contourmap.core.shapes.animals import ANIMALS

RAW_IMAGE_MODES = ("random views", "one side", "averaged")
TRAINING_MODES = ("contrasting", "positive only")

CONTROLS: dict[str, Control] = {
    "seed": SliderControl("Seed", 0, 20, 1, 0),
    "views": SliderControl("Views of each shape", 1, TEST_VIEW_COUNT, 1, 1),
    "modules": ChoiceControl("Modules", TRAINING_MODES),
    "pictures": ChoiceControl("Raw pictures", RAW_IMAGE_MODES),
}


@lru_cache(maxsize=4)
def _get_stimuli(seed: int) -> Stimuli:
    return Stimuli.from_configuration(CROSS, seed)


@lru_cache(maxsize=32)
def _fit_from_chorus(seed: int, contrasting: bool, views: int) -> ConfigurationFit:
    stimuli = _get_stimuli(seed)
    return stimuli.recover_from_responses(
        stimuli.compute_responses(Training(contrasting=contrasting)), views
    )


def recover_from_chorus(inputs: ExhibitInput) -> ExhibitResult:
    """Reproduce the paper's Figure 3 from the modules' responses."""
    seed, views = round(inputs.get_number("seed")), round(inputs.get_number("views"))
    fits = {name: _fit_from_chorus(seed, name == "contrasting", views) for name in TRAINING_MODES}
    fit, stimuli = fits[inputs.get_option("modules")], _get_stimuli(seed)
    values = {
        "shapes": len(CROSS.points),
        "references": CROSS.reference_count,
        "congruence": fit.congruence,
        "chance": fit.chance_congruence,
        **{name.split()[0]: item.congruence for name, item in fits.items()},
    }
    charts: dict[str, Chart] = {
        "shapes": cross.build_stimuli_chart(stimuli),
        "seen": TileChart(
            "What the chorus saw", [Tile("", ink) for ink in stimuli.test_images[:, 0]]
        ),
        "fit": cross.build_fit_chart("From the chorus", CROSS.points, fit),
    }
    return ExhibitResult(values, charts)


@lru_cache(maxsize=8)
def _fit_from_images(seed: int) -> dict[str, ConfigurationFit]:
    stimuli = _get_stimuli(seed)
    fits = (
        stimuli.recover_from_images(),
        stimuli.recover_from_aligned_images(),
        stimuli.recover_from_images(TEST_VIEW_COUNT),
    )
    return dict(zip(RAW_IMAGE_MODES, fits, strict=True))


def recover_from_raw_images(inputs: ExhibitInput) -> ExhibitResult:
    """Reproduce the paper's Figure 3 from the distances between raw images."""
    seed, mode = round(inputs.get_number("seed")), inputs.get_option("pictures")
    fits, stimuli = _fit_from_images(seed), _get_stimuli(seed)
    aligned = [ANIMALS.pictures(shape, [ANIMALS.default_view])[0] for shape in stimuli.shapes]
    images = stimuli.test_images[:, 0], aligned, stimuli.test_images.mean(axis=1).astype(np.uint8)
    values = {name.replace(" ", "_"): item.congruence for name, item in fits.items()}
    charts: dict[str, Chart] = {
        "seen": TileChart(
            "The pictures", [Tile("", ink) for ink in images[RAW_IMAGE_MODES.index(mode)]]
        ),
        "fit": cross.build_fit_chart("From raw pictures", CROSS.points, fits[mode]),
    }
    return ExhibitResult({**values, "chance": fits[mode].chance_congruence}, charts)
