from itertools import combinations

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog

from contourmap.core.experiments.shape_space.state import ShapeSpacePage
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.sets import select_glyphs
from contourmap.viewer.model.shape_space_codec import decode_shape_space_state
from contourmap.viewer.rendering.map_marks import arrange_thumbnails, assign_color_indices
from tests.support.driver import LEFT_BUTTON, NO_BUTTON

DIGITS = load_builtin_glyphs("digits")
FEW = select_glyphs(DIGITS, range(0, len(DIGITS), len(DIGITS) // 120))


def open_tab(user, **data):
    tab = user.window.get_tab("Shape space")
    tab.controller.set_state(decode_shape_space_state(data))
    user.window.show_tab("Shape space")
    user.wait_until_idle()
    return tab


def map_sample_set(user):
    user.session.map_requested.emit(FEW)
    user.wait_until_idle()
    return user.window.tab_stack.currentWidget()


def drag_mouse(user, widget, *points):
    first, *rest = (QPointF(*point) for point in points)
    user.send_mouse_event(widget, QEvent.Type.MouseButtonPress, first, LEFT_BUTTON, LEFT_BUTTON)
    for point in rest:
        user.send_mouse_event(widget, QEvent.Type.MouseMove, point, NO_BUTTON, LEFT_BUTTON)
    user.send_mouse_event(widget, QEvent.Type.MouseButtonRelease, rest[-1], LEFT_BUTTON)
    user.wait_until_idle()


def get_chart(tab, name):
    return tab.page.chart_panels[name].view.chart


def get_thumbnail_rects(view):
    plot, mark = view.plot, view.plot.chart.marks[-1]
    return arrange_thumbnails(
        plot.view_box.rect(), plot.map_to_pixels(mark.points), mark, plot.theme
    )


def test_every_page_fills_its_panels_and_fits_the_window(user):
    tab = open_tab(user, world="letters", selected=0)
    for page in ShapeSpacePage:
        user.trigger_menu_item(f"{page.value.capitalize()} page")
        assert tab.state.page is page
        assert all(panel.view.chart for panel in tab.page.chart_panels.values()), page
        assert not user.window.grab().isNull()
        assert (user.window.width(), user.window.height()) == (1280, 720)


def test_probe_can_be_rotated_reshaped_and_added(user):
    tab = open_tab(user, world="animals", probe="horse")
    before = tab.controller.result
    drag_mouse(user, tab.page.probe.turntable, (100, 100), (60, 110))
    assert (tab.state.turn, tab.state.tilt) == (20, 5)
    assert not np.array_equal(tab.controller.result.preview, before.preview)
    assert tab.controller.result.fitted is before.fitted, "no retraining"
    QTest.keyClick(tab.page.probe.sliders.sliders["neck length"].slider, Qt.Key.Key_End)
    user.wait_until_idle()
    user.click_widget(tab.model_panel.add, 5, 5)
    assert tab.model_panel.references.checked_names[-1] == "my horse"
    assert max(get_chart(tab, "responses").bars, key=lambda bar: bar.value).label == "my horse"
    user.trigger_menu_item("Remove the added references")
    assert [bar.label for bar in get_chart(tab, "responses").bars] == [
        "horse",
        "cow",
        "dog",
        "giraffe",
    ]


def test_reference_list_requires_two_checked_items(user):
    tab = open_tab(user, world="letters", page="inverse", references=["a", "d", "y"])
    ticks = tab.model_panel.references

    def uncheck_reference(name):
        box = ticks.visualItemRect(ticks.items_by_name[name])
        user.click_widget(ticks.viewport(), box.left() + 9, box.center().y())

    uncheck_reference("d")
    assert list(tab.page.sliders.sliders) == ["a", "y"]
    uncheck_reference("a")
    assert "two references" in user.pop_error_message()
    assert ticks.checked_names == ("a", "y")


def test_set_map_zooms_and_opens_selected_glyph(user):
    tab = map_sample_set(user)
    view = tab.page.map.view
    user.window.grab()
    assert len(get_thumbnail_rects(view)) > 20
    centres = [box.center() for box in get_thumbnail_rects(view).values()]
    side = next(iter(get_thumbnail_rects(view).values())).width()
    assert all(np.hypot((a - b).x(), (a - b).y()) >= side for a, b in combinations(centres, 2))

    whole, at = view.plot.view_box.viewRect(), QPointF(view.rect().center())
    keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        at, view.mapToGlobal(at), QPoint(), QPoint(0, 240), NO_BUTTON, keys, phase, False
    )
    QApplication.sendEvent(view.viewport(), wheel)
    zoomed = view.plot.view_box.viewRect()
    assert zoomed.width() < 0.8 * whole.width()
    tab.controller.update_state(width=0.5)
    user.wait_until_idle()
    assert view.plot.view_box.viewRect() == zoomed

    user.window.grab()
    number, box = next(iter(get_thumbnail_rects(view).items()))
    user.click_widget(view.viewport(), box.center().x(), box.center().y())
    assert tab.state.selected == number
    assert get_chart(tab, "neighbours").title == f"Neighbours of {FEW.labels[number]}"
    user.click_widget(tab.page.open, 5, 5)
    assert user.window.tab_stack.currentWidget() is user.window.draw
    assert np.array_equal(user.session.scene.drawing.image.ink, FEW.inks[number])


def test_responses_update_with_drawing(user):
    tab = map_sample_set(user)
    user.trigger_menu_item("Responses page")
    canvas = tab.page.probe.canvas
    corner = np.array([canvas.drawing_rect.left(), canvas.drawing_rect.top()])
    seven = np.array([(0.3, 0.25), (0.5, 0.25), (0.7, 0.25), (0.7, 0.25), (0.58, 0.5), (0.45, 0.8)])
    drag_mouse(user, canvas, *(corner + seven * canvas.drawing_rect.width()))
    assert max(get_chart(tab, "responses").bars, key=lambda bar: bar.value).label == "7"
    user.click_widget(tab.page.probe.clear_button, 5, 5)
    assert not any(bar.value for bar in get_chart(tab, "responses").bars)
    user.click_widget(tab.model_panel.add, 5, 5)
    assert "draw something first" in user.pop_error_message()


def test_cancel_restores_displayed_state(user):
    tab = open_tab(user, world="letters", page="similarity")
    before = tab.state
    user.session.map_requested.emit(DIGITS)
    user.window.progress_indicator.cancel_tasks()
    user.wait_until_idle()
    assert tab.state == tab.controller.result.state == before


def test_cancel_hides_map_of_previous_library(user):
    tab = open_tab(user, page="map")
    user.window.show_tab("Draw")
    user.trigger_menu_item("Capitals")
    user.window.show_tab("Shape space")
    user.window.progress_indicator.cancel_tasks()
    user.wait_until_idle()
    assert not tab.page.isVisible()
    tab.page_bar.setCurrentIndex(0)
    user.wait_until_idle()
    assert tab.page.isVisible()
    assert tab.controller.result.fitted.key.source == user.session.scene.shelf


def test_dragged_point_and_new_seed_rerun_figure_3(user):
    tab = open_tab(user, page="recover")
    assert get_chart(tab, "fit").rows[-2][:3] == ["The paper's model", "", "0.98"]
    first = get_chart(tab, "chorus").marks[2].points
    user.press_keys("F6")
    assert not np.allclose(get_chart(tab, "chorus").marks[2].points, first)
    editor = tab.page.editor
    drag_mouse(user, editor, *editor.map_to_pixels(np.array([(0, 0), (0.7, 0.6)])))
    assert get_chart(tab, "chorus").marks[1].points[-1] == pytest.approx((0.7, 0.6), abs=0.01)
    assert not any("paper" in row[0] for row in get_chart(tab, "fit").rows), (
        "its figures are a cross's"
    )


def test_map_export_includes_all_responses(user, tmp_path):
    tab = map_sample_set(user)
    user.trigger_menu_item("The shape space…")
    dialog = user.window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "out.npz"))
    dialog.close()
    user.wait_until_idle()
    saved, space_map = np.load(tmp_path / "out.npz"), tab.controller.result.fitted.map
    assert np.array_equal(np.c_[saved["x"], saved["y"]], space_map.points)
    assert list(saved["label"]) == list(FEW.labels)
    assert np.mean(saved["labels"][saved["response"].argmax(axis=1)] == FEW.labels) > 0.9
    user.trigger_menu_item("Inverse page")
    user.trigger_menu_item("The shape space…")
    assert "no map to export" in user.pop_error_message()


def test_neighbouring_labels_get_different_colours():
    ring = np.exp(2j * np.pi * np.array([0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11]) / 12)
    colours = assign_color_indices(np.c_[ring.real, ring.imag], 6)[np.argsort(np.angle(ring))]
    assert (colours != np.roll(colours, 1)).all()


def test_duplicate_glyphs_each_have_thumbnail(user):
    user.session.map_requested.emit(select_glyphs(FEW, [0] * 8 + [30] * 8 + [60, 90]))
    user.wait_until_idle()
    user.window.grab()
    assert len(get_thumbnail_rects(user.window.tab_stack.currentWidget().page.map.view)) == 18


def test_hidden_map_releases_previous_domain(user):
    tab = map_sample_set(user)
    view = tab.page.map.view
    open_tab(user, world="animals", page="inverse")
    assert not view.plot.chart.marks
    open_tab(user, world="animals", page="map")
    assert view.plot.chart.marks[-1].points is tab.controller.result.fitted.map.points
