"""Validation of parsed JSON and TOML against msgspec types, with errors that give the key path."""

import re
import reprlib
from collections.abc import Collection
from typing import Any, overload

import msgspec
from msgspec import inspect as type_info

from contourmap.core.errors import InputError

type PlainData = dict[str, Any]
"""A table as `json` or `tomllib` returns it."""

_ERROR_PATTERN = re.compile(
    r"(?P<cause>.*?)(?: - at (?:`key` in )?`\$(?P<path>[^`]*)`)?", re.DOTALL
)
_PATH_STEP_PATTERN = re.compile(r"\.(?P<key>[^.\[]+)|\[(?P<index>\d+)\]")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Base of the tables in our file formats. Field names are file keys, and must not change."""


@overload
def decode_data[T](data: object, schema: type[T], key_path: str) -> T: ...
@overload
def decode_data(data: object, schema: object, key_path: str) -> Any: ...
def decode_data(data: object, schema: Any, key_path: str) -> Any:
    """Validate plain data and convert it to `schema`. A null value counts as an absent key.

    Parameters
    ----------
    data : object
        Output of `json.loads` or `tomllib.loads`, or a part of it.
    schema : type
        A `Record` subclass, or any other type that msgspec supports.
    key_path : str
        Location of `data`, with which error messages start: ``scene.strokes[2]``.

    Raises
    ------
    InputError
        If `data` does not match. The message gives the key path, the value and what is expected.
    """
    try:
        data = _remove_null_values(data)
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        raise _translate_validation_error(error, data, schema, key_path) from error
    except UnicodeEncodeError as error:
        raise build_value_error(key_path, error.object, "valid Unicode text") from error
    except RecursionError as error:
        raise InputError(f"{key_path} is nested too deeply; flatten its lists") from error


def encode_data(record: Record) -> PlainData:
    """Convert `record` to plain data, omitting each field that equals its default."""
    data: PlainData = msgspec.to_builtins(record)
    return data


def check_choice(value: object, choices: Collection[str], key_path: str) -> str:
    """Return `value` if it is one of the run-time `choices`, or raise `InputError`."""
    if not isinstance(value, str) or value not in choices:
        raise build_value_error(key_path, value, f"one of {', '.join(choices)}")
    return value


def decode_table(
    table: PlainData | None, keys: Collection[str] | None, value_schema: object, key_path: str
) -> PlainData:
    """Validate a table with run-time `keys` (None allows any) and values of `value_schema`."""
    for key in table or ():
        if keys is not None and key not in keys:
            raise _build_unknown_key_error(key_path, key, keys)
    return {
        key: decode_data(value, value_schema, f"{key_path}.{key}")
        for key, value in (table or {}).items()
    }


def _build_unknown_key_error(key_path: str, key: str, keys: Collection[str]) -> InputError:
    return InputError(f"{key_path} has no key {reprlib.repr(key)}; choose from {', '.join(keys)}")


def build_value_error(key_path: str, value: object, expected: str) -> InputError:
    """Return the error ``KEY_PATH is VALUE; expected EXPECTED``, with a long `value` abridged."""
    return InputError(f"{key_path} is {reprlib.repr(value)}; expected {expected}")


def _remove_null_values(data: object) -> object:
    if isinstance(data, dict):
        return {key: _remove_null_values(value) for key, value in data.items() if value is not None}
    return [_remove_null_values(item) for item in data] if isinstance(data, list) else data


def _translate_validation_error(
    error: msgspec.ValidationError, data: object, schema: Any, key_path: str
) -> InputError:
    """Add the invalid value, and the valid keys or choices, which msgspec's messages omit."""
    parts = _ERROR_PATTERN.fullmatch(str(error))
    assert parts is not None
    cause, inner_path = parts["cause"], parts["path"] or ""
    # msgspec writes [...] for a key of a dict, so the path can be followed only up to there.
    inner_path = inner_path.partition("[...]")[0]
    value, node = _follow_path(data, type_info.type_info(schema), inner_path)
    key_path += inner_path
    match node:
        case type_info.StructType(fields=fields) if isinstance(value, dict):
            keys = [field.encode_name for field in fields]
            if unknown_keys := [key for key in value if key not in keys]:
                return _build_unknown_key_error(key_path, unknown_keys[0], keys)
            for field in fields:
                if field.required and field.encode_name not in value:
                    return InputError(f"{key_path} lacks {field.encode_name!r}; add it")
        case type_info.IntType(ge=int(minimum), le=int(maximum)):
            return build_value_error(key_path, value, f"an integer from {minimum} to {maximum:,}")
        case type_info.FloatType(ge=minimum, le=maximum) if None not in (minimum, maximum):
            return build_value_error(key_path, value, f"a number from {minimum:g} to {maximum:g}")
        case type_info.EnumType(cls=choices) | type_info.LiteralType(values=choices):
            return build_value_error(key_path, value, f"one of {', '.join(map(str, choices))}")
    return InputError(f"{key_path} is {reprlib.repr(value)}; {cause[:1].lower()}{cause[1:]}")


def _follow_path(value: Any, node: type_info.Type, path: str) -> tuple[object, type_info.Type]:
    """Return the value at `path`, such as ``.strokes[2]``, and the type that it must have."""
    node = _select_union_member(node, value)
    for step in _PATH_STEP_PATTERN.finditer(path):
        key = step["key"] or int(step["index"])
        match node:
            case type_info.StructType(fields=fields):
                node = next(field.type for field in fields if field.encode_name == key)
            case type_info.TupleType(item_types=item_types):
                node = item_types[int(key)]
            case type_info.CollectionType(item_type=item_type):
                node = item_type
            case _:
                break
        value = value[key]
        node = _select_union_member(node, value)
    return value, node


def _select_union_member(node: type_info.Type, value: object) -> type_info.Type:
    """Return the member of a union that msgspec applies to `value`, or else `node` itself."""
    if not isinstance(node, type_info.UnionType):
        return node
    member_classes: tuple[type, ...]
    match value:
        case dict():
            member_classes = type_info.StructType, type_info.DictType
        case list() | tuple():
            member_classes = type_info.CollectionType, type_info.TupleType
        case str():
            member_classes = type_info.EnumType, type_info.LiteralType
        case _:
            member_classes = type_info.IntType, type_info.FloatType
    return next((member for member in node.types if isinstance(member, member_classes)), node)
