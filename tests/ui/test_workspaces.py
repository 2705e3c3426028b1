"""The debugger and the curator's tools."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from labeler_gui.engine import pipeline
from labeler_gui.engine.arrays import softmax
from labeler_gui.project import edits
from tests.scenes import BALL, GRASS, SKY, scene
from tests.ui.driver import LEFT


def test_the_displayed_terms_recombine_to_the_membership(tagged):
    tagged.keys("X")
    random, lens = np.random.default_rng(0), tagged.bench.lens
    inspector, timeline = tagged.bench.spaces.panel("inspector"), tagged.bench.spaces.panel("timeline")
    tagged.settle()
    for _ in range(25):
        tagged.drag(random.integers((128, 96)))
        QTest.mouseClick(timeline.scrubber, LEFT, pos=QPoint(int(random.integers(timeline.scrubber.width())), 40))
        found, membership = inspector.explanation, lens.frame.step.membership[lens.patch]
        assert softmax(sum(found.terms.values())) == pytest.approx(membership, abs=2e-3)
        odds = np.log(membership[found.winner] / membership[found.rival])
        assert sum(row[1] for row in inspector.terms.rows) == pytest.approx(odds, abs=0.05)
        tagged.shell.grab()
    lens.inspect(int(tagged.viewer.trace.patches[60, 64]))
    lender = inspector.explanation.lenders[0]
    tagged.click(inspector.lenders[0])
    assert tagged.session.current == lender.picture != 0


def test_undoing_a_new_class_under_inspection(tagged):
    tagged.keys("X")
    tagged.drag((5, 5))
    tagged.tag("cloud")
    tagged.settle()
    tagged.keys("T", "Ctrl+Z")
    tagged.settle()
    assert tagged.bench.spaces.panel("inspector").explanation.labels == [1, 2, 3, 0]


def test_a_setting_reruns_only_what_follows_it(tagged, monkeypatch):
    tagged.keys("X", "Shift+P")
    monkeypatch.setattr(pipeline, "match", None)
    first, panel = tagged.viewer.trace.frames[0].step, tagged.bench.spaces.reveal("settings")
    panel.controls["steps"].setValue(2)
    tagged.settle()
    assert tagged.viewer.trace.frames[0].step is first and tagged.viewer.trace.frames[-1].step.index == 2
    tagged.canvas.zoom_by(2)
    assert tagged.bench.easel.twin.isVisible() and tagged.bench.easel.twin.zoom == tagged.canvas.zoom
    tagged.click(panel.resets["steps"])
    assert tagged.project.settings.steps == 5


def test_knowledge_can_be_edited_pinned_and_reset(tagged):
    tagged.keys("X")
    concepts = tagged.bench.spaces.reveal("concepts")
    tagged.wait(lambda: concepts.profiles.topLevelItemCount())
    concepts.profiles.topLevelItem(0).setText(3, "0,9")
    tagged.wait(lambda: tagged.project.options.get("profiles"))
    tagged.settle()
    assert tagged.viewer.trace.frames[1].step.notes["profiles"][0, 2] > 0.4
    tagged.click(concepts.reset)
    contexts = tagged.bench.spaces.reveal("contexts")
    tagged.settle()
    assert tagged.viewer.trace.frames[1].step.notes["profiles"][0, 2] < 0.05
    contexts._add()
    tagged.wait(lambda: contexts.pin.count() == 3)
    contexts.pin.setCurrentIndex(2)
    contexts.pin.activated.emit(2)
    tagged.settle()
    assert tagged.viewer.trace.frames[-1].step.context == pytest.approx([0, 1], abs=1e-6)


def test_the_scores_panel(tagged, scenes):
    tagged.keys("X")
    (panel := tagged.bench.spaces.reveal("scores")).run(scenes / "masks")
    tagged.wait(lambda: tagged.bench.lens.truth is not None)
    assert float(panel.summary.text()[9:14]) > 0.97 and panel.classes.topLevelItemCount() == 3
    tagged.bench.lens.show_map("errors")
    assert tagged.canvas.layers[0].values.mean() < 0.05
    tagged.click(tagged.bench.easel.stages.button(2))
    assert np.array_equal(tagged.canvas.layers[0].values, tagged.bench.lens.frame.winners != scene(0)[1])


def test_bulk_actions_are_one_undo_each(tagged):
    tagged.keys("L", "Ctrl+A", "Ctrl+Shift+Return")
    tagged.settle()
    tagged.tag("day")
    tagged.keys("Del")
    assert all(work.approved and work.excluded and len(work.tags) > 2 for work in tagged.project.works.values())
    tagged.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not any(work.edited or work.excluded for work in tagged.project.works.values())
    assert tagged.project.label("day") is None


def test_a_finding_is_settled_on_one_key(tagged):
    edits.retag(tagged.project, [1], add=[BALL])
    tagged.keys("Ctrl+U")
    tagged.settle()
    assert tagged.session.current == 1 and tagged.bench.audit.finding.labels == (BALL,)
    tagged.keys("Y")
    assert tagged.project.work(1).tags == (SKY, GRASS)


def test_selecting_moves_nothing_in_the_gallery(tagged):
    tagged.tag(", ".join(f"a long name {index}" for index in range(9)))
    tagged.keys("D", "L")
    tagged.settle()
    grid, bar = tagged.bench.gallery.grid, tagged.bench.tags
    corner, height = grid.mapTo(tagged.shell, QPoint()), bar.height()
    tagged.keys("Ctrl+A")
    tagged.settle()
    assert bar.height() > height and grid.mapTo(tagged.shell, QPoint()) == corner


def test_icons_follow_the_theme(window):
    def lightness(theme):
        window.bench.commands[f"theme_{theme}"].trigger()
        drawn = window.bench.commands["brush"].icon().pixmap(32).toImage()
        pixels = (drawn.pixelColor(x, y) for x in range(32) for y in range(32))
        return max(pixels, key=lambda colour: colour.alpha()).lightnessF()

    assert lightness("dark") > 0.8 and lightness("light") < 0.2
