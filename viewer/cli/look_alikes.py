"""Rank the closest differently labelled pairs of a set or of fonts."""

import argparse
import csv
import os
import sys
import unicodedata

from contourmap.core.analysis.code_index import CodeIndex, build_code_index
from contourmap.core.analysis.collection import GlyphCollection, Repertoire, read_font_collection
from contourmap.core.analysis.confusable_pairs import (
    ConfusablePair,
    build_pair_table,
)
from contourmap.core.analysis.look_alikes import (
    DEFAULT_PAIR_COUNT,
    DEFAULT_PAIRS_PER_CHARACTER,
    PairRanking,
    list_missing_characters,
    rank_pairs,
    validate_pair_count,
)
from contourmap.core.errors import FileError, InputError
from contourmap.core.io.characters import CODE_POINT_SELECTION
from contourmap.core.io.fonts import resolve_fonts
from contourmap.core.io.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, check_output_path
from contourmap.core.io.tables import escape_spreadsheet_cell
from contourmap.core.progress import scale_progress
from contourmap.core.settings import Framing
from contourmap.viewer.cli.font_arguments import resolve_font_arguments
from contourmap.viewer.cli.inputs import InputBatch, add_input_options
from contourmap.viewer.cli.options import add_encoding_options, build_settings, list_enum_values
from contourmap.viewer.cli.output import (
    add_output_options,
    escape_unprintable,
    format_table,
    print_error,
    print_json,
    show_progress,
)
lazy from contourmap.viewer.rendering.output import save_figure
lazy from contourmap.viewer.rendering.reports import create_look_alike_figure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SET", help="one set, or font files and installed fonts"
    )
    parser.add_argument(
        "--against", default="", metavar="TEXT", help="rank the look-alikes of these characters"
    )
    parser.add_argument(
        "--top",
        type=int,
        metavar="N",
        help=f"default: {DEFAULT_PAIR_COUNT} pairs, or {DEFAULT_PAIRS_PER_CHARACTER} for each "
        "character of --against",
    )
    parser.add_argument(
        "--take",
        choices=list_enum_values(Repertoire),
        help="a font's characters; default: basic, which is printable ASCII for a Latin font, or "
        "every character with --against or --different-scripts",
    )
    ranking_group = parser.add_mutually_exclusive_group()
    for option, ranking, help_text in (
        ("--different-scripts", PairRanking.DIFFERENT_SCRIPTS, "pair only different scripts"),
        (
            "--differences",
            PairRanking.FONT_DIFFERENCES,
            "rank the characters that differ most between the fonts",
        ),
    ):
        ranking_group.add_argument(
            option,
            dest="ranking",
            action="store_const",
            const=ranking,
            default=PairRanking.CLOSEST,
            help=help_text,
        )
    parser.add_argument("--no-identical", action="store_true", help="leave out pairs at distance 0")
    add_output_options(parser, "a table (.csv, .json, .npz) or a figure (.png, .svg, .pdf)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print a JSON line for each pair")
    form.add_argument("--csv", action="store_true", help="print CSV")
    add_encoding_options(parser)
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    top = validate_pair_count(args.top, args.against, "--top")
    if args.output:
        check_output_path(
            args.output, TABLE_SUFFIXES + FIGURE_SUFFIXES, args.sources, force=args.force
        )
    batch, name = InputBatch(args, Framing.SHARED), ", ".join(args.sources)
    if (collection := _load_collection(args, batch)) is None:
        return batch.exit_status
    if args.ranking is PairRanking.FONT_DIFFERENCES and len(collection.fonts) < 2:
        raise InputError("--differences compares fonts; give at least two")
    if missing := list_missing_characters(collection, args.against):
        batch.report_failure(f"{name}: no glyph for {' '.join(missing)} of --against")
    encoding = build_settings(args).encoding
    encoding = encoding if args.framing else collection.adapt_encoding(encoding)
    with show_progress(f"Comparing {name}") as progress:
        code_index = build_code_index(collection, encoding, scale_progress(progress, 0, 0.4))
        pairs = rank_pairs(
            code_index, top, args.ranking, args.against, progress=scale_progress(progress, 0.4, 1)
        )
    if not pairs and missing:
        return batch.exit_status
    if not pairs:
        raise FileError(name, "it has no two different glyphs to compare; choose a larger set")
    if len(collection.labels) < 2 and args.ranking is PairRanking.CLOSEST:
        print_error(f"{name}: no labels tell its glyphs apart, so any two make a pair")
    listed = [pair for pair in pairs if pair.distance or not args.no_identical]
    _output_pairs(args, code_index, listed if args.against else listed[:top])
    identical_count = sum(not pair.distance for pair in listed)
    if identical_count > max(1, top / 2) and not args.against:
        print_error(
            f"{identical_count:,} pairs have identical codes; --no-identical leaves them out"
        )
    return batch.exit_status


def _load_collection(args: argparse.Namespace, batch: InputBatch) -> GlyphCollection | None:
    """Return one set or any number of fonts. None if all of them fail."""
    first, *others = args.sources
    # Unlike `Path.exists`, this does not raise for an invalid name.
    if not others and os.path.exists(first) and not resolve_fonts(first):  # noqa: PTH110
        return next((GlyphCollection(item) for _, item in batch.iter_glyph_sets([first])), None)
    if not (fonts := resolve_font_arguments(args.sources, batch)):
        return None
    characters = args.characters
    needs_all = args.against or args.ranking is PairRanking.DIFFERENT_SCRIPTS
    if characters is None and not args.take and needs_all:
        characters = CODE_POINT_SELECTION
    with show_progress(f"Opening {', '.join(args.sources)}") as progress:
        collection = read_font_collection(
            fonts,
            Repertoire(args.take or Repertoire.BASIC),
            progress,
            characters=characters,
            additional=args.against,
        )
    for problem in collection.glyphs.problems:
        batch.report_failure(problem)
    return collection


def _output_pairs(
    args: argparse.Namespace, code_index: CodeIndex, pairs: list[ConfusablePair]
) -> None:
    table = build_pair_table(code_index.collection, pairs)
    if args.output and args.output.lower().endswith(TABLE_SUFFIXES):
        table.save(args.output, force=args.force)
    elif args.output:
        save_figure(args.output, create_look_alike_figure(code_index, pairs), force=args.force)
    if args.json:
        for row in table.iter_rows():
            print_json(row)
    elif args.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        for cells in (table.columns, *(row.values() for row in table.iter_rows())):
            writer.writerow(_format_csv_cell(cell) for cell in cells)
    else:
        print(_format_pair_table(code_index.collection, pairs))


def _format_csv_cell(cell: object) -> object:
    """Escape text that a spreadsheet would evaluate or a terminal would interpret."""
    if not isinstance(cell, str):
        return cell
    has_control_character = any(unicodedata.category(character) == "Cc" for character in cell)
    return escape_spreadsheet_cell(escape_unprintable(cell) if has_control_character else cell)


def _format_pair_table(collection: GlyphCollection, pairs: list[ConfusablePair]) -> str:
    rows = [
        [
            *(
                escape_unprintable(collection.get_name(index))
                for index in (pair.first_index, pair.second_index)
            ),
            str(pair.distance),
            *(
                escape_unprintable(collection.get_origin(index))
                for index in (pair.first_index, pair.second_index)
            ),
        ]
        for pair in pairs
    ]
    column_count = 5 if len(collection.labels) > 1 else 3
    header = ["a", "b", "distance", "a is", "b is"]
    return format_table(header[:column_count], [row[:column_count] for row in rows])
