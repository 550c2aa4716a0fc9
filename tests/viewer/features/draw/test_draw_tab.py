from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import (
    QColor,
    QDropEvent,
    QGuiApplication,
    QImage,
    QInputDevice,
    QPointingDevice,
    QTabletEvent,
)

from contourmap.core import Model, Recognition, Settings, encode
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import PAPER_SETTINGS, Framing
from contourmap.viewer.model.snapshot import SnapshotBuilder
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME
from contourmap.viewer.rendering.canvas import compute_sample_positions
from contourmap.viewer.rendering.code_tiles import compute_tile_centers
from contourmap.viewer.widgets import canvas
from tests.support.driver import (
    CAPITAL_A_STROKES,
    CAPITAL_L_STROKES,
    LEFT_BUTTON,
    NO_BUTTON,
    RIGHT_BUTTON,
    SEVEN_STROKES,
    run_event_loop,
)


def get_normal_digit(label):
    glyphs = load_builtin_glyphs("digits")
    return glyphs.inks[glyphs.labels.index(label)]


@pytest.fixture
def small_library_user(user):
    """The simulated user, with a library of three glyphs that rebuilds quickly."""
    glyphs = GlyphSet("three", [get_normal_digit(label) for label in "147"], list("147"))
    user.session.set_scene(replace(user.session.scene, shelf=Shelf("three", glyphs)))
    user.wait_until_idle()
    return user


@pytest.fixture
def five_path(tmp_path):
    Image.fromarray(255 - get_normal_digit("5")).resize((200, 200)).save(tmp_path / "five.png")
    return tmp_path / "five.png"


def measure_darkness(user, point):
    position = user.map_to_canvas(point).toPoint()
    return 1 - user.canvas.grab().toImage().pixelColor(position).lightnessF()


def test_first_stroke_replaces_the_example(user):
    assert user.window.draw.distance_panel.prediction_label.accessibleName() == "Reads as 4"
    user.draw_strokes(SEVEN_STROKES)
    assert user.window.draw.distance_panel.prediction_label.accessibleName() == "Reads as 7"
    assert len(user.session.scene.drawing.strokes) == 1


@pytest.mark.parametrize(("width", "is_overlapping"), [(1024, True), (1280, False)])
def test_settings_never_widen_the_window(user, width, is_overlapping):
    window = user.window
    window.resize(width, 700)
    user.trigger_menu_item("Settings")
    panel = window.settings_panel.geometry()
    assert (window.width(), panel.width()) == (width, 250)
    assert window.rect().contains(panel)
    assert panel.intersects(window.tab_stack.geometry()) == is_overlapping
    assert window.settings_panel.isAncestorOf(window.centralWidget().childAt(panel.center()))


def test_comparison_reports_an_augmented_view(small_library_user):
    small_library_user.session.replace_drawing(
        Drawing(image=LoadedImage("seven", get_normal_digit("7")))
    )
    small_library_user.wait_until_idle()
    assert not small_library_user.session.snapshot.comparison.is_augmented
    small_library_user.trigger_menu_item("Clear")
    small_library_user.draw_strokes(CAPITAL_A_STROKES)
    assert small_library_user.session.snapshot.comparison.is_augmented


def test_shortcuts_are_unique(user):
    keys = [key.toString() for action in user.window.actions() for key in action.shortcuts()]
    assert [key for key in keys if keys.count(key) > 1] == []


def test_ink_is_painted_before_any_analysis_arrives(user):
    before = user.session.snapshot
    user.press_pen((0.1, 0.1))
    user.move_pen((0.3, 0.1))
    assert measure_darkness(user, (0.2, 0.1)) > 0.8
    assert user.session.snapshot is before


def grab_from_screen(user, widget):
    """Return the backing store's pixels for `widget`. `grab` would repaint it."""
    corner = widget.mapTo(user.window, widget.rect().topLeft())
    displayed = user.window.screen().grabWindow(user.window.winId())
    return displayed.copy(widget.rect().translated(corner)).toImage()


def test_canvas_paints_ink_while_a_snapshot_is_blocked(user, monkeypatch):
    release, build_snapshot = Event(), SnapshotBuilder.build_snapshot
    monkeypatch.setattr(
        SnapshotBuilder,
        "build_snapshot",
        lambda *arguments: release.wait(10) and build_snapshot(*arguments),
    )
    before = user.session.snapshot
    user.press_pen((0.1, 0.1))
    for x in (0.2, 0.3, 0.4):
        run_event_loop(0.05)
        user.move_pen((x, 0.1))
    run_event_loop(0.1)
    displayed, unchanged = grab_from_screen(user, user.canvas), user.session.snapshot is before
    release.set()
    assert unchanged
    for x in (0.1, 0.25, 0.4):
        assert displayed.pixelColor(user.map_to_canvas((x, 0.1)).toPoint()).lightnessF() < 0.2


@pytest.mark.parametrize("button", [LEFT_BUTTON, RIGHT_BUTTON])
def test_canvas_repaints_only_new_ink_before_the_snapshot(user, monkeypatch, button):
    user.draw_strokes([[(0.2, 0.5), (0.8, 0.5)]])
    user.press_pen((0.5, 0.2), button)
    user.wait_until_idle()
    release, build_snapshot, painted_layers = Event(), SnapshotBuilder.build_snapshot, []
    with monkeypatch.context() as patch:
        patch.setattr(
            SnapshotBuilder,
            "build_snapshot",
            lambda *arguments: release.wait(10) and build_snapshot(*arguments),
        )
        patch.setattr(user.canvas, "_paint_under_ink", painted_layers.append)
        user.move_pen((0.5, 0.8), button)
        run_event_loop(0.05)
        displayed = grab_from_screen(user, user.canvas)
    release.set()
    has_ink = [
        displayed.pixelColor(user.map_to_canvas(point).toPoint()).lightnessF() < 0.2
        for point in ((0.5, 0.3), (0.5, 0.5), (0.3, 0.5))
    ]
    assert (has_ink, painted_layers) == ([button == LEFT_BUTTON, button == LEFT_BUTTON, True], [])
    user.wait_until_idle()
    displayed = grab_from_screen(user, user.canvas)
    user.canvas.repaint()
    assert displayed == grab_from_screen(user, user.canvas)


@pytest.mark.parametrize("size", [(1280, 720), (1901, 1003)])
def test_partial_repaints_match_a_full_repaint(user, size):
    user.window.resize(*size)
    draw, points = user.window.draw, np.random.default_rng(1).uniform(0.1, 0.9, (12, 2))
    user.press_pen(points[0])
    for index, point in enumerate(points[1:]):
        user.move_pen(point)
        if index == 6:
            user.session.select_label("7")
        user.wait_until_idle()
        for panel in (draw.code_panel.stage_view, draw.chorus_panel.view):
            displayed = grab_from_screen(user, panel)
            assert displayed == panel.grab().toImage().convertToFormat(displayed.format())


def test_map_repaints_on_selection_zoom_and_theme(user):
    view = user.window.draw.chorus_panel.view
    images = [view.grab().toImage()]
    for change in (
        lambda: user.session.select_label("7"),
        lambda: view.plot.view_box.scaleBy((2, 2)),
        lambda: user.session.set_theme(DARK_THEME),
    ):
        change()
        user.wait_until_idle()
        images.append(view.grab().toImage())
        assert images[-1] != images[-2]


def test_live_widgets_use_the_panel_color_in_both_themes(user):
    draw = user.window.draw
    for theme in (DARK_THEME, LIGHT_THEME):
        user.session.set_theme(theme)
        user.trigger_menu_item("Clear")
        for panel in (
            draw.code_panel.stage_view,
            draw.distance_panel.table,
            draw.distance_panel.prediction_label,
            draw.chorus_panel.view,
        ):
            assert grab_from_screen(user, panel).pixelColor(1, 1) == QColor(theme.panel)


def test_stroke_keeps_row_order_and_extends_the_trail(user):
    table = user.window.draw.distance_panel.table
    first, *rest = SEVEN_STROKES[0]
    user.press_pen(first)
    orders = []
    for point in rest:
        user.move_pen(point)
        user.wait_until_idle()
        orders.append(list(table.table_model.class_order))
    assert all(order == orders[0] for order in orders)
    assert len(user.window.draw.chorus_panel.trail) == len(rest)
    user.release_pen(rest[-1])
    assert user.analysis.recognizer.labels[table.table_model.class_order[0]] == "7"


def test_empty_canvas_and_dot_have_no_prediction(user):
    user.press_keys("Del")
    assert user.analysis is None
    user.draw_strokes([[(0.5, 0.5)]])
    assert user.session.snapshot.ink.any()
    assert user.analysis is None
    assert user.window.draw.distance_panel.prediction_label.accessibleName() == ""


def test_isolated_dot_does_not_change_the_prediction(user):
    user.draw_strokes([0.45 * np.array(SEVEN_STROKES[0]), [(0.8, 0.85)]])
    assert (user.analysis.label, user.analysis.mode) == ("7", PreprocessingMode.TRIMMED)


def test_a_glyph_smaller_than_a_few_pen_widths_is_still_read(user):
    three = [(0, 0.1), (0.4, 0), (0.65, 0.2), (0.3, 0.48), (0.7, 0.75), (0.4, 1), (0, 0.9)]
    user.draw_strokes([0.9 + 0.06 * np.array(three)])
    assert user.analysis.label == "3"


def test_a_slanted_line_is_one_pixel_wide_in_pixel_mode(user):
    user.press_keys("X")
    user.draw_strokes([np.linspace((0.7, 0.12), (0.26, 0.74), 200)])
    assert np.count_nonzero(user.session.snapshot.ink, axis=1).max() == 1


def test_undo_redo_and_clear(user):
    user.draw_strokes(SEVEN_STROKES)
    code = user.analysis.glyph.code
    user.draw_strokes(CAPITAL_L_STROKES)
    user.press_keys("Del")
    user.press_keys("Ctrl+Z")
    user.press_keys("Ctrl+Z")
    np.testing.assert_array_equal(user.analysis.glyph.code, code)
    user.trigger_menu_item("Redo")
    assert len(user.session.scene.drawing.strokes) == 2


def test_undo_in_mid_stroke_ends_the_stroke(user):
    user.press_keys("Del")
    user.press_pen((0.2, 0.2))
    user.move_pen((0.5, 0.5))
    user.trigger_menu_item("Undo")
    user.move_pen((0.6, 0.6))
    user.release_pen((0.7, 0.7))
    assert user.session.scene.drawing == Drawing()


@pytest.mark.parametrize("input_method", ["key", "right button", "stylus"])
def test_erasing(user, input_method):
    user.draw_strokes(CAPITAL_L_STROKES)
    if input_method == "key":
        user.press_keys("E")
    if input_method == "stylus":
        kind, end = QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Eraser
        device = QPointingDevice("pen", 1, kind, end, QInputDevice.Capability.Position, 1, 1)
        position, event_arguments = (
            QPointF(9, 9),
            (1, 0, 0, 0, 0, 0, Qt.KeyboardModifier.NoModifier, LEFT_BUTTON, LEFT_BUTTON),
        )
        user.app.sendEvent(
            user.canvas,
            QTabletEvent(QEvent.Type.TabletPress, device, position, position, *event_arguments),
        )
    user.draw_strokes(
        [[(0.2, 0.5), (0.5, 0.5)]], RIGHT_BUTTON if input_method == "right button" else LEFT_BUTTON
    )
    user.press_keys("G")
    ink = user.session.snapshot.ink
    assert not ink[len(ink) // 2].any()
    assert measure_darkness(user, (0.35, 0.5)) < 0.5 < measure_darkness(user, (0.35, 0.3))


def test_pixel_mode_encodes_exactly_what_is_drawn(small_library_user):
    small_library_user.press_keys("X")
    small_library_user.draw_strokes([[(0.5, 2.5 / 21), (0.5, 17.5 / 21)]])
    expected = np.zeros((21, 15), np.uint8)
    expected[2:18, 7] = 255
    np.testing.assert_array_equal(small_library_user.session.snapshot.ink, expected)
    np.testing.assert_array_equal(
        small_library_user.analysis.glyph.code, encode(expected, "paper-7x5", False)
    )
    small_library_user.press_keys("Ctrl+C")
    assert QGuiApplication.clipboard().text().splitlines()[3] == "-+- -+- -+- -+- -+-"
    small_library_user.press_keys("X")
    assert small_library_user.session.scene.settings == Settings()


def test_each_overlay_can_be_switched_off(user):
    images = [user.canvas.grab().toImage()]
    for key in "LCG":
        user.press_keys(key)
        images.append(user.canvas.grab().toImage())
        assert images[-1] != images[-2]
    assert images[-1].pixelColor(user.map_to_canvas((0.5, 0.45)).toPoint()) == QColor("#fcfbf7")


def test_hovered_sample_is_shared_by_canvas_and_code(user):
    glyph, stage_view = user.analysis.glyph, user.window.draw.code_panel.stage_view
    before = stage_view.grab().toImage()
    positions, _, _ = compute_sample_positions(user.canvas.drawing_rect, glyph)
    user.send_mouse_event(user.canvas, QEvent.Type.MouseMove, QPointF(*positions[40]), NO_BUTTON)
    assert user.session.hovered_sample_index == 40
    assert stage_view.grab().toImage() != before
    center = compute_tile_centers(stage_view.code_layout.thumbnails[Stage.SAMPLES], glyph.sensors)[
        77
    ]
    user.send_mouse_event(stage_view, QEvent.Type.MouseMove, QPointF(*center), NO_BUTTON)
    assert user.session.hovered_sample_index == 77


def test_clicking_a_row_or_prototype_selects_the_comparison(user):
    table, view = user.window.draw.distance_panel.table, user.window.draw.chorus_panel.view
    user.click_widget(table.viewport(), 100, table.viewport().height() / 2)
    comparison, labels = user.session.snapshot.comparison, user.analysis.recognizer.labels
    assert comparison.label != user.analysis.label
    assert (
        comparison.sample_distances.sum() == user.analysis.distances[labels.index(comparison.label)]
    )
    np.testing.assert_array_equal(
        np.abs(comparison.get_glyph().code - user.analysis.glyph.code).sum(),
        comparison.sample_distances.sum(),
    )
    position = view.plot.map_to_pixels(user.analysis.recognizer.chorus_map.mds.points)[
        labels.index("7")
    ]
    user.click_widget(view.viewport(), *position)
    assert user.session.snapshot.comparison.label == "7"


def test_codes_under_different_settings_are_never_compared(small_library_user):
    snapshots = []
    small_library_user.session.snapshot_ready.connect(snapshots.append)
    small_library_user.trigger_menu_item("Settings")
    sliders = small_library_user.window.settings_panel.sliders
    for name, steps in (
        ("power", 10),
        ("offset", 2),
        ("rows", 5),
        ("threshold", 40),
        ("sensors", 4),
    ):
        sliders[name].slider.setValue(steps)
        run_event_loop(0.02)
    small_library_user.wait_until_idle()
    encoding = small_library_user.analysis.recognizer.codebook.encoding
    assert (encoding.power, encoding.offset, encoding.rows, encoding.threshold) == (5, 1, 5, 0.4)
    assert small_library_user.window.settings_panel.preset_combo.currentText() == "Custom"
    for snapshot in snapshots:
        assert snapshot.glyph.sensors.encoding == snapshot.scene.settings.encoding
        assert (
            not snapshot.analysis
            or snapshot.analysis.recognizer.settings == snapshot.scene.settings
        )
    small_library_user.trigger_menu_item("Paper method")
    assert small_library_user.analysis.recognizer.settings == PAPER_SETTINGS


def test_submit_task_does_not_paint_synchronously(user, monkeypatch):
    release, painted = Event(), []

    def wait_for_release(progress):
        progress(0.5)
        release.wait(10)

    user.session.tasks.create_queue().submit_task(wait_for_release, lambda _: None, "Long")
    while not user.window.progress_indicator.isVisible():
        run_event_loop(0.05)
    monkeypatch.setattr(canvas, "paint_over_ink", lambda *_: painted.append(True))
    user.canvas.update()
    user.session.tasks.create_queue().submit_task(lambda _: None, lambda _: None, "Short")
    was_painted_synchronously = bool(painted)
    release.set()
    user.wait_until_idle()
    assert (was_painted_synchronously, bool(painted)) == (False, True)


def test_repeated_cancellation_leaves_a_recognizer(user):
    user.trigger_menu_item("Paper 8 × 8")
    user.wait_until_idle()
    user.session.edit_library(lambda shelf: shelf.teach(np.eye(30), "/"))
    user.wait_until_idle()
    user.session.edit_library(lambda shelf: shelf.teach(np.eye(30)[::-1], "%"))
    for _ in range(3):
        user.window.progress_indicator.cancel_tasks()
    user.wait_until_idle()
    assert user.session.cached_recognizer


def test_cancelling_a_build_returns_to_the_last_library(user):
    user.session.set_scene(
        user.session.scene.with_encoding(replace(Settings().encoding, power=5.5))
    )
    user.window.progress_indicator.cancel_button.click()
    user.wait_until_idle()
    assert user.session.scene.settings == Settings()
    assert user.analysis.label == "4"


@pytest.mark.parametrize(
    ("model", "irregular", "recognition"),
    [
        (Model.GRAVITY, True, Recognition.MEMORY),
        (Model.FILTERS, False, Recognition.NEAREST),
        (Model.CORTEX, False, Recognition.CHORUS),
        (Model.BLURRED, False, Recognition.MEMORY),
        (Model.BITMAP, False, Recognition.NEAREST),
    ],
)
def test_every_encoder_and_classifier_predicts_and_paints(
    small_library_user, model, irregular, recognition
):
    encoding = replace(Settings().encoding, model=model, irregular=irregular)
    small_library_user.session.set_scene(
        replace(small_library_user.session.scene, settings=Settings(encoding, recognition))
    )
    small_library_user.session.set_theme(DARK_THEME)
    small_library_user.session.select_label("4")
    small_library_user.draw_strokes(SEVEN_STROKES)
    assert small_library_user.analysis.label == "7"
    assert small_library_user.window.grab().toImage().pixelColor(3, 300) == QColor(
        DARK_THEME.window
    )


def test_reading_combo_shows_and_overrides_the_reading(user):
    large = np.asarray(Image.fromarray(get_normal_digit("3")).resize((256, 256)))
    outlined = perturb_glyph(large, Perturbation.OUTLINE, 1, np.random.default_rng(0))
    user.session.replace_drawing(Drawing(image=LoadedImage("hollow", outlined)))
    user.wait_until_idle()
    analysis, combo = user.analysis, user.window.draw.code_panel.reading_combo
    assert (analysis.label, combo.currentText()) == (
        "3",
        f"Figure: {analysis.mode.caption}",
    )
    other = next(
        item
        for item in (PreprocessingMode.AS_DRAWN, PreprocessingMode.INSIDE)
        if item != analysis.mode
    )
    user.trigger_menu_item(other.caption.capitalize())
    assert user.analysis.mode is other
    assert (user.analysis.glyph.code != analysis.glyph.code).any()


def test_capital_letter_suggests_the_capitals_library(user):
    button = user.window.draw.distance_panel.suggestion_bar.library_button
    assert not button.isVisible()
    user.draw_strokes(CAPITAL_A_STROKES)
    assert button.isVisible()
    button.click()
    user.wait_until_idle()
    assert (user.analysis.label, user.analysis.familiar) == ("A", True)


def test_suggestion_keeps_the_minimum_width_within_1280(user):
    user.draw_strokes(CAPITAL_A_STROKES)
    user.trigger_menu_item("Settings")
    assert user.window.draw.distance_panel.suggestion_bar.library_button.isVisible()
    assert user.window.minimumSizeHint().width() <= 1280


def test_a_dropped_picture_is_read_and_can_be_drawn_on(user, five_path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(five_path))])
    modifiers = Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(
        QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT_BUTTON, modifiers)
    )
    user.wait_until_idle()
    assert user.analysis.label == "5"
    coverage = user.session.snapshot.ink.mean()
    user.draw_strokes([[(0.05, 0.05), (0.95, 0.05)]])
    assert 1.1 * coverage < user.session.snapshot.ink.mean() < 2 * coverage


def test_a_pasted_picture_is_read(user, five_path):
    QGuiApplication.clipboard().setImage(QImage(str(five_path)))
    user.press_keys("Ctrl+V")
    QGuiApplication.clipboard().clear()
    assert user.analysis.label == "5"


def test_unreadable_file_is_reported_and_keeps_the_drawing(user, five_path):
    user.draw_strokes(SEVEN_STROKES)
    truncated_path = five_path.with_name("<b>cut.png")
    truncated_path.write_bytes(five_path.read_bytes()[:300])
    user.window.opener.open_paths(str(truncated_path))
    assert "<b>cut.png: the file is cut short" in user.pop_error_message()
    assert user.window.error_banner.isVisible()
    assert user.analysis.label == "7"


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0.1, 0.5), (0.9, 0.5)]],
        [[(-0.5, -0.5), (0, 0), (0, 1), (1, 1), (1.5, 0)]],
        [[(x / 40, y) for x in range(41) for y in (0, 1)]],
        [[(0.5, 0.5), (0.53, 0.52)]],
        [[(0.1, 0.1)], [(0.9, 0.9)]],
    ],
    ids=["one line", "on the border", "filled", "tiny", "two dots"],
)
def test_degenerate_drawings_give_finite_results(user, strokes):
    user.canvas.pen_width = 0.1 if len(strokes[0]) > 50 else 0.01
    user.draw_strokes(strokes)
    user.window.grab()
    assert np.isfinite([*user.analysis.map_point, *user.analysis.responses]).all()


def test_fading_slider_is_enabled_only_where_fading_applies(user):
    scene, slider = (
        replace(user.session.scene, shelf=Shelf.empty()),
        user.window.settings_panel.sliders,
    )
    for changes, is_enabled in (
        ({"fading": 0}, True),
        ({"framing": Framing.SHARED}, False),
        ({"framing": Framing.KEEP_SLANT}, True),
        ({"model": Model.FILTERS}, False),
    ):
        user.session.set_scene(scene.with_encoding(replace(scene.settings.encoding, **changes)))
        assert slider["fading"].isEnabled() == is_enabled


def test_code_text_fits_at_every_window_size(user):
    user.press_keys("W")
    codeword = user.window.draw.code_panel.code_text
    for size in ((1280, 720), (1280, 698), *((1600, height) for height in range(660, 1100, 34))):
        user.window.resize(*size)
        user.wait_until_idle()
        assert not codeword.verticalScrollBar().maximum(), size
        assert not codeword.horizontalScrollBar().maximum(), size


def test_lowercase_letter_suggests_lowercase_library(user):
    button = user.window.draw.distance_panel.suggestion_bar.library_button
    arch = [(0.35, 0.6), (0.42, 0.5), (0.52, 0.46), (0.6, 0.5), (0.63, 0.6), (0.63, 0.8)]
    user.draw_strokes([[(0.35, 0.15), (0.35, 0.8)], arch])
    assert button.text() == "h? Use lowercase"
    button.click()
    user.wait_until_idle()
    assert user.analysis.label == "h"
