"""Degenerate images under extreme settings, through Python, the commands and the window."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from contourmap.core import Encoding, InputError, Model, Settings, Shelf, encode, recognise
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.settings import Recognition
from contourmap.viewer.cli.main import main
from tests.support.line_glyphs import make_line_glyph_set
from tests.support.staleness import find_stale_state

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

IMAGES = {
    "dot": np.pad([[255]], 20),
    "line": np.pad(np.full((1, 30), 255), ((20, 20), (5, 5))),
    "filled": np.full((40, 40), 255),
    "border": np.pad(np.zeros((38, 38)), 1, constant_values=255),
    "speck": np.full((1, 1), 255),
    "sliver": np.arange(300)[None] % 2 * 255,
}
IMAGES = {name: ink.astype(np.uint8) for name, ink in IMAGES.items()}

EXTREME_ENCODINGS = {
    "least": {"rows": 1, "columns": 1, "sensors": 1},
    "most": {"rows": 32, "columns": 32, "sensors": 24},
    "threshold 0": {"threshold": 0, "offset": 0, "power": 12},
    "threshold 1": {"threshold": 1, "offset": 10, "power": 4},
    "irregular": {"irregular": True, "rows": 1},
    "greys": {"greys": True},
    **{model.value: {"model": model} for model in Model},
}
for_each_extreme_encoding = pytest.mark.parametrize(
    "encoding_fields", EXTREME_ENCODINGS.values(), ids=EXTREME_ENCODINGS
)


@for_each_extreme_encoding
def test_api_returns_trits_and_finite_predictions(encoding_fields):
    encoding, shelf = Encoding(**encoding_fields), Shelf("signs", make_line_glyph_set())
    codes = [encode(ink, encoding) for ink in IMAGES.values()]
    assert len({code.shape for code in codes}) == 1
    assert np.isin(codes, (-1, 0, 1)).all()
    for recognition in Recognition:
        library = shelf.library(Settings(encoding, recognition))
        for ink in IMAGES.values():
            predictions = recognise(ink, library)
            assert len(predictions.labels) == 1
            assert np.isfinite(predictions.familiarity).all()


@pytest.mark.parametrize("call", [encode, recognise])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_api_rejects_non_finite_images(call, value):
    with pytest.raises(InputError, match=r"NaN|finite"):
        call(np.where(np.eye(9), value, 0))


@for_each_extreme_encoding
def test_commands_print_a_result_or_name_the_failed_file(encoding_fields, tmp_path, capsys):
    Shelf("signs", make_line_glyph_set()).save(library := tmp_path / "signs.cmlib")
    np.save(tmp_path / "odd-nan.npy", np.full((9, 9), np.nan))
    for name, ink in IMAGES.items():
        Image.fromarray(255 - ink).save(tmp_path / f"odd-{name}.png")
    options = [
        f"--{name.replace('model', 'encoder')}" + ("" if value is True else f"={value}")
        for name, value in encoding_fields.items()
    ]
    for path in tmp_path.glob("odd-*"):
        for command in (["encode"], ["read", f"--library={library}"]):
            status = main([*command, str(path), *options])
            out, err = capsys.readouterr()
            assert (path.name in err) if status else out.strip()
            assert status == {"odd-nan": 1, "odd-line": 0}.get(path.stem, status)


def test_window_paints_every_image_under_every_encoding(user):
    session = user.session
    session.select_library(Shelf("signs", make_line_glyph_set()))
    for encoding_fields in EXTREME_ENCODINGS.values():
        session.set_scene(session.scene.with_encoding(Encoding(**encoding_fields)))
        for index, (name, ink) in enumerate(IMAGES.items()):
            drawing, pin = Drawing(image=LoadedImage(name, ink)), (0.5, 0.5) if index % 2 else None
            session.set_scene(replace(session.scene, drawing=drawing, pin=pin))
            user.wait_until_idle()
            user.window.repaint()
            assert not find_stale_state(user.window)
            if inspection := user.analysis:
                assert np.isfinite([*inspection.map_point, *inspection.responses]).all()


def test_window_rejects_array_with_nan(user, tmp_path):
    np.save(path := tmp_path / "odd.npy", np.full((9, 9), np.nan))
    before = user.session.scene
    user.window.opener.open_paths(str(path))
    assert "odd.npy" in user.pop_error_message()
    assert user.session.scene == before
