"""The dialog that asks where to export a figure or a table, and the background write."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from contourmap.core.errors import InputError
from contourmap.core.io.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, check_output_path
from contourmap.core.io.tables import Table
from contourmap.core.progress import ProgressCallback, scale_progress
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.output import render_figure, write_rendered_figure
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Policy
from contourmap.viewer.widgets.controls import create_save_dialog

FORMAT_NAMES = {
    ".png": "PNG picture",
    ".svg": "SVG drawing",
    ".pdf": "PDF page",
    ".csv": "CSV, for a spreadsheet",
    ".json": "JSON",
    ".npz": "NumPy arrays",
}


class Exporter:
    """Remembers the last output directory. `show_status` reports each finished export."""

    def __init__(
        self, parent: QWidget, session: Session, show_status: Callable[[str], None]
    ) -> None:
        self._parent, self._session, self._show_status = parent, session, show_status
        self._queue = session.tasks.create_queue(Policy.QUEUE)
        self._output_directory = Path()

    def export_figure(self, name: str, create_figure: Callable[[], Figure]) -> None:
        """Ask for a path, with `name` as the default stem, and save the figure there."""

        def save_file(path: Path) -> None:
            rendered = render_figure(create_figure(), path.suffix.lower())
            self._submit_write(path, lambda _: write_rendered_figure(path, rendered))

        self.ask_output_path(name, FIGURE_SUFFIXES, save_file)

    def export_table(self, name: str, build_table: Callable[[ProgressCallback], Table]) -> None:
        """Ask for a path, and build and save the table on a worker thread."""

        def write_table(path: Path, progress: ProgressCallback) -> None:
            table = build_table(scale_progress(progress, 0, 0.7))
            table.save(path, scale_progress(progress, 0.7, 1), force=True)

        self.ask_output_path(
            name, TABLE_SUFFIXES, lambda path: self._submit_write(path, partial(write_table, path))
        )

    def export_recognizer_table(
        self, name: str, build_table: Callable[[Recognizer, ProgressCallback], Table]
    ) -> None:
        """Export a table that needs the current recognizer, building that first if necessary."""
        scene, cached = self._session.scene, self._session.cached_recognizer

        def build_with_recognizer(progress: ProgressCallback) -> Table:
            return build_table(
                cached.recognizer if cached else scene.shelf.library(scene.settings, progress),
                progress,
            )

        self.export_table(name, build_with_recognizer)

    def ask_output_path(
        self, name: str, suffixes: Sequence[str], on_accepted: Callable[[Path], None]
    ) -> None:
        """Open a save dialog for one of `suffixes`. A file that was opened is refused."""
        filters = {f"{FORMAT_NAMES[suffix]} (*{suffix})": suffix for suffix in suffixes}
        stem = "-".join(re.findall(r"\w+", name.lower()))[:60] or "export"

        def accept_path(path: str) -> None:
            try:
                # The dialog has already asked before replacing a file.
                check_output_path(path, suffixes, self._session.opened_paths, force=True)
                self._output_directory = Path(path).parent
                on_accepted(Path(path))
            except InputError as error:
                self._session.report_error(error)

        initial_path = str(self._output_directory.resolve() / stem)
        dialog = create_save_dialog(
            self._parent,
            "Export",
            FORMAT_NAMES[suffixes[0]],
            suffixes[0],
            initial_path,
            accept_path,
        )
        dialog.setNameFilters(filters)
        dialog.filterSelected.connect(
            lambda name_filter: dialog.setDefaultSuffix(filters[name_filter])
        )
        dialog.open()

    def _submit_write(self, path: Path, write: Callable[[ProgressCallback], None]) -> None:
        self._queue.submit_task(
            write, lambda _: self._show_status(f"Exported {path}"), f"Exporting {path.name}"
        )
