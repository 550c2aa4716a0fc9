import json
import random
import shutil
import tomllib
from dataclasses import fields, replace
from pathlib import Path

import pytest

from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.drawing import Stroke
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import PRESETS, Encoding, Framing, Settings
from contourmap.viewer.model.autosave_format import AutosaveDirectory
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.scene_codec import (
    decode_scene,
    encode_scene,
    read_workspace,
    save_workspace,
)
from contourmap.viewer.model.snapshot import SnapshotBuilder
from contourmap.viewer.model.strokes import create_example_drawing
from tests.support.archives import corrupt_archive, limit_file_size, mutate_data
from tests.support.line_glyphs import convert_set_to_lists

SAMPLES = Path(__file__).parents[2] / "data" / "saved"
SAMPLE = SAMPLES / "version-1.cmwork"


def matches_sample(scene):
    assert scene.drawing.strokes == (
        Stroke(((0.25, 0.5), (0.75, 0.5)), 0.03),
        Stroke(((0.5, 0.5),), 0.1, is_eraser=True),
    )
    assert (scene.drawing.image.name, scene.drawing.image.ink.shape) == ("ell.png", (40, 40))
    assert (scene.selected_label, scene.pin, scene.reading) == ("=", (0.4, 0.6), "as-drawn")
    assert scene.overlays == {Overlay.GRID}
    library = open_shelf(SAMPLES / "version-1.cmlib")
    assert scene.settings == library.settings
    assert scene.preset_name == "paper-8x8"
    return convert_set_to_lists(scene.shelf.all_glyphs) == convert_set_to_lists(library.all_glyphs)


def test_version_1_samples_open(tmp_path):
    assert matches_sample(read_workspace(SAMPLE))
    work = (
        AutosaveDirectory(shutil.copytree(SAMPLES / "version-1-autosave", tmp_path / "desk"))
        .read_state()
        .state
    )
    assert matches_sample(work.scene)
    others = [
        record.shelf for record in work.libraries if record.library_id != work.scene_library_id
    ]
    assert [(shelf.name, shelf.counts["Z"]) for shelf in others] == [("my digits", 1)]


def test_read_autosave_opens_version_2_sample():
    work = AutosaveDirectory(SAMPLES / "version-2-autosave").read_state().state
    assert matches_sample(work.scene)
    records = {record.library_id: record for record in work.libraries}
    assert records["00000000000000aa"].shelf.counts["Z"] == 1
    assert records["00000000000000aa"].version == {"0a0a0a0a": 2, "0b0b0b0b": 1}
    assert records["00000000000000bb"].shelf is None
    assert records[work.scene_library_id].shelf.name == work.scene.shelf.name
    assert work.lesson_drawings["worksheet#2"].strokes == work.scene.drawing.strokes


def test_scene_round_trips_through_json_and_workspace(tmp_path):
    scene = read_workspace(SAMPLE)
    assert matches_sample(decode_scene(json.loads(json.dumps(encode_scene(scene)))))
    save_workspace(scene, tmp_path / "again")
    assert matches_sample(read_workspace(tmp_path / "again"))
    for plain in (
        Scene(),
        Scene(create_example_drawing(), shelf=Shelf("capitals")).with_pixel_mode(),
    ):
        assert decode_scene(json.loads(json.dumps(encode_scene(plain)))) == plain


def test_every_setting_is_written():
    names = {field.name for kind in (Encoding, Settings) for field in fields(kind)}
    assert set(encode_scene(Scene())["settings"]) == names - {"encoding"}


def test_decode_accepts_handwritten_scene():
    scene = decode_scene(
        tomllib.loads("""
            strokes = [[[0.3, 0.2], [0.7, 1]]]
            library = "capitals"
            settings = { preset = "paper-7x5", power = 5, framing = "keep-slant" }""")
    )
    encoding = replace(PRESETS["paper-7x5"], power=5, framing=Framing.KEEP_SLANT)
    assert (scene.settings, scene.shelf) == (Settings(encoding), Shelf("capitals"))
    assert scene.drawing.strokes[0].points == ((0.3, 0.2), (0.7, 1))
    assert decode_scene({}) == Scene()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"stroke": []}, "scene has no key 'stroke'; choose from strokes"),
        ({"strokes": [[[0, "a"]]]}, r"scene.strokes\[0\]\[0\]\[1\] is 'a'; expected a number"),
        ({"pin": [0, float("nan")]}, r"scene.pin\[1\] is nan"),
        ({"settings": {"rows": 7.5}}, "scene.settings.rows is 7.5; expected an integer from 1"),
        ({"library": "/some/file"}, "one of digits, capitals, lowercase"),
        ({"picture": {"ink": "AAAA"}}, "a PNG image in base 64"),
    ],
)
def test_decode_error_names_invalid_key(data, message):
    with pytest.raises(InputError, match=message):
        decode_scene(data)


def render_and_encode(scene):
    """What opens must also be drawn, and autosaved."""
    SnapshotBuilder().build_snapshot(scene, None)
    json.dumps(encode_scene(scene), allow_nan=False)


@pytest.mark.usefixtures("capped")
def test_mutated_data_decodes_or_raises_input_error():
    chance, text, refusals = random.Random(0), json.dumps(encode_scene(read_workspace(SAMPLE))), []
    for _ in range(500):
        mutate_data(data := json.loads(text), chance)
        try:
            render_and_encode(decode_scene(data))
        except InputError as error:
            refusals.append(str(error))
    assert all(refusal.startswith("scene") for refusal in refusals)
    assert 200 < len(refusals) < 500


@pytest.mark.usefixtures("capped")
def test_damaged_workspace_opens_or_raises_file_error(tmp_path):
    chance, path, refusals = random.Random(1), tmp_path / "damaged.cmwork", []
    for _ in range(400):
        corrupt_archive(SAMPLE, path, chance)
        try:
            render_and_encode(read_workspace(path))
        except FileError as error:
            refusals.append(str(error))
    assert all(refusal.startswith(str(path)) for refusal in refusals)
    assert 200 < len(refusals) < 400


def test_full_disk_preserves_old_workspace(tmp_path):
    path = shutil.copy(SAMPLE, tmp_path / "mine.cmwork")
    with pytest.raises(FileError, match="can't be written"), limit_file_size(max_bytes=100):
        save_workspace(Scene(create_example_drawing()), path)
    assert matches_sample(read_workspace(path))
    assert list(tmp_path.iterdir()) == [path]
