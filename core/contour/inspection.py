"""The gravity model at a single pixel, with every intermediate value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink, IntArray, Trits
from contourmap.core.contour.encoder import EncodedGlyph, get_encoder
from contourmap.core.contour.field import Field
from contourmap.core.contour.gravity import (
    LINE,
    PULL,
    WEIGHT,
    Gravity,
    compute_forces,
    convert_to_complex,
)
from contourmap.core.contour.sensors import LATTICE_SIZE, TABLE_1_ORIENTATIONS, SensorArray
from contourmap.core.settings import PRESETS, Encoding, Model

Pixel = tuple[int, int]
"""A (row, column) of the frame. It may lie outside the frame, in the background."""

EFFECTIVE_RADIUS_FRACTION = 0.9
"""The fraction of a force's weight that lies within its effective radius."""

RINGS_PER_PIXEL = 10
"""The resolution of an effective radius."""

MAX_RADIUS_PX = 96
"""Exceeds the effective radius even at power 4 and offset 10."""


@dataclass(frozen=True, eq=False)
class Force:
    """The pull or the line: which pixels attract the point, and what they add up to."""

    vector: complex
    """The paper's scaled sum, x + iy with y up: F for the pull, L for the line."""
    weight_fractions: FloatArray
    """Each pixel's fraction of the total weight, over a patch that holds nearly all of it."""
    patch_origin: Pixel
    """The top left of that patch."""
    effective_radius: float
    """The radius in pixels that holds `EFFECTIVE_RADIUS_FRACTION` of the weight."""

    @property
    def max_weight_pixel(self) -> Pixel:
        row, column = divmod(int(self.weight_fractions.argmax()), self.weight_fractions.shape[1])
        return self.patch_origin[0] + row, self.patch_origin[1] + column

    def get_weight_fraction(self, pixel: Pixel) -> float:
        return float(
            _extract_patch(self.weight_fractions, np.subtract(pixel, self.patch_origin), 0)[0, 0]
        )


@dataclass(frozen=True, eq=False)
class Inspection:
    intensities: FloatArray  # (h, w): the framed glyph, with paper 0 and the darkest ink 1
    pixel: Pixel
    on_ink: bool
    threshold: float
    pull: Force
    line: Force
    doubled_pull: complex
    """The pull turned by 90°, with its angle doubled. The line's angle is doubled already."""
    contrast_fraction: float
    """The other colour's fraction of the total weight."""
    faded_strength: float
    """`strength` after the encoding's fading. All other fields are unfaded, as in the paper."""

    @property
    def doubled_vector(self) -> complex:
        """z: the two added."""
        return self.doubled_pull + self.line.vector

    @property
    def strength(self) -> float:
        return abs(self.doubled_vector)

    @property
    def angle(self) -> float:
        return float(Field(np.array(self.doubled_vector)).angle)

    @property
    def is_defined(self) -> bool:
        return bool(self.word.any())

    @property
    def sensor_responses(self) -> FloatArray:
        """cos 2(direction − φ) for Table 1's three sensors, before only the sign is kept."""
        answers: FloatArray = np.cos(2 * (self.angle - TABLE_1_ORIENTATIONS))
        return answers

    @property
    def word(self) -> Trits:
        """The codeword that the paper would give a sample here."""
        z = self.doubled_vector
        word: Trits = _get_table_1_sensors(self.threshold).compute_trits(
            np.array([[[z.real]], [[z.imag]]])
        )[0]
        return word


def inspect(normalized: Array, pixel: Pixel, encoding: Encoding) -> Inspection:
    """Return the computation at `pixel` of a normalised glyph (h, w), under `encoding`."""
    gravity = Gravity(encoding.power, encoding.offset)
    intensities = normalized / (float(normalized.max()) or 1)
    own_intensity = float(_extract_patch(intensities, np.array(pixel), 0)[0, 0])
    pull, contrast_weight, pull_force = _compute_force(
        gravity, intensities, pixel, lambda intensity: intensity - own_intensity, PULL
    )
    line, similar_weight, line_force = _compute_force(
        gravity, intensities, pixel, lambda intensity: 1 - abs(intensity - own_intensity), LINE
    )
    across, _ = compute_forces(pull, contrast_weight, line, similar_weight)
    faded = replace(gravity, fading=encoding.effective_fading).compute_field(
        pull, contrast_weight, line, similar_weight
    )
    return Inspection(
        intensities,
        pixel,
        own_intensity > 0.5,
        encoding.threshold,
        pull_force,
        line_force,
        complex(*across),
        contrast_fraction=float(contrast_weight / (contrast_weight + similar_weight)),
        faded_strength=abs(complex(*faded)),
    )


def _compute_force(
    gravity: Gravity,
    intensities: FloatArray,
    pixel: Pixel,
    mass: Callable[[FloatArray], FloatArray],
    part: slice,
) -> tuple[FloatArray, FloatArray, Force]:
    """Return one force's two sums and its weight, and the same as a `Force`.

    Each sum is that of a plane of background, corrected for the frame's pixels.
    """
    down, right = np.indices(intensities.shape) - np.reshape(pixel, (2, 1, 1))
    terms, side = gravity.compute_terms(down, right), max(intensities.shape)
    background_mass = float(mass(np.zeros(())))
    corrections = (np.abs(mass(intensities)) - abs(background_mass)) * terms[WEIGHT]
    weight = corrections.sum() + abs(background_mass) * gravity.compute_tail_weight(1, side)
    total_weight = float(weight) or 1
    sums = (terms[part] * (mass(intensities) - background_mass)).sum(axis=(1, 2))
    if part == PULL and background_mass < 0:
        sums = -sums  # inside the ink, the background attracts
    background_rings = _compute_ring_weights(gravity)
    rings = np.bincount(
        _compute_ring_indices(down, right).ravel(), corrections.ravel(), len(background_rings)
    ).astype(float)
    rings[: len(background_rings)] += abs(background_mass) * background_rings
    radius = int((rings.cumsum() >= EFFECTIVE_RADIUS_FRACTION * weight).argmax()) / RINGS_PER_PIXEL
    if background_mass:
        corner = pixel[0] - side, pixel[1] - side
        weights = np.abs(
            mass(_extract_patch(intensities, np.array(pixel), side))
        ) * _compute_weight_kernel(gravity, side)
    else:
        corner, weights = (0, 0), corrections
    return (
        sums,
        weight,
        Force(complex(*sums) / total_weight, weights / total_weight, corner, radius),
    )


def _extract_patch(values: FloatArray, middle: IntArray, radius: int) -> FloatArray:
    """The square of values round a pixel, with 0 for those past the border."""
    rows, columns = (
        (center + np.arange(-radius, radius + 1)).clip(-1, side)
        for center, side in zip(middle, values.shape, strict=True)
    )
    patch: FloatArray = np.pad(values, (0, 1))[np.ix_(rows, columns)]
    return patch


def _compute_ring_indices(down: Array, right: Array) -> IntArray:
    ring: IntArray = np.ceil(RINGS_PER_PIXEL * np.hypot(down, right)).astype(int)
    return ring


@lru_cache(maxsize=4)
def _compute_weight_kernel(gravity: Gravity, radius: int) -> FloatArray:
    steps = np.arange(-radius, radius + 1)
    return gravity.compute_weights(np.hypot(steps[:, None], steps))


@lru_cache(maxsize=4)
def _compute_ring_weights(gravity: Gravity) -> FloatArray:
    """Return the weight of each ring of a uniform plane, up to `MAX_RADIUS_PX`."""
    steps = np.arange(-MAX_RADIUS_PX, MAX_RADIUS_PX + 1)
    rings = np.bincount(
        _compute_ring_indices(steps[:, None], steps).ravel(),
        _compute_weight_kernel(gravity, MAX_RADIUS_PX).ravel(),
    )
    return rings[: RINGS_PER_PIXEL * MAX_RADIUS_PX].astype(float)


@lru_cache(maxsize=4)
def _get_table_1_sensors(threshold: float) -> SensorArray:
    return SensorArray.from_encoding(
        replace(PRESETS["paper-7x5"], rows=1, columns=1, threshold=threshold)
    )


def compute_table_1() -> tuple[FloatArray, Trits]:
    """The middles of the six sectors in radians, and their codewords, (6, 3)."""
    middles = np.arange(6) * np.pi / 6
    doubled = np.stack([np.cos(2 * middles), np.sin(2 * middles)])
    return middles, _get_table_1_sensors(0).compute_trits(doubled[..., None])


def find_nearest_sample(sensors: SensorArray, pixel: Pixel) -> tuple[int, float]:
    """Return the index of the sample nearest to `pixel`, and its distance in pixels."""
    distances = np.hypot(*(sensors.sample_positions - pixel).T)
    return int(distances.argmin()), float(distances.min())


def find_default_probe_pixel(normalized: Array, sensors: SensorArray) -> Pixel:
    """Return a sample about three pixels from the ink, near the centre."""
    ink, samples = np.argwhere(normalized >= normalized.max() / 2), sensors.sample_positions
    distances = np.linalg.norm(samples[:, None] - ink, axis=2).min(axis=1)
    center_distances = np.linalg.norm(samples - np.divide(normalized.shape, 2), axis=1)
    row, column = samples[(np.abs(distances - 3) + center_distances / 10).argmin()].tolist()
    return row, column


def compute_sensor_responses(glyph: EncodedGlyph, sample_index: int) -> FloatArray:
    """Return strength · cos 2(orientation − φ) for each sensor (k,) of one sample."""
    doubled_preferences = Field.of(glyph.sensors.preferred_orientations[sample_index])
    responses: FloatArray = (
        glyph.field.doubled_vectors[sample_index] * doubled_preferences.doubled_vectors.conj()
    ).real
    return responses


def compute_lattice_field(glyph: EncodedGlyph) -> Field:
    """Return the field of the normalised glyph on a regular lattice (rows, columns).

    It is the field that the samples average, or for unsmoothed samples a denser one than theirs.
    """
    encoding = glyph.sensors.encoding
    rows, columns = (min(side, LATTICE_SIZE) for side in encoding.shape)
    encoder = get_encoder(replace(encoding, rows=rows, columns=columns, irregular=False))
    field = convert_to_complex(encoder.field_function(glyph.pixels[None]))
    return Field(field.reshape(encoding.shape if encoding.model is Model.BITMAP else (rows, -1)))


def compute_cropped_ink(glyph: EncodedGlyph) -> Ink:
    """Return `glyph.ink` with 0 at each pixel whose centre is inside the frame."""
    rows, columns = np.nonzero(glyph.ink)
    height, width = glyph.ink.shape
    points = np.stack([(columns + 0.5) / width, (rows + 0.5) / height, np.ones(len(rows))])
    is_inside = (np.abs((np.linalg.inv(glyph.matrix) @ points)[:2] - 0.5) <= 0.5).all(axis=0)
    cropped = glyph.ink.copy()
    cropped[rows[is_inside], columns[is_inside]] = 0
    return cropped
