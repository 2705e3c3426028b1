"""The page before any folder is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from ..paths import resource
from .widgets import STRETCH, button, caption, column, holding, row

type Recent = tuple[Path, Path | None]  # the pictures, and the project if it is elsewhere


class Welcome(QWidget):
    def __init__(
        self, browse: Callable[[], None], sample: Callable[[], None], reopen: Callable[[Path, Path | None], None]
    ) -> None:
        super().__init__()
        logo, title = caption(), caption("Labeler", bold=True)
        logo.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(QSize(64, 64), self.devicePixelRatioF()))
        title.setStyleSheet("font-size: 30px")
        self.status = caption(dim=True)
        self._heading = caption("Recent", bold=True)
        self.recent = QListWidget()
        self.open_button = button("Open folder…", browse, primary=True)
        self.sample_button = button("Try the sample", sample)
        self.sample_button.setMinimumHeight(self.open_button.sizeHint().height())
        self.recent.setStyleSheet("QListWidget { border: none; border-radius: 6px } QListWidget::item { padding: 6px }")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self._openers: list[Callable[[], None]] = []
        self._reopen = reopen
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self._openers[self.recent.row(item)]())
        page = column(
            row(logo, column(title, caption("Type what is in each picture, and get pixel masks.")), STRETCH),
            row(self.open_button, self.sample_button, STRETCH),
            caption("Or drop a folder or pictures here. No picture leaves this computer.", dim=True),
            self._heading,
            self.recent,
            self.status,
        )
        page.setSpacing(16)
        (holder := holding(page)).setFixedWidth(520)
        self.setLayout(column(STRETCH, row(STRETCH, holder, STRETCH), STRETCH))

    def list_recent(self, recent: list[Recent]) -> None:
        self.recent.clear()
        self._openers = [partial(self._reopen, *entry) for entry in recent]
        for folder, _ in recent:
            self.recent.addItem(QListWidgetItem(f"{folder.name}    {folder.parent}"))
        self.recent.setFixedHeight(len(recent) * max(self.recent.sizeHintForRow(0), 0) + 4)
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(recent))
