"""Resolution of the CSS features that the SVG renderer lacks: variables and modern colours.

Style sheets are applied to the elements here, so that the renderer sees only plain inline styles.
"""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
lazy from coloraide import Color

from contourmap.core.errors import InputError

COLOR_PROPERTIES = ("fill", "stroke", "color", "stop-color", "flood-color")
_PAINT_KEYWORDS = ("none", "currentcolor", "inherit", "context-fill", "context-stroke", "url(")
_INITIAL_KEYWORDS = {"initial": "none", "unset": "inherit", "revert": "inherit"}

MAX_VALUE_LENGTH = 1 << 16
"""Characters in a value after substitution. Nested variables can otherwise grow exponentially."""
MAX_VARIABLE_DEPTH = 16

Declaration = tuple[str, str, bool]
"""A property's name, its value, and whether it is !important."""


def inline_styles(root: Element) -> None:
    """Replace the style sheets of `root` by inline styles without variables or modern colours."""
    matcher = cssselect2.Matcher()
    for element in root.iter():
        if element.tag.rpartition("}")[2] == "style":
            for rule in _iter_rules(tinycss2.parse_stylesheet("".join(element.itertext()))):
                _add_rule(matcher, rule)
            element.clear()
    _apply_styles(cssselect2.ElementWrapper.from_xml_root(root), matcher, {})


def _iter_rules(nodes: Iterable[Any]) -> Iterator[Any]:
    """Yield the style rules that apply on a light screen."""
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content:
            condition = tinycss2.serialize(node.prelude).lower().replace(" ", "")
            is_active = node.lower_at_keyword in ("layer", "supports") or (
                node.lower_at_keyword == "media"
                and condition in ("all", "screen", "(prefers-color-scheme:light)")
            )
            if is_active:
                yield from _iter_rules(tinycss2.parse_rule_list(node.content))


def _add_rule(matcher: cssselect2.Matcher, rule: Any) -> None:
    try:
        selectors = cssselect2.compile_selector_list(rule.prelude)
    except cssselect2.SelectorError:  # CSS requires an invalid rule to be ignored
        return
    declarations = _parse_declarations(rule.content)
    for selector in selectors:
        if selector.pseudo_element is None:
            matcher.add_selector(selector, declarations)


def _parse_declarations(source: Any) -> list[Declaration]:
    return [
        (
            node.name if node.name.startswith("--") else node.lower_name,
            tinycss2.serialize(node.value).strip(),
            node.important,
        )
        for node in tinycss2.parse_blocks_contents(source, skip_comments=True)
        if node.type == "declaration"
    ]


def _apply_styles(
    wrapper: cssselect2.ElementWrapper, matcher: cssselect2.Matcher, inherited: dict[str, str]
) -> None:
    element = wrapper.etree_element
    declarations = [
        declaration for *_, payload in matcher.match(wrapper) for declaration in payload
    ]
    declarations += _parse_declarations(element.get("style", ""))
    # The sort is stable, so it only moves !important declarations after the others.
    styles = {name: value for name, value, _ in sorted(declarations, key=lambda item: item[2])}
    variables = inherited | {name: text for name, text in styles.items() if name.startswith("--")}
    for name, value in element.items():
        if name in COLOR_PROPERTIES or (name != "style" and "var(" in value):
            element.set(name, _resolve_value(name, value, variables))
    resolved = (
        f"{name}:{value}"
        for name, text in styles.items()
        if not name.startswith("--") and (value := _resolve_value(name, text, variables))
    )
    if styles:
        element.set("style", ";".join(resolved))
    for child in wrapper.iter_children():
        _apply_styles(child, matcher, variables)


def _resolve_value(name: str, value: str, variables: dict[str, str]) -> str:
    if "var(" in value:
        value = _substitute_variables(tinycss2.parse_component_value_list(value), variables, {}, 0)
    return _convert_color(name, value.strip()) if name in COLOR_PROPERTIES else value


def _substitute_variables(
    tokens: list[Any], variables: dict[str, str], cache: dict[str, str], depth: int
) -> str:
    """Serialise `tokens` with each var() replaced by its value, its fallback or nothing."""
    if depth > MAX_VARIABLE_DEPTH:
        raise InputError(f"CSS values are nested more than {MAX_VARIABLE_DEPTH} deep, or cyclic")
    text = ""
    for token in tokens:
        if token.type != "function":
            text += token.serialize()
        elif token.lower_name != "var":
            arguments = _substitute_variables(token.arguments, variables, cache, depth + 1)
            text += f"{token.name}({arguments})"
        else:
            name, _, fallback = tinycss2.serialize(token.arguments).partition(",")
            source = variables.get(name.strip(), fallback)
            if source not in cache:
                nested = tinycss2.parse_component_value_list(source)
                cache[source] = _substitute_variables(nested, variables, cache, depth + 1)
            text += cache[source]
        if len(text) > MAX_VALUE_LENGTH:
            raise InputError(f"a CSS value exceeds {MAX_VALUE_LENGTH:,} characters")
    return text


def _convert_color(name: str, value: str) -> str:
    """Return `value` as sRGB hex. An unknown colour becomes black, so that its shape is drawn."""
    keyword = value.lower()
    if keyword in _INITIAL_KEYWORDS:
        return "black" if keyword == "initial" and name != "stroke" else _INITIAL_KEYWORDS[keyword]
    if keyword == "currentcolor":
        return "currentColor"  # the renderer matches this keyword case-sensitively
    if keyword.startswith(_PAINT_KEYWORDS) or (value[:1] == "#" and len(value) in (4, 7)):
        return value
    # The first colour in the value: light-dark() and color-mix() thus give their first argument.
    for start in range(min(len(value), 40)):
        if (start == 0 or value[start - 1] in "(, ") and (match := Color.match(value, start)):
            return str(match.color.convert("srgb").to_string(hex=True, fit="clip"))
    return "black"
