"""The settings that affect a code or a prediction, their validation, and the presets."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from numbers import Integral, Real
from typing import Any

import numpy as np

from contourmap.core.errors import InputError

DEFAULT_FRAME_SHAPE = (32, 32)
FIGURE_3_SHAPE = (21, 15)


class Framing(StrEnum):
    """How an image is normalised to the frame that is encoded."""

    FULL = "full"
    """Normalise size, position and slant."""
    KEEP_SLANT = "keep-slant"
    """Normalise size and position, so ``/`` and ``|`` stay different."""
    SHARED = "shared"
    """Scale the whole image to the frame, so a font's o and O stay different."""
    NONE = "none"
    """Use an image of the frame's size unchanged, and fit any other into the frame."""

    @property
    def allows_augmentation(self) -> bool:
        """Whether deformed copies, which lose size and position, can represent a glyph."""
        return self is not Framing.SHARED

    @property
    def default_shape(self) -> tuple[int, int]:
        """The frame's height and width when a file or a command selects this framing."""
        return FIGURE_3_SHAPE if self is Framing.NONE else DEFAULT_FRAME_SHAPE


class Model(StrEnum):
    """The sensors' input: a contour field, or one of the paper's two baselines."""

    GRAVITY = "gravity"
    FILTERS = "filters"
    """Oriented difference-of-Gaussian filters, after Parent and Zucker."""
    CORTEX = "cortex"
    """Watson's cortex transform."""
    BLURRED = "blurred"
    """No contours: the low-pass filtered image."""
    BITMAP = "bitmap"
    """No contours and no samples: one trit for each pixel."""

    @property
    def is_oriented(self) -> bool:
        return self not in (Model.BLURRED, Model.BITMAP)


class Recognition(StrEnum):
    """The classifier that makes the prediction."""

    CHORUS = "chorus"
    NEAREST = "nearest"
    MEMORY = "memory"
    """Kanerva's sparse distributed memory."""


class FeatureStage(StrEnum):
    """What the Chorus modules receive. Every stage is computed from the trits alone."""

    AUTO = "auto"
    """Receptive fields for a built-in library, and the network for the user's own."""
    TRITS = "trits"
    RECEPTIVE_FIELDS = "receptive-fields"
    """Gaussian-weighted sums of the contour at each orientation."""
    NETWORK = "network"
    """A small pretrained convolutional network, together with the receptive fields."""

    @property
    def caption(self) -> str:
        return {"auto": "By library", "network": "Learnt network"}.get(
            self.value, self.value.replace("-", " ").capitalize()
        )


ENCODING_LIMITS: dict[str, tuple[float, float]] = {
    "rows": (1, 32),
    "columns": (1, 32),
    "sensors": (1, 24),
    "power": (4, 12),
    "offset": (0, 10),
    "fading": (0, 0.5),
    "threshold": (0, 1),
    "smoothing": (0, 8),
}
"""The inclusive range of each numeric field of `Encoding`."""


def _validate_fields(settings: Encoding | Settings) -> None:
    """Check each field against its declared type, and store it as that type.

    Equal settings then have equal hashes and serialise alike, whether they were given as NumPy
    scalars, lists or names of enum members.
    """
    for field in fields(settings):
        value = _validate_value(field.name, getattr(settings, field.name), field.type)
        object.__setattr__(settings, field.name, value)


def _validate_value(name: str, value: Any, expected_type: Any) -> object:
    is_boolean = isinstance(value, bool | np.bool_)
    if expected_type is Encoding:
        return resolve_encoding(value)
    if expected_type is bool:
        if not is_boolean:
            raise InputError(f"{name} is {value!r}; expected True or False")
        return bool(value)
    if expected_type in (int, float):
        minimum, maximum = ENCODING_LIMITS[name]
        if is_boolean or not isinstance(value, Integral if expected_type is int else Real):
            type_name = "an integer" if expected_type is int else "a number"
            raise InputError(f"{name} is {value!r}; expected {type_name}, {minimum} to {maximum}")
        if not minimum <= float(value) <= maximum:
            raise InputError(f"{name} is {value}; choose from {minimum} to {maximum}")
        return expected_type(value)
    if name == "shape":
        sides = tuple(value) if np.iterable(value) else ()
        if len(sides) != 2 or not all(isinstance(s, int | np.integer) and s > 0 for s in sides):
            raise InputError(f"shape is {value!r}; expected a positive integer height and width")
        return tuple(map(int, sides))
    try:
        return expected_type(value)
    except ValueError:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(expected_type)}") from None


@dataclass(frozen=True)
class Encoding:
    """Everything that a code depends on. Codes are comparable only if their encodings are equal."""

    rows: int = 16
    columns: int = 16
    sensors: int = 4
    """Trits in each sample's codeword. Three give the paper's Table 1."""
    power: float = 7.0
    offset: float = 3.0
    """A pixel at distance d attracts with (d + offset) ** -power; the paper has 3 and 7."""
    fading: float = 0.12
    """Strength falls linearly where the opposite colour has less than this fraction of the weight.

    Only samples near a stroke are then non-zero, so the code locates the ink. The paper has none.
    """
    threshold: float = 0.25
    graded: bool = True
    """Whether the threshold applies per sensor. In the paper it applies per codeword."""
    smoothing: float = 0.9
    """The σ, in pixels of the frame, over which a sample averages the field."""
    irregular: bool = False
    """Whether the sensors have random positions and orientations, instead of a grid."""
    model: Model = Model.GRAVITY
    framing: Framing = Framing.FULL
    shape: tuple[int, int] = DEFAULT_FRAME_SHAPE
    """The frame's height and width in pixels."""
    greys: bool = False
    """Whether the normalised glyph keeps its grey levels, instead of being binarised."""

    def __post_init__(self) -> None:
        _validate_fields(self)

    @property
    def effective_fading(self) -> float:
        """0 unless the glyph fills the frame, as a smaller glyph would encode to nearly all 0."""
        fills_frame = self.framing in (Framing.FULL, Framing.KEEP_SLANT)
        return self.fading if fills_frame and self.model is Model.GRAVITY else 0.0


_PAPER = Encoding(sensors=3, fading=0.0, threshold=0.2, graded=False, smoothing=0.0)

PRESETS = {
    "fine": Encoding(),
    "paper-7x5": replace(_PAPER, rows=7, columns=5),
    "paper-8x8": replace(_PAPER, rows=8, columns=8),
}

FIGURE_3_ENCODING = replace(PRESETS["paper-7x5"], framing=Framing.NONE, shape=FIGURE_3_SHAPE)


def resolve_encoding(preset: str | Encoding) -> Encoding:
    """Return `preset` if it is an encoding, or else the preset of that name."""
    if isinstance(preset, Encoding):
        return preset
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[preset]


@dataclass(frozen=True)
class Settings:
    """How a glyph is encoded, and how its code is classified."""

    encoding: Encoding = PRESETS["fine"]
    recognition: Recognition = Recognition.CHORUS
    readings: bool = True
    """Whether to try the preprocessing modes for dotted, striped and hollow glyphs."""
    features: FeatureStage = FeatureStage.AUTO
    positive_only: bool = False
    """Whether each module is trained on its own label alone, as in the Chorus paper."""

    def __post_init__(self) -> None:
        _validate_fields(self)

    @property
    def model_settings(self) -> Settings:
        """The settings that a fitted model depends on, with defaults for the others."""
        return Settings(self.encoding, features=self.features, positive_only=self.positive_only)


PAPER_SETTINGS = Settings(
    replace(PRESETS["paper-7x5"], framing=Framing.KEEP_SLANT), Recognition.NEAREST, readings=False
)
