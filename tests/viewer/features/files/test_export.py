import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image
from PyQt6.QtCore import QPoint
from PyQt6.QtGui import QContextMenuEvent, QGuiApplication
from PyQt6.QtWidgets import QApplication, QFileDialog, QPushButton, QVBoxLayout, QWidget

from contourmap.core.io.outputs import FIGURE_SUFFIXES
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.rendering.output import render_figure, save_figure, write_rendered_figure
from contourmap.viewer.widgets.controls import create_label
from contourmap.viewer.widgets.panel import Panel
from tests.support.driver import SEVEN_STROKES
from tests.support.fonts import application_font  # noqa: F401
from tests.support.text_images import render_text


def accept_file_dialog(user, path):
    (dialog,) = (each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
    dialog.accept()
    user.wait_until_idle()


def trigger_panel_item(user, menu, title):
    menu = user.window.commands.get_menu(menu)
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == title).trigger()


def read_svg_text(path):
    """Normalise whitespace, as Qt starts a new text element at each change of fallback font."""
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


@pytest.mark.parametrize(
    ("title", "shown", "hidden"),
    [
        ("Canvas", "Reads as 4", "Draw here"),
        ("Code", "Stored 4", "Copy"),
        ("Distances", "response", "choose"),
        ("Chorus", "stress", "Export"),
    ],
)
def test_export_panel_keeps_text_and_omits_controls(user, tmp_path, title, shown, hidden):
    for suffix in ("svg", "pdf"):
        trigger_panel_item(user, "File/Export a panel", title)
        accept_file_dialog(user, tmp_path / f"panel.{suffix}")
    assert shown in read_svg_text(tmp_path / "panel.svg")
    assert hidden not in read_svg_text(tmp_path / "panel.svg")
    assert b"/Font" in (tmp_path / "panel.pdf").read_bytes()


def test_export_finds_any_panel_and_escapes_text(user, tmp_path):
    body = QWidget()
    column = QVBoxLayout(body)
    column.addWidget(create_label("<b>&amp;\x01"))
    column.addWidget(QPushButton("Press"))
    user.window.draw.add_panel("figure", Panel("Mine", "two things", body, hint="click one"))
    user.window.draw.show_panels(["figure"])
    user.wait_until_idle()
    at = QPoint(5, 5)
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(body, QContextMenuEvent(reason, at, body.mapToGlobal(at)))
    menu = QApplication.activePopupWidget()
    menu.actions()[0].trigger()
    menu.close()
    accept_file_dialog(user, tmp_path / "mine.svg")
    said = read_svg_text(tmp_path / "mine.svg")
    assert all(each in said for each in ("Mine", "two things", "<b>&amp;"))
    assert not any(each in said for each in ("Press", "click"))


@pytest.mark.parametrize("title", ["Code", "Chorus"])
def test_exported_svg_matches_png_in_another_renderer(user, tmp_path, title):
    for suffix in ("svg", "png"):
        trigger_panel_item(user, "File/Export a panel", title)
        accept_file_dialog(user, tmp_path / f"panel.{suffix}")
    rendered = resvg_py.svg_to_bytes((tmp_path / "panel.svg").read_text(encoding="utf-8"), dpi=96)
    svg, png = (
        np.asarray(Image.open(each).convert("L").resize((40, 20), Image.Resampling.BOX), float)
        for each in (io.BytesIO(rendered), tmp_path / "panel.png")
    )
    assert np.corrcoef(svg.ravel(), png.ravel())[0, 1] > 0.95


def test_copied_figure_is_suitable_for_print(user):
    trigger_panel_item(user, "File/Copy as picture", "Chorus")
    user.wait_until_idle()
    image = QGuiApplication.clipboard().image()
    QGuiApplication.clipboard().clear()
    assert image.width() > 3 * user.window.draw.chorus_panel.body.width()


def test_exported_drawing_values_match_window(user, tmp_path):
    user.draw_strokes(SEVEN_STROKES)
    user.trigger_menu_item("The drawing…")
    accept_file_dialog(user, tmp_path / "seven.npz")
    saved = np.load(tmp_path / "seven.npz")
    assert saved["label"].tolist() == ["7"]
    assert (saved["code"][0] == user.analysis.glyph.code).all()
    assert (saved["distance"][0] == user.analysis.distances).all()


def test_export_glyphs_never_overwrites_source_file(user, tmp_path):
    Image.fromarray(255 - render_text("253")).save(page := tmp_path / "page.png")
    before = page.read_bytes()
    user.window.opener.open_paths(str(page))
    user.wait_until_idle()
    user.trigger_menu_item("The opened glyphs…")
    accept_file_dialog(user, tmp_path / "read")
    with (tmp_path / "read.csv").open(encoding="utf-8-sig") as file:
        assert [row["label"] for row in csv.DictReader(file)] == list("253")
    user.trigger_menu_item("Export the Draw tab…")
    (dialog,) = (each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    accept_file_dialog(user, page)
    assert "is an input" in user.pop_error_message()
    assert page.read_bytes() == before


def test_exported_library_map_matches_window(user, tmp_path):
    user.trigger_menu_item("The library's map…")
    accept_file_dialog(user, tmp_path / "map.json")
    positions = [(row["x"], row["y"]) for row in json.loads((tmp_path / "map.json").read_text())]
    assert np.allclose(
        positions, user.session.cached_recognizer.recognizer.chorus_map.mds.points, atol=1e-5
    )


def test_exported_svg_shows_overlap_of_two_glyphs(user, tmp_path):
    user.trigger_menu_item("Explore")
    user.trigger_menu_item("Kinds of A")
    for suffix in ("svg", "png"):
        trigger_panel_item(user, "File/Export a panel", "Side by side")
        accept_file_dialog(user, tmp_path / f"pair.{suffix}")
    rendered = resvg_py.svg_to_bytes((tmp_path / "pair.svg").read_text(encoding="utf-8"), dpi=96)
    darkest = []
    for each in (io.BytesIO(rendered), tmp_path / "pair.png"):
        tones = np.asarray(Image.open(each).convert("L").resize((600, 240), Image.Resampling.BOX))
        darkest.append(np.percentile(tones[90:, 420:], 2))
    assert darkest[0] == pytest.approx(darkest[1], abs=15)


@pytest.mark.usefixtures("application_font")
def test_export_gallery_uses_state_at_request_time(user, tmp_path):
    user.trigger_menu_item("Explore")
    tab = user.window.get_tab("Explore")
    rendered = render_figure(tab.gallery.create_figure(user.session.theme), ".svg")
    user.trigger_menu_item("Kinds of A")
    write_rendered_figure(tmp_path / "gallery.svg", rendered)
    assert "✓ 7" in read_svg_text(tmp_path / "gallery.svg")
    assert "✓ A" not in read_svg_text(tmp_path / "gallery.svg")
    pictures = (tmp_path / "gallery.svg").read_text(encoding="utf-8").count("<image")
    assert pictures >= 2 * 20  # a map and an ink for each


def test_export_works_without_library_and_remembers_directory(user, tmp_path):
    user.trigger_menu_item("The drawing…")
    accept_file_dialog(user, tmp_path / "drawing.csv")
    user.session.select_library(Shelf.empty())
    user.trigger_menu_item("Explore")
    user.trigger_menu_item("The look-alikes…")
    accept_file_dialog(user, "pairs.json")
    first_pair = user.window.get_tab("Explore").look_alikes.pairs[0]
    assert json.loads((tmp_path / "pairs.json").read_text())[0]["distance"] == first_pair.distance


@pytest.mark.parametrize("suffix", FIGURE_SUFFIXES)
def test_export_of_collapsed_panel_has_only_heading(user, tmp_path, suffix):
    card = Panel("Squeezed", "", QWidget())
    card.body.setFixedSize(0, 0)
    figure = card.create_figure(user.session.theme)
    save_figure(path := tmp_path / f"squeezed{suffix}", figure)
    assert path.read_bytes().startswith(
        {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF"}[suffix]
    )
