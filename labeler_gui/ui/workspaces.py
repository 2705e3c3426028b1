"""Which panels each workspace shows. Each remembers where its panels were left."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from .theme import preferences
from .widgets import having

_AREAS = Qt.DockWidgetArea
_LAYOUTS = {  # the panels on the left, at the bottom and on the right, and the right side's width
    "annotate": (["pictures"], [], ["classes"], 215),
    "debug": ([], ["timeline"], ["inspector", "concepts", "contexts", "settings", "scores"], 370),
    "curate": ([], [], ["audit", "statistics", "scores", "classes"], 370),
}


class Workspaces:
    """A panel is built when it is first shown."""

    def __init__(self, window: QMainWindow, panels: dict[str, Callable[[], QWidget]]) -> None:
        self.window = window
        self.current = ""
        self.docks = dict[str, QDockWidget]()
        self._panels = panels
        window.setCorner(Qt.Corner.BottomRightCorner, _AREAS.RightDockWidgetArea)
        window.setTabPosition(_AREAS.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setDockOptions(QMainWindow.DockOption.AllowTabbedDocks | QMainWindow.DockOption.AllowNestedDocks)
        for name in panels:
            dock = self.docks[name] = having(QDockWidget(name.capitalize(), window), objectName=name, visible=False)
            dock.visibilityChanged.connect(lambda visible, name=name: visible and self.panel(name))
            window.addDockWidget(_AREAS.RightDockWidgetArea, dock)

    def panel(self, name: str) -> QWidget:
        if not (built := self.docks[name].widget()):
            self.docks[name].setWidget(built := self._panels[name]())
        return built

    def reveal(self, name: str) -> QWidget:
        self.docks[name].show()
        self.docks[name].raise_()
        return self.panel(name)

    def enter(self, name: str) -> None:
        self.remember()
        self.current, stored = name, preferences().value(f"layout/{name}")
        if not (isinstance(stored, QByteArray) and self.window.restoreState(stored)):
            self.arrange()

    def remember(self) -> None:
        if self.current:
            preferences().setValue(f"layout/{self.current}", self.window.saveState())

    def arrange(self) -> None:
        left, bottom, right, width = _LAYOUTS[self.current]
        for dock in self.docks.values():
            dock.setFloating(False)
            dock.hide()
        for area, names in (
            (_AREAS.LeftDockWidgetArea, left),
            (_AREAS.BottomDockWidgetArea, bottom),
            (_AREAS.RightDockWidgetArea, right),
        ):
            for name in names:
                self.window.addDockWidget(area, self.docks[name])
                if name != names[0]:
                    self.window.tabifyDockWidget(self.docks[names[names.index(name) - 1]], self.docks[name])
                self.docks[name].show()
        for name in (*left, *bottom, right[0]):
            self.reveal(name)
        self.window.resizeDocks(
            [self.docks[name] for name in (*left, right[0])], [*[235] * len(left), width], Qt.Orientation.Horizontal
        )
