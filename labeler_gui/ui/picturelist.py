"""Pictures as a list or a grid of thumbnails. It stays quick with a hundred thousand rows."""

from collections.abc import Sequence

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ..jobs.results import Crop
from .session import Session
from .theme import ACCENT, BAD, GOOD, WARNING
from .thumbnails import Thumb, Thumbnails
from .widgets import having

STATE_COLOURS = {"untagged": "#8b9099", "suggested": ACCENT, "edited": WARNING, "approved": GOOD}
_ROW, _CELL = QSize(200, 60), QSize(176, 164)
type Index = QModelIndex | QPersistentModelIndex


class PictureList(QListView):
    """The model only counts rows: a model in Python would be called for each of them."""

    def __init__(self, session: Session, thumbnails: Thumbnails, grid: bool) -> None:
        super().__init__()
        having(self, uniformItemSizes=True)
        self.session, self.thumbnails, self.grid = session, thumbnails, grid
        self.pictures: Sequence[int] = []
        self.crops: Sequence[Crop] = []  # one for each row, where the rows are regions
        self._rows, self._following = QStringListModel(self), False
        self.setModel(self._rows)
        self.setItemDelegate(_Cell(self))
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(24)
        if grid:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(True)
            self.setResizeMode(QListView.ResizeMode.Adjust)
        thumbnails.arrived.connect(self.viewport().update)
        session.listed.connect(self.show_rows)
        session.moved.connect(self._follow)
        self.show_rows()

    def sizeHint(self) -> QSize:
        return QSize(235, 400)

    def show_rows(self, pictures: Sequence[int] | None = None, crops: Sequence[Crop] = ()) -> None:
        self.pictures = self.session.rows if pictures is None else pictures
        self.crops = crops
        self._following = True
        self._rows.setStringList([""] * len(self.pictures))
        self._following = False
        self._follow()

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._following:
            selection = self.selectionModel().selection()
            spans = map(selection.at, range(selection.size()))
            self.session.select(
                list(dict.fromkeys(p for span in spans for p in self.pictures[span.top() : span.bottom() + 1]))
            )

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._following:
            self.session.go(self.pictures[current.row()], keep_selection=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.pictures and self.session.project.order:
            with QPainter(self.viewport()) as painter:
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No picture matches.")

    def _follow(self) -> None:
        at, current = self.currentIndex(), self.session.current
        if not (at.isValid() and self.pictures[at.row()] == current) and current in self.pictures and not self.crops:
            self._following = True
            self.selectionModel().setCurrentIndex(
                self._rows.index(self.pictures.index(current)), QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
            self._following = False


class _Cell(QStyledItemDelegate):
    def __init__(self, view: PictureList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL if self._view.grid else _ROW

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view = self._view
        cell = option.rect.adjusted(2, 1, -2, -1)
        line = option.fontMetrics.height()
        picture, project = view.pictures[index.row()], view.session.project
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(52, 120, 240, 70))
            painter.drawRoundedRect(cell, 5, 5)
        frame = (
            cell.adjusted(5, 5, -5, -2 * line - 6)
            if view.grid
            else QRect(cell.x() + 4, cell.y() + 3, 72, cell.height() - 6)
        )
        text = (
            QRect(frame.x(), frame.bottom() + 3, frame.width(), line)
            if view.grid
            else QRect(frame.right() + 8, cell.center().y() - 3 * line // 2, cell.right() - frame.right() - 10, line)
        )
        painter.setOpacity(0.35 if project.work(picture).excluded else 1)
        if image := view.thumbnails.get(Thumb(picture, view.crops[index.row()].box if view.crops else None)):
            target = QRect(frame.topLeft(), image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(frame.center())
            painter.drawImage(target, image)
        else:
            painter.fillRect(frame, option.palette.alternateBase())
        painter.setOpacity(1)
        state, colour = _state(view.session, picture)
        tags = ", ".join(view.session.tag_name(picture, tag) for tag in project.work(picture).tags)
        lines = [
            (project.name(picture), option.palette.text().color()),
            (state, QColor(colour)),
            (tags, option.palette.placeholderText().color()),
        ]
        if view.grid:
            painter.setBrush(QColor(colour))
            painter.drawEllipse(text.x(), text.center().y() - 3, 8, 8)
            lines = [("    " + lines[0][0], lines[0][1]), (f"{state}: {tags}" if tags else state, lines[2][1])]
        for number, (words, ink) in enumerate(lines):
            painter.setPen(ink)
            elide = Qt.TextElideMode.ElideRight if number else Qt.TextElideMode.ElideMiddle
            painter.drawText(
                text.translated(0, number * line),
                Qt.AlignmentFlag.AlignLeft,
                option.fontMetrics.elidedText(words, elide, text.width()),
            )
        painter.restore()


def _state(session: Session, picture: int) -> tuple[str, str]:
    work, file = session.project.work(picture), session.project.files[picture]
    trouble = (
        "missing"
        if file.missing
        else "failed"
        if picture in session.failures
        else "changed on disk"
        if file.changed
        else ""
    )
    words = [
        trouble or ("excluded" if work.excluded else work.state),
        ("⚑ flagged" if work.flagged else ""),
        work.split,
    ]
    return ", ".join(filter(None, words)), BAD if trouble or work.flagged else STATE_COLOURS[work.state]
