"""The font index, and the matches of the current drawing."""

from dataclasses import dataclass, field
from functools import lru_cache

from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Policy, Priority
lazy from contourmap.core.analysis.code_index import CodeDifference, compute_code_difference
lazy from contourmap.core.analysis.search import (
    CharacterMatch,
    filter_characters,
    iter_matches,
    open_default_index,
)
lazy from contourmap.core.analysis.search_index import SEARCH_ENCODING, SearchIndex
lazy from contourmap.core.io.font_faces import Font, FontFace
lazy from contourmap.core.io.fonts import render_glyph

STRIP_MATCH_COUNT, LIST_MATCH_COUNT = 16, 100


@dataclass(frozen=True, eq=False)
class SearchResult:
    matches: list[CharacterMatch] = field(default_factory=list)
    inks: list[Ink | None] = field(default_factory=list)
    """Each match in its font. None if the font file is no longer readable."""
    selected_index: int = 0
    difference: CodeDifference | None = None
    """Between the drawing and the selected match, while the list is open."""

    @property
    def selected_match(self) -> CharacterMatch | None:
        return self.matches[self.selected_index] if self.matches else None


class SearchModel(QObject):
    result_changed = pyqtSignal()
    _index_updated = pyqtSignal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.index: SearchIndex | None = None
        self.is_index_complete = False
        self.result = SearchResult()
        self._filter_text, self._is_list_open = "", False
        self._selected_character: str | None = None
        self._index_queue = session.tasks.create_queue(priority=Priority.BACKGROUND)
        self._query_queue = session.tasks.create_queue(Policy.LATEST, Priority.LIVE)
        # Only the query queue uses these caches, and it runs one task at a time.
        self._get_face = lru_cache(maxsize=48)(lambda font: FontFace(font))
        self._get_ink = lru_cache(maxsize=1024)(self._render_character)
        self._index_updated.connect(self._set_index)
        self._index_queue.became_idle.connect(self.result_changed)
        session.snapshot_ready.connect(self._request_matches)

    @property
    def placeholder(self) -> str:
        """The reason that `result` has no matches."""
        if self._index_queue.is_busy and not self.index:
            return "Indexing fonts…"
        if not self.index:
            return "No fonts found" if self.is_index_complete else "Fonts are not indexed"
        has_glyph = self.session.snapshot and self.session.snapshot.glyph
        return "No character matches the filter" if has_glyph else "Draw any character"

    def start_indexing(self) -> None:
        """Load or build the index in the background, unless that is running or has finished."""

        def publish_index(index: SearchIndex) -> None:
            index.precompute_tables()
            self._index_updated.emit(index)

        def build_index(progress: ProgressCallback) -> None:
            publish_index(open_default_index(progress, publish_index))

        def mark_complete(_: None) -> None:
            self.is_index_complete = True

        if not self.is_index_complete and not self._index_queue.is_busy:
            self._index_queue.submit_task(build_index, mark_complete, "Indexing fonts")
            self.result_changed.emit()

    def set_list_open(self, is_open: bool) -> None:
        """The filter and the comparison apply only while the list is open."""
        self._is_list_open = is_open
        self._request_matches()

    def set_filter(self, text: str) -> None:
        self._filter_text = text
        self._request_matches()

    def select_character(self, character: str) -> None:
        self._selected_character = character
        self._request_matches()

    def _set_index(self, index: SearchIndex) -> None:
        self.index = index
        self._request_matches()

    def _render_character(self, font: Font, character: str) -> Ink | None:
        try:
            return render_glyph(self._get_face(font), character)
        except FileError:
            return None

    def _request_matches(self) -> None:
        index, snapshot, is_list_open = self.index, self.session.snapshot, self._is_list_open
        if not index or not snapshot or not snapshot.glyph or self.session.has_temporary_scene:
            self._query_queue.discard_tasks()
            self._set_result(SearchResult())
            return
        if snapshot.is_pen_down:
            self._selected_character = None
        filter_text, selected = self._filter_text * is_list_open, self._selected_character
        is_full = is_list_open and not snapshot.is_pen_down

        def find_matches(_: ProgressCallback) -> SearchResult:
            count = LIST_MATCH_COUNT if is_full else STRIP_MATCH_COUNT
            [matches] = iter_matches(
                index, [snapshot.ink], count, filter_characters(index, filter_text)
            )
            inks = [self._get_ink(match.face, match.character) for match in matches]
            characters = [match.character for match in matches]
            position = characters.index(selected) if selected in characters else 0
            difference = None
            if is_list_open and inks and (ink := inks[position]) is not None:
                difference = compute_code_difference(snapshot.ink, ink, SEARCH_ENCODING)
            return SearchResult(matches, inks, position, difference)

        self._query_queue.submit_task(find_matches, self._set_result)

    def _set_result(self, result: SearchResult) -> None:
        self.result = result
        self.result_changed.emit()
