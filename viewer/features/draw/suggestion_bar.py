"""The offers under the table: to teach an unfamiliar glyph, or to use another library."""

from dataclasses import replace
from functools import cache

from PyQt6.QtWidgets import QSizePolicy, QWidget

from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import GlyphAnalysis, find_better_recognizer
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Settings
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.session.commands import CommandId, CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import create_button, create_row_layout

ALTERNATIVE_LIBRARIES = {
    "digits": ("capitals", "lowercase"),
    "capitals": ("digits", "lowercase"),
    "lowercase": ("digits", "capitals"),
}


class SuggestionBar(QWidget):
    """It is hidden while it has nothing to offer."""

    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        super().__init__()
        self._suggested_name = ""
        self._session = session
        self._queue = session.tasks.create_queue()
        self._load_builtin = cache(load_builtin_recognizer)
        self.teach_button = create_button(
            "Teach this glyph…",
            lambda: commands[CommandId.TEACH].trigger(),
            "Nothing stored is like it. Add it to the library under a label of your choice.",
        )
        self.library_button = create_button("", self._switch_library)
        self.library_button.setProperty("prominent", True)
        for button in (self.library_button, self.teach_button):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setStyleSheet("QPushButton { padding: 2px 0 }")
        self.setLayout(create_row_layout(self.library_button, self.teach_button))
        self.hide()
        session.snapshot_ready.connect(self._request_suggestion)

    def _request_suggestion(self, snapshot: Snapshot) -> None:
        scene = self._session.scene
        self._queue.discard_tasks()
        if self._session.is_pen_down:  # showing or hiding the bar would move the table's rows
            self.setEnabled(False)
        elif (
            snapshot.analysis
            and snapshot.scene is scene
            and scene.shelf in map(Shelf, ALTERNATIVE_LIBRARIES)
        ):
            self._queue.submit_task(
                lambda _: self._analyze_with_alternative(snapshot), self._show_suggestion
            )
        else:
            self._show_suggestion(None)

    def _analyze_with_alternative(self, snapshot: Snapshot) -> GlyphAnalysis | None:
        """The other libraries use the default settings, for which they are prebuilt."""
        name, analysis = snapshot.scene.shelf.name, snapshot.analysis
        comparable = snapshot.scene.settings.encoding == Settings().encoding
        if not analysis or (analysis.familiar and not comparable):
            return None
        return find_better_recognizer(
            snapshot.ink, analysis, map(self._load_builtin, ALTERNATIVE_LIBRARIES[name])
        )

    def _show_suggestion(self, better: GlyphAnalysis | None) -> None:
        snapshot = self._session.snapshot
        is_unfamiliar = bool(snapshot and snapshot.analysis and not snapshot.analysis.familiar)
        if better:
            self._suggested_name = better.recognizer.glyphs.name
            self.library_button.setText(f"{better.label}? Use {self._suggested_name}")
        self.library_button.setVisible(better is not None)
        self.teach_button.setVisible(is_unfamiliar)
        self.setVisible(is_unfamiliar or better is not None)
        self.setEnabled(True)

    def _switch_library(self) -> None:
        scene = self._session.scene
        self._session.set_scene(
            replace(scene, shelf=Shelf(self._suggested_name), selected_label=None)
        )
