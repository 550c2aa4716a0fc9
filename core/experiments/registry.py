"""Every experiment, exhibit and control, by the name that commands and lesson files use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from contourmap.core.errors import InputError
from contourmap.core.experiments import (
    cross,
    figure3,
    levels,
    map_distance,
    morph,
    printed,
    similarity,
    tuning,
    unusual_glyphs,
    zip_digits,
)
from contourmap.core.experiments.definitions import Control, ExhibitInput, ExhibitResult, Report
from contourmap.core.experiments.exhibits import (
    contours,
    descriptors,
    glyphs,
    hull,
    memory,
    named_axes,
    network,
    recovery,
)
from contourmap.core.experiments.exhibits import similarity as similarity_exhibits
from contourmap.core.experiments.exhibits import tuning as tuning_exhibits
from contourmap.core.experiments.recovery import CROSS, SQUARE, STAR, TRIANGLE
from contourmap.core.progress import ProgressCallback
from contourmap.core.settings import PRESETS


@dataclass(frozen=True)
class Experiment:
    summary: str
    run: Callable[[int, ProgressCallback], Report]
    """Takes a seed. The same seed gives the same report."""


EXPERIMENTS = {
    "figure3": Experiment(
        "The code of a 4 beside the printed one (Kanerva's Figure 3)", figure3.run_experiment
    ),
    "various-as": Experiment(
        "Unusual As against normal letters (Kanerva's Figure 1)", unusual_glyphs.run_various_as
    ),
    "unusual-digits": Experiment(
        "Unusual digits and text (Kanerva's Figure 4 and Table 2)",
        unusual_glyphs.run_unusual_digits,
    ),
    "map-distance": Experiment(
        "Distance between codes against angle between maps", map_distance.run_experiment
    ),
    "zip-digits": Experiment(
        "Blur against contours, on handwritten digits", zip_digits.run_experiment
    ),
    "cross": Experiment(
        "Recover a cross of animal shapes from module responses (Edelman's Figure 3)",
        partial(cross.run_experiment, CROSS),
    ),
    "star": Experiment("The same, with the shapes in a star", partial(cross.run_experiment, STAR)),
    "triangle": Experiment("The same, in a triangle", partial(cross.run_experiment, TRIANGLE)),
    "square": Experiment("The same, in a square", partial(cross.run_experiment, SQUARE)),
    "tuning": Experiment(
        "A module ignores view and senses shape (Edelman's Figure 2)", tuning.run_experiment
    ),
    "morph": Experiment(
        "Test the three claims: morphs, the hull and Voronoi cells", morph.run_experiment
    ),
    "similarity": Experiment(
        "Similarity in fog, in context and one way round", similarity.run_experiment
    ),
    "levels": Experiment(
        "What the whole chorus tells apart that its winner can't", levels.run_experiment
    ),
}

PAPER_EXHIBIT = "paper"


def _get_paper_values(_: ExhibitInput) -> ExhibitResult:
    """Return the numbers that the two papers print."""
    encoding = PRESETS["paper-7x5"]
    kanerva = {
        "power": encoding.power,
        "offset": encoding.offset,
        "missed": printed.FIGURE_1_MISS_COUNT,
    }
    return ExhibitResult({**kanerva, **cross.PAPER_VALUES})


EXHIBITS: dict[str, Callable[[ExhibitInput], ExhibitResult]] = {
    "field": contours.compute_field_exhibit,
    "pin": contours.compute_pin_values,
    "doubling": contours.compute_angle_doubling,
    "codeword": contours.compute_codeword_table,
    "printed": contours.compare_with_figure_3,
    "maps": contours.compare_maps_and_codes,
    "agreement": contours.compute_code_agreement,
    "verdict": glyphs.predict_drawing,
    "examples": glyphs.list_examples,
    "rivals": glyphs.compare_baselines,
    "presets": glyphs.compare_presets,
    "nearest": glyphs.find_nearest_normal_glyphs,
    "table": glyphs.compute_table_2,
    "readings": glyphs.compare_readings,
    "turns": glyphs.classify_rotated_digits,
    "look-alikes": glyphs.find_closest_pairs,
    "recall": memory.recall_damaged_code,
    "handwriting": memory.compare_blur_and_contours,
    "module": tuning_exhibits.probe_horse_module,
    "spaces": tuning_exhibits.plot_image_space,
    "curves": tuning_exhibits.plot_tuning_curves,
    "recovery": recovery.recover_from_chorus,
    "raw": recovery.recover_from_raw_images,
    "likeness": similarity_exhibits.compute_similarity_exhibit,
    "hull": hull.evaluate_hull_claims,
    "network": network.draw_module_network,
    "axes": named_axes.recover_named_cross,
    "orientations": descriptors.compare_orientation_fields,
    "errors": descriptors.compare_error_rates,
    PAPER_EXHIBIT: _get_paper_values,
}

CONTROLS: dict[str, Control] = {
    name: control
    for topic in (
        contours,
        glyphs,
        memory,
        tuning_exhibits,
        recovery,
        similarity_exhibits,
        hull,
        named_axes,
    )
    for name, control in topic.CONTROLS.items()
}
"""Any exhibit may read any control."""

GLYPH_SET_EXHIBITS = {"handwriting"}
"""The exhibits that use `ExhibitInput.glyphs`."""


def get_experiment(name: str) -> Experiment:
    """Return the experiment `name`, in any letter case, or raise `InputError`."""
    if name.lower() not in EXPERIMENTS:
        raise InputError(f"there is no experiment {name!r}; choose from {', '.join(EXPERIMENTS)}")
    return EXPERIMENTS[name.lower()]
