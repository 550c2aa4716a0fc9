"""The exhibit on morphs, the hull and Voronoi cells."""

from functools import cache

from contourmap.core.analysis.charts import Bar, BarChart, LineMark, Marker, PlotChart
from contourmap.core.experiments import claims, morph
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
)
from contourmap.core.shapes.animals import ANIMALS

CONTROLS: dict[str, Control] = {
    "training": ChoiceControl("Modules", tuple(name.lower() for name in morph.TRAININGS)),
}


@cache
def _measure_claims(training: str) -> claims.Claims:
    shapes = ANIMALS.shapes(*morph.NAMES)
    return claims.measure_family_claims(
        ANIMALS, shapes, morph.TRAININGS[training.capitalize()], seed=0
    )


def evaluate_hull_claims(inputs: ExhibitInput) -> ExhibitResult:
    """Measure the paper's three claims about blends of references."""
    measured = _measure_claims(inputs.get_option("training"))
    bars = {
        "onward": Bar("Morph steps head for their goal", measured.approach_fraction, 0),
        "cells": Bar("Blends keep their nearest reference", measured.cells_kept, 0),
        "inside": Bar("Blends fall inside the hull", measured.in_hull, 1),
        "scaled": Bar("… if scale is ignored", measured.in_hull_at_any_scale, 1),
        "chance": Bar("… as do random patterns", measured.in_hull_by_chance, None),
    }
    chart = BarChart("How often each claim holds", list(bars.values()), min_scale=1)
    path, (start, goal, _) = measured.morphs[0][:, :2], morph.NAMES
    marks = [
        LineMark(path[[0, -1]], "the hull's edge", None, dashed=True),
        LineMark(path, "the patterns", 1, Marker.DOT),
    ]
    path_chart = PlotChart(
        f"From {start} to {goal}", marks, f"The {start}'s module", f"The {goal}'s module"
    )
    return ExhibitResult(
        {name: bar.value for name, bar in bars.items()}, {"sag": path_chart, "claims": chart}
    )
