import base64
import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from contourmap.core.errors import FileError
from contourmap.core.io.images import WORKING_PIXELS, iter_pages
from contourmap.core.io.limits import MAX_PIXELS
from contourmap.core.io.pages import read_image_glyphs
from contourmap.core.io.reader import read_glyphs
from contourmap.core.preprocessing.page import Adjustment
from tests.support.photo_scenes import colorize_ink, compute_overlap, crop_to_ink
from tests.support.text_images import render_text

INK = render_text("4")
CLEAN = Image.fromarray(~INK)


def encode_image(image, image_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def encode_with_orientation(orientation, transpose, image_format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode_image(CLEAN.transpose(transpose), image_format, exif=exif)


def create_transparent_image(colour):
    return Image.fromarray(np.dstack([np.full((*INK.shape, 3), colour, np.uint8), INK]))


def create_color_image(paper, pen):
    return Image.fromarray(colorize_ink(INK, paper, pen).astype(np.uint8))


ENCODED_IMAGES = {
    **{
        image_format: encode_image(CLEAN, image_format)
        for image_format in ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
    },
    **{
        f"turned {k}": encode_with_orientation(6, Image.Transpose.ROTATE_90, k)
        for k in ("JPEG", "PNG", "TIFF")
    },
    "mirrored": encode_with_orientation(2, Image.Transpose.FLIP_LEFT_RIGHT, "WEBP"),
    "turned HEIC": Path(__file__).with_name("turned-4.heic").read_bytes(),
    "negative": encode_image(Image.fromarray(INK)),
    "fax": encode_image(Image.fromarray(INK < 128), "TIFF", compression="group4"),
    "12 bits in 16": encode_image(Image.fromarray((~INK).astype(np.uint16) * 16)),
    "float": encode_image(Image.fromarray(np.where(INK > 0, -INK.astype("f4") / 255, 0)), "TIFF"),
    "CMYK": encode_image(CLEAN.convert("CMYK"), "JPEG"),
    "black on transparent": encode_image(create_transparent_image(0)),
    "white on transparent": encode_image(create_transparent_image(255)),
    "grey on transparent": encode_image(create_transparent_image(128).convert("LA")),
    "transparent palette": encode_image(Image.fromarray(INK // 128 * 255), "GIF", transparency=0),
    "equally bright": encode_image(create_color_image((0, 130, 0), (255, 0, 0))),
    "faint": encode_image(create_color_image((228, 228, 228), (212, 212, 212))),
}


@pytest.mark.parametrize("variant", ENCODED_IMAGES)
def test_read_glyphs_gives_same_ink_for_each_format(variant, tmp_path):
    path = tmp_path / "wrong é.JPG"
    path.write_bytes(ENCODED_IMAGES[variant])
    [ink] = read_glyphs(path).inks
    assert compute_overlap(ink, INK) > 0.99


def test_iter_pages_preserves_colors():
    picture = create_color_image((250, 240, 200), (10, 20, 200))
    assert np.array_equal(next(iter_pages(encode_image(picture), "pasted"))[0], picture)


def test_read_image_glyphs_segments_each_tiff_page():
    pages = [Image.fromarray(~render_text(text)) for text in ("4", "203")]
    tiff = encode_image(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    glyphs = read_image_glyphs(tiff, "scan")
    assert glyphs.sources == ["page 1", *(f"page 2, character {n}" for n in (1, 2, 3))]
    assert len(read_image_glyphs(tiff, "scan", split=False)) == 2


def test_read_image_glyphs_keeps_resolution_of_small_glyph():
    small = render_text("4", 40)
    page = encode_image(Image.fromarray(~np.pad(small, ((2500, 400), (300, 3000)))), "BMP")
    assert next(iter_pages(page))[0].size <= WORKING_PIXELS
    for crop in ((0, 0, 1, 1), (0, 0.5, 0.9, 1)):
        [ink] = read_image_glyphs(page, "page", adjust=Adjustment(crop)).inks
        assert np.array_equal(crop_to_ink(ink), crop_to_ink(small))


def test_read_image_glyphs_finds_hairline_among_dust():
    page = np.full((2000, 3000), 255, np.uint8)
    page[500, 900:940] = page[500:560, 939] = 0
    for y, x in np.random.default_rng(0).integers(700, 1900, (40, 2)):
        page[y : y + 4, x : x + 4] = 0
    [ink] = read_image_glyphs(encode_image(Image.fromarray(page), "BMP"), "page").inks
    assert crop_to_ink(ink).shape == (60, 40)


def build_png_with_size(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    whole = encode_image(CLEAN)
    return whole[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + whole[33:]


def build_svg(body, head='xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 20"'):
    return f"<svg {head}>{body}</svg>".encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"just some words", "unsupported file format"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "unsupported file format"),
        (b"<html><body/></html>", "not an SVG"),
        (ENCODED_IMAGES["PNG"][:20], "cut short"),
        (ENCODED_IMAGES["PNG"][:-200], "cut short"),
        (ENCODED_IMAGES["JPEG"][:-200], "cut short"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "cut short"),
        (build_png_with_size(20_000, 14_000), "limit of 260,000,000 pixels"),
        (build_png_with_size(90_000, 90_000), "limit of 260,000,000 pixels"),
        (build_png_with_size(16_320, 12_240), "cut short"),  # 200 megapixels are let in
        (build_svg("<g>")[:-3], "invalid SVG"),
        (build_svg("<g>" * 200 + "</g>" * 200), "levels of nesting"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_glyphs_reports_name_and_cause_of_invalid_image(content, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", MAX_PIXELS)  # as the command sets it
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(FileError, match=rf"bad\.png: .*{cause}"):
        read_glyphs(tmp_path / "bad.png")


def test_read_image_glyphs_obeys_pillow_pixel_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1_000_000)
    read_image_glyphs(ENCODED_IMAGES["PNG"], "small")
    with pytest.raises(FileError, match="Pillow's limit of 2,000,000 pixels"):
        read_image_glyphs(build_png_with_size(2000, 2000), "large")
    assert Image.MAX_IMAGE_PIXELS == 1_000_000


def test_read_glyphs_reports_missing_or_unreadable_file(tmp_path, monkeypatch):
    with pytest.raises(FileError, match=r"gone\.png: there is no such file"):
        read_glyphs(tmp_path / "gone.png")

    def deny_access(*arguments):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "locked.png").write_bytes(ENCODED_IMAGES["PNG"])
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.open", deny_access)
        with pytest.raises(FileError, match=r"locked\.png: permission"):
            read_glyphs(tmp_path / "locked.png")


@pytest.mark.parametrize(
    "head",
    [
        'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 20"',
        'xmlns="http://www.w3.org/2000/svg" width="4cm" height="2cm" viewBox="0 0 40 20"',
        'width="40" height="20"',
    ],
)
def test_rasterize_svg_preserves_aspect_ratio(head):
    [ink] = read_image_glyphs(
        build_svg('<rect x="10" y="5" width="5" height="10"/>', head), "logo"
    ).inks
    assert np.allclose(ink.shape, (384, 768), atol=3)
    assert np.allclose(crop_to_ink(ink).shape, (192, 96), atol=2)


def test_rasterize_svg_rejects_linked_images(tmp_path):
    embedded = "data:image/png;base64," + base64.b64encode(ENCODED_IMAGES["PNG"]).decode()
    assert (
        read_image_glyphs(build_svg(f'<image width="40" height="20" href="{embedded}"/>'), "a")
        .inks[0]
        .any()
    )
    other = tmp_path / "other.png"
    other.write_bytes(ENCODED_IMAGES["PNG"])
    for drawing in (
        build_svg(f'<image width="40" height="20" href="{other}"/>'),
        build_svg(f'<image xmlns:x="http://www.w3.org/1999/xlink" x:href="{other}"/>'),
        build_svg(f'<filter id="f"><feImage href="{other}"/></filter>'),
        f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{other}">]>'.encode() + build_svg("<text>&e;</text>"),
    ):
        with pytest.raises(FileError, match=r"links to another image|undefined entity"):
            read_image_glyphs(drawing, "drawing")


def test_read_glyphs_imports_no_slow_library_for_png(tmp_path):
    (tmp_path / "4.png").write_bytes(ENCODED_IMAGES["PNG"])
    code = "import sys, contourmap.core.io.reader as r; r.read_glyphs('4.png'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"skimage", "fontTools", "pillow_heif", "resvg_py", "PyQt6"} & set(loaded)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_read_image_glyphs_decodes_large_page_once(image_format, monkeypatch):
    page = Image.new("L", (4000, 3000), 255)
    page.paste(CLEAN, (2500, 700))
    data, opened, open_image = encode_image(page, image_format, compress_level=1), [], Image.open
    monkeypatch.setattr(Image, "open", lambda *a, **k: opened.append(a) or open_image(*a, **k))
    [ink] = read_image_glyphs(data, "page").inks
    assert len(crop_to_ink(ink)) >= len(crop_to_ink(INK)) // 2 - 1
    assert len(opened) == 1


def test_read_glyphs_explains_blank_result_only_if_image_has_content(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    for pixels, expected in (noise, ["no ink was found"]), (noise | 255, []):
        Image.fromarray(pixels).save(tmp_path / "a.png")
        assert [
            text.split(": ")[1] for text in read_glyphs(tmp_path / "a.png").problems
        ] == expected


def test_read_image_glyphs_ignores_hot_pixel():
    pixels = 300 + 2 * INK.astype(np.uint16)
    pixels[3, 3] = 65535
    [ink] = read_image_glyphs(encode_image(Image.fromarray(pixels), "TIFF"), "scan").inks
    assert compute_overlap(ink, INK) > 0.99


def test_read_image_glyphs_skips_leading_tiff_thumbnail():
    page = CLEAN.copy()
    page.encoderinfo = {"tiffinfo": {254: 0}}
    options = {"save_all": True, "append_images": [page], "tiffinfo": {254: 1}}
    [ink] = read_image_glyphs(encode_image(CLEAN.reduce(4), "TIFF", **options), "scan").inks
    assert ink.shape == INK.shape


def test_read_image_glyphs_names_unsupported_tiff_sample_format():
    content = encode_image(Image.fromarray(INK.astype(np.float32)), "TIFF")
    bits_32, bits_64 = (struct.pack("<HHIH", 258, 3, 1, bits) for bits in (32, 64))
    with pytest.raises(FileError, match="64-bit float"):
        read_image_glyphs(content.replace(bits_32, bits_64), "scan")


def test_read_image_glyphs_applies_orientation_despite_malformed_exif():
    orientation = struct.pack("<HHII", 0x112, 3, 1, 6)
    text_resolution = struct.pack("<HHI4s", 0x11A, 2, 3, b"72")  # should be a rational
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + orientation + text_resolution + bytes(4)
    content = encode_image(CLEAN.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    assert compute_overlap(read_image_glyphs(content, "photo").inks[0], INK) > 0.99
