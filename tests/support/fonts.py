"""A fixture that runs a test under several application fonts."""

import pytest
from PyQt6.QtGui import QFont, QFontDatabase

from contourmap.viewer.rendering import text

FONT_FAMILIES = [None, "Noto Sans", "DejaVu Sans"]
"""The system default, a font with tall lines, and a font with wide characters."""


def clear_font_caches():
    for member in vars(text).values():
        if hasattr(member, "cache_clear"):
            member.cache_clear()


@pytest.fixture(params=FONT_FAMILIES, ids=lambda family: family or "default")
def application_font(qapp, request):
    default_font = qapp.font()
    if request.param and request.param not in QFontDatabase.families():
        pytest.skip(f"{request.param} is not installed")
    qapp.setFont(QFont(request.param or default_font.family(), default_font.pointSize()))
    clear_font_caches()
    yield
    qapp.setFont(default_font)
    clear_font_caches()
