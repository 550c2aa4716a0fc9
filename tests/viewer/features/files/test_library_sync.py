import random
import shutil
from pathlib import Path

import pytest

from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.features.files import autosave
from contourmap.viewer.model.library_sync import LibraryReplica
from contourmap.viewer.model.user_libraries import UserLibraries
from tests.support.driver import (
    CAPITAL_L_STROKES,
    SEVEN_STROKES,
    SimulatedUser,
    wait_until,
)
from tests.support.line_glyphs import make_line_glyph_set

SAMPLES = Path(__file__).parents[3] / "data" / "saved"


@pytest.fixture(autouse=True)
def save_without_delay(monkeypatch):
    monkeypatch.setattr(autosave, "AUTOSAVE_DELAY_MS", 0)


def get_labels(user):
    return {shelf.name: "".join(sorted(shelf.counts)) for shelf in user.session.libraries}


def add_label(user, label):
    user.session.edit_library(lambda shelf: shelf.add(make_line_glyph_set(label)))


def create_library(user, label):
    user.session.select_library(Shelf.empty())
    add_label(user, label)


def test_restore_lists_library_of_another_closed_window(qapp):
    with SimulatedUser() as first, SimulatedUser() as second:
        create_library(first, "+")
        first.window.close()
        second.draw_strokes(SEVEN_STROKES)
        drawing = second.session.scene.drawing
    with SimulatedUser() as user:
        assert user.session.scene.drawing == drawing
        assert get_labels(user) == {"my library": "+"}
        assert user.window.quick_settings.library_combo.findText("my library") >= 0


def test_open_windows_exchange_edits_and_undo_keeps_them(qapp):
    with SimulatedUser() as first, SimulatedUser() as second:
        create_library(first, "+")
        wait_until(lambda: get_labels(second) == {"my library": "+"})
        second.session.select_library(*second.session.libraries)
        add_label(second, "<")
        wait_until(lambda: set(first.session.scene.shelf.counts) == {"+", "<"})
        first.trigger_menu_item("Undo")
        assert get_labels(first) == {"my library": "+<"}


def test_concurrent_edits_are_both_kept(qapp):
    with SimulatedUser() as first, SimulatedUser() as second:
        create_library(first, "+")
        wait_until(lambda: get_labels(second))
        second.session.select_library(*second.session.libraries)
        add_label(first, "<")
        add_label(second, "=")
        for user in (first, second):
            wait_until(lambda user=user: sorted(get_labels(user).values()) == ["+<", "+="])
        assert "Both versions are kept" in (first.error_messages + second.error_messages)[0]
        first.error_messages.clear()
        second.error_messages.clear()
    with SimulatedUser() as user:
        assert sorted(get_labels(user).values()) == ["+<", "+="]
        user.error_messages.clear()


def test_discarded_library_stays_deleted(qapp):
    with SimulatedUser() as first, SimulatedUser() as second:
        create_library(first, "+")
        wait_until(lambda: get_labels(second))
        first.window.close()
        second.session.select_library(*second.session.libraries)
        second.trigger_menu_item("Discard the library")
    with SimulatedUser() as first, SimulatedUser() as second:
        for user in (first, second):
            assert get_labels(user) == {}
            assert user.session.scene.shelf == Shelf()


def test_version_1_autosaves_are_migrated_once(qapp, home):
    shutil.copytree(SAMPLES / "version-1-autosave", home / "work" / "0123456789ab")
    with SimulatedUser() as first, SimulatedUser() as second:
        expected_labels = get_labels(first)
        assert "Z" in expected_labels["my digits"]
        assert get_labels(second)["my digits"] == expected_labels["my digits"]
        second.draw_strokes(CAPITAL_L_STROKES)
        assert not second.window.persistence.autosave.save_now()
        first.draw_strokes(SEVEN_STROKES)
    with SimulatedUser() as user:
        assert get_labels(user) == expected_labels


@pytest.mark.parametrize("seed", range(20))
def test_merge_records_converges_and_loses_no_edit(seed):
    rng = random.Random(seed)
    windows = [(LibraryReplica(), UserLibraries()) for _ in range(3)]
    image = make_line_glyph_set("+").inks[0]

    def merge_from(source, target):
        for replica, libraries in (source, target):
            replica.record_edits(libraries)
        target[0].merge_records(source[0].records.values(), target[1].replace_library)

    for label in range(12):
        _, libraries = rng.choice(windows)
        shelf = rng.choice([*libraries, Shelf.empty()]).teach(image, str(label))
        libraries.replace_library(shelf.lineage, shelf)
        merge_from(*rng.sample(windows, 2))
    for index in range(9):
        merge_from(windows[index % 3], windows[(index + 1) % 3])
    contents = [sorted(tuple(shelf.counts) for shelf in libraries) for _, libraries in windows]
    assert contents[0] == contents[1] == contents[2]
    assert {int(label) for labels in contents[0] for label in labels} == set(range(12))
