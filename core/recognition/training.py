"""Training of a library's Chorus, and its update when glyphs are taught.

A large codebook has too many codes to make each a centre, but modules trained on a sample already
classify most of them with a wide margin. So centres are added in rounds by hard example mining:
first from the codebook, then from augmented views of the hardest glyphs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.code_features import FeatureExtractor
from contourmap.core.chorus.kernel_ridge import KernelRidgeSolver, compute_squared_distances
from contourmap.core.chorus.modules import OUTPUT_BATCH_SIZE, Chorus, encode_one_hot
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.recognition.codebook import Codebook
from contourmap.core.settings import FeatureStage

KERNEL_WIDTH_RATIO, POSITIVE_KERNEL_WIDTH_RATIO = 0.6, 0.25
"""2σ² over the mean squared distance between centres, for contrastive and positive-only modules."""
MIN_SPREAD_RATIO = 0.4
"""Lower bound of that mean, over the mean squared norm: a library may have only one shape."""
REGULARIZATION = 0.1

INITIAL_CENTER_COUNT = 3000
MAX_CENTER_COUNT = 18_000
MAX_WEIGHT_COUNT = 8_000_000
"""Centres times labels. With thousands of labels, only the initial centres fit."""

MAX_GROWTH_RATIO = 0.4
"""The most centres that a round adds, as a fraction of the existing ones."""
MIN_MARGIN = 0.75
"""A code is hard if its own module's response exceeds the next one's by less than this."""
CANDIDATES_PER_HARD_CODE = 5
"""Only the codes with the lowest margins are scored again in the next round."""

MAX_MINED_VIEW_COUNT = 14_000
MINED_VIEWS_PER_CENTER = 6
MINED_VIEWS_PER_GLYPH = 3
"""For each glyph beyond `INITIAL_CENTER_COUNT`. A smaller set gains nothing from mined views."""
DIVERSE_SET_RATIO = 0.25
"""If this fraction of the remaining codes became centres, the set is diverse, as the built-in
ones are. Further augmentation then raises the error rate."""

UPDATE_NEIGHBOR_COUNT = 1500
"""Existing centres whose weights may change when glyphs are taught."""
DUPLICATE_DISTANCE_RATIO = 1e-4
"""Squared distance, in kernel widths, below which a taught view overrides an existing centre."""


@dataclass(frozen=True, eq=False)
class TrainedChorus:
    chorus: Chorus
    codebook: Codebook
    center_indices: IntArray  # (n,): the index in `codebook` of each of the chorus's centres


def train_chorus(
    glyphs: GlyphSet,
    codebook: Codebook,
    extractor: FeatureExtractor,
    positive_only: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> TrainedChorus:
    """Train one module per label. The returned codebook includes any mined views."""
    label_count = len(codebook.labels)
    max_center_count = min(MAX_CENTER_COUNT, MAX_WEIGHT_COUNT // label_count)
    initial = codebook.sample_indices(
        max(INITIAL_CENTER_COUNT, min(max_center_count, 30 * label_count))
    )
    if positive_only:
        return _fit_centers(codebook, initial, extractor, positive_only, progress)
    features = _extract_features(codebook, initial, extractor, scale_progress(progress, 0, 0.05))
    solver = KernelRidgeSolver(KERNEL_WIDTH_RATIO * _measure_spread(features), REGULARIZATION)
    classes = codebook.class_indices[initial]
    weights = solver.extend_fit(
        features, encode_one_hot(classes, label_count), scale_progress(progress, 0.05, 0.1)
    )
    model = TrainedChorus(
        Chorus(features, classes, weights, solver.kernel_width), codebook, initial
    )
    remaining = np.setdiff1d(np.arange(len(codebook)), initial)
    # A quarter of the centres is reserved for augmented views.
    model = _mine_hard_codes(
        model,
        solver,
        extractor,
        remaining,
        max_center_count * 3 // 4,
        scale_progress(progress, 0.1, 0.45),
    )
    center_count = len(model.center_indices)
    view_count = min(
        MAX_MINED_VIEW_COUNT, MINED_VIEWS_PER_GLYPH * (len(glyphs) - INITIAL_CENTER_COUNT)
    )
    if (
        view_count <= 0
        or center_count - len(initial) > DIVERSE_SET_RATIO * len(remaining)
        or center_count >= max_center_count
        or not codebook.encoding.framing.allows_augmentation
    ):
        return model

    # The centres with the largest weights are the hardest.
    hardest = model.center_indices[np.argsort(-np.abs(model.chorus.weights).max(axis=1))]
    sources = np.sort(np.repeat(hardest, MINED_VIEWS_PER_CENTER)[:view_count])
    views = codebook.encode_new_views(glyphs, sources, scale_progress(progress, 0.45, 0.65))
    merged, old_indices, view_indices = codebook.merge_with(views)
    model = _mine_hard_codes(
        TrainedChorus(model.chorus, merged, old_indices[model.center_indices]),
        solver,
        extractor,
        view_indices,
        max_center_count,
        scale_progress(progress, 0.65, 1),
    )
    retained = np.union1d(old_indices, model.center_indices)
    return TrainedChorus(
        model.chorus, merged.select_codes(retained), np.searchsorted(retained, model.center_indices)
    )


def update_chorus(
    model: TrainedChorus,
    new_indices: IntArray,
    extractor: FeatureExtractor,
    positive_only: bool = False,
) -> TrainedChorus:
    """Add the codes `new_indices` as centres, and adjust only the weights near them.

    `model.codebook` already holds the new codes, and `model.center_indices` refers to it. The
    columns of `model.chorus.weights` are those of the labels that had a centre before.
    """
    chorus, codebook, old_count = model.chorus, model.codebook, len(model.center_indices)
    center_indices = np.concatenate([model.center_indices, new_indices])
    if positive_only or old_count <= UPDATE_NEIGHBOR_COUNT:
        return _fit_centers(codebook, center_indices, extractor, positive_only)
    classes, label_count = codebook.class_indices[center_indices], len(codebook.labels)
    weights = np.zeros((len(center_indices), label_count), np.float32)
    weights[:old_count, np.unique(classes[:old_count])] = chorus.weights
    new_features = extractor.extract_features(codebook.codes[new_indices])
    updated = Chorus(
        np.vstack([chorus.centers, new_features]), classes, weights, chorus.kernel_width
    )
    # The correction equals the residual at the new codes, and 0 at the nearest existing centres
    # and at an even sample of the others.
    distances = compute_squared_distances(new_features, chorus.centers).min(axis=0)
    even_sample = np.linspace(0, old_count - 1, UPDATE_NEIGHBOR_COUNT // 3).astype(int)
    anchors = np.union1d(np.argsort(distances)[:UPDATE_NEIGHBOR_COUNT], even_sample)
    anchors = anchors[distances[anchors] > DUPLICATE_DISTANCE_RATIO * chorus.kernel_width]
    local = np.concatenate([anchors, np.arange(old_count, len(center_indices))])
    residuals = np.zeros((len(local), label_count), np.float32)
    residuals[len(anchors) :] = encode_one_hot(classes[old_count:], label_count)
    residuals[len(anchors) :] -= updated.compute_outputs(new_features)
    solver = KernelRidgeSolver(chorus.kernel_width, REGULARIZATION)
    weights[local] += solver.extend_fit(updated.centers[local], residuals)
    return TrainedChorus(updated, codebook, center_indices)


def _fit_centers(
    codebook: Codebook,
    center_indices: IntArray,
    extractor: FeatureExtractor,
    positive_only: bool,
    progress: ProgressCallback = ignore_progress,
) -> TrainedChorus:
    features = _extract_features(
        codebook, center_indices, extractor, scale_progress(progress, 0, 0.5)
    )
    width_ratio = POSITIVE_KERNEL_WIDTH_RATIO if positive_only else KERNEL_WIDTH_RATIO
    chorus = Chorus.fit(
        features,
        codebook.class_indices[center_indices],
        kernel_width=width_ratio * _measure_spread(features),
        regularization=REGULARIZATION,
        positive_only=positive_only,
        progress=scale_progress(progress, 0.5, 1),
    )
    return TrainedChorus(chorus, codebook, center_indices)


def _measure_spread(features: FloatArray) -> float:
    """Return the mean squared distance between two of `features`, with a lower bound."""
    mean_squared_norm = float(np.vecdot(features, features).mean())
    return max(2 * float(features.var(axis=0).sum()), MIN_SPREAD_RATIO * mean_squared_norm) or 1.0


def _mine_hard_codes(
    model: TrainedChorus,
    solver: KernelRidgeSolver,
    extractor: FeatureExtractor,
    candidates: IntArray,
    max_center_count: int,
    progress: ProgressCallback,
) -> TrainedChorus:
    """Make centres of the `candidates` with the lowest margins, until few are hard.

    `solver` holds the factorisation for the model's centres, and is extended.
    """
    chorus, codebook, center_indices = model.chorus, model.codebook, model.center_indices
    if len(center_indices) >= max_center_count or not len(candidates):
        return model
    completed = 0.2
    get_features = _create_feature_lookup(
        codebook, candidates, extractor, scale_progress(progress, 0, completed)
    )
    while (capacity := max_center_count - len(center_indices)) > 0:
        # The number of rounds is unknown, so each reports a fraction of the remaining progress.
        round_progress = scale_progress(
            progress, completed, completed := completed + (1 - completed) * 0.4
        )
        margins = _compute_margins(
            chorus, codebook, get_features, candidates, scale_progress(round_progress, 0, 0.4)
        )
        hard_count = int((margins < MIN_MARGIN).sum())
        if hard_count <= len(center_indices) // 50:
            break
        count = min(capacity, hard_count, int(MAX_GROWTH_RATIO * len(center_indices)) + 1)
        shortlist = candidates[np.argsort(margins)[: CANDIDATES_PER_HARD_CODE * hard_count]]
        added, candidates = np.split(shortlist, [count])
        center_indices = np.concatenate([center_indices, added])
        centers = np.vstack([chorus.centers, get_features(added)])
        targets = encode_one_hot(codebook.class_indices[added], len(codebook.labels))
        chorus = replace(
            chorus,
            centers=centers,
            center_classes=codebook.class_indices[center_indices],
            weights=solver.extend_fit(centers, targets, scale_progress(round_progress, 0.4, 1)),
        )
    return TrainedChorus(chorus, codebook, center_indices)


def _extract_features(
    codebook: Codebook, indices: IntArray, extractor: FeatureExtractor, progress: ProgressCallback
) -> FloatArray:
    batches = []
    for start in range(0, len(indices), OUTPUT_BATCH_SIZE):
        progress(start / len(indices))
        codes = codebook.codes[indices[start : start + OUTPUT_BATCH_SIZE]]
        batches.append(extractor.extract_features(codes))
    return np.vstack(batches)


def _create_feature_lookup(
    codebook: Codebook, indices: IntArray, extractor: FeatureExtractor, progress: ProgressCallback
) -> Callable[[IntArray], FloatArray]:
    """Return a function from any of the sorted `indices` to their features.

    The network's features are slow to compute, so they are stored.
    """
    if extractor.stage is not FeatureStage.NETWORK:
        return lambda subset: extractor.extract_features(codebook.codes[subset])
    features = _extract_features(codebook, indices, extractor, progress)
    return lambda subset: features[np.searchsorted(indices, subset)]


def _compute_margins(
    chorus: Chorus,
    codebook: Codebook,
    get_features: Callable[[IntArray], FloatArray],
    indices: IntArray,
    progress: ProgressCallback,
) -> FloatArray:
    """Return each code's own response minus the strongest other response."""
    margins = np.empty(len(indices))
    for start in range(0, len(indices), OUTPUT_BATCH_SIZE):
        progress(start / len(indices))
        batch = indices[start : start + OUTPUT_BATCH_SIZE]
        responses = chorus.compute_responses(get_features(batch))
        own_cells = np.arange(len(batch)), codebook.class_indices[batch]
        own_responses, responses[own_cells] = responses[own_cells], 0
        margins[start : start + len(batch)] = own_responses - responses.max(axis=1)
    return margins
