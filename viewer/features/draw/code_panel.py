"""The Code panel: the stages and the whole code, or the code as text."""

from bisect import bisect_left
from functools import partial
from math import ceil

from PyQt6.QtCore import QEasingCurve, QEvent, QPointF, QRectF, QSize, Qt, QVariantAnimation
from PyQt6.QtGui import (
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PyQt6.QtWidgets import QPlainTextEdit, QStackedWidget, QToolTip, QWidget

from contourmap.core.contour.sensors import format_code
from contourmap.viewer.features.draw.reading_combo import ReadingComboBox
from contourmap.viewer.model.sample_grid import get_tile_grid_shape
from contourmap.viewer.model.stage_descriptions import STAGE_LABELS
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.rendering.code import CodeLayout, paint_code
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS
from contourmap.viewer.rendering.text import MIN_FONT_PX
from contourmap.viewer.session.commands import CommandRegistry, create_command_button
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import create_button, make_opaque
from contourmap.viewer.widgets.panel import Panel

TOOLTIP = (
    "A <b>trit</b> is +, − or 0. Each is one sensor's output: the contour here is near its "
    "orientation, across it, or undefined. A sample's trits are its <b>codeword</b>. Orange shows "
    "where the stored glyph's trits differ."
)

TEXT_MARGIN_PX = 12
NORMALIZATION_DURATION_MS = 1400


class StageView(QWidget):
    """Clicking a stage enlarges it, and pointing at a sample highlights it in every panel."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setAccessibleName("Stages and code")
        make_opaque(self)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.animation = QVariantAnimation(self)
        self.animation.setKeyValues([(0, 0.0), (0.25, 0.0), (1, 1.0)])
        self.animation.setDuration(NORMALIZATION_DURATION_MS)
        self.animation.setEasingCurve(QEasingCurve.Type.InOutSine)
        for signal in (
            session.snapshot_ready,
            session.hovered_sample_changed,
            session.theme_changed,
            session.expanded_stage_changed,
            self.animation.valueChanged,
        ):
            signal.connect(self._request_repaint)
        session.expanded_stage_changed.connect(self._animate_normalization)
        session.pen_lifted.connect(self._animate_normalization)

    @property
    def code_layout(self) -> CodeLayout:
        session = self._session
        return CodeLayout.from_rect(self._box, session.expanded_stage, session.theme)

    @property
    def _box(self) -> QRectF:
        """It leaves a margin for the highlight of a sample at the edge."""
        return QRectF(self.rect()).adjusted(2, 0, -2, 0)

    def _request_repaint(self) -> None:
        self.update()

    def _animate_normalization(self) -> None:
        self.animation.stop()
        if self._session.expanded_stage is Stage.NORMALIZED:
            self.animation.start()

    def _get_normalization_progress(self) -> float:
        if self.animation.state() is QVariantAnimation.State.Running:
            return float(self.animation.currentValue())
        return 0 if self._session.is_pen_down else 1

    def minimumSizeHint(self) -> QSize:
        return QSize(320, 190)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        session = self._session
        if session.snapshot:
            with QPainter(self) as painter:
                painter.setRenderHints(SMOOTH_RENDER_HINTS)
                paint_code(
                    painter,
                    self._box,
                    session.snapshot,
                    session.theme,
                    session.expanded_stage,
                    session.hovered_sample_index,
                    self._get_normalization_progress(),
                )

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent):
            stage = self._find_stage_at(QPointF(event.pos()))
            text = f"<p>{STAGE_LABELS[stage].definition} Click to enlarge.</p>" if stage else ""
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)

    def _find_stage_at(self, point: QPointF) -> Stage | None:
        snapshot = self._session.snapshot
        return self.code_layout.find_stage_at(point) if snapshot and snapshot.glyph else None

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        session, shapes = self._session, Qt.CursorShape
        if event and session.snapshot and (glyph := session.snapshot.glyph):
            point = event.position()
            session.set_hovered_sample(self.code_layout.find_sample_at(point, glyph, session.theme))
            is_button = self._find_stage_at(point)
            self.setCursor(shapes.PointingHandCursor if is_button else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not event or event.button() != Qt.MouseButton.LeftButton:
            return
        if stage := self._find_stage_at(event.position()):
            self._session.set_hovered_sample(None)
            self._session.set_expanded_stage(
                None if stage is self._session.expanded_stage else stage
            )
        else:
            self.mouseMoveEvent(event)  # a touch screen has no hover

    def leaveEvent(self, event: QEvent | None) -> None:
        self._session.set_hovered_sample(None)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        snapshot, key = self._session.snapshot, Qt.Key
        if event and event.key() == key.Key_Escape and self._session.expanded_stage:
            self._session.set_expanded_stage(None)
            return
        if event and snapshot and snapshot.glyph:
            sensors = snapshot.glyph.sensors
            _, columns = get_tile_grid_shape(sensors)
            steps = {
                key.Key_Left: -1,
                key.Key_Right: 1,
                key.Key_Up: -columns,
                key.Key_Down: columns,
            }
            if step := steps.get(event.key()):  # type: ignore[call-overload]
                index = self._session.hovered_sample_index
                self._session.set_hovered_sample(
                    0 if index is None else (index + step) % len(sensors.sample_positions)
                )
                return
        super().keyPressEvent(event)


class CodePanel(Panel):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        self.stage_view, self.code_text = StageView(session), QPlainTextEdit()
        self._session, self._pages = session, QStackedWidget()
        self.code_text.setReadOnly(True)
        self.code_text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._pages.addWidget(self.stage_view)
        self._pages.addWidget(self.code_text)
        self._text_action = commands.add_toggle(
            "Code",
            "Show the code as text",
            self._pages.setCurrentIndex,
            "W",
            tip="Show every trit as text",
        )
        self._copy = commands.add_command("Code", "Copy code", self._copy_code, "Ctrl+C")
        self.reading_combo = ReadingComboBox(session, commands)
        self.back_button = create_button(
            "Back", partial(session.set_expanded_stage, None), "Close the enlarged stage"
        )
        self.back_button.setProperty("prominent", True)
        super().__init__(
            "Code",
            "",
            self._pages,
            self.reading_combo,
            create_command_button(self._text_action, "Text"),
            create_command_button(self._copy, "Copy"),
            self.back_button,
            tooltip=TOOLTIP,
        )
        commands.add_command("Code/Enlarge a stage", "Next stage", self._expand_next_stage, "S")
        for stage, label in STAGE_LABELS.items():
            commands.add_command(
                "Code/Enlarge a stage", label.title, partial(session.set_expanded_stage, stage)
            )
        session.snapshot_ready.connect(self._update_content)
        session.expanded_stage_changed.connect(self._show_stage_view)
        self._pages.currentChanged.connect(self._update_content)
        self._show_stage_view()

    def _expand_next_stage(self) -> None:
        """Enlarge each stage in turn, and then none."""
        cycle = [None, *Stage, None]
        self._session.set_expanded_stage(cycle[cycle.index(self._session.expanded_stage) + 1])

    def _show_stage_view(self) -> None:
        if self.back_button.hasFocus():
            self.stage_view.setFocus()
        self.back_button.setVisible(self._session.expanded_stage is not None)
        self._text_action.setChecked(False)
        self._pages.setCurrentWidget(self.stage_view)
        self._update_content()

    def format_code_text(self) -> str:
        """Return the code as Figure 3 prints it, with one line per row of samples."""
        glyph = self._session.snapshot.glyph if self._session.snapshot else None
        if not glyph:
            return ""
        _, columns = get_tile_grid_shape(glyph.sensors)
        text = [format_code(codeword) for codeword in glyph.codewords]
        return "\n".join(
            " ".join(text[index : index + columns]) for index in range(0, len(text), columns)
        )

    def _copy_code(self) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setText(self.format_code_text())

    def _update_content(self) -> None:
        glyph = self._session.snapshot.glyph if self._session.snapshot else None
        self._copy.setEnabled(glyph is not None)
        hint = "" if self._session.expanded_stage else "click a stage to enlarge it"
        self.set_caption("from ink to label", hint)
        self._update_code_text()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._update_code_text()

    def _update_code_text(self) -> None:
        """Show the code in the largest font that fits."""
        if self._pages.currentWidget() is not self.code_text:
            return
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        available_size = self._pages.size() - QSize(TEXT_MARGIN_PX, TEXT_MARGIN_PX)
        size = _find_largest_font_size(
            self.format_code_text().splitlines() or [" "], family, available_size
        )
        style_sheet = f'font-family: "{family}"; font-size: {size}px; border: none; padding: 0'
        if style_sheet != self.code_text.styleSheet():
            self.code_text.setStyleSheet(style_sheet)
        self.code_text.setPlainText(self.format_code_text())


def _find_largest_font_size(lines: list[str], family: str, available_size: QSize) -> int:
    """Return the size in pixels. It is measured, since line spacing depends on the font."""

    def is_too_large(size: int) -> bool:
        font = QFont(family)
        font.setPixelSize(size)
        metrics = QFontMetricsF(font)
        width, height = metrics.horizontalAdvance(lines[0]), ceil(metrics.height()) * len(lines)
        return width > available_size.width() or height > available_size.height()

    larger_sizes = range(MIN_FONT_PX + 1, available_size.height() // len(lines) + 1)
    return MIN_FONT_PX + bisect_left(larger_sizes, True, key=is_too_large)
