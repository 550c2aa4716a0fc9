"""The map of a shape space, on which shapes can be selected."""

from dataclasses import replace

import numpy as np
from PyQt6.QtWidgets import QWidget

from contourmap.core.analysis.charts import (
    DotMark,
    LineMark,
    Mark,
    Marker,
    PolygonMark,
    ProbeMark,
    SegmentMark,
    ThumbnailMark,
)
from contourmap.core.arrays import IntArray
from contourmap.core.chorus.shape_space import ShapeSpaceMap
from contourmap.core.experiments.shape_space.results import PageResult
from contourmap.core.experiments.shape_space.state import ShapeSpacePage
from contourmap.viewer.features.shape_space.controller import ShapeSpaceController
from contourmap.viewer.features.shape_space.panels import ShapeSpacePanel
from contourmap.viewer.features.shape_space.script_marks import (
    assign_script_colors,
    create_script_marks,
)
from contourmap.viewer.rendering.map_marks import assign_color_indices
from contourmap.viewer.widgets.chart_view import EmbeddingView
from contourmap.viewer.widgets.controls import create_button

TOOLTIP = (
    "Shapes with similar responses lie close. Dots of one label share a colour, "
    "and characters of several scripts are coloured by script. "
    "<b>Stress</b> is how much the flat map distorts the similarities: under 0.1 is faithful. "
    "Scroll to zoom, and drag to move."
)


def create_background_marks(
    result: PageResult, space_map: ShapeSpaceMap, color_count: int
) -> list[Mark]:
    """Return the marks that do not depend on the probe or the selection."""
    fitted, colors = result.fitted, assign_color_indices(space_map.named_points, color_count)
    marks: list[Mark]
    if (morph := fitted.morph) and result.state.cells:
        marks = [
            PolygonMark(cell, int(colors[index]), is_unbounded=True)
            for index, cell in morph.voronoi_cells.items()
        ]
        marks.append(
            LineMark(np.vstack([morph.hull, morph.hull[:1]]), color_index=None, dashed=True)
        )
    else:
        marks = [
            DotMark(
                space_map.points,
                np.append(colors, -1)[space_map.instance_shape_indices],
            )
        ]
    if fitted.morph:
        marks.append(LineMark(fitted.morph.points, marker=Marker.DOT))
    if fitted.thumbnails is None:
        previews, references = list(fitted.previews.values()), space_map.reference_indices
        others = set(range(len(previews))) - set(references)
        marks.append(
            ThumbnailMark(
                space_map.named_points, previews.__getitem__, references, faint_indices=others
            )
        )
    return marks


def create_foreground_marks(
    result: PageResult, space_map: ShapeSpaceMap, color_indices: IntArray | None = None
) -> list[Mark]:
    """Return the instances' thumbnails with the selection, or else the probe."""
    fitted, points, selected = result.fitted, space_map.points, result.state.selected
    if fitted.thumbnails is None:
        image = result.preview if fitted.morph else None
        return [] if result.position is None else [ProbeMark(result.position[None], image)]
    thumbnails = ThumbnailMark(
        points, fitted.thumbnails.__getitem__, is_framed=True, color_indices=color_indices
    )
    if result.neighbor_indices is None or selected is None:
        return [thumbnails]
    neighbors = result.neighbor_indices.tolist()
    return [
        SegmentMark(points[[selected] * len(neighbors)], points[neighbors], color_index=1),
        replace(
            thumbnails,
            priority_indices=[selected, *neighbors],
            selected_index=selected,
            outlined_indices=neighbors,
        ),
    ]


class MapPanel(ShapeSpacePanel):
    """`caption` is a format string with the fields `name`, `count` and `stress`."""

    def __init__(
        self,
        controller: ShapeSpaceController,
        page: ShapeSpacePage,
        caption: str,
        *controls: QWidget,
        hint: str = "",
    ) -> None:
        self.view = EmbeddingView(controller.session, "Map")
        fit_button = create_button("Fit", self.view.reset_zoom, "Show the whole map")
        super().__init__("Map", "", self.view, *controls, fit_button, tip=TOOLTIP)
        self._controller, self._page, self._caption, self._hint = controller, page, caption, hint
        self._domain_key: object = None
        """Identifies the domain across teaching and changes of model, which preserve the zoom."""
        self._background_key: object = None
        self._background_marks: list[Mark] = []
        self._script_colors: IntArray | None = None
        controller.result_ready.connect(self._show_result)
        if page is ShapeSpacePage.MAP:
            self.view.point_clicked.connect(self._select_instance)

    def _show_result(self, result: PageResult) -> None:
        domain_key, space_map = (result.state.world, result.fitted.key.source_id), result.fitted.map
        if domain_key != self._domain_key:  # also releases the previous domain's glyphs
            self._domain_key, self._background_key, self._background_marks = domain_key, None, []
            self.view.set_marks([])
            self.view.reset_zoom()
        if result.state.page is not self._page or not space_map:
            return
        if self._background_key != (key := (result.fitted, result.state.cells)):
            color_count = len(self._controller.session.theme.series)
            self._background_key, self._background_marks = (
                key,
                create_background_marks(result, space_map, color_count),
            )
            self._script_colors = None
            labels = space_map.space.domain.instances.labels
            if result.fitted.thumbnails is not None and (
                colors := assign_script_colors(labels, color_count)
            ):
                self._background_marks = [*create_script_marks(space_map.points, *colors)]
                self._script_colors = colors[1]
        foreground_marks = create_foreground_marks(result, space_map, self._script_colors)
        self.view.set_marks(self._background_marks + foreground_marks)
        shapes = space_map.space.domain.instances
        self.set_caption(
            self._caption.format(name=shapes.name, count=len(shapes), stress=space_map.stress),
            self._hint,
        )

    def _select_instance(self, index: int | None, is_double_click: bool) -> None:
        self._controller.update_state(selected=index)
        if is_double_click:
            self._controller.open_selected()
