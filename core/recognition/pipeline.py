"""Classification of glyphs: `classify_glyphs` for many, `analyze_glyph` for one in detail."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from contourmap.core.arrays import FloatArray, Ink, IntArray, Mask, Trits
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.encoder import EncodedGlyph, encode_stack_with_stages, get_encoder
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, iter_stacks
from contourmap.core.preprocessing.modes import (
    PreprocessingMode,
)
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.familiarity import (
    CONFIDENT_RESPONSE,
    FAMILIARITY_THRESHOLD,
)
from contourmap.core.recognition.reading_selection import SelectedCandidates, select_candidates
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.settings import Framing, Recognition

BATCH_SIZE = 128
"""The number of glyphs that are classified between two progress reports."""

MAX_SPECK_SIZE_PX = 4
"""Ink no larger than this is never familiar, because it resembles a 0 when enlarged."""

MIN_FAMILIARITY_GAIN, MIN_CONFIDENT_FAMILIARITY_GAIN = 0.15, 0.35
"""The gain for which another library is suggested: by default, and over a confident prediction.

The second exceeds what a typical 0 gains as an O, or a 5 as an S.
"""


@dataclass(frozen=True, eq=False)
class Predictions:
    """The predictions for n glyphs, among a library's k labels."""

    labels: list[str | None]  # None for a blank
    familiar: Mask  # (n,)
    familiarity: FloatArray  # (n,): from 0 to 1; a stored glyph has 1
    readings: list[PreprocessingMode]
    codes: Trits  # (n, length), of the selected reading
    scores: FloatArray  # (n, k), of the classifier; the highest gives the label
    responses: FloatArray  # (n, k), of the modules
    inks: InkSequence = field(default=(), repr=False)  # the classified glyphs, for display

    def _get_captioned_glyphs(self) -> GlyphSet:
        captions = [
            "blank" if label is None else label if is_familiar else f"{label}?"
            for label, is_familiar in zip(self.labels, self.familiar, strict=True)
        ]
        return GlyphSet("predictions", self.inks, captions)

    def _repr_png_(self) -> bytes:
        return self._get_captioned_glyphs()._repr_png_()

    def _repr_html_(self) -> str:
        return self._get_captioned_glyphs()._repr_html_()


def classify_glyphs(
    inks: InkSequence,
    recognizer: Recognizer,
    mode: PreprocessingMode | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Predictions:
    """Classify `inks`. A `mode` forces that reading; by default the best one is selected."""
    encoder, mode = get_encoder(recognizer.settings.encoding), _resolve_mode(mode, recognizer)

    def score_images(stack: Ink) -> tuple[Trits, FloatArray]:
        codes = encoder.encode_glyphs(stack)
        return codes, recognizer.compute_outputs(codes)

    count, class_count = len(inks), len(recognizer.labels)
    predictions = Predictions(
        labels=[None] * count,
        familiar=np.empty(count, bool),
        familiarity=np.empty(count, np.float32),
        readings=[PreprocessingMode.AS_DRAWN] * count,
        codes=np.empty((count, encoder.sensors.preferred_orientations.size), np.int8),
        scores=np.empty((count, class_count), np.float32),
        responses=np.empty((count, class_count), np.float32),
        inks=inks,
    )
    completed_count = 0
    for indices, stack in iter_stacks(inks):
        for start in range(0, len(stack), BATCH_SIZE):
            batch, batch_indices = (
                stack[start : start + BATCH_SIZE],
                indices[start : start + BATCH_SIZE],
            )
            partial_result = _build_predictions(
                batch,
                select_candidates(batch, score_images, mode, recognizer.glyphs.is_builtin),
                recognizer,
                mode,
            )
            predictions.familiar[batch_indices], predictions.familiarity[batch_indices] = (
                partial_result.familiar,
                partial_result.familiarity,
            )
            predictions.codes[batch_indices], predictions.scores[batch_indices] = (
                partial_result.codes,
                partial_result.scores,
            )
            predictions.responses[batch_indices] = partial_result.responses
            for index, label, reading in zip(
                batch_indices, partial_result.labels, partial_result.readings, strict=True
            ):
                predictions.labels[index], predictions.readings[index] = label, reading
            completed_count += len(batch)
            progress(completed_count / count)
    return predictions


def _resolve_mode(
    mode: PreprocessingMode | None, recognizer: Recognizer
) -> PreprocessingMode | None:
    """Readings discard size and position, so framings that preserve those allow none."""
    if recognizer.settings.encoding.framing in (Framing.NONE, Framing.SHARED):
        return PreprocessingMode.AS_DRAWN
    return mode or (None if recognizer.settings.readings else PreprocessingMode.AS_DRAWN)


def _build_predictions(
    inks: Ink,
    selection: SelectedCandidates,
    recognizer: Recognizer,
    forced_mode: PreprocessingMode | None,
) -> Predictions:
    """Return the predictions for the `selection` of readings."""
    uses_modules = recognizer.settings.recognition is Recognition.CHORUS
    scores = (
        selection.outputs
        if uses_modules
        else recognizer.compute_scores(PackedCodes.from_codes(selection.codes))
    )
    responses = np.maximum(selection.outputs, 0)
    extent = np.maximum(inks.any(axis=1).sum(axis=1), inks.any(axis=2).sum(axis=1))
    is_enlarged = recognizer.settings.encoding.framing in (Framing.FULL, Framing.KEEP_SLANT)
    as_drawn = np.array([candidate is None for candidate in selection.candidates])
    familiarity = recognizer.compute_familiarity(selection.codes, selection.outputs, as_drawn)
    familiarity *= extent > MAX_SPECK_SIZE_PX * is_enlarged
    winners = scores.argmax(axis=1)
    labels = [
        recognizer.labels[n] if size else None for n, size in zip(winners, extent, strict=True)
    ]
    readings = [
        candidate.mode if candidate else forced_mode or PreprocessingMode.AS_DRAWN
        for candidate in selection.candidates
    ]
    familiar = familiarity >= FAMILIARITY_THRESHOLD
    return Predictions(labels, familiar, familiarity, readings, selection.codes, scores, responses)


@dataclass(frozen=True, eq=False)
class GlyphAnalysis:
    """The intermediate results of one prediction. Arrays of k follow `recognizer.labels`."""

    recognizer: Recognizer
    glyph: EncodedGlyph
    mode: PreprocessingMode
    label: str | None
    familiar: bool
    familiarity: float
    scores: FloatArray  # (k,)
    responses: FloatArray  # (k,)
    distances: IntArray  # (k,): to the nearest code of each label
    nearest_indices: IntArray  # (k,): those codes' indices in the codebook
    map_point: FloatArray  # (2,): on the map

    @property
    def ranking(self) -> IntArray:
        """The class indices by descending score."""
        return np.argsort(-self.scores, kind="stable")


def analyze_glyph(
    ink: Ink, recognizer: Recognizer, mode: PreprocessingMode | None = None
) -> GlyphAnalysis:
    """Classify one glyph. The result's `glyph` holds the selected reading's mask and code."""
    mode = _resolve_mode(mode, recognizer)
    encoded_glyphs: list[EncodedGlyph] = []

    def score_images(stack: Ink) -> tuple[IntArray, FloatArray]:
        """Record the encoding stages, and return their indices instead of the codes."""
        encoded_glyphs.extend(
            glyphs := encode_stack_with_stages(stack, recognizer.settings.encoding)
        )
        outputs = recognizer.compute_outputs(np.stack([glyph.code for glyph in glyphs]))
        return np.arange(len(encoded_glyphs) - len(stack), len(encoded_glyphs)), outputs

    selection = select_candidates(ink[None], score_images, mode, recognizer.glyphs.is_builtin)
    candidate, glyph = selection.candidates[0], encoded_glyphs[selection.codes[0]]
    if candidate:
        aligned_ink = candidate.normalized.map_to_image(candidate.mask, ink.shape)
        glyph = replace(glyph, ink=aligned_ink, matrix=candidate.normalized.matrix @ glyph.matrix)
    predictions = _build_predictions(
        ink[None], replace(selection, codes=glyph.code[None]), recognizer, mode
    )
    row = PackedCodes.from_codes(predictions.codes).compute_l1_distances(recognizer.codebook.codes)[
        0
    ]
    nearest = recognizer.codebook.find_nearest_per_class(row)
    return GlyphAnalysis(
        recognizer=recognizer,
        glyph=glyph,
        mode=predictions.readings[0],
        label=predictions.labels[0],
        familiar=bool(predictions.familiar[0]),
        familiarity=float(predictions.familiarity[0]),
        scores=predictions.scores[0],
        responses=predictions.responses[0],
        distances=row[nearest],
        nearest_indices=nearest,
        map_point=recognizer.chorus_map.transform(predictions.responses)[0],
    )


def find_better_recognizer(
    ink: Ink, analysis: GlyphAnalysis, others: Iterable[Recognizer]
) -> GlyphAnalysis | None:
    """Return the analysis by the one of `others` that finds `ink` clearly more familiar, if any."""
    if analysis.label is None:
        return None
    best = max(
        (analyze_glyph(ink, other) for other in others), key=lambda a: a.familiarity, default=None
    )
    if best is None or not best.familiar or best.label in analysis.recognizer.labels:
        return None
    margin = (
        MIN_CONFIDENT_FAMILIARITY_GAIN
        if analysis.familiar and analysis.responses.max() >= CONFIDENT_RESPONSE
        else MIN_FAMILIARITY_GAIN
    )
    return best if best.familiarity >= analysis.familiarity + margin else None
