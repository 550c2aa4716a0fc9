"""The kinds of glyph figure. They are separate from rendering, so that `--help` imports no Qt."""

from enum import StrEnum


class FigureKind(StrEnum):
    CANVAS = "canvas"
    CODE = "code"
    TABLE = "table"
    CHORUS = "chorus"
    ALL = "all"
