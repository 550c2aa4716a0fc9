"""Skeletons: stroke descriptions of characters, with their parser and spline sampler.

One skeleton takes one line of text, ``label | kind | name | strokes`` (see docs/skeletons.md)::

    7 | written | crossed | 0,0 - 60,0 - 20,100 ; 10,52 - 62,50

Points are complex numbers x + iy, with y down.
"""

import cmath
import math
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

import numpy as np

from contourmap.core.arrays import ComplexArray, FloatArray, IntArray, Mask
from contourmap.core.errors import InputError

POINT_PATTERN = re.compile(r"(-?\d{1,3}(?:\.\d+)?),(-?\d{1,3}(?:\.\d+)?)(!?)([=^*]?)")


class SkeletonKind(Enum):
    WRITTEN = "written"
    PRINTED = "printed"


class Serif(Enum):
    """The terminal that a serif style draws at a knot. Other styles ignore it."""

    NONE = ""
    FOOT = "="
    BEAK = "^"
    BALL = "*"


@dataclass(frozen=True)
class Knot:
    """A point that a stroke passes through, at x + iy on a grid 100 high, with y down."""

    position: complex
    is_straight: bool = False
    """Whether the segment that ends here is straight."""
    is_corner: bool = False
    serif: Serif = Serif.NONE

    def has_corner_before(self, next_knot: Knot) -> bool:
        """Return whether this knot is marked as a corner or joins two straight segments."""
        return self.is_corner or (self.is_straight and next_knot.is_straight)


@dataclass(frozen=True)
class SkeletonStroke:
    """One continuous stroke. If `is_thin`, styles with contrast draw it as a hairline."""

    knots: tuple[Knot, ...]
    is_thin: bool = False


@dataclass(frozen=True)
class Skeleton:
    """One form of `label`. `path` is its stroke text, and `location` its file and line."""

    label: str
    kind: SkeletonKind
    name: str
    path: str
    location: str

    @cached_property
    def strokes(self) -> tuple[SkeletonStroke, ...]:
        """The parsed `path`. Parsing is deferred because most runs render few skeletons."""
        return tuple(_parse_stroke(text.split(), self.location) for text in self.path.split(";"))


def parse_skeletons(text: str, source: str) -> list[Skeleton]:
    """Parse one skeleton per line of `text`. An `InputError` names `source` and the line."""
    skeletons: dict[tuple[str, SkeletonKind, str], Skeleton] = {}
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        location = f"{source}, line {line_number}"
        fields = [field.strip() for field in line.split("|")]
        if len(fields) != 4 or not all(fields):
            raise InputError(f"{location}: expected four fields: label | kind | name | strokes")
        label, token, name, path = fields
        try:
            kind = SkeletonKind(token.lower())
        except ValueError:
            raise InputError(f"{location}: kind '{token}' must be written or printed") from None
        if (label, kind, name) in skeletons:
            raise InputError(f"{location}: duplicate name '{name}' for label {label}")
        skeletons[label, kind, name] = Skeleton(label, kind, name, path, location)
    return list(skeletons.values())


def _parse_stroke(tokens: list[str], location: str) -> SkeletonStroke:
    is_thin = tokens[:1] == ["thin"]
    knots: list[Knot] = []
    is_straight = False
    for token in tokens[is_thin:]:
        if token == "-" and knots and not is_straight:
            is_straight = True
            continue
        match = POINT_PATTERN.fullmatch(token)
        if not match:
            raise InputError(f"{location}: '{token}' is not a point; expected x,y such as 30,100")
        x, y, corner, serif = match.groups()
        position = complex(float(x), float(y))
        if knots and position == knots[-1].position:
            raise InputError(f"{location}: consecutive duplicate point {x},{y}")
        knots.append(Knot(position, is_straight, bool(corner), Serif(serif)))
        is_straight = False
    if is_straight or len(knots) < 2:
        raise InputError(f"{location}: incomplete stroke: it needs two points and must end on one")
    for knot, next_knot in pairwise(knots[1:]):
        if knot.serif is not Serif.NONE and not knot.has_corner_before(next_knot):
            point = f"{knot.position.real:g},{knot.position.imag:g}"
            raise InputError(f"{location}: {point} has a serif inside a curve; add ! or remove it")
    return SkeletonStroke(tuple(knots), is_thin)


SAMPLE_SPACING = 11.0
"""The maximum distance between samples, in grid units: under 6 px, so curves look smooth."""
JOIN_DISTANCE = 5.0
"""An endpoint within this many grid units of another segment is `EndpointKind.JOINED`."""


class EndpointKind(Enum):
    FREE = auto()
    CORNER = auto()
    JOINED = auto()


@dataclass(frozen=True)
class Endpoint:
    """One end of a run. `neighbor_index` is the adjacent point of the same run."""

    point_index: int
    neighbor_index: int
    kind: EndpointKind
    serif: Serif


@dataclass(frozen=True, eq=False)
class SampledCurve:
    """A skeleton sampled at n points, in runs: the parts of strokes between corners."""

    points: ComplexArray
    previous_indices: IntArray
    """Each point's predecessor in its run, or its own index at the start of the run."""
    next_indices: IntArray
    stroke_indices: IntArray
    arc_lengths: FloatArray
    """Each point's distance along its stroke."""
    is_thin: Mask
    endpoints: tuple[Endpoint, ...]


def sample_skeleton(skeleton: Skeleton) -> SampledCurve:
    points: list[complex] = []
    strokes: list[int] = []
    arc_lengths: list[float] = []
    run_ends: list[tuple[int, int, Serif]] = []
    for index, stroke in enumerate(skeleton.strokes):
        start = len(points)
        for knots in _split_at_corners(stroke.knots):
            first = len(points)
            points += _sample_run(knots)
            last = len(points) - 1
            run_ends += [(first, first + 1, knots[0].serif), (last, last - 1, knots[-1].serif)]
        strokes += [index] * (len(points) - start)
        arc_lengths += np.abs(np.diff(points[start:], prepend=points[start])).cumsum().tolist()
    samples, indices = np.array(points), np.arange(len(points))
    previous_indices, next_indices = indices - 1, indices + 1
    for point_index, neighbor_index, _ in run_ends:
        (previous_indices if neighbor_index > point_index else next_indices)[point_index] = (
            point_index
        )
    endpoints = tuple(
        Endpoint(
            point_index,
            neighbor_index,
            _classify_endpoint(samples, previous_indices, next_indices, point_index),
            serif,
        )
        for point_index, neighbor_index, serif in run_ends
    )
    is_thin = np.array([stroke.is_thin for stroke in skeleton.strokes])[strokes]
    return SampledCurve(
        samples,
        previous_indices,
        next_indices,
        np.array(strokes),
        np.array(arc_lengths),
        is_thin,
        endpoints,
    )


def _split_at_corners(knots: tuple[Knot, ...]) -> list[tuple[Knot, ...]]:
    """Return the runs of a stroke. Each corner belongs to both adjacent runs."""
    corner_indices = [
        i for i in range(1, len(knots) - 1) if knots[i].has_corner_before(knots[i + 1])
    ]
    return [knots[a : b + 1] for a, b in pairwise([0, *corner_indices, len(knots) - 1])]


def _sample_run(knots: tuple[Knot, ...]) -> list[complex]:
    """Return the samples of the spline through `knots`."""
    positions = [knot.position for knot in knots]
    chords = [b - a for a, b in pairwise(positions)]
    is_straight = [knot.is_straight or len(knots) == 2 for knot in knots[1:]]

    def get_tangent(a: int, b: int) -> complex:
        """Return the tangent between chords `a` and `b`; a straight chord determines it."""
        if is_straight[a] or is_straight[b]:
            return chords[a if is_straight[a] else b]
        return _compute_tangent(chords[a], chords[b])

    inner = [get_tangent(i, i + 1) for i in range(len(chords) - 1)]
    if (
        positions[0] == positions[-1]
        and not knots[-1].is_corner
        and not (is_straight[0] and is_straight[-1])
    ):
        first = last = get_tangent(-1, 0)
    elif inner:  # an open end bends like an arc of a circle
        first, last = chords[0] ** 2 / inner[0], chords[-1] ** 2 / inner[-1]
    else:
        first = last = chords[0]
    points = positions[:1]
    for i, (start_tangent, end_tangent) in enumerate(pairwise([first, *inner, last])):
        if is_straight[i]:
            start_tangent = end_tangent = chords[i]
        points += _sample_cubic(positions[i], positions[i + 1], start_tangent, end_tangent)
    return points


def _compute_tangent(a: complex, b: complex) -> complex:
    """Return the tangent between chords `a` and `b`, with extrema on knots as in type design."""
    turns_in_x, turns_in_y = a.real * b.real < 0, a.imag * b.imag < 0
    if turns_in_x and not turns_in_y and a.imag + b.imag:
        return complex(0, a.imag + b.imag)
    if turns_in_y and not turns_in_x and a.real + b.real:
        return complex(a.real + b.real, 0)
    return a / abs(a) ** 1.5 + b / abs(b) ** 1.5 or a * 1j


def _sample_cubic(
    start: complex, stop: complex, start_tangent: complex, end_tangent: complex
) -> list[complex]:
    """Return the samples after `start` of a Bézier curve with Hobby's (METAFONT) handles."""
    chord = stop - start
    start_angle, end_angle = cmath.phase(start_tangent / chord), cmath.phase(chord / end_tangent)
    first_control = start + chord * cmath.rect(
        _compute_handle_length(start_angle, end_angle), start_angle
    )
    second_control = stop - chord * cmath.rect(
        _compute_handle_length(end_angle, start_angle), -end_angle
    )
    steps = math.ceil(max(abs(chord) / SAMPLE_SPACING, 2.5 * (abs(start_angle) + abs(end_angle))))
    parameters = [(k / steps, 1 - k / steps) for k in range(1, steps + 1)]
    return [
        u**3 * start + 3 * u * t * (u * first_control + t * second_control) + t**3 * stop
        for t, u in parameters
    ]


def _compute_handle_length(near_angle: float, far_angle: float) -> float:
    """Return a handle length, in chord lengths, from the tangent angles to the chord."""
    sin, cos, golden = math.sin, math.cos, (math.sqrt(5) - 1) / 2
    asymmetry = (
        (sin(near_angle) - sin(far_angle) / 16)
        * (sin(far_angle) - sin(near_angle) / 16)
        * (cos(near_angle) - cos(far_angle))
    )
    denominator = 3 * (1 + golden * cos(near_angle) + (1 - golden) * cos(far_angle))
    return (2 + math.sqrt(2) * asymmetry) / max(denominator, 2.0)


def _classify_endpoint(
    points: ComplexArray, previous_indices: IntArray, next_indices: IntArray, point_index: int
) -> EndpointKind:
    """Return whether the endpoint meets another endpoint, a segment, or nothing."""
    index = np.arange(len(points))
    is_endpoint = (previous_indices == index) | (next_indices == index)
    coincident = np.flatnonzero(
        is_endpoint & (np.abs(points - points[point_index]) < 1) & (index != point_index)
    )
    chords = points[next_indices] - points[previous_indices]
    if len(coincident):
        sine = np.sin(np.angle(chords[coincident] / chords[point_index]))
        return EndpointKind.CORNER if np.abs(sine).max() > 0.4 else EndpointKind.JOINED
    others = (next_indices != index) & (np.abs(index - point_index) > 3)
    start, chord = points[others], (points[next_indices] - points)[others]
    nearest = start + chord * ((points[point_index] - start) / chord).real.clip(0, 1)
    return (
        EndpointKind.JOINED
        if (np.abs(nearest - points[point_index]) < JOIN_DISTANCE).any()
        else EndpointKind.FREE
    )
