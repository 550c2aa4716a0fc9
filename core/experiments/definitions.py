"""The inputs and outputs of experiments, which commands run, and of exhibits, which
lessons show.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from contourmap.core.analysis.charts import Chart
from contourmap.core.arrays import Array, Ink
from contourmap.core.contour.inspection import Inspection
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.settings import Encoding

ReportCell = str | int | float | None
ReportValue = float | str | Array


@dataclass(frozen=True)
class ReportTable:
    """A row or column that quotes a paper says "paper" in its heading."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[ReportCell]]
    decimal_count: int = 3

    def format_rows(self) -> list[list[str]]:
        def format_cell(cell: ReportCell) -> str:
            if isinstance(cell, float):
                return f"{cell:.{self.decimal_count}f}"
            return "" if cell is None else str(cell)

        return [[format_cell(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    finding: str
    """The result in a sentence or two, with this run's numbers."""
    values: Mapping[str, ReportValue]
    """The measurements, by JSON key."""
    tables: Sequence[ReportTable]
    charts: Sequence[Sequence[Chart]]
    """The figure, row by row."""
    reference_values: Mapping[str, ReportValue] = field(default_factory=dict)
    """The values that the paper printed."""

    def format_json(self) -> str:
        """Return one JSON line: the title, the finding, each value, `paper` and `tables`."""
        tables = [{"title": t.title, "header": t.header, "rows": t.rows} for t in self.tables]
        header = {"title": self.title, "finding": self.finding}
        record = {**header, **self.values, "paper": dict(self.reference_values), "tables": tables}
        return json.dumps(record, allow_nan=False, default=lambda array: array.tolist())


ControlValue = float | str
ExhibitValue = float | str


@dataclass(frozen=True)
class SliderControl:
    title: str
    minimum: float
    maximum: float
    step: float
    default: float


@dataclass(frozen=True)
class ChoiceControl:
    """A choice whose default is its first option."""

    title: str
    options: tuple[str, ...]

    @property
    def default(self) -> str:
        return self.options[0]


Control = SliderControl | ChoiceControl


@dataclass(frozen=True, eq=False)
class ExhibitInput:
    ink: Ink
    """What is on the canvas."""
    encoding: Encoding
    control_values: Mapping[str, ControlValue]
    """The value of every control, by name."""
    inspection: Inspection | None = None
    """At the pin."""
    glyphs: GlyphSet | None = None
    """A set that the learner has opened."""

    def get_number(self, control: str) -> float:
        return float(self.control_values[control])

    def get_option(self, control: str) -> str:
        return str(self.control_values[control])


@dataclass(frozen=True, eq=False)
class ExhibitResult:
    values: Mapping[str, ExhibitValue]
    charts: Mapping[str, Chart] = field(default_factory=dict)
