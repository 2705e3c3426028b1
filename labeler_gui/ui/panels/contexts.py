"""The contexts: q(c) over the steps, ψ and the compatibility. They can be edited, and pinned for a picture."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem

from ...errors import LabelerError
from ...formats.tables import split_tags
from ...names import folded, tidy
from ...project import edits
from ..charts import Lines, Matrix
from ..lens import Lens
from ..widgets import STRETCH, Panel, button, caption, choice, column, fill, row, scrolling, table

_COLOURS = ("#3478f0", "#e69f00", "#009e73", "#cc79a7")


class Contexts(Panel):
    def __init__(self, lens: Lens) -> None:
        super().__init__(lens.changed)
        self.lens = lens
        self.session = lens.session
        self.project = lens.session.project
        self._listed = object()
        self.pin, self.list = choice(self._pin), table(["Context", "Classes", "Wide σ"])
        self.belief = Lines("q(context) over the mean-field steps", 110)
        self.psi = Matrix("ψ(label | context)")
        self.compatibility = Matrix("")
        self.list.header().setSectionResizeMode(1, self.list.header().ResizeMode.Stretch)
        self.list.setFixedHeight(190)
        self.list.itemChanged.connect(self._edit, Qt.ConnectionType.QueuedConnection)
        buttons = row(
            button("Add", self._add), button("Remove", self._remove), button("Reset", lambda: self._store([])), STRETCH
        )
        help = caption("Double-click a name or its classes to edit.", dim=True, wrap=True)
        self.setLayout(
            scrolling(
                column(
                    row(caption("This picture's context"), self.pin),
                    self.belief,
                    self.psi,
                    self.compatibility,
                    self.list,
                    help,
                    buttons,
                    STRETCH,
                    margin=6,
                )
            )
        )

    def draw(self) -> None:
        trace, frame, names = self.lens.viewer.trace, self.lens.frame, self.project.names
        if not (trace and frame and (contexts := trace.model.contexts)):
            return
        fill(
            self.pin,
            [("Let the engine decide", ""), *((name, name) for name in contexts.names)],
            self.session.work.context,
        )
        beliefs = np.array([one.step.context for one in trace.frames if one.step.context is not None]).reshape(
            -1, len(contexts.names)
        )
        leading = np.argsort(-beliefs.max(0, initial=0), kind="stable")[: len(_COLOURS)]
        series = [(contexts.names[at], colour, beliefs[:, at]) for at, colour in zip(leading, _COLOURS, strict=False)]
        self.belief.set(series * bool(len(beliefs)), frame.step.index - 1 if frame.step.stage == "refine" else None)
        labels = frame.step.labels
        shown = [names.get(label, "?") for label in frame.step.labels.tolist()]
        self.psi.set(contexts.psi.take(labels, 1, mode="clip"), contexts.names, shown)
        self.compatibility.title = f"Penalty μ between labels in {contexts.names[leading[0]]}"
        self.compatibility.set(contexts.compatibility(labels, trace.settings.compatibility)[leading[0]], shown, shown)
        defined = self.project.options.get("contexts") or [
            [one.name, list(one.members), one.wide] for one in contexts.definitions()
        ]
        if defined != self._listed:
            self._listed = defined
            self.list.clear()
            for name, members, wide in defined:
                item = QTreeWidgetItem([name, "; ".join(names[member] for member in members if member in names)])
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setCheckState(2, Qt.CheckState.Checked if wide else Qt.CheckState.Unchecked)
                self.list.addTopLevelItem(item)

    def _pin(self) -> None:
        edits.mark(self.project, self.session.targets, "Pin a context", context=self.pin.currentData())

    def _read(self) -> list[list[object]]:
        defined: list[list[object]] = []
        for item in filter(None, map(self.list.topLevelItem, range(self.list.topLevelItemCount()))):
            members = split_tags(item.text(1), set(map(folded, self.project.names.values())))
            if unknown := [name for name in members if self.project.label(name) is None]:
                raise LabelerError(f"There is no class called {unknown[0]!r}.")
            if tidy(item.text(0)) in ("", *(other[0] for other in defined)):
                raise LabelerError("Each context needs a name of its own.")
            defined.append(
                [
                    tidy(item.text(0)),
                    [self.project.label(name) for name in members],
                    item.checkState(2) == Qt.CheckState.Checked,
                ]
            )
        return defined

    def _edit(self, *_: object) -> None:
        with self.session.trying():
            self._store(self._read())
        self._listed = None
        self.draw()

    def _add(self) -> None:
        taken = [one[0] for one in self._read()]
        name = next(name for number in range(1, len(taken) + 2) if (name := f"Context {number}") not in taken)
        self._store([*self._read(), [name, list(self.session.work.tags), False]])

    def _remove(self) -> None:
        self._store([one for at, one in enumerate(self._read()) if at != self.list.currentIndex().row()])

    def _store(self, defined: list[list[object]]) -> None:
        edits.set_option(self.project, "contexts", defined, "Edit the contexts")
        self.draw()
