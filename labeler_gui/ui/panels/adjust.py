"""Brightness and contrast of the view."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QSlider, QWidget

from ..canvas import Canvas
from ..widgets import button, having


class Adjust(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        form = QFormLayout(self)
        self.sliders = [
            having(QSlider(Qt.Orientation.Horizontal), minimum=-100, maximum=100, focusPolicy=Qt.FocusPolicy.TabFocus)
            for _ in range(2)
        ]
        for title, slider in zip(("Brightness", "Contrast"), self.sliders, strict=True):
            form.addRow(title, slider)
            slider.valueChanged.connect(lambda: canvas.adjust(*(one.value() / 100 for one in self.sliders)))
        form.addRow(button("Reset", self._reset))
        self.setMaximumHeight(self.sizeHint().height())

    def _reset(self) -> None:
        for slider in self.sliders:
            slider.setValue(0)
