"""The Python interface. It imports no Qt, and each name is imported on first use."""

lazy from contourmap.core.analysis.look_alikes import find_look_alikes
lazy from contourmap.core.analysis.search import search_characters
lazy from contourmap.core.analysis.tables import tabulate
lazy from contourmap.core.contour.dense_field import contour_field
lazy from contourmap.core.contour.distance import distances, map_distance
lazy from contourmap.core.contour.encoder import encode, encode_field
lazy from contourmap.core.contour.field import Field
lazy from contourmap.core.contour.streamlines import trace_contour_lines
lazy from contourmap.core.errors import FileError, InputError
lazy from contourmap.core.glyphs.sets import GlyphSet
lazy from contourmap.core.io.reader import read_glyphs
lazy from contourmap.core.preprocessing.page import Adjustment
lazy from contourmap.core.recognition.api import embed_glyphs, recognise
lazy from contourmap.core.recognition.estimators import ChorusClassifier, ContourEncoder
lazy from contourmap.core.recognition.shelf import Shelf, open_shelf
lazy from contourmap.core.settings import Encoding, Framing, Model, Recognition, Settings

__all__ = [
    "Adjustment",
    "ChorusClassifier",
    "ContourEncoder",
    "Encoding",
    "Field",
    "FileError",
    "Framing",
    "GlyphSet",
    "InputError",
    "Model",
    "Recognition",
    "Settings",
    "Shelf",
    "contour_field",
    "distances",
    "embed_glyphs",
    "encode",
    "encode_field",
    "find_look_alikes",
    "map_distance",
    "open_shelf",
    "read_glyphs",
    "recognise",
    "search_characters",
    "tabulate",
    "trace_contour_lines",
]
