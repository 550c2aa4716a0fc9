"""Rank the Unicode characters that each glyph resembles."""

import argparse

from contourmap.core.analysis.search import (
    DEFAULT_MATCH_COUNT,
    CharacterMatch,
    filter_characters,
    iter_matches,
    open_search_index,
    validate_match_count,
)
from contourmap.core.errors import InputError
from contourmap.viewer.cli.font_arguments import resolve_font_arguments
from contourmap.viewer.cli.inputs import (
    InputBatch,
    add_input_options,
    format_glyph_name,
    get_identity_fields,
)
from contourmap.viewer.cli.output import escape_unprintable, print_error, print_json, show_progress

JSON_FIELDS = ("character", "code_point", "name", "font", "distance", "identical")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="images, sets or fonts")
    parser.add_argument(
        "--font",
        action="append",
        metavar="F",
        help="a font file or an installed font; repeat it for several; default: all installed",
    )
    parser.add_argument(
        "--top",
        type=int,
        default=DEFAULT_MATCH_COUNT,
        metavar="N",
        help=f"default: {DEFAULT_MATCH_COUNT} matches per glyph",
    )
    parser.add_argument(
        "--filter", default="", metavar="WORDS", help="words of a script, a block or a name"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON line for each glyph")
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    validate_match_count(args.top, "--top")
    batch = InputBatch(args)
    fonts = resolve_font_arguments(args.font or (), batch)
    if args.font and not fonts:
        return batch.exit_status
    index = allowed = None
    for path, glyphs in batch.iter_glyph_sets(args.files):
        if index is None:  # after the first file, so that a mistyped name does not wait for it
            with show_progress("Indexing fonts") as progress:
                index = open_search_index(fonts or None, progress)
            for problem in index.problems:
                (batch.report_failure if fonts else print_error)(problem)
            allowed = filter_characters(index, args.filter)
            if allowed is not None and not allowed.any():
                raise InputError(f"--filter {args.filter!r} matches no character of the fonts")
        for glyph_index, matches in enumerate(iter_matches(index, glyphs.inks, args.top, allowed)):
            if args.json:
                rows = [{name: getattr(match, name) for name in JSON_FIELDS} for match in matches]
                print_json(get_identity_fields(path, glyphs, glyph_index) | {"matches": rows})
            else:
                print(format_glyph_name(path, glyphs, glyph_index) + ": blank" * (not matches))
                for rank, match in enumerate(matches, 1):
                    print(_format_match(rank, match))
    return batch.exit_status


def _format_match(rank: int, match: CharacterMatch) -> str:
    identical = f"  = {' '.join(match.identical)}" if match.identical else ""
    return escape_unprintable(
        f"{rank:4}  {match.distance:.3f}  {match.code_point:8} {match.character}  {match.name}  "
        f"({match.font}){identical}"
    )
