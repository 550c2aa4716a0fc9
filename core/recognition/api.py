"""The Python entry point from a file or an array to predictions."""

from os import PathLike

from contourmap.core.arrays import FloatArray
from contourmap.core.glyphs.conversion import Images
from contourmap.core.io.sources import load_glyphs
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import Encoding, Framing, Settings, resolve_encoding


def recognise(
    glyphs: str | PathLike[str] | Images,
    library: str | PathLike[str] | Shelf | Recognizer = "digits",
    settings: Settings | Encoding | str | None = None,
    *,
    layout: str | None = None,
    invert: bool = False,
) -> Predictions:
    """Classify each glyph of a file, a `GlyphSet`, Pillow images or arrays.

    Parameters
    ----------
    library
        A built-in name, the path of a library or a labelled set, or an open library.
    settings
        Settings, an encoding or a preset's name. The default is the library's own.
    layout, invert
        As for `encode`.

    >>> import numpy as np
    >>> recognise(np.pad(np.ones((40, 4)), 20)).labels
    ['1']
    """
    library = resolve_recognizer(library, settings)
    shared_box = library.settings.encoding.framing is Framing.SHARED
    inks = load_glyphs(glyphs, layout=layout, invert=invert, shared_box=shared_box).inks
    return classify_glyphs(inks, library)


def embed_glyphs(
    glyphs: str | PathLike[str] | Images,
    library: str | PathLike[str] | Shelf | Recognizer = "digits",
    settings: Settings | Encoding | str | None = None,
    *,
    layout: str | None = None,
    invert: bool = False,
) -> FloatArray:
    """Return each glyph's position (n, 2) on the library's Chorus map, or NaN for a blank.

    The parameters are those of `recognise`.
    """
    recognizer = resolve_recognizer(library, settings)
    predictions = recognise(glyphs, recognizer, layout=layout, invert=invert)
    positions = recognizer.chorus_map.transform(predictions.responses)
    positions[[label is None for label in predictions.labels]] = float("nan")
    return positions


def resolve_recognizer(
    library: str | PathLike[str] | Shelf | Recognizer, settings: Settings | Encoding | str | None
) -> Recognizer:
    """Return the fitted model of `library` under `settings`, which are as for `recognise`."""
    if settings is not None and not isinstance(settings, Settings):
        settings = Settings(resolve_encoding(settings))
    if isinstance(library, str | PathLike):
        shared_box = settings is not None and settings.encoding.framing is Framing.SHARED
        library = open_shelf(library, shared_box=shared_box)
    if isinstance(library, Shelf):
        library = library.library(settings)
    elif settings:
        library = library.with_settings(settings)
    return library
