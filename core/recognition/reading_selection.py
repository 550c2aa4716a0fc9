"""Selection of a reading for each glyph: the highest sum of module response and evidence wins."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink, Mask
from contourmap.core.preprocessing.figure_masks import MAX_BLOCK_ASYMMETRY, MIN_BLOCK_FILL_RATIO
from contourmap.core.preprocessing.modes import (
    CandidateMask,
    PreprocessingMode,
    iter_candidate_masks,
)

ScoreFunction = Callable[[Ink], tuple[Array, FloatArray]]
"""Maps a stack of n glyphs to their codes (n, ...) and the outputs of k modules (n, k).

The codes are only passed through, so any descriptor can use the same readings as the trits.
"""

SUFFICIENT_RESPONSE = 0.75
"""No other reading is tried for a glyph with at least this response as drawn."""

MIN_CANDIDATE_SCORE = 0.7
"""The least sum of response and evidence for a figure to replace the glyph as drawn.

Without it, a drawing that resembles no label would take whichever filter scores least badly.
"""

MAX_EXPECTED_RESPONSE = 1.0
"""A candidate that would need a higher response to win is not encoded."""

USER_LIBRARY_MARGIN = 0.2
"""The bonus of the glyph as drawn in a user's library, where small components may be meaningful."""


@dataclass(frozen=True, eq=False)
class SelectedCandidates:
    """The selected reading of each of n glyphs, and the score function's result for it."""

    candidates: list[CandidateMask | None]  # None for a glyph as drawn
    codes: Array  # (n, ...)
    outputs: FloatArray  # (n, k)


def select_candidates(
    inks: Ink,
    score_images: ScoreFunction,
    mode: PreprocessingMode | None = None,
    is_builtin: bool = True,
) -> SelectedCandidates:
    """Select a reading for each glyph of the stack `inks` (n, h, w).

    A `mode` forces that reading. `is_builtin` states that no stored glyph is decorated.
    """
    codes, outputs = score_images(inks)
    best_scores = outputs.max(axis=1) if mode is None else np.full(len(inks), -np.inf)
    best_scores = best_scores + (0 if is_builtin else USER_LIBRARY_MARGIN)
    if mode is None:
        best_scores = np.maximum(best_scores, MIN_CANDIDATE_SCORE)
    is_uncertain = best_scores < SUFFICIENT_RESPONSE
    is_uncertain[~is_uncertain] = _may_have_cutout(inks[~is_uncertain])
    trials = [
        (index, candidate)
        for index in np.flatnonzero(is_uncertain)
        for candidate in iter_candidate_masks(
            inks[index], mode, best_scores[index] - MAX_EXPECTED_RESPONSE
        )
    ]
    selected: list[CandidateMask | None] = [None] * len(inks)
    if trials:
        results = score_images(np.stack([candidate.ink for _, candidate in trials]))
        for (index, candidate), code, output in zip(trials, *results, strict=True):
            if (score := output.max() + candidate.evidence) > best_scores[index]:
                best_scores[index] = score
                selected[index], codes[index], outputs[index] = candidate, code, output
    return SelectedCandidates(selected, codes, outputs)


def _may_have_cutout(inks: Ink) -> Mask:
    """Return which glyphs are dense, symmetric and hollow. The modules classify a disc as an O.

    This vectorised test admits what `extract_cutout` may accept, and few plain glyphs.
    """
    masks = inks > inks.max(axis=(1, 2), keepdims=True) // 2
    has_ink = masks.any(axis=2)
    starts, stops = masks.argmax(axis=2), masks.shape[2] - masks[..., ::-1].argmax(axis=2)
    left = np.where(has_ink, starts, masks.shape[2]).min(axis=1, keepdims=True)
    right = np.where(has_ink, stops, 0).max(axis=1, keepdims=True)
    box_areas = has_ink.sum(axis=1) * (right - left)[:, 0]
    areas = np.count_nonzero(masks, axis=(1, 2))
    asymmetric_areas = np.sum(np.abs((starts - left) - (right - stops)), axis=1, where=has_ink)
    return np.asarray(
        (areas > MIN_BLOCK_FILL_RATIO * box_areas)
        & (areas < np.sum(stops - starts, axis=1, where=has_ink))
        & (asymmetric_areas < 2 * MAX_BLOCK_ASYMMETRY * box_areas)
    )
