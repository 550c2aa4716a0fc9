import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from contourmap.core import distances, encode
from contourmap.core.analysis.baselines import select_first_per_label
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.viewer.cli.main import main

LABELS = ["=", "-", "+", "@", "<b>", "é"]
IMAGES = np.stack(select_first_per_label(load_builtin_glyphs("digits")).inks[:6])


@pytest.fixture
def path(tmp_path):
    np.savez(tmp_path / "set.npz", images=IMAGES, labels=LABELS)
    return str(tmp_path / "set.npz")


def test_json_lists_every_pair_closest_first(path, capsys):
    assert main(["look-alikes", path, "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    table = distances(encode(IMAGES), encode(IMAGES))
    assert [line["distance"] for line in lines] == sorted(table[np.triu_indices(6, 1)])
    for line in lines:
        assert line["distance"] == table[LABELS.index(line["a"]), LABELS.index(line["b"])]


def test_csv_escapes_formula_labels(path, tmp_path, capsys):
    assert main(["look-alikes", path, "--csv", "-o", str(tmp_path / "pairs.csv")]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert rows == list(csv.DictReader((tmp_path / "pairs.csv").read_text("utf-8-sig").split("\n")))
    assert {"'=", "'-", "'+", "'@", "é"} <= {row[side] for row in rows for side in "ab"}


def test_output_saves_figure(path, tmp_path, qapp):
    assert main(["look-alikes", path, "--top", "3", "-o", str(tmp_path / "pairs.png")]) == 0
    assert (np.asarray(Image.open(tmp_path / "pairs.png").convert("L")) < 60).any()


def test_invalid_arguments_are_reported_and_input_is_unchanged(path, tmp_path, capsys):
    Image.fromarray(IMAGES[0]).save(tmp_path / "one.png")
    for arguments, cause in (
        ([path, "-o", path], "is an input"),
        ([path, "--top", "0"], "--top is 0"),
        ([str(tmp_path / "one.png")], "no two different glyphs"),
        ([str(tmp_path / "lost.ttf")], "lost.ttf"),
    ):
        assert main(["look-alikes", *arguments]) == 1
        assert cause in capsys.readouterr().err
    assert (np.load(path)["images"] == IMAGES).all()


def test_command_does_not_import_qt(path):
    code = f"""import sys; from contourmap.viewer.cli.main import main
sys.exit(main(["look-alikes", {path!r}]) or "PyQt6" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_unknown_name_is_rejected_as_file_and_font(capsys):
    assert main(["look-alikes", "No Such Face"]) == 1
    assert "no such file or installed font" in capsys.readouterr().err
