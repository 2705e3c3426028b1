"""Scores against a folder of true masks: overall, by class, as a confusion matrix, and the worst pictures."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog, QTreeWidgetItem, QWidget

from ...jobs.evaluation import Evaluation, evaluate
from ..charts import Matrix
from ..lens import Lens
from ..tasks import Tasks
from ..widgets import STRETCH, button, caption, column, holding, row, scrolling, table


class EvaluationPanel(QWidget):
    def __init__(self, lens: Lens, tasks: Tasks) -> None:
        super().__init__()
        self.lens = lens
        self.session = lens.session
        self.tasks = tasks
        self._folder = Path()
        self._worst = list[int]()
        self.summary = caption(
            "Choose a folder of true masks: PNG files of class ids, named like the pictures, with a classes.txt.",
            wrap=True,
        )
        self.classes = table(["Class", "Precision", "Recall", "IoU"])
        self.worst = table(["Worst pictures", "Right"])
        self.confusion = Matrix("Share of each true class (row) by label given")
        self._again = button("Score again", lambda: self.run(self._folder))
        self._details = holding(column(self.worst, self.classes, self.confusion))
        for widget in (self._details, self._again):
            widget.hide()
        for tree in (self.classes, self.worst):
            tree.setFixedHeight(190)
        self.worst.itemSelectionChanged.connect(
            lambda: (
                self.session.go(self._worst[self.worst.currentIndex().row()]) if self.worst.selectedItems() else None
            )
        )
        self.setLayout(
            scrolling(
                column(
                    row(button("True masks…", self._browse), self._again),
                    self.summary,
                    self._details,
                    STRETCH,
                    margin=6,
                )
            )
        )

    def run(self, folder: Path) -> None:
        self._folder, labeller = folder, self.tasks.labeller()
        self.tasks.start("Scoring", evaluate(labeller, folder), lambda scores: self._take(scores, labeller.failures))

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder of true masks"):
            self.run(Path(folder))

    def _take(self, scores: Evaluation, failures: dict[int, str]) -> None:
        failed = [f"{self.session.project.name(picture)}: {cause}" for picture, cause in failures.items()]
        self.session.truth, overall = scores.truth, scores.overall()
        self.lens.load_truth()
        self.summary.setText(
            "Accuracy {accuracy:.3f}, mean IoU {mean_iou:.3f}, "
            "precision {mean_precision:.3f}, recall {mean_recall:.3f}".format(**overall)
            + f", on {len(scores.accuracies):,} pictures."
            + (f" {scores.taught:,} that taught the model are left out." if scores.taught else "")
            + (f" {len(failed):,} could not be scored." if failed else "")
            + "".join(f"\n{line}" for line in (*failed[:1], *scores.problems[:3]))
        )
        for tree in (self.classes, self.worst):
            tree.clear()
        self._worst = scores.worst()
        self.classes.addTopLevelItems(
            [
                QTreeWidgetItem([scores.names[label], *(f"{value:.3f}" for value in own.values())])
                for label, own in scores.by_class().items()
            ]
        )
        self.worst.addTopLevelItems(
            [
                QTreeWidgetItem([self.session.project.name(picture), f"{scores.accuracies[picture]:.0%}"])
                for picture in self._worst
            ]
        )
        labels, shown = scores.labels, [scores.names[label] for label in scores.labels]
        self.confusion.set(
            scores.confusion[np.ix_(labels, labels)] / scores.confusion[labels].sum(1, keepdims=True), shown, shown
        )
        for widget in (self._details, self._again):
            widget.show()
