"""A command's output: results to standard output or a file, and progress and errors to standard
error.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from contourmap.core.io.tables import Table, concatenate_tables
from contourmap.core.progress import ProgressCallback


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return aligned columns: the first left-aligned, and the others right-aligned."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    return "\n".join(
        "  ".join(
            [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=False)]
        ).rstrip()
        for line in lines
    )


def print_json(record: object) -> None:
    print(json.dumps(record))


def escape_unprintable(text: str) -> str:
    """Return `text` with control characters as escape sequences."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )


def print_error(problem: object) -> None:
    sys.stdout.flush()
    print(escape_unprintable(str(problem)), file=sys.stderr)


@contextmanager
def show_progress(title: str) -> Iterator[ProgressCallback]:
    """Yield a callback that prints progress, unless the work finishes quickly."""
    is_terminal = sys.stderr.isatty()
    next_time = time.monotonic() + (0.5 if is_terminal else 5)
    width = 0

    def print_progress(fraction: float) -> None:
        nonlocal next_time, width
        if time.monotonic() >= next_time:
            next_time = time.monotonic() + (0.1 if is_terminal else 5)
            line = f"{escape_unprintable(title)}: {fraction:4.0%}"
            width = len(line)
            print(line, end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield print_progress
    finally:
        if is_terminal and width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)


def add_output_options(
    parser: argparse.ArgumentParser,
    help_text: str = "save a table instead: .csv, .json or .npz",
    *,
    required: bool = False,
) -> None:
    """Add ``-o`` and ``--force`` to `parser`."""
    parser.add_argument("-o", "--output", metavar="OUT", required=required, help=help_text)
    parser.add_argument(
        "--force", action="store_true", help="replace OUT even if it is not a Contourmap export"
    )


def save_tables(path: str | None, tables: list[Table], *, force: bool) -> None:
    """Save `tables` as one. If there are none, an existing file is left unchanged."""
    if path and tables:
        with show_progress(f"Saving {path}") as progress:
            concatenate_tables(tables).save(path, progress, force=force)
