"""Train the network of core/chorus/cnn_features.py, and write assets/features/weights.npz.

It is pretrained on invented characters, then fine-tuned on fonts redrawn as pen strokes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from contourmap.assets.scripts.training_data import (
    FAMILY_COPY_COUNT,
    FontSamples,
    generate_family_codes,
    generate_font_samples,
)
from contourmap.core.arrays import FloatArray, Trits
from contourmap.core.chorus.cnn_features import (
    CNN_ENCODING,
    CNN_LAYERS,
    CnnFeatureExtractor,
    get_pooling_matrix,
    read_cnn_weights,
)
from contourmap.core.chorus.receptive_fields import compute_code_features

WEIGHTS_PATH = Path(__file__).parents[1] / "features" / "weights.npz"
GRID_SHAPE = CNN_ENCODING.rows, CNN_ENCODING.columns, CNN_ENCODING.sensors

PROJECTED_CHANNEL_COUNT, PRINCIPAL_AXIS_COUNT = 32, 256
RECEPTIVE_FIELD_WEIGHT = 0.2
"""The scale of the receptive-field features, which gives them a fifth of the variance."""

PRETRAINING_FAMILY_COUNT, PRETRAINING_BATCH_FAMILIES = 20_000, 10
PRETRAINING_STEP_COUNT = 12_000
PRETRAINING_LEARNING_RATE, WEIGHT_DECAY = 8e-3, 0.05
CONTRASTIVE_TEMPERATURE = 0.07

TUNING_FAMILY_COUNT, TUNING_BATCH_FAMILIES, TUNING_BATCH_FONT_SAMPLES = 500, 3, 184
TUNING_STEP_COUNT = 650
TUNING_RELATIVE_LEARNING_RATE = 0.02
"""Each parameter's peak learning rate, as a fraction of its initial standard deviation."""
PROXY_LEARNING_RATE, PROXY_TEMPERATURE = 4e-3, 0.05
FAMILY_LOSS_WEIGHT = 0.7


class Network(nn.Module):
    """The trainable form of `CnnFeatureExtractor.compute_features`."""

    def __init__(self, use_batch_norm: bool) -> None:
        super().__init__()
        self.convolutions, self.normalizations = nn.ModuleList(), nn.ModuleList()
        input_channels = CNN_ENCODING.sensors
        for kernel_size, stride, channels in CNN_LAYERS:
            padding = int(kernel_size > 1)
            self.convolutions.append(
                nn.Conv2d(
                    input_channels, channels, kernel_size, stride, padding, bias=not use_batch_norm
                )
            )
            self.normalizations.append(
                nn.BatchNorm2d(channels) if use_batch_norm else nn.Identity()
            )
            input_channels = channels
        self.projection = nn.Linear(input_channels, PROJECTED_CHANNEL_COUNT, bias=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, codes: Trits) -> torch.Tensor:
        activations = torch.from_numpy(codes).float().reshape(-1, *GRID_SHAPE).permute(0, 3, 1, 2)
        for convolution, normalization in zip(self.convolutions, self.normalizations, strict=True):
            activations = normalization(convolution(activations)).relu_()
        projected = self.projection(activations.permute(0, 2, 3, 1).flatten(1, 2))
        return normalize((torch.from_numpy(get_pooling_matrix()) @ projected).flatten(1).float())

    @torch.no_grad()
    def load_weights(self, extractor: CnnFeatureExtractor) -> None:
        """Copy the parameters of `extractor` into a network without batch normalisation."""
        for convolution, matrix in zip(self.convolutions, extractor.layer_weights, strict=True):
            kernel = matrix[:-1].reshape(*convolution.kernel_size, convolution.in_channels, -1)
            convolution.weight.copy_(torch.from_numpy(kernel).permute(3, 2, 0, 1))
            convolution.bias.copy_(torch.from_numpy(matrix[-1]))
        self.projection.weight.copy_(torch.from_numpy(extractor.channel_projection).T)

    def export_weights(self) -> CnnFeatureExtractor:
        """Return the parameters with batch normalisation folded in, and no principal axes."""
        self.eval()
        matrices = []
        for layer, normalization in zip(self.convolutions, self.normalizations, strict=True):
            has_batch_norm = isinstance(normalization, nn.BatchNorm2d)
            fused = nn.utils.fuse_conv_bn_eval(layer, normalization) if has_batch_norm else layer
            kernel = fused.weight.permute(2, 3, 1, 0).flatten(0, 2)
            matrices.append(torch.vstack([kernel, fused.bias]).detach().numpy())
        return CnnFeatureExtractor(matrices, self.projection.weight.T.detach().numpy(), np.empty(0))


def sample_families(families: Trits, count: int, rng: np.random.Generator) -> Trits:
    """Return the codes of `count` random families, each mirrored at random in x and in y."""
    batch = []
    for codes in families[rng.choice(len(families), count, replace=False)]:
        grids = codes.reshape(-1, *GRID_SHAPE)
        for axis in 1, 2:
            if rng.random() < 0.5:  # mirroring swaps the sensors at φ and 90° − φ
                grids = np.flip(grids, axis)[..., [0, 3, 2, 1]] * np.array([1, -1, -1, -1], np.int8)
        batch.append(grids.reshape(codes.shape))
    return np.vstack(batch)


def compute_contrastive_loss(embeddings: torch.Tensor) -> torch.Tensor:
    """Return the supervised contrastive loss of consecutive groups of `FAMILY_COPY_COUNT`."""
    classes, identity = (
        torch.arange(len(embeddings)) // FAMILY_COPY_COUNT,
        torch.eye(len(embeddings)),
    )
    targets = ((classes[:, None] == classes).float() - identity) / (FAMILY_COPY_COUNT - 1)
    logits = embeddings @ embeddings.T / CONTRASTIVE_TEMPERATURE - 1e4 * identity
    return cross_entropy(logits, targets)


def pretrain_network(rng: np.random.Generator) -> CnnFeatureExtractor:
    families = np.stack([generate_family_codes(i) for i in range(PRETRAINING_FAMILY_COUNT)])
    network = Network(use_batch_norm=True)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, PRETRAINING_LEARNING_RATE, PRETRAINING_STEP_COUNT, pct_start=0.1
    )
    for _ in range(PRETRAINING_STEP_COUNT):
        codes = sample_families(families, PRETRAINING_BATCH_FAMILIES, rng)
        take_step(compute_contrastive_loss(network(codes)), schedule)
    return network.export_weights()


def fine_tune_network(
    pretrained: CnnFeatureExtractor, fonts: FontSamples, families: Trits, rng: np.random.Generator
) -> CnnFeatureExtractor:
    """Classify `fonts` by one learnt proxy per character, while still separating `families`."""
    network = Network(use_batch_norm=False)
    network.load_weights(pretrained)
    classes = torch.from_numpy(fonts.class_indices)
    printed = torch.from_numpy(compute_embeddings(pretrained, fonts.codes[fonts.is_printed]))
    sums = torch.zeros(classes.max() + 1, printed.shape[1])
    proxies = nn.Parameter(normalize(sums.index_add(0, classes[fonts.is_printed], printed)))
    parameters = list(network.parameters())
    rates = [TUNING_RELATIVE_LEARNING_RATE * tensor.std().item() for tensor in parameters]
    groups = [{"params": [tensor]} for tensor in (*parameters, proxies)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        torch.optim.Adam(groups), [*rates, PROXY_LEARNING_RATE], TUNING_STEP_COUNT, pct_start=0.1
    )
    for _ in range(TUNING_STEP_COUNT):
        indices = rng.integers(len(fonts.codes), size=TUNING_BATCH_FONT_SAMPLES)
        family_codes = sample_families(families, TUNING_BATCH_FAMILIES, rng)
        embeddings = network(np.vstack([fonts.codes[indices], family_codes]))
        logits = embeddings[: len(indices)] @ normalize(proxies).T / PROXY_TEMPERATURE
        family_loss = compute_contrastive_loss(embeddings[len(indices) :])
        take_step(
            cross_entropy(logits, classes[indices]) + FAMILY_LOSS_WEIGHT * family_loss, schedule
        )
    extractor = network.export_weights()
    expected = network(fonts.codes[:32]).detach()
    np.testing.assert_allclose(extractor.compute_features(fonts.codes[:32]), expected, atol=1e-4)
    return extractor


def take_step(loss: torch.Tensor, schedule: torch.optim.lr_scheduler.OneCycleLR) -> None:
    schedule.optimizer.zero_grad()
    loss.backward()
    schedule.optimizer.step()
    schedule.step()
    if schedule.last_epoch % 100 == 0:
        print(f"step {schedule.last_epoch:,}: loss {loss.item():.2f}", flush=True)


def compute_embeddings(extractor: CnnFeatureExtractor, codes: Trits) -> FloatArray:
    return np.vstack([extractor.compute_features(batch) for batch in np.array_split(codes, 100)])


def compute_principal_axes(extractor: CnnFeatureExtractor, codes: Trits) -> FloatArray:
    """Return the principal axes of the embeddings joined with the receptive-field features."""
    embeddings = compute_embeddings(extractor, codes)
    receptive_fields = compute_code_features(codes, CNN_ENCODING)
    joint = np.hstack([embeddings, RECEPTIVE_FIELD_WEIGHT * receptive_fields])
    axes = np.linalg.eigh(joint.T @ joint)[1][:, -PRINCIPAL_AXIS_COUNT:]
    axes[embeddings.shape[1] :] *= RECEPTIVE_FIELD_WEIGHT
    return axes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("font_directory", type=Path, help="contains the DejaVu and Noto fonts")
    parser.add_argument("--pretrained", type=Path, help="a weights file to use for stage one")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    fonts = generate_font_samples(args.font_directory)
    families = np.stack([generate_family_codes(i) for i in range(TUNING_FAMILY_COUNT)])
    pretrained = read_cnn_weights(args.pretrained) if args.pretrained else pretrain_network(rng)
    extractor = fine_tune_network(pretrained, fonts, families, rng)
    codes = np.vstack([fonts.codes[::11], *families[:, ::FAMILY_COPY_COUNT]])
    extractor = replace(extractor, principal_axes=compute_principal_axes(extractor, codes))
    arrays = *extractor.layer_weights, extractor.channel_projection, extractor.principal_axes
    np.savez_compressed(WEIGHTS_PATH, *(array.astype(np.float16) for array in arrays))


if __name__ == "__main__":
    main()
