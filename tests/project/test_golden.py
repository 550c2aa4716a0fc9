"""Regression tests against recorded outputs.

Select a group with ``-k codes``, ``predictions``, ``command``, ``experiment`` or ``lesson``. After
an intended change, record the outputs again and review their diff:

    CONTOURMAP_RECORD_GOLDEN=1 pytest tests/project/test_golden.py

The inputs in tests/data/golden (queries.npz, training.npz and line.png) are stored renderings of
the project's own skeletons and example sets. They depend on no font, and are never recorded again.
"""

import json
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from contourmap.core import Settings, Shelf, encode, read_glyphs, recognise
from contourmap.core.settings import PRESETS
from contourmap.viewer.cli.main import main
from contourmap.viewer.model.lesson_evaluation import evaluate_step
from contourmap.viewer.model.lesson_format import load_builtin_lesson
from tests.support.experiments import get_experiment_json
from tests.support.golden import GOLDEN_DIRECTORY, assert_matches_golden, find_differences

ENCODING_OVERRIDES = [
    *({"model": name} for name in ("gravity", "filters", "cortex", "blurred", "bitmap")),
    *({"framing": name} for name in ("keep-slant", "shared", "none")),
    {"irregular": True},
    {"greys": True},
]

COMMAND_LINES = [
    "encode queries.npz --preset paper-7x5",
    "encode line.png --preset paper-8x8",
    "encode line.png --preset paper-7x5 --no-split --no-frame",
    "read line.png",
    "read queries.npz --no-readings",
    "read queries.npz --library training.npz --recogniser memory",
    "evaluate queries.npz --library training.npz",
    "library training.npz",
    "look-alikes training.npz --top 10",
    "experiment",
]

EXPERIMENT_NAMES = [
    *("figure3", "various-as", "unusual-digits", "map-distance", "zip-digits"),
    *("cross", "star", "triangle", "square", "tuning", "morph", "similarity", "levels"),
]

LESSON_NAMES = [
    *("contours", "gravity", "trits", "comparing", "various-as", "unusual-digits", "memory"),
    *("module", "cross", "similarity", "failures", "chain", "descriptors"),
    *("lecture", "worksheet"),
]


def load_query_images():
    with np.load(GOLDEN_DIRECTORY / "queries.npz") as arrays:
        return arrays["images"]


def format_trits(code):
    return "".join("-0+"[trit + 1] for trit in code)


def summarize_chart(value):
    """Flatten a chart to its text, its floats, and each array's shape and mean magnitude.

    Class and field names are left out, so that renaming them changes no recorded output.
    """
    if is_dataclass(value):
        return summarize_chart([getattr(value, field.name) for field in fields(value)])
    if isinstance(value, list | tuple):
        return [item for part in value for item in summarize_chart(part)]
    if isinstance(value, np.ndarray):
        return [[*value.shape, float(np.abs(value).mean())]] if value.size else []
    return [value] if isinstance(value, str | float | np.number) and value else []


@pytest.mark.parametrize("preset", ["fine", "paper-7x5", "paper-8x8"])
def test_codes_match_recording(preset):
    images, codes = load_query_images()[[2, 6, 10]], {}
    for overrides in ENCODING_OVERRIDES:
        ((field, value),) = overrides.items()
        encoding = replace(PRESETS[preset], **overrides)
        codes[f"{field}={value}"] = [format_trits(code) for code in encode(images, encoding)]
    assert_matches_golden("codes", preset, codes)


@pytest.mark.parametrize("recognition", ["chorus", "nearest", "memory"])
@pytest.mark.parametrize("library_name", ["digits", "capitals", "alphanumeric", "taught"])
def test_predictions_match_recording(library_name, recognition):
    images, library = load_query_images(), library_name
    if library_name == "taught":
        library = Shelf.empty().add(read_glyphs(GOLDEN_DIRECTORY / "training.npz"))
        library = library.teach(images[5], "K")
    predictions = recognise(images, library, Settings(recognition=recognition))
    result = {
        "labels": predictions.labels,
        "familiar": predictions.familiar,
        "familiarity": predictions.familiarity,
        "readings": [reading.value for reading in predictions.readings],
        "nonzero_trit_counts": np.count_nonzero(predictions.codes, axis=1),
        "max_scores": predictions.scores.max(axis=1),
        "responses": predictions.responses.astype(float).round(3),
    }
    assert_matches_golden("predictions", f"{library_name} {recognition}", result)


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_command_json_matches_recording(command_line, capsys, monkeypatch):
    monkeypatch.chdir(GOLDEN_DIRECTORY)
    assert main([*command_line.split(), "--json"]) == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert_matches_golden("commands", command_line, records)


@pytest.mark.parametrize("name", EXPERIMENT_NAMES)
def test_experiment_json_matches_recording(name):
    assert_matches_golden("experiments", name, get_experiment_json(name, 0))


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_lesson_steps_match_recording(name):
    results = []
    for step in load_builtin_lesson(name).steps:
        evaluation = evaluate_step(step)
        results.append(
            {
                "title": step.title,
                "text": evaluation.text,
                "try": evaluation.task,
                "answer": evaluation.answer,
                "failed_claims": evaluation.failed_claims,
                "charts": [summarize_chart(chart) for chart in evaluation.charts],
            }
        )
    assert_matches_golden("lessons", name, results)


@pytest.mark.parametrize(
    ("actual", "expected", "difference_count"),
    [
        ({"a": [0.5001, 401, "r = 0.98"]}, {"a": [0.5, 400, "r = 0.99"]}, 0),
        ({"a": [0.51, 41, "r = 0.97"]}, {"a": [0.5, 40, "r = 0.99"]}, 3),
        (["+" + "0" * 999, "+" * 9 + "0" * 991], ["0" * 1000] * 2, 1),
        ({"a": 1}, {"b": 1}, 1),
        ([1, "7", None, [1]], [1.0, "1", 0, [1, 1]], 4),
    ],
)
def test_find_differences_applies_tolerances(actual, expected, difference_count):
    assert len(list(find_differences(actual, expected, "case"))) == difference_count
