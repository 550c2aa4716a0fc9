"""Print the error rate and the confusions on a labelled set."""

import argparse
import os

from contourmap.core.analysis.evaluation import Evaluation, evaluate_recognizer
from contourmap.core.errors import InputError
from contourmap.core.io.outputs import FIGURE_SUFFIXES, check_output_path
from contourmap.viewer.cli.inputs import InputBatch, add_input_options
from contourmap.viewer.cli.options import add_recognition_options
from contourmap.viewer.cli.output import (
    add_output_options,
    escape_unprintable,
    format_table,
    print_error,
    print_json,
    show_progress,
)
lazy from contourmap.viewer.rendering.output import save_figure
lazy from contourmap.viewer.rendering.reports import create_misclassified_figure

MAX_PRINTED_CONFUSIONS = 20
"""JSON output has no limit."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", help="any labelled set, or a font")
    add_output_options(parser, "draw the mistakes: PNG, SVG or PDF")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_recognition_options(parser)
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    if args.output:
        check_output_path(args.output, FIGURE_SUFFIXES, [args.set, args.library], force=args.force)
    batch = InputBatch(args)
    recognizer = batch.load_recognizer()
    for path, glyphs in batch.iter_glyph_sets([args.set]):
        if os.path.realpath(path) == os.path.realpath(args.library):
            print_error(f"{path} is the library itself, so this says nothing about other glyphs")
        with show_progress(f"Reading {path}") as progress:
            result = evaluate_recognizer(glyphs, recognizer, progress)
        if result.unknown_labels:
            missing_labels = ", ".join(result.unknown_labels[:8]) + (
                ", …" if result.unknown_labels[8:] else ""
            )
            message = f"{path}: the library {args.library} has no {missing_labels}"
            if len(result.unknown_labels) == len(set(result.true_labels)):
                raise InputError(f"{escape_unprintable(message)}; choose another with --library")
            print_error(f"{message}; those glyphs count as misread")
        if args.output:  # first, since a closed pipe ends the command
            save_figure(args.output, create_misclassified_figure(glyphs, result), force=args.force)
        if args.json:
            print_json(_build_json_record(path, result))
        else:
            print(_format_text(path, result))
    return batch.exit_status


def _build_json_record(path: str, result: Evaluation) -> dict[str, object]:
    return {
        "file": path,
        "glyphs": len(result.true_labels),
        "misread": len(result.error_indices),
        "error": result.error_rate,
        "confusions": [{"true": a, "read": b, "count": n} for a, b, n in result.list_confusions()],
        "mistakes": result.error_indices.tolist(),
    }


def _format_text(path: str, result: Evaluation) -> str:
    counts = f"{len(result.error_indices):,} of {len(result.true_labels):,} misread"
    summary = f"{escape_unprintable(path)}: {counts}, an error rate of {result.error_rate:.2%}"
    rows = [
        [
            escape_unprintable(truth),
            "(blank)" if label is None else escape_unprintable(label),
            str(count),
        ]
        for truth, label, count in result.list_confusions()[:MAX_PRINTED_CONFUSIONS]
    ]
    return f"{summary}\n\n{format_table(['true', 'read as', 'times'], rows)}" if rows else summary
