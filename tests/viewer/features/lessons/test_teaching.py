"""Coursework, presenting, authoring and export, in the real window."""

from threading import Event

import numpy as np
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QTextDocument
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QAbstractButton, QFileDialog, QMessageBox, QRadioButton

from contourmap.core.experiments.definitions import ExhibitResult
from contourmap.core.experiments.registry import EXHIBITS
from contourmap.viewer.features.lessons.step_text import prevent_line_breaks
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import read_coursework, save_workspace
from contourmap.viewer.rendering.output import render_figure
from tests.support.coursework import OUTLINE_A_STROKES
from tests.support.driver import SimulatedUser, wait_until

HEADER = 'version = 2\ntitle = "Mine"\n'


def open_path(user, path):
    user.window.opener.open_paths(str(path))
    user.wait_until_idle()


def check_answers(user):
    form = user.window.lessons.controller.panel.question_form
    form.check_button.click()
    user.wait_until_idle()
    return {number: label.text() for number, label in form.feedback_labels.items()}


def list_visible_captions(panel):
    return {button.text() for button in panel.findChildren(QAbstractButton) if button.isVisible()}


def test_answers_get_feedback_and_are_saved_in_workspace(user, lessons, tmp_path):
    user.trigger_menu_item("Worksheet")
    form = lessons.controller.panel.question_form
    QTest.keyClicks(form.name_edit, "Ben")
    QTest.keyClicks(form.editors["1.1"], "--+")
    QTest.keyClicks(form.editors["1.2"], "9")
    feedback = check_answers(user)
    assert feedback["1.1"] == "Correct."
    assert feedback["1.2"].startswith("Too high")
    QTest.keyClick(form.editors["1.2"], Qt.Key.Key_Backspace)
    assert form.feedback_labels["1.2"].isHidden()
    user.trigger_menu_item("Next step")
    assert user.window.draw.visible_panel_ids == {"canvas"}
    form.editors["2.1"].findChildren(QRadioButton)[1].click()
    lessons.controller.show_step("worksheet", 4)
    user.wait_until_idle()
    user.draw_strokes(OUTLINE_A_STROKES)
    assert check_answers(user)["5.1"].startswith("Correct.")
    user.trigger_menu_item("Leave the lesson")
    user.window.persistence.documents.save_workspace(str(tmp_path / "ben.cmwork"))
    user.wait_until_idle()
    work = read_coursework(tmp_path / "ben.cmwork")
    assert work.answers == {
        "worksheet#student": "Ben",
        "worksheet#1.1": "--+",
        "worksheet#2.1": "L",
    }
    assert list(work.drawings) == ["worksheet#5"]


def test_autosave_restores_answers(qapp):
    with SimulatedUser() as user:
        user.trigger_menu_item("Worksheet")
        QTest.keyClicks(user.window.lessons.controller.panel.question_form.editors["1.2"], "6")
    with SimulatedUser() as user:
        user.trigger_menu_item("Worksheet")
        assert user.window.lessons.controller.panel.question_form.editors["1.2"].text() == "6"


def test_opening_workspace_confirms_only_before_replacing_unsaved_answers(user, lessons, tmp_path):
    for name, number in (("a", "1.1"), ("b", "1.2")):
        work = Coursework({}, {f"worksheet#{number}": name})
        save_workspace(Scene(), tmp_path / f"{name}.cmwork", coursework=work)
    user.trigger_menu_item("Worksheet")
    form, scene = lessons.controller.panel.question_form, user.session.scene
    open_path(user, tmp_path / "a.cmwork")
    open_path(user, tmp_path / "b.cmwork")
    assert [editor.text() for editor in form.editors.values()] == ["", "b", ""]
    assert user.session.scene == scene
    QTest.keyClicks(form.editors["1.3"], "3")
    for caption, expected in (("Keep mine", ["", "b", "3"]), ("Replace mine", ["a", "", ""])):
        open_path(user, tmp_path / "a.cmwork")
        (box,) = (box for box in user.window.findChildren(QMessageBox) if box.isVisible())
        next(button for button in box.buttons() if button.text() == caption).click()
        assert [editor.text() for editor in form.editors.values()] == expected


def test_presenting_hides_prose_and_unused_tools_until_it_ends(user, lessons):
    controller, draw = lessons.controller, user.window.draw
    controller.show_step("gravity", 4)
    user.wait_until_idle()
    captions = list_visible_captions(draw)
    user.press_keys("F5")
    sliders = draw.panels_by_id["inspector"].sliders
    assert [name for name, slider in sliders.items() if slider.isVisible()] == ["power"]
    assert not list_visible_captions(draw)
    assert controller.slide_heading.isVisible()
    assert not controller.panel.isVisible()
    user.press_keys("Esc")
    assert list_visible_captions(draw) == captions
    assert controller.panel.isVisible()
    assert not controller.slide_heading.isVisible()


def test_speaker_notes_follow_step_and_navigate(user, lessons):
    user.trigger_menu_item("One lecture")
    user.press_keys("O")
    controller, notes = lessons.controller, lessons.controller.notes
    assert notes.isWindow()
    assert notes.isVisible()
    assert "Ask the room What do all these As share?" in notes.text_view.toPlainText()
    assert notes.next_label.text() == f"Next: {controller.lesson.steps[1].title}"
    notes.activateWindow()
    wait_until(notes.isActiveWindow)
    QTest.keyClick(notes, Qt.Key.Key_PageDown)
    assert controller.step_index == 1
    user.trigger_menu_item("Leave the lesson")
    assert not notes.isVisible()


def test_slow_step_does_not_delay_next_step(user, lessons, tmp_path, monkeypatch):
    started, released = Event(), Event()

    def run_blocking_exhibit(_):
        started.set()
        released.wait(60)
        return ExhibitResult({})

    monkeypatch.setitem(EXHIBITS, "errors", run_blocking_exhibit)
    path = tmp_path / "mine.toml"
    path.write_text(HEADER + 'step = [{title = "a", figure = "errors"}, {title = "b", text = "c"}]')
    lessons.controller.open_lesson(path)
    wait_until(started.is_set)
    lessons.controller.move_by(1)
    wait_until(lambda: lessons.controller.evaluation, timeout_s=30)
    released.set()
    user.wait_until_idle()
    assert lessons.controller.evaluation.text == "c"


def test_codeword_never_breaks_across_lines(qapp):
    document = QTextDocument()
    for word in ("++−", "−0+", "0−−", "+00"):
        document.setPlainText(prevent_line_breaks(f"the word is {word} here"))
        for width in range(70, 160, 3):
            document.setTextWidth(width)
            document.size()
            text, layout = document.toPlainText(), document.firstBlock().layout()
            starts = [layout.lineAt(index).textStart() for index in range(1, layout.lineCount())]
            assert all(text[start - 1] == " " for start in starts)


def test_open_lesson_reloads_on_save_and_survives_errors(user, lessons, tmp_path):
    path, controller = tmp_path / "mine.toml", lessons.controller

    def replace_file(keys):
        (tmp_path / "new").write_text(f'{HEADER}[[step]]\ntitle = "a"\n[[step]]\n{keys}')
        (tmp_path / "new").replace(path)

    replace_file('title = "b"')
    open_path(user, path)
    user.trigger_menu_item("Next step")
    replace_file('titel = "c"')
    wait_until(lambda: user.error_messages)
    assert "step 2 has no key 'titel'" in user.pop_error_message()
    assert controller.lesson.steps[1].title == "b"
    replace_file('title = "c"')
    wait_until(lambda: controller.lesson.steps[1].title == "c")
    assert controller.step_index == 1
    assert user.window.error_banner.isHidden()
    with path.open("a") as file:
        file.write('\ntext = "appended"')
    wait_until(lambda: controller.evaluation and controller.evaluation.text == "appended")


def test_captured_scene_replays_with_identical_numbers(user, lessons, tmp_path):
    path = tmp_path / "mine.toml"
    user.draw_strokes(np.random.default_rng(1).uniform(0.2, 0.8, (2, 4, 2)).tolist())
    analysis = user.analysis
    lessons.add_scene(str(path))
    user.wait_until_idle()
    text = "{panel.label} {panel.distance[7]} {panel.response:.6f}"
    path.write_text(path.read_text().replace('text = ""', f'text = "{text}"'))
    open_path(user, path)
    np.testing.assert_array_equal(user.analysis.glyph.code, analysis.glyph.code)
    response = analysis.responses[analysis.ranking[0]]
    expected = f"{analysis.label} {analysis.distances[7]:,} {response:.6f}"
    assert lessons.controller.evaluation.text == expected


def test_add_image_embeds_file_and_figure_carries_step_title(user, lessons, tmp_path):
    image_path, path = tmp_path / "photo.jpg", tmp_path / "mine.toml"
    Image.new("RGB", (30, 20), "white").save(image_path)
    lessons.add_image(str(image_path), str(path))
    user.wait_until_idle()
    image_path.unlink()
    open_path(user, path)
    panel = lessons.controller.figure.panel
    assert panel.charts.charts[0].images[0][0].shape == (20, 30, 4)
    assert b"Step 1" in render_figure(panel.create_figure(user.session.theme), ".svg")


def test_export_slides_from_window(user, lessons, tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        f'{HEADER}[[step]]\ntitle = "a"\nfigure = "codeword"'
    )
    open_path(user, path)
    user.trigger_menu_item("Export slides…")
    dialog = user.window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "slides.pdf"))
    dialog.reject()
    user.wait_until_idle()
    assert (tmp_path / "slides.pdf").read_bytes().startswith(b"%PDF")
