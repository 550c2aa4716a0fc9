"""Tables of codes, distances and map positions, for export."""

from os import PathLike

import numpy as np

from contourmap.core.arrays import Trits
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.glyphs.sets import GlyphSet, get_labels
from contourmap.core.io.tables import Table, TableColumn
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.recognition.api import resolve_recognizer
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.recognition.shelf import Shelf
lazy from contourmap.core.chorus.shape_space import ShapeSpaceMap

TABLE_BATCH_SIZE = 256
"""Codes compared with the whole codebook at a time."""


def tabulate(
    glyphs: GlyphSet,
    library: str | PathLike[str] | Shelf | Recognizer,
    reading: PreprocessingMode | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Table:
    """Classify `glyphs`, and return a row each: prediction, position, distances, responses and
    code.
    """
    library = resolve_recognizer(library, None)
    predictions = classify_glyphs(glyphs.inks, library, reading, scale_progress(progress, 0, 0.7))
    return build_prediction_table(
        glyphs.name, glyphs, predictions, library, scale_progress(progress, 0.7, 1)
    )


def build_code_table(file: str, glyphs: GlyphSet, codes: Trits) -> Table:
    return Table({**_build_identity_columns(file, glyphs), "code": codes})


def build_prediction_table(
    file: str,
    glyphs: GlyphSet,
    predictions: Predictions,
    recognizer: Recognizer,
    progress: ProgressCallback = ignore_progress,
) -> Table:
    """A blank glyph has no label and no position."""
    inked = np.array([label is not None for label in predictions.labels], bool)
    measures = _compute_measure_columns(predictions.codes, recognizer, progress)
    columns = {
        **_build_identity_columns(file, glyphs),
        "label": predictions.labels,
        "familiar": predictions.familiar,
        "reading": [reading.value for reading in predictions.readings],
        **measures,
        **{axis: np.where(inked, np.asarray(measures[axis]), np.nan) for axis in "xy"},
        "response": predictions.responses,
        "code": predictions.codes,
    }
    return Table(columns, recognizer.labels)


def build_stored_glyph_table(
    recognizer: Recognizer, progress: ProgressCallback = ignore_progress
) -> Table:
    """Return a row per stored glyph, without its augmented views."""
    codebook = recognizer.codebook
    indices = np.flatnonzero(codebook.variant_indices == 0)
    codes = codebook.codes[indices].unpack_codes()
    columns = {
        "index": codebook.glyph_indices[indices],
        "label": [codebook.labels[class_index] for class_index in codebook.class_indices[indices]],
        **_compute_measure_columns(codes, recognizer, progress),
        "code": codes,
    }
    return Table(columns, recognizer.labels)


def build_map_table(recognizer: Recognizer) -> Table:
    """A row for each label: its place, and the mean responses from which that was found."""
    x, y = recognizer.chorus_map.mds.points.T
    columns = {
        "label": recognizer.labels,
        "x": x,
        "y": y,
        "pattern": recognizer.chorus_map.patterns,
    }
    return Table(columns, recognizer.labels)


def _build_identity_columns(file: str, glyphs: GlyphSet) -> dict[str, TableColumn]:
    unknown = [None] * len(glyphs)
    return {
        "file": [file] * len(glyphs),
        "index": np.arange(len(glyphs)),
        "origin": unknown if glyphs.sources is None else list(glyphs.sources),
        "truth": unknown if glyphs.labels is None else list(glyphs.labels),
    }


def _compute_measure_columns(
    codes: Trits, recognizer: Recognizer, progress: ProgressCallback
) -> dict[str, TableColumn]:
    codebook = recognizer.codebook
    positions = np.empty((len(codes), 2))
    distances = np.empty((len(codes), len(codebook.labels)), np.int32)
    for start in range(0, len(codes), TABLE_BATCH_SIZE):
        progress(start / len(codes))
        block = slice(start, start + TABLE_BATCH_SIZE)
        packed = PackedCodes.from_codes(codes[block])
        positions[block] = recognizer.chorus_map.transform(
            recognizer.compute_outputs(packed).clip(0)
        )
        distances[block] = codebook.compute_class_distances(packed)
    return {"x": positions[:, 0], "y": positions[:, 1], "distance": distances}


def build_shape_space_table(space_map: ShapeSpaceMap) -> Table:
    """Return one row per instance: its map position and the response of every module."""
    space = space_map.space
    instances, (x, y) = space.domain.instances, space_map.points.T
    columns: dict[str, TableColumn] = {
        "index": np.arange(len(instances)),
        "origin": instances.sources or [""] * len(instances),
        "label": get_labels(instances),
        "x": x,
        "y": y,
        "response": space_map.patterns,
    }
    return Table(columns, space.references)
