"""Review progress, pictures and pixels by class, and which tags come together."""

import numpy as np

from ...jobs.browsing import Statistics, statistics
from ..charts import Bars, Matrix, save_picture
from ..lane import once
from ..picturelist import STATE_COLOURS
from ..session import Session
from ..widgets import STRETCH, Panel, button, column, holding, scrolling


class StatisticsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._lane = session.lane("statistics")
        later = session.debounced(700, self.refresh)
        self.progress = Bars("Review progress")
        self.pictures = Bars("Pictures by tag")
        self.pixels = Bars("Pixels by class")
        self.together = Matrix("Pictures that have both tags")
        charts = holding(column(self.progress, self.pictures, self.pixels, self.together, margin=6))
        self.setLayout(
            scrolling(column(charts, button("Save the charts…", lambda: save_picture(charts)), STRETCH, margin=2))
        )
        session.changed.connect(later)
        session.summarised.connect(later)

    def draw(self) -> None:
        self._lane.start(once(statistics, self.session.project, self.session.summaries), on_return=self._take)

    def _take(self, found: Statistics) -> None:
        names = self.session.project.names
        classes = self.session.project.classes
        total = found.pixels.total()
        self.progress.set([(state, count, f"{count:,}", STATE_COLOURS[state]) for state, count in found.states.items()])
        self.pictures.set(
            [
                (names[tag], count, f"{count:,}", classes[tag].colour)
                for tag, count in found.pictures.most_common()
                if tag in names
            ]
        )
        self.pixels.set(
            [
                (names[tag], count, f"{count / total:.1%}", classes[tag].colour)
                for tag, count in found.pixels.most_common()
                if tag in names
            ]
        )
        tags = [tag for tag, _ in found.pictures.most_common() if tag in names]
        shown = [names[tag] for tag in tags]
        self.together.set(np.array([[found.together[a, b] for b in tags] for a in tags], float), shown, shown, ",.0f")
