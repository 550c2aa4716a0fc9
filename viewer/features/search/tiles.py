"""The tiles of the strip and the rows of the ranked list."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter

from contourmap.viewer.features.search.model import SearchModel
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.images import draw_thumbnail
from contourmap.viewer.rendering.text import ALIGN_RIGHT, draw_text

MAX_LISTED_IDENTICAL = 8


class StripTiles:
    """A `TileSource` whose items are indices into the model's matches."""

    def __init__(self, model: SearchModel) -> None:
        self._model = model

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        return [partial(self.paint_match, item) for item in items]

    def describe_item(self, item: int) -> str:
        match = self._model.result.matches[item]
        lines = [f"{match.code_point} {match.name}", f"{match.script}, in {match.font}"]
        if match.identical:
            lines.append(f"Drawn the same: {' '.join(match.identical[: 4 * MAX_LISTED_IDENTICAL])}")
        return "\n".join(lines)

    def paint_match(self, item: int, painter: QPainter, box: QRectF) -> None:
        theme = self._model.session.theme
        if (ink := self._model.result.inks[item]) is not None:
            margin = box.height() / 6
            draw_thumbnail(painter, box.adjusted(margin, margin, -margin, -margin), ink, theme.ink)


class ListRows(StripTiles):
    def paint_match(self, item: int, painter: QPainter, box: QRectF) -> None:
        theme, match = self._model.session.theme, self._model.result.matches[item]
        scale, side = theme.scale_px, box.height()
        rank_box = QRectF(box.left(), box.top(), scale(28), side)
        draw_text(painter, rank_box, str(item + 1), theme.muted, scale(11), ALIGN_RIGHT)
        super().paint_match(item, painter, QRectF(rank_box.right() + 4, box.top(), side, side))
        text_box = box.adjusted(scale(38) + side, scale(3), -scale(10), -side / 2)
        draw_text(painter, text_box, f"{match.distance:.2f}", theme.muted, scale(12), ALIGN_RIGHT)
        draw_text(
            painter, text_box.adjusted(0, 0, -scale(40), 0), match.name, theme.text, scale(13)
        )
        details = [match.code_point, match.script, match.font]
        if match.identical:
            details.append(f"same as {' '.join(match.identical[:MAX_LISTED_IDENTICAL])}")
        text_box.translate(0, text_box.height())
        draw_text(painter, text_box, " · ".join(details), theme.muted, scale(12))
