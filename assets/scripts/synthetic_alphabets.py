"""Invented characters: random walks of a pen on a small lattice, in families of look-alikes.

Points of the lattice are complex, column + i·row. No real character or handwriting is used.
"""

import cmath
import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from random import Random

from contourmap.core.glyphs.skeletons import Knot, Serif, Skeleton, SkeletonKind

Walk = list[Knot]
Character = list[Walk]

COLUMN_COUNTS, ROW_COUNTS = (2, 3, 3, 3, 4, 4, 5, 6), (3, 3, 3, 4, 4, 5)
STROKE_COUNTS = 1, 1, 2, 2, 3, 3, 4
STEPS = [complex(x, y) for x in range(-3, 4) for y in range(-3, 4) if x or y]
CURSIVE_PROBABILITY, CURSIVE_COLUMN_COUNTS = 0.2, (4, 5, 6, 7)
"""The fraction of scripts that are wide and dense, with vertically oscillating curves."""
JOIN_PROBABILITY, CROSSING_PROBABILITY, DOT_PROBABILITY = 0.6, 0.12, 0.06
"""The probabilities that a stroke starts on another, that a step may cross a line, and of a dot."""
MAX_TURN_RADIANS = 1.9
"""The maximum change of direction at a smooth knot."""


def generate_character_family(size: int, kind: SkeletonKind, rng: Random) -> list[Skeleton]:
    """Return `size` characters, each differing from an earlier one in a single stroke."""
    script = _Script.sample_script(rng)
    members = [script.generate_character()]
    while len(members) < size:
        other = script.mutate_character(rng.choice(members))
        if other and all(_get_segment_set(other) != _get_segment_set(member) for member in members):
            members.append(other)
    name = str(rng.random())  # seeds the printed styles
    return [Skeleton(str(n), kind, name, script.format_path(c), "") for n, c in enumerate(members)]


@dataclass(frozen=True)
class _Script:
    """The lattice and stroke statistics that a family shares."""

    columns: list[float]  # in the skeletons' grid units
    rows: list[float]
    curve_probability: float  # the fraction of steps that are curved
    axis_weight: float  # the relative weight of horizontal and vertical straight steps
    is_cursive: bool
    rng: Random

    @classmethod
    def sample_script(cls, rng: Random) -> _Script:
        def sample_grid_lines(count: int, span: float) -> list[float]:
            gaps = [rng.uniform(0.6, 1.4) for _ in range(count - 1)]
            return [span * position / sum(gaps) for position in accumulate(gaps, initial=0)]

        columns, rows = rng.choice(COLUMN_COUNTS), rng.choice(ROW_COUNTS)
        curve_probability, axis_weight = (
            rng.choice((0, 0.15, 0.5, 0.85, 1, 1)),
            rng.choice((2, 5, 20)),
        )
        if is_cursive := rng.random() < CURSIVE_PROBABILITY:
            columns, rows, curve_probability = (
                rng.choice(CURSIVE_COLUMN_COUNTS),
                rng.choice((3, 4)),
                0.9,
            )
        width = math.sqrt(columns / rows) * rng.lognormvariate(-0.12, 0.18)
        height = 100 / max(width, 1)
        lattice = sample_grid_lines(columns, width * height), sample_grid_lines(rows, height)
        return cls(*lattice, curve_probability, axis_weight, is_cursive, rng)

    def generate_character(self) -> Character:
        capacity = len(self.columns) * len(self.rows) ** 0.9 * (0.7 + self.curve_probability)
        count = self.rng.choice(STROKE_COUNTS[:4] if self.is_cursive else STROKE_COUNTS)
        steps = (1 + capacity * self.rng.uniform(0.22, 0.52)) / count
        strokes: Character = []
        while len(strokes) < count:
            strokes = self._add_stroke(strokes, max(1, round(steps * self.rng.uniform(0.4, 1.6))))
        return strokes

    def mutate_character(self, character: Character) -> Character:
        """Return `character` with one stroke added, moved, removed or given another ending."""
        rng, others = self.rng, list(character)
        walk, variate = others.pop(rng.randrange(len(others))), rng.random()
        if variate < 0.25:
            return self._add_stroke(character, rng.choice((1, 1, 2, 3)))
        if variate < 0.4 and others:
            return self._add_stroke(others, len(walk) - 1) if variate < 0.33 else others
        if rng.random() < 0.5:
            reversed_walk = walk[::-1]
            walk = [
                replace(b, is_straight=a.is_straight)
                for a, b in pairwise([reversed_walk[0], *reversed_walk])
            ]
        prefix = walk[: max(1, len(walk) - rng.choice((0, 1, 1, 2, 3)))]
        return self._extend_walk(others, prefix, rng.choice((0, 1, 1, 2, 3)))

    def format_path(self, character: Character) -> str:
        """Return `character` in the stroke syntax of skeleton files."""
        strokes = []
        for walk in character:
            tokens = []
            for n, knot in enumerate(walk):
                x, y = self.columns[int(knot.position.real)], self.rows[int(knot.position.imag)]
                if len(walk) == 1:
                    tokens.append(f"{x:.1f},{y - 2:.1f} - {x:.1f},{y + 2:.1f}")
                elif n in (0, len(walk) - 1):
                    step = walk[n or 1].position - walk[max(n - 1, 0)].position
                    is_stem = walk[n or 1].is_straight and abs(step.imag) >= abs(step.real)
                    serif = Serif.FOOT if is_stem else Serif.BEAK
                    tokens.append(
                        f"{'- ' * bool(n and knot.is_straight)}{x:.1f},{y:.1f}{serif.value}"
                    )
                else:
                    tokens.append(f"{'- ' * knot.is_straight}{x:.1f},{y:.1f}{'!' * knot.is_corner}")
            strokes.append(" ".join(tokens))
        return " ; ".join(strokes)

    def _add_stroke(self, strokes: Character, steps: int) -> Character:
        rng, stroke_points = self.rng, [knot.position for walk in strokes for knot in walk]
        for walk in strokes:
            midpoints = ((a.position + b.position) / 2 for a, b in pairwise(walk) if b.is_straight)
            stroke_points += [
                position for position in midpoints if position.real % 1 == position.imag % 1 == 0
            ] * 2
        start = complex(rng.randrange(len(self.columns)), rng.randrange(len(self.rows)))
        if stroke_points and start not in stroke_points and rng.random() < DOT_PROBABILITY:
            return [*strokes, [Knot(start)]]
        if stroke_points and rng.random() < JOIN_PROBABILITY:
            start = rng.choice(stroke_points)
        return self._extend_walk(strokes, [Knot(start)], steps)

    def _extend_walk(self, others: Character, walk: Walk, steps: int) -> Character:
        """Return `others` and `walk`, extended by up to `steps` without reusing a segment."""
        rng = self.rng
        for _ in range(steps):
            current, used_segments = walk[-1].position, _get_segment_set([*others, walk])
            is_straight = rng.random() > self.curve_probability
            is_corner = rng.random() < (0.6 if is_straight or walk[-1].is_straight else 0.15)
            is_smooth = not is_corner and not (is_straight and walk[-1].is_straight)
            candidates = [step for step in STEPS if self._contains_point(current + step)]
            weight = [
                self._compute_step_weight(step, is_straight, walk if is_smooth else [])
                for step in candidates
            ]
            for step in rng.choices(candidates, weight, k=6):
                if used_segments.isdisjoint(_split_segment(current, current + step)) and (
                    rng.random() < CROSSING_PROBABILITY
                    or not _intersects_character(current, current + step, [*others, walk])
                ):
                    last = replace(walk[-1], is_corner=is_corner)
                    walk = [*walk[:-1], last, Knot(current + step, is_straight)]
                    break
        return [*others, walk] if len(walk) > 1 else others

    def _contains_point(self, position: complex) -> bool:
        return 0 <= position.real < len(self.columns) and 0 <= position.imag < len(self.rows)

    def _compute_step_weight(self, step: complex, is_straight: bool, previous_knots: Walk) -> float:
        """Favour short curved steps that keep the turning direction of `previous_knots`."""
        weight: float = abs(step) ** (-0.7 if is_straight else -3)
        if is_straight and not step.real * step.imag:
            weight *= self.axis_weight
        if self.is_cursive and not step.real:
            weight *= 3 * abs(step) ** 2
        if len(previous_knots) > 1:
            last = previous_knots[-1].position - previous_knots[-2].position
            turn = cmath.phase(step / last)
            weight *= 1e-4 if abs(turn) > MAX_TURN_RADIANS else 1 if turn else 0.3
            if (
                len(previous_knots) > 2
                and turn * _compute_cross_product(*(knot.position for knot in previous_knots[-3:]))
                > 0
            ):
                weight *= 4
        return weight


def _split_segment(start: complex, stop: complex) -> set[tuple[complex, complex]]:
    """Return the (midpoint, squared step) of each part between lattice points."""
    count = math.gcd(int((stop - start).real), int((stop - start).imag))
    step = (stop - start) / count
    return {(start + step * (n + 0.5), step * step) for n in range(count)}


def _get_segment_set(character: Character) -> set[tuple[complex, complex]]:
    lines = (
        _split_segment(a.position, b.position) for walk in character for a, b in pairwise(walk)
    )
    return {(walk[0].position, 0j) for walk in character if len(walk) == 1}.union(*lines)


def _compute_cross_product(start: complex, stop: complex, position: complex) -> float:
    return ((position - start) * (stop - start).conjugate()).imag


def _intersects_character(p: complex, q: complex, character: Character) -> bool:
    lines = ((a.position, b.position) for walk in character for a, b in pairwise(walk))
    return any(
        _compute_cross_product(p, q, a) * _compute_cross_product(p, q, b) < 0
        and _compute_cross_product(a, b, p) * _compute_cross_product(a, b, q) < 0
        for a, b in lines
    )
