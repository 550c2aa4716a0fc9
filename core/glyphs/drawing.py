"""A drawing: pen and eraser strokes over an optional image, in unit-square coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from contourmap.core.arrays import Ink

Point = tuple[float, float]

RASTER_SIZE_PX, SUPERSAMPLING = 288, 2
"""The side of the analysed image, and the antialiasing factor of its rasterisation."""

IMAGE_MARGIN_RATIO = 0.16
"""The fraction of the canvas left blank on each side of a loaded image's ink."""

MAX_IMAGE_SIZE_PX = 1024

MAX_PEN_WIDTH_RATIO = 1 / 8
"""The maximum pen width for recognition, as a fraction of the drawing's extent."""

MAX_DOT_EXTENT = 0.012
"""Strokes with a smaller extent than this plus half the pen width are a dot."""


@dataclass(frozen=True)
class Stroke:
    points: tuple[Point, ...]
    width: float
    is_eraser: bool = False

    @cached_property
    def bounding_box(self) -> tuple[Point, Point]:
        """The top-left and bottom-right corners of the centre line."""
        xs, ys = zip(*self.points, strict=True)
        return (min(xs), min(ys)), (max(xs), max(ys))


@dataclass(frozen=True, eq=False)
class LoadedImage:
    """The ink extracted from an image file."""

    name: str
    ink: Ink
    original_pixels: NDArray[np.uint8] | None = None
    """The grey or RGB source image, if its field is to be computed without binarisation."""

    @cached_property
    def centered_ink(self) -> Ink:
        """The ink centred in a square, with a margin unless it overlays `original_pixels`."""
        image, margin = Image.fromarray(self.ink), 0.0
        if self.original_pixels is None:
            image, margin = image.crop(image.getbbox()), IMAGE_MARGIN_RATIO
        image.thumbnail((MAX_IMAGE_SIZE_PX, MAX_IMAGE_SIZE_PX))
        side = round(max(image.size) / (1 - 2 * margin))
        square = Image.new("L", (side, side))
        square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
        return np.asarray(square)

    @cached_property
    def stretched_ink(self) -> Ink:
        """The whole image resized to a square, as shared framing resizes it."""
        side = min(max(self.ink.shape), MAX_IMAGE_SIZE_PX)
        return np.asarray(Image.fromarray(self.ink).resize((side, side), Image.Resampling.BILINEAR))


@dataclass(frozen=True)
class Drawing:
    strokes: tuple[Stroke, ...] = ()
    image: LoadedImage | None = None
    is_example: bool = False
    """An example is cleared by the user's first stroke."""
    preserves_position: bool = False
    """Whether the ink keeps its size and position in the image, as shared framing requires."""
    split: bool | None = None
    """Whether the strokes are segmented into characters, or None to decide by their layout."""
    character_index: int | None = None
    """The selected character of a segmented drawing, or None for the one that was drawn last."""

    @property
    def underlay(self) -> Ink | None:
        """The loaded image's ink in canvas coordinates, if there is one."""
        if not (image := self.image):
            return None
        return (
            image.stretched_ink
            if self.preserves_position and image.original_pixels is None
            else image.centered_ink
        )

    @property
    def displayed_pixels(self) -> NDArray[np.uint8] | None:
        """The source image, which is displayed instead of the ink until the first stroke."""
        return self.image.original_pixels if self.image and not self.strokes else None

    @cached_property
    def is_dot(self) -> bool:
        """Whether the drawing is a single dot, which has no shape to recognise."""
        pen = [stroke for stroke in self.strokes if not stroke.is_eraser]
        if self.image or not pen:
            return False
        return _compute_extent(pen) < MAX_DOT_EXTENT + pen[0].width / 2

    @cached_property
    def with_limited_pen_width(self) -> Drawing:
        """This drawing with pen widths capped at `MAX_PEN_WIDTH_RATIO` of its extent.

        A drawing with eraser strokes or a loaded image is unchanged.
        """
        if self.image or not self.strokes or any(stroke.is_eraser for stroke in self.strokes):
            return self
        # Stray dots are excluded from the extent.
        lines = [stroke for stroke in self.strokes if len(stroke.points) > 1]
        max_width = MAX_PEN_WIDTH_RATIO * _compute_extent(
            lines if 2 * len(lines) >= len(self.strokes) else self.strokes
        )
        if self.is_dot or all(stroke.width <= max_width for stroke in self.strokes):
            return self
        narrowed = (replace(stroke, width=min(stroke.width, max_width)) for stroke in self.strokes)
        return replace(self, strokes=tuple(narrowed))

    def add_stroke(self, stroke: Stroke) -> Drawing:
        base = Drawing() if self.is_example else self
        return replace(base, strokes=(*base.strokes, stroke), character_index=None)

    def extend_last_stroke(self, points: list[Point]) -> Drawing:
        *finished, last = self.strokes
        return replace(self, strokes=(*finished, replace(last, points=(*last.points, *points))))

    def find_added_strokes(self, earlier: Drawing) -> list[Stroke] | None:
        """Return the strokes that extend `earlier` to this drawing, or None if none do."""
        count = len(earlier.strokes)
        if earlier.image is not self.image or count > len(self.strokes):
            return None
        if (
            earlier.displayed_pixels is not self.displayed_pixels
            or earlier.underlay is not self.underlay
        ):
            return None
        if not count:
            return list(self.strokes)
        old_stroke, new_stroke = earlier.strokes[-1], self.strokes[count - 1]
        point_count = len(old_stroke.points)
        if (
            *self.strokes[: count - 1],
            replace(new_stroke, points=new_stroke.points[:point_count]),
        ) != earlier.strokes:
            return None
        continuation = (
            [replace(new_stroke, points=new_stroke.points[point_count - 1 :])]
            if new_stroke != old_stroke
            else []
        )
        return [*continuation, *self.strokes[count:]]


def _compute_extent(strokes: Sequence[Stroke]) -> float:
    """Return the longer side of the bounding box of the strokes' centre lines."""
    return float(np.ptp([stroke.bounding_box for stroke in strokes], axis=(0, 1)).max())


class Rasterizer:
    """Rasterises drawings incrementally: only strokes added since the last call are drawn."""

    def __init__(self) -> None:
        self._drawing = Drawing()
        self._supersampled = Image.new(
            "L", (SUPERSAMPLING * RASTER_SIZE_PX, SUPERSAMPLING * RASTER_SIZE_PX)
        )
        self._ink = Image.new("L", (RASTER_SIZE_PX, RASTER_SIZE_PX))

    def rasterize_drawing(self, drawing: Drawing) -> Ink:
        """Return the square ink image of the whole canvas."""
        if drawing.underlay is not None and not drawing.strokes:
            return drawing.underlay
        strokes = drawing.find_added_strokes(self._drawing)
        if strokes is None:
            self._reset_images(drawing.underlay)
        for stroke in drawing.strokes if strokes is None else strokes:
            self._draw_stroke(stroke)
        self._drawing = drawing
        return np.asarray(self._ink)

    def _reset_images(self, underlay: Ink | None) -> None:
        if underlay is not None:
            self._supersampled = Image.fromarray(underlay).resize(self._supersampled.size)
            self._ink = self._supersampled.reduce(SUPERSAMPLING)
        else:
            self._supersampled, self._ink = (
                Image.new("L", image.size) for image in (self._supersampled, self._ink)
            )

    def _draw_stroke(self, stroke: Stroke) -> None:
        pen, scale = ImageDraw.Draw(self._supersampled), self._supersampled.width
        value, radius = 0 if stroke.is_eraser else 255, max(stroke.width * scale / 2, 1)
        points = [(x * scale, y * scale) for x, y in stroke.points]
        pen.line(points, value, round(2 * radius))
        for point in points:
            pen.circle(point, radius - 0.5, value)
        padding = radius / SUPERSAMPLING + 2
        dirty_box = np.multiply(stroke.bounding_box, RASTER_SIZE_PX) + np.array(
            [[-padding], [padding]]
        )
        left, top, right, bottom = box = dirty_box.clip(0, RASTER_SIZE_PX).astype(int).ravel()
        if left < right and top < bottom:
            self._ink.paste(
                self._supersampled.reduce(SUPERSAMPLING, tuple(SUPERSAMPLING * box)), (left, top)
            )


def compute_grid_box(shape: tuple[int, int]) -> tuple[float, float, float, float]:
    """Return (left, top, width, height) of the largest square-celled grid of `shape`."""
    height, width = (side / max(shape) for side in shape)
    return (1 - width) / 2, (1 - height) / 2, width, height


def find_grid_cell(point: Point, shape: tuple[int, int]) -> tuple[int, int]:
    """Return the (column, row) under `point`, which may be outside the grid."""
    left, top, *_ = compute_grid_box(shape)
    return int((point[0] - left) * max(shape) // 1), int((point[1] - top) * max(shape) // 1)


def is_near_cell_center(point: Point, shape: tuple[int, int]) -> bool:
    """Return whether `point` is in its cell's inscribed diamond, which keeps diagonals thin."""
    corner = compute_grid_box(shape)[:2]
    return (
        sum(
            abs((coordinate - edge) * max(shape) % 1 - 0.5)
            for coordinate, edge in zip(point, corner, strict=True)
        )
        <= 0.5
    )


def rasterize_on_grid(drawing: Drawing, shape: tuple[int, int]) -> Ink:
    """Rasterise with one-pixel lines on a grid of `shape`, as in Kanerva's Figure 3."""
    image = Image.new("L", shape[::-1])
    if drawing.image:
        image = Image.fromarray(drawing.image.ink)
        if image.size != shape[::-1]:
            inner = ImageOps.pad(image.crop(image.getbbox()), (shape[1] - 2, shape[0] - 2))
            image = ImageOps.expand(inner, 1)
        coverage = np.asarray(image)
        image = Image.fromarray((coverage > coverage.max() // 2) * np.uint8(255)).copy()
    pen = ImageDraw.Draw(image)
    for stroke in drawing.strokes:
        cells = [find_grid_cell(point, shape) for point in stroke.points]
        pen.line([cells[0], *cells], 0 if stroke.is_eraser else 255)
    return np.asarray(image)
