import pytest
from PyQt6.QtGui import QGuiApplication, QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog

from contourmap.core.analysis.collection import Repertoire
from contourmap.viewer.features.shape_space.map_panel import MapPanel
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.rendering.output import save_figure
from tests.support.driver import wait_until
from tests.support.font_files import SHAPES, save_font


@pytest.fixture
def tab(user, tmp_path):
    user.session.explore_requested.emit(str(save_font(tmp_path / "bars.ttf")))
    user.wait_until_idle()
    return user.window.get_tab("Explore")


def list_pairs(tab):
    get_label = tab.model.collection.get_label
    return [
        get_label(pair.first_index) + get_label(pair.second_index) for pair in tab.look_alikes.pairs
    ]


def test_added_font_lists_most_different_character_first(user, tab, tmp_path, monkeypatch):
    path = save_font(tmp_path / "other.ttf", SHAPES | {"L": SHAPES["H"]}, "Other")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    user.trigger_menu_item("Compare with a font file…")
    wait_until(lambda: list_pairs(tab)[:1] == ["LL"])


def test_against_lists_pairs_of_typed_character(user, tab):
    QTest.keyClicks(tab.look_alikes.against_edit, "T")
    wait_until(lambda: [pair[0] for pair in list_pairs(tab)] == ["T"] * 4)


def test_copy_shortcut_copies_selected_characters(user, tab):
    tab.gallery.grid.setFocus()
    tab.gallery_state.select_glyphs([2, 4])
    QTest.keySequence(tab.gallery.grid, QKeySequence.StandardKey.Copy)
    assert QGuiApplication.clipboard().text() == "HT"


def test_map_of_several_scripts_has_legend_and_exports_outlines(user, tab, tmp_path):
    tab.loader.open_fonts(tab.model.collection.fonts, Repertoire.ALL)
    user.wait_until_idle()
    user.trigger_menu_item("Map in Shape space")
    wait_until(lambda: user.window.current_tab is Tab.SHAPE_SPACE)
    user.wait_until_idle()
    [panel] = [item for item in user.window.findChildren(MapPanel) if item.isVisible()]
    save_figure(tmp_path / "map.svg", panel.create_figure(user.session.theme))
    svg = (tmp_path / "map.svg").read_text("utf-8")
    assert all(script in svg for script in ("Latin", "Cyrillic", "Greek", "Other"))
    assert "<image" not in svg
