"""Create or edit a library file, or list a library's labels."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.archive import detect_archive_kind, is_archive
from contourmap.core.io.atomic import lock_file
from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import Settings
from contourmap.viewer.cli.inputs import InputBatch, add_input_options
from contourmap.viewer.cli.options import (
    add_classifier_options,
    add_encoding_options,
    build_settings,
)
from contourmap.viewer.cli.output import escape_unprintable, format_table, print_json, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a built-in library, a library file, a labelled set, a font or a picture",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="without it, labels are listed")
    parser.add_argument("--force", action="store_true", help="replace a FILE that is no SOURCE")
    parser.add_argument("--json", action="store_true", help="list a JSON line for each label")
    group = parser.add_argument_group("the labels")
    group.add_argument("--label", help="for glyphs that have none; default: the picture's name")
    group.add_argument(
        "--rename", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="a label"
    )
    group.add_argument(
        "--remove", action="append", default=[], metavar="LABEL", help="done before any renaming"
    )
    add_encoding_options(parser)
    add_classifier_options(parser)
    add_input_options(parser)


def run_command(args: argparse.Namespace) -> int:
    # The lock spans reading and saving, so concurrent updates of one file are applied in turn.
    with lock_file(args.output) if args.output else nullcontext():
        return _build_library(args)


def _build_library(args: argparse.Namespace) -> int:
    if args.split is None and not args.characters:
        args.split = False  # one picture has one label, so it is one glyph
    batch = InputBatch(args)
    libraries = dict(_iter_library_sources(batch))
    saved = next((shelf.settings for shelf in libraries.values() if shelf.settings), None)
    settings = build_settings(args, saved)
    batch.framing = settings.encoding.framing
    if args.output:
        _check_output(args, list(libraries))
    shelf = Shelf.empty()
    for source in args.sources:
        if source in libraries:
            shelf = libraries[source] if shelf.is_empty else shelf.add(libraries[source].all_glyphs)
        elif not _is_library(source):
            for _, glyphs in batch.iter_glyph_sets([source]):
                try:
                    shelf = shelf.add(_assign_labels(glyphs, source, args))
                except InputError as error:
                    batch.report_failure(error)
    if shelf.is_empty and batch.exit_status:
        return batch.exit_status
    shelf = replace(shelf.to_editable(), name="the library")
    for label in args.remove:
        shelf = shelf.remove(label)
    for old, new in args.rename:
        shelf = shelf.rename(old, new)
    if args.output:
        with show_progress(f"Saving {args.output}") as progress:
            shelf.save(args.output, settings, force=args.force, progress=progress)
    if args.json:
        _print_label_records(shelf, settings)
    else:
        _print_counts(shelf.counts, args)
    return batch.exit_status


def _is_library(source: str) -> bool:
    return source in BUILTIN_LIBRARY_NAMES or is_archive(source)


def _iter_library_sources(batch: InputBatch) -> Iterator[tuple[str, Shelf]]:
    """These are opened first, since their settings determine how a font is rendered."""
    for source in filter(_is_library, batch.args.sources):
        try:
            with show_progress(f"Opening {source}") as progress:
                shelf = open_shelf(source, progress)
        except InputError as error:
            batch.report_failure(error)
        else:
            yield source, shelf


def _check_output(args: argparse.Namespace, library_sources: list[str]) -> None:
    """Refuse to replace a file, unless it is one of the sources or ``--force`` is given."""
    output = Path(args.output)
    if not output.exists():
        return
    detect_archive_kind(output)  # one from a newer release is refused, even with --force
    files = [source for source in library_sources if source not in BUILTIN_LIBRARY_NAMES]
    if not args.force and not any(map(output.samefile, files)):
        advice = "choose another name, or replace it with --force"
        if is_archive(output):
            advice = f"give it as the first source to add to it, {advice}"
        raise FileError(args.output, f"it exists already; {advice}")


def _assign_labels(glyphs: GlyphSet, source: str, args: argparse.Namespace) -> GlyphSet:
    if glyphs.labels is not None:
        return glyphs
    if len(glyphs) == 1 and not glyphs.inks[0].any():
        raise FileError(source, "it has no ink; choose a picture of a glyph")
    characters = [item for item in args.characters or "" if not item.isspace()]
    if args.label is not None:
        labels = [args.label] * len(glyphs)
    elif characters and len(characters) != len(glyphs):
        cause = f"--characters has {len(characters):,} characters, but the glyph count is"
        raise FileError(source, f"{cause} {len(glyphs):,}; separate touching ones, or try --split")
    elif len(glyphs) == 1 and not characters:
        labels = [Path(source).stem]
    elif len(characters) == len(glyphs):
        labels = characters
    else:
        advice = "give them one with --label, or one each with --characters"
        raise FileError(source, f"its {len(glyphs):,} glyphs have no labels; {advice}")
    return replace(glyphs, labels=labels)


def _print_label_records(shelf: Shelf, settings: Settings) -> None:
    """Print each label's glyph count and its position on the Chorus map."""
    if shelf.is_empty:
        return
    with show_progress("Fitting the map") as progress:
        recognizer = shelf.library(settings, progress)
    counts, points = shelf.counts, recognizer.chorus_map.mds.points.round(4).tolist()
    for label, (x, y) in zip(recognizer.labels, points, strict=True):
        print_json({"label": label, "count": counts[label], "x": x, "y": y})


def _print_counts(counts: dict[str, int], args: argparse.Namespace) -> None:
    if args.output:
        name = escape_unprintable(args.output)
        print(f"{name}: glyphs {sum(counts.values()):,}, labels {len(counts):,}")
    else:
        rows = [[escape_unprintable(label), f"{count:,}"] for label, count in counts.items()]
        print(format_table(["label", "glyphs"], rows))
