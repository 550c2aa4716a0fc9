"""Rasterisation of SVG drawings. A drawing can reach no other file and no network address."""

import base64
import binascii
import io
import re
from collections.abc import Callable
from typing import IO
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import resvg_py
from PIL import Image

from contourmap.core.errors import FileError
from contourmap.core.image.thumbnails import encode_png
from contourmap.core.io import limits
from contourmap.core.io.fonts import find_font
from contourmap.core.io.svg_styles import inline_styles

SVG_SIZE_PX = 768
"""The longer side of the rendered image."""

_NAMESPACES = {b"svg": b"http://www.w3.org/2000/svg", b"xlink": b"http://www.w3.org/1999/xlink"}
_PREFIX = re.compile(rb"<([A-Za-z][\w-]*+):|\s([A-Za-z][\w-]*+):[\w-]++\s*=")
_ROOT_START = re.compile(rb"<!--.*?-->|(<(?:svg:)?svg)(?=[\s>/])([^>]*)", re.DOTALL)
_DATA_URL = re.compile(r"\s*data:([^,]*),(.*)", re.DOTALL | re.IGNORECASE)
_DEFAULT_FONTS = ("DejaVu Sans", "Arial", "Helvetica", "Liberation Sans", "Noto Sans")
_GRAPHIC_TAGS = frozenset(
    ["path", "rect", "circle", "ellipse", "line", "polyline", "polygon", "text", "image", "use"]
)


def rasterize_svg(
    file: IO[bytes], name: str, decode_image: Callable[[bytes], Image.Image]
) -> Image.Image:
    """Render the drawing in `file` as RGBA. `decode_image` decodes an embedded image."""
    root = _parse_svg(file, name)
    elements = _list_elements(root, name)
    tags = {_get_local_name(element) for element in elements}
    with limits.attribute_input_errors(name):
        inline_styles(root)
    for element in elements:
        if _get_local_name(element) in ("image", "feImage"):
            _embed_as_png(element, name, decode_image)
    # Without a default font, text in a font that is not installed would be omitted.
    font = next(filter(find_font, _DEFAULT_FONTS), None) if "text" in tags else None
    try:
        png = resvg_py.svg_to_bytes(
            ElementTree.tostring(root, encoding="unicode"),
            width=SVG_SIZE_PX,
            height=SVG_SIZE_PX,
            dpi=96,
            skip_system_fonts="text" not in tags,
            font_family=font,
            serif_family=font,
            sans_serif_family=font,
        )
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in the renderer is not an Exception
        raise FileError(name, f"the drawing can't be rendered ({error}); save it as PNG") from None
    image = Image.open(io.BytesIO(png), formats=["PNG"])
    if not image.getbbox() and (cause := _explain_blank_drawing(tags)):
        raise FileError(name, f"the drawing renders blank: {cause}")
    return image


def _explain_blank_drawing(tags: set[str]) -> str | None:
    if "foreignObject" in tags:
        return "HTML in <foreignObject> is not rendered; export it as PNG"
    if "symbol" in tags and "use" not in tags:
        return "its shapes are in a <symbol> that no <use> refers to"
    if tags & _GRAPHIC_TAGS:
        return "its shapes are hidden, unused, outside the viewBox, or without fill and stroke"
    return None


def _parse_svg(file: IO[bytes], name: str) -> ElementTree.Element:
    with limits.translate_decoder_errors(name):
        text = file.read(limits.MAX_SVG_BYTES + 1)
    limits.check_limit(name, len(text), limits.MAX_SVG_BYTES, "bytes")
    try:
        root = ElementTree.fromstring(_declare_namespaces(text.lstrip()))
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # or an unknown encoding
        raise FileError(name, f"invalid SVG ({error}); save it again") from None
    if _get_local_name(root) != "svg":
        raise FileError(name, "it is XML, but not an SVG drawing; save it as SVG or PNG")
    if root.tag == "svg":  # inline SVG in HTML has no namespace
        root.set("xmlns", _NAMESPACES[b"svg"].decode())
    return root


def _declare_namespaces(text: bytes) -> bytes:
    """Declare every prefix on the root element. SVG copied from HTML has no declarations."""
    root = next((match for match in _ROOT_START.finditer(text) if match[1]), None)
    if root is None:
        return text
    prefixes = {b"".join(groups) for groups in _PREFIX.findall(text)} - {b"xml", b"xmlns"}
    declared = set(re.findall(rb"xmlns:([\w-]+)", root[2]))
    declarations = b"".join(
        b' xmlns:%s="%s"' % (prefix, _NAMESPACES.get(prefix, b"urn:" + prefix))
        for prefix in sorted(prefixes - declared)
    )
    return text[: root.end(1)] + declarations + text[root.end(1) :]


def _get_local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _list_elements(root: ElementTree.Element, name: str) -> list[ElementTree.Element]:
    elements, level = [], [root]
    for _ in range(limits.MAX_DEPTH):
        elements += level
        level = [child for element in level for child in element]
    if level:
        raise limits.build_limit_error(name, limits.MAX_DEPTH, "levels of nesting")
    return elements


def _embed_as_png(
    element: ElementTree.Element, name: str, decode_image: Callable[[bytes], Image.Image]
) -> None:
    """Replace the link of an image element by PNG data, because the renderer opens any other."""
    for key, link in list(element.items()):
        if not key.endswith("href"):
            continue
        if link.startswith("#"):
            del element.attrib[key]
            continue
        if not (match := _DATA_URL.match(link)):
            raise FileError(name, "it links to another image file; embed that image")
        data = unquote_to_bytes(match[2])
        if match[1].lower().endswith("base64"):
            try:
                data = base64.b64decode(data + b"==")
            except binascii.Error:
                raise FileError(name, "an embedded image has invalid base64 data") from None
        encoded = base64.b64encode(encode_png(decode_image(data))).decode()
        element.set(key, f"data:image/png;base64,{encoded}")
