"""A strip that says what happened and what to do, without a modal box."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from .theme import ACCENT, BAD
from .widgets import button, caption, having, row

type Choices = Mapping[str, Callable[[], object]]
_LINES, _LETTERS, _SECONDS = 6, 900, 8


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        having(self, objectName="notice", visible=False)
        self.text, self._buttons = caption(wrap=True), row()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._under: QWidget | None = None
        self._timer = QTimer(self, singleShot=True, interval=_SECONDS * 1000)
        self._timer.timeout.connect(self.hide)
        self.setLayout(layout := row(self.text, self._buttons, margin=6))
        layout.setStretch(0, 1)

    def float_over(self, widget: QWidget) -> None:
        """Lie on top of a widget, so that a message never moves the picture under the pointer."""
        self.setParent(widget.parentWidget())
        self._under = widget
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        if self._under:
            width = min(self._under.width() - 60, 760)
            height = max(self.heightForWidth(width), self.minimumSizeHint().height())
            self.setGeometry(
                self._under.geometry().center().x() - width // 2 + 16,
                self._under.geometry().bottom() - height - 84,
                width,
                height,
            )
            self.raise_()

    def tell(self, text: str, is_error: bool = False, choices: Choices | None = None) -> None:
        """An error stays until it is closed."""
        self.hide()  # or else the new buttons appear too late to be measured
        lines, colour = text.splitlines(), BAD if is_error else ACCENT
        self.text.setText(
            "\n".join(lines[:_LINES])[:_LETTERS]
            + (f"\n… and {len(lines) - _LINES:,} more" if len(lines) > _LINES else "")
        )
        self.setStyleSheet(f"#notice {{ background: palette(base); border: 2px solid {colour}; border-radius: 6px }}")
        while (item := self._buttons.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for name, action in {**(choices or {}), "Close": self.hide}.items():
            self._buttons.addWidget(button(name, action))
        self._timer.stop() if is_error or choices else self._timer.start()
        self.show()
        self._place()
