from PyQt6.QtCore import QUrl


def test_help_menu_opens_the_manual_and_follows_its_links(user):
    user.trigger_menu_item("Manual")
    dialog = user.window.help_menu.manual_dialog
    assert dialog.isVisible()
    assert dialog.browser.toPlainText().startswith("The window")
    assert dialog.browser.horizontalScrollBar().maximum() == 0
    dialog.browser.anchorClicked.emit(QUrl("glossary.md"))
    assert dialog.contents.currentItem().text() == "Glossary"


def test_glossary_defines_the_terms_on_screen(user):
    user.trigger_menu_item("Glossary")
    cells = user.window.help_menu.manual_dialog.browser.toPlainText().splitlines()
    terms = {"Orientation", "Codeword", "Normalised", "Similarity", "Response", "Familiarity"}
    assert terms <= set(cells)
