"""The slow charts of Shape space. Each function returns one page's charts, by panel name."""

from dataclasses import replace

import numpy as np

from contourmap.core.analysis.charts import (
    SOLID_MARKERS,
    Bar,
    BarChart,
    Chart,
    GalleryChart,
    LineMark,
    Mark,
    MatrixChart,
    PlotChart,
    ScatterMark,
    TableChart,
)
from contourmap.core.arrays import Array
from contourmap.core.chorus.domains import GlyphDomain, ShapeDomain, sample_evenly
from contourmap.core.chorus.observer import Training
from contourmap.core.chorus.shape_space import (
    MORPH_STEP_COUNT,
    MorphPath,
    ShapeSpace,
    ShapeSpaceMap,
)
from contourmap.core.experiments import cross, resolution, tuning
from contourmap.core.experiments.claims import Claims
from contourmap.core.experiments.recovery import CROSS, TEST_VIEW_COUNT, Stimuli
from contourmap.core.glyphs.sets import InkSequence, get_labels
from contourmap.core.progress import ProgressCallback
from contourmap.core.shapes.family import ShapeFamily

Charts = dict[str, Chart]

SHEPARD_PAIRS = 1200
CATEGORY_COUNT, INSTANCE_COUNT = 8, 32
MAX_MODULE_COLUMNS = 10


def render_previews(domain: ShapeDomain) -> dict[str, Array]:
    return {name: domain.render_preview(shape) for name, shape in domain.named_shapes.items()}


def render_thumbnails(domain: ShapeDomain) -> InkSequence:
    inks = domain.instances.inks
    if isinstance(domain, GlyphDomain):
        return inks
    return [domain.render_preview(inks[index], 96) for index in range(len(inks))]


def build_shepard_charts(space_map: ShapeSpaceMap) -> Charts:
    diagram = space_map.shepard_diagram
    step = -(-len(diagram.distances) // SHEPARD_PAIRS)
    marks: list[Mark] = [
        ScatterMark(
            np.c_[diagram.dissimilarities, diagram.distances][::step], color_index=0, size=0.3
        ),
        LineMark(np.c_[diagram.dissimilarities, diagram.disparities][::step], color_index=1),
    ]
    caption = f"Stress {space_map.stress:.3f}; pairs on the rising line are drawn truly"
    plot = PlotChart("Shepard diagram", marks, "Dissimilarity", "Map distance", caption=caption)
    return {"shepard": plot}


def build_instance_charts(space: ShapeSpace, seed: int, progress: ProgressCallback) -> Charts:
    domain, rng = space.domain, np.random.default_rng(seed)
    kinds, labels = (
        sample_evenly(list(domain.named_shapes), CATEGORY_COUNT),
        get_labels(domain.instances),
    )
    indices = rng.permutation([n for n, label in enumerate(labels) if label in kinds])[
        :INSTANCE_COUNT
    ]
    shapes = [domain.instances.inks[index] for index in indices]
    names = [labels[index] for index in indices]
    categories = space.get_shapes(space.references)
    if len(indices) <= len(kinds):  # as in a font, which has one glyph of each
        shapes += [domain.blend_shapes([s, categories[-1]], np.array([0.7, 0.3])) for s in shapes]
        names += [f"{name}, changed" for name in names]
    measured = resolution.measure_resolution(
        space.compute_view_patterns, domain, categories, shapes, rng, progress
    )
    pair = list(measured.example)
    patterns = measured.patterns[pair]
    strongest = np.argsort(-patterns.sum(axis=0))[:MAX_MODULE_COLUMNS]
    modules = [space.references[index] for index in strongest]
    titles = [f"{letter}: {names[index]}" for letter, index in zip("AB", pair, strict=True)]
    return {
        "pair": GalleryChart(
            "One winner, two shapes",
            [[domain.render_preview(shapes[index], 256) for index in pair]],
            [titles],
            f"The module for {modules[0]} wins both; the rest differ",
        ),
        "patterns": MatrixChart(
            "Their patterns", patterns[:, strongest], "AB", modules, caption="Mean over new views"
        ),
        "judges": resolution.build_cue_chart(measured),
        "resolution": resolution.build_resolution_chart(measured),
    }


def build_morph_charts(space: ShapeSpace, morph: MorphPath) -> Charts:
    along = np.linspace(0, 1, MORPH_STEP_COUNT)
    ends = morph.patterns[[0, -1]].argmax(axis=1).tolist()
    strongest = dict.fromkeys([*ends, *np.argsort(-morph.patterns.max(axis=0)).tolist()])
    lines = [
        LineMark(np.c_[along, morph.patterns[:, module]], space.references[module], series, marker)
        for series, (module, marker) in enumerate(zip(strongest, SOLID_MARKERS, strict=False))
    ]
    strip = [space.domain.render_preview(shape) for shape in morph.shapes[::2]]
    description = (
        "The ink travels" if isinstance(space.domain, GlyphDomain) else "The parameters move"
    )
    return {
        "strip": GalleryChart("Morph", [strip], caption=f"{description} in equal steps"),
        "along": PlotChart(
            "Along the way", lines, "Way along", "Response", caption="The strongest modules"
        ),
    }


def build_claim_charts(claims: Claims) -> Charts:
    bars = [
        Bar("1. Morph steps approach the goal", claims.approach_fraction, 0),
        Bar("2. Blends stay in the hull", claims.in_hull, 1),
        Bar("… if scale is ignored", claims.in_hull_at_any_scale, 1),
        Bar("… as do random patterns", claims.in_hull_by_chance, None),
        Bar("3. Blends keep their Voronoi cell", claims.cells_kept, 2),
        Bar("… if clear of its borders", claims.cells_kept_clear_of_borders, 2),
    ]
    caption = f"They depend on the references; {len(claims.blend_weights)} blends"
    return {"claims": BarChart("Three claims", bars, caption=caption, min_scale=1)}


def build_recovery_charts(stimuli: Stimuli, training: Training, views: int) -> Charts:
    true, responses = stimuli.configuration.points, stimuli.compute_responses(training)
    chorus = {
        count: stimuli.recover_from_responses(responses, count)
        for count in {1, views, TEST_VIEW_COUNT}
    }
    raw = {count: stimuli.recover_from_images(count) for count in {1, views}}
    table = cross.build_fit_table(stimuli, chorus[1], chorus[TEST_VIEW_COUNT], raw[1])
    caption = f"Chance is from 100 permutations, ± {chorus[1].chance_congruence_std:.2f}"
    if stimuli.configuration is CROSS:
        caption += "; the last two rows are printed in the paper"
    previews = [stimuli.family.render_preview(shape) for shape in stimuli.shapes]
    test_images = list(stimuli.test_images[:, 0])
    half = -(-len(test_images) // 2)
    return {
        "shapes": GalleryChart("The shapes", [previews]),
        "chorus": cross.build_fit_chart("From the chorus", true, chorus[views]),
        "raw": cross.build_fit_chart("From raw pictures", true, raw[views]),
        "fit": TableChart(
            table.title, table.format_rows(), [*table.header[:-1], "Rank ρ"], caption
        ),
        "seen": GalleryChart(
            "What was seen",
            [test_images[:half], test_images[half:]],
            caption="The first view of each",
        ),
    }


def build_tuning_charts(
    seed: int, family: ShapeFamily, training: Training, progress: ProgressCallback
) -> Charts:
    measured = tuning.measure_tuning(seed, family, training, progress)
    view, shape, _ = (measured.compute_mean(change)[-1] for change in tuning.Change)
    plot = tuning.build_tuning_chart(measured)
    caption = (
        f"At the far end, {view:.2f} for view and {shape:.2f} for shape; {plot.caption.lower()}"
    )
    return {
        "changes": tuning.build_change_gallery(measured, family),
        "tuning": replace(plot, caption=caption),
    }
