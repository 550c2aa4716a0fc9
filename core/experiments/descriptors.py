"""The gravity code against three textbook orientation descriptors from scikit-image.

All four receive the same normalised image, and are scored by the nearest reference glyph. The
parameters below were set once, and were not tuned.
"""

from enum import StrEnum
from functools import cache

import numpy as np
lazy from scipy.ndimage import gaussian_filter
lazy from scipy.signal import fftconvolve
lazy from scipy.spatial.distance import cdist
lazy from skimage.feature import hog, structure_tensor
lazy from skimage.filters import gabor_kernel

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.contour.dense_field import contour_field
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.contour.field import Field
from contourmap.core.experiments.unusual_glyphs import get_normal_glyphs
from contourmap.core.experiments.zip_digits import load_bundled_digits
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, get_labels, select_glyphs
from contourmap.core.settings import Encoding

ENCODING = Encoding()
IMAGE_SIZE_PX, CELL_SIZE_PX = 32, 4
POOLING_SIGMA_PX = 2.0
GABOR_FREQUENCY = 0.2
"""In cycles per pixel: about one period across a normalised stroke and its margin."""
GABOR_ORIENTATION_COUNT, HOG_BIN_COUNT = 4, 9
HANDWRITING_COUNT = 600
"""Half are references, and half are queries."""
PERTURBED_COPY_COUNT = 5
"""Copies of each digit, with a perturbation strength that is uniform from 0 to 1."""


class Descriptor(StrEnum):
    GRAVITY = "gravity"
    TENSOR = "structure tensor"
    GABOR = "Gabor"
    HOG = "HOG"


def normalize_images(inks: InkSequence) -> list[FloatArray]:
    """Return each glyph as the encoder normalises it: (32, 32), from 0 to 1."""
    encoder = get_encoder(ENCODING)
    return [encoder.normalize_glyphs(inks[n][None])[0].astype(float) for n in range(len(inks))]


def _sample_cells(image: Array) -> Array:
    """Return the centre pixel of each cell, over the last two axes."""
    return image[..., CELL_SIZE_PX // 2 :: CELL_SIZE_PX, CELL_SIZE_PX // 2 :: CELL_SIZE_PX]


def _compute_tensor_cells(image: FloatArray) -> FloatArray:
    """Return the components (rr, rc, cc) of the structure tensor, as (3, 8, 8)."""
    return _sample_cells(np.array(structure_tensor(image, POOLING_SIGMA_PX, order="rc")))


@cache
def _get_gabor_kernels() -> list[Array]:
    angles = np.arange(GABOR_ORIENTATION_COUNT) * np.pi / GABOR_ORIENTATION_COUNT
    return [gabor_kernel(GABOR_FREQUENCY, angle) for angle in angles]


def _compute_gabor_cells(image: FloatArray) -> FloatArray:
    """Return the pooled magnitude for each of the evenly spaced wave directions, as (4, 8, 8)."""
    magnitudes = [np.abs(fftconvolve(image, kernel, "same")) for kernel in _get_gabor_kernels()]
    return _sample_cells(gaussian_filter(np.array(magnitudes), POOLING_SIGMA_PX, axes=(1, 2)))


def _compute_hog_blocks(image: FloatArray, cells_per_block: int) -> FloatArray:
    cell, block = (CELL_SIZE_PX, CELL_SIZE_PX), (cells_per_block, cells_per_block)
    return np.asarray(hog(image, HOG_BIN_COUNT, cell, block, feature_vector=False))


def compute_orientation_field(descriptor: Descriptor, image: FloatArray) -> Field:
    """Return the dominant contour orientation in each cell (8, 8) of a normalised `image`.

    Angles are counter-clockwise. Strengths are relative to the largest, except gravity's.
    """
    match descriptor:
        case Descriptor.GRAVITY:
            field = contour_field(image > 0.5, ENCODING.power, ENCODING.offset)
            return Field(_sample_cells(field.doubled_vectors))
        case Descriptor.TENSOR:
            rr, rc, cc = _compute_tensor_cells(image)
            gradient = cc - rr + 2j * rc
        case Descriptor.GABOR:
            phases = np.arange(GABOR_ORIENTATION_COUNT) / GABOR_ORIENTATION_COUNT
            gradient = np.tensordot(np.exp(2j * np.pi * phases), _compute_gabor_cells(image), 1)
        case Descriptor.HOG:
            phases = (np.arange(HOG_BIN_COUNT) + 0.5) / HOG_BIN_COUNT
            gradient = _compute_hog_blocks(image, 1)[:, :, 0, 0] @ np.exp(2j * np.pi * phases)
    # `gradient` holds doubled angles with rows pointing down, and a contour is perpendicular to it.
    return Field(-gradient.conj() / max(np.abs(gradient).max(), 1e-12))


def compute_features(inks: InkSequence) -> dict[Descriptor, FloatArray]:
    """Return each descriptor's vectors (n, d): trits for gravity, and otherwise of unit length."""
    images = normalize_images(inks)
    features = {Descriptor.GRAVITY: get_encoder(ENCODING).encode_glyphs(inks).astype(float)}
    for descriptor, cells in (
        (Descriptor.TENSOR, [_compute_tensor_cells(image) for image in images]),
        (Descriptor.GABOR, [_compute_gabor_cells(image) for image in images]),
        (Descriptor.HOG, [_compute_hog_blocks(image, 2) for image in images]),
    ):
        vectors = np.reshape(cells, (len(images), -1))
        features[descriptor] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return features


def compute_error_rates(references: GlyphSet, queries: GlyphSet) -> dict[Descriptor, float]:
    """Return the fraction of `queries` whose nearest reference has another label."""
    reference_features, query_features = map(compute_features, (references.inks, queries.inks))
    rates = {}
    for descriptor, features in query_features.items():
        norm_order = 1 if descriptor is Descriptor.GRAVITY else 2
        distances = cdist(features, reference_features[descriptor], "minkowski", p=norm_order)
        predictions = np.array(get_labels(references))[distances.argmin(axis=1)]
        rates[descriptor] = float(np.mean(predictions != np.array(get_labels(queries))))
    return rates


def _perturb_digits(perturbation: Perturbation) -> GlyphSet:
    digits, rng = get_normal_glyphs("digits"), np.random.default_rng(0)
    indices = list(range(len(digits))) * PERTURBED_COPY_COUNT
    strengths = rng.random(len(indices))
    inks = [
        perturb_glyph(digits.inks[index], perturbation, strength, rng)
        for index, strength in zip(indices, strengths, strict=True)
    ]
    return GlyphSet(perturbation.value, inks, [get_labels(digits)[index] for index in indices])


@cache
def measure_error_rates() -> dict[str, tuple[int, dict[Descriptor, float]]]:
    """Return, by test set, the number of queries and each descriptor's error rate."""
    handwriting, examples = load_bundled_digits(), load_example_sets()
    indices = np.random.default_rng(0).permutation(len(handwriting))[:HANDWRITING_COUNT]
    stored, held_out = (select_glyphs(handwriting, half.tolist()) for half in np.split(indices, 2))
    digits = get_normal_glyphs("digits")
    test_sets = {
        "handwriting": (stored, held_out),
        "unusual digits": (digits, examples["disguised-digits"]),
        "unusual As": (get_normal_glyphs("capitals"), examples["kinds-of-a"]),
        "outlined": (digits, _perturb_digits(Perturbation.OUTLINE)),
        "noisy": (digits, _perturb_digits(Perturbation.NOISE)),
        "rotated": (digits, _perturb_digits(Perturbation.TURN)),
    }
    return {
        name: (len(queries), compute_error_rates(references, queries))
        for name, (references, queries) in test_sets.items()
    }
