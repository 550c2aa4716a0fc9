import base64
import gzip
import io
from urllib.parse import quote

import pytest
from PIL import Image

from contourmap.core import FileError, recognise
from contourmap.core.io.pages import read_image_glyphs
from tests.support.text_images import render_square_glyph

PATH = '<path d="M6 4H18L10 21" fill="none" stroke-width="2" {}/>'


def build_svg(body):
    return f'<svg viewBox="0 0 24 24">{body}</svg>'


def build_embedded_image(media_type, image_format):
    Image.fromarray(~render_square_glyph("7")).save(buffer := io.BytesIO(), image_format)
    data = base64.encodebytes(buffer.getvalue()).decode()
    return f'<image width="24" height="24" xlink:href="data:{media_type};base64,{data}"/>'


BODIES = {
    "fallback": PATH.format('style="stroke:var(--ink, #000)"'),
    "undefined variable": PATH.format('stroke="var(--ink)"'),
    ":root": "<style>:root{--a:var(--b);--b:red}path{stroke:var(--a,none)}</style>" + PATH,
    "scoped variable": '<g style="--p:none"/><g>' + PATH.format('stroke="var(--p,red)"') + "</g>",
    "dark scheme": "<style>path{stroke:red}@media (prefers-color-scheme:dark){path{stroke:none}}"
    + f"</style>{PATH}",
    **{
        color: PATH.format(f'stroke="{color}"')
        for color in ("oklch(20% 0.1 250)", "rgb(0 0 0 / 90%)", "light-dark(#111, #fff)", "ink")
    },
    "light on dark": '<rect width="24" height="24" fill="lab(5 0 0)"/>'
    + PATH.format('stroke="color(display-p3 1 1 1)"'),
    "xlink": "<defs>"
    + PATH.format('id="a" stroke="currentcolor"')
    + '</defs><use xlink:href="#a"/>',
    "no media type": build_embedded_image("", "PNG"),
    "wrong media type": build_embedded_image("application/octet-stream", "BMP"),
    "embedded SVG": '<image width="24" height="24" href="data:image/svg+xml,'
    + quote(build_svg(PATH.format('stroke="red"')))
    + '"/>',
}


@pytest.mark.parametrize("name", BODIES)
def test_read_image_glyphs_renders_web_svg(name):
    content = build_svg(BODIES[name].replace(" {}/>", "/>")).encode()
    assert recognise(read_image_glyphs(content, "a.svg")).labels == ["7"]


def test_read_glyphs_decompresses_svgz(tmp_path):
    (tmp_path / "a.svgz").write_bytes(gzip.compress(build_svg(BODIES["fallback"]).encode()))
    assert recognise(tmp_path / "a.svgz").labels == ["7"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (PATH.format('stroke="none"'), "renders blank.*without fill and stroke"),
        (f"<symbol>{PATH.format('')}</symbol>", "renders blank.*<symbol>"),
        (PATH.format('style="--a:var(--a);stroke:var(--a)"'), "cyclic"),
        (
            '<image href="data:,' + quote(build_svg('<image href="other.png"/>')) + '"/>',
            "links to another image",
        ),
    ],
)
def test_read_image_glyphs_explains_unusable_svg(body, cause):
    with pytest.raises(FileError, match=cause):
        read_image_glyphs(build_svg(body).encode(), "a.svg")
