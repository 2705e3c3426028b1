"""Small parts that the panels share. A name that a user typed is always shown as plain text."""

import html
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QAction, QImage, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
type Part = QWidget | QLayout | None


def having[W: QWidget](widget: W, **properties: object) -> W:
    """Set a widget's properties. Qt's constructors take them too, but its type stubs leave out the inherited ones."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def caption(text: str = "", *, wrap: bool = False, dim: bool = False, bold: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setForegroundRole(QPalette.ColorRole.PlaceholderText if dim else QPalette.ColorRole.WindowText)
    font = widget.font()
    font.setBold(bold)
    widget.setFont(font)
    return widget


def clipped(widget: QLabel) -> QLabel:
    """Its text never widens the window."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, pressed: Callable[[], object], primary: bool = False) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("primary", primary)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: pressed())
    return widget


def tool(action: QAction, text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextBesideIcon if text else Qt.ToolButtonStyle.ToolButtonIconOnly
    )
    return widget


def choice(chosen: Callable[[], object], entries: Iterable[tuple[str, object]] = ()) -> QComboBox:
    """`chosen` is called for the user's own choices alone."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(9)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    fill(box, entries)
    box.activated.connect(lambda _: chosen())
    return box


def fill(box: QComboBox, entries: Iterable[tuple[str, object]], current: object = ...) -> None:
    entries, current = list(entries), box.currentData() if current is ... else current
    if entries != [(box.itemText(row), box.itemData(row)) for row in range(box.count())]:
        box.clear()
        for text, value in entries:
            box.addItem(text, value)
    box.setCurrentIndex(next((row for row, (_, value) in enumerate(entries) if value == current), 0))


def table(headers: Sequence[str]) -> QTreeWidget:
    """The first column takes the room that the others leave."""
    tree = QTreeWidget()
    tree.setHeaderLabels(list(headers))
    tree.setRootIsDecorated(False)
    tree.setUniformRowHeights(True)
    tree.header().setStretchLastSection(False)
    tree.header().setMinimumSectionSize(22)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return tree


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QLayout:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(holding(layout))
    return column(area)


def plain_tip(text: str) -> str:
    """Qt reads a tool tip as HTML."""
    return f"<p>{html.escape(text)}</p>"


def plain_item(text: str) -> str:
    """Menus and buttons read & as a mark."""
    return text.replace("&", "&&")


def qimage(pixels: np.ndarray) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    return QImage(
        pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_RGB888
    ).convertToFormat(QImage.Format.Format_RGB32)


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


class Panel(QWidget):
    """It draws itself when any of some signals comes, but costs nothing while it is out of sight."""

    def __init__(self, *signals: SignalInstance) -> None:
        super().__init__()
        for signal in signals:
            signal.connect(self.refresh)

    def draw(self) -> None:
        raise NotImplementedError

    def refresh(self, *_: object) -> None:
        if self.isVisible():
            self.draw()

    def showEvent(self, event: QShowEvent) -> None:
        self.draw()
