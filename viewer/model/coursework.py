"""A student's answers and drawings, which workspaces store and `contourmap grade` marks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from contourmap.core.glyphs.drawing import Drawing
from contourmap.viewer.model.lesson_catalog import WORKSHEET

TITLE_ID_PREFIX = "title:"
"""A lesson file with questions is identified by its title, since its path differs per student."""
STUDENT_NAME_KEY = "student"
MAX_ANSWER_LENGTH = 4000


@dataclass(frozen=True)
class Coursework:
    drawings: Mapping[str, Drawing] = field(default_factory=dict)
    """By step id, such as ``worksheet#5``."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """By question id, such as ``worksheet#1.2``. ``worksheet#student`` is the student's name."""

    @property
    def lesson_ids(self) -> set[str]:
        return {_get_lesson_id(key) for key in (*self.drawings, *self.answers)}

    def select_lessons(self, lesson_ids: set[str]) -> Coursework:
        return Coursework(
            {key: x for key, x in self.drawings.items() if _get_lesson_id(key) in lesson_ids},
            {key: x for key, x in self.answers.items() if _get_lesson_id(key) in lesson_ids},
        )

    def select_submittable(self) -> Coursework:
        """Return the work on lessons that have questions."""
        return self.select_lessons(
            {key for key in self.lesson_ids if key == WORKSHEET or key.startswith(TITLE_ID_PREFIX)}
        )

    def replace_lessons(self, other: Coursework) -> Coursework:
        """Return this work, with each lesson that `other` contains replaced as a whole."""
        kept = self.select_lessons(self.lesson_ids - other.lesson_ids)
        return Coursework({**kept.drawings, **other.drawings}, {**kept.answers, **other.answers})


def format_work_key(lesson_id: str, item: str | int) -> str:
    """Return the key of `item`: a step number, a question number or `STUDENT_NAME_KEY`."""
    return f"{lesson_id}#{item}"


def _get_lesson_id(key: str) -> str:
    return key.rpartition("#")[0]
