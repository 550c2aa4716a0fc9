"""Morphs between three animals, with the paper's three claims about them drawn and measured."""

from itertools import compress

import numpy as np

from contourmap.core.analysis.charts import (
    SOLID_MARKERS,
    GalleryChart,
    LineMark,
    Mark,
    Marker,
    PlotChart,
    PolygonMark,
    ScatterMark,
)
from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.geometry import compute_convex_hull, compute_voronoi_cells, fit_blend
from contourmap.core.chorus.mds import PatternMap
from contourmap.core.chorus.observer import Training
from contourmap.core.experiments.claims import (
    HULL_TOLERANCE,
    MORPH_STEP_COUNT,
    Claims,
    measure_family_claims,
)
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.letters import LETTERS
from contourmap.core.shapes.morph import morph_glyphs

NAMES = ("pig", "giraffe", "cat")
TRAININGS = {
    "Positive only": Training(contrasting=False, width=1.25),
    "Narrow": Training(contrasting=False),  # barely responds between such different shapes
    "Contrasting": Training(),
}

CLAIM_DESCRIPTIONS = {
    "onward": "1. Morph steps that don't turn away from the goal",
    "largest_turn": f"1. Largest of {MORPH_STEP_COUNT - 1} steps, as a share of the turn",
    "in_hull": f"2. Blends whose pattern is within {HULL_TOLERANCE:.0%} of the hull",
    "in_hull_at_any_scale": "2. The same, at any scale",
    "in_hull_by_chance": "2. Random patterns in the hull, at any scale",
    "inverse_error": "2. Share of a blend that the inverse gets wrong",
    "cells_kept": "3. Blends that keep their Voronoi cell",
    "cells_kept_clear_of_borders": "3. The same, clear of the borders",
}


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    shapes = ANIMALS.shapes(*NAMES)
    paper, _, contrasting = tested = [
        measure_family_claims(
            ANIMALS, shapes, training, seed, scale_progress(progress, i / 4, (i + 1) / 4)
        )
        for i, training in enumerate(TRAININGS.values())
    ]
    similar_shapes = ANIMALS.shapes(*ANIMALS.default_references)
    others = measure_family_claims(
        ANIMALS, similar_shapes, TRAININGS["Positive only"], seed, scale_progress(progress, 0.75, 1)
    )
    tested.append(others)
    strip = [
        ANIMALS.render_preview(shape, size=160) for shape in np.linspace(shapes[0], shapes[1], 9)
    ]
    return Report(
        title="Morphs, hulls and Voronoi cells",
        finding=(
            f"With the paper's positive-only modules, {paper.approach_fraction:.0%} of morph "
            "steps keep on "
            f"towards their goal and {paper.cells_kept:.0%} of blends keep their Voronoi cell. "
            f"{paper.in_hull:.0%} map into the hull as the paper states it, and "
            f"{paper.in_hull_at_any_scale:.0%} do if their scale is ignored, against "
            f"{paper.in_hull_by_chance:.0%} of random patterns. These references are very unlike; "
            f"with {', '.join(ANIMALS.default_references)}, "
            f"{others.cells_kept:.0%} keep their cell."
        ),
        values=_get_values(paper) | {"cells_kept_by_others": others.cells_kept},
        tables=[
            ReportTable(
                "The three claims, which the paper states without numbers",
                ["Claim", *TRAININGS, "Positive, other references"],
                [
                    [t, *(_get_values(claims)[n] for claims in tested)]
                    for n, t in CLAIM_DESCRIPTIONS.items()
                ],
                decimal_count=2,
            )
        ],
        charts=[
            [GalleryChart(f"From {NAMES[0]} to {NAMES[1]}, by parameters", [strip])],
            [
                _build_response_plot(paper),
                _build_parameter_space_plot(paper, shapes),
                _build_response_space_plot(paper),
            ],
            [_build_inverse_gallery(contrasting, shapes), _build_letter_morph()],
        ],
    )


def _get_values(claims: Claims) -> dict[str, float]:
    """Return the measurements by their JSON keys."""
    return {
        "onward": claims.approach_fraction,
        "largest_turn": claims.max_step_fraction,
        "in_hull": claims.in_hull,
        "in_hull_at_any_scale": claims.in_hull_at_any_scale,
        "in_hull_by_chance": claims.in_hull_by_chance,
        "inverse_error": claims.inverse_error,
        "cells_kept": claims.cells_kept,
        "cells_kept_clear_of_borders": claims.cells_kept_clear_of_borders,
    }


def _build_inverse_gallery(claims: Claims, shapes: FloatArray) -> GalleryChart:
    patterns = np.array([(1, 1, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1)])
    blends = [fit_blend(pattern, claims.references).weights @ shapes for pattern in patterns]
    names = [" + ".join(compress(NAMES, pattern)) for pattern in patterns]
    previews = [ANIMALS.render_preview(shape, size=160) for shape in blends]
    return GalleryChart("The inverse: from responses to a shape", [previews], [names])


def _build_letter_morph() -> GalleryChart:
    start, goal = (
        LETTERS.pictures(s, [LETTERS.default_view], 128)[0] for s in LETTERS.shapes("d", "y")
    )
    return GalleryChart(
        "From d to y, by moving the ink alone", [list(morph_glyphs(start, goal, 7))]
    )


def _build_response_plot(claims: Claims) -> PlotChart:
    along = np.linspace(0, 1, MORPH_STEP_COUNT)
    lines = [
        LineMark(np.c_[along, responses], NAMES[i], i, SOLID_MARKERS[i])
        for i, responses in enumerate(claims.morphs[0].T)
    ]
    return PlotChart("The modules along the morph", lines, f"Share of {NAMES[1]}", "Response")


def _build_blend_marks(claims: Claims, points: FloatArray, corners: FloatArray) -> list[Mark]:
    """Return each blend's point, marked by the reference with the most similar response vector."""
    return [
        *(
            ScatterMark(points[claims.cells == i], "", i, SOLID_MARKERS[i], 0.6)
            for i in range(len(NAMES))
        ),
        ScatterMark(corners, "", None, Marker.RING, 1.5, NAMES),
    ]


def _build_parameter_space_plot(claims: Claims, shapes: FloatArray) -> PlotChart:
    centred = shapes - shapes.mean(axis=0)
    corners = centred @ np.linalg.svd(centred).Vh[:2].T  # three shapes lie in a plane exactly
    middle, half = (
        (corners.min(axis=0) + corners.max(axis=0)) / 2,
        0.6 * np.ptp(corners, axis=0).max(),
    )
    regions = compute_voronoi_cells(corners, middle - half, middle + half)
    outline = compute_convex_hull(corners)
    return PlotChart(
        "Parameter space: cells and hull",
        [
            *(PolygonMark(region, i) for i, region in enumerate(regions)),
            LineMark(np.vstack([outline, outline[:1]]), color_index=None, dashed=True),
            *_build_blend_marks(claims, claims.blend_weights @ corners, corners),
        ],
        caption="Marks show the chorus's nearest reference",
    )


def _build_response_space_plot(claims: Claims) -> PlotChart:
    pattern_map = PatternMap.fit(np.vstack([claims.references, claims.patterns, *claims.morphs]))
    corners, blends, paths = np.split(
        pattern_map.points, np.cumsum([len(NAMES), len(claims.patterns)])
    )
    return PlotChart(
        "The chorus's map",
        [
            *(
                LineMark(path, color_index=None, dashed=True)
                for path in paths.reshape(-1, MORPH_STEP_COUNT, 2)
            ),
            *_build_blend_marks(claims, blends, corners),
        ],
        caption=f"The same blends, and the three morphs; stress {pattern_map.mds.stress:.3f}",
    )
