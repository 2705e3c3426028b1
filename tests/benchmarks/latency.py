"""How soon the window answers, how long it ever stalls, and whether its memory stays flat."""

import os
import time

import numpy as np
import psutil
from PIL import Image
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from labeler_gui.jobs import exporting, importing
from labeler_gui.jobs.audit import audit
from labeler_gui.ui.launch import tune_for_threads
from tests.benchmarks.sets import row
from tests.ui.driver import LEFT, Driver


def measure(arguments, scratch, photograph):
    os.environ["LABELER_HOME"] = str(scratch / "home")
    tune_for_threads()
    application = QApplication([])
    for name, shape, count in (("medium", (1152, 1728), 8), ("large", (4000, 6000), 1)):
        (scratch / name).mkdir()
        for seed in range(count):
            Image.fromarray(photograph(shape, seed)).save(scratch / name / f"{seed}.jpg", quality=92)
    row("work", "median", "worst")
    for part, folder in (
        (two_megapixels, scratch / "medium"),
        (brush, scratch / "large"),
        (stalls, arguments.data / "stanford/images"),
    ):
        driver = Driver(folder, scratch / f"{part.__name__}-project")
        part(driver, scratch)
        driver.close()
    application.quit()


def report(name, seconds):
    row(name, round(1000 * np.median(seconds)), round(1000 * max(seconds)))


def until(driver, action, *conditions):
    """The time from an action until each condition holds and has been drawn."""
    start, times = time.perf_counter(), []
    action()
    for condition in conditions:
        driver.wait(condition)
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return times


def rest(driver):
    driver.bench.learner.wake()
    QTest.qWait(600)
    driver.wait(lambda: not any(lane.busy for lane in driver.session.lanes))


def tag_all(driver, text):
    driver.session.select(driver.session.rows)
    driver.tag(text)
    driver.session.select([])
    rest(driver)


def two_megapixels(driver, scratch):
    viewer, lens, times = driver.viewer, driver.bench.lens, {}
    tag_all(driver, "cup, table")
    for _ in range(7):
        times.setdefault("next picture, with its overlay", []).extend(
            until(driver, lambda: driver.keys("D"), lambda: viewer.overlay)
        )
        rest(driver)
        driver.keys("T")
        driver.type("sky")
        found = until(driver, lambda: driver.keys("Return"), lambda: lens.frames, lambda: viewer.overlay)
        rest(driver)
        found += until(
            driver,
            lambda: driver.drag((800, 600)),
            lambda: viewer.sketch is not None or driver.session.work.mask,
            lambda: driver.session.work.mask,
        )
        for name, seconds in zip(
            (
                "a new tag to the first memberships",
                "a new tag to the refined mask",
                "a click's first effect",
                "a click refined",
            ),
            found,
            strict=True,
        ):
            times.setdefault(name, []).append(seconds)
        rest(driver)
    driver.keys("X")
    driver.drag((800, 600))
    times["a step of the scrubber"] = [
        until(driver, lambda at=at: lens.seek(at), lambda: True)[0] for at in [*range(len(lens.frames))] * 3
    ]
    for name, seconds in times.items():
        report(name, seconds)
    driver.keys("X")
    memory(driver)


def memory(driver):
    """An hour's work, at an action every three seconds, without the pauses."""
    sizes = []
    for turn in range(300):
        driver.keys("A" if turn % 14 < 7 else "D", "B" if turn % 2 else "S")
        driver.wait(driver.viewer.seen)
        driver.drag((turn * 5, 300), (turn * 5 + 40, 340))
        driver.settle()
        driver.keys("Ctrl+Z" if turn % 3 else "M")
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    row("MB in use, in each quarter of 1,200 actions", *(round(np.median(part)) for part in np.array_split(sizes, 4)))


def brush(driver, scratch):
    tag_all(driver, "cup, table")
    driver.keys("B")
    QTest.mousePress(driver.canvas, LEFT, pos=QPoint(100, 200))
    report(
        "a brush frame at 24 MP",
        [
            until(driver, lambda x=x: QTest.mouseMove(driver.canvas, QPoint(x, 200 + x // 3)), lambda: True)[0]
            for x in range(100, 700, 6)
        ],
    )
    QTest.mouseRelease(driver.canvas, LEFT, pos=QPoint(700, 400))
    frames = driver.viewer.trace.frames
    row(
        "MB in a trace at 24 MP",
        sum(
            array.nbytes
            for frame in frames
            for array in (*frame.ranking, frame.step.marginals, *frame.step.terms.values())
            if array is not None
        )
        // 10**6,
    )


def stalls(driver, scratch):
    ticks, timer, tasks = [], QTimer(interval=2), driver.bench.tasks
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    driver.bench.errands.import_table(driver.project.folder.parent / "tags.csv")
    driver.confirm()
    timer.start()

    def import_masks():
        (yield from importing.plan_masks(driver.project, "coco", scratch / "coco")).apply()

    for name, start in (
        ("labelling", lambda: driver.keys("Ctrl+L")),
        ("exporting", lambda: tasks.start("", exporting.export(tasks.labeller(), "coco", scratch / "coco", True))),
        ("auditing", lambda: tasks.start("", audit(tasks.labeller()))),
        ("importing", lambda: tasks.start("", import_masks())),
    ):
        ticks[:] = [time.perf_counter()]
        start()
        driver.settle()
        report(f"a stall while {name}", np.diff(ticks))
