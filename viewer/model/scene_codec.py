"""A scene as plain data for JSON or TOML, and the workspace file, which holds one scene.

Every key is optional on reading; docs/formats.md lists them. For example::

    {"strokes": [[[0.3, 0.2], [0.7, 0.2], [0.4, 0.8]]], "library": "capitals"}
"""

from dataclasses import replace
from os import PathLike
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from contourmap.core.glyphs.drawing import Drawing, LoadedImage, Stroke
from contourmap.core.io.archive import ArchiveKind, ArchiveWriter, open_archive
from contourmap.core.io.records import decode_settings, encode_settings
from contourmap.core.io.schema import (
    PlainData,
    Record,
    build_value_error,
    check_choice,
    decode_data,
)
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.builder import TaughtSample
from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Settings
from contourmap.viewer.model.attachments import (
    AttachmentReader,
    AttachmentWriter,
    EmbeddedAttachments,
    GlyphRecords,
)
from contourmap.viewer.model.coursework import MAX_ANSWER_LENGTH, Coursework
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.strokes import DEFAULT_PEN_WIDTH

MAX_STROKES = 100_000
MAX_STROKE_POINTS = 1_000_000
"""The limit for one stroke."""
MAX_COORDINATE = 100
"""In canvas widths. A dragged pointer can leave the canvas."""

type _Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
type _Point = tuple[_Coordinate, _Coordinate]
type _Points = Annotated[tuple[_Point, ...], Meta(min_length=1, max_length=MAX_STROKE_POINTS)]


class _StrokeRecord(Record, frozen=True):
    points: _Points
    width: Annotated[float, Meta(ge=0, le=1)] = DEFAULT_PEN_WIDTH
    erases: bool = False


class _ImageRecord(Record, frozen=True):
    ink: Any
    name: str = "picture"
    tones: Annotated[list[Any], Meta(min_length=1, max_length=3)] | None = None


class _ShelfRecord(Record, frozen=True, rename={"built_in": "built-in"}):
    name: str
    built_in: str | None = None
    glyphs: Any = None
    taught: GlyphRecords | None = None
    settings: Any = None
    edited: bool = False


class _SceneRecord(Record, frozen=True):
    strokes: Annotated[tuple[_StrokeRecord | _Points, ...], Meta(max_length=MAX_STROKES)] = ()
    picture: _ImageRecord | None = None
    example: bool = False
    settings: Any = None
    library: Any = None
    reading: PreprocessingMode | None = None
    chosen: str | None = None
    overlays: frozenset[Overlay] = frozenset(Overlay)
    pin: _Point | None = None


class _WorkspaceRecord(Record, frozen=True):
    """Version 1 has only `scene`, so it reads as version 2 without coursework."""

    scene: Any
    drawings: dict[str, Any] | None = None
    answers: dict[str, Annotated[str, Meta(max_length=MAX_ANSWER_LENGTH)]] | None = None


def encode_scene(scene: Scene, attachments: AttachmentWriter | None = None) -> PlainData:
    """Return `scene` as plain data, without None values. Images are embedded by default."""
    attachments, drawing = attachments or EmbeddedAttachments(), scene.drawing
    image = drawing.image
    data = {
        "strokes": [_encode_stroke(stroke) for stroke in drawing.strokes],
        "picture": image and _encode_image(image, attachments),
        "example": drawing.is_example,
        "settings": encode_settings(scene.settings),
        "library": encode_shelf(scene.shelf, attachments),
        "reading": scene.reading and scene.reading.value,
        "chosen": scene.selected_label,
        "overlays": sorted(overlay.value for overlay in scene.overlays),
        "pin": scene.pin and [float(item) for item in scene.pin],
    }
    return {key: value for key, value in data.items() if value is not None}


def encode_drawing(drawing: Drawing, attachments: AttachmentWriter) -> PlainData:
    """Return the keys of a scene that describe `drawing`."""
    data = encode_scene(Scene(drawing), attachments)
    return {key: data[key] for key in ("strokes", "picture", "example") if key in data}


def decode_scene(
    data: object, attachments: AttachmentReader | None = None, key_path: str = "scene"
) -> Scene:
    """Invert `encode_scene`. An `InputError` names the invalid key, starting at `key_path`."""
    attachments, record = (
        attachments or EmbeddedAttachments(),
        decode_data(data, _SceneRecord, key_path),
    )
    strokes = tuple(
        Stroke(stroke.points, stroke.width, stroke.erases)
        if isinstance(stroke, _StrokeRecord)
        else Stroke(stroke, DEFAULT_PEN_WIDTH)
        for stroke in record.strokes
    )
    image = (
        _decode_image(record.picture, attachments, f"{key_path}.picture")
        if record.picture
        else None
    )
    return Scene(
        Drawing(strokes, image, record.example),
        Settings()
        if record.settings is None
        else decode_settings(record.settings, f"{key_path}.settings"),
        Shelf()
        if record.library is None
        else decode_shelf(record.library, attachments, f"{key_path}.library"),
        record.reading,
        record.chosen,
        record.overlays,
        record.pin,
    )


def encode_shelf(shelf: Shelf, attachments: AttachmentWriter) -> str | PlainData:
    if shelf.is_builtin:
        return shelf.name
    data: PlainData = {"name": shelf.name, "edited": shelf.is_edited}
    if shelf.builtin_name:
        data["built-in"] = shelf.builtin_name
    if shelf.glyphs is not None:
        data["glyphs"] = attachments.add_glyph_set(shelf.glyphs)
    if shelf.settings:
        data["settings"] = encode_settings(shelf.settings)
    taught = [{"label": item.label, "ink": attachments.add_ink(item.ink)} for item in shelf.taught]
    return data | {"taught": taught}


def decode_shelf(data: object, attachments: AttachmentReader, key_path: str) -> Shelf:
    """Decode the name of a built-in library, or a table that `encode_shelf` returned."""
    if isinstance(data, str):
        return Shelf(check_choice(data, BUILTIN_LIBRARY_NAMES, key_path))
    record, glyphs = decode_data(data, _ShelfRecord, key_path), None
    if record.built_in is not None:
        check_choice(record.built_in, BUILTIN_LIBRARY_NAMES, f"{key_path}.built-in")
    elif record.glyphs is None:
        glyphs = Shelf.empty(record.name).glyphs
    else:
        glyphs = attachments.read_glyph_set(record.glyphs, f"{key_path}.glyphs", record.name)
    taught = tuple(
        TaughtSample(
            attachments.read_ink(glyph.ink, f"{key_path}.taught[{index}].ink"), glyph.label
        )
        for index, glyph in enumerate(record.taught or ())
    )
    settings = (
        None
        if record.settings is None
        else decode_settings(record.settings, f"{key_path}.settings")
    )
    return Shelf(record.name, glyphs, taught, record.built_in, settings, record.edited)


def _encode_stroke(stroke: Stroke) -> PlainData:
    points = [[float(x), float(y)] for x, y in stroke.points]
    return {"points": points, "width": float(stroke.width), "erases": stroke.is_eraser}


def _decode_image(
    record: _ImageRecord, attachments: AttachmentReader, key_path: str
) -> LoadedImage:
    ink = attachments.read_ink(record.ink, f"{key_path}.ink")
    if record.tones is None:
        return LoadedImage(record.name, ink)
    channels = [attachments.read_ink(data, f"{key_path}.tones") for data in record.tones]
    if len(channels) == 2 or any(channel.shape != ink.shape for channel in channels):
        raise build_value_error(
            f"{key_path}.tones", record.tones, f"1 or 3 channels of shape {ink.shape}"
        )
    return LoadedImage(record.name, ink, np.dstack(channels) if len(channels) == 3 else channels[0])


def _encode_image(image: LoadedImage, attachments: AttachmentWriter) -> PlainData:
    data: PlainData = {"name": image.name, "ink": attachments.add_ink(image.ink)}
    if image.original_pixels is not None:
        planes = np.moveaxis(np.atleast_3d(image.original_pixels), 2, 0)
        data["tones"] = [attachments.add_ink(np.ascontiguousarray(plane)) for plane in planes]
    return data


def save_workspace(
    scene: Scene,
    path: str | PathLike[str],
    progress: ProgressCallback = ignore_progress,
    coursework: Coursework | None = None,
) -> None:
    writer = ArchiveWriter()
    data = encode_scene(replace(scene, shelf=scene.shelf.embed_builtin_glyphs()), writer)
    work = coursework or Coursework()
    drawings = {key: encode_drawing(drawing, writer) for key, drawing in work.drawings.items()}
    content = {"scene": data, "drawings": drawings, "answers": dict(work.answers)}
    writer.save_archive(path, ArchiveKind.WORKSPACE, content, progress)


def read_coursework(path: str | PathLike[str]) -> Coursework:
    """Read a workspace's answers and lesson drawings, without its scene or library."""
    with open_archive(path) as archive:
        archive.check_kind(ArchiveKind.WORKSPACE)
        record = decode_data(archive.manifest, _WorkspaceRecord, "workspace")
        drawings = {
            key: decode_scene(data, archive, f"workspace.drawings.{key}").drawing
            for key, data in (record.drawings or {}).items()
        }
        return Coursework(drawings, record.answers or {})


def read_workspace(
    path: str | PathLike[str], progress: ProgressCallback = ignore_progress
) -> Scene:
    with open_archive(path, progress) as archive:
        archive.check_kind(ArchiveKind.WORKSPACE)
        scene = decode_scene(
            decode_data(archive.manifest, _WorkspaceRecord, "workspace").scene, archive
        )
    return replace(scene, shelf=replace(scene.shelf, is_edited=False))
