"""A control, a line of help and a reset for every setting."""

from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFileDialog, QToolButton, QWidget

from ...engine.settings import Settings
from ...formats.settings import read_settings, settings_bytes
from ...paths import write_whole
from ...project import edits
from ..session import Session
from ..theme import icon
from ..widgets import STRETCH, Panel, button, caption, choice, column, having, row, scrolling

_STAGES = {
    "describe": "Describing",
    "learn": "Between pictures",
    "fuzzy": "Within the picture",
    "regions": "Regions",
    "refine": "Refinement",
}


def change_settings(session: Session, **values: Any) -> None:
    with session.trying():
        changed = session.project.settings.changed(values).as_dict()
        edits.set_option(
            session.project,
            "settings",
            {name: value for name, value in changed.items() if value != getattr(Settings(), name)},
            "Change a setting",
        )


class SettingsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session.changed)
        self.session = session
        self.controls = dict[str, QWidget]()
        self.resets = dict[str, QToolButton]()
        page = column(
            row(
                button("Save…", self._save),
                button("Load…", self._load),
                button("Reset all", lambda: change_settings(session, **Settings().as_dict())),
            ),
            margin=6,
        )
        for stage, title in _STAGES.items():
            page.addWidget(caption(title, bold=True))
            for setting in (setting for setting in fields(Settings) if setting.metadata["stage"] == stage):
                control = self.controls[setting.name] = self._control(setting)
                control.setAccessibleName(setting.metadata["title"])
                control.installEventFilter(self)
                reset = self.resets[setting.name] = having(QToolButton(), icon=icon("restore"), toolTip="Reset")
                reset.clicked.connect(partial(self._reset, setting.name))
                page.addLayout(
                    entry := column(
                        row(caption(setting.metadata["title"]), STRETCH, control, reset),
                        caption(setting.metadata["help"], dim=True, wrap=True),
                    )
                )
                entry.setSpacing(0)
        self.setLayout(scrolling(page))

    def draw(self) -> None:
        for name, control in self.controls.items():
            value = getattr(self.session.project.settings, name)
            with QSignalBlocker(control):
                control.setProperty(
                    "checked"
                    if isinstance(control, QCheckBox)
                    else "currentText"
                    if isinstance(control, QComboBox)
                    else "value",
                    value,
                )
            self.resets[name].setEnabled(value != self._default(name))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the panel, and changes no setting that happens to pass under it."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
        return event.type() == QEvent.Type.Wheel

    def _control(self, setting: Field[Any]) -> QWidget:
        def change(value: Any) -> None:
            change_settings(self.session, **{setting.name: int(value) if setting.type is int else value})

        if choices := setting.metadata.get("choices"):
            box: QComboBox = choice(lambda: change(box.currentData()), zip(choices, choices, strict=True))
            return box
        if setting.type is bool:
            (check := QCheckBox()).toggled.connect(change)
            return check
        low, high = setting.metadata["range"]
        fine = setting.name == "tolerance"
        spin = having(
            QDoubleSpinBox(),
            decimals=0 if setting.type is int else 5 if fine else 2,
            keyboardTracking=False,
            focusPolicy=Qt.FocusPolicy.StrongFocus,
        )
        spin.setRange(low, high)
        spin.setSingleStep(1 if setting.type is int else 0.0005 if fine else 0.05 if high <= 1 else 0.5)
        spin.setFixedWidth(92)
        spin.valueChanged.connect(change)
        spin.editingFinished.connect(spin.clearFocus)  # or it would keep the window's keys
        return spin

    def _default(self, name: str) -> Any:
        return getattr(
            Settings() if name == "preset" else Settings().changed({"preset": self.session.project.settings.preset}),
            name,
        )

    def _reset(self, name: str, _: bool = False) -> None:
        change_settings(self.session, **{name: self._default(name)})

    def _save(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Save the settings", "settings.json", "JSON (*.json)")[0]:
            write_whole(Path(name), settings_bytes(self.session.project.settings))

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load settings", "", "JSON (*.json)")[0]:
            with self.session.trying():
                change_settings(self.session, **read_settings(Path(name)))
