import pytest

from contourmap.viewer.widgets.controls import ValueComboBox
from tests.support.driver import SimulatedUser


@pytest.mark.parametrize("text", ["Fine", "Direction to trits", "WWW mmm 1989"])
def test_combo_box_elides_only_text_that_overflows(text):
    with SimulatedUser() as user:
        combo = ValueComboBox("Lesson", [(text * 2, 0)], print)
        combo.setParent(user.window)
        combo.adjustSize()
        assert combo.create_elided_style_option().currentText == text * 2
        combo.setItemText(0, text * 40)
        assert combo.create_elided_style_option().currentText.endswith("…")
        assert combo.currentText() == text * 40
