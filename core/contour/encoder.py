"""Encoding of glyphs: normalisation, the field at the samples, and quantisation to trits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink, Trits
from contourmap.core.contour.field import Field
from contourmap.core.contour.filters import compute_filter_field
from contourmap.core.contour.gravity import Gravity, convert_to_complex
from contourmap.core.contour.sampled_field import SampledGravity
from contourmap.core.contour.sensors import SensorArray
from contourmap.core.errors import InputError
from contourmap.core.glyphs.conversion import Images, convert_images_to_inks
from contourmap.core.glyphs.sets import InkSequence, iter_stacks
from contourmap.core.image import normalization as framing
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Encoding, Framing, Model, resolve_encoding

BATCH_SIZE = 128
"""Large enough for a fast matrix product, and small enough to stay in the cache."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """The precomputed state of one encoding, with a method per stage."""

    encoding: Encoding
    sensors: SensorArray
    field_function: Callable[[Array], FloatArray]
    """Maps normalised glyphs (n, h, w) to the field (2, n, p) at `sensors.input_pixels`."""

    def normalize_with_frames(self, inks: Ink) -> tuple[framing.Frames, Array]:
        """Return each glyph's frame, and its normalised image (n, *shape), binary or grey."""
        encoding = self.encoding
        if encoding.framing is Framing.NONE and inks.shape[1:] == encoding.shape:
            inked = inks > inks.max(axis=(1, 2), keepdims=True) // 2
            return framing.create_full_image_frames(inks), inks if encoding.greys else inked
        frames, coverage = framing.normalize_glyphs(inks, encoding.framing, encoding.shape)
        if encoding.greys:
            return frames, coverage
        if encoding.framing in (
            Framing.NONE,
            Framing.SHARED,
        ):  # here, stroke width is part of the shape
            return frames, framing.binarize_coverage(coverage)
        return frames, framing.equalize_stroke_width(coverage)

    def normalize_glyphs(self, inks: Ink) -> Array:
        return self.normalize_with_frames(inks)[1]

    def compute_sampled_field(self, normalized: Array) -> FloatArray:
        """Return the field (2, n, s) at the samples of `normalized` glyphs (n, h, w)."""
        return self.sensors.sample_field(self.field_function(normalized))

    def encode_glyphs(
        self, inks: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> Trits:
        """Return the codes (n, length) of `inks`, which may differ in size."""
        codes = np.empty((len(inks), self.sensors.preferred_orientations.size), np.int8)
        completed_count = 0
        for indices, stack in iter_stacks(inks):
            for start in range(0, len(stack), BATCH_SIZE):
                batch = slice(start, start + BATCH_SIZE)
                codes[indices[batch]] = self.sensors.compute_trits(
                    self.compute_sampled_field(self.normalize_glyphs(stack[batch]))
                )
                completed_count += len(indices[batch])
                progress(completed_count / len(inks))
        return codes


@lru_cache(maxsize=6)
def get_encoder(encoding: Encoding) -> Encoder:
    sensors = SensorArray.from_encoding(encoding)
    if encoding.model is Model.GRAVITY:
        gravity = Gravity(encoding.power, encoding.offset, encoding.effective_fading)
        return Encoder(
            encoding, sensors, SampledGravity(gravity, encoding.shape, sensors.input_pixels)
        )
    rows, columns = sensors.input_pixels.T
    return Encoder(
        encoding,
        sensors,
        lambda framed: compute_filter_field(encoding.model, framed)[..., rows, columns],
    )


def encode_field(field: Field, preset: str | Encoding = "fine") -> Trits:
    """The code of any oriented field (h, w), whatever made it.

    >>> level = Field.of(np.zeros((21, 15)))
    >>> encode_field(level, "paper-7x5")[:3].tolist()
    [1, -1, 1]
    """
    doubled = np.asarray(field.doubled_vectors)
    if doubled.ndim != 2 or not doubled.size:
        raise InputError(f"a field is (h, w) directions, but this one is {doubled.shape}")
    if not np.isfinite(doubled).all():
        raise InputError("the field must be finite; where it has no direction, give it no strength")
    sensors = SensorArray.from_encoding(
        replace(resolve_encoding(preset), shape=doubled.shape, model=Model.GRAVITY)
    )
    at_pixels = doubled[None, *sensors.input_pixels.T]
    code: Trits = sensors.compute_trits(
        sensors.sample_field(np.stack([at_pixels.real, at_pixels.imag]))
    )[0]
    return code


def encode_unframed(inks: InkSequence, encoding: Encoding) -> Trits:
    """Return the codes of `inks` without normalisation, each at its own size."""
    shape = inks[0].shape if len(inks) else encoding.shape
    codes = np.empty(
        (
            len(inks),
            SensorArray.from_encoding(replace(encoding, shape=shape)).preferred_orientations.size,
        ),
        np.int8,
    )
    for indices, stack in iter_stacks(inks, 1 << 24):
        if encoding.model is Model.BITMAP and stack.shape[1:] != shape:
            raise InputError("unframed bitmaps of different sizes have no common code; frame them")
        exact = replace(encoding, framing=Framing.NONE, shape=stack.shape[1:])
        codes[indices] = get_encoder(exact).encode_glyphs(stack)
    return codes


def encode(
    images: Images,
    preset: str | Encoding = "fine",
    frame: bool = True,
    *,
    layout: str | None = None,
    invert: bool = False,
) -> Trits:
    """Return the trit code (length,) of one image, or the codes (n, length) of several.

    With `frame`, size, position and slant are normalised. `layout` names the axes of an array
    whose shape is ambiguous, and `invert` swaps the detected ink and background.

    >>> encode(np.eye(21), "paper-7x5", frame=False).shape
    (105,)
    """
    encoding = resolve_encoding(preset)
    inks, is_single = convert_images_to_inks(images, layout, invert)
    codes = get_encoder(encoding).encode_glyphs(inks) if frame else encode_unframed(inks, encoding)
    return codes[0] if is_single else codes


@dataclass(frozen=True, eq=False)
class EncodedGlyph:
    """A glyph with the result of every encoding stage."""

    ink: Ink
    """The mask that was normalised, with the extent of the glyph's image."""
    matrix: FloatArray
    """The 3 × 3 affine map from the frame's unit square to the image's."""
    pixels: Array  # (*encoding.shape): what the field was computed from
    sensors: SensorArray
    field: Field  # (s,), at the samples
    code: Trits

    @property
    def codewords(self) -> Trits:
        """The code as (samples, sensors)."""
        return self.code.reshape(self.sensors.preferred_orientations.shape)

    @cached_property
    def decoded_angles(self) -> FloatArray:
        """The orientation (s,) that each codeword represents, or NaN if it is all zeros."""
        decoded = self.sensors.decode_orientations(self.code)
        return np.where(decoded.strength > 0.5, decoded.angle, np.nan)


def encode_with_stages(ink: Ink, encoding: Encoding) -> EncodedGlyph:
    return encode_stack_with_stages(ink[None], encoding)[0]


def reconstruct_stages(ink: Ink, encoding: Encoding, code: Trits) -> EncodedGlyph:
    """Return the stages of a stored glyph with a known `code`, whose field is decoded from it."""
    encoder = get_encoder(encoding)
    frames, pixels = encoder.normalize_with_frames(ink[None])
    matrix, sensors = _to_unit_coordinates(frames.compute_matrix(), ink), encoder.sensors
    return EncodedGlyph(ink, matrix, pixels[0], sensors, sensors.decode_orientations(code), code)


def _to_unit_coordinates(matrix: FloatArray, ink: Ink) -> FloatArray:
    scaled: FloatArray = matrix / np.array([[ink.shape[1]], [ink.shape[0]], [1]])
    return scaled


def encode_stack_with_stages(inks: Ink, encoding: Encoding) -> list[EncodedGlyph]:
    encoder = get_encoder(encoding)
    frames, pixels = encoder.normalize_with_frames(inks)
    sampled = encoder.compute_sampled_field(pixels)
    fields, codes = convert_to_complex(sampled), encoder.sensors.compute_trits(sampled)
    return [
        EncodedGlyph(
            ink,
            _to_unit_coordinates(frames.compute_matrix(n), ink),
            pixels[n],
            encoder.sensors,
            Field(field),
            code,
        )
        for n, (ink, field, code) in enumerate(zip(inks, fields, codes, strict=True))
    ]
