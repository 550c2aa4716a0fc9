import shutil
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from contourmap.core.errors import FileError
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.viewer.model.autosave_format import AutosaveState
from contourmap.viewer.model.autosave_store import AutosaveStore
from contourmap.viewer.model.library_sync import LibraryVersion
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import read_workspace
from tests.support.archives import enter_read_only_directory, limit_file_size, rewrite_archive
from tests.support.line_glyphs import make_line_glyph_set

SHELF = Shelf("signs", make_line_glyph_set())


def create_scene(mark, others=()):
    records = tuple(LibraryVersion(shelf.name, {"window": 1}, shelf) for shelf in others)
    return AutosaveState(Scene(shelf=SHELF, selected_label=mark), records)


def save_and_close(directory, *works):
    """What a store leaves behind. Returns its desk's folder."""
    store = AutosaveStore(directory)
    for each in works:
        store.write_state(each)
    store.release_directory()
    return store.list_other_autosaves()[0].path


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def test_library_is_written_once_and_old_saves_are_pruned(home):
    slot_directory = save_and_close(home, create_scene("a"))
    (library,) = slot_directory.glob("*.cmlib")
    written = library.stat().st_mtime_ns
    store = AutosaveStore(home)
    found, _ = store.restore_latest_state()
    for mark in "bcd":
        store.write_state(AutosaveState(replace(found.scene, selected_label=mark)))
    assert set(read_files(slot_directory)) == {library.name, "3.autosave", "4.autosave", "lock"}
    assert library.stat().st_mtime_ns == written
    assert stat.S_IMODE(home.stat().st_mode) == stat.S_IMODE(slot_directory.stat().st_mode) == 0o700


def test_damaged_save_falls_back_to_previous(home):
    (save_and_close(home, create_scene("good"), create_scene("last")) / "2.autosave").write_bytes(
        b"\0" * 99
    )
    found, (problem,) = AutosaveStore(home).restore_latest_state()
    assert found.scene.selected_label == "good"
    assert "damaged" in problem


def test_damaged_library_is_skipped_and_preserved(home):
    slot_directory = save_and_close(
        home, create_scene("a", (Shelf("other", make_line_glyph_set("LZ□"), is_edited=True),))
    )
    next(f for f in slot_directory.glob("*.cmlib") if "<" in open_shelf(f).counts).write_bytes(
        b"PK"
    )
    before, store = read_files(slot_directory), AutosaveStore(home)
    found, (problem,) = store.restore_latest_state()
    assert (found.scene.selected_label, found.scene.shelf) == ("a", Shelf())
    assert set(found.libraries[0].shelf.counts) == set("LZ□")
    assert "Part of" in problem
    for _ in range(3):
        store.write_state(found)
    assert read_files(slot_directory) == before


def test_newer_autosave_is_never_overwritten(home):
    slot_directory = save_and_close(home, create_scene("a"), create_scene("b"))
    rewrite_archive(
        slot_directory / "2.autosave",
        slot_directory / "2.autosave",
        lambda data: data.update(version=9),
    )
    before, store = read_files(slot_directory), AutosaveStore(home)
    found, (problem,) = store.restore_latest_state()
    assert found is None
    assert "newer Contourmap" in problem
    for mark in "cde":
        store.write_state(create_scene(mark))
    assert read_files(slot_directory) == before


def test_full_disk_preserves_last_save_and_saving_resumes(home):
    save_and_close(home, create_scene("a"))
    store = AutosaveStore(home)
    with limit_file_size():
        found, _ = store.restore_latest_state()
        with pytest.raises(FileError):
            store.write_state(create_scene("b"))
    assert found.scene.selected_label == "a"
    store.write_state(create_scene("c"))
    with pytest.raises(FileError, match="too large"), limit_file_size():
        store.write_state(create_scene("d"))
    store.release_directory()
    assert AutosaveStore(home).restore_latest_state()[0].scene.selected_label == "c"


def test_read_only_directory_restores_last_save(home):
    slot_directory = save_and_close(home, create_scene("a"))
    before, store = read_files(slot_directory), AutosaveStore(Path())
    with enter_read_only_directory(home):
        found, problems = store.restore_latest_state()
        with pytest.raises(FileError, match="permission denied"):
            store.write_state(create_scene("b"))
    assert (found.scene.selected_label, found.scene.shelf.counts, problems) == (
        "a",
        SHELF.counts,
        [],
    )
    assert read_files(slot_directory) == before


@pytest.mark.posix
def test_interrupted_save_restores_old_or_new_scene(tmp_path):
    command = [sys.executable, "-m", "tests.viewer.model.interrupted_saves", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=True)
    assert list(tmp_path.glob("*/work/*/lock"))
    assert len(list(tmp_path.glob("*/work/*/.*.part"))) > 1
    autosaves, workspaces = set(), set()
    for directory in tmp_path.glob("killed-*"):
        home = directory / "work"
        store = AutosaveStore(home)
        found, problems = store.restore_latest_state()
        assert not problems
        autosaves.add((found.scene.selected_label, *found.scene.shelf.counts))
        scene = read_workspace(directory / "mine.cmwork")
        workspaces.add((scene.selected_label, *scene.shelf.counts))
        store.write_state(create_scene("next"))
        assert len(list(home.iterdir())) == 1
        assert not list(home.glob("*/.*.part"))
    assert autosaves == workspaces == {("old", "<", "="), ("new", "L", "Z")}


def test_save_deletes_no_foreign_files(home):
    own_directory = save_and_close(home, create_scene("a"))
    user_directory = shutil.copytree(own_directory, home / "my backup")
    foreign_names = ("mine.cmlib", "notes.autosave", ".download.part")
    for directory in (home, own_directory, user_directory):
        for name in foreign_names:
            (directory / name).write_text("user data")
    (user_directory / "1.autosave").touch()
    expected_contents, slot_directory = read_files(user_directory), AutosaveStore(home)
    assert slot_directory.restore_latest_state()[0].scene.selected_label == "a"
    for label in "bcd":
        slot_directory.write_state(create_scene(label))
    assert read_files(user_directory) == expected_contents
    assert not (own_directory / "1.autosave").exists()
    for directory in (home, own_directory):
        assert {(directory / name).read_text() for name in foreign_names} == {"user data"}


@pytest.mark.parametrize("lock_content", ["", "4321\ncontourmap\nanother-host\n"])
def test_resume_ignores_stale_lock_file(home, lock_content):
    (save_and_close(home, create_scene("a")) / "lock").write_text(lock_content)
    slot_directory = AutosaveStore(home)
    assert slot_directory.restore_latest_state()[0].scene.selected_label == "a"
    assert AutosaveStore(home).restore_latest_state() == (None, [])
