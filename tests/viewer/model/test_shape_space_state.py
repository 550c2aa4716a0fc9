import json
import subprocess
import sys
import tomllib
from dataclasses import fields

import numpy as np
import pytest

from contourmap.core.errors import InputError
from contourmap.core.experiments.shape_space.state import (
    CustomShape,
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.viewer.features.shape_space import feature
from contourmap.viewer.model.shape_space_codec import (
    SHAPE_SPACE_KEYS,
    decode_shape_space_state,
    encode_shape_space_state,
)

EVERYTHING = """
page = "similarity"
world = "letters"
references = ["a", "my d"]
added = [{name = "my d", world = "letters", shape = [0, 0, 0, 1, 0, 0, 0, 0.5, 0]}]
contrasting = true
width = 1.5
front_end = "contour trits"
probe = "my d"
sliders = {"pen width" = -0.5}
turn = -20
tilt = 10
light = 45
selected = 3
first = "the probe"
second = "y"
measure = "equation 1"
fog = 0.5
sharpness = 1
context = ["q"]
along = 0.25
cells = false
responses = {a = 1}
configuration = "star"
points = [[0, 0], [1, 0], [0, 1]]
views = 12
seed = 7
"""


def test_keys_are_optional_and_round_trip():
    assert decode_shape_space_state({}) == ShapeSpaceState()
    assert encode_shape_space_state(ShapeSpaceState()) == {}
    data = tomllib.loads(EVERYTHING)
    assert set(data) == set(SHAPE_SPACE_KEYS)
    assert json.loads(json.dumps(encode_shape_space_state(decode_shape_space_state(data)))) == data


def test_file_keys_cover_every_state_field():
    assert sorted(SHAPE_SPACE_KEYS) == sorted(field.name for field in fields(ShapeSpaceState))


def test_added_drawing_round_trips_exactly():
    ink = np.random.default_rng(0).integers(256, size=(9, 7), dtype=np.uint8)
    data = encode_shape_space_state(
        ShapeSpaceState(added=(CustomShape("<b>", DomainKind.GLYPHS, ink),))
    )
    (added,) = decode_shape_space_state(json.loads(json.dumps(data))).added
    assert added.name == "<b>"
    assert np.array_equal(added.shape, ink)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([], "expected `object`"),
        ({"fgo": 1}, "no key 'fgo'"),
        ({"fog": 2}, "step.fog is 2; expected a number from 0 to 0.95"),
        ({"fog": float("nan")}, "step.fog is nan"),
        ({"page": "maps"}, "one of responses, "),
        (
            {"world": "animals", "context": ["yak"]},
            r"step.context\[0\] is 'yak'; expected one of horse",
        ),
        ({"world": "animals", "sliders": {"wings": 1}}, "no key 'wings'"),
        ({"sliders": {"hump": 1}}, "set world"),
        ({"responses": [1]}, "step.responses is"),
        ({"points": [[0, 0], [0, 0], [1, 1]]}, "three or more different points"),
        ({"added": [{"name": "x", "world": "animals", "shape": [0]}]}, "a list of 22 items"),
    ],
)
def test_decode_error_names_invalid_key(data, words):
    with pytest.raises(InputError, match=words):
        decode_shape_space_state(data, "step")


def test_menu_lists_every_page():
    assert list(feature.PAGE_NAMES) == [page.value for page in ShapeSpacePage]


def test_states_and_results_need_no_qt():
    module = "contourmap.core.experiments.shape_space.results"
    code = f"import sys, {module}; sys.exit('PyQt6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
