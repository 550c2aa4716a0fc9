"""The Shape space tab: the model's controls, and a row of pages that examine the model."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QTabBar, QWidget

from contourmap.core.chorus.features import FrontEnd
from contourmap.core.errors import InputError
from contourmap.core.experiments.shape_space import defaults
from contourmap.core.experiments.shape_space.library_space import LibrarySpace
from contourmap.core.experiments.shape_space.results import PageResult
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    SLIDER_RANGES,
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.viewer.features.shape_space.controller import ShapeSpaceController
from contourmap.viewer.features.shape_space.map_panel import MapPanel
from contourmap.viewer.features.shape_space.pages import PAGES, PageWidget
from contourmap.viewer.features.shape_space.panels import (
    ShapeCheckList,
    ShapeSpacePanel,
    split_horizontally,
)
from contourmap.viewer.model.tabs import ShapeSpaceTabState
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import (
    CaptionLabel,
    LabeledSlider,
    ValueComboBox,
    create_button,
    create_column_widget,
    create_label,
    create_row_layout,
)
from contourmap.viewer.widgets.panel import Panel

TOOLTIP = (
    "Each ticked shape is a <b>reference</b>: it has a <b>module</b>, trained to answer 1 to any "
    "view of it. Every other shape is known only by the pattern of their answers."
)
NOTES = {
    ShapeSpacePage.RECOVER: "Here the references are the ringed shapes of the configuration.",
    ShapeSpacePage.TUNING: "Here there is one module, for the family's average shape.",
}


class ModelPanel(ShapeSpacePanel):
    def __init__(self, controller: ShapeSpaceController) -> None:
        self._controller, update_state = controller, controller.update_state
        self.world = ValueComboBox[DomainKind](
            "World", [], lambda new: controller.set_state(controller.state.switch_domain(new))
        )
        self.references = ShapeCheckList("References", controller.session, self._set_references)
        self.add = create_button(
            "Add the probe", controller.add_probe, "Make it a reference, with a module"
        )
        self.training = ValueComboBox(
            "Training",
            [("Positive only", False), ("Contrasting", True)],
            controller.set_training,
        )
        self.training.setToolTip(
            "<p>The paper's modules see only their own shape. Contrasting ones also learn to be "
            "silent for the other references.</p>"
        )
        self.front_end = ValueComboBox[FrontEnd | None](
            "Front end",
            [],
            lambda front_end: update_state(front_end=front_end),
        )
        self.front_end.setToolTip(
            "<p>The features that the modules receive. Any choice but <b>As in Draw</b> trains a "
            "custom model, whose contour trits are those of the fine preset.</p>"
        )
        self.tuning = LabeledSlider(
            "Width of tuning", SLIDER_RANGES["width"], 0.05, lambda width: update_state(width=width)
        )
        self.tuning.setToolTip("<p>σ, over the distance between two views of one shape.</p>")
        self._note = create_label(style="caption", wrap=True)
        self.defaults = create_button(
            "Defaults", self.reset_model, "The default references and training"
        )
        self.world.setSizeAdjustPolicy(
            ValueComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        parts = self.world, self.references, self._note, self.add, self.training, self.front_end
        body = create_column_widget(
            *parts,
            self.tuning,
            create_row_layout(self.defaults),
            stretched=(self.references, self._note),
        )
        super().__init__("Chorus", "", body, tip=TOOLTIP)
        controller.state_changed.connect(self._update_controls)
        controller.result_ready.connect(self._show_references)
        self._update_controls(controller.state)

    def reset_model(self) -> None:
        self._controller.update_state(references=(), contrasting=None, width=None, front_end=None)

    def _set_references(self, names: tuple[str, ...]) -> None:
        if len(names) < 2:
            self._controller.session.report_error(
                InputError("A chorus needs two references; keep two.")
            )
            self._controller.refresh_result()
        else:
            self._controller.update_state(references=names)

    def _update_controls(self, state: ShapeSpaceState) -> None:
        is_experiment, sent = state.page in defaults.EXPERIMENT_PAGES, self._controller.glyphs
        options = [("Animals", DomainKind.ANIMALS), ("Letter family", DomainKind.LETTERS)]
        if not is_experiment:
            options.insert(0, ("Library glyphs", DomainKind.GLYPHS))
            options += [] if sent is None else [(sent.name, DomainKind.SET)]
        self.world.set_options(options)
        is_listed = any(world is state.world for _, world in options)
        self.world.set_value(state.world if is_listed else options[0][1])
        training = defaults.resolve_training(state)
        is_library_model = self._controller.uses_library_model
        settings = self._controller.session.scene.settings
        self.training.set_value(
            not settings.positive_only if is_library_model else training.contrasting
        )
        self.training.setEnabled(state.page is not ShapeSpacePage.TUNING)
        front_ends: list[tuple[str, FrontEnd | None]] = [
            (item.value.capitalize(), item) for item in FrontEnd
        ]
        if state.world is DomainKind.GLYPHS and not is_experiment:
            front_ends.insert(0, ("As in Draw", None))
        self.front_end.set_options(front_ends)
        self.front_end.set_value(
            None if is_library_model and front_ends[0][1] is None else training.front_end
        )
        self.tuning.setVisible(not is_library_model)
        self.tuning.set_value(training.effective_width)
        self._note.setText(NOTES.get(state.page, ""))
        self._note.setVisible(is_experiment)
        for part in (self.references, self.add):
            part.setVisible(not is_experiment)
        if is_experiment:
            self.set_caption("", "How modules are trained")

    def _show_references(self, result: PageResult) -> None:
        if space := result.fitted.space:
            self.references.set_shapes(result.fitted.previews, space.references)
            if isinstance(space, LibrarySpace):
                self.set_caption("The same model as in Draw")
            elif result.state.world in FAMILIES:
                self.set_caption("", "Tick the references")
            else:
                self.set_caption("A custom model, unlike Draw's")
            self._update_controls(self._controller.state)


QUESTIONS = {
    ShapeSpacePage.RESPONSES: "What does each module make of a shape?",
    ShapeSpacePage.INSTANCES: "What does the chorus tell apart that its winner can't?",
    ShapeSpacePage.MAP: "Which shapes are alike?",
    ShapeSpacePage.SIMILARITY: "Does likeness depend on how we ask?",
    ShapeSpacePage.MORPH: "What lies between two shapes?",
    ShapeSpacePage.INVERSE: "Which shape gives a pattern?",
    ShapeSpacePage.RECOVER: "Do patterns mirror the shapes' layout? (Figure 3)",
    ShapeSpacePage.TUNING: "Does a module mind view, or shape? (Figure 2)",
}


class ShapeSpaceTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.controller = ShapeSpaceController(session, self)
        self.model_panel = ModelPanel(self.controller)
        self.page_bar, self._stack, self._question = QTabBar(), QStackedWidget(), CaptionLabel()
        self._hidden_panels: list[Panel] = []
        self._pages: dict[ShapeSpacePage, PageWidget] = {}
        self.page_bar.setAccessibleName("Pages")
        self.page_bar.setDrawBase(False)
        self.page_bar.setExpanding(False)
        for page in ShapeSpacePage:
            self.page_bar.setTabToolTip(
                self.page_bar.addTab(page.value.capitalize()), QUESTIONS[page]
            )
        self.page_bar.currentChanged.connect(self._select_page)
        heading = create_row_layout(self.page_bar, self._question, spacing=12)
        heading.setStretchFactor(self._question, 1)
        pages = create_column_widget(heading, self._stack, stretched=[self._stack])
        self.setLayout(create_row_layout(split_horizontally((self.model_panel, 15), (pages, 85))))
        self.controller.state_changed.connect(self._show_page)
        self._notice = create_label(
            "Stopped. Choose a page or change a setting to start again.", "caption"
        )
        self._notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self._notice)
        self.controller.stopped.connect(lambda: self._stack.setCurrentWidget(self._notice))
        self.controller.result_ready.connect(lambda: self._stack.setCurrentWidget(self.page))
        session.snapshot_ready.connect(self._refresh_if_visible)

    @property
    def state(self) -> ShapeSpaceState:
        return self.controller.state

    @property
    def page(self) -> PageWidget:
        """The current page, which is created on first use."""
        page = self.state.page
        if page not in self._pages:
            self._pages[page] = PAGES[page](self.controller)
            self._stack.addWidget(self._pages[page])
        return self._pages[page]

    def get_state(self) -> ShapeSpaceTabState:
        hidden_ids = tuple(panel.panel_id for panel in self._hidden_panels)
        return ShapeSpaceTabState(self.state, self.page_bar.isHidden(), hidden_ids)

    def set_state(self, state: ShapeSpaceTabState) -> None:
        """Apply `state`. Raises `InputError` afterwards if it hides a panel that the page lacks."""
        for panel in self._hidden_panels:
            panel.show()
        self.controller.set_state(state.state)
        for widget in (self.model_panel, self.page_bar):
            widget.setVisible(not state.is_page_only)
        panels = {panel.panel_id: panel for panel in Panel.find_panels(self.page)}
        self._hidden_panels = [panels[key] for key in state.hidden_panel_ids if key in panels]
        for panel in self._hidden_panels:
            panel.hide()
        for key in state.hidden_panel_ids:
            if key not in panels:
                raise InputError(f"hide names {key!r}; choose from {', '.join(panels)}")

    def reset_zoom(self) -> None:
        for panel in Panel.find_panels(self.page):
            if isinstance(panel, MapPanel):
                panel.view.reset_zoom()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.controller.set_state(self.state)

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.controller.refresh_result()

    def _select_page(self, index: int) -> None:
        if (page := list(ShapeSpacePage)[index]) is not self.state.page:
            self.controller.update_state(page=page)

    def _show_page(self, state: ShapeSpaceState) -> None:
        is_new = state.page not in self._pages
        self._stack.setCurrentWidget(self.page)
        self.page_bar.setCurrentIndex(list(ShapeSpacePage).index(state.page))
        self._question.setText(QUESTIONS[state.page])
        if is_new:
            self.controller.state_changed.emit(state)  # for the new page's controls
