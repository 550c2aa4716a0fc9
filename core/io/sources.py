"""One loader for every kind of glyph argument that the Python API accepts."""

from os import PathLike

from PIL import Image

from contourmap.core.glyphs.conversion import Images, convert_images_to_inks
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.pages import read_page_inks
from contourmap.core.io.reader import read_glyphs
from contourmap.core.preprocessing.page import Adjustment


def load_glyphs(
    source: str | PathLike[str] | Images,
    *,
    layout: str | None = None,
    invert: bool = False,
    shared_box: bool = False,
) -> GlyphSet:
    """Return the glyphs of a path, a `GlyphSet`, Pillow images or arrays.

    A Pillow image is one glyph, and is cleaned up as its file would be. The keyword arguments
    are those of `read_glyphs` and `encode`.
    """
    adjustment = Adjustment(invert=invert)
    if isinstance(source, str | PathLike):
        return read_glyphs(source, adjust=adjustment, shared_box=shared_box, layout=layout)
    if isinstance(source, GlyphSet) and not invert:
        return source
    items = source if isinstance(source, list | tuple) else [source]
    images = [item for item in items if isinstance(item, Image.Image) and all(item.size)]
    if len(images) == len(items):
        return GlyphSet("images", [read_page_inks(im, "image", adjustment)[0] for im in images])
    return GlyphSet("images", convert_images_to_inks(source, layout, invert)[0])
