"""The questions of a lesson step, and their tables in a lesson file."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from contourmap.core.errors import InputError
from contourmap.core.io.schema import Record, build_value_error, decode_data
from contourmap.viewer.model.lesson_script import (
    PLACEHOLDER,
    Claim,
    TextTemplate,
    normalize_whitespace,
)

type _Line = Annotated[str, Meta(min_length=1, max_length=200)]
type _Text = Annotated[str, Meta(max_length=1000)]


class QuestionKind(StrEnum):
    CHOICE = "choice"
    NUMBER = "number"
    CODEWORD = "codeword"
    DRAWING = "drawing"
    TEXT = "text"


@dataclass(frozen=True, eq=False)
class Question:
    key_path: str
    kind: QuestionKind
    prompt: TextTemplate
    options: tuple[str, ...]
    expected: TextTemplate
    """The correct option, number or codeword."""
    tolerance: float
    """The largest absolute error of a correct number."""
    requirements: tuple[Claim, ...]
    """The claims that hold for a correct drawing."""
    feedback: TextTemplate
    """Shown after an incorrect answer. For a drawing it is computed from that drawing, and always
    shown.
    """
    max_score: int


class _QuestionRecord(Record, frozen=True):
    kind: QuestionKind
    prompt: _Text
    options: Annotated[tuple[_Line, ...], Meta(max_length=8)] = ()
    expected: _Line | float | None = None
    tolerance: Annotated[float, Meta(ge=0, le=1e9)] = 0
    requires: Annotated[tuple[_Line, ...], Meta(max_length=10)] = ()
    feedback: _Text = ""
    marks: Annotated[int, Meta(ge=1, le=1000)] = 1


_REQUIRED_KEYS = {
    QuestionKind.CHOICE: ("options", "expected"),
    QuestionKind.NUMBER: ("expected",),
    QuestionKind.CODEWORD: ("expected",),
    QuestionKind.DRAWING: ("requires",),
    QuestionKind.TEXT: (),
}


def decode_question(data: object, key_path: str) -> Question:
    """Decode one ``[[step.question]]`` table. An `InputError` names the key under `key_path`."""
    record = decode_data(data, _QuestionRecord, key_path)
    for key in ("options", "expected", "requires"):
        is_given = getattr(record, key) not in (None, ())
        if is_given != (key in _REQUIRED_KEYS[record.kind]):
            problem = "is not used by" if is_given else "is required for"
            raise InputError(f"{key_path}.{key} {problem} a question of kind '{record.kind}'")
    expected = "" if record.expected is None else str(record.expected)
    options = tuple(map(normalize_whitespace, record.options))
    if (
        options
        and normalize_whitespace(expected) not in options
        and not PLACEHOLDER.search(expected)
    ):
        raise build_value_error(
            f"{key_path}.expected", record.expected, f"one of {', '.join(record.options)}"
        )
    return Question(
        key_path=key_path,
        kind=record.kind,
        prompt=TextTemplate.parse_text(record.prompt, f"{key_path}.prompt"),
        options=options,
        expected=TextTemplate.parse_text(expected, f"{key_path}.expected"),
        tolerance=record.tolerance,
        requirements=tuple(
            Claim.parse_text(claim, f"{key_path}.requires[{index}]")
            for index, claim in enumerate(record.requires)
        ),
        feedback=TextTemplate.parse_text(record.feedback, f"{key_path}.feedback"),
        max_score=record.marks,
    )
