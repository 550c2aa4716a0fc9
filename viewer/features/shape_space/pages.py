"""The pages of Shape space. Each arranges panels and forwards input to the controller."""

from PyQt6.QtWidgets import QCheckBox, QWidget

from contourmap.core.chorus.similarity import SimilarityMeasure
from contourmap.core.experiments.recovery import CONFIGURATIONS, TEST_VIEW_COUNT
from contourmap.core.experiments.shape_space import defaults
from contourmap.core.experiments.shape_space.results import PageResult
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    PROBE_NAME,
    SLIDER_RANGES,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.viewer.features.shape_space.controller import ShapeSpaceController
from contourmap.viewer.features.shape_space.editors import ConfigurationEditor, ProbePanel
from contourmap.viewer.features.shape_space.map_panel import MapPanel
from contourmap.viewer.features.shape_space.panels import (
    ChartPanel,
    ShapeCheckList,
    ShapeSpacePanel,
    SliderGrid,
    split_horizontally,
    split_vertically,
)
from contourmap.viewer.features.shape_space.tooltips import TOOLTIPS
from contourmap.viewer.widgets.controls import (
    LabeledSlider,
    ValueComboBox,
    create_button,
    create_column_widget,
    create_label,
    create_row_layout,
)


class PageWidget(QWidget):
    def __init__(self, controller: ShapeSpaceController) -> None:
        super().__init__()
        self.controller = controller
        self.chart_panels: dict[str, ChartPanel] = {}
        self.setLayout(create_row_layout(self.create_content()))
        controller.state_changed.connect(self.show_state)
        controller.result_ready.connect(self.show_result)

    def create_content(self) -> QWidget:
        raise NotImplementedError

    def show_state(self, state: ShapeSpaceState) -> None:
        """Update the controls that depend only on `state`."""

    def show_result(self, result: PageResult) -> None:
        """Update the controls that depend on the domain's shapes."""

    def create_chart_panel(self, name: str, title: str, placeholder: str = "") -> ChartPanel:
        self.chart_panels[name] = ChartPanel(
            self.controller, name, title, TOOLTIPS[title], placeholder
        )
        return self.chart_panels[name]

    def create_slider(self, title: str, field: str, tip: str = "") -> LabeledSlider:
        """Return a slider that is bound to the state's `field`."""
        control = LabeledSlider(
            title,
            SLIDER_RANGES[field],
            0.01,
            lambda value: self.controller.update_state(**{field: value}),
        )
        control.setToolTip(f"<p>{tip}</p>" if tip else "")
        self.controller.state_changed.connect(
            lambda state: control.set_value(getattr(state, field))
        )
        return control

    def create_shape_combo(self, title: str, field: str, *extra_names: str) -> ValueComboBox[str]:
        """Return a combo box that is bound to the state's `field`, "first" or "second"."""
        control = ValueComboBox[str](
            title, [], lambda name: self.controller.update_state(**{field: name})
        )
        control.setSizeAdjustPolicy(
            ValueComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        control.setMinimumContentsLength(4 + 4 * len(extra_names))

        def update_options(result: PageResult) -> None:
            if space := result.fitted.space:
                control.set_options(
                    (name, name) for name in [*space.domain.named_shapes, *extra_names]
                )
                control.set_value(defaults.resolve_pair(result.state, space)[field == "second"])

        self.controller.result_ready.connect(update_options)
        return control


class ResponsesPage(PageWidget):
    def create_content(self) -> QWidget:
        self.probe = ProbePanel(self.controller)
        self.map = MapPanel(
            self.controller, ShapeSpacePage.RESPONSES, "The ring is the probe; stress {stress:.2f}"
        )
        first = split_vertically(
            (self.create_chart_panel("responses", "Responses"), 66),
            (self.create_chart_panel("levels", "Levels"), 34),
        )
        second = split_vertically(
            (self.map, 66), (self.create_chart_panel("nearest", "Nearest"), 34)
        )
        return split_horizontally((self.probe, 35), (first, 31), (second, 34))


class InstancesPage(PageWidget):
    def create_content(self) -> QWidget:
        pair = self.create_chart_panel("pair", "One winner, two shapes")
        left = split_vertically(
            (pair, 62), (self.create_chart_panel("patterns", "Their patterns"), 38)
        )
        judges = self.create_chart_panel("judges", "Two shapes with one winner")
        judges.header_layout.addWidget(create_button("New seed", self.controller.increment_seed))
        right = split_vertically(
            (judges, 36), (self.create_chart_panel("resolution", "How fine a difference?"), 64)
        )
        return split_horizontally((left, 50), (right, 50))


class MapPage(PageWidget):
    def create_content(self) -> QWidget:
        self.open = create_button("Open in Draw", self.controller.open_selected)
        caption = "{name}: {count:,} shapes, stress {stress:.2f}"
        self.map = MapPanel(
            self.controller,
            ShapeSpacePage.MAP,
            caption,
            self.open,
            hint="click to select, scroll to zoom",
        )
        near = self.create_chart_panel("neighbours", "Neighbours", "Select a shape on the map")
        return split_horizontally(
            (self.map, 66),
            (
                split_vertically(
                    (near, 52), (self.create_chart_panel("shepard", "Shepard diagram"), 48)
                ),
                34,
            ),
        )

    def show_state(self, state: ShapeSpaceState) -> None:
        self.open.setText("Use as the probe" if state.world in FAMILIES else "Open in Draw")
        self.open.setEnabled(state.selected is not None)


class SimilarityPage(PageWidget):
    def create_content(self) -> QWidget:
        update_state = self.controller.update_state
        measures = [(item.value.capitalize(), item) for item in SimilarityMeasure]
        self.measure = ValueComboBox(
            "Measure", measures, lambda measure: update_state(measure=measure)
        )
        self.fog = self.create_slider("Fog", "fog", TOOLTIPS["Fog"])
        self.sharpness = self.create_slider(
            "Graded to all-or-none", "sharpness", TOOLTIPS["sharpness"]
        )
        self.context = ShapeCheckList(
            "Context", self.controller.session, lambda names: update_state(context=names)
        )
        self.first, self.second = (
            self.create_shape_combo("First", "first"),
            self.create_shape_combo("Second", "second"),
        )
        self._context_label = create_label(style="caption", wrap=True)
        controls = (
            self.measure,
            self.fog,
            self.sharpness,
            create_row_layout(self.first, self.second),
        )
        body = create_column_widget(
            *controls, self._context_label, self.context, stretched=[self.context]
        )
        options_panel = ShapeSpacePanel(
            "Judgement", "How the question is asked", body, tip=TOOLTIPS["Judgement"]
        )
        matrices = split_horizontally(
            (self.create_chart_panel("matrix", "Similarity"), 50),
            (self.create_chart_panel("asymmetry", "Asymmetry"), 50),
        )
        below = split_horizontally(
            (self.create_chart_panel("fog", "Fog"), 50),
            (self.create_chart_panel("pair", "The pair"), 50),
        )
        return split_horizontally(
            (options_panel, 20), (split_vertically((matrices, 61), (below, 39)), 80)
        )

    def show_state(self, state: ShapeSpaceState) -> None:
        self.measure.set_value(state.measure)
        uses_context = state.measure is SimilarityMeasure.CONTRAST
        self.context.setEnabled(uses_context)
        self._context_label.setText(
            "In the context of:" if uses_context else "Only equation 2 uses a context."
        )

    def show_result(self, result: PageResult) -> None:
        self.context.set_shapes(result.fitted.previews, self.controller.state.context)


class MorphPage(PageWidget):
    def create_content(self) -> QWidget:
        self.first, self.second = (
            self.create_shape_combo("From", "first", PROBE_NAME),
            self.create_shape_combo("To", "second", PROBE_NAME),
        )
        self.along = self.create_slider("Way along", "along")
        strip = self.create_chart_panel("strip", "Morph")
        for index, part in enumerate((self.first, create_label("to"), self.second), 1):
            strip.header_layout.insertWidget(index, part)
        self.cells = QCheckBox("Cells and hull")
        self.cells.clicked.connect(
            lambda is_checked: self.controller.update_state(cells=is_checked)
        )
        hint = "The morph's path; cells and hull are those of the flat map"
        self.map = MapPanel(self.controller, ShapeSpacePage.MORPH, hint, self.cells)
        self.map.column_layout.addWidget(self.along)
        claims = self.create_chart_panel("claims", "Three claims", "Not measured yet")
        below = split_horizontally(
            (self.map, 41), (self.create_chart_panel("along", "Along the way"), 29), (claims, 30)
        )
        return split_vertically((strip, 27), (below, 73))

    def show_state(self, state: ShapeSpaceState) -> None:
        self.cells.setChecked(state.cells)


class InversePage(PageWidget):
    def create_content(self) -> QWidget:
        self.sliders = SliderGrid((0, 1), 1, self._on_slider_moved)
        zero_button = create_button(
            "All zero", lambda: self._set_responses(dict.fromkeys(self.sliders.sliders, 0.0))
        )
        pattern_panel = ShapeSpacePanel(
            "Pattern",
            "Set each module's response",
            self.sliders,
            zero_button,
            tip=TOOLTIPS["Pattern"],
        )
        right = split_vertically(
            (self.create_chart_panel("shares", "Its shares"), 58),
            (self.create_chart_panel("check", "Shown to the chorus"), 42),
        )
        return split_horizontally(
            (pattern_panel, 25), (self.create_chart_panel("blend", "The blend"), 37), (right, 38)
        )

    def show_result(self, result: PageResult) -> None:
        space = result.fitted.space
        if (
            result.state.page is ShapeSpacePage.INVERSE
            and space
            and result.state == self.controller.state
        ):
            self.sliders.set_values(
                space.references, defaults.resolve_target_responses(result.state, space)
            )

    def _on_slider_moved(self, *_: object) -> None:
        self._set_responses({name: item.value for name, item in self.sliders.sliders.items()})

    def _set_responses(self, responses: dict[str, float]) -> None:
        self.controller.update_state(responses=tuple(responses.items()))


class RecoverPage(PageWidget):
    def create_content(self) -> QWidget:
        update_state = self.controller.update_state
        self.editor = ConfigurationEditor(self.controller)
        self.configuration = ValueComboBox[str](
            "Configuration",
            [(name.capitalize(), name) for name in CONFIGURATIONS],
            lambda name: update_state(configuration=name, points=()),
        )
        self.configuration.setPlaceholderText("Your own")
        counts = [(f"{n} view{'s' * (n > 1)} of each", n) for n in range(1, TEST_VIEW_COUNT + 1)]
        self.views = ValueComboBox("Views", counts, lambda views: update_state(views=views))
        self.rerun, self._seed = (
            create_button("New seed", self.controller.increment_seed),
            create_label(style="caption"),
        )
        self.rerun.setProperty("prominent", True)
        hint = "Drag them; double-click to add, right-click to remove"
        shapes = ShapeSpacePanel(
            "The shapes", "", self.editor, self.configuration, tip=TOOLTIPS["The shapes"], hint=hint
        )
        seen = self.create_chart_panel("seen", "What was seen")
        seen.column_layout.addLayout(create_row_layout(self.rerun, self._seed, None, self.views))
        fits = (
            self.create_chart_panel("chorus", "From the chorus"),
            self.create_chart_panel("raw", "From raw pictures"),
        )
        top = split_horizontally((shapes, 36), *((item, 32) for item in fits))
        return split_vertically(
            (top, 60),
            (split_horizontally((seen, 36), (self.create_chart_panel("fit", "Fit"), 65)), 40),
        )

    def show_state(self, state: ShapeSpaceState) -> None:
        self.configuration.set_value("" if state.points else state.configuration)
        self.views.set_value(state.views)
        self._seed.setText(f"seed {state.seed}")


class TuningPage(PageWidget):
    def create_content(self) -> QWidget:
        plot = self.create_chart_panel("tuning", "Tuning")
        plot.header_layout.addWidget(create_button("New seed", self.controller.increment_seed))
        return split_horizontally(
            (self.create_chart_panel("changes", "The three kinds of change"), 42), (plot, 58)
        )


PAGES: dict[ShapeSpacePage, type[PageWidget]] = {
    ShapeSpacePage.RESPONSES: ResponsesPage,
    ShapeSpacePage.INSTANCES: InstancesPage,
    ShapeSpacePage.MAP: MapPage,
    ShapeSpacePage.SIMILARITY: SimilarityPage,
    ShapeSpacePage.MORPH: MorphPage,
    ShapeSpacePage.INVERSE: InversePage,
    ShapeSpacePage.RECOVER: RecoverPage,
    ShapeSpacePage.TUNING: TuningPage,
}
