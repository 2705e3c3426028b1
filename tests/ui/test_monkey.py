"""Seeded random actions. `tests/benchmarks/survival.py` runs the long form."""

import numpy as np
from PySide6.QtCore import Qt

from labeler_gui.project import classes
from labeler_gui.ui.lens import MAPS
from labeler_gui.ui.panels.settings import change_settings

KEYS = [*"ADADSBEGPIQWRMVUFKXL,.[]0123YN", "Shift+G", "Shift+P", "Del", "Return", "Escape", "Backspace"]
KEYS += ["Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+Return", "Ctrl+Shift+Return", "Ctrl+L", "Ctrl+U", "Ctrl+F", "F5"]


def monkey(window, actions, seed):
    random, project, bench = np.random.default_rng(seed), window.project, window.bench
    start = dict(project.works), dict(project.classes), dict(project.options)

    def any_of(options):
        return list(options)[random.integers(len(options))]

    def change_classes():
        if len(project.names) > 3:
            label, other = random.choice(list(project.names), 2, replace=False).tolist()
            classes.retire(project, label, any_of([other, 255]))

    moves = [
        (45, lambda: window.keys(any_of(KEYS))),
        (
            25,
            lambda: window.drag(
                *random.integers(-10, 130, (any_of([1, 1, 3]), 2)),
                button=any_of([Qt.MouseButton.LeftButton] * 3 + [Qt.MouseButton.RightButton]),
            ),
        ),
        (6, lambda: window.tag(any_of(["sky", "Grass, ball", "<b>&x", "background", ""]))),
        (3, lambda: window.click(any_of(bench.easel.stages.buttons()))),
        (3, lambda: bench.lens.show_map(any_of(MAPS))),
        (3, lambda: bench.spaces.reveal(any_of(bench.spaces.docks))),
        (2, lambda: window.canvas.zoom_by(any_of([0.1, 0.5, 3]))),
        (
            1,
            lambda: change_settings(
                window.session,
                **any_of(
                    [
                        {"fuzzy": False},
                        {"refine": "dense"},
                        {"patches": 12},
                        {"patches": 32},
                        {"preset": "paper"},
                        {"preset": "best"},
                    ]
                ),
            ),
        ),
        (1, lambda: classes.set_background(project, any_of([True, False]))),
        (1, change_classes),
        (6, window.settle),
    ]
    weights = np.array([weight for weight, _ in moves])
    for index in random.choice(len(moves), actions, p=weights / weights.sum()):
        moves[index][1]()
        window.wait(lambda: True)
        assert "a fault of its own" not in bench.notice.text.text() + window.viewer.problem
    window.settle()
    window.keys("Escape")
    assert project.undoable
    while project.undoable:
        window.bench.commands["undo"].trigger()
    window.settle()
    assert (project.works, project.classes, project.options) == start


def test_random_actions_raise_nothing_and_can_all_be_undone(tagged):
    monkey(tagged, 300, 0)
