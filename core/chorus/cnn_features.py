"""The learnt feature stage: a small convolutional network over the trits of the default code.

A receptive field that sums one orientation barely responds to a hook or a junction, which may be
all that distinguishes two characters. The network is trained on invented characters and on fonts
redrawn as pen strokes (see assets/scripts/train_cnn.py), and on nobody's handwriting.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray, Trits
from contourmap.core.image.resampling import compute_pooling_weights
from contourmap.core.settings import Encoding

CNN_ENCODING = Encoding()

CNN_LAYERS = (4, 2, 48), (3, 1, 48), (3, 1, 64), (1, 1, 128)
"""Each convolution's kernel size, stride and output channels."""

MAP_SIZE, POOLED_SIZE = 8, 4
"""The side of every layer's feature map, and of the last one after Gaussian pooling."""
POOLING_SIGMA = 0.5
"""The σ of the pooling, in cells of the pooled map."""


@dataclass(frozen=True, eq=False)
class CnnFeatureExtractor:
    """The network's parameters. The last row of each layer's matrix is its bias."""

    layer_weights: list[FloatArray]  # each (kernel size² · input channels + 1, output channels)
    channel_projection: FloatArray  # (channels of the last layer, m)
    principal_axes: FloatArray  # (POOLED_SIZE² · m + receptive fields, d)

    def compute_features(self, codes: Trits) -> FloatArray:
        """Return the unit-length embeddings (n, POOLED_SIZE² · m) of `codes` (n, length)."""
        count, side = len(codes), CNN_ENCODING.rows
        activations = codes.reshape(count, side * side, CNN_ENCODING.sensors).astype(np.float32)
        for (kernel_size, stride, channel_count), weights in zip(
            CNN_LAYERS, self.layer_weights, strict=True
        ):
            if kernel_size > 1:
                padded = np.concatenate([activations, np.zeros_like(activations[:, :1])], axis=1)
                activations = padded.take(_get_patch_indices(kernel_size, stride), axis=1)
            sums = activations.reshape(count * MAP_SIZE**2, -1) @ weights[:-1]
            sums += weights[-1]
            activations = np.maximum(sums, 0, out=sums).reshape(count, MAP_SIZE**2, channel_count)
        embeddings: FloatArray = (
            get_pooling_matrix() @ activations @ self.channel_projection
        ).reshape(count, -1)
        embeddings /= np.sqrt(np.vecdot(embeddings, embeddings))[:, None]
        return embeddings

    def compute_joint_features(self, codes: Trits, receptive_fields: FloatArray) -> FloatArray:
        """Return (n, d): the embeddings and `receptive_fields`, projected on `principal_axes`."""
        return np.hstack([self.compute_features(codes), receptive_fields]) @ self.principal_axes


@cache
def load_cnn_extractor() -> CnnFeatureExtractor:
    """Return the network with the shipped weights."""
    return read_cnn_weights(files("contourmap.assets") / "features" / "weights.npz")


def read_cnn_weights(path: Traversable) -> CnnFeatureExtractor:
    """Read a weights file that assets/scripts/train_cnn.py wrote."""
    with path.open("rb") as file:
        *layers, projection, axes = (array.astype(np.float32) for array in np.load(file).values())
    return CnnFeatureExtractor(layers, projection, axes)


@cache
def get_pooling_matrix() -> FloatArray:
    """Return the Gaussian pooling weights (POOLED_SIZE², MAP_SIZE²)."""
    fine, coarse = (
        np.indices((side, side)).reshape(2, -1).T + 0.5 for side in (MAP_SIZE, POOLED_SIZE)
    )
    return np.ascontiguousarray(
        compute_pooling_weights(fine * POOLED_SIZE / MAP_SIZE, coarse, POOLING_SIGMA).T
    )


@cache
def _get_patch_indices(kernel_size: int, stride: int) -> IntArray:
    """Return the input positions (MAP_SIZE², kernel_size²). One past the last is the padding."""
    side = MAP_SIZE * stride
    indices = np.pad(np.arange(side**2).reshape(side, side), 1, constant_values=side**2)
    patches = np.lib.stride_tricks.sliding_window_view(indices, (kernel_size, kernel_size))
    return patches[::stride, ::stride].reshape(MAP_SIZE**2, -1)
