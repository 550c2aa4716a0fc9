import argparse

import numpy as np
import pytest

from contourmap.core import Encoding, InputError, Settings
from contourmap.core.io.records import decode_settings
from contourmap.viewer.cli.options import add_encoding_options, build_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rows", 2.5),
        ("rows", True),
        ("sensors", "3"),
        ("power", float("nan")),
        ("fading", None),
        ("greys", "no"),
        ("shape", (32,)),
        ("shape", (0, 8)),
    ],
)
def test_encoding_rejects_invalid_value(name, value):
    with pytest.raises(InputError, match=f"{name} is "):
        Encoding(**{name: value})


def test_settings_store_declared_types():
    settings = Settings(Encoding(rows=np.int64(16), power=7, shape=[32, 32]), readings=np.True_)
    assert repr(settings) == repr(Settings())


def test_framing_none_is_equal_in_file_and_command():
    add_encoding_options(parser := argparse.ArgumentParser())
    expected = decode_settings({"framing": "none"})
    assert build_settings(parser.parse_args(["--framing", "none"])) == expected
