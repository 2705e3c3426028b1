"""The top-level window: the welcome page, and opening and closing projects. It imports nothing heavy."""

import gc
import json
import os
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ..errors import DamagedProjectError, LabelerError
from ..jobs.progress import explained
from ..paths import user_data
from .lane import Lane, Post, once
from .notice import Notice
from .theme import apply_theme, icon_library, preferences
from .welcome import Recent, Welcome
from .widgets import column, having

if TYPE_CHECKING:
    from ..project.project import Project
    from .workbench import Workbench

_HOLDER, _RECENT, _SIZE = "a Labeler window", 6, QSize(1500, 940)


class Shell(QWidget):
    def __init__(self) -> None:
        super().__init__()
        having(self, windowTitle="Labeler", acceptDrops=True)
        apply_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(apply_theme)
        self.bench: Workbench | None = None
        self.notice, self.welcome = Notice(), Welcome(self.browse, self.open_sample, self.open)
        self._layout = column(self.notice, self.welcome)
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)
        self.lane = Lane("opening", Post())
        QShortcut(QKeySequence.StandardKey.Open, self.welcome, self.browse)
        self.welcome.list_recent(self._recent())
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        if self.size() != _SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def begin(self, folder: Path | None, home: Path | None) -> None:
        if folder:
            self.open(folder, home)
        else:
            self.lane.start(once(_load_the_rest))

    def browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a folder of pictures"):
            self.open(Path(folder))

    def open_sample(self) -> None:
        self.open(user_data() / "sample")

    def open(self, path: Path, home: Path | None = None, restore: bool = False) -> None:
        """A picture stands for its folder."""
        if self.lane.busy and self.welcome.status.text():
            return
        if self.close_project():
            self.notice.hide()
            self.welcome.status.setText(f"Opening {path.name}…")
            self.lane.start(
                once(self._load, path.absolute(), home, restore),
                on_return=partial(self._show, path.absolute(), home),
                on_error=self._fail,
            )

    def close_project(self) -> bool:
        """False if there is unsaved work that the person wants to keep."""
        if not (bench := self.bench):
            return True
        try:
            bench.session.project.flush()
        except LabelerError as error:
            buttons = QMessageBox.StandardButton
            box = QMessageBox(
                QMessageBox.Icon.Warning,
                "Not saved",
                "Close, and lose the unsaved work?",
                buttons.Discard | buttons.Cancel,
                self,
            )
            box.setDetailedText(str(error))
            box.setDefaultButton(buttons.Cancel)
            if box.exec() != buttons.Discard:
                return False
        bench.stop()
        bench.session.project.close()
        bench.hide()
        bench.deleteLater()
        self.bench = None
        self.setWindowTitle("Labeler")
        self.welcome.list_recent(self._recent())
        self.welcome.show()
        return True

    def report(self, error: BaseException) -> None:
        if isinstance(error, Exception):
            (self.bench.notice if self.bench else self.notice).tell(explained(error, "the window"), True)
        else:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences().setValue("geometry", self.saveGeometry())
        event.setAccepted(self.close_project())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not (self.bench and self.bench.take_drop(paths[0])):
            together = len({path.parent for path in paths}) == 1 and (len(paths) == 1 or paths[0].is_file())
            self.open(paths[0] if together else Path(os.path.commonpath(paths)))

    def _load(self, path: Path, home: Path | None, restore: bool) -> Project | DamagedProjectError:
        from ..jobs import opening
        from ..project import project

        folder = path.parent if path.is_file() else path
        _load_the_rest()
        if restore:
            project.restore(folder, home)
        try:
            return (
                opening.open_sample(folder, _HOLDER)
                if folder == user_data().absolute() / "sample"
                else opening.open_project(folder, home, _HOLDER)
            )
        except DamagedProjectError as error:
            return error

    def _show(self, path: Path, home: Path | None, project: Project | DamagedProjectError) -> None:
        from .workbench import Workbench

        self.welcome.status.clear()
        if isinstance(project, DamagedProjectError):
            self.notice.tell(str(project), True, {"Restore the backup": lambda: self.open(path, home, restore=True)})
            return
        self.bench = Workbench(project, self, path if path.is_file() else None)
        self.welcome.hide()
        self._layout.addWidget(self.bench, 1)
        self.setWindowTitle(f"{project.folder.name} – Labeler")
        self._remember(project.folder, home and project.home)
        self.bench.session.rehomed.connect(lambda: self._remember(project.root, project.home))

    def _fail(self, error: LabelerError) -> None:
        self.welcome.status.clear()
        self.notice.tell(str(error), True)

    def _remember(self, folder: Path, home: Path | None) -> None:
        recent = [(folder, home), *(entry for entry in self._recent() if entry[0] != folder)][:_RECENT]
        preferences().setValue("recent", json.dumps(recent, default=str))

    def _recent(self) -> list[Recent]:
        return [
            (Path(folder), home and Path(home)) for folder, home in json.loads(str(preferences().value("recent", "[]")))
        ]


def _load_the_rest() -> None:
    import_module(".workbench", __package__)
    icon_library()
    gc.freeze()
