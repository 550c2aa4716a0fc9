"""Orientation sensors, which quantise any oriented field to trits (the paper's Table 1).

A sensor with the preferred orientation φ outputs the sign of cos 2(orientation − φ).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from contourmap.core.arrays import ComplexArray, FloatArray, IntArray, Trits
from contourmap.core.contour.field import Field
from contourmap.core.image.resampling import compute_pooling_weights
from contourmap.core.settings import Encoding, Model

TABLE_1_ORIENTATIONS = np.radians([150, 90, 30])
"""The preferred directions that give the paper's codewords, in the paper's order."""

TIE_BREAK = 2e-4
"""Radians. 45° lies exactly between two sectors; this always puts it in the later one."""

IRREGULAR_SEED = 1989

LATTICE_SIZE = 16
"""A smoothed sample averages the field over a lattice of this many rows and columns."""


def compute_sample_coordinates(count: int, side: int) -> IntArray:
    """The middle pixels of `count` equal parts of a side."""
    return (2 * np.arange(count) + 1) * side // (2 * count)


def create_sample_grid(rows: int, columns: int, shape: tuple[int, int]) -> IntArray:
    """(rows·columns, 2) pixels as (row, column), row by row from the top left."""
    mesh = np.meshgrid(
        compute_sample_coordinates(rows, shape[0]),
        compute_sample_coordinates(columns, shape[1]),
        indexing="ij",
    )
    return np.stack(mesh, axis=-1).reshape(-1, 2)


def compute_preferred_orientations(sensors: int) -> FloatArray:
    """Preferred directions, spread over 90° because φ + 90° is the same sensor negated."""
    return (
        TABLE_1_ORIENTATIONS
        if sensors == len(TABLE_1_ORIENTATIONS)
        else np.arange(sensors) * (np.pi / 2 / sensors)
    )


@dataclass(frozen=True, eq=False)
class SensorArray:
    """An array of samples, each with the sensors that produce its codeword."""

    encoding: Encoding
    sample_positions: IntArray  # (s, 2): the row and column of each
    preferred_orientations: FloatArray  # (s, k): radians

    @classmethod
    def from_encoding(cls, encoding: Encoding) -> SensorArray:
        if encoding.model is Model.BITMAP:
            samples = create_sample_grid(*encoding.shape, encoding.shape)
            return cls(replace(encoding, smoothing=0), samples, np.zeros((len(samples), 1)))
        if encoding.irregular:
            count = encoding.rows * encoding.columns * encoding.sensors
            random = np.random.default_rng(IRREGULAR_SEED)
            positions = np.sort(random.integers(np.prod(encoding.shape), size=count))
            samples = np.column_stack(np.unravel_index(positions, encoding.shape))
            return cls(encoding, samples, random.uniform(0, np.pi, (count, 1)))
        samples = create_sample_grid(encoding.rows, encoding.columns, encoding.shape)
        return cls(
            encoding,
            samples,
            np.tile(compute_preferred_orientations(encoding.sensors), (len(samples), 1)),
        )

    @cached_property
    def input_pixels(self) -> IntArray:
        """(p, 2): the pixels at which the field must be known."""
        if not self.encoding.smoothing:
            return self.sample_positions
        height, width = shape = self.encoding.shape
        return create_sample_grid(min(LATTICE_SIZE, height), min(LATTICE_SIZE, width), shape)

    def sample_field(self, field: FloatArray) -> FloatArray:
        """The field (2, n, p) at `pixels` → (2, n, s) at the samples."""
        return field @ self._pooling if self.encoding.smoothing else field

    def compute_trits(self, sampled: FloatArray) -> Trits:
        """Quantise the field `sampled` (2, n, s) to codes (n, s·k), codeword by codeword."""
        if not self.encoding.model.is_oriented:
            return self._encode_intensities(sampled[0])
        threshold = np.float32(self.encoding.threshold)
        x, y = sampled
        if not self.encoding.graded:
            defined = x * x + y * y >= threshold * threshold
            x, y, threshold = x * defined, y * defined, np.float32(0)
        code = np.empty((len(x), *self.preferred_orientations.shape), np.int8)
        for sensor, (cos, sin) in enumerate(self._axes):
            response = x * cos + y * sin
            code[..., sensor] = (response > threshold).view(np.int8) - (response < -threshold)
        return code.reshape(len(x), -1)

    def decode_orientations(self, code: Trits) -> Field:
        """Return the orientation of each codeword of `code`, with strength 0 for all zeros."""
        codewords = code.reshape(self.preferred_orientations.shape)
        votes = (codewords * self._doubled).sum(axis=1)
        return Field(votes / np.maximum(np.abs(votes), 1e-6))

    def _encode_intensities(self, intensities: FloatArray) -> Trits:
        """Thermometer-code the intensities, so that L1 distance follows their difference."""
        sensors = self.preferred_orientations.shape[1]
        level = np.rint(2 * sensors * intensities.clip(0, 1)).astype(np.int8)
        codewords: Trits = (level[..., None] - 2 * np.arange(sensors, dtype=np.int8)).clip(0, 2) - 1
        return codewords.reshape(len(intensities), -1)

    @cached_property
    def _doubled(self) -> ComplexArray:
        return Field.of(self.preferred_orientations).doubled_vectors

    @cached_property
    def _axes(self) -> FloatArray:
        doubled = 2 * (self.preferred_orientations.T - TIE_BREAK)
        return np.stack([np.cos(doubled), np.sin(doubled)], axis=1).astype(np.float32)

    @cached_property
    def _pooling(self) -> FloatArray:
        return compute_pooling_weights(
            self.input_pixels, self.sample_positions, self.encoding.smoothing
        )


def format_code(code: Trits) -> str:
    """A code in plain characters, such as ``-++``."""
    return np.frombuffer(b"-0+", np.uint8)[code + 1].tobytes().decode()


def format_code_unicode(code: Trits) -> str:
    """Trits with a true minus sign, which is as wide as the plus."""
    return format_code(code).replace("-", "−")
