import json
import sys

import numpy as np
import pytest
from PIL import Image

from contourmap.core import encode
from contourmap.core.contour.sensors import format_code
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.viewer.cli import system
from contourmap.viewer.cli.main import main
from tests.core.contour.test_encoder import draw_four
from tests.support.commands import run_in_subprocess


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    glyphs = load_builtin_glyphs("digits")
    images = np.stack([glyphs.inks[glyphs.labels.index(label)] for label in "2570"])
    np.savez("set.npz", images=images, labels=[2, 5, 7, 0])
    np.savez("mislabelled.npz", images=images, labels=[2, 5, 1, 0])
    Image.fromarray(255 - images[0]).save("two.png")
    Image.fromarray(255 - draw_four()).save("four.png")
    Image.new("L", (30, 30), 255).save("blank.png")


def parse_json_lines(capsys, *arguments, status=0):
    assert main([*arguments, "--json"]) == status
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_encode_agrees_with_python(files, capsys):
    (line,) = parse_json_lines(capsys, "encode", "four.png", "--preset", "paper-7x5", "--no-frame")
    assert (line["file"], line["code"]) == (
        "four.png",
        format_code(encode(draw_four(), "paper-7x5", False)),
    )
    codes = [line["code"] for line in parse_json_lines(capsys, "encode", "set.npz")]
    assert codes == [format_code(code) for code in encode(np.load("set.npz")["images"])]


def test_read_preserves_order_and_gives_blank_no_label(files, capsys):
    found = parse_json_lines(capsys, "read", "two.png", "blank.png", "set.npz")
    assert [line["label"] for line in found] == ["2", None, "2", "5", "7", "0"]
    assert [line["familiar"] for line in found] == [True, False, True, True, True, True]


def test_read_prints_table(files, capsys):
    assert main(["read", "two.png"]) == 0
    verdict, header, first, *rest = capsys.readouterr().out.strip().splitlines()
    assert (verdict, header.split()) == ("two.png: 2", ["label", "distance", "response"])
    assert (first.split()[0], len(rest)) == ("2", 9)


def test_read_prints_memory_votes(files, capsys):
    (found,) = parse_json_lines(capsys, "read", "two.png", "--recogniser", "memory")
    assert max(found["votes"], key=found["votes"].get) == found["label"]
    assert main(["read", "two.png", "--recogniser", "memory"]) == 0
    _, header, first, *_ = capsys.readouterr().out.splitlines()
    assert (header.split()[-1], first.split()[-1]) == ("votes", f"{found['votes']['2']:.2f}")


def test_bad_file_is_reported_and_others_are_processed(files, capsys):
    assert main(["read", "missing.png", "two.png", "--json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["label"] == "2"
    (line,) = printed.err.splitlines()
    assert line.startswith("missing.png: ")


@pytest.mark.parametrize("recogniser", ["chorus", "nearest", "memory"])
def test_library_option_accepts_labelled_set(files, capsys, recogniser):
    options = "--library", "mislabelled.npz", "--recogniser", recogniser, "--encoder", "cortex"
    assert [
        line["label"] for line in parse_json_lines(capsys, "read", "set.npz", *options)
    ] == list("2510")


def test_evaluate_counts_and_draws_errors(files, capsys, qapp):
    (result,) = parse_json_lines(capsys, "evaluate", "mislabelled.npz", "-o", "mistakes.png")
    assert (result["error"], result["mistakes"]) == (0.25, [2])
    assert result["confusions"] == [{"true": "1", "read": "7", "count": 1}]
    assert np.asarray(Image.open("mistakes.png").convert("L")).min() < 60


def test_evaluate_warns_of_mismatched_library(files, capsys):
    assert main(["evaluate", "set.npz", "--library", "capitals"]) == 1
    assert "--library" in capsys.readouterr().err


def test_non_drawing_commands_import_no_qt(files):
    assert run_in_subprocess("read", "two.png")[0][-1] == "no Qt"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("environment", [{}, {"DISPLAY": "not a display"}])
def test_missing_display_error_lists_headless_commands(environment):
    if environment and not system._can_load_library("libxcb.so.1"):
        pytest.skip("a display can't be tried without libxcb")
    _, said = run_in_subprocess(status=1, **environment)
    assert "no display" in said
    assert "encode, read" in said


def test_missing_libraries_get_one_command(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name == "apt-get")
    advice = system.format_install_advice(["libxcb-cursor.so.0", "libEGL.so.1"])
    assert advice.endswith("apt-get install -y libegl1 libxcb-cursor0'")


def test_invalid_ink_level_error_names_option(files, capsys):
    assert main(["read", "two.png", "--ink", "7"]) == 1
    assert "--ink 7: give a number from 0 to 1" in capsys.readouterr().err
