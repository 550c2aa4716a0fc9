"""The window that shows the pages of the manual."""

from pathlib import Path
from typing import Any, override

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QImage, QTextDocument
from PyQt6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from contourmap import assets
from contourmap.viewer.widgets.controls import PANEL_SPACING, create_row_layout

MANUAL_DIRECTORY = Path(assets.__file__).resolve().parents[1] / "docs"
FIRST_PAGES = "window.md", "glossary.md"
DIALOG_SIZE_PX, CONTENTS_WIDTH_PX, MAX_IMAGE_WIDTH_PX = (980, 640), 210, 680


class PageBrowser(QTextBrowser):
    @override
    def loadResource(self, type: int, name: QUrl) -> Any:
        """Scale a screenshot down to the page, which Qt would scroll horizontally."""
        if type != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(type, name)
        image = QImage(str(MANUAL_DIRECTORY / name.fileName()))
        image.setDevicePixelRatio(ratio := self.devicePixelRatioF())
        if image.width() <= (max_width := round(ratio * MAX_IMAGE_WIDTH_PX)):
            return image
        return image.scaledToWidth(max_width, Qt.TransformationMode.SmoothTransformation)


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Contourmap manual")
        self.resize(*DIALOG_SIZE_PX)
        names = sorted(path.name for path in MANUAL_DIRECTORY.glob("*.md"))
        self.page_names = list(dict.fromkeys([*FIRST_PAGES, *names]))
        self.contents, self.browser = QListWidget(), PageBrowser()
        self.contents.setAccessibleName("Pages")
        self.contents.setFixedWidth(CONTENTS_WIDTH_PX)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.addItems(map(_read_title, self.page_names))
        self.contents.currentRowChanged.connect(self._load_page)
        self.browser.setOpenLinks(False)
        self.browser.anchorClicked.connect(self._open_link)
        layout = create_row_layout(self.contents, self.browser, spacing=PANEL_SPACING)
        layout.setContentsMargins(*[PANEL_SPACING] * 4)
        self.setLayout(layout)

    def show_page(self, name: str) -> None:
        """Open the window at the page with the file name `name`."""
        self.contents.setCurrentRow(self.page_names.index(name))
        self.show()
        self.raise_()

    def _load_page(self, row: int) -> None:
        self.browser.setMarkdown((MANUAL_DIRECTORY / self.page_names[row]).read_text("utf-8"))
        if document := self.browser.document():
            document.setDocumentMargin(2 * PANEL_SPACING)

    def _open_link(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        elif url.fileName() in self.page_names:
            self.show_page(url.fileName())


def _read_title(name: str) -> str:
    return (MANUAL_DIRECTORY / name).read_text("utf-8").partition("\n")[0].lstrip("# ")
