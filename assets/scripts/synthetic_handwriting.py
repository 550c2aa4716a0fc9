"""Simulated handwriting: copies of a curve with larger errors than the built-in styles have.

Lengths are in skeleton grid units, and each `_STD` is a standard deviation.
"""

import numpy as np
from PIL import Image, ImageDraw

from contourmap.core.arrays import ComplexArray, FloatArray, Ink
from contourmap.core.glyphs.builtin_sets import (
    FIRST_POSTER_STYLE,
    GLYPH_SIZE_PX,
    INK_SIZE_PX,
    compute_deformation_basis,
    draw_skeleton,
)
from contourmap.core.glyphs.skeletons import SampledCurve, Skeleton, SkeletonKind, sample_skeleton

ERROR_SCALE = 1.15
"""The median factor of all errors of a copy."""
ERROR_SCALE_LOG_STD = 0.3
DEFORMATION_BASIS_SCALE = 0.5
STROKE_SHIFT_STD, STROKE_SCALE_STD, STROKE_ROTATION_STD = 1.5, 0.06, 0.035
POINT_JITTER_STD = 0.4
HOOK_STD, HOOK_PROBABILITY = 4.0, 0.15
"""A hook is a short extra segment at the end of a stroke."""
GRID_LINES, GRID_SHIFT_STD = np.linspace(0, 100, 4), 5.0
"""Shifting these rows and columns changes the proportions of a character."""
WARP_STD, WARP_LENGTH_SCALE = 1.7, 28.0
LOG_WIDTH_STD, SLANT_STD, ROTATION_STD = 0.2, 0.13, 0.07
LOW_RESOLUTION_PROBABILITY = 0.12
"""The probability that a copy is downsampled, as by a scanner."""
QUANTIZATION_PROBABILITY = 0.06
"""The probability that points are rounded to a coarse grid, as by a mouse or an old tablet."""


def render_samples(skeleton: Skeleton, count: int, rng: np.random.Generator) -> Ink:
    """Return `count` images (count, 64, 64) of `skeleton`, handwritten or printed by its kind."""
    curve = sample_skeleton(skeleton)
    if skeleton.kind is SkeletonKind.PRINTED and np.ptp(curve.points.imag) > 20:
        style_indices = 1 + rng.choice(FIRST_POSTER_STYLE + 3, count, replace=False)
        return np.stack([draw_skeleton(skeleton, int(index)) for index in style_indices])
    return render_handwriting(curve, count, rng)


def render_handwriting(
    curve: SampledCurve, count: int, rng: np.random.Generator, error_scale: float = ERROR_SCALE
) -> Ink:
    """Return `count` handwritten copies (count, 64, 64) of `curve`."""
    strokes = _split_strokes(curve, _deform_points(curve, count, rng, error_scale), rng)
    return np.stack([_rasterize_strokes(list(copy), rng) for copy in zip(*strokes, strict=True)])


def _deform_points(
    curve: SampledCurve, count: int, rng: np.random.Generator, error_scale: float
) -> ComplexArray:
    """Return the n points of `curve` in each copy, (count, n)."""
    scales = error_scale * rng.lognormal(0, ERROR_SCALE_LOG_STD, (count, 1))

    def sample_errors(size: int = 1) -> FloatArray:
        return scales * rng.standard_normal((count, size))

    def sample_offsets(size: int) -> ComplexArray:
        return sample_errors(size) + 1j * sample_errors(size)

    basis = compute_deformation_basis(curve)
    points = curve.points + DEFORMATION_BASIS_SCALE * sample_errors(basis.shape[1]) @ basis.T
    points += POINT_JITTER_STD * sample_offsets(len(curve.points))
    for stroke_index in range(curve.stroke_indices[-1] + 1):
        in_stroke = curve.stroke_indices == stroke_index
        centered = curve.points[in_stroke] - curve.points[in_stroke].mean()
        similarity = STROKE_SCALE_STD * sample_errors() + 1j * STROKE_ROTATION_STD * sample_errors()
        points[:, in_stroke] += STROKE_SHIFT_STD * sample_offsets(1) + similarity * centered
    for coordinates, direction in (curve.points.real, 1), (curve.points.imag, 1j):
        weights = np.maximum(1 - np.abs(coordinates - GRID_LINES[:, None]) / GRID_LINES[1], 0)
        points += direction * GRID_SHIFT_STD * sample_errors(len(GRID_LINES)) @ weights
    wave_vectors = rng.standard_normal((count, 1, 12)).view(complex)
    phases = (points[..., None] * wave_vectors).real / WARP_LENGTH_SCALE
    phases += rng.uniform(0, 2 * np.pi, wave_vectors.shape)
    points += WARP_STD * (np.cos(phases) * sample_offsets(6)[:, None]).sum(axis=2)
    x_scales, slants = np.exp(LOG_WIDTH_STD * sample_errors()), SLANT_STD * sample_errors()
    sheared = points.real * x_scales + points.imag * (1j + slants)
    return sheared * np.exp(1j * ROTATION_STD * sample_errors())


def _split_strokes(
    curve: SampledCurve, points: ComplexArray, rng: np.random.Generator
) -> list[ComplexArray]:
    """Return each stroke's points (count, k) in pixels, with rounded corners and hooks."""
    count, strokes = len(points), []
    is_distinct = np.diff(curve.arc_lengths, prepend=-1) != 0  # a corner is sampled twice
    for stroke_index in range(curve.stroke_indices[-1] + 1):
        selected = is_distinct & (curve.stroke_indices == stroke_index)
        stroke = np.repeat(points[:, selected], 2, axis=1)
        stroke = (stroke[:, 1:] + stroke[:, :-1]) / 2
        smoothing = 0.3 * rng.random((count, 1)) ** 2
        for _ in range(2):
            stroke[:, 1:-1] += smoothing * np.diff(stroke, 2)
        hooks = rng.normal(0, HOOK_STD, (count, 4)).view(complex)
        ends = stroke[:, [0, -1]] + hooks * (rng.random((count, 2)) < HOOK_PROBABILITY)
        strokes.append(np.hstack([ends[:, :1], stroke, ends[:, 1:]]))
    all_points = np.hstack(strokes)
    coordinates = np.stack([all_points.real, all_points.imag], axis=2)
    centers = (coordinates.min(axis=1) + coordinates.max(axis=1)).view(complex) / 2
    scales = INK_SIZE_PX / np.ptp(coordinates, axis=1).max(axis=1, keepdims=True)
    return [(stroke - centers) * scales + GLYPH_SIZE_PX * (0.5 + 0.5j) for stroke in strokes]


def _rasterize_strokes(strokes: list[ComplexArray], rng: np.random.Generator) -> Ink:
    """Draw aliased polylines, which is several times faster than `draw_strokes`."""
    total_length = sum(np.abs(np.diff(stroke)).sum() for stroke in strokes)
    width = int(2 + rng.random() ** 2 * min(8, 900 / total_length))  # dense glyphs need thin lines
    grid_step = rng.uniform(2, 6) if rng.random() < QUANTIZATION_PROBABILITY else 0
    image = Image.new("L", (GLYPH_SIZE_PX, GLYPH_SIZE_PX))
    draw, radius = ImageDraw.Draw(image), (width - 1) / 2
    for stroke in strokes:
        points = np.round(stroke / grid_step) * grid_step if grid_step else stroke
        coordinates = np.ascontiguousarray(points).view(float).tolist()
        draw.line(coordinates, 255, width, "curve" if width > 4 else None)
        for x, y in coordinates[:2], coordinates[-2:]:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    if rng.random() < LOW_RESOLUTION_PROBABILITY:
        reduced = image.reduce(rng.choice((2, 3, 4) if width > 3 else (2,)).item())
        image = reduced.resize(image.size, Image.Resampling.BILINEAR)
    return np.asarray(image)
