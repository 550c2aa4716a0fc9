"""The ids of the window's tabs and panels, and the tab states that a lesson step can set."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # a dataclass would resolve a lazy import in its annotations
    from contourmap.core.analysis.collection import GlyphCollection
    from contourmap.core.experiments.shape_space.state import ShapeSpaceState


class Tab(StrEnum):
    """The values are those of a lesson's `tab` key."""

    DRAW = "Draw"
    EXPLORE = "Explore"
    SHAPE_SPACE = "Shape space"


FIGURE_PANEL = "figure"
DRAW_PANEL_IDS = ("canvas", "code", "table", "chorus", "inspector", FIGURE_PANEL)
EXPLORE_PANEL_IDS = ("look-alikes", "confusions", "disguises")


@dataclass(frozen=True, eq=False)
class ExploreTabState:
    collection: GlyphCollection
    panel_index: int = 0


@dataclass(frozen=True, eq=False)
class ShapeSpaceTabState:
    state: ShapeSpaceState
    is_page_only: bool = False
    """Whether the model's controls and the page bar are hidden."""
    hidden_panel_ids: tuple[str, ...] = ()


class StatefulTab[T](Protocol):
    """A tab that a lesson can save, set and restore."""

    def get_state(self) -> T: ...

    def set_state(self, state: T) -> None: ...
