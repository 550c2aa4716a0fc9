import pytest

from contourmap.core.glyphs.letter_case import find_case_alternative
from contourmap.core.settings import Framing


@pytest.mark.parametrize(
    ("label", "labels", "framing", "expected"),
    [
        ("c", "cC", Framing.FULL, "C"),
        ("W", "wW", Framing.KEEP_SLANT, "w"),
        ("a", "aA", Framing.FULL, None),
        ("c", "abc", Framing.FULL, None),
        ("c", "cC", Framing.SHARED, None),
        ("co", ["co", "CO"], Framing.FULL, None),
    ],
)
def test_find_case_alternative(label, labels, framing, expected):
    assert find_case_alternative(label, list(labels), framing) == expected
