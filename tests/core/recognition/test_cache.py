import os
import shutil

import numpy as np
import pytest

from contourmap.core.progress import ignore_progress
from contourmap.core.recognition import cache
from contourmap.core.settings import PRESETS, Settings
from tests.support.line_glyphs import make_line_glyph_set

COARSE_SETTINGS = Settings(PRESETS["paper-7x5"], readings=False)


@pytest.fixture(scope="module")
def trained_model():
    return cache.build_recognizer(make_line_glyph_set(), COARSE_SETTINGS)


@pytest.fixture
def is_cache_hit(trained_model, tmp_path, monkeypatch):
    """A function that requests a key from an initially empty cache in `tmp_path`."""
    monkeypatch.setenv("CONTOURMAP_CACHE", str(tmp_path))

    def request_key(key):
        misses = []

        def train_model():
            misses.append(key)
            return trained_model

        model = cache.load_or_build_recognizer(
            make_line_glyph_set(), COARSE_SETTINGS, ignore_progress, key, train_model
        )
        np.testing.assert_array_equal(model.chorus.weights, trained_model.chorus.weights)
        return not misses

    return request_key


def test_cache_never_modifies_foreign_files(is_cache_hit, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_ENTRIES", 2)
    directory = cache.get_cache_directory()
    directory.mkdir()
    names = [f"set-{index}.npz" for index in range(30)] + [f"{'a' * 32}.npz", "notes.cmcache"]
    foreign_paths = [parent / name for parent in (tmp_path, directory) for name in names]
    foreign_paths.append(tmp_path / f"{'a' * 32}.cmcache")
    for path in foreign_paths:
        path.write_text(path.name)
        os.utime(path, (0, 0))
    for key in "abcd":
        assert not is_cache_hit(key)
    assert all(path.read_text() == path.name for path in foreign_paths)
    new_paths = set(tmp_path.rglob("*.*")) - set(foreign_paths)
    assert [path.parent for path in new_paths] == [directory] * 2


def test_cache_evicts_least_recently_used_entry(is_cache_hit, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_ENTRIES", 2)
    for key, expected_hit in zip("abacab", (False, False, True, False, True, False), strict=True):
        assert is_cache_hit(key) == expected_hit
        for path in cache.get_cache_directory().iterdir():  # timestamps may be coarse
            os.utime(path, (0, path.stat().st_mtime - 10))


def test_cache_misses_after_model_version_change(is_cache_hit, monkeypatch):
    assert [is_cache_hit("a"), is_cache_hit("a")] == [False, True]
    monkeypatch.setattr(cache, "MODEL_VERSION", cache.MODEL_VERSION + 1)
    assert not is_cache_hit("a")


@pytest.mark.parametrize("asset", ["skeletons/digits.txt", "features/weights.npz"])
def test_cache_misses_after_asset_edit(is_cache_hit, tmp_path, monkeypatch, asset):
    assert not is_cache_hit("a")
    for name in "skeletons", "features":
        shutil.copytree(cache.ASSET_DIRECTORY / name, tmp_path / "assets" / name)
    monkeypatch.setattr(cache, "ASSET_DIRECTORY", tmp_path / "assets")
    assert is_cache_hit("a")
    with (tmp_path / "assets" / asset).open("ab") as file:
        file.write(b"\n")
    assert not is_cache_hit("a")


def test_cache_survives_corrupt_archive_headers(is_cache_hit):
    is_cache_hit("a")
    (path,) = cache.get_cache_directory().iterdir()
    intact = path.read_bytes()
    directory_offset = intact.index(b"PK\x01\x02", len(intact) - 2000)
    offsets = [*range(0, 190, 3), *range(directory_offset, directory_offset + 56)]
    hits = []
    for offset in offsets:
        path.write_bytes(intact[:offset] + bytes([intact[offset] ^ 255]) + intact[offset + 1 :])
        hits.append(is_cache_hit("a"))
    assert not all(hits)  # some fields, such as timestamps, are not checked


def test_cache_does_not_hide_programming_errors(is_cache_hit, monkeypatch):
    def raise_attribute_error(*arguments, **keywords):
        raise AttributeError("defect")

    is_cache_hit("a")
    monkeypatch.setattr(np, "load", raise_attribute_error)
    with pytest.raises(AttributeError, match="defect"):
        is_cache_hit("a")
