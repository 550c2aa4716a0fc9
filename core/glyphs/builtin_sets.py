"""The built-in glyph sets: every skeleton rendered in a number of seeded styles."""

import cmath
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
lazy from scipy import ndimage

from contourmap.core.arrays import ComplexArray, Ink
from contourmap.core.errors import InputError
from contourmap.core.glyphs.pens import Pen, draw_curve
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.glyphs.skeletons import (
    EndpointKind,
    SampledCurve,
    Skeleton,
    SkeletonKind,
    parse_skeletons,
    sample_skeleton,
)
from contourmap.core.image.morphology import compute_bounding_size

GLYPH_SIZE_PX = 64
"""The side of a rendered glyph's image."""
INK_SIZE_PX = 52.0
"""The longer side of the ink's bounding box, without serifs."""
MIN_INK_SIZE_PX = 46
DEFAULT_PEN = Pen(6.0, 6.0)

BUILTIN_SET_SOURCES = {
    "digits": ("digits",),
    "capitals": ("capitals",),
    "lowercase": ("lowercase",),
    "alphanumeric": ("digits", "capitals"),
    "mixed-case": ("digits", "capitals", "lowercase"),
}
"""The stems of the files in assets/skeletons that make up each built-in set."""
STYLE_COUNTS = {
    "digits": {SkeletonKind.WRITTEN: 23, SkeletonKind.PRINTED: 17},
    "capitals": {SkeletonKind.WRITTEN: 22, SkeletonKind.PRINTED: 22},
    "lowercase": {SkeletonKind.WRITTEN: 22, SkeletonKind.PRINTED: 17},
}
"""The number of glyphs rendered from each skeleton, by file and kind."""
FIRST_POSTER_STYLE = 17
"""Printed styles from this index on are poster type: wide stems with narrow counters."""

# Style parameters. Each `_STD` is a standard deviation, and lengths are in skeleton grid units.
# They were chosen on the tuning parts of the public sets, where error rates vary little near them.
STROKE_OFFSET_STD = 4.5
STROKE_SEGMENT_LENGTH = 27.0
"""The arc length over which the offsets of a written stroke are correlated."""
OVERSHOOT_STD = 9.0
WARP_STD = 3.0
WARP_LENGTH_SCALE = 35.0
"""The typical distance over which the phase of a warp wave advances by one radian."""
WRITTEN_LOG_WIDTH_STD, PRINTED_LOG_WIDTH_STD = 0.17, 0.33
SLANT_MEAN, SLANT_STD = 0.1, 0.22
"""Horizontal shear per unit of height."""
ROTATION_STD_RADIANS = 0.13
MIDLINE_OFFSET_STD, POSTER_MIDLINE_OFFSET_STD = 5.5, 9.0
ITALIC_PROBABILITY, ITALIC_SLANT = 0.2, 0.22
SERIF_PROBABILITY = 0.45
POSTER_ASPECT_RATIO = 0.75
POSTER_STEM_RATIO_RANGE, POSTER_BAR_RATIO_RANGE = (0.6, 0.92), (0.15, 0.6)
"""The fraction of a poster letter's width covered by stems, and of its height by bars."""

MIN_COUNTER_AREA_PX = 100
"""A region of at least this area that the centre line encloses is a counter."""
MIN_OPEN_COUNTER_RATIO = 0.1
"""The fraction of each counter that must remain background."""
PEN_REDUCTION_FACTOR = 0.85
CENTER_LINE_PEN = Pen(1.0, 1.0)


@cache
def load_builtin_glyphs(name: str) -> GlyphSet:
    """Return the set `name`, a key of `BUILTIN_SET_SOURCES`. Glyphs are rendered on access.

    The first glyph of each label is its normal form.
    """
    if name not in BUILTIN_SET_SOURCES:
        raise InputError(
            f"there is no built-in set '{name}'; choose from {', '.join(BUILTIN_SET_SOURCES)}"
        )
    styled_skeletons = [
        (skeleton, style_index)
        for source in BUILTIN_SET_SOURCES[name]
        for skeleton in load_builtin_skeletons(source)
        for style_index in range(STYLE_COUNTS[source][skeleton.kind])
    ]
    labels = [skeleton.label for skeleton, _ in styled_skeletons]
    sources = [f"{skeleton.kind.value}: {skeleton.name}" for skeleton, _ in styled_skeletons]
    return GlyphSet(name, _SkeletonImages(styled_skeletons), labels, sources, is_builtin=True)


@cache
def load_builtin_skeletons(source: str) -> tuple[Skeleton, ...]:
    """Return the skeletons of `source`: "digits", "capitals" or "lowercase"."""
    file = files("contourmap.assets") / "skeletons" / f"{source}.txt"
    return tuple(parse_skeletons(file.read_text("utf-8-sig"), file.name))


def draw_skeleton(skeleton: Skeleton, style_index: int = 0) -> Ink:
    """Render `skeleton` as a square of `GLYPH_SIZE_PX`. Style 0 is the undeformed design.

    The seed depends only on the label, the name and `style_index`, not on other skeletons.
    """
    curve = _sample_skeleton_cached(skeleton)
    if not style_index:
        return _render_curve(curve, _fit_to_image(curve.points, DEFAULT_PEN), DEFAULT_PEN)
    seed = zlib.crc32(f"{skeleton.label} {skeleton.name}".encode())
    rng = np.random.default_rng([seed, style_index])
    if skeleton.kind is SkeletonKind.WRITTEN:
        points = _deform_written(curve, rng)
        pen = _limit_pen_width(_sample_writing_pen(rng), curve, points)
    elif style_index < FIRST_POSTER_STYLE:
        points = _deform_printed(curve, rng)
        pen = _limit_pen_width(_sample_printing_pen(rng), curve, points)
    else:
        points, pen = _sample_poster_style(curve, rng)
    return _render_with_open_counters(curve, points, pen)


@dataclass(frozen=True)
class _SkeletonImages:
    """An `InkSequence` that renders each (skeleton, style index) on access."""

    styled_skeletons: Sequence[tuple[Skeleton, int]]

    def __len__(self) -> int:
        return len(self.styled_skeletons)

    def __getitem__(self, index: int, /) -> Ink:
        return draw_skeleton(*self.styled_skeletons[index])


_sample_skeleton_cached = lru_cache(maxsize=64)(sample_skeleton)


def _render_curve(curve: SampledCurve, points: ComplexArray, pen: Pen) -> Ink:
    return draw_curve(curve, points, pen, (GLYPH_SIZE_PX, GLYPH_SIZE_PX))


def _render_with_open_counters(curve: SampledCurve, points: ComplexArray, pen: Pen) -> Ink:
    """Render `points`, narrowing `pen` until it fills no counter: a filled 0 is not a 0."""
    while True:
        fitted = _fit_to_image(points, pen)
        ink = _render_curve(curve, fitted, pen)
        # A flat cap extends less than the nib does, which leaves some wide glyphs too small.
        if (ink_size := max(compute_bounding_size(ink > 127))) < MIN_INK_SIZE_PX:
            fitted = _fit_to_image(points, pen, 2 * INK_SIZE_PX - ink_size)
            ink = _render_curve(curve, fitted, pen)
        if pen.major_width <= DEFAULT_PEN.major_width:
            return ink
        regions, _ = ndimage.label(_render_curve(curve, fitted, CENTER_LINE_PEN) == 0)
        areas = np.bincount(regions.ravel())
        open_areas = np.bincount(regions[ink < 128], minlength=len(areas))
        is_filled = (areas >= MIN_COUNTER_AREA_PX) & (open_areas < MIN_OPEN_COUNTER_RATIO * areas)
        if not is_filled[1:].any():  # region 0 is the centre line
            return ink
        pen = _scale_pen(pen, PEN_REDUCTION_FACTOR)


def _deform_written(curve: SampledCurve, rng: np.random.Generator) -> ComplexArray:
    basis = compute_deformation_basis(curve)
    points = _warp_points(curve.points + basis @ rng.standard_normal(basis.shape[1]), WARP_STD, rng)
    log_width, slant, rotation = rng.standard_normal(3)
    points = _scale_and_shear(
        points, math.exp(WRITTEN_LOG_WIDTH_STD * log_width), SLANT_MEAN + SLANT_STD * slant
    )
    return points * cmath.rect(1, ROTATION_STD_RADIANS * rotation)


def _deform_printed(curve: SampledCurve, rng: np.random.Generator) -> ComplexArray:
    points = _warp_points(curve.points, WARP_STD / 3, rng)
    log_width, midline_offset = rng.standard_normal(2)
    points = _shift_midline(points, MIDLINE_OFFSET_STD * midline_offset)
    is_italic = rng.random() < ITALIC_PROBABILITY
    return _scale_and_shear(
        points, math.exp(PRINTED_LOG_WIDTH_STD * log_width), ITALIC_SLANT * is_italic
    )


def _sample_poster_style(curve: SampledCurve, rng: np.random.Generator) -> tuple[ComplexArray, Pen]:
    """Sample a bounding box, then divide it among the stems and bars of `curve`."""
    log_aspect, midline_offset = rng.standard_normal(2)
    points = _shift_midline(curve.points, POSTER_MIDLINE_OFFSET_STD * midline_offset)
    segments = points[curve.next_indices] - points
    x_extent, y_extent = float(np.ptp(points.real)), float(np.ptp(points.imag))
    # A skeleton narrower than the typical 65 units, such as I, gets a narrower box.
    aspect_ratio = (
        POSTER_ASPECT_RATIO
        * math.exp(PRINTED_LOG_WIDTH_STD * log_aspect)
        * math.sqrt(max(x_extent, 15) / 65)
    )
    width, height = INK_SIZE_PX * min(1, aspect_ratio), INK_SIZE_PX * min(1, 1 / aspect_ratio)
    stem_count = max(2, math.ceil(np.abs(segments.imag).sum() / y_extent - 0.35))
    bar_count = max(2.5, np.abs(segments.real).sum() / max(x_extent, 20))
    stem_width = rng.uniform(*POSTER_STEM_RATIO_RANGE) * width / stem_count
    bar_height = min(rng.uniform(*POSTER_BAR_RATIO_RANGE) * height / bar_count, stem_width)
    x = points.real * (width - stem_width) / max(x_extent, 1)
    y = points.imag * (height - bar_height) / y_extent
    return x + 1j * y, Pen(stem_width, bar_height, square_caps=rng.random() > 0.4)


@lru_cache(maxsize=64)
def compute_deformation_basis(curve: SampledCurve) -> ComplexArray:
    """Return m displacement fields (n, m) over the n points of `curve`, in grid units.

    Each is one standard deviation of an independent error: the offset of a stroke segment in x
    or y, or the overshoot of an endpoint.
    """
    fields = []
    for stroke_index in range(curve.stroke_indices[-1] + 1):
        in_stroke = curve.stroke_indices == stroke_index
        length = curve.arc_lengths[in_stroke].max()
        for center in np.arange(0, length + STROKE_SEGMENT_LENGTH, STROKE_SEGMENT_LENGTH):
            distances = (curve.arc_lengths - center) / (1.2 * STROKE_SEGMENT_LENGTH)
            offsets = STROKE_OFFSET_STD * in_stroke * np.exp(-(distances**2))
            fields += [offsets, offsets * 1j]
    for endpoint in curve.endpoints:
        if endpoint.kind is not EndpointKind.CORNER:
            index = endpoint.point_index
            direction = np.sign(curve.points[index] - curve.points[endpoint.neighbor_index])
            distances = np.abs(curve.arc_lengths - curve.arc_lengths[index])
            in_stroke = curve.stroke_indices == curve.stroke_indices[index]
            fields.append(
                OVERSHOOT_STD * direction * np.exp(-distances / STROKE_SEGMENT_LENGTH) * in_stroke
            )
    return np.stack(fields, axis=1)


def _warp_points(points: ComplexArray, offset_std: float, rng: np.random.Generator) -> ComplexArray:
    """Displace `points` by four random plane waves, with a total of `offset_std` in x and in y."""
    wave_vectors, amplitudes = rng.standard_normal((2, 8)).view(complex)
    phases = (points[:, None] * wave_vectors).real / WARP_LENGTH_SCALE
    phases += rng.uniform(0, 2 * np.pi, 4)
    warped: ComplexArray = points + np.cos(phases) @ amplitudes * (offset_std / math.sqrt(2))
    return warped


def _shift_midline(points: ComplexArray, offset: float) -> ComplexArray:
    """Move y = 50 down by `offset`, keeping y = 0 and y = 100 fixed."""
    shifted: ComplexArray = points + 1j * offset * np.sin(np.pi * points.imag / 100)
    return shifted


def _scale_and_shear(points: ComplexArray, x_scale: float, slant: float) -> ComplexArray:
    transformed: ComplexArray = points.real * x_scale + points.imag * (1j - slant)
    return transformed


def _sample_writing_pen(rng: np.random.Generator) -> Pen:
    """Return a pen 2.5 to 17.5 px wide: usually round, sometimes a broad nib at any angle."""
    weight, contrast, angle = rng.random(3)
    major_width = 2.5 + 8 * weight + 7 * weight**6
    return Pen(major_width, major_width * (1 - 0.6 * contrast**2), math.pi * angle)


def _sample_printing_pen(rng: np.random.Generator) -> Pen:
    """Return a pen 2 to 18 px wide. Serif styles have more stroke contrast."""
    weight, contrast, cap_variate, serif_variate = rng.random(4)
    major_width = 2 + 16 * weight**1.2
    has_serifs = serif_variate < SERIF_PROBABILITY
    minor_ratio = 0.2 + 0.65 * contrast**1.5 if has_serifs else 1 - 0.6 * contrast**3
    return Pen(
        major_width,
        min(max(major_width * minor_ratio, 1.6), 11),
        square_caps=cap_variate > 0.15,
        serif_length=has_serifs * (3 + 3 * serif_variate / SERIF_PROBABILITY),
    )


def _limit_pen_width(pen: Pen, curve: SampledCurve, points: ComplexArray) -> Pen:
    """Scale `pen` down to at most 0.85 times the mean spacing of the strokes."""
    width, height = np.ptp(points.real), np.ptp(points.imag)
    area = max(width, height / 2.5) * height  # a single stem has background beside it
    stroke_length = np.abs(points[curve.next_indices] - points).sum()
    spacing_px = area / stroke_length * INK_SIZE_PX / max(width, height)
    return _scale_pen(pen, min(1, 0.85 * spacing_px / math.sqrt(pen.major_width * pen.minor_width)))


def _scale_pen(pen: Pen, factor: float) -> Pen:
    return replace(pen, major_width=pen.major_width * factor, minor_width=pen.minor_width * factor)


def _fit_to_image(points: ComplexArray, pen: Pen, size_px: float = INK_SIZE_PX) -> ComplexArray:
    """Centre `points` in the image, scaled so that the ink of `pen` spans `size_px`."""
    top_left = complex(points.real.min(), points.imag.min())
    extent = complex(points.real.max(), points.imag.max()) - top_left
    cos, sin = math.cos(pen.angle), math.sin(pen.angle)
    nib_width = math.hypot(pen.major_width * cos, pen.minor_width * sin)
    nib_height = math.hypot(pen.major_width * sin, pen.minor_width * cos)
    scale = min(
        (size_px - nib_width) / max(extent.real, 1),
        (size_px - nib_height) / max(extent.imag, 1),
    )
    return (points - top_left - extent / 2) * scale + GLYPH_SIZE_PX * (0.5 + 0.5j)
