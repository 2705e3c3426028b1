import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from labeler_gui.jobs.opening import open_project
from tests.scenes import BALL, read_mask


@pytest.fixture
def run(cli, scenes, tmp_path):
    given = "--tags", scenes / "tags.csv", "--classes", scenes / "classes.txt", "--project", tmp_path / "project"
    return lambda *more: cli("run", scenes / "images", *given, "--out", tmp_path / "out", *more)


def test_run_evaluate_trace_audit_and_export(cli, run, scenes, tmp_path):
    folder = scenes / "images", "--project", tmp_path / "project"
    assert run()[0] == 0 and not (scenes / "images/.labeler").exists()
    right = np.mean(
        [read_mask(tmp_path / "out" / path.name) == read_mask(path) for path in (scenes / "masks").iterdir()]
    )
    assert json.loads(cli("evaluate", *folder, "--truth", scenes / "masks", "--json")[1])["accuracy"] == pytest.approx(
        right
    )
    assert right > 0.97 and "Worst pictures" in cli("evaluate", *folder, "--truth", scenes / "masks")[1]
    assert cli("trace", *folder, "0.png", "--out", tmp_path / "trace")[0] == 0
    stored = np.load(tmp_path / "trace/0-trace.npz")
    assert np.array_equal(stored["labels"][stored["marginals"][-1].argmax(2)], read_mask(tmp_path / "out/0.png"))
    assert np.array_equal(stored["terms"].sum(1).argmax(2), stored["membership"].argmax(2))
    assert Image.open(tmp_path / "trace/0-trace.gif").n_frames == len(stored["stage"]) + 2
    assert {"wrong_tags", "missing_tags", "duplicates"} <= json.loads(cli("audit", *folder, "--json")[1]).keys()
    assert cli("split", *folder)[0] == 0
    assert cli("export", *folder, "--format", "voc", "--include", "suggested", "--out", tmp_path / "voc")[0] == 0
    assert len((tmp_path / "voc/ImageSets/Segmentation/train.txt").read_text().split()) == 4


def test_a_bad_picture_is_named_and_the_rest_go_on(run, scenes, tmp_path):
    (scenes / "images/2.png").write_bytes(b"")
    shutil.copy(scenes / "images/0.png", scenes / "images/0.jpg")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/1.png").write_text("not ours")
    status, _, errors = run("--preset", "paper")
    assert status and "2.png: the file is empty" in errors and "1.png is in the way" in errors
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == {
        "0.jpg.png",
        "0.png.png",
        "1.png",
        "3.png",
        "4.png",
        "5.png",
    }
    assert (tmp_path / "out/1.png").read_text() == "not ours"


def test_masks_and_points_are_taken_once(run, scenes, tmp_path):
    (given := tmp_path / "given").mkdir()
    Image.new("L", (128, 96), 1).save(given / "0.png")
    (tmp_path / "points.csv").write_text("image,x,y,class\n1.png,60,80,ball\n")
    states = []
    for _ in range(2):
        assert run("--masks", given, "--points", tmp_path / "points.csv", "--no-fuzzy")[0] == 0
        states.append(open_project(scenes / "images", tmp_path / "project"))
    assert states[0].works == states[1].works and states[1].settings.fuzzy
    assert read_mask(tmp_path / "out/1.png")[80, 60] == BALL
    Image.new("L", (128, 96), 2).save(given / "0.png")
    status, _, errors = run("--masks", given)
    assert status and "--overwrite" in errors and (read_mask(tmp_path / "out/0.png") == 1).all()
    assert run("--masks", given, "--overwrite")[0] == 0 and (read_mask(tmp_path / "out/0.png") == 2).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--preset", "fast"), "one of best, paper"),
        (("--settings", "nowhere.json"), "nowhere.json"),
        (("--masks", "nowhere"), "does not exist"),
    ],
)
def test_bad_options_are_named_and_change_nothing(run, scenes, tmp_path, options, cause):
    status, _, errors = run(*options)
    assert status and cause in errors and not open_project(scenes / "images", tmp_path / "project").works


def test_only_reading_works_while_the_project_is_held(cli, project, tmp_path):
    project.flush()
    assert "held by a test" in cli("run", project.folder, "--out", tmp_path / "out")[2]
    assert cli("export", project.folder, "--format", "tags", "--out", tmp_path / "out")[0] == 0
    assert "0.png,sky;grass;ball" in (tmp_path / "out/tags.csv").read_text("utf-8-sig")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", [{}, {"DISPLAY": ":941"}])
def test_with_no_display_qt_never_aborts(scenes, display):
    variables = {
        name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"
    }
    arguments = [str(scenes / "images")] if display else []
    done = subprocess.run(
        [sys.executable, "-m", "labeler_gui", *arguments], env=variables | display, capture_output=True, text=True
    )
    if display:
        assert done.returncode == 1 and "labeler run" in done.stderr
    else:
        assert done.returncode == 0 and len(os.listdir(done.stdout.split("are in ")[1].strip())) == 7  # noqa: PTH208
