"""The strength of each perturbation at which each method stops recognising a glyph.

The references are the unperturbed glyph and a normal glyph of each other label, so every method is
correct at strength 0.
"""

from dataclasses import dataclass

import numpy as np

from contourmap.core.analysis.baselines import Baselines, MatchingMethod
from contourmap.core.arrays import Ink
from contourmap.core.glyphs.perturbations import Perturbation, perturb_glyph
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer

STRENGTH_STEP_COUNT = 10
"""Strengths go from 0 to 1 in this many steps."""

MAX_DISTRACTORS = 60

CLASSIFIER_NAMES = (*MatchingMethod, "library")
"""The three matching methods, and the full recognizer."""


@dataclass(frozen=True, eq=False)
class RobustnessTrial:
    ink: Ink
    predicted_labels: tuple[str | None, ...]  # one for each reader; None if no ink is left


@dataclass(frozen=True, eq=False)
class RobustnessResult:
    label: str
    classifier_names: tuple[str, ...]
    trials: dict[Perturbation, list[RobustnessTrial]]  # STEPS + 1 of each

    def get_correct_flags(self, perturbation: Perturbation, classifier_index: int) -> list[bool]:
        return [
            trial.predicted_labels[classifier_index] == self.label
            for trial in self.trials[perturbation]
        ]


def measure_robustness(
    ink: Ink,
    label: str | None,
    recognizer: Recognizer,
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> RobustnessResult:
    """Classify perturbations of the non-blank `ink`. Without a `label`, the prediction is used.

    If the library lacks the label, the recognizer is omitted, and so is the label that it predicts,
    since normalisation may make the two identical (o and O).
    """
    library_label = (
        label if label in recognizer.labels else classify_glyphs([ink], recognizer).labels[0]
    )
    label = label or library_label or ""
    classifier_names = CLASSIFIER_NAMES if label == library_label else CLASSIFIER_NAMES[:-1]
    others = [
        class_index for class_index, item in enumerate(recognizer.labels) if item != library_label
    ]
    others = others[:: max(1, -(-len(others) // MAX_DISTRACTORS))]
    labels = [label, *(recognizer.labels[class_index] for class_index in others)]
    normal = [
        recognizer.render_view(int(recognizer.codebook.class_starts[class_index]))
        for class_index in others
    ]
    baselines = Baselines([ink, *normal], recognizer.settings.encoding)
    trials = {}
    for index, perturbation in enumerate(Perturbation):
        progress(index / len(Perturbation))
        inks = [
            perturb_glyph(
                ink, perturbation, step / STRENGTH_STEP_COUNT, np.random.default_rng(seed)
            )
            for step in range(STRENGTH_STEP_COUNT + 1)
        ]
        tables = baselines.compute_distances(inks)
        predictions: list[list[str | None]] = [
            [labels[n] for n in tables[method].argmin(axis=1)] for method in MatchingMethod
        ]
        if classifier_names == CLASSIFIER_NAMES:
            predictions.append(classify_glyphs(inks, recognizer).labels)
        trials[perturbation] = [
            RobustnessTrial(
                item, tuple(predicted) if item.any() else (None,) * len(classifier_names)
            )
            for item, *predicted in zip(inks, *predictions, strict=True)
        ]
    return RobustnessResult(label, classifier_names, trials)
