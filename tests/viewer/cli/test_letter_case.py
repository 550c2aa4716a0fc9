import json

from PIL import Image

from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.viewer.cli.main import main


def test_read_reports_both_cases_only_for_ambiguous_letters(tmp_path, capsys):
    glyphs = load_builtin_glyphs("lowercase")
    paths = [str(tmp_path / f"{label}.png") for label in "ce"]
    for label, path in zip("ce", paths, strict=True):
        Image.fromarray(255 - glyphs.inks[glyphs.labels.index(label)]).save(path)
    assert main(["read", *paths, "--library", "mixed-case", "--json"]) == 0
    ambiguous, distinct = map(json.loads, capsys.readouterr().out.splitlines())
    assert {ambiguous["label"], ambiguous["case_alternative"]} == {"c", "C"}
    assert distinct["label"] == "e"
    assert "case_alternative" not in distinct
    assert main(["read", paths[0], "--library", "mixed-case"]) == 0
    assert "case can't be told" in capsys.readouterr().out
