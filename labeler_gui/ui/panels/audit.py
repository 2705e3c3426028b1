"""The audit's findings, each with its evidence, to accept or dismiss on one key."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPixmap
from PySide6.QtWidgets import QTreeWidgetItem

from ...jobs.audit import audit
from ...jobs.findings import KINDS, Finding, Inseparable
from ..session import Session
from ..tasks import Tasks
from ..thumbnails import Thumb, Thumbnails
from ..widgets import STRETCH, Panel, button, caption, choice, column, fill, holding, row, table, tool

_LISTED = 200


class Audit(Panel):
    def __init__(self, session: Session, tasks: Tasks, thumbnails: Thumbnails, actions: Mapping[str, QAction]) -> None:
        super().__init__(session.changed)
        self.session = session
        self.project = session.project
        self.tasks = tasks
        self.thumbnails = thumbnails
        self._actions = actions
        self.findings: dict[str, list[Finding]] = {}
        self.listed: list[Finding] = []
        self.kind = choice(self.draw)
        self.list = table(["Picture", "Tag", "Score"])
        self.evidence = caption(wrap=True)
        self.run_button = button("Run the audit", self.run, primary=True)
        self._previews = (caption(), caption())
        for preview in self._previews:
            preview.setFixedHeight(150)
            preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        remedies = row(tool(actions["accept_finding"], True), tool(actions["dismiss_finding"], True), STRETCH)
        self._results = holding(column(self.kind, self.list, row(*self._previews), self.evidence, remedies))
        self._intro = holding(
            column(
                caption(
                    "Finds wrong and missing tags, duplicates, look-alike tags and unreadable files. "
                    "Nothing is deleted from disk.",
                    dim=True,
                    wrap=True,
                ),
                STRETCH,
            )
        )
        self.setLayout(column(self.run_button, self._intro, self._results, margin=6))
        self.list.itemSelectionChanged.connect(self._choose)
        thumbnails.arrived.connect(self._preview)

    @property
    def finding(self) -> Finding | None:
        at = self.list.currentIndex().row()
        return self.listed[at] if 0 <= at < len(self.listed) and self.isVisible() else None

    def run(self) -> None:
        self.tasks.start("Auditing", audit(self.tasks.labeller()), self._take)

    def settle(self, accept: bool) -> None:
        if finding := self.finding:
            if accept and isinstance(finding, Inseparable):
                self._actions["annotate"].trigger()
            (finding.accept if accept else finding.dismiss)(self.project)

    def draw(self) -> None:
        self._intro.setVisible(not self.findings)
        self._results.setVisible(bool(self.findings))
        if not self.findings:
            return
        at, kind = self.list.currentIndex().row(), self.kind.currentData() or next(iter(KINDS))
        still = {
            name: [one for one in found[: 5 * _LISTED] if one.is_open(self.project)]
            for name, found in self.findings.items()
        }
        fill(self.kind, [(_heading(name, found), name) for name, found in still.items()], kind)
        if (listed := still[kind][:_LISTED]) != self.listed:
            at = at if listed[:1] and self.listed[:1] and self.listed[0].kind == kind else 0
            self.listed = []
            self.list.clear()
            self.list.addTopLevelItems([*map(self._item, listed)])
            self.listed = listed
            if first := self.list.topLevelItem(0):
                for index in range(self.list.columnCount()):
                    self.list.setColumnHidden(index, not first.text(index))
            if item := self.list.topLevelItem(min(max(at, 0), len(listed) - 1)):
                self.list.setCurrentItem(item)
        self._actions["accept_finding"].setIconText(f"{KINDS[kind].remedy} (Y)")
        self._preview()

    def _item(self, finding: Finding) -> QTreeWidgetItem:
        pictures = ", ".join(map(self.project.name, finding.pictures))
        tags = ", ".join(self.project.names[tag] for tag in finding.labels)
        return QTreeWidgetItem([pictures, tags, f"{finding.score:.2f}" if "tags" in finding.kind else ""])

    def _take(self, findings: list[Finding]) -> None:
        self.findings = {kind: [one for one in findings if one.kind == kind] for kind in KINDS}
        self.run_button.setText("Run the audit again")
        self.draw()

    def _choose(self) -> None:
        if (finding := self.finding) and finding.pictures:
            self.session.go(finding.pictures[0])
        self._preview()

    def _preview(self) -> None:
        finding = self.finding
        self.evidence.setText(finding.evidence if finding else "Nothing of this kind is left.")
        pictures = finding.pictures[:2] if finding else ()
        for index, preview in enumerate(self._previews):
            image = self.thumbnails.get(Thumb(pictures[index], (0, 0, 1, 1))) if index < len(pictures) else None
            ratio, pixmap = self.devicePixelRatioF(), QPixmap()
            if image:
                size = QSize(self.width() // len(pictures) - 16, preview.height()) * ratio
                pixmap = QPixmap.fromImage(
                    image.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
                )
                pixmap.setDevicePixelRatio(ratio)
            preview.setPixmap(pixmap)
            preview.setVisible(index < len(pictures))


def _heading(kind: str, findings: list[Finding]) -> str:
    count = sum(finding.likely for finding in findings)
    return f"{KINDS[kind].title} ({count} likely)" if "tags" in kind else f"{KINDS[kind].title} ({count})"
