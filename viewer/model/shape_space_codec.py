"""`ShapeSpaceState` as plain data, for a lesson's `space` table. Every key is optional.

For example::

    {"page": "similarity", "world": "animals", "measure": "equation 2", "fog": 0.5}
    {"page": "responses", "world": "animals", "probe": "pig", "sliders": {"neck length": 1}}
"""

from enum import StrEnum
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from contourmap.core.arrays import Array
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.similarity import SimilarityMeasure
from contourmap.core.errors import InputError
from contourmap.core.experiments.recovery import CONFIGURATIONS, TEST_VIEW_COUNT
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    MAX_CONFIGURATION_POINTS,
    MAX_POINT_COORDINATE,
    MAX_SEED,
    MAX_SHAPES,
    PROBE_NAME,
    SLIDER_RANGES,
    CustomShape,
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.core.io import limits
from contourmap.core.io.schema import (
    PlainData,
    Record,
    build_value_error,
    check_choice,
    decode_data,
    decode_table,
)
from contourmap.viewer.model.attachments import EmbeddedAttachments


def _get_range(key: str) -> Meta:
    minimum, maximum = SLIDER_RANGES[key]
    return Meta(ge=minimum, le=maximum)


type _Names = Annotated[tuple[str, ...], Meta(max_length=MAX_SHAPES)]
type _Values = Annotated[dict[str, Any], Meta(max_length=MAX_SHAPES)]
type _Parameter = Annotated[float, Meta(ge=-1, le=1)]
type _Response = Annotated[float, Meta(ge=0, le=1)]
type _Coordinate = Annotated[float, Meta(ge=-MAX_POINT_COORDINATE, le=MAX_POINT_COORDINATE)]
type _Points = Annotated[
    tuple[tuple[_Coordinate, _Coordinate], ...], Meta(max_length=MAX_CONFIGURATION_POINTS)
]


class _CustomShapeRecord(Record, frozen=True):
    name: str
    world: DomainKind
    shape: Any


class _StateRecord(Record, frozen=True):
    """An absent key decodes as None, and takes the default of `ShapeSpaceState`."""

    page: ShapeSpacePage | None = None
    world: DomainKind = DomainKind.GLYPHS
    references: _Names = ()
    added: Annotated[tuple[_CustomShapeRecord, ...], Meta(max_length=MAX_SHAPES)] = ()
    contrasting: bool | None = None
    width: Annotated[float, _get_range("width")] | None = None
    front_end: FrontEnd | None = None
    probe: str | None = None
    sliders: _Values | None = None
    turn: Annotated[float, _get_range("turn")] | None = None
    tilt: Annotated[float, _get_range("tilt")] | None = None
    light: Annotated[float, _get_range("light")] | None = None
    selected: Annotated[int, Meta(ge=0, le=limits.MAX_GLYPHS)] | None = None
    first: str | None = None
    second: str | None = None
    measure: SimilarityMeasure | None = None
    fog: Annotated[float, _get_range("fog")] | None = None
    sharpness: Annotated[float, _get_range("sharpness")] | None = None
    context: _Names = ()
    along: Annotated[float, _get_range("along")] | None = None
    cells: bool | None = None
    responses: _Values | None = None
    configuration: str | None = None
    points: _Points = ()
    views: Annotated[int, Meta(ge=1, le=TEST_VIEW_COUNT)] | None = None
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)] | None = None


SHAPE_SPACE_KEYS = _StateRecord.__struct_fields__


def encode_shape_space_state(state: ShapeSpaceState) -> PlainData:
    """Return the keys whose values differ from the defaults."""
    default = ShapeSpaceState()
    values = {key: getattr(state, key) for key in SHAPE_SPACE_KEYS}
    return {
        key: dict(value) if key in ("sliders", "responses") else _encode_value(value)
        for key, value in values.items()
        if value != getattr(default, key)
    }


def _encode_value(value: object) -> object:
    match value:
        case CustomShape(name, world, shape):
            data = shape.tolist() if world in FAMILIES else EmbeddedAttachments().add_ink(shape)
            return {"name": name, "world": world.value, "shape": data}
        case tuple():
            return [_encode_value(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value


def decode_shape_space_state(data: object, key_path: str = "space") -> ShapeSpaceState:
    """Invert `encode_shape_space_state`. An `InputError` names the key, starting at `key_path`."""
    record, attachments = decode_data(data, _StateRecord, key_path), EmbeddedAttachments()
    added = tuple(
        _decode_custom_shape(shape, attachments, f"{key_path}.added[{index}].shape")
        for index, shape in enumerate(record.added)
    )
    names = parameter_names = None  # a library's labels are unknown until it is opened
    if family := FAMILIES.get(record.world):
        names = [*family.examples, *(shape.name for shape in added if shape.world is record.world)]
        parameter_names = [parameter.name for parameter in family.parameters]
        _check_shape_names(record, names, key_path)
    elif record.sliders is not None:
        raise InputError(f"{key_path}.sliders needs animals or letters; set world to one of them")
    if record.configuration is not None:
        check_choice(record.configuration, CONFIGURATIONS, f"{key_path}.configuration")
    if 0 < len(set(record.points)) < 3:
        raise build_value_error(
            f"{key_path}.points", record.points, "three or more different points"
        )
    values: PlainData = msgspec.structs.asdict(record) | {
        "added": added,
        "references": tuple(dict.fromkeys(record.references)),
        "context": tuple(dict.fromkeys(record.context)),
        "sliders": tuple(
            decode_table(record.sliders, parameter_names, _Parameter, f"{key_path}.sliders").items()
        ),
        "responses": tuple(
            decode_table(record.responses, names, _Response, f"{key_path}.responses").items()
        ),
    }
    return ShapeSpaceState(**{key: value for key, value in values.items() if value is not None})


def _check_shape_names(record: _StateRecord, names: list[str], key_path: str) -> None:
    for key in ("references", "context"):
        for index, name in enumerate(getattr(record, key)):
            check_choice(name, names, f"{key_path}.{key}[{index}]")
    for key in ("probe", "first", "second"):
        if (name := getattr(record, key)) is not None:
            check_choice(
                name, names if key == "probe" else [*names, PROBE_NAME], f"{key_path}.{key}"
            )


def _decode_custom_shape(
    record: _CustomShapeRecord, attachments: EmbeddedAttachments, key_path: str
) -> CustomShape:
    shape: Array
    if family := FAMILIES.get(record.world):
        shape = np.array(decode_data(record.shape, list[_Parameter], key_path))
        if len(shape) != len(family.parameters):
            raise build_value_error(
                key_path, record.shape, f"a list of {len(family.parameters)} items"
            )
    elif not (shape := attachments.read_ink(record.shape, key_path)).any():
        raise build_value_error(key_path, record.shape, "an image that is not blank")
    return CustomShape(record.name, record.world, shape)
