"""Resolution of the fonts that a command line names."""

from collections.abc import Iterable

from contourmap.core.errors import InputError
from contourmap.core.io.font_faces import Font
from contourmap.core.io.fonts import require_fonts
from contourmap.viewer.cli.inputs import InputBatch


def resolve_font_arguments(sources: Iterable[str], batch: InputBatch) -> list[Font]:
    """Return the faces of `sources`, and report to `batch` each source that is not a font."""
    fonts: list[Font] = []
    for source in sources:
        try:
            fonts += require_fonts(source)
        except InputError as error:
            batch.report_failure(error)
    return fonts
