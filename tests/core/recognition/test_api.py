import numpy as np
import pytest
from PIL import ExifTags, Image

from contourmap.core import (
    Encoding,
    InputError,
    Model,
    Recognition,
    Settings,
    Shelf,
    encode,
    recognise,
)
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.image.morphology import find_bounding_slices

CAPITALS = load_builtin_glyphs("capitals")


@pytest.mark.parametrize("label", "BEMZ")
def test_recognise_reads_tight_crop_in_either_polarity(label):
    ink = CAPITALS.inks[CAPITALS.labels.index(label)]
    tight = ink[find_bounding_slices(ink > 200)]
    assert recognise(tight, "capitals").labels == [label]
    assert recognise(255 - tight, "capitals").labels == [label]


def test_encode_is_invariant_to_dtype_and_polarity():
    peak_scale = np.random.default_rng(0).uniform(0.6, 1, (60, 1, 1))
    inks = (np.stack([CAPITALS.inks[100 * n] for n in range(60)]) * peak_scale).astype(np.uint8)
    codes = encode(inks)
    for same in (255 - inks, inks / 255, inks.astype("f4") / 255, inks.astype("u2") * 257):
        np.testing.assert_array_equal(encode(same), codes)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK", "P", "LA"])
def test_recognise_reads_pillow_image_as_its_file(mode, tmp_path):
    paper = Image.fromarray(255 - CAPITALS.inks[CAPITALS.labels.index("F")]).resize((200, 200))
    path, exif = tmp_path / ("f.png" if mode in ("P", "LA") else "f.jpg"), Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    turned = paper.rotate(180)
    (turned.quantize(16) if mode == "P" else turned.convert(mode)).save(path, exif=exif)
    with Image.open(path) as image:
        predictions = recognise([image, image], "capitals")
        np.testing.assert_array_equal(predictions.codes[1], recognise(path, "capitals").codes[0])
        assert predictions.labels == ["F", "F"]
        assert recognise(image, "capitals").labels == ["F"]
        for code in encode(image), encode([image, image])[1]:
            assert np.abs(code - encode(np.asarray(paper))).sum() < 30


def test_recognise_reports_closed_pillow_image(tmp_path):
    Image.fromarray(CAPITALS.inks[0]).save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as unread, Image.open(tmp_path / "a.png") as loaded:
        loaded.load()
    assert recognise(loaded, "capitals").labels == ["A"]
    with pytest.raises(InputError, match="closed before it was loaded"):
        recognise(unread)


def test_encode_takes_narrow_pillow_image_as_one_glyph():
    image = Image.fromarray(CAPITALS.inks[0]).convert("RGB").resize((8, 32))
    assert encode(image).shape == (1024,)
    np.testing.assert_array_equal(encode([image, image]), [encode(image)] * 2)


def test_settings_accept_names():
    ink, paper = CAPITALS.inks[0], Settings("paper-7x5", "nearest")
    assert paper.recognition is Recognition.NEAREST
    assert Encoding(model="cortex").model is Model.CORTEX
    for settings in ("paper-7x5", paper.encoding, paper):
        assert recognise(ink, settings=settings).codes.shape == (1, 105)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Encoding(model="retina"), "model is 'retina'; choose from gravity"),
        (lambda: recognise(np.eye(9), settings=3), "no preset 3"),
        (lambda: recognise(["a.png", "b.png"]), "not text"),
        (lambda: encode("a.png"), "not text"),
        (lambda: recognise(Image.new("L", (0, 0))), "needs rows and columns"),
        (lambda: list(Shelf().library().memory.recall(np.zeros(105))), "one code of 1024 trits"),
    ],
)
def test_api_reports_invalid_argument(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
