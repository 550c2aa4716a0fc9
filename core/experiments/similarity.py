"""Equations 1 and 2: similarity in fog, in context, in each direction, and with binary features."""

import numpy as np

from contourmap.core.analysis.charts import (
    SOLID_MARKERS,
    Bar,
    BarChart,
    LineMark,
    MatrixChart,
    PlotChart,
)
from contourmap.core.arrays import FloatArray
from contourmap.core.chorus.observer import Observer, Training
from contourmap.core.chorus.similarity import (
    SimilarityMeasure,
    SimilarityOptions,
    compute_context_weights,
    compute_contrast_similarity,
    compute_salience,
    compute_similarities,
)
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.shapes.animals import ANIMALS

REFERENCES = ANIMALS.default_references
NAMES = (*REFERENCES, "pig", "cat", "camel", "antelope")
PAIR = ("pig", "cow")
CONTEXTS = (("horse", "dog"), ("giraffe", "antelope"), ("dog", "cat"), ("cow", "camel"))
TRAINING = Training(contrasting=False, width=0.65)  # a few modules answer each animal, not all
VIEW_COUNT = 8
FOG_LEVELS = np.linspace(0, 0.9, 10)
VARIANTS_PER_REFERENCE = 25
VARIATION = 1.5  # unit steps in shape from a reference to its variants


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    rng = np.random.default_rng(seed)
    shapes = ANIMALS.shapes(*NAMES)
    observer = Observer.of(ANIMALS, shapes[: len(REFERENCES)], TRAINING, rng)
    patterns = observer.respond(ANIMALS.render_random_views(shapes, VIEW_COUNT, rng)).mean(axis=1)
    progress(0.3)
    by_text, by_formula = _measure_asymmetry(observer, patterns, rng)
    progress(0.9)

    in_fog = {measure: _compute_fog_curve(patterns, measure) for measure in SimilarityMeasure}
    in_context = compute_context_similarities(patterns, *(NAMES.index(name) for name in PAIR))
    graded = compute_similarities(patterns, SimilarityOptions(SimilarityMeasure.CONTRAST))
    discrete = compute_similarities(
        patterns, SimilarityOptions(SimilarityMeasure.CONTRAST, sharpness=1)
    )
    context_labels = [f"among {' and '.join(names)}" for names in CONTEXTS]
    rows = {
        **{
            f"Likeness to itself kept in fog, {m.value}": retained[-1]
            for m, retained in in_fog.items()
        },
        **{
            f"A {PAIR[0]} to a {PAIR[1]}, {t}": s
            for t, s in zip(context_labels, in_context, strict=True)
        },
        "Variant more like prototype, weighting by salience": by_text,
        "Variant more like prototype, dividing by salience": by_formula,
    }
    return Report(
        title="Similarity in fog, in context and one way round",
        finding=(
            f"In thick fog a shape keeps {in_fog[SimilarityMeasure.EUCLIDEAN][-1]:.0%} of its "
            f"Euclidean likeness to itself, and {in_fog[SimilarityMeasure.COSINE][-1]:.0%} by "
            "equation 1. By equation "
            f"2, a variant is more like its prototype than the reverse in {by_text:.0%} of pairs."
        ),
        values={
            "names": np.array(NAMES),
            "patterns": patterns,
            "equation_1": compute_similarities(patterns, SimilarityOptions()),
            "equation_2": graded,
            "in_context": np.array(in_context),
            "asymmetry": by_text,
            "asymmetry_dividing": by_formula,
        },
        tables=[
            ReportTable(
                "The paper gives the equations but no numbers",
                ["Measured", "Value"],
                list(rows.items()),
                decimal_count=2,
            )
        ],
        charts=[
            [
                build_fog_chart(patterns),
                BarChart(
                    f"Context: how like a {PAIR[1]} is a {PAIR[0]}?",
                    [
                        Bar(text, value)
                        for text, value in zip(context_labels, in_context, strict=True)
                    ],
                    caption="Equation 2: what the whole context shares counts for less",
                ),
            ],
            [
                MatrixChart(
                    "Equation 2", graded, NAMES, NAMES, caption="How like the column the row is"
                ),
                MatrixChart(
                    "Its asymmetry",
                    graded - graded.T,
                    NAMES,
                    NAMES,
                    caption="Row to column, minus column to row",
                ),
                MatrixChart(
                    "All or none", discrete, NAMES, NAMES, caption="With Tversky's features"
                ),
            ],
        ],
    )


def compute_context_similarities(patterns: FloatArray, a: int, b: int) -> list[float]:
    """Return the similarity by equation 2 of shape index `a` to `b`, in each of `CONTEXTS`."""
    contexts = (patterns[[NAMES.index(name) for name in names]] for names in CONTEXTS)
    return [
        float(
            compute_similarities(patterns, SimilarityOptions(SimilarityMeasure.CONTRAST), c)[a, b]
        )
        for c in contexts
    ]


def compute_salience_variants(patterns: FloatArray, known: FloatArray) -> list[FloatArray]:
    """Return equation 2 for `patterns` in the context `known`, as two matrices (n, n).

    The first multiplies by salience, as the paper's text says. The second divides, as its formula
    is printed.
    """
    weights, saliences = (
        compute_context_weights(known),
        compute_salience(patterns, known).clip(1e-9),
    )
    return [
        compute_contrast_similarity(patterns, patterns, weights, item)
        for item in (saliences, 1 / saliences)
    ]


def build_fog_chart(patterns: FloatArray, current_fog: float = 0.0) -> PlotChart:
    """Plot each measure against fog, with a vertical line at `current_fog`."""
    lines = [
        LineMark(
            np.c_[FOG_LEVELS, _compute_fog_curve(patterns, item)],
            item.value,
            i,
            SOLID_MARKERS[i],
            dashed=i == 2,
        )
        for i, item in enumerate(SimilarityMeasure)
    ]
    if current_fog:
        lines.insert(0, LineMark(np.array([(current_fog, 0), (current_fog, 1)]), color_index=None))
    caption = "Likeness to itself; 1 is as with no fog"
    return PlotChart("Fog", lines, "Share of each response lost", "Kept", (0, 1), caption)


def _compute_fog_curve(patterns: FloatArray, measure: SimilarityMeasure) -> FloatArray:
    """Return the mean self-similarity at each of `FOG_LEVELS`, relative to that without fog."""
    similarities = np.array(
        [
            compute_similarities(patterns, SimilarityOptions(measure, fog)).trace()
            for fog in FOG_LEVELS
        ]
    )
    return np.asarray(similarities / (similarities[0] or 1))


def _measure_asymmetry(
    observer: Observer, known: FloatArray, rng: np.random.Generator
) -> tuple[float, float]:
    """Return how often a variant is more like its prototype than the reverse, for both variants."""
    wins = []
    for prototype, shape in zip(known, ANIMALS.shapes(*REFERENCES), strict=False):
        variants = np.array(
            [
                shape + VARIATION * ANIMALS.sample_plane(rng)[0]
                for _ in range(VARIANTS_PER_REFERENCE)
            ]
        )
        patterns = observer.respond(
            ANIMALS.render_random_views(variants, VIEW_COUNT // 2, rng)
        ).mean(axis=1)
        tables = compute_salience_variants(np.vstack([prototype, patterns]), known)
        wins.append([(table[1:, 0] > table[0, 1:]).mean() for table in tables])
    by_text, by_formula = np.mean(wins, axis=0)
    return float(by_text), float(by_formula)
