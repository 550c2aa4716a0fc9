from typing import Annotated

import pytest
from msgspec import Meta, field

from contourmap.core.errors import InputError
from contourmap.core.io.records import decode_settings, encode_settings
from contourmap.core.io.schema import Record, decode_data, encode_data
from contourmap.core.settings import PRESETS, Encoding, Framing, Recognition, Settings

type Fraction = Annotated[float, Meta(ge=0, le=1)]


class ChildRecord(Record):
    point: tuple[Fraction, Fraction]
    framing: Framing | None = None


class ParentRecord(Record):
    children: list[ChildRecord | str] = field(default_factory=list)
    weights: dict[str, Fraction] = field(default_factory=dict, name="by-label")


def test_decode_data_inverts_encode_data_and_ignores_null():
    record = ParentRecord([ChildRecord((0.0, 1.0), Framing.NONE), "\udc80"], {"a": 0.5})
    assert decode_data(encode_data(record), ParentRecord, "root") == record
    assert decode_data({"children": None}, ParentRecord, "root") == ParentRecord()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (3, "root is 3; expected `object`"),
        ({"child": 1}, "root has no key 'child'; choose from children, by-label"),
        ({"children": ["a", {}]}, "root.children[1] lacks 'point'"),
        (
            {"children": [{"point": [0, 7]}]},
            "root.children[0].point[1] is 7; expected a number from",
        ),
        ({"children": [{"point": [0, float("nan")]}]}, "root.children[0].point[1] is nan"),
        ({"children": [{"framing": "x"}]}, "root.children[0].framing is 'x'; expected one of full"),
        ({"by-label": {"a": 2}}, "root.by-label is {'a': 2}; expected `float` <="),
        ({"\udc80": 1}, "root is '\\udc80'; expected valid Unicode"),
    ],
)
def test_decode_data_reports_key_path_and_value(data, expected):
    with pytest.raises(InputError) as error_info:
        decode_data(data, ParentRecord, "root")
    assert str(error_info.value).startswith(expected)


def test_encode_settings_writes_documented_keys_and_round_trips():
    encoding = Encoding(rows=3, fading=0.3, framing=Framing.NONE, shape=(9, 11), greys=True)
    settings = Settings(encoding, Recognition.MEMORY, readings=False)
    data = encode_settings(settings)
    assert " ".join(data) == (
        "rows columns sensors power offset fading threshold graded smoothing irregular model "
        "framing shape greys recognition readings features positive_only"
    )
    assert decode_settings(data) == settings


def test_decode_settings_migrates_only_complete_table_without_fading():
    data = encode_settings(Settings())
    del data["fading"]
    assert decode_settings(data).encoding.fading == 0
    del data["greys"]
    assert decode_settings(data).encoding.fading == PRESETS["fine"].fading > 0
