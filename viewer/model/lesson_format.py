"""Lesson files: TOML that a lecturer can write. docs/teaching.md lists the keys."""

import base64
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from msgspec import Meta

from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import Array
from contourmap.core.errors import FileError, InputError
from contourmap.core.experiments.definitions import ControlValue, SliderControl
from contourmap.core.experiments.registry import CONTROLS, EXHIBITS
from contourmap.core.glyphs.examples import EXAMPLE_SET_TITLES, load_example_sets
from contourmap.core.glyphs.sets import GlyphSet, get_labels
from contourmap.core.io import limits
from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.schema import (
    PlainData,
    Record,
    build_value_error,
    check_choice,
    decode_data,
    decode_table,
)
from contourmap.viewer.model.attachments import EmbeddedAttachments
from contourmap.viewer.model.coursework import TITLE_ID_PREFIX
from contourmap.viewer.model.lesson import (
    SMALL_LIBRARY_NAMES,
    TOOL_NAMES,
    Lesson,
    LessonStep,
    create_named_drawing,
    get_small_shelf,
)
from contourmap.viewer.model.lesson_catalog import (
    COURSE_LESSONS,
    LESSON_DIRECTORY,
    LESSON_SUFFIX,
    get_lesson_titles,
)
from contourmap.viewer.model.lesson_questions import decode_question
from contourmap.viewer.model.lesson_script import Claim, TextTemplate, normalize_whitespace
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import decode_scene, encode_scene
from contourmap.viewer.model.shape_space_codec import decode_shape_space_state
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.tabs import (
    DRAW_PANEL_IDS,
    EXPLORE_PANEL_IDS,
    FIGURE_PANEL,
    ExploreTabState,
    ShapeSpaceTabState,
    Tab,
)

LESSON_FORMAT_VERSION = 2
"""Version 2 only adds keys, so a version 1 file is read by the same records."""
MAX_LESSON_BYTES = 32 << 20
MAX_STEPS = 500
MAX_LIST_ITEMS = 40
MAX_TITLE_LENGTH = 120
MAX_EMBEDDED_GLYPHS = 5000
"""The limit for a glyph set that is copied into one step."""
MAX_POINTS, MAX_POINT_LENGTH = 3, 120
MAX_QUESTIONS = 10
"""The limit for one step."""
MAX_IMAGE_SIDE_PX = 4096

type _Title = Annotated[str, Meta(max_length=MAX_TITLE_LENGTH)]
type _Text = Annotated[str, Meta(max_length=4000)]
type _Claim = Annotated[str, Meta(max_length=200)]
type _Claims = Annotated[tuple[_Claim, ...], Meta(max_length=MAX_LIST_ITEMS)]
type _Point = Annotated[str, Meta(max_length=MAX_POINT_LENGTH)]
type _Points = Annotated[tuple[_Point, ...], Meta(max_length=MAX_POINTS)]
type _Formula = Annotated[str, Meta(max_length=400)]
type _Questions = Annotated[tuple[Any, ...], Meta(max_length=MAX_QUESTIONS)]
type _Names = Annotated[tuple[_Title, ...], Meta(max_length=MAX_LIST_ITEMS)]


class _LessonRecord(Record, frozen=True):
    version: int
    title: _Title
    step: Annotated[tuple[Any, ...], Meta(max_length=MAX_STEPS)] = ()


class _BorrowedStepRecord(Record, frozen=True, rename={"lesson": "from", "task": "try"}):
    """The other keys replace those of the borrowed step."""

    lesson: str
    number: int
    title: _Title | None = None
    text: _Text | None = None
    task: _Text | None = None
    answer: _Text | None = None
    points: _Points | None = None
    ask: _Text | None = None
    formula: _Formula | None = None
    claims: _Claims | None = None
    question: _Questions | None = None


class _ImageRecord(Record, frozen=True):
    data: str
    caption: _Title = ""


class _ExploreRecord(Record, frozen=True):
    glyphs: Any
    name: str = "glyphs"
    question: str = EXPLORE_PANEL_IDS[0]


class _StepRecord(Record, frozen=True, rename={"task": "try", "control_values": "set"}):
    title: _Title
    text: _Text = ""
    task: _Text = ""
    answer: _Text = ""
    points: _Points = ()
    ask: _Text = ""
    formula: _Formula = ""
    claims: _Claims = ()
    question: _Questions = ()
    image: _ImageRecord | None = None
    tools: _Names = ("clear",)
    tab: Tab | None = None
    panels: _Names = ()
    glyph: str | None = None
    library: str | None = None
    scene: Any = None
    figure: str | None = None
    charts: _Names = ()
    controls: _Names = ()
    control_values: dict[str, Any] | None = None
    play: str | None = None
    stage: Stage | None = None
    working: Annotated[tuple[InspectorPart, ...], Meta(max_length=MAX_LIST_ITEMS)] = ()
    space: Any = None
    bare: bool = False
    hide: _Names = ()
    explore: _ExploreRecord | None = None


@cache
def load_builtin_lesson(name: str) -> Lesson:
    return load_lesson(LESSON_DIRECTORY / f"{name}{LESSON_SUFFIX}")


def load_lesson(path: str | PathLike[str]) -> Lesson:
    return parse_lesson(_read_lesson_bytes(path), Path(path).name)


def load_nonempty_lesson(path: Path) -> Lesson:
    lesson = load_lesson(path)
    if not lesson.steps:
        raise FileError(path, "it has no [[step]]; add one")
    return lesson


def resolve_lesson(name_or_path: str) -> tuple[Lesson, str]:
    """Return a built-in lesson or a lesson file, and the id under which work on it is stored."""
    if name_or_path in get_lesson_titles():
        return load_builtin_lesson(name_or_path), name_or_path
    path = Path(name_or_path)
    if not path.suffix and not path.exists():
        names = ", ".join(get_lesson_titles())
        raise FileError(path, f"no such lesson; give a {LESSON_SUFFIX} file, or one of {names}")
    lesson = load_nonempty_lesson(path)
    return lesson, derive_lesson_id(lesson, path)


def derive_lesson_id(lesson: Lesson, path: Path) -> str:
    """Return the id under which work on the lesson file at `path` is stored."""
    has_questions = any(step.questions for step in lesson.steps)
    return TITLE_ID_PREFIX + lesson.title if has_questions else str(path.resolve())


def _read_lesson_bytes(path: str | PathLike[str]) -> bytes:
    with limits.translate_read_errors(path):
        if Path(path).exists() and not Path(path).is_file():
            raise FileError(path, "not a regular file; expected a lesson's .toml file")
        with Path(path).open("rb") as file:
            return file.read(MAX_LESSON_BYTES + 1)


def parse_lesson(content: bytes, name: str) -> Lesson:
    """Parse the TOML `content`. An `InputError` gives the file `name`, the step and the key."""
    if len(content) > MAX_LESSON_BYTES:
        raise FileError(name, f"a lesson holds up to {MAX_LESSON_BYTES >> 20} MB; split it")
    try:
        data = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise FileError(name, "it is not UTF-8 text; save it again as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise FileError(name, f"it is not valid TOML: {error}") from error
    if "version" not in data:
        raise FileError(name, f"it is not a lesson; expected version = {LESSON_FORMAT_VERSION}")
    version = decode_data(data["version"], Annotated[int, Meta(ge=1)], f"{name}: version")
    if version > LESSON_FORMAT_VERSION:
        raise FileError(name, "it needs a later release of Contourmap; upgrade to open it")
    record = decode_data(data, _LessonRecord, f"{name}: lesson")
    attachments = EmbeddedAttachments()  # shared, so that the pixel limit applies to the file
    steps = (
        _decode_step(step, attachments, f"{name}: step {index}")
        for index, step in enumerate(record.step, 1)
    )
    return Lesson(normalize_whitespace(record.title), tuple(steps))


def _decode_step(data: object, attachments: EmbeddedAttachments, key_path: str) -> LessonStep:
    if isinstance(data, dict) and "from" in data:
        return _get_borrowed_step(decode_data(data, _BorrowedStepRecord, key_path), key_path)
    record = decode_data(data, _StepRecord, key_path)
    if record.figure is not None:
        check_choice(record.figure, EXHIBITS, f"{key_path}.figure")
    panels = _check_names(record.panels, DRAW_PANEL_IDS, f"{key_path}.panels")
    has_figure_panel = bool(record.figure or record.image)
    if record.stage and "code" not in (panels or ("code",)):
        raise InputError(f"{key_path}.panels must list 'code', which shows the stage")
    panels = panels or ((FIGURE_PANEL,) if has_figure_panel else ())
    if has_figure_panel != (FIGURE_PANEL in panels):
        raise InputError(
            f"{key_path}.panels must list {FIGURE_PANEL!r} if and only if the step has a figure "
            "or an image"
        )
    controls = _check_names(record.controls, CONTROLS, f"{key_path}.controls")
    sliders = [name for name in controls if isinstance(CONTROLS[name], SliderControl)]
    if record.play is not None and record.play not in sliders:
        raise build_value_error(f"{key_path}.play", record.play, "a slider listed in controls")
    shape_space = None
    if record.space is not None:
        state = decode_shape_space_state(record.space, f"{key_path}.space")
        shape_space = ShapeSpaceTabState(state, record.bare, record.hide)
    explore = (
        _decode_explore_state(record.explore, attachments, f"{key_path}.explore")
        if record.explore
        else None
    )
    return LessonStep(
        key_path=key_path,
        **_decode_wording(record, key_path),
        image=_decode_image(record.image, attachments, f"{key_path}.image.data")
        if record.image
        else None,
        image_caption=record.image.caption if record.image else "",
        tools=_check_names(record.tools, TOOL_NAMES, f"{key_path}.tools"),
        scene=_decode_step_scene(record, attachments, key_path),
        tab=record.tab
        or (Tab.SHAPE_SPACE if shape_space else Tab.EXPLORE if explore else Tab.DRAW),
        panels=panels or None,
        figure=record.figure,
        charts=record.charts,
        controls=controls,
        settings=_decode_control_values(record.control_values, f"{key_path}.set"),
        play=record.play,
        stage=record.stage,
        inspector_parts=tuple(dict.fromkeys(record.working or InspectorPart)),
        shape_space=shape_space,
        explore=explore,
    )


def _get_borrowed_step(record: _BorrowedStepRecord, key_path: str) -> LessonStep:
    steps = load_builtin_lesson(
        check_choice(record.lesson, COURSE_LESSONS, f"{key_path}.from")
    ).steps
    if not 1 <= record.number <= len(steps):
        raise build_value_error(f"{key_path}.number", record.number, f"1 to {len(steps)}")
    return replace(steps[record.number - 1], key_path=key_path, **_decode_wording(record, key_path))


def _decode_wording(record: _StepRecord | _BorrowedStepRecord, key_path: str) -> dict[str, Any]:
    """Return the text fields of `LessonStep` that `record` has a value for, by field name."""
    fields: dict[str, Any] = (
        {} if record.title is None else {"title": normalize_whitespace(record.title)}
    )
    for name, key, text in (
        ("text", "text", record.text),
        ("task", "try", record.task),
        ("answer", "answer", record.answer),
        ("audience_question", "ask", record.ask),
        ("formula", "formula", record.formula),
    ):
        if text is not None:
            fields[name] = TextTemplate.parse_text(text, f"{key_path}.{key}")
    for name, key, items, decode_item in (
        ("points", "points", record.points, TextTemplate.parse_text),
        ("claims", "claims", record.claims, Claim.parse_text),
        ("questions", "question", record.question, decode_question),
    ):
        if items is not None:
            fields[name] = tuple(
                decode_item(item, f"{key_path}.{key}[{index}]") for index, item in enumerate(items)
            )
    return fields


def _decode_image(record: _ImageRecord, attachments: EmbeddedAttachments, key_path: str) -> Array:
    image = attachments.read_image(record.data, key_path, ["PNG", "JPEG"], "RGBA")
    if max(image.shape[:2]) > MAX_IMAGE_SIDE_PX:
        raise InputError(
            f"{key_path} is {image.shape[1]} × {image.shape[0]} pixels; "
            f"expected at most {MAX_IMAGE_SIDE_PX} per side"
        )
    return image


def _check_names(names: Sequence[str], choices: Collection[str], key_path: str) -> tuple[str, ...]:
    """Return `names` without duplicates, or raise `InputError` if one is not in `choices`."""
    return tuple(
        dict.fromkeys(
            check_choice(name, choices, f"{key_path}[{index}]") for index, name in enumerate(names)
        )
    )


def _decode_step_scene(
    record: _StepRecord, attachments: EmbeddedAttachments, key_path: str
) -> Scene:
    scene = (
        Scene()
        if record.scene is None
        else decode_scene(record.scene, attachments, f"{key_path}.scene")
    )
    if record.glyph is not None:
        scene = replace(scene, drawing=create_named_drawing(record.glyph, f"{key_path}.glyph"))
    if record.library is not None:
        name = check_choice(record.library, SMALL_LIBRARY_NAMES, f"{key_path}.library")
        scene = replace(scene, shelf=get_small_shelf(name))
    return scene


def _decode_control_values(table: PlainData | None, key_path: str) -> dict[str, ControlValue]:
    values: dict[str, ControlValue] = {name: control.default for name, control in CONTROLS.items()}
    for name, value in decode_table(table, CONTROLS, Any, key_path).items():
        if isinstance(control := CONTROLS[name], SliderControl):
            schema = Annotated[float, Meta(ge=control.minimum, le=control.maximum)]
            values[name] = decode_data(value, schema, f"{key_path}.{name}")
        else:
            values[name] = check_choice(value, control.options, f"{key_path}.{name}")
    return values


def _decode_explore_state(
    record: _ExploreRecord, attachments: EmbeddedAttachments, key_path: str
) -> ExploreTabState:
    if isinstance(record.glyphs, str):
        glyphs = load_example_sets()[
            check_choice(record.glyphs, EXAMPLE_SET_TITLES, f"{key_path}.glyphs")
        ]
    else:
        glyphs = attachments.read_glyph_set(record.glyphs, f"{key_path}.glyphs", record.name)
    panel_id = check_choice(record.question, EXPLORE_PANEL_IDS, f"{key_path}.question")
    return ExploreTabState(GlyphCollection(glyphs), EXPLORE_PANEL_IDS.index(panel_id))


def encode_explore_state(state: ExploreTabState) -> PlainData:
    """Return a step's `explore` table. A set is embedded, since lessons read no other file."""
    glyphs, question = state.collection.glyphs, EXPLORE_PANEL_IDS[state.panel_index]
    for name, examples in load_example_sets().items():
        if examples is glyphs:
            return {"glyphs": name, "question": question}
    if len(glyphs) > MAX_EMBEDDED_GLYPHS:
        raise InputError(
            f"{glyphs.name}: a step holds a set of up to {MAX_EMBEDDED_GLYPHS:,} glyphs; open fewer"
        )
    labeled = GlyphSet(glyphs.name, glyphs.inks, get_labels(glyphs) or ["?"] * len(glyphs))
    data = EmbeddedAttachments().add_glyph_set(labeled)
    return {"name": glyphs.name, "question": question, "glyphs": data}


def encode_step_scene(scene: Scene) -> PlainData:
    """Return the keys of a step that shows `scene`."""
    data = encode_scene(scene)
    if scene.shelf.name in SMALL_LIBRARY_NAMES and scene.shelf == get_small_shelf(scene.shelf.name):
        del data["library"]
        return {"library": scene.shelf.name, "scene": data}
    return {"scene": data}


def encode_image_file(path: Path) -> PlainData:
    """Return the keys of a step that embeds the PNG or JPEG file at `path`."""
    with limits.translate_read_errors(path):
        limits.check_limit(path, path.stat().st_size, MAX_LESSON_BYTES // 2, "bytes")
        data = base64.b64encode(path.read_bytes()).decode()
    return {"image": {"caption": path.stem[:MAX_TITLE_LENGTH], "data": data}}


def append_step(path: Path, step: PlainData) -> Lesson:
    """Append `step` to the lesson at `path`, or create it. Existing bytes are preserved.

    The file is left unchanged unless it is a valid lesson both before and after.
    """
    header = {"version": LESSON_FORMAT_VERSION, "title": path.stem[:MAX_TITLE_LENGTH]}
    before = (_read_lesson_bytes(path) if path.exists() else b"") or tomlkit.dumps(header).encode()
    index = len(parse_lesson(before, path.name).steps) + 1
    added = tomlkit.dumps({"step": [{"title": f"Step {index}", "text": "", "try": "", **step}]})
    newline = "\r\n" if b"\r\n" in before else "\n"
    after = before + f"\n{added}".replace("\n", newline).encode()
    lesson = parse_lesson(after, path.name)
    with write_atomically(path) as file:
        file.write(after)
    return lesson
