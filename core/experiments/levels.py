"""Measurement of the three levels: superordinate, basic, and subordinate."""

from collections.abc import Sequence

import numpy as np

from contourmap.core.analysis.charts import MatrixChart
from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.domains import FamilyDomain
from contourmap.core.chorus.observer import TRAINING_VIEW_COUNT, Observer, Training
from contourmap.core.chorus.similarity import find_active_modules
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.experiments.resolution import (
    CUES,
    VIEW_COUNT,
    build_cue_chart,
    build_resolution_chart,
    measure_resolution,
)
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import ShapeFamily
from contourmap.core.shapes.letters import LETTERS

Shapes = Sequence[tuple[ShapeFamily, Sequence[str]]]

REFERENCE_SHAPES = (
    (ANIMALS, ("horse", "cow", "dog", "giraffe", "cat")),
    (LETTERS, ("a", "d", "g")),
)
NOVEL_SHAPES = ((ANIMALS, ("pig", "camel", "antelope")), (LETTERS, ("q", "u", "y")))
KERNEL_WIDTH = 1.0
"""Wider contrasting modules respond to shapes of the wrong family."""
INSTANCE_COUNT = 30


def _compute_patterns(observer: Observer, shapes: Shapes, rng: np.random.Generator) -> FloatArray:
    """Return the responses (shapes, views, modules) to random views."""
    images = (
        family.render_random_views(family.shapes(*names), VIEW_COUNT, rng)
        for family, names in shapes
    )
    return np.vstack([observer.respond(pictures) for pictures in images])


def _list_names(shapes: Shapes) -> tuple[Array, list[str]]:
    """Return each shape's family name, and its own name."""
    kinds = [family.name for family, names in shapes for _ in names]
    return np.array(kinds), [name for _, names in shapes for name in names]


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    rng = np.random.default_rng(seed)
    views = [
        v
        for f, names in REFERENCE_SHAPES
        for v in f.render_random_views(f.shapes(*names), TRAINING_VIEW_COUNT, rng)
    ]
    observer = Observer.trained(views, Training(width=KERNEL_WIDTH))
    progress(0.2)
    known, new = (
        _compute_patterns(observer, REFERENCE_SHAPES, rng),
        _compute_patterns(observer, NOVEL_SHAPES, rng),
    )
    (known_kinds, known_names), (new_kinds, new_names) = (
        _list_names(REFERENCE_SHAPES),
        _list_names(NOVEL_SHAPES),
    )
    in_group = [
        set(known_kinds[find_active_modules(pattern)]) == {kind}
        for kind, patterns in zip(new_kinds, new, strict=True)
        for pattern in patterns
    ]
    group = float(np.mean(in_group))
    category = float((known.argmax(axis=2) == np.arange(len(known))[:, None]).mean())

    animals = list(ANIMALS.shapes(*REFERENCE_SHAPES[0][1]))
    blends = list(rng.dirichlet(np.ones(len(animals)), INSTANCE_COUNT) @ np.array(animals))
    domain = FamilyDomain.from_family(ANIMALS)
    resolution = measure_resolution(
        lambda *arguments: observer.respond(domain.render_random_views(*arguments)),
        domain,
        animals,
        blends,
        rng,
        scale_progress(progress, 0.3, 1),
    )
    accuracies, finest = resolution.accuracies.tolist(), resolution.threshold_gap
    return Report(
        title="Group, category and instance",
        finding=(
            f"Of two new animals that excite the same module most, the whole chorus picks the "
            f"right one {accuracies[0]:.0%} of the time, and the winner's name "
            f"{accuracies[2]:.0%}. The "
            f"chorus resolves {finest:.0%} of the difference between two categories."
        ),
        values={
            "group": group,
            "category": category,
            "instance_by_chorus": accuracies[0],
            "instance_by_strength": accuracies[1],
            "instance_by_winner": accuracies[2],
            "resolution": finest,
        },
        tables=[
            ReportTable(
                "From one new view; the paper gives no numbers",
                ["Level and question", "Right"],
                [
                    ["Group: is a shape with no module an animal or a letter?", group],
                    [f"Category: which of {len(known)} references is it?", category],
                    *(
                        [f"Instance: which of two with one winner, by the {cue}?", fraction]
                        for cue, fraction in zip(CUES, accuracies, strict=True)
                    ),
                ],
                decimal_count=2,
            )
        ],
        charts=[
            [
                MatrixChart(
                    "Shapes with no module",
                    new.mean(axis=1),
                    new_names,
                    known_names,
                    caption="The mean response of each module",
                ),
                build_cue_chart(resolution),
                build_resolution_chart(resolution),
            ]
        ],
    )
