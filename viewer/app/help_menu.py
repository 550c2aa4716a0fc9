"""The Help menu."""

from functools import cached_property, partial

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMessageBox

from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.app.manual_dialog import ManualDialog

ABOUT_HTML = """<h3>Contourmap</h3><p>Shows how a machine can see shape, after two papers:</p>
<p>P. Kanerva (1989), <i>Contour-map encoding of shape for early vision</i>.</p>
<p>S. Edelman, F. Cutzu and S. Duvdevani-Bar (1996), <i>Similarity to reference shapes as a basis
for shape representation</i>.</p>"""


class HelpMenu:
    def __init__(self, window: HostWindow) -> None:
        self._window, add_command = window, partial(window.commands.add_command, "Help")
        add_command("Manual", lambda: self.manual_dialog.show_page("window.md"))
        add_command("Glossary", lambda: self.manual_dialog.show_page("glossary.md"))
        add_command("Keys", self._show_shortcuts, QKeySequence.StandardKey.HelpContents)
        add_command("About Contourmap", partial(self._show_message, "About Contourmap", ABOUT_HTML))

    @cached_property
    def manual_dialog(self) -> ManualDialog:
        return ManualDialog(self._window)

    def _show_shortcuts(self) -> None:
        cells = [
            f"<td>{text}</td><td><b>{keys}</b></td>"
            for text, keys in self._window.commands.list_shortcuts()
        ]
        row_count = (len(cells) + 1) // 2
        rows = "".join(f"<tr>{''.join(cells[row::row_count])}</tr>" for row in range(row_count))
        self._show_message("Keys", f"<table cellpadding=3 style='white-space:pre'>{rows}</table>")

    def _show_message(self, title: str, html: str) -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, title, html, parent=self._window)
        box.finished.connect(box.deleteLater)
        box.open()
