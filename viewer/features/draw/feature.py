"""The Draw tab: the canvas with the Code, Distances and Chorus panels."""

from contourmap.viewer.features.draw.chorus_panel import ChorusPanel
from contourmap.viewer.features.draw.code_panel import CodePanel
from contourmap.viewer.features.draw.distance_panel import DistancePanel
from contourmap.viewer.session.commands import CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.draw_area import DrawArea


class DrawTab(DrawArea):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        super().__init__(session, commands)
        self.code_panel = CodePanel(session, commands)
        self.distance_panel = DistancePanel(session, commands)
        self.chorus_panel = ChorusPanel(session, commands)
        self.add_panel("code", self.code_panel)
        self.add_panel("table", self.distance_panel)
        self.add_panel("chorus", self.chorus_panel)
