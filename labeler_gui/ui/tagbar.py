"""Tags as chips, suggestions as ghost chips, and a field with completion. They apply to the whole selection."""

from collections import Counter
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QCompleter, QLineEdit, QListView, QWidget

from ..engine.vocabulary import vocabulary
from ..formats.tables import split_tags
from ..names import folded
from ..project import classes, edits
from .session import Session
from .theme import ACCENT
from .widgets import having

_HEIGHT, _GAP, _CROSS, _FIELD, _MOST_CHIPS = 26, 5, 20, 210, 30


class NameField(QLineEdit):
    """Enter takes the text, Tab completes it, and Escape leaves."""

    entered = Signal(str)
    left = Signal()

    def __init__(self, names: Callable[[], Iterable[str]], placeholder: str) -> None:
        super().__init__()
        having(self, placeholderText=placeholder, focusPolicy=Qt.FocusPolicy.ClickFocus)
        self._names, self._model = names, QStringListModel(self)
        self.popup = QCompleter(
            self._model, self, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive, maxVisibleItems=8
        )
        self.popup.setWidget(self)
        self.popup.setPopup(listed := QListView())
        self._list = listed
        self.popup.activated.connect(self.take)
        self.textEdited.connect(self._offer)

    def take(self, text: str | None = None) -> None:
        text = self.text() if text is None else text
        self.clear()
        self._list.hide()
        self.entered.emit(text)

    def best(self) -> str:
        return self.popup.currentCompletion() if self.text().strip() else ""

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and not self.text()
            and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            return True  # unaccepted: with nothing typed, Ctrl+Z is the project's
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            highlighted = self._list.isVisible() and self._list.currentIndex().data()
            if event.key() == Qt.Key.Key_Tab and self.best():
                self.take(highlighted or self.best())
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
                self.take("" if event.key() == Qt.Key.Key_Escape else highlighted or self.text())
                self.left.emit()
                return True
        return super().event(event)

    def _offer(self, text: str) -> None:
        self._model.setStringList(list(self._names()))
        self.popup.setCompletionPrefix(text.strip())
        self.popup.complete(QRect(0, 0, min(self.width(), 260), self.height())) if text.strip() else self._list.hide()


class Chip(QAbstractButton):
    """A click picks the class, or accepts a ghost. The cross removes it."""

    removed = Signal()

    def __init__(self, parent: QWidget, name: str, colour: str, digit: str, ghost: bool, chosen: bool) -> None:
        super().__init__(parent)
        having(self, focusPolicy=Qt.FocusPolicy.NoFocus, cursor=Qt.CursorShape.PointingHandCursor, accessibleName=name)
        self.name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 200)
        self.ghost = ghost
        self._colour, self._digit, self._chosen = QColor(colour), digit, chosen
        self.resize(self.fontMetrics().horizontalAdvance(self.name) + _HEIGHT + _CROSS + 6, _HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = (
                QPen(QColor(ACCENT), 2)
                if self._chosen and not self.ghost
                else QPen(self.palette().placeholderText() if self.ghost else self.palette().mid(), 1)
            )
            edge.setStyle(Qt.PenStyle.DashLine if self.ghost else Qt.PenStyle.SolidLine)
            painter.setPen(edge)
            painter.setBrush(Qt.BrushStyle.NoBrush if self.ghost else self.palette().base())
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 12, 12)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._colour)
            painter.drawEllipse(dot := QRect(4, 4, _HEIGHT - 8, _HEIGHT - 8))
            painter.setPen(QColor("black" if self._colour.lightnessF() > 0.45 else "white"))
            painter.drawText(dot, Qt.AlignmentFlag.AlignCenter, self._digit)
            painter.setPen((self.palette().placeholderText() if self.ghost else self.palette().text()).color())
            painter.drawText(self.rect().adjusted(_HEIGHT + 2, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.name)
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(
                QRect(self.width() - _CROSS - 2, 0, _CROSS, _HEIGHT),
                Qt.AlignmentFlag.AlignCenter,
                "+" if self.ghost else "×",
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.ghost and event.position().x() > self.width() - _CROSS - 2:
            self.removed.emit()
        else:
            super().mousePressEvent(event)


class TagBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.project = session, session.project
        self.field = NameField(
            lambda: dict.fromkeys([*self.project.names.values(), *sorted(vocabulary(), key=len)]), ""
        )
        self.field.setParent(self)
        self.chips: list[Chip] = []
        self._drawn: object = None
        self.field.entered.connect(self.add)
        self.field.textEdited.connect(self._cut_at_commas)
        for signal in (session.changed, session.moved, session.selected, session.class_chosen):
            signal.connect(self._draw)
        session.suggestions_changed.connect(self._draw)

    def add(self, text: str) -> None:
        if names := split_tags(text, set(map(folded, self.project.names.values()))):
            with self.session.trying():
                with self.project.change("Change tags"):
                    labels = [classes.ensure(self.project, name) for name in names]
                    edits.retag(self.project, self.session.targets, labels)
                self.session.choose(labels[-1])

    def accept_suggestions(self) -> None:
        if self.session.current is not None and (suggested := self.session.suggested()):
            edits.retag(self.project, [self.session.current], suggested)
            self.session.choose(suggested[0])

    def copy_previous(self) -> None:
        """From the picture that was open before, or else the one above in the list."""
        session = self.session
        above = session.rows[row - 1] if (row := session.row()) else None
        if (source := above if session.previous is None else session.previous) is not None:
            edits.retag(self.project, session.targets, self.project.work(source).tags)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def minimumSizeHint(self) -> QSize:
        return QSize(_FIELD + 2 * _GAP, _HEIGHT + 2 * _GAP)

    def _cut_at_commas(self, text: str) -> None:
        if text.rstrip()[-1:] in tuple(",;，；、"):
            self.field.take()

    def _draw(self, *_: object) -> None:
        session, project, targets = self.session, self.project, self.session.targets
        counts = Counter(tag for picture in targets for tag in project.work(picture).tags)
        digits = session.numbered()
        ghosts = session.suggested() if len(targets) == 1 else ()
        wanted = [
            (
                label,
                f"{project.classes[label].name} ({counts[label]:,})"
                if len(targets) > 1
                else session.tag_name(targets[0], label),
                project.classes[label].colour,
                str(digits.index(label)) if label in digits else "",
                label in ghosts,
                label == session.label,
            )
            for label in [*counts, *ghosts][:_MOST_CHIPS]
        ]
        self.field.setEnabled(bool(targets))
        self.field.setPlaceholderText(
            f"Tag {len(targets):,} pictures"
            if len(targets) > 1
            else "Q accepts these; T to type"
            if ghosts
            else "Add a tag (T)"
            if counts
            else "Type what is in this picture (T): cow, grass, water"
        )
        if wanted == self._drawn:
            return
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self._drawn, self.chips = wanted, [Chip(self, *entry[1:]) for entry in wanted]
        for chip, (label, *_rest) in zip(self.chips, wanted, strict=True):
            chip.clicked.connect(lambda _=False, label=label, ghost=chip.ghost: self._pick(label, ghost))
            chip.removed.connect(lambda label=label: edits.retag(project, session.targets, remove=[label]))
            chip.show()
        self._arrange()

    def _pick(self, label: int, add: bool) -> None:
        edits.retag(self.project, self.session.targets, [label] if add else [])
        self.session.choose(label)

    def _arrange(self) -> None:
        at = QPoint(_GAP, _GAP)
        for widget in (*self.chips, self.field):
            if at.x() > _GAP and at.x() + (_FIELD if widget is self.field else widget.width()) > self.width():
                at = QPoint(_GAP, at.y() + _HEIGHT + _GAP)
            widget.move(at)
            at += QPoint(widget.width() + _GAP, 0)
        self.field.resize(self.width() - self.field.x() - _GAP, _HEIGHT)
        self.setFixedHeight(at.y() + _HEIGHT + _GAP)
