"""The user's choices in Shape space.

Fields are named after the keys of a lesson's `space` table.
"""

from dataclasses import dataclass, replace
from enum import StrEnum

from contourmap.core.arrays import Array
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.similarity import SimilarityMeasure
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.letters import LETTERS

PROBE_NAME = "the probe"
"""The morph endpoint that stands for the drawing, or for the shape that the sliders define."""

MAX_SHAPES, MAX_CONFIGURATION_POINTS, MAX_SEED = 300, 24, 2**31 - 1
SLIDER_RANGES: dict[str, tuple[float, float]] = {
    "width": (0.2, 4.0),
    "turn": (-180, 180),
    "tilt": (-70, 70),
    "light": (0, 360),
    "fog": (0, 0.95),
    "sharpness": (0, 1),
    "along": (0, 1),
}
"""The minimum and maximum of each state field that a slider sets."""

MAX_POINT_COORDINATE = 1.25  # of a configuration's points from the origin, along either axis

NamedValues = tuple[tuple[str, float], ...]


class ShapeSpacePage(StrEnum):
    RESPONSES = "responses"
    INSTANCES = "instances"
    MAP = "map"
    SIMILARITY = "similarity"
    MORPH = "morph"
    INVERSE = "inverse"
    RECOVER = "recover"
    TUNING = "tuning"


class DomainKind(StrEnum):
    """The source of the shapes."""

    GLYPHS = "glyphs"
    """The glyphs of the current library."""
    LETTERS = "letters"
    ANIMALS = "animals"
    SET = "set"
    """The glyphs last sent from Explore, or the library's until then."""


FAMILIES = {DomainKind.LETTERS: LETTERS, DomainKind.ANIMALS: ANIMALS}


@dataclass(frozen=True, eq=False)
class CustomShape:
    """A user-defined reference: the parameters of a shape family, or an ink image."""

    name: str
    world: DomainKind
    shape: Array


@dataclass(frozen=True)
class ShapeSpaceState:
    """Shapes are identified by name. None or an empty tuple selects the default for the domain."""

    page: ShapeSpacePage = ShapeSpacePage.RESPONSES
    world: DomainKind = DomainKind.GLYPHS
    references: tuple[str, ...] = ()
    added: tuple[CustomShape, ...] = ()
    contrasting: bool | None = None
    width: float | None = None
    front_end: FrontEnd | None = None

    probe: str | None = None
    """The family member that the sliders start from. In a glyph domain the probe is the drawing."""
    sliders: NamedValues = ()
    """Parameters of the probe that have been moved, from −1 to 1."""
    turn: float = 0.0
    tilt: float = 0.0
    """`turn` and `tilt` are in degrees from the family's default view."""
    light: float = 120.0
    selected: int | None = None
    """The index of the selected instance on the map."""

    first: str | None = None
    second: str | None = None
    """The pair that is compared, or morphed."""
    measure: SimilarityMeasure = SimilarityMeasure.CONTRAST
    fog: float = 0.0
    sharpness: float = 0.0
    context: tuple[str, ...] = ()
    along: float = 0.5
    cells: bool = True
    """Whether the morph's map shows the references' Voronoi cells and hull."""
    responses: NamedValues = ()
    """The response vector that the Inverse page converts to a shape."""

    configuration: str = "cross"
    points: tuple[tuple[float, float], ...] = ()
    """The configuration's points, if they have been dragged."""
    views: int = 1
    seed: int = 0

    def switch_domain(self, world: DomainKind) -> ShapeSpaceState:
        """Return the state in the domain `world`, without the shape names of the current domain."""
        without_references = replace(
            self, references=(), probe=None, sliders=(), selected=None, context=()
        )
        without_pair = replace(
            without_references, first=None, second=None, responses=(), turn=0.0, tilt=0.0
        )
        return replace(without_pair, world=world)
