"""The fast results of a Shape space page, which follow the pen and the sliders."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from contourmap.core.analysis.charts import (
    Bar,
    BarChart,
    Chart,
    GalleryChart,
    MatrixChart,
    TableChart,
)
from contourmap.core.arrays import Array, FloatArray, Ink, IntArray
from contourmap.core.chorus.geometry import fit_blend
from contourmap.core.chorus.shape_space import ObserverSpace, ShapeSpace, ShapeSpaceMap
from contourmap.core.chorus.similarity import (
    SimilarityMeasure,
    SimilarityOptions,
    categorize_pattern,
    compute_cosine_similarity,
    compute_dissimilarities,
    compute_similarities,
    find_nearest_patterns,
)
from contourmap.core.experiments.shape_space import defaults
from contourmap.core.experiments.shape_space.library_space import LibrarySpace
from contourmap.core.experiments.shape_space.pipeline import FittedSpace
from contourmap.core.experiments.shape_space.state import FAMILIES, ShapeSpacePage, ShapeSpaceState
from contourmap.core.experiments.similarity import build_fog_chart
from contourmap.core.glyphs.sets import get_labels
from contourmap.core.recognition.familiarity import (
    FAMILIARITY_THRESHOLD,
    convert_novelty_to_familiarity,
)
from contourmap.core.recognition.pipeline import GlyphAnalysis, analyze_glyph

NEIGHBOR_COUNT, GALLERY_COLUMN_COUNT = 8, 3  # with the selected shape, they fill a square
MAX_MATRIX_SHAPES = 12
MAX_RESPONSE_BARS = 62  # with more references, the strongest are shown
PREVIEW_SIZE_PX = 320

_MEASURES = {
    SimilarityMeasure.EUCLIDEAN: ("Euclidean", "1 / (1 + squared distance)"),
    SimilarityMeasure.COSINE: ("Equation 1", "the cosine of two patterns"),
    SimilarityMeasure.CONTRAST: ("Equation 2", "weighted by context and salience"),
}


@dataclass(frozen=True, eq=False)
class PageResult:
    """Everything that one state's page shows."""

    state: ShapeSpaceState
    fitted: FittedSpace
    charts: Mapping[str, Chart]
    preview: Array | None = None  # of the probe, or of the morph where it stands
    position: FloatArray | None = None  # (2,): the ring on the map
    neighbor_indices: IntArray | None = None  # of the selected instance, nearest first


def compute_page_result(
    state: ShapeSpaceState,
    fitted: FittedSpace,
    ink: Ink | None,
    analysis: GlyphAnalysis | None = None,
) -> PageResult:
    """Compute the page for `state`, whose `FitKey` `fitted` must match.

    `ink` is the drawing, and `analysis` is the Draw tab's analysis of it, if there is one.
    """
    result, space, space_map = PageResult(state, fitted, fitted.charts), fitted.space, fitted.map
    match state.page:
        case ShapeSpacePage.RESPONSES if space_map:
            return _compute_responses_page(result, space_map, ink, analysis)
        case ShapeSpacePage.MAP if space_map:
            return _compute_map_page(result, space_map)
        case ShapeSpacePage.SIMILARITY if space:
            return replace(result, charts=_build_similarity_charts(state, space))
        case ShapeSpacePage.MORPH if space_map and fitted.morph:
            domain = space_map.space.domain
            shape = domain.blend_shapes(
                fitted.morph.end_shapes, np.array([1 - state.along, state.along])
            )
            position = space_map.transform(space_map.space.compute_patterns([shape]))[0]
            return replace(result, preview=domain.render_preview(shape), position=position)
        case ShapeSpacePage.INVERSE if space:
            return _compute_inverse_page(result, space)
    return result


def _compute_responses_page(
    result: PageResult, space_map: ShapeSpaceMap, ink: Ink | None, analysis: GlyphAnalysis | None
) -> PageResult:
    state, space, previews = result.state, space_map.space, result.fitted.previews
    if family := FAMILIES.get(state.world):
        shape, view = defaults.resolve_probe_parameters(state), defaults.resolve_probe_view(state)
        preview = family.render_preview(shape, view, PREVIEW_SIZE_PX)
        pattern, familiarity = _measure_image(space, family.pictures(shape, [view]))
    elif ink is not None and isinstance(space, LibrarySpace):
        if not analysis or analysis.recognizer is not space.recognizer:
            analysis = analyze_glyph(ink, space.recognizer)
        preview, pattern, familiarity = ink, analysis.responses, analysis.familiarity
    elif ink is not None:
        preview = ink
        pattern, familiarity = _measure_image(space, space.domain.render_default_views([ink]))
    else:
        zero_bars = [
            Bar(name, 0.0, None, image=previews[name])
            for name in space.references[:MAX_RESPONSE_BARS]
        ]
        bars = BarChart(
            "Responses", zero_bars, caption="Draw a glyph to see the responses", min_scale=1
        )
        return replace(result, charts={"responses": bars})
    categorization, names = (
        categorize_pattern(pattern, space_map.patterns),
        space.references,
    )
    displayed = set(np.argsort(-pattern, kind="stable")[:MAX_RESPONSE_BARS])
    bars = BarChart(
        "Responses",
        [
            Bar(
                name,
                float(pattern[i]),
                0 if i in categorization.active_modules else None,
                image=previews[name],
            )
            for i, name in enumerate(names)
            if i in displayed
        ],
        caption="One module for each reference; 1 is a full response",
        min_scale=1,
    )
    familiar = familiarity >= FAMILIARITY_THRESHOLD
    summary = f"{familiarity:.2f}, {'familiar' if familiar else 'unfamiliar'}"
    rows = [
        ("Familiarity", summary),
        ("Superordinate", ", ".join(names[i] for i in categorization.active_modules) or "none"),
    ]
    pictures, titles = [preview], ["probe"]
    if categorization.category_index is not None and categorization.instance_index is not None:
        category, instances = names[categorization.category_index], space.domain.instances
        dissimilarity = compute_dissimilarities(
            pattern[None], space_map.patterns[[categorization.instance_index]]
        )[0, 0]
        kind = get_labels(instances)[categorization.instance_index]
        rows += [
            ("Basic", category if familiar else f"none; nearest {category}"),
            ("Subordinate", f"{_truncate_start(kind, 12)}, {dissimilarity:.2f} away"),
        ]
        nearest = space.domain.render_preview(instances.inks[categorization.instance_index])
        pictures += [previews[category], nearest]
        titles += ["category" if familiar else "best guess", "instance"]
    charts: dict[str, Chart] = {
        "responses": bars,
        "levels": TableChart("Levels", rows, caption=f"Familiar from {FAMILIARITY_THRESHOLD:.2f}"),
        "nearest": GalleryChart(
            "Nearest", [pictures], [titles], "By the winner, and by the pattern"
        ),
    }
    position = space_map.transform(pattern[None])[0]
    return replace(result, charts=charts, preview=preview, position=position)


def _measure_image(space: ShapeSpace, images: Ink) -> tuple[FloatArray, float]:
    """Return the responses to one rendered image (1, h, w), and its familiarity."""
    assert isinstance(space, ObserverSpace)
    familiarity = convert_novelty_to_familiarity(space.compute_relative_novelty(images))
    return space.compute_image_patterns(images)[0], float(familiarity[0])


def _compute_map_page(result: PageResult, space_map: ShapeSpaceMap) -> PageResult:
    selected, patterns = result.state.selected, space_map.patterns
    if selected is None or selected >= len(patterns):
        return result
    neighbors = find_nearest_patterns(patterns[selected], patterns, NEIGHBOR_COUNT + 1)
    neighbors = neighbors[neighbors != selected][:NEIGHBOR_COUNT]
    domain = space_map.space.domain
    labels = get_labels(domain.instances)
    dissimilarities = compute_dissimilarities(patterns[[selected]], patterns[neighbors])[0]
    images = [domain.render_preview(domain.instances.inks[n]) for n in (selected, *neighbors)]
    names = [
        f"{_truncate_start(labels[n], 8)} ({x:.2f})"
        for n, x in zip(neighbors, dissimilarities, strict=True)
    ]
    origins = domain.instances.sources
    names.insert(
        0, _truncate_start(origins[selected], 14) if origins and origins[selected] else "selected"
    )
    rows = [
        slice(first, first + GALLERY_COLUMN_COUNT)
        for first in range(0, len(names), GALLERY_COLUMN_COUNT)
    ]
    gallery = GalleryChart(
        f"Neighbours of {labels[selected]}",
        [images[row] for row in rows],
        [names[row] for row in rows],
        "With their dissimilarity, before the map was flattened",
    )
    charts = {**result.charts, "neighbours": gallery}
    return replace(
        result,
        charts=charts,
        position=space_map.points[selected],
        neighbor_indices=neighbors,
    )


def _truncate_start(label: str, max_length: int) -> str:
    """Truncate `label` at its start, since long labels tend to differ at their ends."""
    return label if len(label) <= max_length else f"…{label[2 - max_length :]}"


def _build_similarity_charts(state: ShapeSpaceState, space: ShapeSpace) -> dict[str, Chart]:
    known, (first, second) = list(space.domain.named_shapes), defaults.resolve_pair(state, space)
    context = [name for name in known if name in state.context]
    displayed = list(dict.fromkeys([first, second, *context, *known]))[:MAX_MATRIX_SHAPES]
    names, indices = zip(*((n, i) for i, n in enumerate(known) if n in displayed), strict=True)
    context_patterns = space.get_patterns(context) if context else None
    options = SimilarityOptions(state.measure, state.fog, state.sharpness)

    def compute_matrix(
        options: SimilarityOptions, context_patterns: FloatArray | None
    ) -> FloatArray:
        """Salience is computed over all shapes, so that it does not depend on which are shown."""
        return np.asarray(
            compute_similarities(space.patterns, options, context_patterns)[
                np.ix_(indices, indices)
            ]
        )

    values, (title, formula) = compute_matrix(options, context_patterns), _MEASURES[state.measure]
    a, b = names.index(first), names.index(second)
    unfogged = compute_matrix(
        replace(options, fog=0), context_patterns
    )  # sets the scales, so that fog is seen
    max_value, clear = float(unfogged.max()), float(max(unfogged[a, b], unfogged[b, a]))
    bars = [Bar(f"{first} to {second}", values[a, b]), Bar(f"{second} to {first}", values[b, a], 1)]
    if context and state.measure is SimilarityMeasure.CONTRAST:
        bars.append(
            Bar(f"{first} to {second}, no context", compute_matrix(options, None)[a, b], None)
        )
    asymmetry = values - values.T
    is_symmetric = np.abs(asymmetry).max() < 1e-9
    return {
        "matrix": MatrixChart(
            title, values, names, names, 2, f"How like the column the row is: {formula}", max_value
        ),
        "asymmetry": MatrixChart(
            "Asymmetry",
            asymmetry,
            names,
            names,
            caption="None, by this measure"
            if is_symmetric
            else "Row to column, minus column to row",
            min_scale=0.02 * max_value,
        ),
        "pair": BarChart("The pair", bars, 3, "Each way round", clear),
        "fog": build_fog_chart(space.patterns, state.fog),
    }


def _compute_inverse_page(result: PageResult, space: ShapeSpace) -> PageResult:
    names, domain = space.references, space.domain
    pattern = defaults.resolve_target_responses(result.state, space)
    blend = fit_blend(pattern, space.get_patterns(names))
    if not blend.weights.any():
        empty_chart = GalleryChart(
            "The blend", [], caption="No shape gives all zeros; raise a response"
        )
        return replace(result, charts={"blend": empty_chart})
    shape = domain.blend_shapes(space.get_shapes(names), blend.weights)
    actual = space.compute_patterns([shape])[0]
    similarity = compute_cosine_similarity(pattern[None], actual[None])[0, 0]
    largest = [n for n in np.argsort(-blend.weights)[:8] if blend.weights[n] >= 0.005]
    strongest = np.sort(np.argsort(-pattern, kind="stable")[:MAX_MATRIX_SHAPES])
    charts: dict[str, Chart] = {
        "blend": GalleryChart(
            "The blend",
            [[domain.render_preview(shape, PREVIEW_SIZE_PX)]],
            caption="The shape for that pattern",
        ),
        "shares": BarChart(
            "Its shares",
            [Bar(names[n], float(blend.weights[n])) for n in largest],
            caption=f"Their patterns, added up, miss yours by {blend.relative_residual:.0%}",
            min_scale=1,
        ),
        "check": MatrixChart(
            "Shown to the chorus",
            np.array([pattern, actual])[:, strongest],
            ["target", "actual"],
            [names[n] for n in strongest],
            caption=f"The blend's real responses; likeness {similarity:.3f} by equation 1",
            min_scale=1,
        ),
    }
    return replace(result, charts=charts)
