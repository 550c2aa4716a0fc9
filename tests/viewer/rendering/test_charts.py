from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.core.analysis import charts
from contourmap.core.errors import FileError
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME
from contourmap.viewer.rendering.charts import paint_chart
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.output import save_figure

pytestmark = pytest.mark.usefixtures("qapp")

TITLE = "<b>&"
XY = np.array([(0.0, 0), (1, 2), (2, 1)])
INK = np.full((5, 7), 255, np.uint8)
CHARTS = [
    charts.PlotChart(
        TITLE, [charts.LineMark(XY, "a", 0, charts.Marker.RING, np.ones(3))], "x", "y"
    ),
    charts.PlotChart(
        TITLE,
        [charts.PolygonMark(XY), charts.SegmentMark(XY, -XY), charts.ImageMark(XY, [INK] * 3, 1)],
    ),
    charts.PlotChart(TITLE, [charts.ScatterMark(XY[:1], point_labels=["alone"])], "x", "y"),
    charts.BarChart(TITLE, [charts.Bar("a", 1), charts.Bar("b", 0, None)]),
    charts.MatrixChart(TITLE, XY - 1, "abc", ["a long name", "another long name"]),
    charts.GalleryChart(TITLE, [[INK, INK]], [["a", "b"]]),
]


def save_chart(path, chart, size=(300, 240), theme=LIGHT_THEME):
    save_figure(path, Figure(size, lambda painter, box: paint_chart(painter, box, chart, theme)))
    return path


def find_pixels(path, colour):
    return np.nonzero((np.asarray(Image.open(path)) == QColor(colour).getRgb()).all(axis=2))


@pytest.mark.parametrize("chart", CHARTS)
def test_every_chart_is_drawn_in_every_format(chart, tmp_path):
    drawn = np.asarray(Image.open(save_chart(tmp_path / "a.PNG", chart)))[..., 3] > 0
    assert drawn.shape == (750, 937), "300 pixels to the inch"
    assert drawn[:56].any(), "the title"
    assert drawn[94:].any(), "the body"
    assert TITLE in ElementTree.parse(save_chart(tmp_path / "a.svg", chart)).getroot().itertext()
    assert save_chart(tmp_path / "a.pdf", chart).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("chart", CHARTS)
@pytest.mark.parametrize("size", [(60, 70), (200, 90), (900, 700)])
def test_a_chart_is_drawn_at_any_size(chart, size):
    blank = QImage(*size, QImage.Format.Format_RGB32)
    blank.fill(QColor(DARK_THEME.panel))
    drawn = blank.copy()
    with QPainter(drawn) as painter:
        paint_chart(painter, drawn.rect().toRectF(), chart, DARK_THEME.with_presentation_scale(1.5))
    assert drawn != blank


def test_a_map_has_one_scale_with_y_up(tmp_path):
    corners = [
        charts.ScatterMark(np.array([p]), color_index=i)
        for i, p in enumerate([(0, 0), (2, 0), (0, 1)])
    ]
    path = save_chart(tmp_path / "a.png", charts.PlotChart("", corners))
    origin, east, north = (
        np.mean(find_pixels(path, LIGHT_THEME.series[i]), axis=1) for i in range(3)
    )
    assert east[1] - origin[1] == pytest.approx(2 * (origin[0] - north[0]), abs=2)
    assert east[1] > origin[1]


def test_bars_are_as_long_as_their_values(tmp_path):
    path = save_chart(
        tmp_path / "a.png", charts.BarChart("", [charts.Bar("a", 3, 0), charts.Bar("b", 1, 1)])
    )
    long, short = (np.ptp(find_pixels(path, LIGHT_THEME.series[i])[1]) for i in range(2))
    assert long / short == pytest.approx(3, abs=0.1)


def test_a_failed_figure_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.png"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        save_figure(path, Figure((9, 9), lambda painter, box: 1 / 0), force=True)
    assert path.read_text() == "old"
    with pytest.raises(FileError, match=r"\.png, \.svg or \.pdf"):
        save_chart(tmp_path / "a.bmp", CHARTS[0])
