from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from contourmap.core.experiments.shape_space.state import (
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.viewer.app.main_window import MainWindow
from contourmap.viewer.model.lesson_format import load_lesson
from tests.support.driver import (
    CAPITAL_A_STROKES,
    CAPITAL_L_STROKES,
    SEVEN_STROKES,
    SimulatedUser,
    run_event_loop,
)

HEADER = 'version = 1\ntitle = "Mine"\n'


def open_lesson_text(user, path, text):
    path.write_text(HEADER + text, "utf-8")
    user.window.opener.open_paths(str(path))
    user.wait_until_idle()


def get_chart_titles(lessons):
    return [chart.title for chart in lessons.controller.figure.panel.charts.charts]


def test_leave_lesson_restores_drawing_library_history_and_tabs(user, lessons):
    window, session = user.window, user.session
    user.draw_strokes(SEVEN_STROKES)
    session.edit_library(lambda shelf: shelf.teach(session.snapshot.ink, "mine"))
    user.draw_strokes(CAPITAL_L_STROKES)
    user_scene, mine = session.scene, ShapeSpaceState(page=ShapeSpacePage.TUNING, seed=4)
    window.get_tab("Shape space").controller.set_state(mine)
    user.press_keys("F4")
    user.draw_strokes(CAPITAL_A_STROKES)
    lessons.controller.show_step("cross", -1)
    user.wait_until_idle()
    assert session.user_scene == user_scene != session.scene
    user.trigger_menu_item("Leave the lesson")
    assert session.scene == user_scene
    assert "mine" in user.analysis.recognizer.labels
    assert [shelf.name for shelf in session.libraries] == [user_scene.shelf.name]
    assert window.get_tab("Shape space").state == mine
    assert window.draw.code_panel.isVisible()
    assert not lessons.controller.panel.isVisible()
    user.trigger_menu_item("Undo")
    assert len(session.scene.drawing.strokes) == len(SEVEN_STROKES)
    user.press_keys("PgDown")
    assert not session.has_temporary_scene


def test_replay_in_lesson_preserves_user_scene(user, lessons):
    user.draw_strokes(SEVEN_STROKES)
    user_scene = user.session.scene
    user.trigger_menu_item("Replay the drawing")
    lessons.controller.show_step("comparing")
    user.trigger_menu_item("Replay the drawing")
    lessons.controller.move_by(1)
    user.trigger_menu_item("Replay the drawing")
    lessons.controller.move_by(-1)
    user.trigger_menu_item("Replay the drawing")
    lessons.controller.leave_lesson()
    run_event_loop(0.1)
    user.wait_until_idle()
    assert user.session.scene == user_scene


def test_rapid_navigation_shows_last_requested_step(user, lessons):
    lessons.start_lesson("memory")
    for by in (1, 1, 1, -1, -1):
        lessons.controller.move_by(by)
    user.wait_until_idle()
    assert (lessons.controller.name, lessons.controller.step_index) == ("memory", 1)
    assert get_chart_titles(lessons) == ["After read 4, it says 4"]


def test_drawing_updates_figure_but_not_text(user, lessons):
    lessons.controller.show_step("various-as", 2)
    user.wait_until_idle()
    step_text = lessons.controller.panel.text_view.toPlainText()
    user.draw_strokes(CAPITAL_L_STROKES)
    assert get_chart_titles(lessons)[0] == "Contour map says L"
    assert lessons.controller.panel.text_view.toPlainText() == step_text
    user.trigger_menu_item("Start the step again")
    assert get_chart_titles(lessons)[0] == "Contour map says A"


def test_tile_opens_on_canvas_by_mouse_or_keyboard(user, lessons):
    user.press_keys("F4")
    panel = lessons.controller.figure.panel
    panel.grab()
    box, tile = panel.charts.tiles[3]
    user.click_widget(panel.charts, box.center().x(), box.center().y())
    assert user.session.scene.drawing.image.name == tile.name == "dotted"
    QTest.keyClick(panel.glyph_combo, Qt.Key.Key_Down)
    assert user.session.scene.drawing.image.name == "hollow"


def test_open_glyph_set_uses_valid_set_and_reports_invalid_one(user, lessons, tmp_path):
    bars = np.zeros((40, 12, 12), np.uint8)
    bars[:20, 2:10, 5], bars[20:, 5, 2:10] = 255, 255
    np.savez(tmp_path / "bars.npz", images=bars, labels=["up"] * 20 + ["flat"] * 20)
    np.savez(tmp_path / "few.npz", images=bars[:3], labels=["up"] * 3)
    lessons.controller.show_step("memory", -1)
    user.wait_until_idle()
    lessons.controller.figure.open_glyph_set(str(tmp_path / "few.npz"))
    assert "20 or more labelled" in user.pop_error_message()
    lessons.controller.figure.open_glyph_set(str(tmp_path / "bars.npz"))
    user.wait_until_idle()
    glyphs, errors = lessons.controller.figure.panel.charts.charts
    assert "bars" in glyphs.title
    assert errors.caption.startswith("20 stored")


def test_answers_are_hidden_by_default(user, lessons):
    user.trigger_menu_item("Worksheet")
    assert "Answer" not in lessons.controller.panel.text_view.toPlainText()
    user.trigger_menu_item("Show answers")
    assert "Answer −" in lessons.controller.panel.text_view.toPlainText()


def test_markup_is_shown_literally(user, lessons, tmp_path):
    text = '<img src="a.png"><b>{0.__class__} {x} &amp;</b>'
    open_lesson_text(
        user, tmp_path / "A.TOML", f"[[step]]\ntitle = '<i>'\ntext = '{text}'\ntry = '{text}'"
    )
    shown = lessons.controller.panel.text_view.toPlainText()
    assert shown.startswith("<i>")
    assert shown.count(text) == 2


def test_failed_claim_is_displayed(user, lessons, tmp_path):
    open_lesson_text(
        user, tmp_path / "a.toml", '[[step]]\ntitle = "x"\nclaims = ["doubling.plain > 0.5"]'
    )
    assert (
        "doesn't hold here: doubling.plain > 0.5"
        in lessons.controller.panel.text_view.toPlainText()
    )


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("", "no [[step]]"), ('[[step]]\ntitle = "x"\ntab = "Drew"', "a.toml: step 1.tab is 'Drew'")],
)
def test_invalid_file_leaves_scene_unchanged(user, lessons, tmp_path, text, expected_message):
    open_lesson_text(user, tmp_path / "a.toml", text)
    assert expected_message in user.pop_error_message()
    assert not user.session.has_temporary_scene


def test_add_scene_round_trips_each_tab_and_preserves_edits(user, lessons, tmp_path):
    path, window, session = tmp_path / "class.toml", user.window, user.session

    def add():
        lessons.add_scene(str(path))
        user.wait_until_idle()

    user.draw_strokes(SEVEN_STROKES)
    session.set_scene(replace(session.scene, pin=(0.4, 0.5)))
    drawn_scene = session.scene
    add()
    edited = path.read_text("utf-8").replace('text = ""', 'text = "Ωmega"  # mine') + "# the end"
    path.write_bytes(before := edited.replace("\n", "\r\n").encode("utf-8-sig"))
    state = ShapeSpaceState(page=ShapeSpacePage.SIMILARITY, world=DomainKind.ANIMALS, fog=0.5)
    window.show_tab("Shape space")
    window.get_tab("Shape space").controller.set_state(state)
    add()
    window.show_tab("Explore")
    window.get_tab("Explore").loader.open_glyphs(
        GlyphSet("eye", [255 * np.eye(9, dtype=np.uint8)] * 2, "ab")
    )
    add()
    lessons.controller.show_step("gravity", 2)
    user.wait_until_idle()
    lessons.controller.figure.panel.controls["apart"].slider.setValue(18)
    add()
    user.trigger_menu_item("Leave the lesson")
    assert path.read_bytes().startswith(before)
    assert len(load_lesson(path).steps) == 4

    window.opener.open_paths(str(path))
    user.wait_until_idle()
    assert lessons.controller.evaluation.text == "Ωmega"
    assert window.draw.visible_panel_ids == {"canvas", "inspector"}
    assert replace(session.scene, drawing=drawn_scene.drawing) == drawn_scene
    replayed_points, original_points = (
        scene.drawing.strokes[0].points for scene in (session.scene, drawn_scene)
    )
    assert replayed_points == original_points
    user.press_keys("N")
    assert window.get_tab("Shape space").isVisible()
    assert window.get_tab("Shape space").state == state
    user.press_keys("N")
    assert list(window.get_tab("Explore").model.collection.glyphs.labels) == ["a", "b"]
    user.press_keys("N")
    assert get_chart_titles(lessons)[1] == "Angles doubled: strength 0.00"


@pytest.mark.parametrize(
    "text", ["[project]\nname = 'x'", HEADER + "step = []", HEADER + "[[step]"]
)
def test_add_scene_leaves_invalid_file_unchanged(user, lessons, tmp_path, text):
    (path := tmp_path / "other.toml").write_text(text)
    lessons.add_scene(str(path))
    assert "other.toml" in user.pop_error_message()
    assert path.read_text() == text


def draw_strokes(user, strokes):
    user.draw_strokes(strokes)
    return user.session.scene.drawing


def test_step_keeps_drawing_through_navigation_and_undo(user, lessons):
    user.trigger_menu_item("Worksheet")
    first_drawing = draw_strokes(user, SEVEN_STROKES)
    user.trigger_menu_item("Next step")
    second_drawing = draw_strokes(user, CAPITAL_L_STROKES)
    user.trigger_menu_item("Replay the drawing")
    user.trigger_menu_item("Previous step")
    assert user.session.scene.drawing == first_drawing
    user.trigger_menu_item("Next step")
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing == second_drawing
    user.trigger_menu_item("Leave the lesson")
    user.trigger_menu_item("Worksheet")
    assert user.session.scene.drawing == first_drawing


def test_restart_step_is_undoable(user, lessons):
    user.trigger_menu_item("Worksheet")
    initial_drawing = user.session.scene.drawing
    drawing = draw_strokes(user, SEVEN_STROKES)
    user.trigger_menu_item("Start the step again")
    assert user.session.scene.drawing == initial_drawing
    assert not user.session.lesson_drawings
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing == drawing


def test_lesson_files_of_one_name_keep_separate_drawings(user, lessons, tmp_path):
    paths = [tmp_path / directory / "worksheet.toml" for directory in "ab"]
    drawings = []
    for path, strokes in zip(paths, (SEVEN_STROKES, CAPITAL_L_STROKES), strict=True):
        path.parent.mkdir()
        path.write_text('version = 1\ntitle = "Mine"\n[[step]]\ntitle = "Draw"')
        lessons.controller.open_lesson(path)
        user.wait_until_idle()
        assert not user.session.scene.drawing.strokes
        drawings.append(draw_strokes(user, strokes))
    lessons.controller.open_lesson(paths[0])
    user.wait_until_idle()
    assert user.session.scene.drawing == drawings[0]


def test_autosave_restores_step_drawings(qapp):
    with SimulatedUser() as user:
        own_drawing = draw_strokes(user, CAPITAL_L_STROKES)
        user.trigger_menu_item("Worksheet")
        step_drawing = draw_strokes(user, SEVEN_STROKES)
    with SimulatedUser() as user:
        assert user.session.scene.drawing == own_drawing
        user.trigger_menu_item("Worksheet")
        assert user.session.scene.drawing == step_drawing
    window = MainWindow()
    window.lessons.start_lesson("worksheet")  # before the autosave is restored
    window.session.start_computing()
    window.close()
    assert window.session.scene.drawing == step_drawing
    window.deleteLater()
