"""Why the inspected patch has its label."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton

from ...engine.geometry import POSITIONS
from ...jobs.explain import Explanation, explain
from ..charts import Bars, Lines
from ..lens import Lens
from ..theme import BAD, GOOD
from ..thumbnails import Thumb, Thumbnails
from ..widgets import STRETCH, Panel, caption, column, having, holding, plain_tip, scrolling

_LENDERS = 6


class Inspector(Panel):
    def __init__(self, lens: Lens, thumbnails: Thumbnails) -> None:
        super().__init__(lens.changed, thumbnails.arrived)
        self.lens, self.project, self.thumbnails = lens, lens.session.project, thumbnails
        self.explanation: Explanation | None = None
        self.sentence, self._lent = caption(wrap=True, bold=True), caption(dim=True, wrap=True)
        self.curves = Lines("Membership over the run", 120)
        self.terms = Bars("")
        self.position = Bars("Position: this patch, and the concepts")
        self.lenders = [having(QToolButton(), iconSize=QSize(84, 64)) for _ in range(_LENDERS)]
        grid = QGridLayout()
        for index, lender in enumerate(self.lenders):
            grid.addWidget(lender, index // 3, index % 3)
            lender.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            lender.clicked.connect(partial(self._open, index))
        grid.setSpacing(0)
        self._details = holding(column(self.terms, self.curves, self.position, self._lent, grid))
        self.setLayout(scrolling(column(self.sentence, self._details, STRETCH, margin=6)))

    def draw(self) -> None:
        lens, trace, classes = self.lens, self.lens.viewer.trace, self.project.classes
        self.explanation = found = (
            None
            if trace is None or lens.index is None or lens.patch is None
            else explain(trace, lens.index, lens.patch, self.project.names)
        )
        self._details.setVisible(bool(found))
        self.sentence.setText(found.sentence if found else "Click a patch in the picture to see why it has its label.")
        if not found:
            return
        entries = [classes[label] for label in found.labels]
        winner, rival = entries[found.winner], entries[found.rival]
        self.curves.set(
            [(entry.name, entry.colour, found.curves[:, at]) for at, entry in enumerate(entries)], lens.index
        )
        self.terms.title = f"For {winner.name} (+) against {rival.name} (−), in log odds"
        leads = {name: float(term[found.winner] - term[found.rival]) for name, term in found.terms.items()}
        self.terms.set([(name, lead, f"{lead:+.2f}", GOOD if lead > 0 else BAD) for name, lead in leads.items()])
        sources = [
            ("patch", "#8b9099", found.position),
            *(
                (entries[at].name, entries[at].colour, found.profiles[at])
                for at in dict.fromkeys((found.winner, found.rival))
            ),
        ]
        self.position.set(
            [
                (f"{place}: {name}", float(degrees[at]), f"{degrees[at]:.2f}", colour)
                for at, place in enumerate(POSITIONS)
                for name, colour, degrees in sources
                if not np.isnan(degrees[at])
            ]
        )
        self._lent.setText(
            f"Patches that lent it {winner.name}" if found.lenders else f"No other picture lent it {winner.name}."
        )
        for index, widget in enumerate(self.lenders):
            widget.setVisible(index < len(found.lenders))
            if index < len(found.lenders):
                lender = found.lenders[index]
                image = self.thumbnails.get(Thumb(lender.picture, patch=lender.patch))
                widget.setIcon(QIcon(QPixmap.fromImage(image)) if image else QIcon())
                widget.setText(f"{lender.weight:.3f}")
                widget.setToolTip(plain_tip(self.project.name(lender.picture)))

    def _open(self, index: int, _: bool = False) -> None:
        if self.explanation:
            lender = self.explanation.lenders[index]
            self.lens.session.go(lender.picture)
            self.lens.inspect(lender.patch)
