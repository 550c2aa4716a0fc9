import json

import pytest

from contourmap.core import InputError, find_look_alikes
from contourmap.core.io.characters import get_script
from contourmap.viewer.cli.main import main
from tests.support.font_files import SHAPES, save_font

EXTRA_SHAPES = {
    "Ť": [*SHAPES["T"], (230, 740, 320, 800)],
    "𝐓": [(210, 0, 340, 700), (0, 580, 550, 700)],
}


@pytest.fixture
def font_path(tmp_path):
    return save_font(tmp_path / "bars.ttf", SHAPES | EXTRA_SHAPES)


def list_pairs(table):
    return [row["a"] + row["b"] for row in table.iter_rows()]


def test_find_look_alikes_ranks_other_style_above_accented_letter(font_path):
    pairs = list_pairs(find_look_alikes(font_path, against="TL", top=2))
    assert pairs[:2] == ["TТ", "T𝐓"]
    assert [pair[0] for pair in pairs] == list("TTLL")


def test_find_look_alikes_adds_against_to_selected_characters(font_path):
    table = find_look_alikes(font_path, against="T", characters="Cyrillic")
    assert list_pairs(table) == ["TТ", "TШ"]


@pytest.mark.parametrize("against", ["", "T"])
def test_find_look_alikes_pairs_only_different_scripts(font_path, against):
    pairs = list_pairs(find_look_alikes(font_path, against, different_scripts=True))
    assert pairs[0] == "TТ"
    assert all(get_script(first) != get_script(second) for first, second in pairs)


def test_find_look_alikes_rejects_missing_character(font_path):
    with pytest.raises(InputError, match="lacks x"):
        find_look_alikes(font_path, against="x")


def test_command_compares_several_fonts(font_path, capsys):
    other_path = save_font(font_path.with_name("other.ttf"), SHAPES | {"L": SHAPES["H"]}, "Other")

    def run_command(*options):
        status = main(["look-alikes", str(font_path), str(other_path), "--json", *options])
        return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    status, (first, *others) = run_command("--differences")
    assert (status, first["a"], first["b"]) == (0, "L", "L")
    assert first["origin_b"].endswith("(Other)")
    assert first["distance"] > 0 == max(row["distance"] for row in others)
    status, [row] = run_command("--against", "Hx", "--top", "1")
    assert (status, row["a"], row["b"], row["distance"]) == (1, "H", "L", 0)
