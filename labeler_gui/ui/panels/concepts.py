"""Each concept's position profile, which can be edited, and the eight relation matrices."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QGridLayout, QTreeWidgetItem

from ...engine.geometry import POSITIONS, RELATIONS
from ...engine.knowledge import Knowledge
from ...project import edits
from ..charts import Matrix
from ..lens import Lens
from ..theme import swatch
from ..widgets import STRETCH, Panel, button, caption, column, row, scrolling, table, tool


class Concepts(Panel):
    def __init__(self, lens: Lens, actions: Mapping[str, QAction]) -> None:
        super().__init__(lens.viewer.traced)
        self.lens = lens
        self.project = lens.session.project
        self._labels = list[int]()
        self._drawn = object()
        self.every = QCheckBox("All classes, not only this picture's")
        self.profiles = table(["Concept", *POSITIONS])
        self.matrices = [Matrix(name, named=False) for name in RELATIONS]
        self._order = caption(dim=True, wrap=True)
        grid = QGridLayout()
        for index, matrix in enumerate(self.matrices):
            grid.addWidget(matrix, index // 4, index % 4)
        self.profiles.setEditTriggers(self.profiles.EditTrigger.NoEditTriggers)
        self.profiles.itemClicked.connect(lambda item, at: self.profiles.editItem(item, at) if at else None)
        self.profiles.itemChanged.connect(self._edit, Qt.ConnectionType.QueuedConnection)
        self.every.toggled.connect(self.draw)
        self.reset = button("Reset", self._reset)
        help = caption(
            "Click a number to change where a concept is expected. Edited ones are bold.", dim=True, wrap=True
        )
        self.setLayout(
            scrolling(
                column(
                    self.every,
                    self.profiles,
                    help,
                    row(self.reset, tool(actions["references"], True), STRETCH),
                    self._order,
                    grid,
                    STRETCH,
                    margin=6,
                )
            )
        )

    def draw(self) -> None:
        trace, names = self.lens.viewer.trace, self.project.names
        if (
            not trace
            or (drawn := (id(trace.model), self.lens.session.work.tags, self.every.isChecked())) == self._drawn
        ):
            return
        self._drawn, knowledge = drawn, trace.model.knowledge
        own = [] if self.every.isChecked() else self.lens.session.work.tags
        self._labels = [label for label in own or names if label in names and label != self.project.background]
        self._list(knowledge)
        shown = [names[label] for label in self._labels]
        relations = knowledge.relations(np.array(self._labels, int))
        self._order.setText(
            "How each concept (row) stands to each other (column), in the order above. Hover for values."
        )
        for index, matrix in enumerate(self.matrices):
            matrix.set(relations[..., index] * ~np.eye(len(shown), dtype=bool), shown, shown)
        self.reset.setEnabled(bool(knowledge.edited or self.project.options.get("measures")))

    def _list(self, knowledge: Knowledge) -> None:
        self.profiles.clear()
        for label, profile in zip(self._labels, knowledge.positions(np.array(self._labels, int)), strict=True):
            item = QTreeWidgetItem(
                [
                    self.project.classes[label].name,
                    *("?" if np.isnan(degree) else f"{degree:.2f}" for degree in profile),
                ]
            )
            item.setIcon(0, swatch(self.project.classes[label].colour))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            (font := item.font(0)).setBold(label in knowledge.edited)
            item.setFont(0, font)
            self.profiles.addTopLevelItem(item)
        self.profiles.setFixedHeight(32 + min(len(self._labels), 12) * max(self.profiles.sizeHintForRow(0), 18))

    def _edit(self, item: QTreeWidgetItem, _: int) -> None:
        label, self._drawn = self._labels[self.profiles.indexOfTopLevelItem(item)], None
        try:
            profile = [float(item.text(at).replace(",", ".").replace("?", "0")) for at in (1, 2, 3)]
        except ValueError:
            profile = []
        if profile and any(profile) and all(0 <= degree <= 1 for degree in profile):
            edits.set_option(
                self.project,
                "profiles",
                {**self.project.options.get("profiles", {}), str(label): profile},
                "Edit a profile",
            )
        else:
            self.lens.session.told.emit("Top, middle and bottom must each be from 0 to 1, and not all 0.", True)
            self.draw()

    def _reset(self) -> None:
        with self.project.change("Reset the concepts"):
            for name in ("profiles", "measures"):
                edits.set_option(self.project, name, None, "")
