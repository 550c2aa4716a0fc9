import gzip
import io
import pickle
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from contourmap.core.errors import FileError
from contourmap.core.image.polarity import convert_to_ink
from contourmap.core.io import limits
from contourmap.core.io.arrays import convert_to_ink_stack
from contourmap.core.io.options import ReadOptions
from contourmap.core.io.reader import read_glyphs
from contourmap.core.progress import Cancelled
from tests.support.photo_scenes import crop_to_ink
from tests.support.text_images import render_square_glyph, render_text

LABELS = list("3072")
INKS = np.stack(
    [
        Image.fromarray(render_square_glyph(c)).resize((16, 16), Image.Resampling.NEAREST)
        for c in LABELS
    ]
)
ROWS = INKS.reshape(4, -1)
NUMBERS = np.array(LABELS, np.uint8)


def assert_expected_glyphs(glyphs, labels=LABELS):
    assert np.array_equal(glyphs.inks, INKS)
    assert glyphs.labels == labels


def encode_idx(array):
    return struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes()


def format_table(separator=",", labels=LABELS, cell=str, row="{label}{separator}{pixels}\n"):
    return "".join(
        row.format(label=label, separator=separator, pixels=separator.join(map(cell, pixels)))
        for label, pixels in zip(labels, ROWS.tolist(), strict=True)
    )


def save_image(directory, name, ink):
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(ink).save(directory / name)


@pytest.mark.parametrize(
    "arrays",
    [
        {"images": INKS, "labels": LABELS, "fonts": list("abcd")},
        {"X": ROWS / 255, "y": NUMBERS.astype(float)},
        {"arr_0": ~INKS, "arr_1": np.array(LABELS, "S")},
        {"data": INKS[..., None] / 127.5 - 1, "target": np.eye(10)[NUMBERS]},
        {"x": INKS[:, None].astype(">u2") * 257, "y": NUMBERS[:, None]},
        {"pics": np.stack([~INKS] * 3, -1), "labels": LABELS},
        {"x_train": INKS[:3], "x_test": INKS[3:], "y_test": NUMBERS[3:], "y_train": NUMBERS[:3]},
    ],
    ids=" ".join,
)
def test_read_npz_accepts_each_layout(arrays, tmp_path):
    np.savez(tmp_path / "set.npz", **arrays)
    assert_expected_glyphs(read_glyphs(tmp_path / "set.npz"))


def test_read_array_file_accepts_stack_or_single_image(tmp_path):
    np.save(tmp_path / "set.npy", INKS)
    assert_expected_glyphs(read_glyphs(tmp_path / "set.npy"), None)
    wide = np.asarray(
        Image.fromarray(render_square_glyph("4")).resize((256, 256), Image.Resampling.NEAREST)
    )
    np.save(tmp_path / "one.npy", wide)
    assert np.array_equal(read_glyphs(tmp_path / "one.npy").inks, [wide])


def test_convert_to_ink_stack_does_not_copy_ink():
    assert np.shares_memory(convert_to_ink_stack(INKS, "set", ReadOptions()), INKS)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"images": np.array([INKS[0], None], object)}, "pickled"),
        ({"images": INKS, "labels": np.array(LABELS, object)}, "pickled"),
        ({"images": INKS, "labels": LABELS[1:]}, "3 labels for 4 glyphs"),
        ({"images": INKS * np.nan}, "NaN"),
        ({"images": INKS[:0]}, "no glyphs"),
        ({"a": INKS, "b": INKS}, "name that array 'images'"),
        ({"images": np.zeros((2,) * 5)}, "shape"),
    ],
)
def test_read_npz_reports_invalid_arrays(arrays, cause, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(FileError, match=rf"bad\.npz: .*{cause}"):
        read_glyphs(tmp_path / "bad.npz")


def test_read_glyphs_rejects_pickle(tmp_path):
    (tmp_path / "bad.npz").write_bytes(pickle.dumps(INKS))
    with pytest.raises(FileError, match="pickled"):
        read_glyphs(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
        ("train-images-idx3-ubyte.gz", "train-labels.idx1-ubyte"),
        ("train-images.idx3-ubyte", "train-labels-idx1-ubyte.gz"),
    ],
)
def test_read_array_file_finds_idx_labels(images, labels, tmp_path):
    for name, array in (
        (images, INKS),
        (labels, NUMBERS),
        ("other-labels-idx1-ubyte", NUMBERS + 1),
    ):
        (tmp_path / name).write_bytes(
            (gzip.compress if name.endswith("gz") else bytes)(encode_idx(array))
        )
    assert_expected_glyphs(read_glyphs(tmp_path / images))
    with pytest.raises(FileError, match="only labels"):
        read_glyphs(tmp_path / labels)


def test_read_array_file_checks_limits_in_header(tmp_path):
    for shape, cause in [
        ((1_000_000, 28, 28), "cut short"),  # let in
        ((3_000_000, 28, 28), "limit of 2,000,000 glyphs"),
        ((1000, 9000, 9000), "limit of .* bytes"),
    ]:
        header = io.BytesIO()
        fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(header, fields)
        for content in (struct.pack(">4I", 0x803, *shape), header.getvalue()):
            (tmp_path / "set").write_bytes(content)
            with pytest.raises(FileError, match=cause):
                read_glyphs(tmp_path / "set")


PIXEL_HEADER = ",".join(f"pixel{n}" for n in range(256))
TABLES = {
    "plain": format_table(),
    "title and header": f"My digits\n\nlabel,{PIXEL_HEADER}\n{format_table()}",
    "numbered header": ",".join(map(str, range(257))) + "\n" + format_table(),
    "index column": f",Label,{PIXEL_HEADER}\n" + format_table(row="9,{label},{pixels}\n"),
    "label last": format_table(row="{pixels},{label}\n"),
    "label last, zeros spelled two ways": "".join(
        f"0.0{line[1:]}"
        for line in format_table(row="{pixels},{label}\n").splitlines(keepends=True)
    ),
    "units under the header": f"label,{PIXEL_HEADER}\n{',grey' * 256}\n{format_table()}",
    "spreadsheet": "\ufeff" + format_table(";", row='"{label}";{pixels};\r\n;;;\r\n'),
    "decimal commas": format_table(";", cell=lambda value: f"{value / 255:.4f}".replace(".", ",")),
    "shuffled, with notes": ",".join(["note", *PIXEL_HEADER.split(",")[::-1], "class\n"])
    + "".join(
        f"fine,{str(r.tolist()[::-1])[1:-1]},{n}\n" for r, n in zip(ROWS, LABELS, strict=True)
    ),
    "totals": format_table() + f"Total,{str(ROWS.sum(axis=0).tolist())[1:-1]}",
    "savetxt": format_table(" ", [f"{n:e}" for n in NUMBERS], "{:e}".format),
    "tabs": format_table("\t"),
    "spaces": format_table(" ", cell="{:4}".format),
    "dark on light": format_table(cell=lambda value: str(255 - value)),
}


@pytest.mark.parametrize("variant", TABLES)
def test_read_csv_accepts_each_dialect(variant, tmp_path):
    (tmp_path / "set.CSV").write_bytes(TABLES[variant].encode())
    assert_expected_glyphs(read_glyphs(tmp_path / "set.CSV"))


def test_read_csv_requires_utf_8_only_for_labels(tmp_path):
    path = tmp_path / "set.csv"
    path.write_text(f"Ziffern für alle\nlabel,{PIXEL_HEADER}\n{format_table()}", "cp1252")
    assert_expected_glyphs(read_glyphs(path))
    for text, encoding in (format_table(labels=list("äöüß")), "cp1252"), (format_table(), "utf-16"):
        path.write_text(text, encoding)
        with pytest.raises(FileError, match="not UTF-8 text"):
            read_glyphs(path)


def test_read_csv_accepts_arbitrary_or_missing_labels(tmp_path):
    path = tmp_path / "set.csv"
    path.write_text(format_table(labels=['","', "#", '""""', "é 007"]), "utf-8")
    assert_expected_glyphs(read_glyphs(path), [",", "#", '"', "é 007"])
    path.write_text(format_table(row="{pixels}\n"))
    assert_expected_glyphs(read_glyphs(path), None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_table() + "5,0,0\n", "line 5 has 3 values where the others have 257"),
        ("5,0,0\n" + format_table(), "line 1 has 3 values where the others have 257"),
        (format_table().replace("\n0,0,", "\n0,x,"), "line 2, column 2 has 'x'"),
        (format_table(row="{label},1,2,{pixels}\n"), "not a label and a square"),
        ("name,age\nsome,3\n", "no rows of pixels"),
    ],
    ids=range(5),
)
def test_read_csv_reports_line_and_cause(text, cause, tmp_path):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(FileError, match=cause):
        read_glyphs(tmp_path / "bad.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["set.csv", "set-images-idx3-ubyte"])
@pytest.mark.usefixtures("capped")
def test_read_glyphs_gives_one_line_error_for_mutated_file(name, tmp_path):
    rng = np.random.default_rng(0)
    original = TABLES["title and header"].encode() if name.endswith("csv") else encode_idx(INKS)
    outcomes = set()
    for _ in range(200):
        content = bytearray(original)
        for _ in range(rng.integers(1, 4)):
            offset = int(len(content) * rng.random() ** 3)
            content[offset : offset + rng.choice([0, 1, 1, 1, 300])] = [
                rng.choice(list(b'\0\1\x0d,;"\n9e-\xff'))
            ]
        (tmp_path / name).write_bytes(content)
        try:
            glyphs = read_glyphs(tmp_path / name)
            outcomes.add((glyphs.inks.dtype.name, len(glyphs.labels or glyphs) == len(glyphs)))
        except FileError as error:
            outcomes.add(len(str(error).splitlines()))
    assert outcomes == {("uint8", True), 1}


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    ("members", "labels"),
    [
        (["a/2.png", "a/10.png", "é/1.PNG"], ["a", "a", "é"]),
        (["wrap/a/1.png", "wrap/b/1.png"], ["a", "b"]),
        (["all/Greek/c1/1.png", "all/Latin/c1/1.png"], ["Greek/c1", "Latin/c1"]),
        (["1.png", "2.bmp"], None),
    ],
)
def test_read_image_set_labels_by_directory(members, labels, is_zipped, tmp_path):
    directory = tmp_path / "set"
    for member, ink in zip(members, INKS, strict=False):
        save_image(directory, member, ~ink)
    save_image(directory, "__MACOSX/a/._1.png", INKS[0])
    for ignored_name in (".DS_Store", "Thumbs.db", "README"):
        (directory / ignored_name).write_text("ignored_name")
    glyphs = read_glyphs(
        shutil.make_archive(directory, "zip", directory) if is_zipped else directory
    )
    assert (glyphs.labels, glyphs.sources, glyphs.problems) == (labels, members, [])
    assert np.array_equal(glyphs.inks, INKS[: len(members)])


@pytest.mark.posix
def test_read_image_set_reports_bad_member_and_never_segments(tmp_path):
    save_image(tmp_path, "year/1.png", ~render_text("1989"))
    save_image(tmp_path, "preview.png", ~INKS[0])
    (tmp_path / "year/2.png").write_text("words")
    (tmp_path / "year/loop").symlink_to(tmp_path)
    glyphs = read_glyphs(tmp_path, split=True)
    assert glyphs.labels == ["year"]
    assert ["2.png" in glyphs.problems[0], "preview.png" in glyphs.problems[1]] == [True, True]


def test_read_image_set_uses_set_polarity_for_ambiguous_member(tmp_path):
    bold = np.full((16, 16), 255, np.uint8)
    bold[:6, 2:14] = 0
    for number, ink in enumerate([*INKS, bold]):
        save_image(tmp_path, f"{number}.png", ink)
    assert np.array_equal(read_glyphs(tmp_path).inks[4], bold)


def test_read_glyphs_checks_zip_size_before_decompression(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.png", bytes(2000))
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(FileError, match="limit of 1,000 bytes"):
        read_glyphs(tmp_path / "set.zip")


def test_read_glyphs_explains_office_document(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("[Content_Types].xml", format_table())
    with pytest.raises(FileError, match="as CSV"):
        read_glyphs(tmp_path / "set.zip")


def test_read_glyphs_accepts_non_utf_8_member_names(tmp_path):
    for name in "XX", "YY":
        save_image(tmp_path, f"set/7/{name}.png", INKS[0])
    (tmp_path / "set" / "7" / "Icon_").touch()
    path = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set"))
    content = path.read_bytes().replace(b"Icon_", b"Icon\r")
    path.write_bytes(content.replace(b"XX.png", b"a\x84.png").replace(b"YY.png", b"\x95\\.png"))
    glyphs = read_glyphs(path)
    assert (glyphs.labels, list(glyphs.problems)) == (["7", "7"], [])


def test_read_glyphs_uses_member_names_from_zipfile(tmp_path):
    save_image(tmp_path, "set/XX/1.png", INKS[0])
    path = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set"))
    path.write_bytes(path.read_bytes().replace(b"XX/", "éä/".encode("cp437")))
    assert read_glyphs(path).labels == ["éä"]


def test_read_glyphs_propagates_cancellation(tmp_path):
    def cancel(fraction):
        raise Cancelled

    save_image(tmp_path, "1.png", INKS[0])
    with pytest.raises(Cancelled):
        read_glyphs(tmp_path, progress=cancel)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("set/1.png", "pages.extract_ink"),
        ("set.zip", "member_images.convert_to_ink"),
        ("set", "images._composite_on_backdrop"),
        ("set.npz", "arrays.convert_to_ink_stack"),
        ("set.csv", "csv_sets.convert_to_ink"),
    ],
)
def test_read_glyphs_does_not_report_bug_as_damaged_file(tmp_path, monkeypatch, name, function):
    save_image(tmp_path, "set/1.png", INKS[0])
    shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    np.savez(tmp_path / "set.npz", images=INKS)
    (tmp_path / "set.csv").write_text(format_table())
    monkeypatch.setattr(f"contourmap.core.io.{function}", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read_glyphs(tmp_path / name)


@pytest.mark.parametrize("name", ["a.npz", "a.npy", "a.zip", "a.csv.gz", "a.png", "a.tif", "a.gif"])
@pytest.mark.usefixtures("capped")
def test_read_glyphs_raises_only_file_error_for_corrupted_bytes(tmp_path, name):
    np.savez_compressed(tmp_path / "a.npz", images=INKS[:, :4, :4], labels=LABELS)
    np.save(tmp_path / "a.npy", INKS[:, :4, :4])
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(format_table().encode()))
    for image_name in ("a.png", "a.tif", "a.gif", "set/7/a.png"):
        save_image(tmp_path, image_name, INKS[0])
    shutil.make_archive(tmp_path / "a", "zip", tmp_path / "set")
    rng, path, error_count = np.random.default_rng(0), tmp_path / name, 0
    original = path.read_bytes()
    for _ in range(150):
        content = bytearray(original)
        content[rng.integers(len(content))] = rng.integers(256)
        path.write_bytes(content)
        try:
            read_glyphs(path)
        except FileError:
            error_count += 1
    assert error_count > 0


def test_read_image_set_ignores_split_directories(tmp_path):
    for part, label, ink in zip(("Test", "train", "train", "val"), "3072", INKS, strict=True):
        save_image(tmp_path, f"digits/{part}/{label}/a.png", ink)
    assert_expected_glyphs(read_glyphs(tmp_path))


def test_read_npz_finds_unique_label_array_by_length(tmp_path):
    np.savez(tmp_path / "a.npz", images=INKS, digits=NUMBERS, names=np.arange(10))
    assert_expected_glyphs(read_glyphs(tmp_path / "a.npz"))
    np.savez(tmp_path / "a.npz", images=INKS, digits=NUMBERS, writers=NUMBERS)
    with pytest.raises(FileError, match="may be 'digits' or 'writers'"):
        read_glyphs(tmp_path / "a.npz")


def test_convert_to_ink_stack_matches_convert_to_ink_for_tight_crops():
    crops = np.stack(
        [Image.fromarray(crop_to_ink(render_square_glyph(c))).resize((32, 32)) for c in "47XYVT"]
    )
    for stack in (crops, ~crops):
        assert np.array_equal(convert_to_ink_stack(stack.copy(), "set", ReadOptions()), crops)
        assert np.array_equal(convert_to_ink(stack), crops)


@pytest.mark.parametrize("name", ["labels.txt", "Labels.json"])
def test_read_glyphs_reports_unusable_label_file(tmp_path, name):
    Image.fromarray(INKS[0]).save(tmp_path / "0.png")
    (tmp_path / name).write_text("7\n")
    (problem,) = read_glyphs(tmp_path).problems
    assert f"{name}: its labels are not used" in problem


def test_read_glyphs_rejects_utf_16_json_lines(tmp_path):
    path = tmp_path / "strokes.jsonl"
    path.write_text('{"strokes": [[[0, 0], [0, 9]]], "label": "1"}\n' * 2, "utf-16")
    with pytest.raises(FileError, match="UTF-8"):
        read_glyphs(path)


def test_read_glyphs_finds_label_array_with_suffix(tmp_path):
    np.save(tmp_path / "digits.npy", np.stack([INKS[0], INKS[0]]))
    np.save(tmp_path / "digits_labels.npy", [4, 7])
    assert list(read_glyphs(tmp_path / "digits.npy").labels) == ["4", "7"]
