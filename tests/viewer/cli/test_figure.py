import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QRectF

from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.cli.main import main
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from contourmap.viewer.model.snapshot import SnapshotBuilder
from contourmap.viewer.model.strokes import create_example_drawing
from contourmap.viewer.rendering.canvas import compute_frame_corners, fit_canvas_rect
from contourmap.viewer.rendering.primitives import map_to_rect
from tests.support.commands import run_in_subprocess
from tests.support.text_images import render_square_glyph, render_text


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    for name, text in (("five", "5"), ("line", "24 53")):
        Image.fromarray(255 - render_text(text)).save(f"{name}.png")
    return tmp_path


def run_figure(*arguments):
    assert main(["figure", *arguments, "-o", "out.svg"]) == 0
    return " ".join(ElementTree.parse("out.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("panel", "shown"),
    [("canvas", "orientation"), ("code", "Stored 5"), ("table", "response"), ("chorus", "stress")],
)
def test_figure_draws_each_panel_and_all(panel, shown):
    alone = run_figure("five.png", "--panel", panel)
    assert shown in alone
    assert "Reads as 5" in alone
    assert shown in run_figure("five.png", "--panel", "all")


def test_figure_draws_whole_line_or_selected_glyph():
    assert "Reads as 24 53" in run_figure("line.png")
    assert "Reads as 4" in run_figure("line.png", "--glyph", "1")


def test_labels_stay_text():
    inks = [
        np.asarray(Image.fromarray(render_square_glyph(each)).resize((40, 40))) for each in "27"
    ]
    np.savez("set.npz", images=inks, labels=["<b>", "&../"])
    said = run_figure("set.npz", "--library", "set.npz", "--title", "</text>")
    assert all(each in said for each in ("Reads as <b>", "Reads as &../", "</text>"))


def test_figure_uses_workspace_settings():
    shelf = Shelf(
        "mine",
        GlyphSet("mine", [render_square_glyph("4"), render_square_glyph("7")], ["four", "seven"]),
    )
    save_workspace(
        Scene(create_example_drawing(), shelf=shelf).with_preset("paper-7x5"), "work.cmwork"
    )
    assert "Deformed four" in run_figure("work.cmwork", "--panel", "code")
    assert "105 trits" in run_figure("work.cmwork", "--panel", "code")
    assert "192 trits" in run_figure("work.cmwork", "--panel", "code", "--preset", "paper-8x8")


def test_figure_runs_without_display():
    options = ["--size", "640x320", "--dark", "--overlays", "none"]
    run_in_subprocess("figure", "five.png", "-o", "o.png", *options)
    figure = Image.open("o.png")
    assert figure.size == (2000, 1000)
    assert figure.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert np.ptp(np.asarray(figure.convert("RGB"))[200:], axis=2).max() < 30, "no colour"
    assert np.asarray(figure.convert("L")).mean() < 80


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("figure five.png -o five.png", "is an input"),
        ("figure missing.png -o out.gif", "end it in .png"),
        ("figure missing.png -o out.png", "no such file"),
        ("figure line.png --glyph 4 -o out.png", "choose 0 to 3"),
        ("read missing.png -o out.xlsx", "end it in .csv"),
        ("encode missing.png -o out.csv", "no such file"),
    ],
)
def test_figure_error_is_one_line_and_writes_nothing(directory, capsys, arguments, cause):
    before = {path: path.read_bytes() for path in directory.glob("*.*")}
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in directory.glob("*.*")} == before


@pytest.mark.parametrize(("command", "key"), [("encode", "code"), ("read", "label")])
def test_exported_table_matches_json_output(directory, capsys, command, key):
    assert main([command, "five.png", "missing.png", "line.png", "--json", "-o", "t.json"]) == 1
    printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    saved = json.loads((directory / "t.json").read_text())
    assert len(saved) == 5
    assert [(row["file"], row[key]) for row in saved] == [(r["file"], r[key]) for r in printed]


def test_font_is_rendered_with_library_framing(font):
    path = str(font.path)
    shared = ["--framing", "shared", "--characters", "oO"]
    assert main(["library", path, *shared, "-o", "sized.cmlib"]) == 0
    for number, letter in enumerate("oO"):
        said = run_figure(
            path, "--characters", "oO", "--glyph", str(number), "--library", "sized.cmlib"
        )
        assert f"Reads as {letter}" in said


def test_table_export_leaves_stdout_unchanged(capsys):
    main(["read", "line.png", "--json"])
    alone = capsys.readouterr().out
    main(["read", "line.png", "--json", "-o", "t.csv"])
    assert capsys.readouterr().out == alone != ""


def test_figure_names_selected_reading():
    assert "reading" not in run_figure("five.png", "--reading", "as-drawn")
    for panel in ("canvas", "code", "all"):
        assert "reading: gaps closed" in run_figure(
            "five.png", "--reading", "closed", "--panel", panel
        )


def test_figure_includes_frame_outside_canvas():
    tee = np.zeros((100, 100), np.uint8)
    tee[10:25, 20:80] = tee[10:90, 48:52] = 255
    snapshot = SnapshotBuilder().build_snapshot(Scene(Drawing(image=LoadedImage("T", tee))), None)
    corners, box = compute_frame_corners(snapshot.glyph), QRectF(0, 0, 500, 500)
    assert corners.min() < 0
    positions = map_to_rect(fit_canvas_rect(box, snapshot), corners)
    assert -1e-6 < positions.min() < positions.max() < 500 + 1e-6


def test_figure_draws_workspace_with_empty_library(capsys):
    save_workspace(Scene(create_example_drawing(), shelf=Shelf.empty()), "work.cmwork")
    assert main(["figure", "work.cmwork", "-o", "work.png"]) == 0
    assert "uses 'digits'" in capsys.readouterr().err
