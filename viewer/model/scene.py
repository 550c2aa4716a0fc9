"""The scene: the user's drawing and choices. Undo, saving, lessons and export all use it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from contourmap.core.glyphs.drawing import Drawing, Point
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import FIGURE_3_ENCODING, PRESETS, Encoding, Framing, Settings


class Overlay(StrEnum):
    LINES = "lines"
    COLOR = "colour"
    GRID = "grid"


@dataclass(frozen=True)
class Scene:
    drawing: Drawing = field(default_factory=Drawing)
    settings: Settings = field(default_factory=Settings)
    shelf: Shelf = field(default_factory=Shelf)
    reading: PreprocessingMode | None = None
    """The reading that the user has forced, if any."""
    selected_label: str | None = None
    """The label whose stored glyph is compared with the drawing, or None for the predicted label.
    """
    overlays: frozenset[Overlay] = frozenset(Overlay)
    pin: Point | None = None
    """The point of the canvas's unit square that the inspector explains."""

    def __post_init__(self) -> None:
        # Enforced here, because both the drawing and the framing can change independently.
        is_shared = self.settings.encoding.framing is Framing.SHARED
        preserves_position = is_shared and self.drawing.image is not None
        if self.drawing.preserves_position != preserves_position:
            object.__setattr__(
                self, "drawing", replace(self.drawing, preserves_position=preserves_position)
            )

    @property
    def pixel_grid_shape(self) -> tuple[int, int] | None:
        """In pixel mode, the rows and columns of pixels that are drawn and encoded."""
        encoding = self.settings.encoding
        return encoding.shape if encoding.framing is Framing.NONE else None

    @property
    def preset_name(self) -> str | None:
        """The name of the current preset, or None if the encoding matches no preset."""
        return next((name for name in PRESETS if self.with_preset(name) == self), None)

    def with_encoding(self, encoding: Encoding) -> Scene:
        return replace(self, settings=replace(self.settings, encoding=encoding))

    def with_preset(self, name: str) -> Scene:
        """Return the scene with the preset `name`, keeping its framing, model and greys."""
        current = self.settings.encoding
        preset = replace(
            PRESETS[name], framing=current.framing, model=current.model, greys=current.greys
        )
        return self.with_encoding(replace(preset, shape=self.pixel_grid_shape or preset.shape))

    def with_pixel_mode(self) -> Scene:
        """The same scene on the 21 × 15 pixels, and with the 7 × 5 samples, of Figure 3."""
        return self.with_encoding(FIGURE_3_ENCODING)
