import json
import random
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.reader import read_glyphs
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import Framing, Recognition
from tests.support.archives import corrupt_archive, limit_file_size, read_members, rewrite_archive
from tests.support.line_glyphs import convert_set_to_lists, draw_line_glyph, make_line_glyph_set

SAMPLE = Path(__file__).parents[2] / "data" / "saved" / "version-1.cmlib"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.cmlib"


def test_version_1_sample_opens():
    shelf = open_shelf(SAMPLE)
    assert shelf.counts == {"+": 1, "<": 1, "=": 1, "□": 1}
    assert [shelf.all_glyphs.inks[n].shape for n in (0, 3)] == [(40, 40), (60, 60)]
    encoding = shelf.settings.encoding
    assert (encoding.rows, encoding.sensors, encoding.framing) == (8, 3, Framing.KEEP_SLANT)
    assert shelf.settings.recognition is Recognition.NEAREST


def test_library_file_is_read_regardless_of_extension(tmp_path):
    Shelf("signs", make_line_glyph_set()).teach(draw_line_glyph("Z"), "Z").save(
        tmp_path / "signs.npz"
    )
    assert convert_set_to_lists(read_glyphs(tmp_path / "signs.npz")) == convert_set_to_lists(
        make_line_glyph_set("<=+Z")
    )


@pytest.mark.parametrize("seed", range(5))
def test_glyphs_and_labels_round_trip(seed, path):
    rng = np.random.default_rng(seed)
    texts = ["<", "=", "a", "A", "😀", "../x", " ", "a\nb", "\udc80", "long " * 150, "007"]
    sizes = rng.integers(1, 30, (40, 2)) if seed % 2 else [(9, 7)] * 40
    inks = [rng.integers(0, 256, size, np.uint8) for size in sizes]
    glyphs = GlyphSet("x", inks, [texts[n] for n in rng.integers(0, len(texts), 40)])
    Shelf("x", glyphs).save(path)
    assert convert_set_to_lists(open_shelf(path).all_glyphs) == convert_set_to_lists(glyphs)


def test_documented_layout_is_readable_with_zipfile(path):
    Shelf("signs", make_line_glyph_set("=<=")).save(path)
    files = read_members(path)
    entry = json.loads(files["contourmap.json"])["glyphs"]
    index = np.frombuffer(files[entry["member"] + ".index"], "<u4").reshape(-1, 3)
    assert [entry["labels"][n] for n in index[:, 0]] == ["=", "<", "="]
    assert files[entry["member"] + ".pixels"] == b"".join(
        draw_line_glyph(c).tobytes() for c in "=<="
    )


def test_empty_library_round_trips(path):
    Shelf.empty().save(path)
    assert open_shelf(path).is_empty


def test_newer_version_is_rejected_and_preserved(path):
    before = rewrite_archive(SAMPLE, path, lambda manifest: manifest.update(version=2, novelty=1))
    for attempt in (lambda: open_shelf(path), lambda: Shelf.empty().save(path, force=True)):
        with pytest.raises(FileError, match=r"mine\.cmlib.*newer Contourmap \(format 2"):
            attempt()
    assert path.read_bytes() == before


def test_another_kind_of_file_is_not_replaced(path):
    path.write_text("my thesis")
    with pytest.raises(FileError, match="not a library"):
        Shelf.empty().save(path)
    assert path.read_text() == "my thesis"


def test_save_refuses_library_changed_since_it_was_opened(path):
    Shelf("signs", make_line_glyph_set("<")).save(path)
    first, second = open_shelf(path), open_shelf(path)
    first.teach(draw_line_glyph("Z"), "Z").save(path)
    with pytest.raises(FileError, match="changed on disk"):
        second.teach(draw_line_glyph("L"), "L").save(path)
    first.teach(draw_line_glyph("Z"), "Z").teach(draw_line_glyph("+"), "+").save(
        path
    )  # its own save is no conflict
    assert set(open_shelf(path).counts) == {"<", "Z", "+"}
    second.save(path, force=True)
    with pytest.raises(FileError, match="changed on disk"):
        first.save(path)
    assert list(path.parent.iterdir()) == [path]


def test_save_never_replaces_write_protected_library(path):
    Shelf("signs", make_line_glyph_set()).save(path)
    path.chmod(0o444)
    with pytest.raises(FileError, match="write-protected"):
        Shelf.empty().save(path, force=True)
    assert convert_set_to_lists(open_shelf(path).all_glyphs) == convert_set_to_lists(
        make_line_glyph_set()
    )


def test_save_rejects_library_over_limits(path):
    for glyphs in (
        GlyphSet("x", [np.ones((3, 3))], ["a"]),
        GlyphSet("x", [draw_line_glyph("L")], ["a" * 2000]),
    ):
        with pytest.raises(InputError):
            Shelf("x", glyphs).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ([[0, 60_000, 60_000]] * 3, "limit"),
        ([[0, 2**32 - 1, 2**32 - 1]] * 3, "limit"),
        ([[0, 16_000, 16_000]] * 3, "damaged"),
        ([[0, 16_000, 16_000]] * 20, "limit"),
        ([[7, 40, 40]] * 3, "damaged"),
    ],
)
def test_inconsistent_index_is_rejected_before_decompression(index, cause, path):
    files = {"glyphs/0.index": np.array(index, "<u4").tobytes()}
    rewrite_archive(
        SAMPLE, path, lambda manifest: manifest["glyphs"].update(count=len(index)), files
    )
    tracemalloc.start()
    with pytest.raises(FileError, match=cause):
        open_shelf(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(("text", "cause"), [("[", "nested too deeply"), (" " * 400, "limit")])
def test_oversized_manifest_is_rejected(text, cause, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("contourmap.json", text * 100_000)
    with pytest.raises(FileError, match=cause):
        open_shelf(path)


@pytest.mark.usefixtures("capped")
def test_damaged_files_open_or_get_a_clear_error(path):
    chance, refusals = random.Random(0), []
    for _ in range(400):
        corrupt_archive(SAMPLE, path, chance)
        try:
            convert_set_to_lists(open_shelf(path).all_glyphs)
        except FileError as error:
            refusals.append(str(error))
    assert all(refusal.startswith(str(path)) for refusal in refusals)
    assert 200 < len(refusals) < 400


def test_full_disk_preserves_old_file(path):
    Shelf("signs", make_line_glyph_set()).save(path)
    noise = np.random.default_rng(0).integers(0, 256, (50, 40, 40), np.uint8)
    with pytest.raises(FileError, match="can't be written"), limit_file_size(max_bytes=20_000):
        Shelf("noise", GlyphSet("noise", noise, ["n"] * 50)).save(path)
    assert convert_set_to_lists(open_shelf(path).all_glyphs) == convert_set_to_lists(
        make_line_glyph_set()
    )
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.posix
def test_killed_save_preserves_old_file(path):
    Shelf("signs", make_line_glyph_set()).save(path)
    code = f"""if True:
        import os, signal
        from contourmap.core.recognition.shelf import Shelf
        from tests.support.line_glyphs import make_line_glyph_set
        kill = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        Shelf("x", make_line_glyph_set("LZ")).save({str(path)!r}, progress=kill)"""
    assert subprocess.run([sys.executable, "-c", code], cwd=SAMPLE.parents[3]).returncode == -9
    assert convert_set_to_lists(open_shelf(path).all_glyphs) == convert_set_to_lists(
        make_line_glyph_set()
    )
