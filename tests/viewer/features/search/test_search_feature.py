import pytest
from PyQt6.QtGui import QGuiApplication

from tests.support.driver import CAPITAL_L_STROKES, wait_until
from tests.support.font_files import save_font


@pytest.fixture
def feature(user, tmp_path, monkeypatch):
    monkeypatch.setenv("CONTOURMAP_SEARCH_FONTS", str(save_font(tmp_path / "bars.ttf")))
    feature = user.window.search_feature
    assert feature.model.index is None
    feature.model.start_indexing()
    user.trigger_menu_item("Clear")
    return feature


def click_tile(user, grid, position):
    center = grid.get_tile_rect(position).center()
    user.click_widget(grid.area, center.x(), center.y())


def test_strip_updates_while_pen_is_down_and_copies_on_click(user, feature):
    assert not feature.grid.items
    first, *others = CAPITAL_L_STROKES[0]
    user.press_pen(first)
    for point in others:
        user.move_pen(point)
    wait_until(lambda: [match.character for match in feature.model.result.matches[:1]] == ["L"])
    user.release_pen(others[-1])
    user.wait_until_idle()
    click_tile(user, feature.grid, 0)
    assert QGuiApplication.clipboard().text() == "L"
    user.trigger_menu_item("Clear")
    assert not feature.grid.items


def test_list_filters_compares_and_copies(user, feature):
    user.draw_strokes(CAPITAL_L_STROKES)
    user.trigger_menu_item("Search Unicode for the drawing")
    panel = user.window.draw.panels_by_id["search"]
    nearest_distance = feature.model.result.difference.distance
    click_tile(user, panel.grid, 3)
    assert feature.model.result.selected_index == 3
    assert feature.model.result.difference.distance > nearest_distance
    panel.filter_edit.setText("greek")
    user.wait_until_idle()
    copied = []
    for button in panel.copy_buttons.values():
        button.click()
        copied.append(QGuiApplication.clipboard().text())
    assert copied == ["Γ", "U+0393", "&Gamma;", r"\ensuremath{\Gamma}"]
    user.trigger_menu_item("Search Unicode for the drawing")
    assert not panel.isVisible()
    assert feature.model.result.matches[0].character == "L"


def test_list_reports_that_there_are_no_fonts(user):
    user.trigger_menu_item("Search Unicode for the drawing")
    assert user.window.search_feature.model.placeholder == "No fonts found"
