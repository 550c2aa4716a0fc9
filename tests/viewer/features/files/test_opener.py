from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QEvent, QMimeData, QPointF
from PyQt6.QtGui import QGuiApplication

from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Encoding, Framing, Settings
from contourmap.viewer.model.scene_codec import decode_scene, encode_scene
from tests.support.driver import LEFT_BUTTON, NO_BUTTON, SEVEN_STROKES
from tests.support.text_images import render_text

SVG_SEVEN = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">
<path d="M3 2H7L4.5 8" fill="none" stroke="black" stroke-width=".6"/></svg>"""


@pytest.fixture
def save_page(tmp_path):
    def save_text(text, name="page.png"):
        Image.fromarray(255 - render_text(text)).save(tmp_path / name)
        return str(tmp_path / name)

    return save_text


@pytest.fixture
def image_commands(user):
    return user.window.image_commands


def open_files(user, *paths):
    user.window.opener.open_paths(*map(str, paths))
    user.wait_until_idle()


def test_open_sheet_reads_in_order_and_undoes_in_one_step(user, image_commands, save_page):
    user.draw_strokes(SEVEN_STROKES)
    drawn = user.session.scene.drawing
    open_files(user, save_page("24 53\n86"))
    assert user.analysis.label == "2"
    user.press_keys(".")
    assert user.analysis.label == "4"
    tiles = image_commands.strip.grid
    position = tiles.get_tile_rect(4).center()
    user.click_widget(tiles.viewport(), position.x(), position.y())
    assert user.analysis.label == "8"
    user.trigger_menu_item("Copy the text")
    assert QGuiApplication.clipboard().text() == "24 53\n86"
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing is drawn
    assert not image_commands.strip.isVisible()
    user.trigger_menu_item("Redo")
    assert image_commands.strip.isVisible()
    assert tiles.selected_items == [4]


def test_undo_restores_strokes_after_selecting_next_glyph(user, save_page):
    open_files(user, save_page("24"))
    user.draw_strokes(SEVEN_STROKES)
    edited = user.session.scene.drawing
    user.trigger_menu_item("Next glyph")
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing is edited


def test_strip_updates_when_library_changes(user, image_commands, save_page):
    open_files(user, save_page("EXTRA"))
    user.session.set_scene(replace(user.session.scene, shelf=Shelf("capitals")))
    user.wait_until_idle()
    assert image_commands.strip.text == "EXTRA"


def test_open_reports_bad_files_and_opens_others(user, image_commands, save_page, tmp_path):
    (tmp_path / "empty.png").touch()
    sheets = [Image.fromarray(255 - render_text(text)) for text in "35"]
    sheets[0].save(tmp_path / "pages.tif", save_all=True, append_images=sheets[1:])
    open_files(
        user, tmp_path / "empty.png", save_page("2"), tmp_path / "gone.png", tmp_path / "pages.tif"
    )
    empty, gone = user.pop_error_message().splitlines()
    assert empty.startswith("empty.png: the file is empty")
    assert gone.startswith("gone.png: there is no such file")
    assert image_commands.strip.text == "2\n3\n5"
    assert user.window.error_banner.isVisible()
    open_files(user, save_page("4"))
    assert not user.window.error_banner.isVisible()


def test_open_keeps_unrelated_error_message(user, save_page):
    user.session.error_reported.emit("Your work can't be autosaved")
    open_files(user, save_page("4"))
    assert user.window.error_banner.isVisible()
    assert "autosaved" in user.pop_error_message()


def test_open_set_requests_explore_tab(user, tmp_path):
    requested_paths, drawing = [], user.session.scene.drawing
    user.session.explore_requested.connect(requested_paths.append)
    np.savez(tmp_path / "set.npz", images=[render_text("2")] * 2, labels=["a", "b"])
    open_files(user, tmp_path / "set.npz")
    assert requested_paths == [str(tmp_path / "set.npz")]
    assert user.session.scene.drawing is drawing


@pytest.mark.parametrize("kind", ["text/plain", "image/svg+xml"])
def test_paste_opens_svg(user, kind):
    data = QMimeData()
    data.setData(kind, SVG_SEVEN.encode())
    assert user.window.opener.open_mime_data(data)
    user.wait_until_idle()
    assert user.analysis.label == "7"


def test_split_command_toggles_segmentation(user, image_commands, save_page):
    open_files(user, save_page("253"))
    user.trigger_menu_item("Split into characters")
    assert len(user.window.opener.batch.glyphs) == 1
    user.trigger_menu_item("Split into characters")
    assert image_commands.strip.text == "253"


def test_crop_drag_is_one_undo_step(user, image_commands, save_page):
    open_files(user, save_page("2    5"))
    user.trigger_menu_item("Adjust the picture")
    view = image_commands.adjustment_panel.crop_view
    start, end = QPointF(view.box.center().x(), 0), view.box.bottomRight()
    user.send_mouse_event(view, QEvent.Type.MouseButtonPress, start, LEFT_BUTTON, LEFT_BUTTON)
    for position in (end - QPointF(30, 20), end - QPointF(9, 9), end + QPointF(9, 9)):
        user.send_mouse_event(view, QEvent.Type.MouseMove, position, NO_BUTTON, LEFT_BUTTON)
        user.wait_until_idle()
    user.send_mouse_event(view, QEvent.Type.MouseButtonRelease, end, LEFT_BUTTON)
    assert (image_commands.strip.text, user.analysis.label) == ("5", "5")
    user.trigger_menu_item("Undo")
    assert image_commands.strip.text == "25"


def test_threshold_and_invert_change_ink(user, image_commands, tmp_path):
    both = np.hstack([render_text("2"), render_text("2") // 3])
    Image.fromarray(255 - both).save(tmp_path / "faint.png")
    open_files(user, tmp_path / "faint.png")
    assert image_commands.strip.text == "2"
    for steps in range(24, 7, -1):  # quicker than they can be read: the last must win
        image_commands.adjustment_panel.threshold.setValue(steps)
    user.wait_until_idle()
    assert image_commands.strip.text == "22"
    user.trigger_menu_item("Reset the picture")
    assert user.window.opener.glyph.page_ink.mean() < 60
    user.trigger_menu_item("Invert the picture")
    assert user.window.opener.glyph.page_ink.mean() > 120


def test_open_blank_page_shows_adjustment_panel(user, image_commands, save_page, tmp_path):
    open_files(user, save_page("7"))
    Image.new("L", (60, 60), 200).save(tmp_path / "<b>bare.png")
    open_files(user, tmp_path / "<b>bare.png")
    assert image_commands.adjustment_panel.isVisible()
    assert image_commands.strip.text_label.text() == "No ink in <b>bare.png"
    assert user.analysis.label == "7"
    assert user.window.width() == 1280


def test_intensities_are_shown_until_first_stroke(user, tmp_path):
    red = np.dstack([np.full((130, 200), 230), *[np.indices((130, 200))[0] % 20 * 5] * 2])
    Image.fromarray(red.astype(np.uint8)).save(tmp_path / "stripes.png")
    open_files(user, tmp_path / "stripes.png")
    library = user.session.cached_recognizer
    user.trigger_menu_item("Map the picture as it is")
    assert user.session.cached_recognizer is library, "nothing is encoded again"
    assert user.session.snapshot.contour_overlay.field.doubled_vectors.mean().real > 0.1, (
        "level contours"
    )
    kept = decode_scene(encode_scene(user.session.scene))
    assert (kept.drawing.displayed_pixels == red).all()

    def measure_redness():
        colour = user.canvas.grab().toImage().pixelColor(user.map_to_canvas((0.1, 0.5)).toPoint())
        return colour.red() - colour.blue()

    for overlay in ("Orientation as colour", "Contour lines"):
        user.trigger_menu_item(overlay)
    assert measure_redness() > 100
    user.draw_strokes(SEVEN_STROKES)
    assert measure_redness() < 20


def test_shared_framing_preserves_size_and_position(user, image_commands, tmp_path):
    inks = np.zeros((3, 96, 72), np.uint8)
    inks[0, 20:76, 15:57] = inks[1, 10:38, 25:46] = inks[2, 58:86, 25:46] = 255
    settings = Settings(Encoding(framing=Framing.SHARED))
    shelf = Shelf("blocks", GlyphSet("blocks", inks, ["large", "high", "low"]), settings=settings)
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for path, ink in zip(paths, inks, strict=True):
        Image.fromarray(~ink).save(path)
    open_files(user, *paths[::-1])
    centred = user.canvas.grab().toImage()
    user.session.set_scene(replace(user.session.scene, shelf=shelf, settings=settings))
    user.wait_until_idle()
    assert (user.analysis.label, image_commands.strip.text) == ("low", "low\nhigh\nlarge")
    middle = user.map_to_canvas((0.48, 0.4)).toPoint()
    assert user.canvas.grab().toImage().pixelColor(middle) != centred.pixelColor(middle)
    user.trigger_menu_item("Next glyph")
    user.draw_strokes([[(0.45, 0.2), (0.55, 0.3)]])
    assert user.analysis.label == "high"


def test_shortcuts_use_only_standard_keys(user):
    listed = dict(user.window.commands.list_shortcuts())
    assert listed["Open"] == "Ctrl+O"
    keys = {key for each in listed.values() for key in each.split(", ")}
    assert not keys & {"F14", "Open", "Redo", "Find", "Help"}


def test_rotation_and_transposition_make_a_page_upright(user, image_commands, tmp_path):
    page = 255 - render_text("253")
    Image.fromarray(np.rot90(page, -1)).save(tmp_path / "sideways.png")
    Image.fromarray(page.T).save(tmp_path / "transposed.png")
    open_files(user, tmp_path / "sideways.png")
    user.trigger_menu_item("Rotate the picture left")
    assert image_commands.strip.text == "253"
    assert image_commands.adjustment_panel.rotation.value() == 90
    image_commands.adjustment_panel.rotation.setValue(85)
    user.wait_until_idle()
    assert (user.window.opener.source.adjustment.rotation, image_commands.strip.text) == (85, "253")
    open_files(user, tmp_path / "transposed.png")
    user.trigger_menu_item("Transpose the picture")
    assert image_commands.strip.text == "253"
