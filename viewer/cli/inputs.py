"""Reading a command's files and library. One failed file does not stop the others."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.layout import LAYOUTS
from contourmap.core.io.reader import read_glyphs
from contourmap.core.preprocessing.page import FULL_CROP, Adjustment
from contourmap.core.settings import Framing, Settings
from contourmap.viewer.cli.options import build_settings
from contourmap.viewer.cli.output import escape_unprintable, print_error, show_progress
lazy from contourmap.core.recognition.recognizer import Recognizer
lazy from contourmap.core.recognition.shelf import Shelf, open_shelf


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the files")
    group.add_argument("--invert", action="store_true", help="swap ink and background")
    group.add_argument(
        "--crop",
        type=float,
        nargs=4,
        metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="the part of a picture to use, each from 0 to 1",
    )
    group.add_argument("--ink", type=float, metavar="N", help="the faintest mark to keep, 0-1")
    group.add_argument(
        "--rotate", type=float, default=0, metavar="DEGREES", help="rotate counter-clockwise"
    )
    group.add_argument(
        "--transpose", action="store_true", help="swap rows and columns, before --rotate"
    )
    group.add_argument(
        "--label-column",
        metavar="NAME",
        help="the labels of a set: a CSV header or column number, an array name or a JSON key",
    )
    group.add_argument(
        "--layout",
        choices=LAYOUTS,
        metavar="AXES",
        help="an array's axes, such as hwcn: n images, h rows, w columns, c channels, p pixels",
    )
    group.add_argument(
        "--split",
        action=argparse.BooleanOptionalAction,
        help="whether a picture holds several characters; by default, if it plainly does",
    )
    what = "the characters to take from a font or, for `library`, those that a sheet holds"
    group.add_argument("--characters", metavar="TEXT", help=what)


def build_adjustment(args: argparse.Namespace) -> Adjustment:
    left, top, right, bottom = args.crop or FULL_CROP
    if args.ink is not None and not 0 <= args.ink <= 1:
        raise InputError(f"--ink {args.ink:g}: give a number from 0 to 1")
    return Adjustment(
        (left, top, right, bottom), args.invert, args.ink, args.rotate, args.transpose
    )


@dataclass
class InputBatch:
    """The files of one command. `exit_status` becomes 1 if any of them fails."""

    args: argparse.Namespace
    framing: Framing = Framing.FULL
    """The framing of the encoding, which determines how a font is rendered."""
    exit_status: int = 0

    def load_recognizer(
        self, shelf: Shelf | None = None, settings: Settings | None = None
    ) -> Recognizer:
        """Return the recognizer for ``--library``, or else for `shelf`, and adopt its framing.

        Options override `settings`, which default to the library's own.
        """

        args = self.args
        if args.library or not shelf:
            is_shared = build_settings(args, settings).encoding.framing is Framing.SHARED
            with show_progress(f"Opening {args.library}") as progress:
                shelf = open_shelf(args.library, progress, shared_box=is_shared)
        for problem in shelf.glyphs.problems if shelf.glyphs else ():
            self.report_failure(problem)
        settings = build_settings(args, settings or shelf.settings)
        self.framing = settings.encoding.framing
        with show_progress(f"Encoding {shelf.name}") as progress:
            return shelf.library(settings, progress)

    def iter_glyph_sets(self, paths: list[str]) -> Iterator[tuple[str, GlyphSet]]:
        args, adjust = self.args, build_adjustment(self.args)
        for path in paths:
            try:
                with show_progress(f"Opening {path}") as progress:
                    glyphs = read_glyphs(
                        path,
                        split=args.split,
                        adjust=adjust,
                        characters=args.characters,
                        shared_box=self.framing is Framing.SHARED,
                        label_column=args.label_column,
                        layout=args.layout,
                        progress=progress,
                    )
            except InputError as error:
                self.report_failure(error)
                continue
            for problem in glyphs.problems:
                self.report_failure(problem)
            yield path, glyphs

    def report_failure(self, problem: object) -> None:
        print_error(problem)
        self.exit_status = 1


def get_identity_fields(path: str, glyphs: GlyphSet, index: int) -> dict[str, object]:
    """Return the JSON fields that identify glyph `index`."""
    fields: dict[str, object] = {"file": path, "index": index}
    if glyphs.sources:
        fields["origin"] = glyphs.sources[index]
    return fields


def format_glyph_name(path: str, glyphs: GlyphSet, index: int) -> str:
    """Return the name of glyph `index` for text output."""
    identifier = glyphs.sources[index] if glyphs.sources else index
    return escape_unprintable(path if len(glyphs) == 1 else f"{path}[{identifier}]")
