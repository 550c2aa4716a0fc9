"""The values that a step's placeholders and claims refer to, computed on demand."""

import itertools
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from contourmap.core.analysis.charts import BarChart, Chart, MatrixChart
from contourmap.core.contour.encoder import encode_with_stages
from contourmap.core.contour.inspection import Inspection, inspect
from contourmap.core.contour.sensors import format_code_unicode
from contourmap.core.errors import InputError
from contourmap.core.experiments.definitions import (
    ControlValue,
    ExhibitInput,
    ExhibitResult,
    ExhibitValue,
)
from contourmap.core.experiments.registry import EXHIBITS
from contourmap.core.glyphs.drawing import LoadedImage
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ignore_progress
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_script import PANEL_SOURCE, SPACE_SOURCE, ValueName
from contourmap.viewer.model.pin import find_pinned_pixel
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.snapshot import CachedRecognizer, Snapshot, SnapshotBuilder
lazy from contourmap.core.experiments.shape_space.defaults import FitKey
lazy from contourmap.core.experiments.shape_space.pipeline import ShapeSpacePipeline
lazy from contourmap.core.experiments.shape_space.results import compute_page_result
lazy from contourmap.core.experiments.shape_space.state import ShapeSpaceState

MAX_LISTED_NAMES = 60
"""The number of valid names that an error message lists."""


class StepValues:
    """The values of `step` for `scene`, which defaults to the step's own."""

    def __init__(self, step: LessonStep, scene: Scene | None = None) -> None:
        self._step, self._scene = step, scene or step.scene
        self._results: dict[str, ExhibitResult] = {}

    @property
    def has_glyph(self) -> bool:
        return bool(self._exhibit_input.ink.any()) and not self._scene.drawing.is_dot

    def run_exhibit(self, exhibit: str) -> ExhibitResult:
        if exhibit not in self._results:
            try:
                self._results[exhibit] = self._compute_result(exhibit)
            except InputError as error:
                raise InputError(f"{self._step.key_path}: {error}") from error
        return self._results[exhibit]

    def get_value(self, name: ValueName) -> ExhibitValue:
        result = self.run_exhibit(name.exhibit)
        values = {**result.values, **_list_chart_values(result.charts)}
        if name.value not in values:
            names = ", ".join(itertools.islice(values, MAX_LISTED_NAMES))
            raise InputError(
                f"{name.key_path} names {name.exhibit}.{name.value}; choose from {names}"
            )
        return values[name.value]

    def _compute_result(self, source: str) -> ExhibitResult:
        if source == PANEL_SOURCE:
            return ExhibitResult(compute_panel_values(self._scene))
        if source != SPACE_SOURCE:
            return EXHIBITS[source](self._exhibit_input)
        if not self._step.shape_space:
            raise InputError("the space values need the step's `space` key; add it")
        return ExhibitResult({}, compute_space_charts(self._step.shape_space.state, self._scene))

    @cached_property
    def _exhibit_input(self) -> ExhibitInput:
        return build_exhibit_input(self._scene, self._step.settings)


def build_exhibit_input(
    scene: Scene, settings: Mapping[str, ControlValue], glyphs: GlyphSet | None = None
) -> ExhibitInput:
    ink, encoding = SnapshotBuilder().rasterize_scene(scene), scene.settings.encoding
    inspection = None
    if scene.pin and ink.any():
        glyph = encode_with_stages(ink, encoding)
        inspection = inspect(
            glyph.pixels, find_pinned_pixel(scene.pin, scene.pixel_grid_shape, glyph), encoding
        )
    return ExhibitInput(ink, encoding, settings, inspection, glyphs)


def _build_snapshot(scene: Scene) -> Snapshot:
    recognizer = (
        None if scene.shelf.is_empty else CachedRecognizer(scene.shelf.library(scene.settings))
    )
    return SnapshotBuilder().build_snapshot(scene, recognizer)


def compute_space_charts(state: ShapeSpaceState, scene: Scene) -> Mapping[str, Chart]:
    """Return the charts that the Shape space tab shows for `state` and `scene`."""
    snapshot = _build_snapshot(scene)
    ink, cached = snapshot.ink if snapshot.glyph else None, snapshot.cached_recognizer
    drawing = None if ink is None else LoadedImage("drawing", ink)
    fit_key = FitKey.from_state(state, scene.shelf, drawing, cached.recognizer if cached else None)
    fitted = ShapeSpacePipeline().fit_space(fit_key, ignore_progress)
    return compute_page_result(state, fitted, ink, snapshot.analysis).charts


def compute_panel_values(scene: Scene) -> dict[str, ExhibitValue]:
    """Return the numbers that the Draw tab shows for `scene`, from the snapshot that it draws."""
    snapshot = _build_snapshot(scene)
    if not snapshot.glyph:
        raise InputError("the panel values need a drawing; add one to the scene")
    return {
        "trits": len(snapshot.glyph.code),
        "samples": len(snapshot.glyph.codewords),
        **(_list_inspector_values(snapshot.inspection) if snapshot.inspection else {}),
        **_list_recognition_values(snapshot),
    }


def _list_recognition_values(snapshot: Snapshot) -> dict[str, ExhibitValue]:
    if not (analysis := snapshot.analysis):
        return {}
    labels = analysis.recognizer.labels
    values: dict[str, ExhibitValue] = {
        "familiarity": analysis.familiarity,
        "x": float(analysis.map_point[0]),
        "y": float(analysis.map_point[1]),
        "stress": analysis.recognizer.chorus_map.mds.stress,
    }
    for prefix, index in zip(("", "second_"), analysis.ranking, strict=False):
        values[f"{prefix}label"] = labels[index]
        values[f"{prefix}distance"] = int(analysis.distances[index])
        values[f"{prefix}response"] = float(analysis.responses[index])
    for index, label in enumerate(labels):
        values[f"distance[{label}]"] = int(analysis.distances[index])
        values[f"response[{label}]"] = float(analysis.responses[index])
    return values


def _list_inspector_values(inspection: Inspection) -> dict[str, ExhibitValue]:
    values: dict[str, ExhibitValue] = {"word": format_code_unicode(inspection.word)}
    for name, vector in (
        ("pull", inspection.pull.vector),
        ("line", inspection.line.vector),
        ("sum", inspection.doubled_vector),
    ):
        values[name] = abs(vector)
        values[f"{name}_angle"] = round(np.angle(vector, deg=True)) % 360
    return values


def _list_chart_values(charts: Mapping[str, Chart]) -> dict[str, ExhibitValue]:
    """Return each bar as ``chart[label]``, and each matrix cell as ``chart[row,column]``."""
    values: dict[str, ExhibitValue] = {}
    for name, chart in charts.items():
        if isinstance(chart, BarChart):
            values |= {f"{name}[{bar.label}]": float(bar.value) for bar in chart.bars}
        elif isinstance(chart, MatrixChart):
            cells = itertools.product(chart.row_labels, chart.column_labels)
            for (row, column), value in zip(cells, chart.values.flat, strict=True):
                values[f"{name}[{row},{column}]"] = float(value)
    return values
