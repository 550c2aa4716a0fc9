"""The stages, the table and the explanation show the numbers that gave the label."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QPushButton

from contourmap.core import Encoding, Model, Settings, Shelf
from contourmap.core.contour.encoder import encode_with_stages
from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.settings import PAPER_SETTINGS, FeatureStage, Recognition
from contourmap.viewer.model.stage_descriptions import describe_stage
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import LIGHT_THEME
from contourmap.viewer.rendering.aligned_code import AlignedCodeLayout, compute_subtotals
from contourmap.viewer.rendering.ranking import Column
from tests.support.driver import CAPITAL_A_STROKES, LEFT_BUTTON, SEVEN_STROKES
from tests.support.line_glyphs import make_line_glyph_set

ZIGZAG_STROKES = [[(0.1 + 0.08 * index, 0.3 + 0.4 * (index % 2)) for index in range(11)]]


def get_column_texts(table, column):
    model = table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def click_heading(user, table, column):
    header = table.horizontalHeader()
    x = header.sectionViewportPosition(column) + header.sectionSize(column) / 2
    user.click_widget(header.viewport(), x, header.height() / 2)


def test_clicking_a_stage_enlarges_it_beside_the_canvas(user):
    draw = user.window.draw
    view = draw.code_panel.stage_view
    for stage in Stage:
        center = view.code_layout.thumbnails[stage].center()
        user.click_widget(view, center.x(), center.y())
        assert user.session.expanded_stage is stage
        assert draw.visible_panel_ids == {"canvas", "code"}
        assert describe_stage(stage, user.session.snapshot, user.analysis.glyph, 0)
        assert all(QRectF(view.rect()).contains(box) for box in view.code_layout.pictures)
    QTest.keyClick(view, Qt.Key.Key_Escape)
    assert draw.visible_panel_ids == {"canvas", "code", "table", "chorus"}


def test_stage_shortcut_cycles_and_the_inspector_replaces_a_stage(user):
    for expected in (*Stage, None, Stage.NORMALIZED):
        user.press_keys("S")
        assert user.session.expanded_stage is expected
    user.press_keys("I")
    assert user.window.draw.visible_panel_ids == {"canvas", "inspector"}


@pytest.mark.parametrize(
    "settings",
    [
        Settings(Encoding(rows=1, columns=1, sensors=1), Recognition.MEMORY),
        Settings(Encoding(rows=32, columns=31, sensors=7), features=FeatureStage.TRITS),
        Settings(Encoding(irregular=True), features=FeatureStage.RECEPTIVE_FIELDS),
        Settings(Encoding(model=Model.BITMAP), positive_only=True),
        Settings(Encoding(model=Model.FILTERS, threshold=1)),
    ],
    ids=["smallest", "largest", "irregular", "bitmap", "all zeros"],
)
def test_every_stage_paints_under_extreme_settings(user, settings):
    session = user.session
    for shelf in (Shelf.empty(), Shelf("signs", make_line_glyph_set())):
        session.set_scene(replace(session.scene, settings=settings, shelf=shelf))
        for stage in (*Stage, None):
            session.set_expanded_stage(stage)
            user.wait_until_idle()
            assert not user.window.grab().isNull()


def test_subtotals_add_up_to_each_distance_in_the_table(user):
    draw = user.window.draw
    table, box = draw.distance_panel.table, draw.code_panel.stage_view.code_layout.aligned_code
    for label, distance in zip(
        get_column_texts(table, Column.LABEL), get_column_texts(table, Column.DISTANCE), strict=True
    ):
        user.session.select_label(label)
        user.wait_until_idle()
        layout = AlignedCodeLayout.from_rect(box, user.analysis.glyph, LIGHT_THEME)
        subtotals = compute_subtotals(layout, user.session.snapshot.comparison.sample_distances)
        assert sum(subtotals) == int(distance)


@pytest.mark.parametrize("seed", range(12))
def test_aligned_code_layout_has_a_cell_for_every_trit(seed):
    rng = np.random.default_rng(seed)
    rows, columns, sensors = rng.integers(1, (33, 33, 7)).tolist()
    encoding = Encoding(rows=rows, columns=columns, sensors=sensors, model=Model.BLURRED)
    glyph = encode_with_stages(255 * np.eye(20, dtype=np.uint8), encoding)
    box = QRectF(0, 0, int(rng.integers(320, 1200)), 130)
    layout = AlignedCodeLayout.from_rect(box, glyph, LIGHT_THEME)
    sample_numbers = np.arange(1, rows * columns + 1)[:, None].repeat(sensors, axis=1)
    cells, band = layout.arrange_in_columns(sample_numbers), layout.bands[0]
    assert cells.shape[1] <= band.width()
    assert np.count_nonzero(cells) == len(glyph.code)
    for row, column in rng.choice(np.argwhere(cells), 20):
        x, y = (column + 0.5) / cells.shape[1], (row + 0.5) / cells.shape[0]
        point = band.topLeft() + QPointF(x * band.width(), y * band.height())
        assert layout.find_sample_at(point) == cells[row, column] - 1


def test_table_sorts_by_the_clicked_column(user):
    table = user.window.draw.distance_panel.table
    for column, sign in ((Column.DISTANCE, 1), (Column.RESPONSE, -1), (Column.LABEL, 1)):
        click_heading(user, table, column)
        user.draw_strokes(SEVEN_STROKES)
        values = [sign * float(text) for text in get_column_texts(table, column)]
        assert values == sorted(values)
    QTest.keyClick(table, Qt.Key.Key_Right)
    QTest.keyClick(table, Qt.Key.Key_Down)
    nearest_label = user.analysis.recognizer.labels[user.analysis.distances.argmin()]
    assert user.session.scene.selected_label == nearest_label


def test_method_switch_selects_the_code_and_the_deciding_column(user):
    table, quick_settings = user.window.draw.distance_panel.table, user.window.quick_settings
    for name, settings, trit_count, column in (
        ("Paper method", PAPER_SETTINGS, 105, Column.DISTANCE),
        ("Tuned method", Settings(), 1024, Column.RESPONSE),
    ):
        for _ in range(2):  # a second click leaves it checked
            user.trigger_menu_item(name)
        assert user.get_action(name).isChecked()
        assert (user.session.scene.settings, len(user.analysis.glyph.code)) == (
            settings,
            trit_count,
        )
        assert "decides" in table.model().headerData(column, Qt.Orientation.Horizontal)
        assert get_column_texts(table, Column.LABEL)[0] == user.analysis.label
    user.trigger_menu_item("Paper 8 × 8")
    assert not any(action.isChecked() for action in quick_settings.method_actions.values())


def test_explanation_quotes_the_table_and_the_terms_add_up(user):
    panel = user.window.draw.distance_panel
    user.session.select_label("7")
    user.wait_until_idle()
    labels = get_column_texts(panel.table, Column.LABEL)
    responses = dict(zip(labels, get_column_texts(panel.table, Column.RESPONSE), strict=True))
    sentence = panel.explanation_label.accessibleName()
    assert re.findall(r"\d\.\d\d", sentence) == [responses["4"], responses["7"]]
    user.session.select_label(None)
    user.wait_until_idle()
    assert user.session.snapshot.module_terms.values.sum() == pytest.approx(
        user.analysis.responses.max(), abs=2e-3
    )


def test_spokes_have_the_responses_in_the_table(user):
    user.draw_strokes(CAPITAL_A_STROKES)
    prototypes, probe = user.window.draw.chorus_panel.view.plot.chart.marks
    assert len(probe.spoke_weights) > 1
    for end, weight in zip(probe.spoke_ends, probe.spoke_weights, strict=True):
        (class_index,) = np.flatnonzero((prototypes.points == end).all(axis=1))
        assert weight == user.analysis.responses[class_index]


def test_hovering_links_the_table_and_the_map(user):
    table, view = user.window.draw.distance_panel.table, user.window.draw.chorus_panel.view
    center = table.visualRect(table.model().index(2, 1)).center()
    user.send_mouse_event(table.viewport(), QEvent.Type.MouseMove, QPointF(center))
    labels, prototypes = user.analysis.recognizer.labels, view.plot.chart.marks[0]
    assert labels[prototypes.selected_index] == get_column_texts(table, Column.LABEL)[2]
    position = view.plot.map_to_pixels(prototypes.points)[labels.index("2")]
    user.send_mouse_event(view.viewport(), QEvent.Type.MouseMove, QPointF(*position))
    assert user.session.hovered_label == "2"


def test_unfamiliar_glyph_offers_to_be_taught(user):
    panel = user.window.draw.distance_panel
    button = panel.suggestion_bar.teach_button
    assert not button.isVisible()
    user.draw_strokes(ZIGZAG_STROKES)
    assert not user.analysis.familiar
    assert panel.familiarity_gauge.accessibleName().endswith(f"{user.analysis.familiarity:.2f}")
    assert button.isVisible()
    QTest.mouseClick(button, LEFT_BUTTON)
    assert user.window.library_feature.teach_dialog.isVisible()
    user.session.replace_drawing(Drawing())
    user.wait_until_idle()
    assert not button.isVisible()


def test_settings_select_the_feature_stage_and_the_training(user):
    user.session.select_library(Shelf("signs", make_line_glyph_set()))
    panel = user.window.settings_panel
    panel.features.activated.emit(list(FeatureStage).index(FeatureStage.TRITS))
    panel.positive_only.click()
    user.wait_until_idle()
    assert user.analysis.recognizer.settings.positive_only
    np.testing.assert_array_equal(user.session.snapshot.features, user.analysis.glyph.code)


def test_header_offers_the_lessons(user):
    (button,) = user.window.header.findChildren(QPushButton, "tab")
    assert button.isVisible()
    assert button.menu() is user.window.commands.get_menu("Lessons")
