import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from contourmap.core.recognition.shelf import open_shelf
from contourmap.core.settings import Framing
from contourmap.viewer.cli.main import main
from tests.support.line_glyphs import draw_line_glyph, make_line_glyph_set


@pytest.fixture(autouse=True)
def sample_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("set.npz", images=make_line_glyph_set().inks, labels=make_line_glyph_set().labels)
    Image.fromarray(255 - draw_line_glyph("Z", 80)).save("zed.png")
    Image.fromarray(255 - draw_line_glyph("L", 80)).save("ell.png")


def run_library_command(*arguments):
    return main(["library", *arguments])


def run_json_command(capsys, *arguments):
    capsys.readouterr()
    assert main([*arguments, "--json"]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_library_command_merges_and_edits_sources(capsys):
    edits = ["--rename", "+", "plus", "--remove", "="]
    assert run_library_command("set.npz", "zed.png", *edits, "-o", "mine.cmlib") == 0
    assert run_library_command("mine.cmlib", "ell.png", "--label", "<b>", "-o", "mine.cmlib") == 0
    labels = [line["label"] for line in run_json_command(capsys, "library", "mine.cmlib")]
    assert labels == ["<", "<b>", "plus", "zed"]
    verdicts = run_json_command(capsys, "read", "ell.png", "zed.png", "--library", "mine.cmlib")
    assert [read_prediction["label"] for read_prediction in verdicts] == ["<b>", "zed"]


def test_library_command_lists_labels_without_output(capsys):
    before = set(Path().iterdir())
    assert run_library_command("set.npz", "set.npz") == 0
    assert capsys.readouterr().out.split() == ["label", "glyphs", "+", "2", "<", "2", "=", "2"]
    assert set(Path().iterdir()) == before


def test_read_uses_saved_settings_unless_overridden(capsys):
    coarse = ["--preset", "paper-7x5", "--framing", "keep-slant"]
    run_library_command("set.npz", *coarse, "-o", "mine.cmlib")

    def distances(*options):
        return run_json_command(capsys, "read", "zed.png", "--library", *options)[0]["distances"]

    assert distances("mine.cmlib") == distances("set.npz", *coarse) != distances("set.npz")
    assert distances("mine.cmlib", "--preset", "fine", "--framing", "full") == distances("set.npz")
    run_library_command("mine.cmlib", "zed.png", "-o", "mine.cmlib")
    assert open_shelf("mine.cmlib").settings.encoding.framing is Framing.KEEP_SLANT


def test_library_command_replaces_only_source_without_force(capsys):
    run_library_command("set.npz", "-o", "mine.cmlib")
    Path("cut.cmlib").write_bytes(Path("mine.cmlib").read_bytes()[:200])
    for sources, output in (
        (["zed.png"], "mine.cmlib"),
        (["set.npz"], "set.npz"),
        (["cut.cmlib", "zed.png"], "cut.cmlib"),
    ):
        before = Path(output).read_bytes()
        assert run_library_command(*sources, "-o", output) == 1
        assert "exists already" in capsys.readouterr().err
        assert Path(output).read_bytes() == before
    assert run_library_command("zed.png", "-o", "mine.cmlib", "--force") == 0
    assert open_shelf("mine.cmlib").counts == {"zed": 1}


def test_library_command_reports_bad_source_and_continues(capsys):
    np.save("bare.npy", make_line_glyph_set().inks)
    assert run_library_command("absent.png", "bare.npy", "zed.png", "-o", "mine.cmlib") == 1
    absent, bare = capsys.readouterr().err.splitlines()
    assert absent.startswith("absent.png: ")
    assert "--label" in bare
    assert open_shelf("mine.cmlib").counts == {"zed": 1}


def test_concurrent_updates_keep_every_label():
    run_library_command("set.npz", "-o", "mine.cmlib")
    expected_paths = set(Path().iterdir())
    command = [sys.executable, "-m", "contourmap.viewer", "library", "mine.cmlib", "zed.png"]
    processes = [
        subprocess.Popen([*command, "--label", label, "-o", "mine.cmlib"]) for label in "abcd"
    ]
    assert [process.wait() for process in processes] == [0] * 4
    assert set(open_shelf("mine.cmlib").counts) == set("+<=abcd")
    assert set(Path().iterdir()) == expected_paths


def test_unknown_label_prevents_save(capsys):
    assert run_library_command("set.npz", "--remove", "x", "-o", "mine.cmlib") == 1
    assert "no label 'x'" in capsys.readouterr().err
    assert not Path("mine.cmlib").exists()


def test_missing_font_characters_are_reported(capsys, font):
    assert (
        run_library_command(str(font.path), "--characters", "aA\U0010fffd", "-o", "mine.cmlib") == 1
    )
    assert "U+10FFFD" in capsys.readouterr().err
    assert open_shelf("mine.cmlib").counts == {"A": 1, "a": 1}


def test_corrupt_image_in_library_directory_is_reported(capsys):
    for name in ("zed", "ell"):
        Path("set", name).mkdir(parents=True)
        shutil.copy(f"{name}.png", f"set/{name}")
    Path("set/zed/cut.png").write_bytes(Path("zed.png").read_bytes()[:60])
    assert main(["read", "ell.png", "--library", "set", "--json"]) == 1
    run_json_command = capsys.readouterr()
    assert json.loads(run_json_command.out)["label"] == "ell"
    assert "cut.png" in run_json_command.err


def test_prediction_does_not_depend_on_cache_state(capsys, monkeypatch):
    def read_prediction():
        return run_json_command(
            capsys, "read", "zed.png", "--library", "set.npz", "--preset", "paper-7x5"
        )

    monkeypatch.setenv("CONTOURMAP_CACHE", "cache")
    truth, chance = read_prediction(), random.Random(0)
    (file,) = Path("cache/contourmap-models").iterdir()
    whole = file.read_bytes()
    for at in chance.sample(range(len(whole)), 12):
        flipped = bytes([whole[at] ^ 255]) + whole[at + 1 :]
        file.write_bytes(whole[:at] + chance.choice([b"", flipped]))
        assert read_prediction() == truth
    shutil.rmtree("cache")
    Path("cache").touch()
    assert read_prediction() == truth


def test_read_and_library_json_share_one_map(capsys):
    labels = run_json_command(capsys, "library", "set.npz")
    assert {row["label"]: row["count"] for row in labels} == open_shelf("set.npz").counts
    points = np.array([(row["x"], row["y"]) for row in labels])
    for row in run_json_command(capsys, "read", "set.npz", "--library", "set.npz"):
        nearest = np.linalg.norm(points - (row["x"], row["y"]), axis=1).argmin()
        assert labels[nearest]["label"] == row["label"]
        assert row["familiar"] == (row["familiarity"] >= 0.5)


def test_library_file_keeps_model_settings():
    options = "--features", "trits", "--positive-only"
    assert run_library_command("set.npz", *options, "-o", "out.cmlib") == 0
    recognizer = open_shelf("out.cmlib").library()
    assert (recognizer.feature_stage, recognizer.settings.positive_only) == ("trits", True)


def test_library_command_reports_character_count_mismatch(capsys):
    assert run_library_command("zed.png", "--characters", "ABC") == 1
    assert "3 characters, but the glyph count is 1" in capsys.readouterr().err
