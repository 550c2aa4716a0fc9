"""Charts as plain data, which `contourmap.viewer.rendering` draws.

A `color_index` selects one of the theme's series colours, and None is grey. Every mark that has a
`label` appears in the legend.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from contourmap.core.arrays import Array, FloatArray, IntArray


class Marker(Enum):
    DOT = auto()
    RING = auto()
    CROSS = auto()
    SQUARE = auto()
    TRIANGLE = auto()
    DIAMOND = auto()


SOLID_MARKERS = (Marker.DOT, Marker.SQUARE, Marker.TRIANGLE, Marker.DIAMOND)
"""One marker per series, so that colour is not the only cue."""


@dataclass(frozen=True, eq=False)
class ScatterMark:
    points: FloatArray  # (n, 2)
    label: str = ""
    color_index: int | None = 0
    marker: Marker = Marker.DOT
    size: float = 1.0
    point_labels: Sequence[str] = ()  # written beside the points


@dataclass(frozen=True, eq=False)
class LineMark:
    points: FloatArray  # (n, 2)
    label: str = ""
    color_index: int | None = 0
    marker: Marker | None = None
    errors: FloatArray | None = None  # (n,): a bar this far above and below each point
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class SegmentMark:
    """A thin line from each start (n, 2) to its end."""

    starts: FloatArray
    ends: FloatArray
    color_index: int | None = None


@dataclass(frozen=True, eq=False)
class PolygonMark:
    """A tinted polygon (n, 2)."""

    vertices: FloatArray
    color_index: int | None = None
    is_unbounded: bool = False
    """Whether it extends past the data, as a Voronoi cell does, and so sets no axis range."""


@dataclass(frozen=True, eq=False)
class ImageMark:
    """Ink (h, w) or RGBA (h, w, 4) images centred on `points` (n, 2); `size` is in x units."""

    points: FloatArray
    images: Sequence[Array]
    size: float


@dataclass(frozen=True, eq=False)
class DotMark:
    """Up to hundreds of thousands of points (n, 2), with `color_indices` (n,); -1 is grey."""

    points: FloatArray
    color_indices: IntArray


@dataclass(frozen=True, eq=False)
class ThumbnailMark:
    """Images at `points` (n, 2) that keep their size under zoom and never overlap."""

    points: FloatArray
    get_image: Callable[[int], Array]
    """Returns the ink (h, w) or RGBA image (h, w, 4) of a point index."""
    priority_indices: Sequence[int] = ()
    """The points that are drawn even where there is no space for all."""
    selected_index: int | None = None
    outlined_indices: Collection[int] = ()
    faint_indices: Collection[int] = ()
    is_framed: bool = False
    """Whether each image has an opaque frame, as it needs over a `DotMark`."""
    color_indices: IntArray | None = None
    """The series colour (n,) of each ink, where -1 is grey. Such inks export as outlines."""


@dataclass(frozen=True, eq=False)
class ProbeMark:
    """A ring at the last of `points` (n, 2). The earlier points form its trail."""

    points: FloatArray
    image: Array | None = None
    spoke_ends: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    """The points (m, 2) that are joined to the ring."""
    spoke_weights: FloatArray = field(default_factory=lambda: np.empty(0))
    """Each spoke's response (m,), from 0 to about 1, which sets its width."""


type Mark = (
    ScatterMark
    | LineMark
    | SegmentMark
    | PolygonMark
    | ImageMark
    | DotMark
    | ThumbnailMark
    | ProbeMark
)


@dataclass(frozen=True, eq=False)
class PlotChart:
    """Marks on two axes, drawn in order.

    Without axis labels it is a map, which has equal scales on both axes and no ticks.
    """

    title: str
    marks: Sequence[Mark]
    x_label: str = ""
    y_label: str = ""
    y_range: tuple[float, float] | None = None
    caption: str = ""
    is_y_down: bool = False

    @property
    def is_map(self) -> bool:
        return not (self.x_label or self.y_label)


@dataclass(frozen=True, eq=False)
class Bar:
    label: str
    value: float
    color_index: int | None = 0
    image: Array | None = None
    """Replaces the label where the label does not fit."""


@dataclass(frozen=True, eq=False)
class BarChart:
    """Labelled bars that run to the right from 0."""

    title: str
    bars: Sequence[Bar]
    decimal_count: int = 2
    caption: str = ""
    min_scale: float = 0.0
    """The minimum upper limit of the axis, which keeps the scale fixed while the values change."""


@dataclass(frozen=True, eq=False)
class MatrixChart:
    """A shaded table of numbers. Negative ones take a second colour."""

    title: str
    values: FloatArray  # (rows, columns)
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    decimal_count: int = 2
    caption: str = ""
    min_scale: float = 0.0
    """The minimum magnitude that maps to the darkest shade."""
    highlight_row_minimum: bool = False
    """Whether the least value in each row is boxed."""


@dataclass(frozen=True, eq=False)
class GalleryChart:
    """Rows of ink (h, w) or RGBA (h, w, 4) images, with optional labels under them."""

    title: str
    images: Sequence[Sequence[Array]]
    labels: Sequence[Sequence[str]] = ()
    caption: str = ""


@dataclass(frozen=True, eq=False)
class TableChart:
    """Rows of text in columns, under a header if there is one."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Tile:
    """Text under an optional image or a needle at `angle` radians, with a smaller note."""

    text: str
    image: Array | None = None
    angle: float | None = None
    note: str = ""
    highlighted: bool = False
    name: str = ""
    """The image's name, if the user may copy it to the canvas."""


@dataclass(frozen=True, eq=False)
class TileChart:
    """Tiles in rows. With a `column_count` of 0, the layout maximises the tile size."""

    title: str
    tiles: Sequence[Tile]
    column_count: int = 0
    caption: str = ""


Chart = PlotChart | BarChart | MatrixChart | GalleryChart | TableChart | TileChart
