"""The window of an open project. It only wires its parts together."""

from pathlib import Path
from typing import Protocol, cast

from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from ..engine.warm import warm_up
from ..errors import LabelerError, ModelError
from ..jobs.library import SUFFIX
from ..project.project import Project
from .easel import Easel
from .errands import Errands
from .filters import Filters
from .gallery import Gallery
from .keys import Actions
from .learner import Learner
from .lens import Lens
from .menus import add_commands, add_tool_bars
from .notice import Notice
from .panels.adjust import Adjust
from .panels.audit import Audit
from .panels.classes import Classes
from .panels.concepts import Concepts
from .panels.contexts import Contexts
from .panels.evaluation import EvaluationPanel
from .panels.inspector import Inspector
from .panels.settings import SettingsPanel, change_settings
from .panels.statistics import StatisticsPanel
from .panels.timeline import Timeline
from .picturelist import PictureList
from .review import Review
from .session import Session
from .status import Status
from .tagbar import TagBar
from .tasks import Tasks
from .thumbnails import Thumbnails
from .viewer import Viewer
from .widgets import column, holding, plain_item, row
from .workspaces import Workspaces


class Host(Protocol):
    def browse(self) -> None: ...
    def close_project(self) -> bool: ...
    def close(self) -> bool: ...


class Workbench(QMainWindow):
    def __init__(self, project: Project, shell: Host, first: Path | None = None) -> None:
        super().__init__()
        self.shell, self.session = shell, Session(project)
        session = self.session
        self.viewer = Viewer(session)
        self.lens, self.tasks = Lens(self.viewer), Tasks(session, *self.viewer.lanes)
        self.learner = Learner(session, *self.viewer.lanes)
        self.thumbnails = Thumbnails(session, self.viewer.lanes[0])
        self.easel = Easel(self.lens)
        self.tags = TagBar(session)
        self.notice = Notice()
        self.alarm = Notice()
        self.review, self.errands = Review(self.viewer), Errands(self, self.viewer, self.tasks)
        self.commands, self.panel_menu = Actions(self), QMenu("Panels", self)
        add_commands(self)
        self.gallery = Gallery(session, self.thumbnails, self.commands)
        self._pages = QStackedWidget()
        self._pages.addWidget(holding(beside := row(add_tool_bars(self), self.easel)))
        self._pages.addWidget(self.gallery)
        self._middle = column(self.alarm, self.tags, self._pages)
        self.setCentralWidget(holding(self._middle))
        self.notice.float_over(self._pages)
        beside.setSpacing(0)
        self._middle.setSpacing(0)
        self.setStatusBar(Status(self.easel, self.learner, self.tasks))
        self.spaces = Workspaces(
            self,
            {
                "pictures": lambda: holding(
                    column(
                        column(Filters(session, short=True), margin=4),
                        PictureList(session, self.thumbnails, grid=False),
                    )
                ),
                "classes": self._classes,
                "brightness": lambda: Adjust(self.easel.canvas),
                "timeline": lambda: Timeline(self.lens, self.commands),
                "inspector": lambda: Inspector(self.lens, self.thumbnails),
                "concepts": lambda: Concepts(self.lens, self.commands),
                "contexts": lambda: Contexts(self.lens),
                "settings": lambda: SettingsPanel(session),
                "audit": lambda: Audit(session, self.tasks, self.thumbnails, self.commands),
                "statistics": lambda: StatisticsPanel(session),
                "scores": lambda: EvaluationPanel(self.lens, self.tasks),
            },
        )
        self.panel_menu.addActions([dock.toggleViewAction() for dock in self.spaces.docks.values()])
        self.panel_menu.addAction(self.commands.add("arrange", "Put the panels back", self.spaces.arrange))
        session.told.connect(self.notice.tell)
        session.saved.connect(self._check_saving)
        session.failed.connect(self._fail)
        self.tasks.running.connect(self.learner.pause)
        self.tags.field.left.connect(self._focus_work)
        self.gallery.opened.connect(lambda: self.enter("annotate"))
        for signal in (session.changed, session.moved, self.lens.changed):
            signal.connect(self._show_state)
        self.enter("annotate")
        opened = (
            picture
            for picture in session.rows
            if (project.path(picture) == first.resolve() if first else not project.work(picture).approved)
        )
        session.go(next(opened, session.rows[0] if session.rows else None))
        self.lens.changed.emit()
        session.lane("warming", self.viewer.lanes[0]).start(warm_up())

    @property
    def audit(self) -> Audit:
        return cast(Audit, self.spaces.panel("audit"))

    def stop(self) -> None:
        self.spaces.remember()
        self.session.stop()

    def enter(self, workspace: str) -> None:
        self._pages.setCurrentIndex(workspace == "curate")
        # A selection's chips can take several rows. Below the gallery, they move nothing under the pointer.
        self._middle.removeWidget(self.tags)
        self._middle.insertWidget(2 if workspace == "curate" else 1, self.tags)
        self.spaces.enter(workspace)
        self.easel.debugging = workspace == "debug"
        if workspace != "debug":
            self.lens.leave_debugger()
        self.use("inspect" if workspace == "debug" else "smart")
        self._focus_work()

    def toggle_workspace(self, workspace: str) -> None:
        self.enter("annotate" if workspace == self.spaces.current else workspace)

    def use(self, tool: str) -> None:
        if tool == "inspect" and self.spaces.current != "debug":
            return self.enter("debug")
        self.commands[tool].setChecked(True)
        return self.easel.use(tool)

    def focus(self, panel: str) -> None:
        cast(Classes, self.spaces.reveal(panel)).field.setFocus()

    def approve(self) -> None:
        self.tags.field.take()
        self._focus_work()
        self.review.approve_and_next()

    def find_similar(self) -> None:
        if self.session.current not in self.session.summaries:
            return self.notice.tell("This picture has not been labelled yet. Ctrl+L labels them all.", False)
        self.enter("curate")
        return self.session.search(like=self.session.current)

    def run_audit(self) -> None:
        self.enter("curate")
        self.spaces.reveal("audit")
        self.audit.run()

    def take_drop(self, path: Path) -> bool:
        """Whether it is something for this project: a table of tags, a library, or one of its pictures."""
        project = self.session.project
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".json", ".xlsx"):
            self.errands.import_table(path)
        elif path.suffix == SUFFIX:
            self.errands.use_library(path)
        elif own := [
            picture
            for picture in project.order
            if project.name(picture).endswith(path.name) and project.path(picture) == path.resolve()
        ]:
            self.session.go(own[0])
        else:
            return False
        return True

    def _classes(self) -> Classes:
        (panel := Classes(self.session)).field.left.connect(self._focus_work)
        return panel

    def _focus_work(self) -> None:
        (self.gallery.grid if self.spaces.current == "curate" else self.easel.canvas).setFocus()

    def _fail(self, error: LabelerError) -> None:
        choices = {"Try again": self._try_again, "Use the paper preset": self._use_paper}
        self.notice.tell(str(error), True, choices if isinstance(error, ModelError) else None)

    def _try_again(self) -> None:
        self.notice.hide()
        self.viewer.open()
        self.learner.wake()

    def _use_paper(self) -> None:
        self.notice.hide()
        change_settings(self.session, preset="paper")

    def _check_saving(self) -> None:
        if not (writer := self.session.project.writer) or not writer.error:
            self.alarm.hide()
        elif not self.alarm.isVisible():
            choices = {
                "Try again": lambda: writer.put({}, {}),
                "Keep the project elsewhere…": self.errands.save_elsewhere,
            }
            self.alarm.tell(
                f"{writer.error} Your work is still in memory, and saving is tried again every few seconds.",
                True,
                choices,
            )

    def _show_state(self, *_: object) -> None:
        project = self.session.project
        work = self.session.work
        lens = self.lens
        commands = self.commands
        checked = {
            "flag": work.flagged,
            "exclude": work.excluded,
            "refine": project.settings.refine != "none",
            "replay": lens.playing,
            "uncertainty": lens.map == "uncertainty",
            "pin": bool(lens.pinned),
            "hide_overlay": not self.easel.canvas.overlay_shown,
            **{name: name == self.spaces.current for name in ("annotate", "debug", "curate")},
        }
        for name, state in checked.items():
            commands[name].setChecked(state)
        for name, edits in (("undo", project.undoable), ("redo", project.redoable)):
            commands[name].setEnabled(bool(edits))
            commands[name].setText(plain_item(name.capitalize() + (f": {edits[-1][0]}" if edits else "")))
