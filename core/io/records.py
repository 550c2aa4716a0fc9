"""The tables that library files, workspaces and lessons share. docs/formats.md defines the keys."""

from typing import Annotated, Any

from msgspec import Meta

from contourmap.core.io import limits
from contourmap.core.io.schema import PlainData, Record, check_choice, decode_data, encode_data
from contourmap.core.settings import (
    ENCODING_LIMITS,
    PRESETS,
    Encoding,
    FeatureStage,
    Framing,
    Model,
    Recognition,
    Settings,
)

MAX_LABEL_LENGTH = 1000

type LabelText = Annotated[str, Meta(max_length=MAX_LABEL_LENGTH)]
type _FrameSize = Annotated[int, Meta(ge=8, le=128)]
"""Height or width of the normalised frame, in pixels."""

_ENCODING_KEYS_WITHOUT_FADING = frozenset(
    {"rows", "columns", "sensors", "power", "offset", "threshold", "graded", "smoothing"}
    | {"irregular", "model", "framing", "shape", "greys"}
)


class GlyphSetRecord(Record, frozen=True, omit_defaults=False):
    """Reference from a manifest to the archive members ``MEMBER.index`` and ``MEMBER.pixels``."""

    member: str
    count: Annotated[int, Meta(ge=0, le=limits.MAX_GLYPHS)]
    labels: list[LabelText]
    """The distinct labels, which the index refers to by position."""
    plain: bool = False


class LibraryRecord(Record, frozen=True):
    """The manifest of a library file, without `format` and `version`."""

    settings: Any
    glyphs: Any
    taught: Any


def _get_range(key: str) -> Meta:
    minimum, maximum = ENCODING_LIMITS[key]
    return Meta(ge=minimum, le=maximum)


class _SettingsRecord(Record, frozen=True):
    """Every setting, in one flat table."""

    rows: Annotated[int, _get_range("rows")]
    columns: Annotated[int, _get_range("columns")]
    sensors: Annotated[int, _get_range("sensors")]
    power: Annotated[float, _get_range("power")]
    offset: Annotated[float, _get_range("offset")]
    fading: Annotated[float, _get_range("fading")]
    threshold: Annotated[float, _get_range("threshold")]
    graded: bool
    smoothing: Annotated[float, _get_range("smoothing")]
    irregular: bool
    model: Model
    framing: Framing
    shape: Annotated[list[_FrameSize], Meta(min_length=2, max_length=2)]
    greys: bool
    recognition: Recognition
    readings: bool
    features: FeatureStage
    positive_only: bool
    preset: str | None = None


def encode_settings(settings: Settings) -> PlainData:
    """Return every setting and no preset name, so that a new default alters no saved file."""
    encoding = settings.encoding
    record = _SettingsRecord(
        rows=encoding.rows,
        columns=encoding.columns,
        sensors=encoding.sensors,
        power=float(encoding.power),
        offset=float(encoding.offset),
        fading=float(encoding.fading),
        threshold=float(encoding.threshold),
        graded=encoding.graded,
        smoothing=float(encoding.smoothing),
        irregular=encoding.irregular,
        model=encoding.model,
        framing=encoding.framing,
        shape=list(encoding.shape),
        greys=encoding.greys,
        recognition=settings.recognition,
        readings=settings.readings,
        features=settings.features,
        positive_only=settings.positive_only,
    )
    return encode_data(record)


def decode_settings(data: object, key_path: str = "settings") -> Settings:
    """Decode a preset name, or a table of an optional `preset` and the values that override it.

    Raises
    ------
    InputError
        If a key or value is invalid. The message starts with `key_path`.
    """
    if isinstance(data, str):
        return Settings(PRESETS[check_choice(data, PRESETS, key_path)])
    overrides = _migrate_missing_fading(decode_data(data, dict[str, Any], key_path))
    base = Settings()
    if "preset" in overrides:
        base = Settings(PRESETS[check_choice(overrides["preset"], PRESETS, f"{key_path}.preset")])
    defaults = encode_settings(base)
    if overrides.get("framing") == Framing.NONE:
        defaults["shape"] = list(Framing.NONE.default_shape)
    record = decode_data(defaults | overrides, _SettingsRecord, key_path)
    encoding = Encoding(
        rows=record.rows,
        columns=record.columns,
        sensors=record.sensors,
        power=record.power,
        offset=record.offset,
        fading=record.fading,
        threshold=record.threshold,
        graded=record.graded,
        smoothing=record.smoothing,
        irregular=record.irregular,
        model=record.model,
        framing=record.framing,
        shape=(record.shape[0], record.shape[1]),
        greys=record.greys,
    )
    return Settings(
        encoding, record.recognition, record.readings, record.features, record.positive_only
    )


def _migrate_missing_fading(table: PlainData) -> PlainData:
    """Set `fading` to 0 in a complete encoding table that was saved without that key."""
    if "fading" not in table and table.keys() >= _ENCODING_KEYS_WITHOUT_FADING:
        return table | {"fading": 0.0}
    return table
