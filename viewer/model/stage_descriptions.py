"""The text of each stage: its name, its definition, and its arithmetic with the current numbers."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from contourmap.core.chorus.receptive_fields import FIELD_GRID_SIZE
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import (
    compute_cropped_ink,
    compute_sensor_responses,
    inspect,
)
from contourmap.core.contour.sensors import format_code_unicode
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.familiarity import FAMILIARITY_THRESHOLD
from contourmap.core.settings import FeatureStage, Framing, Model
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.model.sample_grid import get_regular_grid_shape
from contourmap.viewer.model.setting_labels import FRAMING_LABELS, MODEL_LABELS
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.stages import Stage

LISTED_TERM_COUNT = 5
"""The number of a module's terms that are shown individually."""

FEATURE_STAGE_NAMES = {
    FeatureStage.TRITS: "trits",
    FeatureStage.RECEPTIVE_FIELDS: "recept. fields",
    FeatureStage.NETWORK: "network",
}


class StageLabel(NamedTuple):
    title: str
    definition: str


STAGE_LABELS = {
    Stage.NORMALIZED: StageLabel("Normalised", "The glyph, resampled into a standard frame."),
    Stage.FIELD: StageLabel(
        "Field", "The contour field gives every point an orientation, shown as a hue."
    ),
    Stage.SAMPLES: StageLabel(
        "Samples", "The field is measured at a fixed set of points, and the rest is discarded."
    ),
    Stage.TRITS: StageLabel(
        "Trits", "Each sensor of a sample gives one trit: +, 0 or −. They form its codeword."
    ),
    Stage.DISTANCE: StageLabel(
        "Distance", "The L1 distance adds up how much each trit differs from a stored code's."
    ),
    Stage.FEATURES: StageLabel(
        "Features", "The numbers that the modules compare. They are computed from the trits alone."
    ),
    Stage.RESPONSES: StageLabel(
        "Responses", "Each label has a module, which responds to similarity to its stored views."
    ),
}


def format_degrees(radians: float, period: int = 360) -> str:
    return f"{round(math.degrees(radians)) % period}°"


def format_polar(vector: complex) -> str:
    length = f"{abs(vector):.2f}"
    return f"{length} ∠ {format_degrees(cmath.phase(vector))}" if float(length) else length


def format_signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def format_sample_name(glyph: EncodedGlyph, sample_index: int) -> str:
    if grid_shape := get_regular_grid_shape(glyph.sensors):
        row, column = divmod(sample_index, grid_shape[1])
        return f"Row {row + 1}, column {column + 1}"
    return f"Sensor {sample_index + 1}"


def format_stored_name(snapshot: Snapshot) -> str:
    """Name the compared glyph, which is a stored one or a deformed view of one."""
    if not (comparison := snapshot.comparison):
        return "Stored"
    return f"{'Deformed' if comparison.is_augmented else 'Stored'} {comparison.label}"


def format_stage_value(stage: Stage, snapshot: Snapshot, glyph: EncodedGlyph) -> str:
    """Return the short text under the stage's thumbnail."""
    encoding, comparison = glyph.sensors.encoding, snapshot.comparison
    match stage:
        case Stage.NORMALIZED:
            return "{} × {} px".format(*glyph.pixels.shape)
        case Stage.FIELD:
            return "orientation" if encoding.model.is_oriented else "intensity"
        case Stage.SAMPLES:
            grid_shape = get_regular_grid_shape(glyph.sensors)
            return "{} × {}".format(*grid_shape) if grid_shape else f"{len(glyph.codewords):,}"
        case Stage.TRITS:
            return f"{len(glyph.code):,}"
        case Stage.DISTANCE if comparison:
            return f"{comparison.sample_distances.sum()} to {quote_label(comparison.label)}"
        case Stage.FEATURES if snapshot.analysis:
            return FEATURE_STAGE_NAMES[snapshot.analysis.recognizer.feature_stage]
        case Stage.RESPONSES if comparison and snapshot.analysis:
            response = snapshot.analysis.responses[comparison.class_index]
            return f"{response:.2f} for {quote_label(comparison.label)}"
    return ""


def describe_sample(snapshot: Snapshot, glyph: EncodedGlyph, sample_index: int) -> str:
    """Describe one sample in a line: its field, its codeword, and its part of the distance."""
    text = (
        f"{format_sample_name(glyph, sample_index)}: {_format_measurement(glyph, sample_index)}"
        f" → {format_code_unicode(glyph.codewords[sample_index])}"
    )
    if comparison := snapshot.comparison:
        stored = format_code_unicode(comparison.codewords[sample_index])
        text += f"; stored {stored}; adds {comparison.sample_distances[sample_index]}"
    return text


def describe_stage(
    stage: Stage, snapshot: Snapshot, glyph: EncodedGlyph, sample_index: int
) -> list[str]:
    """Return the stage's arithmetic, one step per item, for the sample at `sample_index`."""
    match stage:
        case Stage.NORMALIZED:
            return _describe_normalization(snapshot, glyph)
        case Stage.FIELD:
            return _describe_field(glyph, sample_index)
        case Stage.SAMPLES:
            return _describe_sampling(glyph, sample_index)
        case Stage.TRITS:
            return _describe_quantization(glyph, sample_index)
        case Stage.DISTANCE:
            return _describe_distance(snapshot, glyph)
        case Stage.FEATURES:
            return _describe_features(snapshot, glyph)
        case Stage.RESPONSES:
            return _describe_response(snapshot)


def _format_measurement(glyph: EncodedGlyph, sample_index: int) -> str:
    strength = glyph.field.strength[sample_index]
    if not glyph.sensors.encoding.model.is_oriented:
        return f"intensity {strength:.2f}"
    return f"{format_degrees(glyph.field.angle[sample_index], 180)}, strength {strength:.2f}"


def _describe_normalization(snapshot: Snapshot, glyph: EncodedGlyph) -> list[str]:
    encoding, (rows, columns) = glyph.sensors.encoding, glyph.pixels.shape
    lines = []
    if snapshot.analysis and snapshot.analysis.mode is not PreprocessingMode.AS_DRAWN:
        lines.append(f"The figure was first extracted: {snapshot.analysis.mode.caption}.")
    if encoding.framing in (Framing.NONE, Framing.SHARED):
        lines.append("Size, position and slant are kept: the frame is the whole image.")
    else:
        (width, shear, _), (_, height, _), _ = glyph.matrix.tolist()
        x, y, _ = (glyph.matrix @ (0.5, 0.5, 1)).tolist()
        slant = round(math.degrees(math.atan2(-shear, height)))
        cropped = compute_cropped_ink(glyph).sum() / (int(glyph.ink.sum()) or 1)
        lines += [
            f"{FRAMING_LABELS[encoding.framing]} are normalised.",
            f"Centre = the ink's centroid: {x:.0%} across and {y:.0%} down.",
            f"Size = ±2 standard deviations of the ink, or more for a narrow glyph: "
            f"{width:.0%} × {height:.0%} of the canvas.",
            f"Slant = atan(cov(x, y) / var(y)) = {slant}°.".replace("-", "−")
            if encoding.framing is Framing.FULL
            else "The slant is kept.",
            f"{cropped:.1%} of the ink (orange) lies outside the frame, and is cropped.",
        ]
    ink_fraction = glyph.pixels.mean() / (float(glyph.pixels.max()) or 1)
    return [*lines, f"Ink covers {ink_fraction:.0%} of the {rows} × {columns} pixels."]


def _describe_field(glyph: EncodedGlyph, sample_index: int) -> list[str]:
    encoding, name = glyph.sensors.encoding, format_sample_name(glyph, sample_index)
    if encoding.model is not Model.GRAVITY:
        return [
            f"The field is computed by “{MODEL_LABELS[encoding.model]}”.",
            f"{name}: {_format_measurement(glyph, sample_index)}.",
        ]
    row, column = glyph.sensors.sample_positions[sample_index].tolist()
    inspection = inspect(glyph.pixels, (row, column), encoding)
    lines = [
        f"At the outlined sample, a pixel at distance d attracts with weight "
        f"w = 1 / (d + {encoding.offset:g})^{encoding.power:g}.",
        f"Pull of the other colour: F = {format_polar(inspection.pull.vector)}. Turned 90° and "
        f"doubled: F′ = {format_polar(inspection.doubled_pull)}.",
        f"Line through the same colour: L = {format_polar(inspection.line.vector)}.",
        f"z = F′ + L = {format_polar(inspection.doubled_vector)}. Half its angle is the "
        f"orientation, {format_degrees(inspection.angle, 180)}.",
    ]
    if inspection.strength - inspection.faded_strength >= 0.01:
        lines.append(
            f"Strength fades away from an edge: {inspection.strength:.2f} becomes "
            f"{inspection.faded_strength:.2f} here."
        )
    return lines


def _describe_sampling(glyph: EncodedGlyph, sample_index: int) -> list[str]:
    encoding, count = glyph.sensors.encoding, len(glyph.codewords)
    row, column = glyph.sensors.sample_positions[sample_index].tolist()
    source = (
        f"the Gaussian mean of the field, with σ = {encoding.smoothing:g} px, around"
        if encoding.smoothing
        else "the field at"
    )
    return [
        f"{format_sample_name(glyph, sample_index)} is {source} the frame's pixel in "
        f"row {row + 1}, column {column + 1}: {_format_measurement(glyph, sample_index)}.",
        f"{np.count_nonzero(glyph.codewords.any(axis=1)):,} of the {count:,} samples are strong "
        "enough to give a trit other than 0.",
    ]


def _describe_quantization(glyph: EncodedGlyph, sample_index: int) -> list[str]:
    encoding, codeword = glyph.sensors.encoding, glyph.codewords[sample_index]
    lines = [
        f"{format_sample_name(glyph, sample_index)}: {_format_measurement(glyph, sample_index)}."
    ]
    if encoding.model.is_oriented:
        strength, angle = glyph.field.strength[sample_index], glyph.field.angle[sample_index]
        responses = ", ".join(map(format_signed, compute_sensor_responses(glyph, sample_index)))
        lines += [
            f"A sensor that prefers φ measures {strength:.2f} × cos 2("
            f"{format_degrees(angle, 180)} − φ): {responses}.",
            f"Its trit is the sign, or 0 if the value is within ±{encoding.threshold:g}."
            if encoding.graded
            else f"Its trit is the sign. A strength under {encoding.threshold:g} gives all 0.",
        ]
    else:
        lines.append("The trits count up with the intensity, from all − to all +.")
    return [
        *lines,
        f"The codeword is {format_code_unicode(codeword)}. The code has "
        f"{len(glyph.codewords):,} × {len(codeword)} = {len(glyph.code):,} trits.",
    ]


def _describe_distance(snapshot: Snapshot, glyph: EncodedGlyph) -> list[str]:
    if not (comparison := snapshot.comparison):
        return []
    differences = np.abs(glyph.codewords - comparison.codewords).ravel()
    equal_count, adjacent_count, opposite_count = np.bincount(differences, minlength=3).tolist()
    return [
        f"{equal_count} equal × 0 + {adjacent_count} against a 0 × 1 + {opposite_count} opposite "
        f"× 2 = {differences.sum()}, the least of any {quote_label(comparison.label)}."
    ]


def _describe_features(snapshot: Snapshot, glyph: EncodedGlyph) -> list[str]:
    if not snapshot.analysis or (features := snapshot.features) is None:
        return []
    stage = snapshot.analysis.recognizer.feature_stage
    lines = [f"{stage.caption}: {len(glyph.code):,} trits become {len(features):,} numbers."]
    if stage is FeatureStage.RECEPTIVE_FIELDS:
        map_count = len(features) // FIELD_GRID_SIZE**2
        map_index, cell = divmod(int(features.argmax()), FIELD_GRID_SIZE**2)
        row, column = divmod(cell, FIELD_GRID_SIZE)
        lines += [
            f"Each of {map_count} orientations has {FIELD_GRID_SIZE} × {FIELD_GRID_SIZE} "
            "overlapping fields, so a slightly displaced stroke changes little.",
            "Feature = √(Σ Gaussian weight × each codeword's vote for that orientation).",
            f"The largest is {features.max():.2f}: {180 * map_index // map_count}° in "
            f"row {row + 1}, column {column + 1}.",
        ]
    elif stage is FeatureStage.NETWORK:
        lines.append(
            "A small pretrained convolutional network reads the trits. Its outputs and the "
            "receptive fields are projected on their principal axes; blue is positive."
        )
    else:
        lines.append("The modules compare the trits themselves, as the distance does.")
    return [*lines, "Settings › Features chooses this stage."]


def _describe_response(snapshot: Snapshot) -> list[str]:
    analysis, comparison, terms = snapshot.analysis, snapshot.comparison, snapshot.module_terms
    if not (analysis and comparison and terms):
        return []
    values = terms.values
    listed, remaining = values[:LISTED_TERM_COUNT], values[LISTED_TERM_COUNT:]
    total = f"{values.sum():z.2f}".replace("-", "−")
    relation = "≥" if analysis.familiar else "<"
    return [
        f"Similarity to a stored view = exp(−d² / {terms.kernel_width:.4g}), where d is the "
        "distance between their features.",
        f"Response of {quote_label(comparison.label)} = Σ weight × similarity = "
        f"{format_signed(float(listed.sum()))} from these {len(listed)} views "
        f"{format_signed(float(remaining.sum()))} from the other {len(remaining):,} = {total}"
        f"{', which counts as 0' * bool(values.sum() < 0)}.",
        "Familiarity falls with the distance to the winner's nearest views: "
        f"{analysis.familiarity:.2f} {relation} {FAMILIARITY_THRESHOLD:g}, so the glyph is "
        f"{'familiar' if analysis.familiar else 'unfamiliar'}.",
    ]
