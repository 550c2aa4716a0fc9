"""Print the trit code of each glyph."""

import argparse

from contourmap.core.analysis.tables import build_code_table
from contourmap.core.contour.encoder import encode_unframed, get_encoder
from contourmap.core.contour.sensors import format_code
from contourmap.core.errors import FileError, InputError
from contourmap.core.io.outputs import TABLE_SUFFIXES, check_output_path
from contourmap.core.io.tables import Table
from contourmap.viewer.cli.inputs import (
    InputBatch,
    add_input_options,
    format_glyph_name,
    get_identity_fields,
)
from contourmap.viewer.cli.options import add_encoding_options, build_settings
from contourmap.viewer.cli.output import add_output_options, print_json, save_tables, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a picture, a font or a set")
    parser.add_argument("--no-frame", action="store_true", help="leave every pixel where it is")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each glyph")
    add_output_options(parser)
    add_encoding_options(parser)
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    if args.output:
        check_output_path(args.output, TABLE_SUFFIXES, args.files, force=args.force)
    tables: list[Table] = []
    encoding = build_settings(args).encoding
    if args.no_frame and args.split is None:
        args.split = False
    batch = InputBatch(args, encoding.framing)
    for path, glyphs in batch.iter_glyph_sets(args.files):
        try:
            with show_progress(f"Encoding {path}") as progress:
                if args.no_frame:
                    codes = encode_unframed(glyphs.inks, encoding)
                else:
                    codes = get_encoder(encoding).encode_glyphs(glyphs.inks, progress)
        except InputError as error:
            batch.report_failure(FileError(path, str(error)))
            continue
        if args.output:
            tables.append(build_code_table(path, glyphs, codes))
        if args.json:
            for index, code in enumerate(codes):
                print_json(get_identity_fields(path, glyphs, index) | {"code": format_code(code)})
        elif not args.output:
            for index, code in enumerate(codes):
                print(f"{format_glyph_name(path, glyphs, index)}: {format_code(code)}")
    save_tables(args.output, tables, force=args.force)
    return batch.exit_status
