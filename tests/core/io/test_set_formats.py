"""Published and hand-made set formats, and the options that settle ambiguous ones."""

import gzip
import json
import shutil
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from contourmap.core import Adjustment, FileError, read_glyphs, recognise
from contourmap.viewer.cli.main import main
from tests.support.text_images import render_square_glyph

INKS = np.stack([Image.fromarray(render_square_glyph(c)).resize((16, 16), 0) for c in "472"])
PIXEL_HEADER = ",".join(f"p{index}" for index in range(256))
SEVEN = [[0, 0], [180, 0], [60, 255]]


def format_rows(template, labels, inks=INKS):
    pixels = (",".join(map(str, ink.ravel())) for ink in inks)
    return "".join(f"{template.format(*row)}\n" for row in zip(labels, pixels, strict=True))


def encode_idx(array):
    code = 8 if array.dtype == np.uint8 else 12
    return struct.pack(f">4B{array.ndim}I", 0, 0, code, array.ndim, *array.shape) + array.tobytes()


def save_images(directory, names):
    for name, ink in zip(names, INKS, strict=True):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(ink).save(directory / name, "PNG")


def assert_glyphs(glyphs, expected_labels):
    assert np.array_equal(list(glyphs), INKS)
    assert (glyphs.labels, list(glyphs.problems)) == (expected_labels, [])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["+1", "1", "1.0"], ["+1", "1", "1.0"]),
        (['"a\n\nb"', '""""', '5"'], ["a\n\nb", '"', '5"']),
    ],
)
def test_read_csv_keeps_labels_as_typed(tmp_path, cells, expected):
    (tmp_path / "a.csv").write_text(format_rows("{},{}", cells))
    assert_glyphs(read_glyphs(tmp_path / "a.csv"), expected)


@pytest.mark.parametrize(
    ("text", "candidates", "column", "expected"),
    [
        (
            f"writer,{PIXEL_HEADER},number\n" + format_rows("w,{1},{0}", "472"),
            "'writer' or 'number'",
            "number",
            "472",
        ),
        (format_rows("{1},{0}", "000"), "'first' or 'last'", "last", "000"),
        (format_rows("{0},{1}", "000"), "'first' or 'last'", 1, "000"),
    ],
    ids=["header", "last", "first"],
)
def test_read_csv_requires_label_column_when_ambiguous(
    tmp_path, text, candidates, column, expected
):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(FileError, match=f"{candidates}.*--label-column"):
        read_glyphs(tmp_path / "a.csv")
    assert_glyphs(read_glyphs(tmp_path / "a.csv", label_column=column), list(expected))


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("is_csv", [False, True])
def test_read_glyphs_transposes_and_maps_emnist(tmp_path, is_csv, is_zipped):
    (directory := tmp_path / "set").mkdir()
    (directory / "emnist-letters-mapping.txt").write_text("1 65 97\n2 66 98\n3 67 99\n")
    if is_csv:
        path = directory / "emnist-letters-test.csv"
        path.write_text(format_rows("{},{}", "123", INKS.swapaxes(1, 2)))
    else:
        path = directory / "emnist-letters-test-images-idx3-ubyte.gz"
        path.write_bytes(gzip.compress(encode_idx(INKS.swapaxes(1, 2))))
        labels = encode_idx(np.uint8([1, 2, 3]))
        (directory / "emnist-letters-test-labels-idx1-ubyte").write_bytes(labels)
    source = shutil.make_archive(directory, "zip", directory) if is_zipped else path
    assert_glyphs(read_glyphs(source), ["A", "B", "C"])


def test_read_glyphs_finds_qmnist_labels(tmp_path):
    (tmp_path / "qmnist-test-images-idx3-ubyte").write_bytes(encode_idx(INKS))
    labels = np.arange(24).reshape(3, 8).astype(">i4")
    (tmp_path / "qmnist-test-labels-idx2-int").write_bytes(encode_idx(labels))
    assert_glyphs(read_glyphs(tmp_path / "qmnist-test-images-idx3-ubyte"), ["0", "8", "16"])


def test_read_glyphs_finds_kmnist_labels_and_class_map(tmp_path):
    np.savez(tmp_path / "kmnist-test-imgs.npz", INKS)
    np.savez(tmp_path / "kmnist-test-labels.npz", [1, 0, 1])
    assert_glyphs(read_glyphs(tmp_path / "kmnist-test-imgs.npz"), list("101"))
    (tmp_path / "kmnist_classmap.csv").write_text("index,codepoint,char\n0,U+304A,\n1,U+304D,\n")
    assert_glyphs(read_glyphs(tmp_path / "kmnist-test-imgs.npz"), list("きおき"))


def test_read_glyphs_finds_text_labels_of_array(tmp_path):
    np.save(tmp_path / "images.npy", INKS)
    (tmp_path / "labels.csv").write_text("id,label\n0,a\n1,b\n2,c\n")
    assert_glyphs(read_glyphs(tmp_path / "images.npy"), list("abc"))


def test_read_glyphs_finds_label_table_of_directory(tmp_path):
    save_images(tmp_path, ["img/a.png", "img/b.png", "img/c.png"])
    (tmp_path / "index.csv").write_text("file;label\nc.png;2\nimg/a.png;4\nb;7\n")
    assert_glyphs(read_glyphs(tmp_path), list("472"))


def test_read_glyphs_keeps_images_with_unusual_names(tmp_path):
    save_images(tmp_path, ["a/.5.png", "b/license_plate.png", "readme/no-suffix"])
    assert_glyphs(read_glyphs(tmp_path), ["a", "b", "readme"])


def test_read_glyphs_uses_zip_unicode_path_field(tmp_path):
    save_images(tmp_path, "abc")
    entry, name = zipfile.ZipInfo("e/1.png"), "é/1.png".encode()
    entry.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"e/1.png")) + name
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(entry, (tmp_path / "a").read_bytes())
    assert read_glyphs(tmp_path / "a.zip").labels == ["é"]


def test_read_glyphs_labels_quick_draw_bitmaps_by_file_name(tmp_path):
    np.save(tmp_path / "full_numpy_bitmap_cat.npy", INKS[:2].reshape(2, -1))
    np.save(tmp_path / "hot dog.npy", INKS[2:].reshape(1, -1))
    assert_glyphs(read_glyphs(tmp_path), ["cat", "cat", "hot dog"])


def test_read_glyphs_lists_several_tables_in_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("train.csv", "")
        archive.writestr("test.csv", "")
    with pytest.raises(FileError, match=r"several sets \(test.csv, train.csv\)"):
        read_glyphs(tmp_path / "a.zip")


def test_read_stroke_lines_accepts_both_forms_and_reports_bad_lines(tmp_path):
    records = [
        {"label": 7, "strokes": [(np.array(SEVEN) * 4 - 50).tolist()]},
        {"word": "seven", "drawing": [[*np.transpose(SEVEN).tolist(), [0, 8, 16]]]},
        {"label": "x", "strokes": [[1, 2]]},
    ]
    text = "\ufeff" + "\r\n\r\n".join([*map(json.dumps, records), "{"])
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    glyphs = read_glyphs(tmp_path / "a.jsonl.gz")
    assert (glyphs.labels, recognise(glyphs).labels) == (["7", "seven"], ["7", "7"])
    assert np.array_equal(glyphs[0], glyphs[1])
    assert [problem.split(": ")[1] for problem in glyphs.problems] == ["line 5", "line 7"]


def test_read_glyphs_transposes_then_rotates_set(tmp_path):
    np.save(tmp_path / "a.npy", np.rot90(INKS, -1, (1, 2)).swapaxes(1, 2))
    adjustment = Adjustment(rotation=90, transpose=True)
    assert_glyphs(read_glyphs(tmp_path / "a.npy", adjust=adjustment), None)


def test_read_command_applies_input_options(tmp_path, capsys):
    np.savez(tmp_path / "a.npz", x=np.rot90(INKS, -1, (1, 2)).T, a=[1, 2, 3], digit=[4, 7, 2])
    options = ["--layout", "hwn", "--label-column", "digit", "--transpose", "--rotate", "90"]
    assert main(["read", str(tmp_path / "a.npz"), "--json", *options]) == 0
    assert [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()] == [*"472"]
