"""Colours, icons and the window's own stored preferences."""

import os
from types import ModuleType
from typing import cast

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from ..paths import resource, user_data

ACCENT, GOOD, WARNING, BAD = "#3478f0", "#1f9d61", "#d98a00", "#d9414b"
THEMES = ("system", "light", "dark")
_ROLES = {  # light, dark
    "Window": ("#f3f4f6", "#24262b"),
    "Base": ("#ffffff", "#1b1d21"),
    "AlternateBase": ("#e6e8ec", "#141518"),
    "Button": ("#fbfbfc", "#33363d"),
    "Mid": ("#cfd3da", "#44484f"),
    "WindowText": ("#1c1f24", "#e7e9ed"),
    "Text": ("#1c1f24", "#e7e9ed"),
    "ButtonText": ("#1c1f24", "#e7e9ed"),
    "PlaceholderText": ("#666d78", "#989ea8"),
    "Highlight": (ACCENT, ACCENT),
    "HighlightedText": ("#ffffff", "#ffffff"),
}
_DISABLED = "#8b9099"
_INK = QColor()  # icons keep this very object and read it when they are drawn, so they follow the theme
_STYLE = f"""
    QToolBar {{ border: none; spacing: 2px; padding: 3px; }}
    QToolButton {{ border: none; border-radius: 5px; padding: 4px; }}
    QToolButton:hover {{ background: rgba(128, 128, 128, 50); }}
    QToolButton:checked {{ background: rgba(52, 120, 240, 70); }}
    QPushButton[primary="true"], QToolButton[primary="true"] {{
        background: {ACCENT}; color: white; border: none; border-radius: 5px; padding: 6px 12px;
    }}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QLineEdit {{ border: 1px solid palette(mid); border-radius: 4px; padding: 2px; background: palette(base); }}
    QLineEdit:focus {{ border-color: {ACCENT}; }}
    QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
    QCheckBox::indicator:unchecked {{ border: 1px solid {_DISABLED}; border-radius: 2px; width: 12px; height: 12px; }}
    QTabBar::tab {{ padding: 5px 6px; border: none; border-bottom: 2px solid transparent; }}
    QTabBar::tab:selected {{ border-bottom-color: {ACCENT}; }}
    QStatusBar::item {{ border: none; }}
"""


def preferences() -> QSettings:
    return QSettings(str(user_data() / "window.ini"), QSettings.Format.IniFormat)


def apply_theme() -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    chosen = preferences().value("theme", "system")
    dark = chosen == "dark" or (chosen == "system" and application.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    palette = QPalette(QColor(_ROLES["Button"][dark]), QColor(_ROLES["Window"][dark]))
    for name, colours in _ROLES.items():
        role = getattr(QPalette.ColorRole, name)
        palette.setColor(role, QColor(colours[dark]))
        if name.endswith("Text"):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED))
    _INK.setRgb(palette.text().color().rgb())
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
    application.setWindowIcon(QIcon(str(resource("icon.svg"))))


def icon_library() -> ModuleType:
    """It is slow to import, so a worker thread calls this first."""
    os.environ["QT_API"] = "pyside6"
    import qtawesome

    return cast(ModuleType, qtawesome)


def icon(name: str, colour: str | None = None) -> QIcon:
    """A Material Design icon. Without a colour, it takes the text's whenever it is drawn."""
    drawn: QIcon = icon_library().icon(f"mdi6.{name}", color=colour or _INK, color_disabled=_DISABLED)
    return drawn


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(28, 28)
    pixmap.fill(QColor(colour))
    drawn = QIcon(pixmap)
    drawn.addPixmap(pixmap, QIcon.Mode.Selected)
    return drawn
