"""Named actions with their keys, and the sheet that lists and rebinds them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QKeySequenceEdit, QTreeWidgetItem, QWidget

from .theme import icon, preferences
from .widgets import STRETCH, button, caption, column, having, row, table


class Actions(dict[str, QAction]):
    def __init__(self, owner: QWidget) -> None:
        super().__init__()
        self._owner, self._defaults, self._stored = owner, dict[str, str](), preferences()

    def add(
        self,
        name: str,
        title: str,
        run: Callable[[], object],
        key: str = "",
        picture: str = "",
        checkable: bool = False,
    ) -> QAction:
        action = self[name] = QAction(title, self._owner, checkable=checkable)
        if picture:
            action.setIcon(icon(picture))
            action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: run())
        self._owner.addAction(action)
        self._defaults[name] = key
        self._bind(name, str(self._stored.value(f"keys/{name}", key)))
        return action

    def rebind(self, name: str, key: str) -> None:
        """A key has one meaning, so the action that had it loses it."""
        for other in [other for other, action in self.items() if key and action.shortcut() == QKeySequence(key)]:
            self._store(other, "")
        self._store(name, key)

    def reset(self) -> None:
        self._stored.remove("keys")
        self._stored.sync()
        for name, key in self._defaults.items():
            self._bind(name, key)

    def _store(self, name: str, key: str) -> None:
        self._stored.setValue(f"keys/{name}", key)
        self._stored.sync()
        self._bind(name, key)

    def _bind(self, name: str, key: str) -> None:
        action = self[name]
        action.setShortcuts([QKeySequence(text) for text in dict.fromkeys((key, key.replace("Return", "Enter")))])
        action.setToolTip(action.text().rstrip("…") + (f" ({_shown(action)})" if key else ""))


class KeySheet(QDialog):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        having(self, windowTitle="Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._actions = actions
        self.list = table(["Action", "Key"])
        self.editor = having(QKeySequenceEdit(), maximumSequenceLength=1)
        self._names = sorted(actions, key=lambda name: actions[name].shortcut().isEmpty())
        self.list.addTopLevelItems([QTreeWidgetItem([actions[name].text().rstrip("…")]) for name in self._names])
        self.list.itemClicked.connect(lambda: self.editor.setFocus())
        self.editor.keySequenceChanged.connect(self._rebind)
        fixed = (
            "Space or the middle button pans, and the wheel zooms. "
            "The right button works with background. Alt and a click picks the class under the pointer."
        )
        self.setLayout(
            column(
                self.list,
                caption(fixed, dim=True, wrap=True),
                row(caption("Choose an action, then press its new key:"), self.editor),
                row(
                    button("Reset all", partial(self._draw, actions.reset)),
                    STRETCH,
                    button("Close", self.accept, primary=True),
                ),
                margin=12,
            )
        )
        self.resize(560, 620)
        self._draw()
        self.open()

    def _rebind(self, sequence: QKeySequence) -> None:
        if not sequence.isEmpty() and (at := self.list.currentIndex().row()) >= 0:
            self._draw(partial(self._actions.rebind, self._names[at], sequence.toString()))
            self.editor.clear()
            self.list.setFocus()

    def _draw(self, first: Callable[[], None] = lambda: None) -> None:
        first()
        for at, name in enumerate(self._names):
            if item := self.list.topLevelItem(at):
                item.setText(1, _shown(self._actions[name]))


def _shown(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
