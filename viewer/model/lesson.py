"""Lessons and their steps, and the named glyphs and libraries that a step can refer to."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from contourmap.core.arrays import Array
from contourmap.core.experiments.definitions import ControlValue
from contourmap.core.experiments.printed import build_figure_3_drawing
from contourmap.core.experiments.unusual_glyphs import get_normal_glyphs
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.examples import EXAMPLE_SET_TITLES, load_example_sets
from contourmap.core.glyphs.sets import get_labels
from contourmap.core.io.schema import build_value_error, check_choice
from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.lesson_questions import Question
from contourmap.viewer.model.lesson_script import Claim, TextTemplate
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.strokes import DEFAULT_PEN_WIDTH, create_example_drawing
from contourmap.viewer.model.tabs import ExploreTabState, ShapeSpaceTabState, Tab

SMALL_LIBRARY_NAMES = tuple(f"normal {name}" for name in BUILTIN_LIBRARY_NAMES)
"""Libraries with one glyph per label, which encode quickly under any settings."""
TOOL_NAMES = (
    *("pen", "eraser", "inspect", "clear", "lines", "colour", "grid"),
    *("power", "offset", "threshold"),
)
"""The lower-case captions of the controls that a step's `tools` key can list."""


@dataclass(frozen=True, eq=False)
class LessonStep:
    key_path: str
    """The location for error messages, such as ``mine.toml: step 3``."""
    title: str
    text: TextTemplate
    task: TextTemplate
    answer: TextTemplate
    claims: tuple[Claim, ...]
    scene: Scene
    tab: Tab
    panels: tuple[str, ...] | None
    figure: str | None
    charts: tuple[str, ...]
    controls: tuple[str, ...]
    settings: Mapping[str, ControlValue]
    play: str | None
    """The slider that Play animates."""
    stage: Stage | None
    """The stage that the Code panel expands."""
    inspector_parts: tuple[InspectorPart, ...]
    shape_space: ShapeSpaceTabState | None
    explore: ExploreTabState | None
    points: tuple[TextTemplate, ...]
    """The lines under the title in presenter mode."""
    audience_question: TextTemplate
    formula: TextTemplate
    """LaTeX."""
    image: Array | None
    """RGBA bytes (h, w, 4)."""
    image_caption: str
    tools: tuple[str, ...]
    """The Draw tab's controls, of `TOOL_NAMES`, that stay visible in presenter mode."""
    questions: tuple[Question, ...]

    @property
    def has_figure_panel(self) -> bool:
        return self.figure is not None or self.image is not None


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...]


@cache
def get_small_shelf(name: str) -> Shelf:
    """Return the library for one of `SMALL_LIBRARY_NAMES`."""
    return Shelf(name, get_normal_glyphs(name.removeprefix("normal ")))


def create_named_drawing(name: str, key_path: str) -> Drawing:
    """Return ``example``, ``figure-3``, or a glyph such as ``kinds-of-a/A dotted``."""
    if name == "example":
        return create_example_drawing()
    if name == "figure-3":
        return build_figure_3_drawing(DEFAULT_PEN_WIDTH)
    set_name, _, glyph_name = name.partition("/")
    if set_name not in (set_names := ("normal", *EXAMPLE_SET_TITLES)):
        raise build_value_error(
            key_path, name, f"example, figure-3, or SET/NAME with a set of {', '.join(set_names)}"
        )
    glyphs = (
        get_normal_glyphs("alphanumeric") if set_name == "normal" else load_example_sets()[set_name]
    )
    styles = glyphs.sources or [""] * len(glyphs)
    names = [
        f"{label} {style}".strip() for label, style in zip(get_labels(glyphs), styles, strict=True)
    ]
    index = names.index(check_choice(glyph_name, names, key_path))
    return Drawing(image=LoadedImage(glyph_name, glyphs.inks[index]), is_example=True)
