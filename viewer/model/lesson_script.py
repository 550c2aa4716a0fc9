"""The text templates and claims of a lesson step, which refer to exhibit values. No code runs."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from contourmap.core.errors import InputError
from contourmap.core.experiments.definitions import ExhibitValue
from contourmap.core.experiments.registry import EXHIBITS, PAPER_EXHIBIT
from contourmap.core.io.schema import build_value_error

PAPER_VALUE_MARK = "†"
"""The mark after a value that is quoted from a paper."""

PANEL_SOURCE, SPACE_SOURCE = "panel", "space"
"""The names, used like an exhibit's, for the numbers on the Draw tab and on the Shape space tab."""

_NAME = r"([a-z][a-z-]*)\.([a-z_]+(?:\[.[^\]]{0,80}\])?)"
PLACEHOLDER = re.compile(rf"\{{{_NAME}(?::([^{{}}]{{0,20}}))?\}}")
_FORMAT = re.compile(r"\.[0-6][f%]")
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_OUTSIDE_LABELS = r"(?!\])(?=(?:[^']*'[^']*')*[^']*$)"  # < is a valid label, as '<' or [<]
_OPERATOR_PATTERN = re.compile(f"({'|'.join(_OPERATORS)}){_OUTSIDE_LABELS}")


@dataclass(frozen=True)
class ValueName:
    """A reference such as ``field.ink``, with its location in the lesson file."""

    exhibit: str
    value: str
    key_path: str

    def __post_init__(self) -> None:
        if self.exhibit not in (sources := (PANEL_SOURCE, SPACE_SOURCE, *EXHIBITS)):
            known = ", ".join(sources)
            raise InputError(f"{self.key_path} names the exhibit {self.exhibit!r}; use {known}")


def normalize_whitespace(text: str) -> str:
    """Replace each run of whitespace, such as an editor's no-break space, by one space."""
    return " ".join(text.split())


ValueGetter = Callable[[ValueName], ExhibitValue]


@dataclass(frozen=True)
class TextTemplate:
    """Plain text with placeholders such as ``{field.ink:.0%}``. Other braces are literal."""

    text: str = ""
    key_path: str = ""

    @staticmethod
    def parse_text(text: str, key_path: str) -> TextTemplate:
        """Parse `text`. A blank line ends a paragraph, and other line breaks become spaces."""
        paragraphs = re.split(r"\n[ \t]*\n", text.strip())
        text = "\n\n".join(map(normalize_whitespace, paragraphs))
        for match in PLACEHOLDER.finditer(text):
            ValueName(match[1], match[2], key_path)
            if match[3] is not None and not _FORMAT.fullmatch(match[3]):
                raise InputError(f"{key_path} has {match[0]}; expected a format such as .2f or .0%")
        return TextTemplate(text, key_path)

    def evaluate_value(self, get_value: ValueGetter) -> ExhibitValue:
        """Return the unrounded value if the text is one placeholder, or else the formatted text."""
        if (match := PLACEHOLDER.fullmatch(self.text)) and match[3] is None:
            return get_value(ValueName(match[1], match[2], self.key_path))
        return self.format_text(get_value)

    def format_text(self, get_value: ValueGetter) -> str:
        def format_placeholder(match: re.Match[str]) -> str:
            value = get_value(ValueName(match[1], match[2], self.key_path))
            if not isinstance(value, str):
                format_spec = match[3] or (".0f" if value == round(value) else ".2f")
                value = format(value, f"z,{format_spec}").replace("-", "−")
            return value + PAPER_VALUE_MARK * (match[1] == PAPER_EXHIBIT)

        return PLACEHOLDER.sub(format_placeholder, self.text)


@dataclass(frozen=True)
class Claim:
    """A chain of comparisons between names, numbers and quoted text: ``0 < a.b <= c.d``."""

    text: str
    key_path: str
    terms: tuple[ValueName | ExhibitValue, ...]
    operators: tuple[str, ...]

    @staticmethod
    def parse_text(text: str, key_path: str) -> Claim:
        def parse_term(term: str) -> ValueName | ExhibitValue:
            if name := re.fullmatch(_NAME, term):
                return ValueName(name[1], name[2], key_path)
            if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", term):
                return float(term)
            if re.fullmatch("'[^']*'", term):
                return term[1:-1]
            raise syntax_error

        syntax_error = build_value_error(key_path, text, 'a comparison such as "pin.pull > 0.5"')
        parts = [part.strip() for part in _OPERATOR_PATTERN.split(text)]
        if len(parts) == 1:
            raise syntax_error
        return Claim(text, key_path, tuple(map(parse_term, parts[::2])), tuple(parts[1::2]))

    def is_true(self, get_value: ValueGetter) -> bool:
        values = [get_value(term) if isinstance(term, ValueName) else term for term in self.terms]
        if len({isinstance(value, str) for value in values}) > 1:
            raise InputError(f"{self.key_path} compares text with a number; use terms of one type")
        return all(
            _OPERATORS[symbol](*values[index : index + 2])
            for index, symbol in enumerate(self.operators)
        )
