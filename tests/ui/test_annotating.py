from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QPushButton

from labeler_gui.engine import pipeline
from labeler_gui.jobs.opening import open_project
from labeler_gui.jobs.results import Result
from labeler_gui.project import classes, edits, masks
from tests.scenes import BALL, GRASS, SKY, read_mask, scene
from tests.ui.driver import Driver


def test_from_a_folder_to_an_exported_mask(window, scenes):
    stages = set()
    window.viewer.traced.connect(lambda: stages.update(frame.step.stage for frame in window.bench.lens.frames[-1:]))
    window.tag("sky, grass, ball")  # its letters are also keys, and none of them may fire
    assert window.session.current == 0 and window.bench.easel.tool.title == "Smart click"
    window.keys("Ctrl+Return")
    window.wait(lambda: window.project.work(0).approved)
    assert stages >= {"first", "fuzzy", "regions", "refine"} and window.session.current != 0
    window.keys("Ctrl+E")
    window.confirm()
    assert (read_mask(scenes / "images-png/0.png") == scene(0)[1]).mean() > 0.95
    window.wait(lambda: window.bench.statusBar().saved.text() == "Saved")
    assert open_project(scenes / "images").work(0).tags == (SKY, GRASS, BALL)


def test_suggested_and_copied_tags_take_one_key(window):
    window.tag("sky, grass, ball")
    window.keys("D", "D", "W")
    assert window.session.work.tags == ()
    window.session.go(0)
    window.session.go(2)
    window.keys("W", "D")
    window.wait(lambda: len(window.bench.tags.chips) > 1)
    window.settle()
    ghosts = [chip.name for chip in window.bench.tags.chips if chip.ghost]
    window.keys("Q")
    assert [window.project.names[tag] for tag in window.session.work.tags] == ghosts != []
    assert window.project.work(2).tags == (SKY, GRASS, BALL)


def test_a_new_tag_cancels_the_stale_run(window):
    window.tag("ball")
    window.keys("Ctrl+Z")
    window.tag("sky, grass")
    window.settle()
    assert {window.project.names[label] for label in np.unique(window.viewer.overlay.mask)} <= {
        "sky",
        "grass",
        "background",
    }


def test_a_smart_click_changes_the_thing_and_undoes(tagged):
    before, truth = tagged.viewer.overlay.mask.copy(), scene(0)[1]
    tagged.keys("C")
    tagged.type("apple")
    tagged.keys("Return")
    tagged.drag(np.argwhere(truth == BALL).mean(0)[::-1])
    tagged.settle()
    mask, apple = tagged.project.mask(tagged.session.work), tagged.project.label("apple")
    assert apple in tagged.session.work.tags and (mask[truth == BALL] == apple).mean() > 0.85
    assert (mask == before)[truth != BALL].mean() > 0.99 and np.array_equal(tagged.viewer.overlay.mask, mask)
    tagged.keys("Ctrl+Z")
    tagged.settle()
    assert tagged.session.work.state == "suggested" and (tagged.viewer.overlay.mask == before).mean() > 0.99


def test_the_exact_tools(tagged):
    before = tagged.viewer.overlay.mask.copy()

    def changed():
        tagged.settle()
        mask = tagged.project.mask(tagged.session.work)
        assert np.array_equal(mask, tagged.viewer.overlay.mask)
        return mask != before

    tagged.keys("3", "B", *"[" * 20)
    tagged.drag((5, 5), (15, 5))
    assert np.argwhere(changed()).tolist() == [[5, x] for x in range(5, 16)]
    tagged.keys("E", *"]" * 18)
    tagged.drag((5, 5), (15, 5))
    assert not changed().any()
    tagged.keys("P")
    for corner in ((10, 2), (30, 2), (30, 12), (10, 12)):
        tagged.drag(corner)
    tagged.keys("Return")
    assert changed()[3:12, 11:30].all() and changed().sum() <= 21 * 11
    tagged.keys("Ctrl+Z", "G")
    tagged.settle()
    tagged.drag((5, 5))
    assert np.array_equal(
        changed(), (tagged.viewer.trace.patches == tagged.viewer.trace.patches[5, 5]) & (before != BALL)
    )
    tagged.keys("Ctrl+Z", "Shift+G")
    tagged.settle()
    tagged.drag((5, 5))
    assert (changed() == (before == SKY)).mean() > 0.995
    tagged.keys("Ctrl+Z", "B")
    tagged.settle()
    classes.update(tagged.project, SKY, "Lock", locked=True)
    tagged.drag((5, 0), (5, 95))
    assert set(before[changed()]) == {GRASS}


def test_the_canvas_shows_each_stage(tagged):
    pictures = set()
    for choice in tagged.bench.easel.stages.buttons():
        tagged.click(choice)
        pictures.add(bytes(tagged.canvas.grab().toImage().constBits()))
    assert len(pictures) >= 5
    tagged.bench.easel.opacity.setValue(100)
    at = tagged.canvas.transform.map(QPointF(120, 90)) * tagged.canvas.devicePixelRatioF()
    assert tagged.canvas.grab().toImage().pixelColor(at.toPoint()).name() == tagged.project.classes[GRASS].colour


def test_a_key_can_be_rebound(tagged):
    tagged.keys("F1")
    sheet = tagged.dialog()
    sheet.list.setCurrentItem(sheet.list.findItems("Next picture", Qt.MatchFlag.MatchExactly)[0])
    sheet.editor.setKeySequence("B")
    sheet.accept()
    tagged.activate()
    tagged.keys("B", "D")
    assert tagged.session.current == 1 and tagged.bench.easel.tool.title == "Smart click"


def test_a_failed_save_shows_at_once(tagged, tmp_path):
    tagged.project.home.rename(tmp_path / "away")
    tagged.keys("M")
    tagged.wait(tagged.bench.alarm.isVisible)
    assert tagged.bench.statusBar().saved.text() == "Not saved"
    (tmp_path / "away").rename(tagged.project.home)
    tagged.wait(lambda: not tagged.bench.alarm.isVisible())
    assert open_project(tagged.project.folder).work(0).flagged


def test_the_window_outlives_a_fault_and_a_bad_file(tagged, monkeypatch):
    monkeypatch.setattr(pipeline, "cluster", None)
    tagged.keys("D")
    tagged.settle()
    assert "1.png" in (text := tagged.bench.notice.text.text()) and "labeler.log" in text
    tagged.project.path(4).write_bytes(b"")
    tagged.keys("F5")
    tagged.settle()
    tagged.session.go(4)
    tagged.settle()
    assert tagged.canvas.message == "4.png: the file is empty"


@pytest.mark.usefixtures("qtbot")
def test_an_empty_folder_says_what_to_do(tmp_path):
    driver = Driver(tmp_path)
    driver.keys(*"ADTQWRMXKLL", "Del", "Ctrl+Return", "Ctrl+L", "Ctrl+F", "Ctrl+U")
    driver.settle()
    assert "F5" in driver.canvas.message and "fault" not in driver.bench.notice.text.text()
    Image.new("RGB", (8, 8)).save(tmp_path / "new.png")
    driver.keys("F5")
    driver.wait(lambda: driver.viewer.pyramid)
    driver.close()


def test_dropping_a_table_or_a_picture(window, scenes):
    def drop(path):
        (data := QMimeData()).setUrls([QUrl.fromLocalFile(path)])
        window.shell.dropEvent(
            QDropEvent(
                QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
            )
        )

    drop(scenes / "tags.csv")
    window.confirm()
    assert len(window.project.works) == 6
    drop(scenes / "masks/3.png")
    window.wait(lambda: window.shell.bench)
    assert (session := window.shell.bench.session).project.path(session.current) == scenes / "masks/3.png"


@pytest.mark.usefixtures("qtbot")
def test_a_damaged_project_offers_its_backup(project):
    project.close()
    (project.home / "project.sqlite").write_bytes(b"x" * 5000)
    driver = Driver(project.folder)
    driver.click(next(one for one in driver.shell.notice.findChildren(QPushButton) if "Restore" in one.text()))
    driver.wait(lambda: driver.shell.bench)
    assert driver.shell.bench.session.project.works == project.works
    driver.close()


def test_painting_before_there_is_a_mask_adds_only_that_tag(window):
    window.keys("C")
    window.type("cow")
    window.keys("Return", "B")
    window.drag((5, 5), (15, 5))
    window.settle()
    assert window.session.work.tags == (window.project.label("cow"),)
    window.keys("C")
    window.type("back")
    window.keys("Return")
    assert window.session.label == window.project.background


def test_approving_takes_the_mask_on_screen_and_not_a_newer_one(tagged):
    shown, newer = tagged.viewer.overlay.mask.copy(), Result.load(tagged.project, 0)
    Result(newer.summary, masks.pack(np.full_like(shown, SKY))).save(tagged.project, 0)
    tagged.keys("Ctrl+Shift+Return")
    tagged.settle()
    assert tagged.session.work.approved and np.array_equal(tagged.project.mask(tagged.session.work), shown)


def test_going_to_a_picture_ends_the_selection(tagged):
    tagged.session.select([0, 1, 2])
    tagged.session.go(4)
    tagged.keys("Del")
    assert [picture for picture, work in tagged.project.works.items() if work.excluded] == [4]


def test_chips_describe_the_mask_on_screen(tagged):
    summary = tagged.session.summary(0)
    tagged.session.receive(0, Result(replace(summary, pixels={SKY: 1}), b""))  # as from a newer model
    tagged.session.suggestions_changed.emit()
    assert [chip.name for chip in tagged.bench.tags.chips if not chip.ghost] == ["sky", "grass", "ball"]
    tagged.keys("D")
    assert tagged.session.tag_name(0, BALL) == "ball (no pixels)"


def test_the_picture_on_screen_follows_the_background_switch(tagged):
    before = tagged.session.learned
    tagged.bench.spaces.panel("classes").everything.click()
    tagged.wait(lambda: tagged.session.learned is not before)
    tagged.settle()
    assert tagged.viewer.trace.model.classifier is tagged.session.learned.model.classifier is not None


def test_viewing_an_approved_mask_sums_up_that_mask(tagged):
    edits.take_mask(tagged.project, 1, edits.Seen((96, 128), masks.pack(np.full((96, 128), BALL, np.uint8))))
    tagged.bench.learner.pause(True)
    tagged.keys("D")
    tagged.settle()
    assert Result.load(tagged.project, 1).summary.pixels == tagged.session.summary(1).pixels == {BALL: 96 * 128}
