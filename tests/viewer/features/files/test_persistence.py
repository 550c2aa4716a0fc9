import errno
import os
from dataclasses import replace
from pathlib import Path

import pytest
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QInputDialog, QMessageBox

from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import Encoding, Framing, Settings
from contourmap.viewer.app.main_window import MainWindow
from contourmap.viewer.features.files import autosave
from contourmap.viewer.model.autosave_format import AutosaveDirectory
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from tests.support.driver import (
    CAPITAL_A_STROKES,
    CAPITAL_L_STROKES,
    SEVEN_STROKES,
    SimulatedUser,
    run_event_loop,
)
from tests.support.line_glyphs import make_line_glyph_set

SAMPLES = Path(__file__).parents[3] / "data" / "saved"
LESS = [[(0.7, 0.25), (0.3, 0.5), (0.7, 0.75)]]


@pytest.fixture(autouse=True)
def save_without_delay(monkeypatch):
    monkeypatch.setattr(autosave, "AUTOSAVE_DELAY_MS", 0)


def teach_strokes(user, strokes, label):
    user.trigger_menu_item("Clear")
    user.draw_strokes(strokes)
    user.trigger_menu_item("Teach…")
    user.window.library_feature.teach_dialog.label_edit.setText(label)
    QTest.keyClick(user.window.library_feature.teach_dialog.label_edit, Qt.Key.Key_Return)
    user.wait_until_idle()


def wait_for_autosave(user):
    run_event_loop(0.02)
    user.wait_until_idle()


def get_label_counts(user):
    return user.session.scene.shelf.counts


def get_user_libraries(user):
    return {shelf.name: shelf.counts for shelf in user.session.libraries}


def test_taught_glyph_is_classified_mapped_and_undone(user):
    user.press_keys("T")
    assert user.window.library_feature.teach_dialog.isVisible()
    user.window.library_feature.teach_dialog.reject()
    teach_strokes(user, LESS, "<")
    library = user.analysis.recognizer
    assert user.analysis.label == "<"
    assert len(library.chorus_map.mds.points) == 11
    assert user.window.quick_settings.library_combo.currentText() == "my digits"
    user.trigger_menu_item("Undo")
    assert "<" not in user.analysis.recognizer.labels
    assert user.session.scene.drawing.strokes
    user.trigger_menu_item("Redo")
    assert user.analysis.label == "<"


def test_empty_library_accepts_arbitrary_labels(user):
    user.trigger_menu_item("Empty")
    assert user.analysis is None
    assert user.session.snapshot.glyph
    lessons = {
        "a": CAPITAL_L_STROKES,
        "A": CAPITAL_A_STROKES,
        "😀": SEVEN_STROKES,
        "<b>" + "long " * 40 + "=": LESS,
    }
    for label, strokes in lessons.items():
        teach_strokes(user, strokes, label)
        assert user.analysis.label == label
        user.window.grab()
    user.trigger_menu_item("Clear")
    user.trigger_menu_item("Teach…")
    assert "draw a glyph first" in user.pop_error_message()


def test_library_dialog_renames_removes_and_undoes(user):
    user.session.select_library(Shelf("signs", make_line_glyph_set("<==+")))
    user.trigger_menu_item("Edit the library…")
    dialog = user.window.library_feature.library_dialog
    dialog.select_label("=")
    assert len(dialog.glyph_grid.items) == 2
    QTest.keyClick(dialog.glyph_grid, Qt.Key.Key_End)
    dialog.remove_glyphs_button.click()
    dialog.rename_button.click()
    dialog.findChild(QInputDialog).setTextValue("equals")
    dialog.findChild(QInputDialog).accept()
    user.wait_until_idle()
    assert get_label_counts(user) == {"+": 1, "<": 1, "equals": 1}
    assert dialog.label == "equals"
    assert user.analysis.recognizer.labels == ("+", "<", "equals")
    for _ in range(3):
        dialog.remove_label_button.click()
    user.wait_until_idle()
    assert get_label_counts(user) == {}
    assert not dialog.rename_button.isEnabled()
    while dialog.undo_button.isEnabled():
        dialog.undo_button.click()
    assert get_label_counts(user) == {"+": 1, "<": 1, "=": 2}


def test_edited_library_persists_across_switch_and_restart(qapp, tmp_path):
    Shelf("x", make_line_glyph_set()).save(tmp_path / "my library.cmlib")
    with SimulatedUser() as user:
        user.trigger_menu_item("Empty")
        teach_strokes(user, CAPITAL_L_STROKES, "L")
        user.trigger_menu_item("Digits")
        user.trigger_menu_item("Undo")
        user.trigger_menu_item("Redo")
        user.window.opener.open_paths(str(tmp_path / "my library.cmlib"))
        user.wait_until_idle()
        user.press_keys("2")
        before, libraries = user.session.scene, get_user_libraries(user)
        assert libraries == {"my library": {"L": 1}, "my library 2": {"+": 1, "<": 1, "=": 1}}
    with SimulatedUser() as user:
        assert get_user_libraries(user) == libraries
        assert replace(user.session.scene, shelf=before.shelf) == before
        assert user.analysis.recognizer.labels == ("+", "<", "=")


def test_cancelling_a_build_keeps_the_edit(user):
    user.session.select_library(Shelf("signs", make_line_glyph_set()))
    user.wait_until_idle()
    user.session.edit_library(lambda shelf: shelf.rename("+", "plus"))
    user.window.progress_indicator.cancel_tasks()
    user.wait_until_idle()
    assert "plus" in get_user_libraries(user)["signs"]


def test_undo_restores_discarded_library(user):
    user.session.select_library(Shelf("signs", make_line_glyph_set()))
    user.trigger_menu_item("Discard the library")
    assert get_user_libraries(user) == {}
    assert user.window.quick_settings.library_combo.count() == len(BUILTIN_LIBRARY_NAMES)
    user.trigger_menu_item("Undo")
    assert list(get_user_libraries(user)) == ["signs"]


def test_framing_follows_the_library(user):
    shelf = Shelf(
        "signs", make_line_glyph_set(), settings=Settings(Encoding(framing=Framing.SHARED))
    )
    for each, framing in ((shelf, "shared"), (Shelf(), "full"), (shelf, "shared")):
        user.session.select_library(each)
        assert user.session.scene.settings.encoding.framing == framing


def test_font_library_reports_missing_characters(user, font):
    user.window.library_feature.creator.create_from_font(font.path, "oO\U0010fffd", True)
    assert "U+10FFFD" in user.pop_error_message()
    assert user.analysis.recognizer.labels == ("O", "o")


def test_files_are_saved_and_opened(user, tmp_path):
    user.draw_strokes(SEVEN_STROKES)
    drawn = user.session.scene
    user.window.opener.open_paths(str(SAMPLES / "version-1.cmwork"))
    user.wait_until_idle()
    assert user.session.scene.selected_label == "="
    assert user.analysis.recognizer.settings.encoding.rows == 8
    user.window.persistence.documents.save_library(str(tmp_path / "mine.cmlib"))
    user.wait_until_idle()
    assert open_shelf(tmp_path / "mine.cmlib").settings == user.session.scene.settings
    user.trigger_menu_item("Undo")
    assert user.session.scene == drawn
    (tmp_path / "cut.cmwork").write_bytes(b"PK")
    user.window.opener.open_paths(str(tmp_path / "cut.cmwork"))
    assert "cut.cmwork: the file is cut short" in user.pop_error_message()
    user.window.persistence.documents.save_workspace(str(tmp_path / "mine.cmwork"))
    user.window.close()
    user.wait_until_idle()
    assert (tmp_path / "mine.cmwork").exists()
    assert not user.window.isVisible()


def test_libraries_that_are_dropped_together_all_open(user, tmp_path):
    paths = [tmp_path / f"{name}.cmlib" for name in ("first", "cut", "second", "third")]
    for path, labels in zip(paths, ("<=", "<=", "+L", "Z□"), strict=True):
        Shelf("x", make_line_glyph_set(labels)).save(path)
    paths[1].write_bytes(b"PK")
    user.window.opener.open_paths(*map(str, paths))
    assert "cut.cmlib" in user.pop_error_message()
    assert list(get_user_libraries(user)) == ["first", "second", "third"]


def test_saves_requested_together_are_all_written(user, tmp_path):
    paths = [tmp_path / f"{index}.cmwork" for index in range(3)]
    for path in paths:
        user.window.persistence.documents.save_workspace(str(path))
    user.wait_until_idle()
    assert sorted(tmp_path.glob("*.cmwork")) == paths


def test_failed_save_prevents_close(user, tmp_path):
    user.window.persistence.documents.save_workspace(str(tmp_path / "gone" / "mine.cmwork"))
    user.window.close()
    assert "can't be written" in user.pop_error_message()
    assert user.window.isVisible()


def test_lesson_preserves_user_scene(user, home):
    user.trigger_menu_item("Empty")
    teach_strokes(user, CAPITAL_L_STROKES, "L")
    mine, session = user.session.scene, user.session
    session.set_temporary_scene(Scene(shelf=Shelf("lesson", make_line_glyph_set(), is_edited=True)))
    user.draw_strokes(SEVEN_STROKES)
    wait_for_autosave(user)
    (directory,) = (home / "work").iterdir()
    assert AutosaveDirectory(directory).read_state().state.scene.drawing == mine.drawing
    session.select_library(mine.shelf)
    teach_strokes(user, SEVEN_STROKES, "7")
    session.restore_user_scene()
    assert session.scene.drawing == mine.drawing
    assert get_user_libraries(user) == {"my library": {"7": 1, "L": 1}}
    assert session.history.can_undo


def test_theme_persists_across_restart(qapp):
    darks = []
    for choice in "Dark", "Follow the system", "Light":
        with SimulatedUser() as user:
            darks.append(user.session.theme.is_dark)
            user.trigger_menu_item(choice)
    assert darks == [False, True, False]


def test_two_windows_keep_both_works(qapp):
    with SimulatedUser() as first, SimulatedUser() as second:
        first.draw_strokes(SEVEN_STROKES)
        second.draw_strokes(CAPITAL_L_STROKES)
        wait_for_autosave(second)
        drawings = {first.session.scene.drawing, second.session.scene.drawing}
    with SimulatedUser() as user:
        seen, menu = {user.session.scene.drawing}, user.window.persistence.other_autosaves_menu
        for _ in range(2):
            menu.aboutToShow.emit()
            (other,) = menu.actions()
            other.trigger()
            user.wait_until_idle()
            seen.add(user.session.scene.drawing)
    assert seen == drawings
    assert len(seen) == 2


def test_input_before_restore_is_preserved(qapp):
    with SimulatedUser() as user:
        user.draw_strokes(SEVEN_STROKES)
        user.press_keys("2")
        before = user.session.scene
    window = MainWindow()
    window.session.start_computing()
    window.session.replace_drawing(Scene().drawing)
    window.close()
    assert window.session.scene == replace(before, drawing=Scene().drawing)
    assert window.session.history.undo_step(window.session.scene) == before
    window.deleteLater()


def test_startup_workspace_is_not_merged_with_autosave(qapp, tmp_path):
    save_workspace(Scene(), tmp_path / "plain.cmwork")
    with SimulatedUser() as user:
        user.draw_strokes(SEVEN_STROKES)
        user.press_keys("2")
        before = user.session.scene
    window = MainWindow()
    window.opener.open_paths(str(tmp_path / "plain.cmwork"))
    while window.session.is_busy:
        run_event_loop(0.01)
    window.session.start_computing()
    window.close()
    assert window.session.scene == Scene()
    assert window.session.history.undo_step(window.session.scene) == before
    window.deleteLater()


def test_full_disk_is_reported_once_and_close_prompts(user, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def close(answer):
        QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(answer).click())
        return user.window.close()

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    for strokes in (SEVEN_STROKES, CAPITAL_L_STROKES):
        user.draw_strokes(strokes)
        wait_for_autosave(user)
    assert "no space left" in user.pop_error_message()
    assert not close(QMessageBox.StandardButton.Cancel)
    user.trigger_menu_item("Clear")
    assert user.session.snapshot.glyph is None
    assert close(QMessageBox.StandardButton.Discard)
