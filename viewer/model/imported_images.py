"""Image files that were opened together, and the glyphs segmented from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.orientation import orient_image
from contourmap.core.preprocessing.page import (
    DEFAULT_ADJUSTMENT,
    FULL_CROP,
    Adjustment,
    extract_ink,
)
from contourmap.core.preprocessing.segmentation import GlyphSegment
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.viewer.model.drawn_text import join_labels
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.snapshot import SnapshotBuilder
lazy from contourmap.core.io.images import iter_pages
lazy from contourmap.core.io.pages import read_page_inks, segment_pages
lazy from contourmap.core.io.reader import is_image_file


@dataclass(frozen=True)
class ImageSource:
    """The path or the bytes of an image, and the user's options for reading it."""

    name: str
    file: str | bytes
    adjustment: Adjustment = DEFAULT_ADJUSTMENT
    split: bool | None = None
    shows_intensities: bool = False
    """Whether the canvas shows the contours of the image's intensities instead of its ink."""


@dataclass(frozen=True, eq=False)
class ImportedGlyph:
    source: ImageSource
    image: LoadedImage
    page_index: int
    page_ink: Ink
    """All the ink on that page."""
    line_index: int = 0
    segment: GlyphSegment | None = None
    """The glyph's position on the page, if the page has several glyphs."""

    def render_ink(self, scene: Scene) -> Ink:
        """Rasterise the glyph as the canvas does, so that both give the same prediction."""
        return SnapshotBuilder().rasterize_scene(replace(scene, drawing=Drawing(image=self.image)))


def extract_source_glyphs(
    source: ImageSource, progress: ProgressCallback = ignore_progress
) -> tuple[ImportedGlyph, ...]:
    """Return the glyphs of `source` in reading order, at least one per page even if blank."""
    name, adjustment, glyphs = source.name, source.adjustment, []
    if source.shows_intensities:
        for page, (intensities, _) in enumerate(iter_pages(source.file, name, adjustment.crop)):
            progress(page / (page + 1))
            page_ink = extract_ink(intensities, replace(adjustment, crop=FULL_CROP))
            pixels = orient_image(intensities, adjustment.rotation, adjustment.transpose)
            glyphs.append(
                ImportedGlyph(source, LoadedImage(name, page_ink, pixels), page, page_ink)
            )
        return tuple(glyphs)
    pages = read_page_inks(source.file, name, adjustment, progress=progress)
    return tuple(
        ImportedGlyph(
            source,
            LoadedImage(name, glyph.ink),
            glyph.page_index,
            glyph.page_ink,
            glyph.line_index,
            glyph.segment,
        )
        for glyph in segment_pages(pages, source.split)
    )


@dataclass(frozen=True, eq=False)
class ImportedBatch:
    glyphs: tuple[ImportedGlyph, ...]

    @cached_property
    def indices_by_image(self) -> dict[LoadedImage, int]:
        return {glyph.image: index for index, glyph in enumerate(self.glyphs)}

    def find_source_range(self, index: int) -> range:
        """Return the indices of all glyphs from the same file as glyph `index`."""
        source = self.glyphs[index].source
        indices = [n for n, glyph in enumerate(self.glyphs) if glyph.source is source]
        return range(indices[0], indices[-1] + 1)

    def replace_source_glyphs(
        self, index: int, glyphs: tuple[ImportedGlyph, ...]
    ) -> tuple[ImportedBatch, int]:
        """Replace the glyphs of the file of glyph `index`.

        Returns the batch and the index to select.
        """
        span, page = self.find_source_range(index), self.glyphs[index].page_index
        if len(glyphs) != len(span):
            index = span.start + next((n for n, g in enumerate(glyphs) if g.page_index == page), 0)
        return ImportedBatch(
            (*self.glyphs[: span.start], *glyphs, *self.glyphs[span.stop :])
        ), index

    def build_glyph_sets(self, scene: Scene) -> list[GlyphSet]:
        """Return one glyph set per file."""
        files = [list(glyphs) for _, glyphs in groupby(self.glyphs, lambda glyph: id(glyph.source))]
        return [
            GlyphSet(glyphs[0].source.name, [g.render_ink(scene) for g in glyphs])
            for glyphs in files
        ]

    def format_text(self, labels: Sequence[str | None]) -> str:
        """Join the predicted `labels` into text, with one line per line of the images."""
        return join_labels(
            (
                (id(glyph.page_ink), glyph.line_index),
                bool(glyph.segment and glyph.segment.follows_space),
                label,
            )
            for glyph, label in zip(self.glyphs, labels, strict=True)
        )


MAX_REPORTED_ERRORS = 5
"""The limit for one message. Further failed files are listed by name only."""


@dataclass
class ImportResult:
    glyphs: list[ImportedGlyph] = field(default_factory=list)
    set_paths: list[str] = field(default_factory=list)
    """The paths of sets and fonts, which are for the Explore tab."""
    errors: list[FileError] = field(default_factory=list)

    @property
    def error_message(self) -> str:
        lines = [str(problem) for problem in self.errors[:MAX_REPORTED_ERRORS]]
        if remainder := [str(problem.path) for problem in self.errors[MAX_REPORTED_ERRORS:]]:
            lines.append(f"{len(remainder):,} more were left out: {', '.join(remainder)}")
        return "\n".join(lines)


def import_files(paths: Sequence[str], progress: ProgressCallback) -> ImportResult:
    """Read several files. A failure is recorded, and the remaining files are still read."""
    result = ImportResult()
    for index, path in enumerate(paths):
        name = Path(path).name or path
        try:
            if is_image_file(path):
                file_progress = scale_progress(
                    progress, index / len(paths), (index + 1) / len(paths)
                )
                result.glyphs += extract_source_glyphs(ImageSource(name, path), file_progress)
            elif result.set_paths:
                raise FileError(name, "one set or font is explored at a time; open it by itself")
            else:
                result.set_paths.append(path)
        except FileError as error:
            result.errors.append(FileError(name, error.cause))
    return result
