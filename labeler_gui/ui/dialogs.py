"""The few dialogs: each asks for a choice that cannot be guessed."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from ..jobs.plan import Plan
from ..project.records import SPLITS
from .widgets import STRETCH, Part, button, caption, choice, column, having, row

FORMATS = {
    "png": "PNG masks",
    "coco": "COCO",
    "voc": "PASCAL VOC",
    "cvat": "CVAT segmentation mask",
    "yolo": "YOLO segmentation",
    "labelme": "labelme",
}


class Dialog(QDialog):
    """It opens at once, and never blocks the workers' answers."""

    def __init__(self, parent: QWidget, title: str, verb: str, accepted: Callable[[], object], *parts: Part) -> None:
        super().__init__(parent)
        having(self, windowTitle=title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.confirm.setProperty("primary", True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(accepted)
        self.setLayout(column(*parts, buttons, margin=14))
        self.setMinimumWidth(500)
        self.confirm.setDefault(True)
        self.open()


class Checklist(QListWidget):
    def __init__(self, lines: Iterable[str], checked: bool) -> None:
        super().__init__()
        having(self, uniformItemSizes=True)
        for line in lines:
            self.addItem(QListWidgetItem(line))
        self.check_all(checked)

    def check_all(self, checked: bool) -> None:
        for at in range(self.count()):
            self.item(at).setCheckState(Qt.CheckState.Checked if checked else Qt.CheckState.Unchecked)

    def checked(self) -> list[int]:
        return [at for at in range(self.count()) if self.item(at).checkState() == Qt.CheckState.Checked]

    def parts(self) -> tuple[Part, Part]:
        return self, row(
            button("All", lambda: self.check_all(True)), button("None", lambda: self.check_all(False)), STRETCH
        )


def review_plan(parent: QWidget, plan: Plan, changes: list[str], apply: Callable[[list[int]], object]) -> None:
    """`apply` gets the pictures in conflict whose masks are to be replaced."""
    parts: list[Part] = [caption("\n".join(changes), wrap=True)]
    conflicts = Checklist(map(plan.project.name, plan.conflicts), False)
    if problems := plan.problems():
        parts += [
            caption("Left out, or lost on the way:", bold=True),
            having(QPlainTextEdit(), plainText="\n".join(problems[:500]), readOnly=True, maximumHeight=130),
        ]
    if plan.conflicts:
        parts += [
            caption(
                "These have a different mask here. Tick those that the new one should replace:", bold=True, wrap=True
            ),
            *conflicts.parts(),
        ]
    Dialog(parent, plan.title, "Import", lambda: apply([plan.conflicts[at] for at in conflicts.checked()]), *parts)


def choose_keywords(
    parent: QWidget, counts: list[tuple[str, int]], checked: bool, chosen: Callable[[list[str]], object]
) -> None:
    words = Checklist((f"{word}  ({count:,})" for word, count in counts[:3000]), checked)
    Dialog(
        parent,
        "Import tags",
        "Continue",
        lambda: chosen([counts[at][0] for at in words.checked()]),
        caption("Tick the words that become classes:"),
        *words.parts(),
    )


def choose_export(
    parent: QWidget, format: str, folder: Path, approved: int, others: int, chosen: Callable[[str, Path, bool], object]
) -> None:
    """The format's name ends the suggested folder's, until the folder is edited."""

    def suggest() -> None:
        if not place.isModified():
            place.setText(f"{folder}-{formats.currentData()}")

    def browse() -> None:
        if name := QFileDialog.getExistingDirectory(parent, "Export to"):
            place.setText(name)
            place.setModified(True)

    place, formats = QLineEdit(), choice(suggest, zip(FORMATS.values(), FORMATS, strict=True))
    formats.setCurrentIndex(max(formats.findData(format), 0))
    suggest()
    suggested = having(QCheckBox(f"Also the other {others:,}, as they stand"), checked=not approved)
    form = QFormLayout()
    form.addRow("Format", formats)
    form.addRow("Folder", row(place, button("Choose…", browse)))
    form.addRow("Masks", caption(f"{approved:,} approved"))
    if others:
        form.addRow("", suggested)
    Dialog(
        parent,
        "Export",
        "Export",
        lambda: chosen(formats.currentData(), Path(place.text()).expanduser(), suggested.isChecked()),
        form,
    )


def choose_split(parent: QWidget, chosen: Callable[[list[float], int], object]) -> None:
    form, seed = QFormLayout(), having(QSpinBox(), maximum=999_999)
    shares = [having(QSpinBox(), maximum=100, value=value, suffix="%") for value in (70, 15, 15)]
    for name, share in zip((*SPLITS, "seed"), (*shares, seed), strict=True):
        form.addRow(name.capitalize(), share)
    note = caption(
        "Classes are balanced, and duplicates stay on one side. Exports follow the split.", dim=True, wrap=True
    )
    Dialog(parent, "Split", "Split", lambda: chosen([share.value() for share in shares], seed.value()), form, note)
