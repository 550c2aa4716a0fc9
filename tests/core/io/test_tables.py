import csv
import json

import numpy as np
import pytest

from contourmap.core.analysis.tables import (
    build_code_table,
    build_map_table,
    build_stored_glyph_table,
    tabulate,
)
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, check_output_path
from contourmap.core.io.tables import Table, concatenate_tables, escape_spreadsheet_cell
from contourmap.core.progress import Cancelled
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.pipeline import analyze_glyph

RISKY = ["-++", "=", "=1+1", "<", "007", "@", "+1", "1e5", "1/2", "TRUE", "Mar 1", "'", " 7", "\t="]
PLAIN = ["A", "7", "0", "é", "あ", "a,b", 'a "b"\nc', "a/../b", "Mark"]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def table():
    rng, labels = np.random.default_rng(0), RISKY + PLAIN
    count = len(labels)
    columns = {
        "label": labels,
        "x": rng.normal(size=count),
        "distance": rng.integers(99, size=(count, 2)),
        "code": rng.integers(-1, 2, (count, 9), np.int8),
    }
    return Table(columns, ["=", "007"])


def test_escape_marks_only_ambiguous_text():
    assert [escape_spreadsheet_cell(text) for text in RISKY] == [f"'{text}" for text in RISKY]
    assert [escape_spreadsheet_cell(text) for text in PLAIN] == PLAIN


def test_csv_json_and_npz_hold_equal_values(table, tmp_path):
    for suffix in TABLE_SUFFIXES:
        table.save(tmp_path / f"t{suffix}")
    rows, records = rows_of(tmp_path / "t.csv"), json.loads((tmp_path / "t.json").read_text())
    arrays = np.load(tmp_path / "t.npz", allow_pickle=False)
    assert arrays["labels"].tolist() == ["=", "007"]
    for n, (row, record) in enumerate(zip(rows, records, strict=True)):
        label, x, distance, code = (column[n] for column in table.columns.values())
        spelled = "".join({1: "+", 0: "0", -1: "-"}[trit] for trit in code)
        assert row["label"].removeprefix("'") == record["label"] == arrays["label"][n] == label
        assert row["code"].removeprefix("'") == record["code"] == spelled
        assert float(row["x"]) == record["x"] == pytest.approx(x, abs=1e-6)
        assert int(row["distance 007"]) == record["distance"]["007"] == distance[1]
        assert (arrays["code"][n] == code).all()


def test_cancelled_save_preserves_old_file(table, tmp_path):
    def raise_cancelled(_):
        raise Cancelled

    (path := tmp_path / "t.csv").write_text("old")
    with pytest.raises(Cancelled):
        table.save(path, raise_cancelled, force=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_concatenate_rejects_different_code_lengths():
    with pytest.raises(InputError, match="differ in length"):
        concatenate_tables([Table({"code": np.zeros((1, n), np.int8)}) for n in (3, 4)])


@pytest.mark.posix
def test_output_path_cannot_be_input(tmp_path):
    (source := tmp_path / "in.png").touch()
    (link := tmp_path / "link.png").symlink_to(source)
    for path, inputs in ((source, [source]), (link, [source]), (source, [tmp_path])):
        with pytest.raises(FileError, match="is an input"):
            check_output_path(path, FIGURE_SUFFIXES, inputs, force=True)
    assert check_output_path(tmp_path / "new.PNG", FIGURE_SUFFIXES, [tmp_path, "digits"]) == ".png"


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xlsx", r"\.csv"), ("no/a.csv", "no such directory")]
)
def test_save_rejects_invalid_path(tmp_path, name, cause):
    with pytest.raises(FileError, match=cause):
        check_output_path(tmp_path / name, TABLE_SUFFIXES)


def test_tables_hold_what_the_window_shows():
    library = load_builtin_recognizer("digits")
    ink = library.glyphs.inks[3]
    seen, blank = tabulate(GlyphSet("set", [ink, 0 * ink]), library).iter_rows()
    analysis = analyze_glyph(ink, library)
    assert seen["label"] == analysis.label
    assert list(seen["distance"].values()) == analysis.distances.tolist()
    assert [seen["x"], seen["y"]] == pytest.approx(analysis.map_point, abs=1e-3)
    assert (blank["label"], blank["x"]) == (None, None)
    assert [row["label"] for row in build_map_table(library).iter_rows()] == list("0123456789")


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_save_replaces_every_exported_table_without_force(tmp_path, suffix):
    library, path = load_builtin_recognizer("digits"), tmp_path / f"table{suffix}"
    glyphs = GlyphSet("set", [library.glyphs.inks[3]])
    verdicts = tabulate(glyphs, library)
    codes = build_code_table("set", glyphs, verdicts.columns["code"])
    for table in (verdicts, build_stored_glyph_table(library), build_map_table(library), codes):
        table.save(path)
    codes.save(path)
    codes.save(expected_path := tmp_path / f"expected{suffix}")
    assert path.stat().st_size == expected_path.stat().st_size


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("set.csv", "\ufefflabel,pixel0,pixel1\r\n7,0,0\r\n"),
        ("annotated.csv", "\ufefffile,index,origin,truth,code,notes\r\n"),
        ("empty.csv", ""),
        ("set.json", '[\n{"label": "7"}\n]\n'),
        ("invalid.json", "[\n{"),
        ("invalid.npz", "PK"),
    ],
)
def test_save_replaces_foreign_file_only_with_force(table, tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content.encode())
    with pytest.raises(FileError, match="not a Contourmap export"):
        table.save(path)
    assert path.read_bytes() == content.encode()
    table.save(path, force=True)
    assert path.read_bytes() != content.encode()


def test_stored_glyph_has_zero_distance_to_own_label():
    library = load_builtin_recognizer("digits")
    rows = list(build_stored_glyph_table(library).iter_rows())
    assert {row["label"] for row in rows} == set(library.labels)
    assert all(row["distance"][row["label"]] == 0 for row in rows)
