"""The inspector's text: each step's formula with the current numbers, and a closing note."""

import cmath
import math
from dataclasses import dataclass
from enum import Enum, auto

from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import (
    EFFECTIVE_RADIUS_FRACTION,
    Force,
    Inspection,
    Pixel,
    find_nearest_sample,
)
from contourmap.core.contour.sensors import TABLE_1_ORIENTATIONS, format_code_unicode
from contourmap.core.settings import Model
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.setting_labels import MODEL_LABELS
from contourmap.viewer.model.stage_descriptions import (
    format_degrees,
    format_polar,
    format_sample_name,
)


class TextStyle(Enum):
    PLAIN = auto()
    MUTED = auto()
    PULL = auto()
    LINE = auto()
    RESULT = auto()


@dataclass(frozen=True)
class PartDescription:
    title: str
    caption: str
    lines: list[tuple[str, TextStyle]]
    """Two groups of three lines."""


def describe_parts(
    inspection: Inspection, glyph: EncodedGlyph, hovered_pixel: Pixel | None
) -> dict[InspectorPart, PartDescription]:
    """Describe each part. The weight shown is that of `hovered_pixel`, or else the largest."""
    own, other = ("ink", "background") if inspection.on_ink else ("background", "ink")
    pull, line = inspection.pull, inspection.line
    line_angle = (
        format_degrees(cmath.phase(line.vector) / 2, 180) if round(abs(line.vector), 2) else "–"
    )
    pull_angle = (
        format_degrees(cmath.phase(inspection.doubled_pull) / 2, 180)
        if round(abs(pull.vector), 2)
        else "–"
    )
    direction = format_degrees(inspection.angle, 180)
    comparison = "≥" if inspection.is_defined else "<"
    sensors = [
        (
            f"φ = {format_degrees(preferred)}:  {round(response, 2) + 0:+.2f}".replace("-", "−"),
            TextStyle.PLAIN,
        )
        for preferred, response in zip(
            TABLE_1_ORIENTATIONS.tolist(), inspection.sensor_responses.tolist(), strict=True
        )
    ]
    pull_lines = [
        ("F = Σ w∠θ / Σ w", TextStyle.PLAIN),
        (f"= {format_polar(pull.vector)}", TextStyle.PULL),
        (f"turned 90°: {pull_angle}", TextStyle.PLAIN),
        *_describe_weights(inspection, pull, hovered_pixel),
    ]
    line_lines = [
        ("L = Σ w∠2θ / Σ w", TextStyle.PLAIN),
        (f"= {format_polar(line.vector)}", TextStyle.LINE),
        (f"angle halved: {line_angle}", TextStyle.PLAIN),
        *_describe_weights(inspection, line, hovered_pixel),
    ]
    sum_lines = [
        (f"F′ = {format_polar(inspection.doubled_pull)}", TextStyle.PULL),
        (f"L = {format_polar(line.vector)}", TextStyle.LINE),
        (f"z = {format_polar(inspection.doubled_vector)}", TextStyle.RESULT),
        ("∠F′ = 2(∠F + 90°)", TextStyle.MUTED),
        ("z = F′ + L", TextStyle.MUTED),
        (
            f"|z| = {inspection.strength:.2f} {comparison} {inspection.threshold:.2f}",
            TextStyle.PLAIN,
        ),
    ]
    sensor_lines = [
        (f"half of ∠z = {direction}", TextStyle.PLAIN),
        (f"cos 2({direction} − φ)", TextStyle.PLAIN),
        (f"its signs: {format_code_unicode(inspection.word)}", TextStyle.RESULT),
        *sensors,
    ]
    if not inspection.is_defined:
        sensor_lines = [
            ("too weak to have", TextStyle.PLAIN),
            ("an orientation", TextStyle.PLAIN),
            (f"codeword: {format_code_unicode(inspection.word)}", TextStyle.RESULT),
        ]
    return {
        InspectorPart.PULL: PartDescription("Pull", f"the {other} attracts", pull_lines),
        InspectorPart.LINE: PartDescription("Line", f"the {own} lines up", line_lines),
        InspectorPart.ADD: PartDescription("Add", "as doubled angles", sum_lines),
        InspectorPart.SENSE: PartDescription("Sense", "Table 1's three sensors", sensor_lines)
        if uses_table_1(glyph)
        else _describe_nearest_sample(inspection, glyph),
    }


def uses_table_1(glyph: EncodedGlyph) -> bool:
    """Return whether each codeword is Table 1's for the unmodified field at one pixel."""
    encoding = glyph.sensors.encoding
    return (
        encoding.model is Model.GRAVITY
        and encoding.sensors == len(TABLE_1_ORIENTATIONS)
        and not (encoding.graded or encoding.irregular)
        and not (encoding.smoothing or encoding.effective_fading)
    )


def _describe_nearest_sample(inspection: Inspection, glyph: EncodedGlyph) -> PartDescription:
    """Describe the steps from the sampled field to the codeword that is in `glyph.code`."""
    encoding = glyph.sensors.encoding
    index, _ = find_nearest_sample(glyph.sensors, inspection.pixel)
    vector = complex(glyph.field.doubled_vectors[index])
    steps = {"faded": encoding.effective_fading, "averaged": encoding.smoothing}
    lines = [
        (format_sample_name(glyph, index), TextStyle.PLAIN),
        (f"{', '.join(filter(steps.get, steps)) or 'its field'}:", TextStyle.MUTED),
        (f"z = {format_polar(vector)}", TextStyle.PLAIN),
        (f"{abs(vector):.2f} cos({format_degrees(cmath.phase(vector))} − 2φ)", TextStyle.PLAIN),
        (
            f"0 within ±{encoding.threshold:g}"
            if encoding.graded
            else f"0 if |z| < {encoding.threshold:g}",
            TextStyle.MUTED,
        ),
        (f"trits: {format_code_unicode(glyph.codewords[index])}", TextStyle.RESULT),
    ]
    if not encoding.model.is_oriented:
        lines[1:5] = [(f"intensity {abs(vector):.2f}", TextStyle.PLAIN)]
    return PartDescription("Sense", "the nearest sample", lines)


def _describe_weights(
    inspection: Inspection, force: Force, hovered_pixel: Pixel | None
) -> list[tuple[str, TextStyle]]:
    pixel = hovered_pixel or force.max_weight_pixel
    return [
        (
            f"{EFFECTIVE_RADIUS_FRACTION:.0%} within {force.effective_radius:.1f} px",
            TextStyle.PLAIN,
        ),
        (f"boxed, d = {math.dist(pixel, inspection.pixel):.1f} px", TextStyle.MUTED),
        (f"has {force.get_weight_fraction(pixel):.1%} of Σ w", TextStyle.MUTED),
    ]


def describe_pixel(inspection: Inspection) -> str:
    (row, column), (rows, columns) = inspection.pixel, inspection.intensities.shape
    if 0 <= row < rows and 0 <= column < columns:
        return f"the normalised glyph's pixel in row {row + 1}, column {column + 1}"
    return "a point outside the frame, where the background extends without limit"


def describe_encoding(inspection: Inspection, glyph: EncodedGlyph) -> str:
    """Describe how the code in use differs from the paper's computation."""
    sensors, encoding = glyph.sensors, glyph.sensors.encoding
    sample, distance = find_nearest_sample(sensors, inspection.pixel)
    codeword = format_code_unicode(glyph.codewords[sample])
    where = (
        f"The nearest sample, {distance:.1f} px away," if distance else "The sample at this pixel"
    )
    sample_text = f"{where} holds {codeword}"
    if encoding.model is not Model.GRAVITY:
        label = MODEL_LABELS[encoding.model]
        return f"This is gravity, but the encoder in use is “{label}”. {sample_text}"
    differences = {
        f"averages z over σ = {encoding.smoothing:g} px": encoding.smoothing > 0,
        "places single sensors at random": encoding.irregular,
        f"has {encoding.sensors} sensors": encoding.sensors != len(TABLE_1_ORIENTATIONS)
        and not encoding.irregular,
        "thresholds each sensor": encoding.graded,
    }
    applicable = [difference for difference in differences if differences[difference]]
    departures = " and ".join(filter(None, (", ".join(applicable[:-1]), *applicable[-1:])))
    if fading := encoding.effective_fading:
        also = f" It also {departures}." if departures else ""
        fading_text = _describe_fading(inspection, fading)
        return f"Unlike the paper's, the code in use {fading_text}.{also} {sample_text}"
    if departures:
        return f"Unlike the paper's, the code in use {departures}. {sample_text}"
    return f"The code in use is made in just this way. {sample_text}"


def _describe_fading(inspection: Inspection, fading: float) -> str:
    other, fraction = "background" if inspection.on_ink else "ink", inspection.contrast_fraction
    rule = f"fades z where the {other} has under {fading:.0%} of the weight"
    here = f"here it has {fraction:.1%}" if fraction >= 0.001 else "here it has under 0.1%"
    comparison = "≥" if inspection.faded_strength >= inspection.threshold else "<"
    result = f"{inspection.faded_strength:.2f} {comparison} {inspection.threshold:.2f}"
    return (
        f"{rule}: {here}, so the strength {'falls to' if fraction < fading else 'stays'} {result}"
    )
