"""Every step of every built-in lesson, in the real window."""

import re
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtTest import QTest

from contourmap.core.experiments.registry import CONTROLS, EXHIBITS
from contourmap.core.shapes.animals import ANIMALS
from contourmap.viewer.features.inspector.layout import FONT_SIZE, compute_part_layouts
from contourmap.viewer.model.lesson_catalog import (
    COURSE_LESSONS,
    LECTURE,
    LESSON_DIRECTORY,
    WORKSHEET,
    get_lesson_titles,
)
from contourmap.viewer.model.lesson_format import load_builtin_lesson, load_lesson
from contourmap.viewer.model.lesson_script import PLACEHOLDER
from contourmap.viewer.model.lesson_values import build_exhibit_input
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.rendering.text import measure_text_width
from contourmap.viewer.widgets.controls import LabeledSlider
from contourmap.viewer.widgets.panel import Panel
from tests.support.driver import run_event_loop

NON_RESULT_PATTERN = re.compile(r"(Figure|Table|[Ee]quation) \d|“[^”]*”")
"""The papers' own headings, and glyphs that are named in quotes."""


def list_steps(*names):
    return [step for name in names for step in load_builtin_lesson(name).steps]


def to_comparable(value):
    """Convert charts to nested lists, which support `==`."""
    if is_dataclass(value):
        return [to_comparable(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return [to_comparable(each) for each in value] if isinstance(value, list | tuple) else value


def check_step(user, controller, step):
    window, page, evaluation = user.window, controller.panel.text_view, controller.evaluation
    assert controller.lesson.steps[controller.step_index] is step
    assert step.claims
    assert not evaluation.failed_claims, (step.key_path, evaluation.failed_claims)
    assert evaluation.task
    assert not re.search("[{}]", evaluation.text + evaluation.task + evaluation.answer), (
        step.key_path
    )
    shown = page.toPlainText().replace("\N{WORD JOINER}", "")
    assert all(
        part in shown for part in (step.title, evaluation.task, *evaluation.text.split("\n\n"))
    )
    assert not evaluation.answer or evaluation.answer not in shown
    assert not page.verticalScrollBar().maximum(), step.key_path
    assert window.size() == QSize(1280, 720), step.key_path
    assert window.tab_bar.tabText(window.tab_bar.currentIndex()) == step.tab
    assert user.session.snapshot.scene == step.scene
    assert user.session.expanded_stage == step.stage
    assert all(window.draw.panels_by_id[name].isVisible() for name in step.panels or ())
    exhibit_input = build_exhibit_input(step.scene, step.settings)
    if step.scene.pin:
        assert (
            window.session.snapshot.inspection.doubled_vector
            == exhibit_input.inspection.doubled_vector
        )
    if "table" in (step.panels or ()):
        assert any(f"== '{user.analysis.label}'" in claim.text for claim in step.claims)
    assert bool(step.figure) == bool(evaluation.charts)
    if step.shape_space:
        page = window.get_tab(step.tab).page
        hidden = {panel.accessibleName() for panel in page.findChildren(Panel) if panel.isHidden()}
        assert hidden == set(step.shape_space.hidden_panel_ids)
        PAGE_CHECKS[step.shape_space.state.page](user, page)


def check_responses_page(user, page):
    def get_winner():
        return max(page.chart_panels["responses"].view.chart.bars, key=lambda bar: bar.value).label

    assert get_winner() == "cow"
    response = max(bar.value for bar in page.chart_panels["responses"].view.chart.bars)
    assert f"gets {response:.2f} from" in user.window.lessons.controller.evaluation.text
    assert dict(page.chart_panels["levels"].view.chart.rows)["Basic"].startswith("none")
    giraffe = zip(ANIMALS.parameters, ANIMALS.examples["giraffe"].tolist(), strict=True)
    page.controller.update_state(
        sliders=tuple((p.name, x) for p, x in giraffe if p.name.startswith(PARTS))
    )
    user.wait_until_idle()
    assert get_winner() != "cow"


def check_recover_page(user, page):
    for configuration in ("cross", "star"):
        page.controller.update_state(configuration=configuration)
        user.wait_until_idle()
        assert (
            float(re.search(r"[\d.]+", page.chart_panels["chorus"].caption_label.text())[0]) > 0.93
        )


def check_similarity_page(user, page):
    def count_levels():
        return len(np.unique(page.chart_panels["matrix"].view.chart.values.round(2)))

    graded = count_levels()
    QTest.keyClick(page.sharpness.slider, Qt.Key.Key_End)
    user.wait_until_idle()
    assert count_levels() < 0.7 * graded


PARTS = ("neck", "leg")
PAGE_CHECKS = {
    "responses": check_responses_page,
    "recover": check_recover_page,
    "similarity": check_similarity_page,
}
"""Checks of each Shape space step's text and task against that tab's panels."""


def check_controls(user, controller, step):
    """Move each control by keyboard, and check that the figure changes."""
    panel = controller.figure.panel
    for name in step.controls:
        before, control = to_comparable(panel.charts.charts), panel.controls[name]
        if isinstance(control, LabeledSlider):
            control, at_end = control.slider, control.slider.value() == control.slider.maximum()
        else:
            at_end = control.currentIndex() == control.count() - 1
        assert control.isVisible()
        assert control.focusPolicy() & Qt.FocusPolicy.TabFocus
        QTest.keyClick(control, Qt.Key.Key_Home if at_end else Qt.Key.Key_End)
        user.wait_until_idle()
        assert to_comparable(panel.charts.charts) != before, (step.key_path, name)
        user.window.grab()


@pytest.mark.parametrize("names", [COURSE_LESSONS, [WORKSHEET]])
def test_each_step_shows_what_the_core_computes(user, lessons, names):
    user.trigger_menu_item(get_lesson_titles()[names[0]])
    for step in list_steps(*names):
        check_step(user, lessons.controller, step)
        check_controls(user, lessons.controller, step)
        user.press_keys("PgDown")
    assert not user.get_action("Next step").isEnabled()


@pytest.mark.parametrize("screen", [QSize(1280, 720), QSize(1920, 1080)], ids=["720p", "1080p"])
def test_lecture_slides_fit_screen(user, lessons, screen):
    window, controller = user.window, lessons.controller
    window.presentation.presenter_mode.start_presenting()
    window.showNormal()
    window.presentation.presenter_mode.fit_to_screen(screen)
    window.resize(screen)
    user.trigger_menu_item(get_lesson_titles()[LECTURE])
    for index, step in enumerate(list_steps(LECTURE)):
        heading = controller.slide_heading
        assert controller.step_index == index
        assert not controller.evaluation.failed_claims, step.key_path
        assert window.size() == screen, step.key_path
        assert window.tab_stack.width() > 0.95 * screen.width()
        assert window.tab_stack.height() > 0.7 * screen.height()
        text_rect, _, font_px = heading.compute_layout(QRectF(heading.rect()))
        assert 1 <= len(heading.points) <= 3
        assert font_px >= screen.height() / 45, step.key_path
        assert all(measure_text_width(x, font_px) <= text_rect.width() for x in heading.points)
        if step.scene.pin:
            box = window.draw.panels_by_id["inspector"].view.compute_rects()[0]
            scale = compute_part_layouts(box, len(step.inspector_parts))[0]
            assert FONT_SIZE * scale >= 14.5, step.key_path
        if step.controls:
            first = controller.figure.panel.controls[step.controls[0]]
            assert first.isAncestorOf(window.focusWidget()), step.key_path
        if step.play:
            user.press_keys("Right")
            assert controller.figure.play_timer.isActive()
        user.press_keys("Right")


def test_lecture_follows_stages_in_order():
    steps = list_steps(LECTURE)
    stages = [step.stage for step in steps if step.stage]
    assert len(stages) >= 3
    assert stages == sorted(stages, key=list(Stage).index)
    assert any("table" in (step.panels or ()) for step in steps[: len(steps) // 2])


def test_step_text_has_no_literal_results():
    for step in list_steps(*get_lesson_titles()):
        for text in (
            step.title,
            step.text.text,
            step.task.text,
            step.answer.text,
            *(point.text for point in step.points),
        ):
            typed = NON_RESULT_PATTERN.sub("", PLACEHOLDER.sub("", text))
            assert not re.search(r"\d", typed), (step.key_path, typed)


def test_every_file_exhibit_and_control_is_used():
    assert {path.stem for path in LESSON_DIRECTORY.iterdir()} == set(get_lesson_titles())
    source = "".join(path.read_text("utf-8") for path in LESSON_DIRECTORY.iterdir())
    assert not [name for name in EXHIBITS if not re.search(rf'[{{"]{name}[."]', source)]
    assert {name for step in list_steps(*COURSE_LESSONS) for name in step.controls} == set(
        CONTROLS
    ) - {"glyphs"}


@pytest.mark.parametrize("name", ["various-as", "unusual-digits"])
def test_readings_are_enabled_only_in_last_step(name):
    *first, last = list_steps(name)
    assert not any(step.scene.settings.readings for step in first)
    assert last.scene.settings.readings


def test_playback_shows_each_read_and_stops(user, lessons, monkeypatch):
    monkeypatch.setattr(
        "contourmap.viewer.features.lessons.figure_controller.PLAY_DURATION_MS", 200
    )
    lessons.start_lesson("memory")
    user.wait_until_idle()
    figure, seen = lessons.controller.figure, {}
    user.press_keys("Y")
    while figure.play_timer.isActive() or user.session.is_busy:
        run_event_loop(0.002)
        needles, bars = figure.panel.charts.charts
        seen[needles.title] = bars.bars[1].value
    assert list(seen)[-1].startswith("After read 4")
    assert len(seen) >= 4
    cue = bars.bars[0].value
    assert bars.bars[1].value < 0.7 * cue
    user.press_keys("Y")
    user.press_keys("N")
    assert not figure.play_timer.isActive()
    assert not user.get_action("Play the figure").isEnabled()


def test_leave_lesson_restores_inspector_parts_and_panels(user, lessons):
    lessons.controller.show_step("cross", 3)
    user.wait_until_idle()
    page = user.window.get_tab("Shape space").page
    lessons.start_lesson("gravity")
    user.wait_until_idle()
    assert user.window.session.inspector_parts == ("pull",)
    user.trigger_menu_item("Leave the lesson")
    assert len(user.window.session.inspector_parts) == 4
    assert not any(panel.isHidden() for panel in page.findChildren(Panel))


def test_captured_step_keeps_play_and_hidden_panels(user, lessons, tmp_path):
    path, positions = tmp_path / "mine.toml", [("gravity", 1), ("memory", 0), ("cross", 3)]
    for position in positions:
        lessons.controller.show_step(*position)
        user.wait_until_idle()
        lessons.add_scene(str(path))
        user.wait_until_idle()
    for (name, number), copy in zip(positions, load_lesson(path).steps, strict=True):
        step = load_builtin_lesson(name).steps[number]
        assert (copy.play, copy.inspector_parts) == (step.play, step.inspector_parts)
        if space := step.shape_space:
            assert copy.shape_space.is_page_only == space.is_page_only
            assert copy.shape_space.hidden_panel_ids == space.hidden_panel_ids


def test_invalid_slider_or_panel_is_reported(user, lessons, tmp_path):
    path, start = tmp_path / "mine.toml", 'version = 1\ntitle = "t"\n[[step]]\ntitle = "s"\n'
    for keys, message in (
        ('figure = "raw"\ncontrols = ["pictures"]\nplay = "pictures"', "step 1.play"),
        ('space.world = "animals"\nhide = ["Atlas"]', "hide names 'Atlas'; choose from"),
    ):
        path.write_text(start + keys)
        lessons.controller.open_lesson(path)
        assert message in user.pop_error_message()
