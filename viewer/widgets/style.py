"""The palette and style sheet that apply a `Theme` to Qt's widgets."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QGuiApplication, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

from contourmap import assets
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME, Theme
from contourmap.viewer.rendering.primitives import blend_colors


def get_system_theme() -> Theme:
    hints = QGuiApplication.styleHints()
    return DARK_THEME if hints and hints.colorScheme() == Qt.ColorScheme.Dark else LIGHT_THEME


def apply_theme(window: QWidget, theme: Theme) -> None:
    QApplication.setPalette(_create_palette(theme))
    window.setStyleSheet(_create_style_sheet(theme))


def _create_palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    for color, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.panel, (role.Base, role.Button, role.ToolTipBase, role.HighlightedText)),
        (theme.window, (role.AlternateBase,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.muted, (role.PlaceholderText,)),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, QColor(theme.bar))
    return palette


def _create_style_sheet(theme: Theme) -> str:
    px = theme.scale_px
    tint, hover = (
        blend_colors(theme.panel, theme.accent, fraction).name() for fraction in (0.16, 0.07)
    )
    directory = Path(assets.__file__).parent.as_posix()
    arrow, check_mark = f"{directory}/arrow.svg", f"{directory}/tick.svg"
    return f"""
    * {{ font-size: {px(13)}px; }}
    QMenuBar, QStatusBar {{ background: {theme.window}; }}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QStatusBar::item {{ border: none; }}
    QSplitter::handle {{ background: transparent; }}
    QToolTip {{
        background: {theme.panel}; color: {theme.text}; border: 1px solid {theme.bar}; padding: 4px;
    }}
    QHeaderView {{ background: transparent; }}
    QHeaderView::section, QTableCornerButton::section {{
        background: {theme.panel}; color: {theme.text}; border: none; padding: 0 {px(4)}px;
    }}
    #ranking {{ background: {theme.panel}; }}
    #ranking QHeaderView::section {{ color: {theme.muted}; font-size: {px(12)}px; }}
    #ranking QHeaderView::section:hover {{ color: {theme.accent}; }}
    #card {{
        background: {theme.panel}; border: 1px solid {theme.border}; border-radius: {px(8)}px;
    }}
    #card QAbstractScrollArea[plain="true"], #plain {{ background: transparent; border: none; }}
    #title {{ font-weight: 600; font-size: {px(14)}px; }}
    #caption {{ color: {theme.muted}; font-size: {px(12)}px; }}
    #banner {{
        background: {blend_colors(theme.panel, theme.warning, 0.12).name()};
        border: 1px solid {theme.warning}; border-radius: {px(6)}px;
    }}
    QToolButton, QPushButton, QComboBox {{
        background: {theme.panel}; color: {theme.text}; border: 1px solid {theme.border};
        border-radius: {px(6)}px; padding: {px(4)}px {px(9)}px;
    }}
    QToolButton {{ padding: {px(3)}px {px(4)}px; }}
    QLineEdit {{
        background: {theme.panel}; border: 1px solid {theme.border};
        border-radius: {px(6)}px; padding: {px(3)}px {px(6)}px;
    }}
    QLineEdit:focus {{ border-color: {theme.accent}; }}
    QToolButton:hover, QPushButton:hover, QComboBox:hover {{ background: {hover}; }}
    QToolButton:checked, QPushButton:checked {{ background: {tint}; border-color: {theme.accent}; }}
    QToolButton:focus, QPushButton:focus, QComboBox:focus {{ border: 1px dashed {theme.accent}; }}
    QToolButton[prominent="true"], QPushButton[prominent="true"] {{
        background: {theme.accent}; color: {theme.panel}; border-color: {theme.accent};
        font-weight: 600;
    }}
    QToolButton[prominent="true"]:focus, QPushButton[prominent="true"]:focus {{
        border: 1px dashed {theme.panel};
    }}
    QToolButton:disabled, QPushButton:disabled, QComboBox:disabled {{
        background: {theme.panel}; color: {theme.bar}; border-color: {theme.border};
    }}
    QToolButton#segment {{ padding: {px(3)}px {px(10)}px; font-weight: 600; }}
    QToolButton#segment:checked {{ background: {theme.accent}; color: {theme.panel}; }}
    QComboBox::drop-down {{ border: none; width: {px(20)}px; }}
    QComboBox::down-arrow {{
        image: url("{arrow}"); width: {px(10)}px; height: {px(10)}px;
    }}
    QComboBox QAbstractItemView {{ selection-background-color: {theme.accent}; }}
    QTabBar::tab {{
        color: {theme.muted}; background: transparent; font-size: {px(14)}px; font-weight: 600;
        padding: {px(6)}px {px(14)}px;
        border-bottom: {px(2)}px solid transparent;
    }}
    QTabBar::tab:selected {{ color: {theme.text}; border-bottom-color: {theme.accent}; }}
    QPushButton#tab {{
        color: {theme.accent}; background: {tint}; border-color: transparent;
        font-size: {px(14)}px; font-weight: 600; padding: {px(3)}px {px(12)}px;
    }}
    QPushButton#tab:hover, QPushButton#tab:focus {{ border-color: {theme.accent}; }}
    QPushButton#tab::menu-indicator {{ width: 0; }}
    QTabBar::tab:focus {{ color: {theme.accent}; }}
    QSlider {{ min-height: {px(18)}px; }}
    QSlider::groove:horizontal {{
        height: {px(4)}px; background: {theme.border}; border-radius: 2px;
    }}
    QSlider::sub-page:horizontal {{ background: {theme.accent}; border-radius: 2px; }}
    QSlider::handle:horizontal {{
        background: {theme.panel}; border: 2px solid {theme.accent}; width: {2 * px(5)}px;
        margin: -{px(5)}px 0; border-radius: {px(5) + 1}px;
    }}
    QSlider::handle:horizontal:focus {{ background: {theme.accent}; }}
    QSlider::sub-page:horizontal:disabled {{ background: {theme.bar}; }}
    QSlider::handle:horizontal:disabled {{ border-color: {theme.bar}; }}
    QCheckBox::indicator {{
        width: {px(13)}px; height: {px(13)}px;
        border: 1px solid {theme.muted}; border-radius: {px(3)}px;
    }}
    QCheckBox::indicator:checked {{
        background: {LIGHT_THEME.accent}; border-color: {theme.accent}; image: url("{check_mark}");
    }}
    QCheckBox::indicator:disabled {{ background: {theme.border}; border-color: {theme.bar}; }}
    QProgressBar {{
        background: {theme.border}; border: none; border-radius: 3px; max-height: 6px;
    }}
    QProgressBar::chunk {{ background: {theme.accent}; border-radius: 3px; }}
    QScrollBar {{ background: transparent; }}
    QScrollBar:vertical {{ width: 10px; }}
    QScrollBar:horizontal {{ height: 10px; }}
    QScrollBar::handle {{ background: {theme.bar}; border-radius: 3px; margin: 2px; }}
    QScrollBar::handle:vertical {{ min-height: 28px; }}
    QScrollBar::handle:horizontal {{ min-width: 28px; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    """
