"""Exhibits on classifying unusual, rotated and confusable glyphs."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from contourmap.core.analysis.baselines import MatchingMethod
from contourmap.core.analysis.charts import Bar, BarChart, Tile, TileChart
from contourmap.core.contour.distance import distances
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.experiments import unusual_glyphs as unusual
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
    ExhibitValue,
    SliderControl,
)
from contourmap.core.experiments.unusual_glyphs import (
    COARSE_PRESET,
    LIBRARY_BY_SET,
    build_prediction_tiles,
    count_correct,
)
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph
from contourmap.core.glyphs.sets import GlyphSet, get_labels
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.settings import PRESETS

NEAREST_LABEL_COUNT = 4
ROTATION_DEGREES = range(0, 91, 5)
PAIR_COUNT = 5

CONTROLS: dict[str, Control] = {
    "glyphs": ChoiceControl("Glyphs", tuple(LIBRARY_BY_SET)),
    "method": ChoiceControl("Method", tuple(method.value for method in MatchingMethod)),
    "preset": ChoiceControl(
        "Code", (COARSE_PRESET, *(name for name in PRESETS if name != COARSE_PRESET))
    ),
    "readings": ChoiceControl("Readings", ("on", "off")),
    "rotation": SliderControl(
        "Turn (°)", ROTATION_DEGREES[0], ROTATION_DEGREES[-1], ROTATION_DEGREES.step, 60
    ),
}

_get_builtin_recognizer = cache(load_builtin_recognizer)


def predict_drawing(inputs: ExhibitInput) -> ExhibitResult:
    """Classify the drawing with the built-in digits."""
    return ExhibitResult(
        {
            "label": classify_glyphs([inputs.ink], _get_builtin_recognizer("digits")).labels[0]
            or "blank"
        }
    )


def list_examples(inputs: ExhibitInput) -> ExhibitResult:
    """Return a set of unusual glyphs as clickable tiles."""
    glyphs = load_example_sets()[inputs.get_option("glyphs")]
    tiles = [Tile("", glyphs.inks[n], name=name) for n, name in enumerate(glyphs.sources or ())]
    return ExhibitResult({"glyphs": len(glyphs)}, {"glyphs": TileChart(glyphs.name, tiles)})


def compare_baselines(inputs: ExhibitInput) -> ExhibitResult:
    """Classify a set of unusual glyphs by each method, against one normal glyph per label."""
    name, preset = inputs.get_option("glyphs"), inputs.get_option("preset")
    values: dict[str, ExhibitValue] = {"glyphs": len(load_example_sets()[name])}
    for method, correct_count in unusual.count_correct_by_method(name, preset).items():
        values[unusual.METHOD_KEYS[method]] = correct_count
        values[f"{unusual.METHOD_KEYS[method]}_text"] = "".join(
            unusual.predict_labels(name, preset, method)
        )
    values["missed"] = (
        len(load_example_sets()[name])
        - unusual.count_correct_by_method(name, preset)[MatchingMethod.CONTOURS]
    )
    contour_labels, bitmap_labels = (
        unusual.predict_labels(name, preset, m)
        for m in (MatchingMethod.CONTOURS, MatchingMethod.BITMAP)
    )
    triples = zip(contour_labels, get_labels(load_example_sets()[name]), bitmap_labels, strict=True)
    values["only_contours"] = sum(a == truth != b for a, truth, b in triples)
    tiles = unusual.build_method_tiles(name, preset, MatchingMethod(inputs.get_option("method")))
    return ExhibitResult(
        values, {"glyphs": tiles, "scores": unusual.build_score_bars(name, preset)}
    )


def compare_presets(inputs: ExhibitInput) -> ExhibitResult:
    """Count the glyphs that the coarse code and the fine code classify correctly."""
    codes = {"coarse": COARSE_PRESET, "fine": "fine"}
    name = inputs.get_option("glyphs")
    return ExhibitResult(
        {
            key: unusual.count_correct_by_method(name, x)[MatchingMethod.CONTOURS]
            for key, x in codes.items()
        }
    )


def find_nearest_normal_glyphs(inputs: ExhibitInput) -> ExhibitResult:
    """Find the normal glyphs nearest to the drawing, by each method."""
    library = LIBRARY_BY_SET[inputs.get_option("glyphs")]
    normal = unusual.get_normal_glyphs(library)
    labels = get_labels(normal)
    values, charts = {}, {}
    tables = unusual.get_baselines(library, inputs.get_option("preset")).compute_distances(
        [inputs.ink]
    )
    for method, (row,) in tables.items():
        order = np.argsort(row, kind="stable")[: NEAREST_LABEL_COUNT * inputs.ink.any()]
        tiles = [
            Tile(f"{row[n]:.{2 * (method is MatchingMethod.STROKES)}f}", normal.inks[n])
            for n in order
        ]
        values[unusual.METHOD_KEYS[method]] = labels[row.argmin()]
        says = f" says {labels[order[0]]}" if len(order) else ""
        charts[unusual.METHOD_KEYS[method]] = TileChart(
            method.capitalize() + says, tiles, NEAREST_LABEL_COUNT
        )
    return ExhibitResult(values, charts)


def compute_table_2(inputs: ExhibitInput) -> ExhibitResult:
    """Compute distances like those of Table 2, beside the paper's own."""
    our_chart, paper_chart = unusual.build_our_table_2(), unusual.build_paper_table_2()
    truths = [int(label) for label, _ in unusual.TABLE_2_GLYPHS]
    values = {}
    for prefix, chart in (("", our_chart), ("paper_", paper_chart)):
        is_minimum = chart.values == chart.values.min(axis=1, keepdims=True)
        is_found, is_unique = is_minimum[range(len(truths)), truths], is_minimum.sum(axis=1) == 1
        values[f"{prefix}right"] = int((is_found & is_unique).sum())
        values[f"{prefix}tied"] = int((is_found & ~is_unique).sum())
    drawn = unusual.get_baselines("digits", COARSE_PRESET).compute_distances([inputs.ink])[
        MatchingMethod.CONTOURS
    ]
    with_drawing = replace(
        our_chart,
        values=np.vstack([drawn, our_chart.values]),
        row_labels=["yours", *our_chart.row_labels],
    )
    return ExhibitResult(values, {"ours": with_drawing, "theirs": paper_chart})


@cache
def _classify_examples(name: str, reading: PreprocessingMode | None) -> list[str | None]:
    return classify_glyphs(
        load_example_sets()[name].inks, _get_builtin_recognizer(LIBRARY_BY_SET[name]), reading
    ).labels


def compare_readings(inputs: ExhibitInput) -> ExhibitResult:
    """Classify a set with a built-in library, with readings and without."""
    name = inputs.get_option("glyphs")
    glyphs, labels = load_example_sets()[name], {"on": _classify_examples(name, None)}
    labels["off"] = _classify_examples(name, PreprocessingMode.AS_DRAWN)
    switch = inputs.get_option("readings")
    return ExhibitResult(
        {"glyphs": len(glyphs), **{key: count_correct(glyphs, x) for key, x in labels.items()}},
        {"glyphs": build_prediction_tiles(f"Readings {switch}", glyphs, labels[switch])},
    )


@lru_cache(maxsize=len(ROTATION_DEGREES))
def _classify_rotated(degrees: float) -> tuple[GlyphSet, list[str | None]]:
    digits, rng = unusual.get_normal_glyphs("digits"), np.random.default_rng(0)
    inks = [
        perturb_glyph(digits.inks[n], Perturbation.TURN, degrees / 90, rng)
        for n in range(len(digits))
    ]
    rotated = replace(digits, inks=inks, sources=[f"turned by {degrees:g}°"] * len(inks))
    return rotated, classify_glyphs(
        inks, _get_builtin_recognizer("digits"), PreprocessingMode.AS_DRAWN
    ).labels


def classify_rotated_digits(inputs: ExhibitInput) -> ExhibitResult:
    degrees, slight = inputs.get_number("rotation"), ROTATION_DEGREES[3]
    values = {
        "degrees": degrees,
        "right": count_correct(*_classify_rotated(degrees)),
        "slight": slight,
    }
    values |= {
        "slight_right": count_correct(*_classify_rotated(slight)),
        "glyphs": len(_classify_rotated(slight)[0]),
    }
    return ExhibitResult(
        values,
        {"glyphs": build_prediction_tiles(f"Turned by {degrees:g}°", *_classify_rotated(degrees))},
    )


def find_closest_pairs(inputs: ExhibitInput) -> ExhibitResult:
    """Find the closest pairs among the normal letters and digits."""
    glyphs = unusual.get_normal_glyphs("alphanumeric")
    labels = get_labels(glyphs)
    codes = get_encoder(PRESETS[inputs.get_option("preset")]).encode_glyphs(glyphs.inks)
    pairs = np.column_stack(np.triu_indices(len(glyphs), 1))
    pair_distances = distances(codes, codes)[*pairs.T]
    closest = np.argsort(pair_distances, kind="stable")[:PAIR_COUNT]
    names = [" and ".join(labels[n] for n in pair) for pair in pairs[closest]]
    tiles = [
        Tile(labels[n], glyphs.inks[n], name=labels[n]) for n in pairs[closest].T.ravel().tolist()
    ]
    bars = [Bar(name, pair_distances[n]) for name, n in zip(names, closest, strict=True)]
    median = float(np.median(pair_distances))
    return ExhibitResult(
        {"pair": names[0], "distance": int(pair_distances.min()), "usual": median},
        {
            "glyphs": TileChart("The closest pairs, one to a column", tiles, PAIR_COUNT),
            "distances": BarChart(
                "Distance between codes", [*bars, Bar("median pair", median, None)], 0
            ),
        },
    )
