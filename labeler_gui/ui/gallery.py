"""The curator's grid: filter, select many, and act on them."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from ..jobs.browsing import crops
from ..jobs.results import Crop
from .filters import Filters
from .lane import once
from .picturelist import PictureList
from .session import Session
from .thumbnails import Thumbnails
from .widgets import STRETCH, caption, choice, column, fill, row, tool


class Gallery(QWidget):
    opened = Signal()

    def __init__(self, session: Session, thumbnails: Thumbnails, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.session, self._lane = session, session.lane("crops")
        self.grid = PictureList(session, thumbnails, grid=True)
        self.filters = Filters(session, short=False)
        self.kind = choice(self._show)
        self._count = caption(dim=True)
        self.kind.setMinimumContentsLength(16)
        buttons = (tool(actions[name], text=True) for name in ("approve_selected", "exclude", "flag", "similar"))
        self.setLayout(
            column(column(self.filters, row(self.kind, *buttons, STRETCH, self._count), margin=5), self.grid)
        )
        self.grid.activated.connect(self.opened)
        session.listed.connect(self._show)
        for signal in (session.classes_changed, session.listed, session.selected):
            signal.connect(self._draw)
        self._draw()

    def _draw(self) -> None:
        session = self.session
        fill(
            self.kind,
            [
                ("Whole pictures", None),
                *((f"Regions of {name}", label) for label, name in session.project.names.items()),
            ],
        )
        chosen = f"{len(session.selection):,} of " if len(session.selection) > 1 else ""
        self._count.setText(
            f"{chosen}{len(self.grid.pictures):,}" + (", least typical first" if self.grid.crops else "")
        )

    def _show(self) -> None:
        self._lane.cancel()
        if (chosen := self.kind.currentData()) is not None:
            self._lane.start(once(crops, chosen, self.session.rows, self.session.summaries), on_return=self._take)
        elif self.grid.pictures is not self.session.rows:
            self.grid.show_rows()
            self._draw()

    def _take(self, found: list[tuple[int, Crop]]) -> None:
        self.grid.show_rows([picture for picture, _ in found], [crop for _, crop in found])
        self._draw()
