"""Draw a glyph's contour map, or any of its panels, as PNG, SVG or PDF."""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.io.archive import ArchiveKind, detect_archive_kind
from contourmap.core.io.outputs import FIGURE_SUFFIXES, check_output_path
from contourmap.core.io.reader import is_image_file
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.cli.inputs import InputBatch, add_input_options, build_adjustment
from contourmap.viewer.cli.options import add_recognition_options, list_enum_values
from contourmap.viewer.cli.output import (
    add_output_options,
    escape_unprintable,
    print_error,
    show_progress,
)
from contourmap.viewer.model.figure_kinds import FigureKind
from contourmap.viewer.model.imported_images import (
    ImageSource,
    ImportedBatch,
    extract_source_glyphs,
)
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.scene_codec import read_workspace
from contourmap.viewer.model.snapshot import CachedRecognizer, Snapshot, SnapshotBuilder
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME
lazy from contourmap.viewer.rendering.figure import Heading, add_heading
lazy from contourmap.viewer.rendering.output import ensure_application, save_figure
lazy from contourmap.viewer.rendering.snapshot_figures import (
    create_multi_snapshot_figure,
    create_snapshot_figure,
)

MAX_GLYPHS_BY_PANEL = {
    FigureKind.CANVAS: 40,
    FigureKind.CODE: 12,
    FigureKind.TABLE: 24,
    FigureKind.CHORUS: 500,
    FigureKind.ALL: 6,
}
"""More glyphs in one figure would be too small to see."""

SIZE_RANGE = range(64, 4001)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a picture, a font, a set or a workspace")
    add_output_options(parser, ".png, .svg or .pdf", required=True)
    group = parser.add_argument_group("the figure")
    group.add_argument(
        "--panel", choices=list_enum_values(FigureKind), default="canvas", help="default: canvas"
    )
    group.add_argument(
        "--overlays",
        type=_parse_overlays,
        metavar="LIST",
        help="of lines,colour,grid (all), or none",
    )
    group.add_argument("--as-it-is", action="store_true", help="map a picture's intensities")
    group.add_argument("--glyph", type=int, metavar="N", help="just this glyph, counting from 0")
    group.add_argument("--compare", metavar="LABEL", help="the stored glyph to compare with")
    group.add_argument(
        "--reading",
        choices=list_enum_values(PreprocessingMode),
        help="default: the strongest response",
    )
    group.add_argument("--title", metavar="TEXT", help="replaces the default heading")
    group.add_argument("--dark", action="store_true", help="draw on a dark background")
    group.add_argument(
        "--size", type=_parse_size, metavar="WxH", help="at 96 to the inch, as 1280x720"
    )
    add_recognition_options(parser)
    add_input_options(parser)
    parser.set_defaults(library=None)  # a workspace has its own


@dataclass(frozen=True)
class _FigureInput:
    """`count` glyphs, whose scenes are created only if they are drawn."""

    count: int
    get_scene: Callable[[int], Scene]
    labels: Sequence[str] | None = None
    format_text: Callable[[Sequence[str | None]], str] | None = None


def run_command(args: argparse.Namespace) -> int:
    check_output_path(
        args.output, FIGURE_SUFFIXES, filter(None, [args.file, args.library]), force=args.force
    )
    batch = InputBatch(args)
    if detect_archive_kind(args.file) is ArchiveKind.WORKSPACE:
        saved = read_workspace(args.file)
        shelf = saved.shelf
        if shelf.is_empty and not args.library:
            print_error(f"{args.file}: its library is empty, so the figure uses 'digits'")
            shelf = Shelf()
        recognizer = batch.load_recognizer(shelf, saved.settings)
        figure_input = _FigureInput(1, lambda _: saved)
    else:
        recognizer = batch.load_recognizer(Shelf())
        if not (loaded := _load_input(args, batch)):
            return batch.exit_status
        figure_input = loaded
    indices = _select_indices(figure_input, args)
    if args.compare is not None and args.compare not in recognizer.labels:
        raise InputError(f"the library has no label {args.compare!r}; compare with one that it has")
    builder, cached, snapshots = SnapshotBuilder(), CachedRecognizer(recognizer), []
    with show_progress(f"Reading {args.file}") as progress:
        for position, index in enumerate(indices):
            progress(position / len(indices))
            scene = replace(figure_input.get_scene(index), settings=recognizer.settings)
            snapshots.append(builder.build_snapshot(_apply_options(scene, args), cached))
    if not any(item.ink.any() or item.contour_overlay for item in snapshots):
        raise FileError(args.file, "no ink was found in it; try --invert, --crop or --ink")
    _save_figure(args, figure_input, indices, snapshots)
    return batch.exit_status


def _load_input(args: argparse.Namespace, batch: InputBatch) -> _FigureInput | None:
    def create_scene(name: str, ink: Ink, intensities: Ink | None = None) -> Scene:
        return Scene(Drawing(image=LoadedImage(name, ink, intensities)))

    if is_image_file(args.file):
        source = ImageSource(
            args.file, args.file, build_adjustment(args), args.split, args.as_it_is
        )
        imported = extract_source_glyphs(source)
        scenes = [
            create_scene(args.file, item.image.ink, item.image.original_pixels) for item in imported
        ]
        return _FigureInput(
            len(imported), scenes.__getitem__, format_text=ImportedBatch(imported).format_text
        )
    if args.as_it_is:
        raise FileError(args.file, "it is not a picture; leave out --as-it-is")
    if not (glyphs := dict(batch.iter_glyph_sets([args.file])).get(args.file)):
        return None
    return _FigureInput(
        len(glyphs), lambda n: create_scene(glyphs.name, glyphs.inks[n]), glyphs.labels
    )


def _select_indices(figure_input: _FigureInput, args: argparse.Namespace) -> list[int]:
    count, maximum = figure_input.count, MAX_GLYPHS_BY_PANEL[FigureKind(args.panel)]
    if args.glyph is not None:
        if not 0 <= args.glyph < count:
            raise FileError(args.file, f"it has no glyph {args.glyph}; choose 0 to {count - 1}")
        return [args.glyph]
    if count <= maximum:
        return list(range(count))
    print_error(f"{args.file}: drawing {maximum} of its {count:,} glyphs; --glyph chooses one")
    # Evenly spaced, as a set is often sorted by label. A text is drawn from its start.
    return [n if figure_input.format_text else n * count // maximum for n in range(maximum)]


def _apply_options(scene: Scene, args: argparse.Namespace) -> Scene:
    overlays = scene.overlays if args.overlays is None else args.overlays
    return replace(
        scene,
        overlays=overlays if args.panel in (FigureKind.CANVAS, FigureKind.ALL) else frozenset(),
        selected_label=args.compare or scene.selected_label,
        reading=PreprocessingMode(args.reading) if args.reading else scene.reading,
    )


def _save_figure(
    args: argparse.Namespace,
    figure_input: _FigureInput,
    indices: list[int],
    snapshots: list[Snapshot],
) -> None:

    ensure_application()
    panel, theme, labels = (
        FigureKind(args.panel),
        DARK_THEME if args.dark else LIGHT_THEME,
        figure_input.labels,
    )
    if len(snapshots) == 1:
        figure = create_snapshot_figure(panel, snapshots[0], theme, args.title or "")
    else:
        titles = [f"#{n}" if labels is None else f"{labels[n]} (#{n})" for n in indices]
        count, result_text = f"{figure_input.count:,} glyphs", ""
        if len(indices) < figure_input.count:
            count = f"{len(indices)} of {count}"
        elif figure_input.format_text:
            text = figure_input.format_text(
                [item.analysis.label if item.analysis else None for item in snapshots]
            )
            result_text = f"Reads as {' / '.join(text.splitlines())}"
        heading = Heading(
            args.title or escape_unprintable(Path(args.file).name), count, result_text
        )
        figure = add_heading(
            create_multi_snapshot_figure(panel, snapshots, titles, theme), heading, theme
        )
    if args.size:
        figure = figure.scale_to_page(args.size, theme)
    save_figure(args.output, figure, force=args.force)


def _parse_overlays(text: str) -> frozenset[Overlay]:
    names = set(text.lower().replace(",", " ").split()) - {"none"}
    if not names <= set(list_enum_values(Overlay)):
        raise argparse.ArgumentTypeError(
            f"choose from {', '.join(list_enum_values(Overlay))} and none"
        )
    return frozenset(map(Overlay, names))


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)
    if not match or any(int(side) not in SIZE_RANGE for side in match.groups()):
        raise argparse.ArgumentTypeError(f"give WxH, each from {SIZE_RANGE[0]} to {SIZE_RANGE[-1]}")
    return int(match[1]), int(match[2])
