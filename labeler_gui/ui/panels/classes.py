"""The classes: pick one, hide or lock it, and rename, recolour, merge or delete it."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QInputDialog, QMenu, QTreeWidgetItem, QWidget

from ...names import UNLABELLED
from ...project import classes
from ..session import Session
from ..tagbar import NameField
from ..theme import icon, swatch
from ..widgets import caption, column, plain_item, table

_NAME, _DIGIT, _HIDDEN, _LOCKED = range(4)


class Classes(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.project, self._labels = session, session.project, list[int]()
        self.field = NameField(lambda: self.project.names.values(), "Pick or add a class (C)")
        self.list = table(["Class", "", "", ""])
        self.everything = QCheckBox("My tags name everything\nin the picture")
        self.everything.setToolTip("Off, whatever is none of a picture's tags becomes background.")
        self.list.setHeaderHidden(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setLayout(
            column(
                self.field,
                self.list,
                caption("Right-click to edit a class.", dim=True, wrap=True),
                self.everything,
                margin=5,
            )
        )
        self.field.entered.connect(self._pick)
        self.list.itemClicked.connect(self._click)
        self.list.itemDoubleClicked.connect(lambda item, at: self._rename(self._label(item)) if at == _NAME else None)
        self.list.customContextMenuRequested.connect(self._menu)
        self.everything.clicked.connect(lambda checked: classes.set_background(self.project, not checked))
        session.classes_changed.connect(self._draw)
        for signal in (session.changed, session.moved, session.class_chosen):
            signal.connect(self._mark)
        session.suggestions_changed.connect(self._mark)
        self._draw()

    def _label(self, item: QTreeWidgetItem) -> int:
        return self._labels[self.list.indexOfTopLevelItem(item)]

    def _draw(self) -> None:
        self.list.clear()
        self._labels = [*self.project.names, UNLABELLED]
        icons = {
            name: icon(name, colour)
            for name, colour in (
                ("eye-outline", "#8b9099"),
                ("eye-off", "#d98a00"),
                ("lock-open-variant-outline", "#8b9099"),
                ("lock", "#d98a00"),
            )
        }
        for entry in (self.project.classes[label] for label in self._labels[:-1]):
            self.list.addTopLevelItem(item := QTreeWidgetItem([entry.name]))
            item.setIcon(_NAME, swatch(entry.colour))
            item.setIcon(_HIDDEN, icons["eye-off" if entry.hidden else "eye-outline"])
            item.setIcon(_LOCKED, icons["lock" if entry.locked else "lock-open-variant-outline"])
            item.setToolTip(_HIDDEN, "Hide or show")
            item.setToolTip(_LOCKED, "Lock: the tools leave its pixels alone")
        self.list.addTopLevelItem(item := QTreeWidgetItem(["unlabelled"]))
        item.setIcon(_NAME, swatch("#e0e0e0"))
        self.everything.setChecked(self.project.background is None)
        self._mark()

    def _mark(self, *_: object) -> None:
        digits = self.session.numbered()
        for row, label in enumerate(self._labels):
            if item := self.list.topLevelItem(row):
                item.setText(_DIGIT, str(digits.index(label)) if label in digits else "")
                if label == self.session.label:
                    self.list.setCurrentItem(item)

    def _pick(self, text: str) -> None:
        """The beginning of a name is enough."""
        if text.strip():
            starting = (
                label
                for label, name in self.project.names.items()
                if name.casefold().startswith(text.strip().casefold())
            )
            if (found := self.project.label(text)) is None:
                found = next(starting, None)
            with self.session.trying():
                self.session.choose(classes.ensure(self.project, text) if found is None else found)

    def _click(self, item: QTreeWidgetItem, at: int) -> None:
        if (label := self._label(item)) != UNLABELLED and at in (_HIDDEN, _LOCKED):
            field = "hidden" if at == _HIDDEN else "locked"
            classes.update(
                self.project,
                label,
                f"Hide or lock {item.text(_NAME)}",
                **{field: not getattr(self.project.classes[label], field)},
            )
        else:
            self.session.choose(label)

    def _menu(self, at: QPoint) -> None:
        if not (item := self.list.itemAt(at)) or (label := self._label(item)) == UNLABELLED:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Rename…", partial(self._rename, label))
        menu.addAction("Colour…", partial(self._recolour, label))
        merge = menu.addMenu("Merge into")
        for other, name in self.project.names.items():
            if other != label:
                merge.addAction(
                    swatch(self.project.classes[other].colour),
                    plain_item(name),
                    partial(classes.retire, self.project, label, other),
                )
        menu.addAction("Delete", partial(classes.retire, self.project, label, UNLABELLED))
        menu.popup(self.list.viewport().mapToGlobal(at))

    def _rename(self, label: int) -> None:
        if label != UNLABELLED:
            name, accepted = QInputDialog.getText(self, "Rename", "New name", text=self.project.classes[label].name)
            if accepted:
                with self.session.trying():
                    classes.rename(self.project, label, name)

    def _recolour(self, label: int) -> None:
        if (colour := QColorDialog.getColor(QColor(self.project.classes[label].colour), self, "Colour")).isValid():
            classes.update(self.project, label, "Change a colour", colour=colour.name())
