from random import Random

import numpy as np

from contourmap.assets.scripts.synthetic_alphabets import generate_character_family
from contourmap.assets.scripts.synthetic_handwriting import render_handwriting
from contourmap.assets.scripts.training_data import FONT_ERROR_SCALE
from contourmap.core import Encoding, encode
from contourmap.core.chorus.cnn_features import (
    CNN_LAYERS,
    POOLING_SIGMA,
    load_cnn_extractor,
)
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.receptive_fields import compute_code_features
from contourmap.core.glyphs.skeletons import SkeletonKind, sample_skeleton

FIRST_UNSEEN_FAMILY = 10**6  # training uses the lowest family indices


def compute_reference_embedding(code):
    activations = code.reshape(16, 16, 4).astype(float)
    for (kernel_size, stride, channel_count), weights in zip(
        CNN_LAYERS, load_cnn_extractor().layer_weights, strict=True
    ):
        padding = int(kernel_size > 1)
        padded = np.pad(activations, ((padding, padding), (padding, padding), (0, 0)))
        activations = np.empty((8, 8, channel_count))
        for row, column in np.ndindex(8, 8):
            values = padded[row * stride :, column * stride :][:kernel_size, :kernel_size]
            activations[row, column] = np.maximum(np.append(values, 1) @ weights, 0)
    pooled = []
    rows, columns = np.indices((8, 8)) / 2 - 0.25
    for row, column in np.ndindex(4, 4):
        pooling_weights = np.exp(
            -((rows - row) ** 2 + (columns - column) ** 2) / (2 * POOLING_SIGMA**2)
        )
        pooled.append(
            np.tensordot(pooling_weights / pooling_weights.sum(), activations)
            @ load_cnn_extractor().channel_projection
        )
    return np.ravel(pooled) / np.linalg.norm(pooled)


def test_compute_features_matches_loop_reference():
    codes = np.random.default_rng(0).integers(-1, 2, (3, 1024), dtype=np.int8)
    codes[0] = 0
    expected = [compute_reference_embedding(code) for code in codes]
    np.testing.assert_allclose(load_cnn_extractor().compute_features(codes), expected, atol=1e-4)


def test_features_are_independent_of_batch():
    codes = encode(np.random.default_rng(1).random((70, 20, 20)) < 0.2)
    together = compute_code_features(codes, Encoding(), use_cnn=True)
    alone = compute_code_features(codes[-1:], Encoding(), use_cnn=True)
    np.testing.assert_allclose(alone[0], together[-1], atol=1e-3)
    assert compute_code_features(codes[:0], Encoding(), use_cnn=True).shape == (
        0,
        together.shape[1],
    )


def test_network_separates_unseen_characters_better_than_receptive_fields():
    error_counts = {False: 0, True: 0}
    for family_index in range(FIRST_UNSEEN_FAMILY, FIRST_UNSEEN_FAMILY + 40):
        rng = np.random.default_rng(family_index)
        inks = [
            render_handwriting(sample_skeleton(skeleton), 2, rng, FONT_ERROR_SCALE)
            for skeleton in generate_character_family(8, SkeletonKind.WRITTEN, Random(family_index))
        ]
        codes = encode(np.concatenate(inks))
        for use_cnn in error_counts:
            values = compute_code_features(codes, Encoding(), use_cnn)
            error_counts[use_cnn] += (
                compute_squared_distances(values[::2], values[1::2]).argmin(axis=1) != np.arange(8)
            ).sum()
    assert error_counts[True] < 0.6 * error_counts[False]
