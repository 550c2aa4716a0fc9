from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QFontMetricsF
from PyQt6.QtTest import QTest

from contourmap.core.contour.sensors import format_code
from contourmap.core.glyphs.drawing import find_grid_cell
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Model
from contourmap.viewer.features.inspector.descriptions import describe_parts
from contourmap.viewer.features.inspector.layout import compute_part_layouts
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.rendering.canvas import compute_sample_positions
from contourmap.viewer.rendering.text import get_font, measure_text_width
from tests.support.driver import LEFT_BUTTON, NO_BUTTON, SEVEN_STROKES, wait_until
from tests.support.fonts import application_font  # noqa: F401
from tests.support.reference_field import compute_reference_field, make_blob_mask


def get_inspector(user):
    return user.window.draw.panels_by_id["inspector"]


@pytest.fixture
def _small_library(user):
    """Select a library of two glyphs, which builds quickly under any settings."""
    glyphs = GlyphSet("two", [make_blob_mask(seed) * np.uint8(255) for seed in (1, 2)], ["a", "b"])
    user.session.set_scene(replace(user.session.scene, shelf=Shelf("two", glyphs)))
    user.wait_until_idle()


def get_visible_panel_ids(user):
    return {name for name, panel in user.window.draw.panels_by_id.items() if panel.isVisible()}


def test_panels_are_shown_by_name(user):
    for names in ({"canvas", "code"}, {"table"}, {"canvas", "chorus", "inspector"}):
        user.window.draw.show_panels(names)
        user.wait_until_idle()
        assert get_visible_panel_ids(user) == names
        panels = [user.window.draw.panels_by_id[name] for name in names]
        area = sum(panel.width() * panel.height() for panel in panels)
        assert area > 0.97 * user.window.draw.width() * user.window.draw.height()
    assert "Press I" in get_inspector(user).view.note
    user.window.draw.show_panels(None)
    assert get_visible_panel_ids(user) == {"canvas", "code", "table", "chorus"}


def test_mouse_and_keys_move_the_pin_without_drawing(user):
    drawing = user.session.scene.drawing
    user.press_keys("I")
    assert get_visible_panel_ids(user) == {"canvas", "inspector"}
    user.draw_strokes([[(0.3, 0.3), (0.4, 0.5), (0.5, 0.45)]])
    assert user.session.scene.pin == pytest.approx((0.5, 0.45))
    row, column = get_inspector(user).probe.inspection.pixel
    user.press_keys("Shift+Left")
    QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Down)
    user.wait_until_idle()
    assert get_inspector(user).probe.inspection.pixel == (row + 1, column - 1)
    assert user.session.scene.drawing is drawing
    assert not user.session.history.can_undo
    user.press_keys("P")
    user.draw_strokes(SEVEN_STROKES)
    assert user.analysis.label == "7"
    assert "inspector" in get_visible_panel_ids(user)
    user.press_keys("I")
    assert user.session.scene.pin is None
    assert "code" in get_visible_panel_ids(user)


def test_the_middle_button_and_ctrl_pin_even_outside_the_frame(user):
    user.draw_strokes([[(0.03, 0.04)]], Qt.MouseButton.MiddleButton)
    inspection = get_inspector(user).probe.inspection
    assert max(inspection.pixel) < 0
    assert "outside" in get_inspector(user).caption_label.text()
    expected = compute_reference_field(
        np.pad(user.analysis.glyph.pixels, 30), *np.add(inspection.pixel, 30)
    )
    assert inspection.doubled_vector == pytest.approx(expected, abs=1e-3)
    user.press_keys("I")
    position = user.map_to_canvas((0.5, 0.5)).toPoint()
    QTest.mouseClick(user.canvas, LEFT_BUTTON, Qt.KeyboardModifier.ControlModifier, position)
    assert user.session.scene.pin == pytest.approx((0.5, 0.5), abs=0.01)
    assert user.session.scene.drawing.is_example


@pytest.mark.usefixtures("_small_library")
def test_inspection_at_a_sample_matches_its_codeword(user):
    user.trigger_menu_item("Paper 7 × 5")
    user.press_keys("I")
    glyph = user.analysis.glyph
    positions, _, _ = compute_sample_positions(user.canvas.drawing_rect, glyph)
    for position, pixel, codeword in zip(
        positions, glyph.sensors.sample_positions, glyph.code.reshape(-1, 3), strict=True
    ):
        user.draw_strokes([[user.canvas.map_to_drawing(QPointF(*position))]])
        inspection = get_inspector(user).probe.inspection
        assert inspection.pixel == tuple(pixel)
        assert format_code(inspection.word) == format_code(codeword)
    assert "just this way. The sample at this pixel" in get_inspector(user).view.note


@pytest.mark.usefixtures("_small_library")
def test_in_pixel_mode_the_pin_is_on_the_pixel_under_it(user):
    user.press_keys("X")
    user.draw_strokes([[(0.69, 0.4)]], Qt.MouseButton.MiddleButton)
    inspection = get_inspector(user).probe.inspection
    assert inspection.pixel[::-1] == find_grid_cell((0.69, 0.4), (21, 15)) == (11, 8)
    assert inspection.on_ink
    assert format_code(inspection.word) == "-+-"
    assert (
        describe_parts(inspection, user.analysis.glyph, None)[InspectorPart.SENSE]
        .lines[0][0]
        .endswith("= 90°")
    )


@pytest.mark.usefixtures("_small_library")
def test_sliders_update_the_inspection_and_the_note(user):
    user.press_keys("I")
    inspector = get_inspector(user)
    assert "averages z" in inspector.view.note
    assert "4 sensors" in inspector.view.note
    scene, before = user.session.scene, inspector.probe.inspection.pull.effective_radius
    QTest.keyClick(inspector.sliders["power"].slider, Qt.Key.Key_End)
    assert user.session.cached_recognizer is None
    wait_until(lambda: user.session.snapshot.scene == user.session.scene)
    assert inspector.probe.inspection.pull.effective_radius < before
    assert "−12" in inspector.weight_label.text()
    user.session.set_scene(
        scene.with_encoding(replace(scene.settings.encoding, model=Model.BITMAP))
    )
    user.wait_until_idle()
    assert "Bitmap" in inspector.view.note


def test_clicking_the_hovered_pixel_moves_the_pin(user):
    user.press_keys("I")
    view = get_inspector(user).view
    row, column = get_inspector(user).probe.inspection.pixel
    position = compute_part_layouts(view.compute_rects()[0])[1][1].diagram.center() + QPointF(40, 0)
    user.send_mouse_event(view, QEvent.Type.MouseMove, position, NO_BUTTON, NO_BUTTON)
    hovered_pixel = view.hovered_pixel
    assert hovered_pixel[0] == row
    assert hovered_pixel[1] > column
    user.click_widget(view, position.x(), position.y())
    assert get_inspector(user).probe.inspection.pixel == hovered_pixel


def test_clear_restores_the_pen_tool(user):
    user.press_keys("I")
    user.trigger_menu_item("Clear")
    assert "Draw something" in get_inspector(user).view.note
    user.draw_strokes(SEVEN_STROKES)
    assert user.analysis.label == "7"
    assert get_inspector(user).probe.inspection


@pytest.mark.usefixtures("application_font")
@pytest.mark.parametrize("size", [(665, 500), (440, 480), (1240, 520), (1240, 260), (1000, 800)])
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_part_layouts_do_not_overlap(qapp, size, count):
    box = QRectF(0, 0, *size)
    unit, cells = compute_part_layouts(box, count)
    parts = [part for cell in cells for part in (cell.title, cell.diagram)]
    width = measure_text_width("z = 0.88 ∠ 288°", 13 * unit, bold=True)
    parts += [
        QRectF(position.x(), position.y(), width, 50 * unit)
        for cell in cells
        for position in cell.groups
    ]
    parts = [part.adjusted(0.5, 0.5, -0.5, -0.5) for part in parts]
    for index, part in enumerate(parts):
        assert box.contains(part)
        assert not any(part.intersects(other) for other in parts[:index])


def test_moving_the_pin_reuses_the_analysis(user):
    user.press_keys("I")
    before = user.session.snapshot
    user.press_keys("Shift+Left")
    assert user.session.snapshot.scene == user.session.scene != before.scene
    assert user.analysis is before.analysis


@pytest.mark.usefixtures("application_font")
def test_note_reports_fading_and_fits_its_rect(user):
    user.draw_strokes(SEVEN_STROKES)
    user.press_keys("I")
    probe, view = get_inspector(user).probe, get_inspector(user).view
    probe.pin_pixel((20, 2))
    user.wait_until_idle()
    inspection = probe.inspection
    assert inspection.is_defined
    assert f"strength falls to {inspection.faded_strength:.2f} < 0.25" in view.note
    assert inspection.contrast_fraction < 0.001
    assert "the ink has under 12% of the weight: here it has under 0.1%" in view.note
    assert view.note.endswith("holds 0000")
    box = view.compute_rects()[1]
    text_rect = QFontMetricsF(get_font(12)).boundingRect(box, Qt.TextFlag.TextWordWrap, view.note)
    assert text_rect.height() <= box.height()


@pytest.mark.usefixtures("application_font")
def test_note_rect_fits_the_note_at_any_width(user):
    user.press_keys("I")
    view = get_inspector(user).view
    for width in range(320, 1240, 23):
        view.resize(width, 500)
        parts_rect, note_rect = view.compute_rects()
        metrics = QFontMetricsF(get_font(12))
        text_rect = metrics.boundingRect(note_rect, Qt.TextFlag.TextWordWrap, view.note)
        assert text_rect.height() <= note_rect.height() + 1e-9
        assert parts_rect.bottom() < note_rect.top()


def test_sense_part_arrives_at_the_trits_of_the_tuned_code(user):
    user.press_keys("I")
    probe, glyph = get_inspector(user).probe, user.analysis.glyph
    for index in np.flatnonzero(glyph.codewords.any(axis=1))[::20]:
        probe.pin_pixel(tuple(glyph.sensors.sample_positions[index]))
        user.wait_until_idle()
        text, _ = describe_parts(probe.inspection, glyph, None)[InspectorPart.SENSE].lines[-1]
        assert text.replace("−", "-") == f"trits: {format_code(glyph.codewords[index])}"
