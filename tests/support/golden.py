"""Compare results with the outputs recorded in tests/data/golden.

With ``CONTOURMAP_RECORD_GOLDEN=1`` the tests rewrite those outputs, and ``git diff`` shows every
change exactly. The tolerances allow for another processor's rounding, which can move a sensor
across its threshold and so change a few trits.
"""

import json
import os
import re
from pathlib import Path

import numpy as np

GOLDEN_DIRECTORY = Path(__file__).parents[1] / "data" / "golden"

FLOAT_TOLERANCE = 3e-3
"""Absolute for a magnitude below 1, and relative above it."""

INTEGER_TOLERANCE = 0.01
"""Relative, so counts below 100 must be equal."""

MAX_CHANGED_TRIT_FRACTION = 0.004
RECORDED_DIGIT_COUNT = 5

_CODE = re.compile(r"[-+0]{30,}")
_DECIMAL = re.compile(r"(\d+\.\d+)")


def assert_matches_golden(group, case, result):
    """Compare `result` with entry `case` of the file `group`.json, or record it there."""
    path = GOLDEN_DIRECTORY / f"{group}.json"
    recorded = json.loads(path.read_text("utf-8")) if path.exists() else {}
    actual = convert_to_json_data(result)
    if os.environ.get("CONTOURMAP_RECORD_GOLDEN"):
        recorded[case] = actual
        path.write_text(_format_json(recorded) + "\n", "utf-8", newline="\n")
    differences = list(find_differences(actual, recorded[case], case))
    assert not differences, "\n".join(differences[:20])


def convert_to_json_data(value):
    """Convert arrays and tuples to lists, and round floats to `RECORDED_DIGIT_COUNT` digits."""
    match value:
        case np.ndarray() | np.generic():
            return convert_to_json_data(value.tolist())
        case dict():
            return {key: convert_to_json_data(item) for key, item in value.items()}
        case list() | tuple():
            return [convert_to_json_data(item) for item in value]
        case float():
            return float(f"{round(value, 8):z.{RECORDED_DIGIT_COUNT}g}")
        case str():
            return str(value)
    return value


def find_differences(actual, expected, key_path):
    """Yield a message for each value that is outside its tolerance."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        if list(actual) != list(expected):
            yield f"{key_path}: keys are {list(actual)}, expected {list(expected)}"
        for key in actual.keys() & expected.keys():
            yield from find_differences(actual[key], expected[key], f"{key_path}.{key}")
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            yield from find_differences(*pair, f"{key_path}[{index}]")
    elif not _is_close(actual, expected):
        yield f"{key_path}: got {actual!r:.400}, expected {expected!r:.400}"


def _is_close(actual, expected):
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, float):
        return abs(actual - expected) <= FLOAT_TOLERANCE * max(1, abs(expected))
    if isinstance(expected, int):
        return abs(actual - expected) <= INTEGER_TOLERANCE * abs(expected)
    if isinstance(expected, str):
        return _is_text_close(actual, expected)
    return actual == expected


def _is_text_close(actual, expected):
    """A code may differ in a few trits, and a decimal in prose by one in its last digit."""
    if _CODE.fullmatch(expected) and len(actual) == len(expected):
        changed_count = sum(a != b for a, b in zip(actual, expected, strict=True))
        return changed_count <= MAX_CHANGED_TRIT_FRACTION * len(expected)
    actual_parts, expected_parts = _DECIMAL.split(actual), _DECIMAL.split(expected)
    return actual_parts[::2] == expected_parts[::2] and all(
        len(a) == len(b) and abs(int(a.replace(".", "")) - int(b.replace(".", ""))) <= 1
        for a, b in zip(actual_parts[1::2], expected_parts[1::2], strict=True)
    )


def _format_json(value, depth=0):
    """Indent the first three levels only, which keeps the files short and their diffs readable."""
    indent = "\n" + " " * depth
    if depth < 3 and value and isinstance(value, dict):
        items = [f"{json.dumps(k)}: {_format_json(v, depth + 1)}" for k, v in value.items()]
        return f"{{{indent} {f',{indent} '.join(items)}{indent}}}"
    if depth < 3 and value and isinstance(value, list) and isinstance(value[0], dict | list):
        items = [_format_json(item, depth + 1) for item in value]
        return f"[{indent} {f',{indent} '.join(items)}{indent}]"
    return json.dumps(value, ensure_ascii=False)
