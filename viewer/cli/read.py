"""Print the prediction for each glyph, with its table of distances."""

import argparse
from collections.abc import Iterator

import numpy as np

from contourmap.core.analysis.tables import TABLE_BATCH_SIZE, build_prediction_table
from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.glyphs.letter_case import find_case_alternative
from contourmap.core.io.outputs import TABLE_SUFFIXES, check_output_path
from contourmap.core.io.tables import Table
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.settings import Recognition
from contourmap.viewer.cli.inputs import (
    InputBatch,
    add_input_options,
    format_glyph_name,
    get_identity_fields,
)
from contourmap.viewer.cli.options import add_recognition_options, list_enum_values
from contourmap.viewer.cli.output import (
    add_output_options,
    escape_unprintable,
    format_table,
    print_json,
    save_tables,
    show_progress,
)

MAX_PRINTED_LABELS = 10
"""JSON output has no limit."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a picture, a font or a set")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each glyph")
    parser.add_argument(
        "--reading",
        choices=list_enum_values(PreprocessingMode),
        help="default: the strongest response",
    )
    add_output_options(parser)
    add_recognition_options(parser)
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    if args.output:
        check_output_path(
            args.output, TABLE_SUFFIXES, [*args.files, args.library], force=args.force
        )
    tables: list[Table] = []
    batch = InputBatch(args)
    recognizer, reading = batch.load_recognizer(), args.reading and PreprocessingMode(args.reading)
    for path, glyphs in batch.iter_glyph_sets(args.files):
        with show_progress(f"Reading {path}") as progress:
            predictions = classify_glyphs(glyphs.inks, recognizer, reading, progress)
        if args.output:
            with show_progress(f"Measuring {path}") as progress:
                tables.append(
                    build_prediction_table(path, glyphs, predictions, recognizer, progress)
                )
            rows = iter(np.asarray(tables[-1].columns["distance"]))
        else:
            rows = _iter_class_distances(predictions, recognizer)
        for index, distances in enumerate(rows):
            if args.json:
                fields = _build_json_record(predictions, index, distances, recognizer)
                print_json(get_identity_fields(path, glyphs, index) | fields)
            elif not args.output:
                text = _format_text(
                    predictions, index, distances, recognizer, brief=len(glyphs) > 1
                )
                print(f"{format_glyph_name(path, glyphs, index)}: {text}")
    save_tables(args.output, tables, force=args.force)
    return batch.exit_status


def _iter_class_distances(predictions: Predictions, recognizer: Recognizer) -> Iterator[IntArray]:
    """Yield each glyph's distances (k,), computed in batches so that printing starts at once."""
    for start in range(0, len(predictions.codes), TABLE_BATCH_SIZE):
        yield from recognizer.codebook.compute_class_distances(
            PackedCodes.from_codes(predictions.codes[start : start + TABLE_BATCH_SIZE])
        )


def _build_json_record(
    predictions: Predictions, index: int, distances: IntArray, recognizer: Recognizer
) -> dict[str, object]:
    label = predictions.labels[index]
    labels = () if label is None else recognizer.labels
    scores = {
        name: dict(zip(labels, values.astype(float).round(4).tolist(), strict=False))
        for name, values in _get_label_scores(predictions, index, recognizer).items()
    }
    x, y = recognizer.chorus_map.transform(predictions.responses[[index]])[0].round(4).tolist()
    alternative = label and _find_other_case(label, recognizer)
    return {
        "label": label,
        **({"case_alternative": alternative} if alternative else {}),
        "familiar": bool(predictions.familiar[index]),
        "familiarity": round(float(predictions.familiarity[index]), 4),
        "x": None if label is None else x,
        "y": None if label is None else y,
        "reading": predictions.readings[index].value,
        "distances": dict(zip(labels, distances.tolist(), strict=False)),
        **scores,
    }


def _find_other_case(label: str, recognizer: Recognizer) -> str | None:
    return find_case_alternative(label, recognizer.labels, recognizer.settings.encoding.framing)


def _get_label_scores(
    predictions: Predictions, index: int, recognizer: Recognizer
) -> dict[str, FloatArray]:
    """Return the modules' responses (k,), and the memory's votes if it is the classifier."""
    scores = {"responses": predictions.responses[index]}
    if recognizer.settings.recognition is Recognition.MEMORY:
        scores["votes"] = predictions.scores[index]
    return scores


def _format_text(
    predictions: Predictions, index: int, distances: IntArray, recognizer: Recognizer, brief: bool
) -> str:
    """Return the prediction and its table, on one line if `brief`."""
    label, reading = predictions.labels[index], predictions.readings[index]
    if label is None:
        return "blank"
    text = escape_unprintable(
        label if predictions.familiar[index] else f"unfamiliar, perhaps {label}"
    )
    if alternative := _find_other_case(label, recognizer):
        text += f" or {alternative} (case can't be told from this shape)"
    if reading is not PreprocessingMode.AS_DRAWN:
        text += f" ({reading.caption})"
    scores = _get_label_scores(predictions, index, recognizer)
    rows = [
        [
            escape_unprintable(recognizer.labels[n]),
            str(distances[n]),
            *(f"{s[n]:.2f}" for s in scores.values()),
        ]
        for n in np.argsort(-predictions.scores[index], kind="stable")[:MAX_PRINTED_LABELS]
    ]
    if brief:
        return f"{text}   distances " + " ".join(
            f"{name}:{distance}" for name, distance, *_ in rows
        )
    header = ["label", "distance", "response", "votes"][: len(rows[0])]
    return f"{text}\n{format_table(header, rows)}\n"
