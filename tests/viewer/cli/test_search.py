import json

from PIL import Image

from contourmap.core import read_glyphs
from contourmap.viewer.cli.main import main
from tests.support.font_files import save_font


def test_search_prints_json_and_continues_after_bad_inputs(tmp_path, capsys):
    font_path, image_path = str(save_font(tmp_path / "bars.ttf")), str(tmp_path / "t.png")
    Image.fromarray(255 - read_glyphs(font_path, characters="T").inks[0]).save(image_path)
    options = ["--font", font_path, "--top", "3"]
    assert (
        main(["search", "missing.png", image_path, *options, "--font", image_path, "--json"]) == 1
    )
    output, errors = capsys.readouterr()
    assert "missing.png" in errors
    assert "t.png: it is not a font" in errors
    record = json.loads(output)
    assert (record["file"], record["index"], len(record["matches"])) == (image_path, 0, 3)
    assert record["matches"][0] | {"distance": 0} == {
        "character": "T",
        "code_point": "U+0054",
        "name": "LATIN CAPITAL LETTER T",
        "font": "Test Bars",
        "distance": 0,
        "identical": ["Т"],
    }
    assert main(["search", image_path, *options, "--filter", "greek"]) == 0
    assert "GREEK CAPITAL LETTER GAMMA" in capsys.readouterr().out
