"""Characters that are drawn side by side, segmented as those of a loaded image are."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.image.morphology import find_bounding_slices
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.settings import Framing
from contourmap.viewer.model.scene import Scene
lazy from contourmap.core.preprocessing.segmentation import GlyphSegment, segment_glyphs

MIN_PART_HEIGHT_RATIO = 0.4


@dataclass(frozen=True, eq=False)
class DrawnCharacter:
    ink: Ink
    """The character alone, at its position on the canvas."""
    box: FloatArray
    """(2, 2): its top left and bottom right, in the canvas's unit square."""
    label: str | None
    is_familiar: bool


@dataclass(frozen=True, eq=False)
class DrawnText:
    characters: list[DrawnCharacter]
    """In reading order."""
    text: str
    selected_index: int
    """The character that the panels explain."""


def read_drawn_text(ink: Ink, scene: Scene, recognizer: Recognizer) -> DrawnText | None:
    """Segment and classify the `ink` of a pen drawing. Return None if it is a single glyph."""
    drawing = scene.drawing
    if drawing.image or len(drawing.strokes) < 2 or drawing.split is False:
        return None
    if scene.settings.encoding.framing in (Framing.NONE, Framing.SHARED):  # position is encoded
        return None
    lines = segment_glyphs(ink, force=bool(drawing.split))
    has_text_layout = bool(lines)
    lines = lines or _split_into_tall_parts(ink)
    located = [(index, segment) for index, line in enumerate(lines) for segment in line]
    if not located:
        return None
    inks = [_paste_on_canvas(segment, ink.shape) for _, segment in located]
    predictions = classify_glyphs([*inks, ink], recognizer, scene.reading)
    if not drawing.split and not _prefers_parts(predictions, has_text_layout):
        return None
    characters = [
        DrawnCharacter(
            inks[index],
            segment.box.reshape(2, 2) / ink.shape[::-1],
            predictions.labels[index],
            bool(predictions.familiar[index]),
        )
        for index, (_, segment) in enumerate(located)
    ]
    text = join_labels(
        (line_index, segment.follows_space, label)
        for (line_index, segment), label in zip(located, predictions.labels[:-1], strict=True)
    )
    if drawing.character_index is not None:
        return DrawnText(characters, text, min(drawing.character_index, len(characters) - 1))
    last_center = np.mean(drawing.strokes[-1].bounding_box, axis=0)
    distances = [np.hypot(*(character.box.mean(axis=0) - last_center)) for character in characters]
    return DrawnText(characters, text, int(np.argmin(distances)))


def _split_into_tall_parts(ink: Ink) -> list[list[GlyphSegment]]:
    """Split at every gap, if that gives one line whose parts may all be characters."""
    lines = segment_glyphs(ink, force=True)
    if len(lines) != 1:
        return []
    heights = np.array([segment.box[3] - segment.box[1] for segment in lines[0]])
    return lines if heights.min() >= MIN_PART_HEIGHT_RATIO * heights.max() else []


def _prefers_parts(predictions: Predictions, has_text_layout: bool) -> bool:
    """Compare the `predictions` for the parts with the last one, which is for the whole drawing.

    Layout alone cannot separate a narrow 13 from a B, or a taught two-part glyph from a pair.
    """
    *part_familiarity, whole_familiarity = predictions.familiarity
    *are_parts_familiar, is_whole_familiar = predictions.familiar
    if not has_text_layout:
        return all(are_parts_familiar) and not is_whole_familiar
    return bool(not is_whole_familiar or np.mean(part_familiarity) >= whole_familiarity)


def _paste_on_canvas(segment: GlyphSegment, shape: tuple[int, ...]) -> Ink:
    rows, columns = find_bounding_slices(segment.ink > 127)
    canvas = Image.new("L", (shape[1], shape[0]))
    corner = int(segment.box[0] - columns.start), int(segment.box[1] - rows.start)
    canvas.paste(Image.fromarray(segment.ink), corner)
    return np.asarray(canvas)


def join_labels(glyphs: Iterable[tuple[Hashable, bool, str | None]]) -> str:
    """Join (line key, follows a space, label) triples into text. Word labels are all spaced."""
    glyphs = list(glyphs)
    are_words = any(len(label or "") > 1 for _, _, label in glyphs)
    lines: dict[Hashable, str] = {}
    for key, follows_space, label in glyphs:
        separator = " " if key in lines and (are_words or follows_space) else ""
        lines[key] = lines.get(key, "") + separator + (label or "")
    return "\n".join(lines.values())
