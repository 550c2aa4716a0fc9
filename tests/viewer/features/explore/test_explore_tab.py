import csv

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog

from contourmap.core import distances, encode
from contourmap.core.analysis.baselines import select_first_per_label
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.perturbations import Perturbation
from contourmap.viewer.features.explore.robustness import PERTURBATIONS, RobustnessLayout
from tests.support.driver import LEFT_BUTTON, SEVEN_STROKES, wait_until

DIGITS = np.stack(select_first_per_label(load_builtin_glyphs("digits")).inks)
IMAGES = np.stack([*DIGITS, np.roll(DIGITS[3], 3, 1), 0 * DIGITS[0]])
LABELS = [*"0123456789", "8", "<b>"]
MISLABELLED, BLANK = 10, 11


@pytest.fixture
def tab(user, tmp_path):
    np.savez(tmp_path / "set.npz", images=IMAGES, labels=LABELS)
    user.session.explore_requested.emit(str(tmp_path / "set.npz"))
    user.wait_until_idle()
    return user.window.get_tab("Explore")


def click_tile(user, grid, position, modifiers=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(
        grid.area, LEFT_BUTTON, modifiers, grid.get_tile_rect(position).center().toPoint()
    )
    user.wait_until_idle()


def test_first_visit_shows_examples_and_keeps_library(user):
    before = user.session.scene
    user.trigger_menu_item("Explore")
    user.wait_until_idle()
    model = user.window.get_tab("Explore").model
    assert model.collection.glyphs.name == "Disguised digits"
    assert model.predictions.is_classified.all()
    assert user.session.scene == before


def test_failed_first_open_falls_back_to_examples(user, tmp_path):
    np.savez(tmp_path / "set.npz", images=IMAGES * np.nan)
    user.session.explore_requested.emit(str(tmp_path / "set.npz"))
    assert "set.npz" in user.pop_error_message()
    assert user.window.get_tab("Explore").model.collection.glyphs.name == "Disguised digits"


def test_mislabelled_glyph_appears_in_pairs_filter_and_confusions(user, tab):
    first = tab.look_alikes.pairs[0]
    assert (first.first_index, first.second_index) == (3, MISLABELLED)
    user.trigger_menu_item("Misread glyphs")
    assert tab.gallery_state.displayed_indices.tolist() == [MISLABELLED]
    user.trigger_menu_item("All glyphs")
    user.trigger_menu_item("Confusions")
    view = tab.confusions.view
    center = view.visualRect(view.model().index(8, 3)).center()
    user.click_widget(view.viewport(), center.x(), center.y())
    assert tab.gallery_state.displayed_indices.tolist() == [MISLABELLED]
    assert tab.gallery.filter_combo.currentText() == "8 read as 3"


def test_distance_orders_follow_codes(user, tab):
    click_tile(user, tab.gallery.grid, 5)
    user.trigger_menu_item("Most like this one")
    row = distances(encode(IMAGES[5]), encode(IMAGES))[0]
    assert tab.gallery_state.displayed_indices.tolist() == np.argsort(row, kind="stable").tolist()
    user.trigger_menu_item("Most like my drawing")
    user.trigger_menu_item("Draw")
    user.draw_strokes(SEVEN_STROKES)
    user.trigger_menu_item("Explore")
    assert tab.gallery_state.displayed_indices[0] == 7
    user.trigger_menu_item("Most unusual")
    assert tab.gallery_state.displayed_indices[0] == BLANK


def test_selection_is_compared_and_mapped(user, tab):
    click_tile(user, tab.gallery.grid, 2)
    click_tile(user, tab.gallery.grid, 6, Qt.KeyboardModifier.ControlModifier)
    assert tab.side_by_side.view.comparison.indices == [2, 6]
    mapped = []
    user.session.map_requested.connect(mapped.append)
    user.trigger_menu_item("Map in Shape space")
    QTest.keyClicks(tab.gallery.filter_edit, "8 1")
    wait_until(lambda: tab.gallery_state.text == "8 1")
    user.trigger_menu_item("Map in Shape space")
    assert [list(item.labels) for item in mapped] == [["2", "6"], ["1", "8", "8"]]


def test_click_or_enter_opens_glyph_in_draw(user, tab):
    grid = tab.gallery.grid
    corner = grid.get_open_button_rect(grid.get_tile_rect(4)).center()
    user.click_widget(grid.area, corner.x(), corner.y())
    assert user.window.draw.isVisible()
    assert user.analysis.label == "4"
    user.trigger_menu_item("Explore")
    QTest.keyClick(grid, Qt.Key.Key_Right)
    QTest.keyClick(grid, Qt.Key.Key_Return)
    user.wait_until_idle()
    assert user.analysis.label == "5"


def test_settings_change_discards_results(user, tab):
    user.session.set_scene(user.session.scene.with_preset("paper-7x5"))
    assert tab.model.code_index is None
    assert tab.model.predictions is None
    assert not tab.look_alikes.pairs
    user.wait_until_idle()
    assert tab.model.code_index.codes.code_length == 105
    assert tab.model.predictions.recognizer is user.session.cached_recognizer.recognizer
    assert tab.look_alikes.pairs


def test_cancelled_tasks_resume(user, tab):
    tab.loader.open_library_glyphs()
    user.window.progress_indicator.cancel_tasks()
    user.wait_until_idle()
    assert tab.model.is_cancelled
    assert not tab.model.predictions.is_classified.all()
    tab.model.resume_tasks()
    assert user.session.is_busy


def test_click_on_plot_selects_perturbation(user, tab):
    click_tile(user, tab.gallery.grid, 2)
    user.trigger_menu_item("Disguises")
    panel = tab.robustness
    layout = RobustnessLayout.from_rect(
        panel.view.rect().toRectF(), panel.result, user.session.theme
    )
    strip = layout.get_strip_rect(PERTURBATIONS.index(Perturbation.DOTS), 0)
    end = QPointF(strip.right() - 2, strip.center().y())
    user.click_widget(panel.view, end.x(), end.y())
    assert (panel.perturbation_combo.value, panel.strength_slider.value) == (Perturbation.DOTS, 1)
    assert panel.trial is panel.result.trials[Perturbation.DOTS][-1]
    user.trigger_menu_item("Most unusual")
    assert panel.result is None  # the blank has nothing to disguise


def test_example_menu_loads_glyph_and_library(user):
    menu = user.window.commands.get_menu("Examples/Kinds of A")
    menu.aboutToShow.emit()
    click_tile(user, menu.actions()[1].defaultWidget(), 0)
    assert (user.session.scene.shelf.name, user.analysis.label) == ("capitals", "A")
    user.trigger_menu_item("Undo")
    assert user.session.scene.shelf.name == "digits"


def test_damaged_file_leaves_gallery_unchanged(user, tab, tmp_path):
    (tmp_path / "cut.ttf").write_bytes(b"\0\1\0\0\0 and no more")
    user.session.explore_requested.emit(str(tmp_path / "cut.ttf"))
    assert "cut.ttf" in user.pop_error_message()
    assert len(tab.gallery_state.displayed_indices) == len(IMAGES)


@pytest.mark.parametrize(
    ("command", "column", "first"),
    [
        ("The look-alikes…", "index_b", str(MISLABELLED)),
        ("The gallery's glyphs…", "origin", "'#10"),
    ],
)
def test_export_contains_displayed_rows(user, tab, tmp_path, command, column, first):
    user.trigger_menu_item("Misread glyphs")
    user.trigger_menu_item(command)
    dialog = user.window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "out.csv"))
    dialog.close()
    user.wait_until_idle()
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert next(rows)[column] == first
