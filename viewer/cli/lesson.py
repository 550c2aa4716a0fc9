"""Export a lesson as PDF slides or as a handout, or list the lessons."""

import argparse
from importlib import import_module
from pathlib import Path

lazy from PyQt6.QtCore import Qt, qInstallMessageHandler

from contourmap.core.errors import InputError
from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.outputs import check_output_path
from contourmap.viewer.cli.output import add_output_options, print_error, show_progress
from contourmap.viewer.model.lesson_catalog import get_lesson_titles
lazy from contourmap.viewer.app.main_window import MainWindow
lazy from contourmap.viewer.app.startup import get_application
lazy from contourmap.viewer.features.lessons.export_pages import SLIDE_SIZE, LessonRenderer
lazy from contourmap.viewer.model.lesson import Lesson
lazy from contourmap.viewer.model.lesson_format import resolve_lesson
lazy from contourmap.viewer.model.scene import Scene
lazy from contourmap.viewer.model.theme import LIGHT_THEME
lazy from contourmap.viewer.rendering.output import ensure_application


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lesson", nargs="?", metavar="NAME_OR_FILE", help="leave out to list the built-in lessons"
    )
    add_output_options(parser, "the .pdf file to write")
    parser.add_argument(
        "--handout", action="store_true", help="A4 pages with the prose and questions, not slides"
    )


def run_command(args: argparse.Namespace) -> int:
    if args.lesson is None and not args.output:
        titles = get_lesson_titles()
        for name, title in titles.items():
            print(f"{name:{max(map(len, titles))}}  {title}")
        return 0
    if args.lesson is None or not args.output:
        raise InputError("give a lesson and an output file, as in: lesson lecture -o slides.pdf")
    check_output_path(args.output, (".pdf",), [args.lesson], force=args.force)
    lesson, _ = resolve_lesson(args.lesson)
    data = _render_lesson(lesson, Path(args.lesson), is_handout=args.handout)
    with write_atomically(args.output) as file:
        file.write(data)
    return 0


def _render_lesson(lesson: Lesson, path: Path, *, is_handout: bool) -> bytes:
    """Present `lesson` in a window that is never on screen, and return the PDF."""
    import_module("scipy")  # concurrent first imports of its subpackages fail
    ensure_application()
    get_application()
    previous_handler = qInstallMessageHandler(_print_qt_message)
    window = MainWindow(Scene())  # with an explicit scene, the autosave is not read or written
    try:
        window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        window.session.set_theme(LIGHT_THEME)
        window.presentation.presenter_mode.start_presenting()
        window.showNormal()
        window.presentation.presenter_mode.fit_to_screen(SLIDE_SIZE)
        window.resize(SLIDE_SIZE)
        window.session.start_computing()
        window.lessons.controller.start_user_lesson(lesson, path)
        renderer = LessonRenderer(window, window.lessons.controller)
        with show_progress("Exporting") as progress:
            return (renderer.render_handout if is_handout else renderer.render_slides)(progress)
    finally:
        window.close()
        qInstallMessageHandler(previous_handler)


def _print_qt_message(_type: object, _context: object, message: str | None) -> None:
    """Print `message`, unless it is the offscreen platform's warning about any resized layout."""
    if "propagateSizeHints" not in (message or ""):
        print_error(message)
