"""The exhibit on similarity: equations 1 and 2, for the animals of the experiment."""

from functools import cache

import numpy as np

from contourmap.core.analysis.charts import Bar, BarChart, Chart, GalleryChart
from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.similarity import (
    SimilarityMeasure,
    SimilarityOptions,
    compute_similarities,
)
from contourmap.core.experiments import similarity
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
    ExhibitValue,
    SliderControl,
)
from contourmap.core.experiments.similarity import NAMES, REFERENCES
from contourmap.core.shapes.animals import ANIMALS

PREVIEW_SIZE_PX = 300
CONTEXTS = {" and ".join(names): names for names in similarity.CONTEXTS}
EQUATION_1 = "Equation 1: Σ pᵢ(A) pᵢ(B), with |p| = 1"
EQUATION_2 = {
    "weighting": "Σ wᵢ pᵢ(A) pᵢ(B) × sal(pᵢ, B), as the paper's text has it",
    "dividing": "Σ wᵢ pᵢ(A) pᵢ(B) ÷ sal(pᵢ, B), as the paper prints it",
}

CONTROLS: dict[str, Control] = {
    "animal": ChoiceControl("Animal", tuple(dict.fromkeys([*similarity.PAIR, *NAMES]))),
    "fog": SliderControl("Fog (%)", 0, 95, 5, 75),
    "context": ChoiceControl("Among", tuple(CONTEXTS)),
    "salience": ChoiceControl("Salience", tuple(EQUATION_2)),
}


_get_similarity_report = cache(similarity.run_experiment)


def compute_similarity_exhibit(inputs: ExhibitInput) -> ExhibitResult:
    """Compute an animal's response vector, and its similarities in fog, in context
    and both ways.
    """
    patterns, a = (
        np.asarray(_get_similarity_report(0).values["patterns"]),
        NAMES.index(inputs.get_option("animal")),
    )
    b = max((n for n in range(len(REFERENCES)) if n != a), key=lambda n: patterns[a, n])
    values: dict[str, ExhibitValue] = {
        "animal": NAMES[a],
        "nearest": NAMES[b],
        "strongest": patterns[a].max(),
        "answering": int((patterns[a] > patterns[a].max() / 3).sum()),
    }
    charts: dict[str, Chart] = {
        "references": _build_gallery("The references", [0, 1], [2, 3]),
        "probe": _build_gallery("The probe", [a]),
        "pattern": _build_pattern_bars(f"The {NAMES[a]}'s pattern", patterns[a]),
    }
    for part in (
        _compute_fog_part(patterns, a, inputs.get_number("fog") / 100),
        _compute_context_part(patterns, a, b, inputs.get_option("context")),
        _compute_asymmetry_part(patterns, a, b, inputs.get_option("salience")),
    ):
        values |= part.values
        charts |= part.charts
    return ExhibitResult(values, charts)


def _compute_fog_part(patterns: FloatArray, a: int, fog: float) -> ExhibitResult:
    measures = SimilarityMeasure.EUCLIDEAN, SimilarityMeasure.COSINE
    similarities = {
        item: compute_similarities(patterns, SimilarityOptions(item, fog))[a, a]
        for item in measures
    }
    bars = [Bar(item.value, fraction, n) for n, (item, fraction) in enumerate(similarities.items())]
    faded = (_render_preview(NAMES[a]) * (1, 1, 1, 1 - fog)).astype(np.uint8)
    return ExhibitResult(
        {
            "fog": fog,
            "euclidean": similarities[SimilarityMeasure.EUCLIDEAN],
            "cosine": similarities[SimilarityMeasure.COSINE],
        },
        {
            "foggy": GalleryChart("In fog", [[faded]]),
            "fogged": _build_pattern_bars(
                f"The {NAMES[a]}'s pattern in fog", (1 - fog) * patterns[a]
            ),
            "fog": BarChart(
                "Its likeness to its clear self", bars, caption=EQUATION_1, min_scale=1
            ),
        },
    )


def _compute_context_part(patterns: FloatArray, a: int, b: int, context: str) -> ExhibitResult:
    similarities = dict(
        zip(CONTEXTS, similarity.compute_context_similarities(patterns, a, b), strict=True)
    )
    max_context, min_context = (
        max(similarities, key=similarities.__getitem__),
        min(similarities, key=similarities.__getitem__),
    )
    context_indices = [NAMES.index(name) for name in CONTEXTS[context]]
    bars = [
        Bar(text, value, 0 if text == context else None) for text, value in similarities.items()
    ]
    title = f"How like a {NAMES[b]} is it, among…"
    return ExhibitResult(
        {
            "most": similarities[max_context],
            "most_among": max_context,
            "least": similarities[min_context],
            "least_among": min_context,
        },
        {
            "company": _build_gallery("The pair, and their company", [a, b], context_indices),
            "context": BarChart(title, bars, caption=EQUATION_2["weighting"]),
        },
    )


def _compute_asymmetry_part(
    patterns: FloatArray, a: int, b: int, salience_mode: str
) -> ExhibitResult:
    tables = dict(
        zip(EQUATION_2, similarity.compute_salience_variants(patterns, patterns), strict=True)
    )
    table, measured = tables[salience_mode], _get_similarity_report(0).values
    sharp = compute_similarities(
        patterns, SimilarityOptions(SimilarityMeasure.CONTRAST, sharpness=1)
    )
    bars = [
        Bar(f"{NAMES[a]} to {NAMES[b]}", table[a, b]),
        Bar(f"{NAMES[b]} to {NAMES[a]}", table[b, a], 1),
    ]
    return ExhibitResult(
        {
            "forth": table[a, b],
            "back": table[b, a],
            "lead_dividing": tables["dividing"][a, b] - tables["dividing"][b, a],
            "weighting": float(measured["asymmetry"]),
            "dividing": float(measured["asymmetry_dividing"]),
            "levels": len(np.unique(table.round(2))),
            "sharp_levels": len(np.unique(sharp.round(2))),
        },
        {
            "pair": _build_gallery("The pair", [a, b]),
            "ways": BarChart("Equation 2, each way round", bars, caption=EQUATION_2[salience_mode]),
        },
    )


@cache
def _render_preview(name: str) -> Array:
    return ANIMALS.render_preview(ANIMALS.examples[name], size=PREVIEW_SIZE_PX)


def _build_gallery(title: str, *rows: list[int]) -> GalleryChart:
    names = [[NAMES[index] for index in row] for row in rows]
    return GalleryChart(title, [[_render_preview(name) for name in row] for row in names], names)


def _build_pattern_bars(title: str, pattern: FloatArray) -> BarChart:
    return BarChart(
        title, [Bar(*item) for item in zip(REFERENCES, pattern, strict=True)], min_scale=1
    )
