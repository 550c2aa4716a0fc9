"""Image files as ink: one image per page, or the glyphs segmented from the pages."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.morphology import find_bounding_slices
from contourmap.core.image.orientation import orient_image
from contourmap.core.io.images import WORKING_PIXELS, ImageSource, extract_region, iter_pages
from contourmap.core.preprocessing.page import (
    DEFAULT_ADJUSTMENT,
    FULL_CROP,
    Adjustment,
    CropBox,
    extract_ink,
)
from contourmap.core.preprocessing.segmentation import GlyphSegment, segment_glyphs
from contourmap.core.progress import ProgressCallback, ignore_progress

MIN_GLYPH_HEIGHT_PX = 24
"""Ink that is shorter than this on a downscaled page is extracted again at a higher resolution."""

SEARCH_PIXEL_COUNT = 8 * WORKING_PIXELS
"""The resolution at which a downscaled page that appears blank is searched again."""


@dataclass(frozen=True, eq=False)
class LocatedGlyph:
    """A glyph and its position in its file. Indices start at 0."""

    page_ink: Ink
    """All the ink on the glyph's page."""
    page_index: int
    origin: str
    """The position as text, such as "line 2, character 3"."""
    line_index: int = 0
    segment: GlyphSegment | None = None
    """None if the page was not segmented."""

    @property
    def ink(self) -> Ink:
        return self.segment.ink if self.segment else self.page_ink


def read_image_glyphs(
    source: ImageSource,
    name: str,
    *,
    split: bool | None = None,
    adjust: Adjustment = DEFAULT_ADJUSTMENT,
    progress: ProgressCallback = ignore_progress,
) -> GlyphSet:
    """Read the glyphs of an image file or its bytes: at least one per page, even if blank."""
    glyphs = segment_pages(read_page_inks(source, name, adjust, progress=progress), split)
    origins = [glyph.origin for glyph in glyphs] if len(glyphs) > 1 else None
    return GlyphSet(name, [glyph.ink for glyph in glyphs], None, origins)


def segment_pages(page_inks: list[Ink], split: bool | None) -> list[LocatedGlyph]:
    """Return the glyphs of all pages in reading order.

    With `split=None`, a page is segmented only if its layout is that of text.
    """
    glyphs = []
    for page_index, page_ink in enumerate(page_inks):
        lines = [] if split is False else segment_glyphs(page_ink, force=bool(split))
        page = ("page", page_index, len(page_inks))
        for line_index, segments in enumerate(lines):
            for index, segment in enumerate(segments):
                origin = _format_origin(
                    page, ("line", line_index, len(lines)), ("character", index, len(segments))
                )
                glyphs.append(LocatedGlyph(page_ink, page_index, origin, line_index, segment))
        if not lines:
            glyphs.append(LocatedGlyph(page_ink, page_index, _format_origin(page)))
    return glyphs


def _format_origin(*levels: tuple[str, int, int]) -> str:
    """Format (unit, index, count) triples, omitting those with a count of 1."""
    return ", ".join(f"{unit} {index + 1}" for unit, index, count in levels if count > 1)


def read_page_inks(
    source: ImageSource,
    name: str,
    adjust: Adjustment,
    *,
    progress: ProgressCallback = ignore_progress,
) -> list[Ink]:
    """Return the unsegmented ink of each page."""
    extract = partial(
        extract_ink,
        adjustment=replace(adjust, crop=FULL_CROP, rotation=0, transpose=False),
    )

    def reread_region(page_index: int, crop: CropBox, max_pixels: int = WORKING_PIXELS) -> Ink:
        [(page, _)] = iter_pages(source, name, crop, page_index, max_pixels)
        return extract(page)

    def refine_small_ink(page_index: int, ink: Ink, decoded: Image.Image) -> Ink:
        """Return `ink`, or its region at a higher resolution if downscaling made it too small."""
        if np.count_nonzero(ink > 127) < MIN_GLYPH_HEIGHT_PX:  # a thin stroke may have vanished
            detailed_ink = reread_region(page_index, adjust.crop, SEARCH_PIXEL_COUNT)
            if _measure_ink_height(detailed_ink):
                return reread_region(page_index, _compute_ink_crop(detailed_ink, adjust.crop))
        if not 0 < (height := _measure_ink_height(ink)) < MIN_GLYPH_HEIGHT_PX:
            return ink
        if height * decoded.height >= MIN_GLYPH_HEIGHT_PX * len(ink):  # `decoded` is large enough
            return extract(extract_region(decoded, _compute_ink_crop(ink, FULL_CROP)))
        return reread_region(page_index, _compute_ink_crop(ink, adjust.crop))

    inks = []
    for page_index, (page, decoded) in enumerate(iter_pages(source, name, adjust.crop)):
        progress(page_index / (page_index + 1))  # the page count is unknown
        ink = extract(page)
        if decoded:
            ink = refine_small_ink(page_index, ink, decoded)
        inks.append(orient_image(ink, adjust.rotation, adjust.transpose))
    return inks


def _measure_ink_height(ink: Ink) -> int:
    """Return the height of the ink's bounding box in pixels, or 0 for a blank image."""
    rows = np.flatnonzero(ink.max(axis=1) > 127)
    return int(np.ptp(rows)) + 1 if rows.size else 0


def _compute_ink_crop(ink: Ink, crop: CropBox) -> CropBox:
    """Return the padded bounding box, in page fractions, of `ink` that was found in `crop`."""
    rows, columns = find_bounding_slices(ink > 127)
    corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
    padding = np.array([[-1], [1]]) * MIN_GLYPH_HEIGHT_PX
    fractions = ((corners + padding) / ink.shape[::-1]).clip(0, 1)
    start, end = np.reshape(crop, (2, 2))
    left, top, right, bottom = (start + fractions * (end - start)).ravel().tolist()
    return left, top, right, bottom
