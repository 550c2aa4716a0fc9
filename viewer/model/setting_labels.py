"""The names and descriptions of the settings, shared by the window and the command line."""

from typing import NamedTuple

from contourmap.core.settings import Framing, Model, Recognition


class NumericSetting(NamedTuple):
    title: str
    step: float
    description: str


NUMERIC_SETTINGS = {
    "rows": NumericSetting("Rows", 1, "Rows of samples"),
    "columns": NumericSetting("Columns", 1, "Columns of samples"),
    "sensors": NumericSetting("Sensors", 1, "Trits in each sample's codeword; the paper has 3"),
    "threshold": NumericSetting("Threshold", 0.01, "A weaker contour is undefined, and coded as 0"),
    "power": NumericSetting(
        "Power", 0.5, "How quickly attraction falls with distance; the paper has 7"
    ),
    "offset": NumericSetting(
        "Offset", 0.5, "Added to each distance, against noise; the paper has 3"
    ),
    "fading": NumericSetting(
        "Fading", 0.01, "How soon the field weakens away from an edge; the paper has 0"
    ),
}
"""By field name of `Encoding`."""

PRESET_LABELS = {"fine": "Fine", "paper-7x5": "Paper 7 × 5", "paper-8x8": "Paper 8 × 8"}
MODEL_LABELS = {
    Model.GRAVITY: "Gravity",
    Model.FILTERS: "Oriented filters",
    Model.CORTEX: "Cortex transform",
    Model.BLURRED: "Blurred pixels",
    Model.BITMAP: "Bitmap",
}
FRAMING_LABELS = {
    Framing.FULL: "Size, position and slant",
    Framing.KEEP_SLANT: "Size and position",
    Framing.SHARED: "Nothing",
}
"""What each framing normalises."""
RECOGNITION_LABELS = {
    Recognition.CHORUS: "Chorus modules",
    Recognition.NEAREST: "Nearest code",
    Recognition.MEMORY: "Sparse distributed memory",
}
