"""Error rates and confusions of a recognizer on a labelled set, and filters over its
predictions.
"""

from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import Array, FloatArray, IntArray, Mask
from contourmap.core.errors import InputError
from contourmap.core.glyphs.builtin_sets import BUILTIN_SET_SOURCES, load_builtin_skeletons
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer


@dataclass(frozen=True, eq=False)
class Evaluation:
    true_labels: list[str]
    predictions: Predictions
    unknown_labels: list[str]
    """The set's labels that the library lacks. Their glyphs can only be misread."""

    @cached_property
    def error_indices(self) -> IntArray:
        """The indices of the misclassified glyphs, which include blank ones."""
        pairs = zip(self.true_labels, self.predictions.labels, strict=True)
        return np.flatnonzero([truth != label for truth, label in pairs])

    @property
    def error_rate(self) -> float:
        return len(self.error_indices) / len(self.true_labels)

    def list_confusions(self) -> list[tuple[str, str | None, int]]:
        """Return (true label, predicted label, count) for each kind of error, most
        frequent first.
        """
        counts = Counter(
            (self.true_labels[n], self.predictions.labels[n]) for n in self.error_indices
        )
        return [(truth, label, count) for (truth, label), count in counts.most_common()]


def evaluate_recognizer(
    glyphs: GlyphSet, recognizer: Recognizer, progress: ProgressCallback = ignore_progress
) -> Evaluation:
    if not glyphs.labels:
        raise InputError(f"{glyphs.name}: it has no labels to check against; use `read` instead")
    unknown = sorted(set(glyphs.labels) - set(recognizer.labels))
    return Evaluation(
        list(glyphs.labels), classify_glyphs(glyphs.inks, recognizer, progress=progress), unknown
    )


NO_CLASS = -1
"""The class index for no prediction, or for a label that the library lacks."""


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """The predictions for a collection, filled in batches.

    Arrays are (n,), with the library's classes.
    """

    recognizer: Recognizer
    true_classes: IntArray
    is_classified: Mask
    predicted_classes: IntArray
    familiar: Mask
    familiarity: FloatArray  # NaN until it is known

    @classmethod
    def create_empty(cls, collection: GlyphCollection, recognizer: Recognizer) -> PredictionTable:
        class_by_label = {label: index for index, label in enumerate(recognizer.labels)}
        truths = np.array([class_by_label.get(label, NO_CLASS) for label in collection.labels], int)
        all_false, blank = np.zeros(len(collection), bool), np.full(len(collection), NO_CLASS)
        return cls(
            recognizer,
            truths[collection.class_indices],
            all_false,
            blank,
            all_false,
            blank * np.nan,
        )

    def add_predictions(self, indices: IntArray, predictions: Predictions) -> PredictionTable:
        class_by_label = {label: index for index, label in enumerate(self.recognizer.labels)}
        is_classified, classes = self.is_classified.copy(), self.predicted_classes.copy()
        familiar, familiarity = self.familiar.copy(), self.familiarity.copy()
        classes[indices] = [
            NO_CLASS if label is None else class_by_label[label] for label in predictions.labels
        ]
        is_classified[indices], familiar[indices] = True, predictions.familiar
        familiarity[indices] = predictions.familiarity
        return replace(
            self,
            is_classified=is_classified,
            predicted_classes=classes,
            familiar=familiar,
            familiarity=familiarity,
        )

    def get_predicted_label(self, index: int) -> str | None:
        class_index = int(self.predicted_classes[index])
        return None if class_index == NO_CLASS else self.recognizer.labels[class_index]

    @property
    def is_scored(self) -> Mask:
        """Those that are read, and whose own label the library could have given."""
        checked: Mask = self.is_classified & (self.true_classes != NO_CLASS)
        return checked

    @property
    def is_misclassified(self) -> Mask:
        misread: Mask = self.is_scored & (self.predicted_classes != self.true_classes)
        return misread

    def compute_confusion_matrix(self, max_size: int) -> ConfusionMatrix:
        """Return the confusion matrix, limited to the `max_size` most confused rows and columns."""
        counted = self.is_scored & (self.predicted_classes != NO_CLASS)
        truths, predicted_classes = self.true_classes[counted], self.predicted_classes[counted]
        size = len(self.recognizer.labels)
        cells, cell_counts = np.unique(truths * size + predicted_classes, return_counts=True)
        true, predicted = np.divmod(cells, size)
        worst_first = np.lexsort((-cell_counts, true == predicted))
        rows, columns = (
            sorted(list(dict.fromkeys(side[worst_first].tolist()))[:max_size])
            for side in (true, predicted)
        )
        displayed = np.isin(true, rows) & np.isin(predicted, columns)
        counts = np.zeros((len(rows), len(columns)), int)
        positions = (
            np.searchsorted(rows, true[displayed]),
            np.searchsorted(columns, predicted[displayed]),
        )
        counts[positions] = cell_counts[displayed]
        return ConfusionMatrix(self.recognizer.labels, rows, columns, counts, bool(displayed.all()))


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    labels: tuple[str, ...]
    row_classes: list[int]  # true labels, by number
    column_classes: list[int]  # verdicts
    counts: IntArray
    is_complete: bool


def choose_builtin_library(collection: GlyphCollection, default_name: str) -> str:
    """Return the smallest built-in library with the most of these labels, or else
    `default_name`.
    """

    def count_known_labels(name: str) -> int:
        labels = {
            item.label
            for source in BUILTIN_SET_SOURCES[name]
            for item in load_builtin_skeletons(source)
        }
        return len(labels.intersection(collection.labels))

    best = max(BUILTIN_LIBRARY_NAMES, key=count_known_labels)
    return best if count_known_labels(best) else default_name


class GlyphFilter(StrEnum):
    ALL = "All"
    MISCLASSIFIED = "Misread"
    UNFAMILIAR = "Unfamiliar"


class GlyphOrder(StrEnum):
    ORIGINAL = "In the set's order"
    FAMILIARITY = "Most unusual"
    """To the library: the least familiar first."""
    OUTLIER_SCORE = "Oddest of its label"
    """Within the set itself, whatever the library."""
    DISTANCE_TO_GLYPH = "Most like this one"
    DISTANCE_TO_DRAWING = "Most like my drawing"


@dataclass(frozen=True)
class ConfusionCell:
    """A cell of the confusion matrix, by the library's class indices."""

    true_class: int
    predicted_class: int


def filter_and_sort_glyphs(
    indices: IntArray,
    glyph_filter: GlyphFilter | ConfusionCell,
    predictions: PredictionTable | None,
    keys: Array | None,
) -> IntArray:
    """Return the `indices` that pass `glyph_filter`, by ascending `keys` (n,), with NaN last."""
    if glyph_filter is not GlyphFilter.ALL:
        if predictions is None:
            return indices[:0]
        if isinstance(glyph_filter, ConfusionCell):
            passes = (predictions.true_classes == glyph_filter.true_class) & (
                predictions.predicted_classes == glyph_filter.predicted_class
            )
        else:
            passes = (
                predictions.is_misclassified
                if glyph_filter is GlyphFilter.MISCLASSIFIED
                else predictions.is_classified & ~predictions.familiar
            )
        indices = indices[passes[indices]]
    return indices if keys is None else indices[np.argsort(keys[indices], kind="stable")]
