"""Colours and sizes of the window, of exported figures and of presenter mode."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Theme:
    """All style values that painting code uses. Colours are ``#rrggbb``."""

    is_dark: bool
    window: str  # behind the panels
    panel: str
    background: str  # behind ink
    ink: str
    text: str
    muted: str  # captions and axes
    border: str  # borders and grid lines
    bar: str  # a bar that did not win
    needle: str
    accent: str  # the drawing, the prediction, the selection
    warning: str  # differences, mistakes, errors
    series: tuple[str, ...]  # distinct to people with red-green colour blindness
    lightness: float  # CIELAB L* of the colour wheel
    chroma: float
    scale: float = 1.0
    """Multiplies every type size, margin and line width."""

    def scale_px(self, size: float) -> int:
        """Return `size` pixels multiplied by the theme's scale, rounded to at least 1."""
        return max(1, round(size * self.scale))

    def get_series_color(self, index: int | None) -> str:
        """Return the colour of a chart series, or grey for None."""
        return self.muted if index is None else self.series[index % len(self.series)]

    def with_presentation_scale(self, scale: float) -> Theme:
        """Return the theme at `scale`, with higher contrast for a projector."""
        return replace(self, scale=scale, muted=self.text, needle=self.ink, border=self.bar)


LIGHT_THEME = Theme(
    is_dark=False,
    window="#f1f2f5",
    panel="#ffffff",
    background="#fcfbf7",
    ink="#16181d",
    text="#1b1e26",
    muted="#5d6575",
    border="#dcdfe6",
    bar="#b4bbca",
    needle="#3d4a61",
    accent="#2458d3",
    warning="#c2410c",
    series=("#2458d3", "#d55e00", "#00856a", "#a8488c", "#a87400", "#3d9bd1"),
    lightness=88,
    chroma=24,
)

DARK_THEME = Theme(
    is_dark=True,
    window="#121419",
    panel="#1c1f27",
    background="#171a21",
    ink="#f5f3ec",
    text="#e9ebf0",
    muted="#9ca4b5",
    border="#31363f",
    bar="#565e70",
    needle="#c9d2e3",
    accent="#7aa5ff",
    warning="#ff9a5c",
    series=("#7aa5ff", "#ff9a5c", "#3cc9a5", "#e58fc9", "#f0d050", "#8fd6f7"),
    lightness=36,
    chroma=22,
)
