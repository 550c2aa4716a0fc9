"""Graded perturbations of a glyph, and display lettering: a skeleton with a pen and effects."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial

import numpy as np
from PIL import Image
lazy from scipy.ndimage import binary_fill_holes, distance_transform_edt, gaussian_filter, shift
lazy from skimage.morphology import skeletonize

from contourmap.core.arrays import Array, ComplexArray, FloatArray, Ink, Mask
from contourmap.core.errors import InputError
from contourmap.core.glyphs.pens import Pen, draw_curve, draw_strokes
from contourmap.core.glyphs.skeletons import SampledCurve, Skeleton, sample_skeleton
from contourmap.core.image.morphology import (
    compute_bounding_size,
    dilate_image,
    find_bounding_slices,
)


class Perturbation(StrEnum):
    OUTLINE = "outline"
    INLINE = "inline"
    SHADOW = "shadow"
    DOTS = "dots"
    STRIPES = "stripes"
    STENCIL = "stencil"
    NOISE = "noise"
    NEGATIVE = "negative"
    BOLD = "bold"
    SIZE = "size"
    SLANT = "slant"
    TURN = "turn"


def perturb_glyph(
    ink: Ink, perturbation: Perturbation, strength: float, rng: np.random.Generator
) -> Ink:
    """Return `ink` perturbed at `strength`, from 0 (unchanged) to 1, with the same shape.

    A glyph that would exceed the image is scaled down to fit.
    """
    if not 0 <= strength <= 1:
        raise InputError(f"perturbation strength must be from 0 to 1, got {strength}")
    if strength == 0 or not ink.any():
        return ink
    coverage = _PERTURBATION_FUNCTIONS[perturbation](_MeasuredGlyph(ink, rng), strength)
    perturbed: Ink = np.rint(255 * coverage.clip(0, 1)).astype(np.uint8)
    return perturbed


@dataclass(frozen=True, eq=False)
class _MeasuredGlyph:
    """A glyph with cached measurements, in pixels."""

    ink: Ink
    rng: np.random.Generator

    @cached_property
    def mask(self) -> Mask:
        return self.ink > int(self.ink.max()) // 2

    @cached_property
    def ink_size(self) -> int:
        """The longer side of the ink's bounding box."""
        return max(compute_bounding_size(self.mask))

    @cached_property
    def signed_distance(self) -> FloatArray:
        """Each pixel's distance to the ink boundary: positive inside, negative outside."""

        mask = np.pad(self.mask, 1)
        signed_distance = distance_transform_edt(mask) - distance_transform_edt(~mask) + 0.5 - mask
        smooth: FloatArray = gaussian_filter(signed_distance[1:-1, 1:-1], 0.6)
        return smooth

    @cached_property
    def half_width(self) -> float:
        """Half the typical stroke width: twice the mean distance to the boundary."""
        return max(0.5, 2 * float(self.signed_distance[self.mask].mean()))

    @property
    def centered_coordinates(self) -> Array:
        """Each pixel's row and column (2, h, w), relative to the centre of the ink."""
        center = [(span.start + span.stop - 1) / 2 for span in find_bounding_slices(self.mask)]
        centered_coordinates: Array = np.indices(self.ink.shape) - np.reshape(center, (2, 1, 1))
        return centered_coordinates

    def apply_transform(self, linear: Array, margin: float = 0) -> _MeasuredGlyph:
        """Apply `linear` (2, 2) to (x, y) about the centre, keeping `margin` pixels blank."""
        points = np.argwhere(self.mask)[:, ::-1] + 0.5
        center, image_size = (points.min(axis=0) + points.max(axis=0)) / 2, self.ink.shape[::-1]
        moved = points @ linear.T
        low, high = moved.min(axis=0), moved.max(axis=0)
        available = np.maximum(np.subtract(image_size, 2 * margin), 1)
        zoom = min(1, (available / (high - low + 1)).min())
        extent = np.minimum(zoom * (high - low + 1) / 2 + margin, np.divide(image_size, 2))
        target = center.clip(extent, image_size - extent)
        inverse = np.linalg.inv(zoom * linear)
        affine = np.column_stack([inverse, inverse @ (zoom * (low + high) / 2 - target)])
        supersampling = 3  # preserves the thin strokes of a small glyph
        resampled = Image.fromarray(self.ink).transform(
            (image_size[0] * supersampling, image_size[1] * supersampling),
            Image.Transform.AFFINE,
            (affine / [supersampling, supersampling, 1]).ravel().tolist(),
            Image.Resampling.BILINEAR,
        )
        return _MeasuredGlyph(np.asarray(resampled.reduce(supersampling)), self.rng)

    def invert_region(self, region: Array) -> FloatArray:
        """Return the ink coverage, inverted where `region` is 1."""
        coverage: FloatArray = np.abs(region - self.ink / self.ink.max())
        return coverage

    def dilate_distance(self, radius: float, margin: float = 0) -> FloatArray:
        """Return `signed_distance` after dilation by `radius`, keeping `margin` pixels blank."""
        return self.apply_transform(np.eye(2), radius + margin + 1).signed_distance + radius


def _compute_coverage(signed_distance: FloatArray) -> FloatArray:
    """Return the antialiased coverage of the region where `signed_distance` is positive."""
    return (signed_distance + 0.5).clip(0, 1)


def _compute_hollow_distances(
    glyph: _MeasuredGlyph, strength: float, margin: float = 0
) -> tuple[FloatArray, FloatArray]:
    """Return the signed distances of the widened strokes and of their hollow interior."""
    line = max(1.2, 0.022 * glyph.ink_size)
    half_width = glyph.half_width + strength * max(0, 0.08 * glyph.ink_size - glyph.half_width)
    signed_distance = glyph.dilate_distance(half_width - glyph.half_width, margin)
    return signed_distance, signed_distance - line - (1 - strength) ** 2 * max(
        0, 1.2 * half_width - line
    )


def _perturb_outline(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    outer, inner = _compute_hollow_distances(glyph, strength)
    return _compute_coverage(np.minimum(outer, -inner))


def _perturb_inline(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Add a parallel line on each side of the stroke."""
    line, gap = max(1.2, 0.018 * glyph.ink_size), 0.03 * glyph.ink_size * strength
    erosion = strength * max(0, glyph.half_width - 0.025 * glyph.ink_size)
    signed_distance = glyph.dilate_distance(line * strength + gap - erosion)
    inner = signed_distance - line * strength - gap
    return np.maximum(
        _compute_coverage(np.minimum(signed_distance, line * strength - signed_distance)),
        _compute_coverage(inner),
    )


def _perturb_shadow(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Outline the glyph and add a drop shadow."""

    extent = round(0.07 * glyph.ink_size * strength)
    outer, inner = _compute_hollow_distances(glyph, math.sqrt(strength), extent)
    shadow = _compute_coverage(outer)
    for _ in range(extent):
        shadow = np.maximum(shadow, shift(shadow, 1, order=0))
    return shadow * _compute_coverage(-inner)


def _perturb_dots(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Replace each stroke with dots, whose spacing grows with `strength`."""

    radius = min(max(glyph.half_width, 0.03 * glyph.ink_size), 0.05 * glyph.ink_size)
    glyph = glyph.apply_transform(np.eye(2), radius)
    line = np.argwhere(skeletonize(glyph.mask))
    is_background = np.ones(glyph.mask.shape, bool)
    while len(line):
        is_background[tuple(line[0])] = False
        distances = np.hypot(*(line - line[0]).T)
        is_distant = distances >= radius * (1.2 + 2.8 * strength)
        line = line[is_distant][
            np.argsort(distances[is_distant], kind="stable")
        ]  # nearest candidate first
    eroded = glyph.signed_distance - 4 * strength * glyph.signed_distance.max()
    return _compute_coverage(np.maximum(radius - distance_transform_edt(is_background), eroded))


def _remove_bands(
    signed_distance: FloatArray, coordinates: FloatArray, period: float, gap: float
) -> FloatArray:
    """Return the coverage without one band of width `gap` per `period` of `coordinates`."""
    band_distance = np.abs((coordinates + period / 2) % period - period / 2)
    return _compute_coverage(signed_distance) * (
        1 - _compute_coverage(gap / 2 - band_distance) * min(1, gap)
    )


def _perturb_stripes(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    signed_distance = glyph.dilate_distance(
        math.sqrt(strength) * max(0, 0.07 * glyph.ink_size - glyph.half_width)
    )
    period = max(3, glyph.ink_size / 11)
    return _remove_bands(
        signed_distance, glyph.centered_coordinates[0], period, 0.65 * period * strength
    )


def _perturb_stencil(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Cut stencil bridges: one near-vertical, and two horizontal."""
    rows, columns = glyph.centered_coordinates
    gap, ink_size = 0.1 * glyph.ink_size * strength, glyph.ink_size
    bridges = _remove_bands(glyph.signed_distance, rows + 0.22 * ink_size, 0.44 * ink_size, gap)
    return bridges * _remove_bands(glyph.signed_distance, columns + 0.35 * rows, 4 * ink_size, gap)


def _perturb_noise(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Invert random cells of the image: 30% of them at full `strength`."""
    noise_scale = max(1, glyph.ink_size // 48)
    rows, columns = np.indices(glyph.ink.shape) // noise_scale
    flipped = glyph.rng.random((rows.max() + 1, columns.max() + 1)) < 0.3 * strength**2
    return glyph.invert_region(flipped[rows, columns])


def _perturb_negative(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Invert a central disc, which covers the image at full `strength`."""
    distance = np.hypot(*glyph.centered_coordinates)
    return glyph.invert_region(_compute_coverage(strength * (distance.max() + 1) - distance))


def _transform_coverage(glyph: _MeasuredGlyph, linear: list[list[float]]) -> FloatArray:
    return glyph.apply_transform(np.array(linear)).ink / 255


def _perturb_rotation(glyph: _MeasuredGlyph, strength: float) -> FloatArray:
    """Rotate clockwise by `strength` times 90°."""
    cos, sin = math.cos(strength * math.pi / 2), math.sin(strength * math.pi / 2)
    return _transform_coverage(glyph, [[cos, -sin], [sin, cos]])


_PERTURBATION_FUNCTIONS: dict[Perturbation, Callable[[_MeasuredGlyph, float], FloatArray]] = {
    Perturbation.OUTLINE: _perturb_outline,
    Perturbation.INLINE: _perturb_inline,
    Perturbation.SHADOW: _perturb_shadow,
    Perturbation.DOTS: _perturb_dots,
    Perturbation.STRIPES: _perturb_stripes,
    Perturbation.STENCIL: _perturb_stencil,
    Perturbation.NOISE: _perturb_noise,
    Perturbation.NEGATIVE: _perturb_negative,
    Perturbation.BOLD: lambda glyph, strength: _compute_coverage(
        glyph.dilate_distance(0.11 * glyph.ink_size * strength)
    ),
    Perturbation.SIZE: lambda glyph, strength: _transform_coverage(
        glyph, (np.eye(2) / 16**strength).tolist()
    ),
    Perturbation.SLANT: lambda glyph, strength: _transform_coverage(
        glyph, [[1, -1.2 * strength], [0, 1]]
    ),
    Perturbation.TURN: _perturb_rotation,
}


LETTERING_SIZE_PX = 192
SUPERSAMPLED_SIZE_PX = 2 * LETTERING_SIZE_PX
"""Lettering is binarised at this size. All lengths below are in its pixels."""
LETTERING_INK_SIZE_PX = 250


def draw_lettering(skeleton: Skeleton, style: str) -> Ink:
    """Render `skeleton` at `LETTERING_SIZE_PX`. `style` is a key of `PENS`, then of `EFFECTS`."""
    curve = sample_skeleton(skeleton)
    low = complex(curve.points.real.min(), curve.points.imag.min())
    span = complex(curve.points.real.max(), curve.points.imag.max()) - low
    points = (curve.points - low - span / 2) * LETTERING_INK_SIZE_PX / max(span.real, span.imag)
    pen, *effects = style.split()
    mask = PENS[pen](curve, points + SUPERSAMPLED_SIZE_PX * (0.5 + 0.5j))
    for effect in effects:
        mask = EFFECTS[effect](mask)
    return np.asarray(
        Image.fromarray(mask * np.uint8(255)).reduce(SUPERSAMPLED_SIZE_PX // LETTERING_SIZE_PX)
    )


def _draw_with_pen(pen: Pen, curve: SampledCurve, points: ComplexArray) -> Mask:
    return draw_curve(curve, points, pen, (SUPERSAMPLED_SIZE_PX, SUPERSAMPLED_SIZE_PX)) > 127


def _sample_stroke_positions(curve: SampledCurve, points: ComplexArray, gap: float) -> FloatArray:
    """Return positions (k, 2) about `gap` apart along the strokes, also at junctions."""
    positions: list[complex] = []
    for stroke in np.unique(curve.stroke_indices):
        stroke_points = points[curve.stroke_indices == stroke]
        arc_lengths = np.r_[0, np.abs(np.diff(stroke_points)).cumsum()]
        steps = np.linspace(0, arc_lengths[-1], 2 * round(arc_lengths[-1] / gap / 2) + 1)
        for position in np.interp(steps, arc_lengths, stroke_points):
            if all(abs(position - other) > 0.7 * gap for other in positions):
                positions.append(position)
    return np.array(positions).view(float).reshape(-1, 2)


def _draw_dots(curve: SampledCurve, points: ComplexArray) -> Mask:
    return (
        draw_strokes(
            list(_sample_stroke_positions(curve, points, 35)),
            (SUPERSAMPLED_SIZE_PX, SUPERSAMPLED_SIZE_PX),
            25,
        )
        > 127
    )


def _draw_small_letters(curve: SampledCurve, points: ComplexArray) -> Mask:
    """Draw the strokes as rows of small Hs."""
    letter_strokes = np.array([[(-9, -12), (-9, 12)], [(9, -12), (9, 12)], [(-9, 0), (9, 0)]])
    strokes = [
        stroke + position
        for position in _sample_stroke_positions(curve, points, 36)
        for stroke in letter_strokes
    ]
    return draw_strokes(strokes, (SUPERSAMPLED_SIZE_PX, SUPERSAMPLED_SIZE_PX), 5.5) > 127


def _compute_distance_transform(mask: Mask) -> FloatArray:
    """Return each ink pixel's distance to the background."""

    return np.asarray(distance_transform_edt(mask))


def _apply_outline(mask: Mask) -> Mask:
    return ~mask & (_compute_distance_transform(~mask) < 7)


def _apply_inline(mask: Mask) -> Mask:
    return mask & (_compute_distance_transform(mask) < 15)


def _apply_neon(mask: Mask) -> Mask:
    signed_distance = _compute_distance_transform(mask)
    return np.asarray(mask & (signed_distance % 14 < 7))


def _apply_stripes(mask: Mask) -> Mask:
    return np.asarray(
        mask
        & (
            (np.arange(SUPERSAMPLED_SIZE_PX)[:, None] - find_bounding_slices(mask)[0].start) % 22
            < 13
        )
    )


def _apply_halftone(mask: Mask) -> Mask:
    pitch = 16
    y, x = np.indices(mask.shape) % pitch - (pitch - 1) / 2
    dots: Mask = _apply_pixelation(mask, pitch) & (np.hypot(x, y) < 0.4 * pitch)
    return dots


def _apply_pixelation(mask: Mask, side: int) -> Mask:
    coverage = mask.reshape(SUPERSAMPLED_SIZE_PX // side, side, -1, side).mean(axis=(1, 3))
    return np.asarray(coverage > 0.4).repeat(side, 0).repeat(side, 1)


def _apply_stencil(mask: Mask) -> Mask:
    return np.asarray(
        mask & (np.abs(np.arange(SUPERSAMPLED_SIZE_PX) - SUPERSAMPLED_SIZE_PX / 2) > 7)
    )


def _apply_cut_out(mask: Mask) -> Mask:
    field = np.zeros_like(mask)
    field[tuple(slice(span.start - 26, span.stop + 26) for span in find_bounding_slices(mask))] = (
        True
    )
    return field & ~mask


def _apply_badge(mask: Mask) -> Mask:
    smaller = np.pad(mask[::2, ::2], SUPERSAMPLED_SIZE_PX // 4)
    disc: Mask = (
        np.hypot(*(np.indices(mask.shape) - SUPERSAMPLED_SIZE_PX / 2)) < 0.33 * SUPERSAMPLED_SIZE_PX
    )
    return disc & ~smaller


def _fill_counters(mask: Mask) -> Mask:

    return np.asarray(binary_fill_holes(mask))


def _apply_shadow(mask: Mask) -> Mask:
    shadow: Mask = np.any([np.roll(mask, (step, step), (0, 1)) for step in range(18)], axis=0)
    return shadow & ~mask


def _apply_outline_shadow(mask: Mask) -> Mask:
    return (_apply_outline(mask) | dilate_image(_apply_shadow(mask), 4)) & ~mask


def _apply_spray(mask: Mask) -> Mask:
    drops = np.random.default_rng(0).random(mask.shape) < 0.012 * mask
    return _compute_distance_transform(~drops) < 3.6


def _apply_roughness(mask: Mask) -> Mask:

    noise = gaussian_filter(np.random.default_rng(0).standard_normal(mask.shape), 3)
    rough: Mask = (
        _compute_distance_transform(mask) - _compute_distance_transform(~mask)
        > 2.6 * noise / noise.std()
    )
    return rough


PENS: dict[str, Callable[[SampledCurve, ComplexArray], Mask]] = {
    "hairline": partial(_draw_with_pen, Pen(6, 6)),
    "round": partial(_draw_with_pen, Pen(20, 20)),
    "bold": partial(_draw_with_pen, Pen(32, 32)),
    "black": partial(_draw_with_pen, Pen(46, 46)),
    "serif": partial(_draw_with_pen, Pen(40, 11, square_caps=True, serif_length=22)),
    "quill": partial(_draw_with_pen, Pen(44, 8, angle=0.7)),
    "brush": partial(_draw_with_pen, Pen(32, 10, angle=0.3)),
    "beads": _draw_dots,
    "letters": _draw_small_letters,
}

EFFECTS: dict[str, Callable[[Mask], Mask]] = {
    "hollow": _apply_outline,
    "inline": _apply_inline,
    "neon": _apply_neon,
    "striped": _apply_stripes,
    "halftone": _apply_halftone,
    "pixels": partial(_apply_pixelation, side=32),
    "stencil": _apply_stencil,
    "cut-out": _apply_cut_out,
    "badge": _apply_badge,
    "filled": _fill_counters,
    "shadow": _apply_shadow,
    "shadowed": _apply_outline_shadow,
    "sprayed": _apply_spray,
    "rough": _apply_roughness,
}
