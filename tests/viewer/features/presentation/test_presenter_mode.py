import pytest
from PyQt6.QtCore import QSize, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QSlider

from contourmap.viewer.features.presentation.enlarge import EnlargeButton
from contourmap.viewer.model.theme import DARK_THEME
from tests.support.driver import LEFT_BUTTON


def list_visible_panel_ids(user):
    return [name for name, panel in user.window.draw.panels_by_id.items() if panel.isVisible()]


def test_presenter_mode_changes_only_theme_and_layout(user):
    window, scene = user.window, user.session.scene
    user.trigger_menu_item("Dark")
    user.press_keys("F5")
    assert window.isFullScreen()
    assert not window.menuBar().isVisible()
    assert user.session.theme.scale > 1
    assert user.session.theme.muted == DARK_THEME.text
    user.press_keys("Esc")
    assert not window.isFullScreen()
    assert window.menuBar().isVisible()
    assert window.header.isVisible()
    assert user.session.theme == DARK_THEME
    assert user.session.scene == scene


@pytest.mark.parametrize("screen", [QSize(1024, 768), QSize(1280, 720), QSize(1920, 1080)])
def test_presented_window_fits_screen(user, screen):
    user.press_keys("F11")
    user.window.presentation.presenter_mode.fit_to_screen(screen)
    for _ in ("with the inspector", "without"):
        user.press_keys("I")
        assert user.window.minimumSizeHint().expandedTo(screen) == screen


def test_each_panel_is_enlarged_and_restored(user):
    draw = user.window.draw
    sizes = [panel.size() for panel in draw.panels_by_id.values()]
    for name in ("canvas", "code", "table", "chorus"):
        user.press_keys("Shift+F")
        assert list_visible_panel_ids(user) == [name]
        assert draw.panels_by_id[name].size() == draw.size()
    user.press_keys("Shift+F")
    assert [panel.size() for panel in draw.panels_by_id.values()] == sizes
    user.click_widget(draw.distance_panel.findChild(EnlargeButton), 5, 5)
    assert list_visible_panel_ids(user) == ["table"]
    user.press_keys("Esc")
    QTest.mouseDClick(draw.code_panel.title_label, LEFT_BUTTON)
    assert list_visible_panel_ids(user) == ["code"]
    user.press_keys("I")
    assert list_visible_panel_ids(user) == ["canvas", "inspector"]


def test_panels_of_lazily_created_tab_can_be_enlarged(user):
    user.trigger_menu_item("Explore")
    tab = user.window.explore_feature.tab
    user.click_widget(tab.side_by_side.findChild(EnlargeButton), 5, 5)
    assert (tab.gallery.isVisible(), tab.side_by_side.isVisible()) == (False, True)
    user.trigger_menu_item("Draw")
    assert not tab.gallery.isHidden()


def test_page_keys_step_while_slider_has_focus(user):
    requested_offsets = []
    user.session.step_requested.connect(requested_offsets.append)
    for key in ("Right", "Left", "PgDown", "PgUp"):
        user.press_keys(key)
    assert requested_offsets == [1, -1, 1, -1]
    user.press_keys("F5")
    slider = user.window.draw.canvas_panel.findChild(QSlider)
    slider.setFocus()
    before = slider.value()
    QTest.keyClick(slider, Qt.Key.Key_PageDown)
    QTest.keyClick(slider, Qt.Key.Key_Left)
    assert requested_offsets[4:] == [1, -1]
    assert slider.value() == before
