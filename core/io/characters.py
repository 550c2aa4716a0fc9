"""Unicode properties of characters, and selections by range, block or script."""

import re
import sys
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

lazy from fontTools import unicodedata as unicode_tables

from contourmap.core.errors import InputError

INVISIBLE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zs", "Zl", "Zp"})

ALL_KEYWORD, LIGATURES_KEYWORD, ALTERNATES_KEYWORD = "all", "ligatures", "alternates"

CODE_POINT_SELECTION = "U+0000-10FFFF"
"""Selects every character, and no ligature or alternate."""

_RANGE_PATTERN = re.compile(
    r"U\+([0-9A-F]{2,6})(?:(?:-|–|\.\.)(?:U\+)?([0-9A-F]{2,6}))?(?:\s*,(?=\s*\S))?", re.IGNORECASE
)


def format_code_points(text: str) -> str:
    """Return the code points of `text`, such as ``U+03BB``, separated by spaces."""
    return " ".join(f"U+{ord(character):04X}" for character in text)


def get_character_name(character: str) -> str:
    """Return the Unicode name, or a description if `character` has none."""
    is_private = unicodedata.category(character) == "Co"
    return unicodedata.name(character, "PRIVATE USE" if is_private else "UNNAMED")


def get_script(character: str) -> str:
    """Return the name of the Unicode script, which is ``Common`` for digits and symbols."""
    return str(unicode_tables.script_name(unicode_tables.script(character), "Unknown"))


def get_label_script(label: str) -> str:
    """Return the script of a character, or the script that all characters of `label` share."""
    scripts = set(map(get_script, label))
    return scripts.pop() if len(scripts) == 1 else "Common"


def get_block(character: str) -> str:
    return str(unicode_tables.block(character))


@dataclass(frozen=True)
class CharacterSelection:
    """The characters that a text such as ``abc``, ``U+0370-03FF`` or ``Greek, Arrows`` selects."""

    terms: tuple[str | Callable[[str], bool], ...]
    """Each is one required character, or a predicate on the characters that are available."""
    includes_ligatures: bool = False
    includes_alternates: bool = False

    @property
    def required_characters(self) -> list[str]:
        return list(dict.fromkeys(term for term in self.terms if isinstance(term, str)))

    def select_characters(self, available: Collection[str]) -> list[str]:
        """Return the selected members of `available`, without repeats, in the order of `terms`."""
        selected: list[str] = []
        for term in self.terms:
            if not isinstance(term, str):
                selected += filter(term, available)
            elif term in available:
                selected.append(term)
        return list(dict.fromkeys(selected))


def parse_character_selection(text: str) -> CharacterSelection:
    """Parse literal characters, code point ranges, and comma-separated names.

    A name is a script, a block or a keyword. Names are recognised only if `text` consists of
    nothing but names and ranges; otherwise its characters are literal.

    >>> parse_character_selection("z U+0061-0063").select_characters("abcdz")
    ['z', 'a', 'b', 'c']
    >>> parse_character_selection("Greek, Arrows").select_characters("a→λ")
    ['λ', '→']
    """
    predicates = _get_named_predicates() if len(text) > 1 else {}
    keywords = {LIGATURES_KEYWORD, ALTERNATES_KEYWORD}
    parts = _RANGE_PATTERN.split(text)
    names = [[*filter(None, map(_normalize_name, part.split(",")))] for part in parts[::3]]
    found = {name for group in names for name in group}
    has_names = bool(found) and found <= predicates.keys() | keywords
    terms: list[str | Callable[[str], bool]] = []
    for index, literal in enumerate(parts[::3]):
        if has_names:
            terms += [predicates[name] for name in names[index] if name not in keywords]
        else:
            terms += _compose_accents(literal)
        if bounds := parts[3 * index + 1 : 3 * index + 3]:
            terms.append(_parse_range(*bounds))
    return CharacterSelection(
        tuple(terms),
        has_names and bool(found & {LIGATURES_KEYWORD, ALL_KEYWORD}),
        has_names and bool(found & {ALTERNATES_KEYWORD, ALL_KEYWORD}),
    )


def _compose_accents(text: str) -> str:
    """Remove whitespace and compose accents. NFC of the whole text would turn Ω (ohm) to omega."""
    composed = re.sub(
        "(?s).[\u0300-\u036f]+", lambda run: unicodedata.normalize("NFC", run[0]), text
    )
    return "".join(composed.split())


def _parse_range(first_digits: str, last_digits: str | None) -> str | Callable[[str], bool]:
    first, last = int(first_digits, 16), int(last_digits or first_digits, 16)
    if not first <= last <= sys.maxunicode:
        raise InputError(
            f"U+{first:04X}-{last:04X} is not a range of code points; "
            "give ascending bounds up to U+10FFFF"
        )
    return (lambda character: first <= ord(character) <= last) if last_digits else chr(first)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.strip()).casefold()


@cache
def _get_named_predicates() -> dict[str, Callable[[str], bool]]:
    """Return a predicate per normalised name. A script takes precedence over a block."""

    def create_predicate(get_property: Callable[[str], str], value: str) -> Callable[[str], bool]:
        return lambda character: get_property(character) == value

    predicates: dict[str, Callable[[str], bool]] = {ALL_KEYWORD: lambda _: True}
    scripts = map(unicode_tables.script_name, unicode_tables.Scripts.NAMES)
    for prefix, get_property, values in (
        ("block", get_block, set(unicode_tables.Blocks.VALUES)),
        ("script", get_script, scripts),
    ):
        for value in values:
            name = _normalize_name(value)
            predicates[name] = predicates[f"{prefix}:{name}"] = create_predicate(
                get_property, value
            )
    return predicates
