import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

from labeler_gui.errors import DamagedProjectError, LabelerError
from labeler_gui.jobs.learning import read_digests
from labeler_gui.jobs.opening import open_project, refresh
from labeler_gui.jobs.progress import finish
from labeler_gui.project import classes, edits, masks
from labeler_gui.project.cache import Cache
from labeler_gui.project.database import Database, uri
from labeler_gui.project.project import Project, restore
from labeler_gui.project.records import ERASE, Stroke
from tests.scenes import BALL, GRASS, SKY, scene

SEEN = edits.Seen((96, 128), masks.pack(scene(0)[1]))
STORED = Path(__file__).parents[1] / "stored"


def state(project):
    return dict(project.works), dict(project.classes), dict(project.options)


@pytest.mark.parametrize("seed", range(4))
def test_any_actions_are_saved_and_can_all_be_undone(project, seed):
    random, start, depth = np.random.default_rng(seed), state(project), len(project.undoable)
    for turn in range(150):
        picture, (label, other) = int(random.integers(6)), random.choice(list(project.names), 2, replace=False).tolist()
        action, *arguments = [
            (edits.retag, project.order[picture:], [label], [other]),
            (edits.add_stroke, picture, Stroke(label, ((turn % 9, 5),)), SEEN),
            (edits.add_stamp, picture, (label, ERASE)[turn % 2], 0, 0, random.random((9, 9)) < 0.5, SEEN),
            (edits.approve, picture, SEEN),
            (edits.clear_edits, picture),
            (classes.rename, label, f"name {turn}"),
            (classes.ensure, f"new {turn}")
            if len(project.names) < 5
            else (classes.retire, label, (other, 255)[turn % 2]),
        ][random.integers(7)]
        action(project, *arguments)
    project.flush()
    end, reopened = state(project), open_project(project.folder)
    assert state(reopened) == end
    assert all(set(np.unique(reopened.mask(work))) <= {*project.names, 255} for work in end[0].values() if work.mask)
    while len(project.undoable) > depth:
        project.undo()
    assert state(project) == start
    while project.redo():
        pass
    assert state(project) == end


def test_ids_never_shift(project):
    edits.approve(project, 0, SEEN)
    classes.retire(project, SKY, into=GRASS)
    classes.retire(project, BALL)
    assert classes.ensure(project, "ball") == 4 and classes.ensure(project, " GRASS ") == GRASS
    assert np.array_equal(project.mask(project.work(0)), np.array([0, GRASS, GRASS, 255])[scene(0)[1]])
    with pytest.raises(LabelerError, match="has the id 2"):
        classes.declare(project, {0: "grass"})
    with pytest.raises(LabelerError, match="at most 255"):
        for number in range(255):
            classes.ensure(project, str(number))


def test_work_follows_a_picture(project):
    edits.approve(project, 0, SEEN)
    finish(read_digests(project, project.order))
    (project.folder / "sub").mkdir()
    project.path(0).rename(project.folder / "sub/moved.png")
    Image.new("RGB", (5, 5)).save(project.path(1))
    project.path(2).unlink()
    refresh(project)
    assert project.name(0) == "sub/moved.png" and project.work(0).approved
    assert project.files[1].changed and project.files[2].missing and project.work(2).tags
    project.flush()
    assert open_project(project.folder / "sub").order == [0]


def test_a_second_writer_is_told_who_holds_it(project):
    with pytest.raises(LabelerError, match="held by a test"):
        open_project(project.folder, holder="another")


def test_a_failed_save_loses_nothing(project, tmp_path):
    project.flush()
    project.home.rename(tmp_path / "away")
    edits.approve(project, 0, SEEN)
    with pytest.raises(LabelerError, match="could not be saved"):
        project.flush()
    assert not project.writer.saved and np.array_equal(project.mask(project.work(0)), scene(0)[1])
    (tmp_path / "away").rename(project.home)
    project.flush()
    assert open_project(project.folder).work(0).approved


def test_a_full_disk_lets_the_work_be_kept_elsewhere(project, tmp_path, monkeypatch):
    project.flush()
    connect = sqlite3.connect

    def cramped(name, **options):
        connection = connect(name, **options)
        if ".labeler" in str(name):
            connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(sqlite3, "connect", cramped)
    noise = np.random.default_rng(0).integers(0, 4, (960, 1280), np.uint8)
    edits.take_mask(project, 0, edits.Seen(noise.shape, masks.pack(noise)))
    with pytest.raises(LabelerError, match="disk is full"):
        project.flush()
    project.save_as(tmp_path / "elsewhere")
    moved = open_project(project.folder)
    assert np.array_equal(moved.mask(moved.work(0)), noise) and moved.works == project.works
    (tmp_path / "elsewhere").rename(tmp_path / "unplugged")
    with pytest.raises(LabelerError, match="was moved to"):
        open_project(project.folder)


def test_keeping_a_vanished_project_elsewhere_names_what_is_gone(project, tmp_path):
    edits.approve(project, 0, SEEN)
    project.flush()
    project.home.rename(tmp_path / "away")
    edits.approve(project, 1, edits.Seen((96, 128), masks.pack(scene(1)[1])))
    assert project.save_as(tmp_path / "elsewhere") == [0]
    moved = open_project(project.folder)
    assert moved.work(0).state == "suggested" and np.array_equal(moved.mask(moved.work(1)), scene(1)[1])


@pytest.mark.filterwarnings("ignore:pathlib.PurePath.as_uri")  # a real Windows path cannot be made on other systems
def test_sqlite_reads_a_share_as_a_path():
    assert uri(PureWindowsPath("//nas/share/a b.sqlite")) == "file:////nas/share/a%20b.sqlite"
    assert uri(PureWindowsPath("C:/a.sqlite")) == "file:///C:/a.sqlite"


def test_an_idle_project_still_renews_its_backup(project, monkeypatch):
    monkeypatch.setattr("labeler_gui.project.writer._BACKUP_SECONDS", 0.3)
    project.close()
    with open_project(project.folder, holder="a test") as idle:
        for picture in range(2):
            edits.mark(idle, [picture], "", flagged=True)
            idle.flush()
        for _ in range(600):
            if Database(idle.home / "backup.sqlite").load()["work", 1].flagged:
                return
            time.sleep(0.05)
        pytest.fail("the backup stayed behind")


def test_masks_outlast_an_old_class_list_and_the_background_switch(project):
    names = project.names
    edits.add_stamp(project, 0, BALL, 0, 0, np.ones((2, 2), bool), SEEN)
    edits.add_stamp(project, 1, BALL, 0, 0, np.ones((2, 2), bool), edits.Seen((9, 9), masks.pack(np.zeros((9, 9)))))
    classes.retire(project, SKY, into=GRASS)
    with pytest.raises(LabelerError, match="'sky', which has since been merged into 'grass'"):
        classes.declare(project, names)
    classes.set_background(project, False)
    assert set(np.unique(project.mask(project.work(0)))) == {GRASS, BALL} and not project.work(1).mask


def test_a_read_only_folder_gets_its_project_elsewhere(scenes, monkeypatch):
    def mkdir(path, *arguments, mkdir=Path.mkdir, **options):
        if path.is_relative_to(scenes):
            raise PermissionError
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", mkdir)
    with open_project(scenes / "images", holder="a test") as project:
        edits.mark(project, [0], "", flagged=True)
    assert not (scenes / "images/.labeler").exists() and open_project(scenes / "images").work(0).flagged


@pytest.mark.parametrize("damage", ["noise", "cut", "empty", "newer"])
def test_a_damaged_or_newer_file_is_left_alone_and_restored(project, damage):
    project.close()
    path = project.home / "project.sqlite"
    if damage == "newer":
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        path.write_bytes({"noise": b"x" * 9000, "cut": path.read_bytes()[:5000], "empty": b""}[damage])
    before = path.read_bytes()
    with pytest.raises(LabelerError if damage == "newer" else DamagedProjectError, match=r"newer|restore"):
        Project(project.folder)
    assert path.read_bytes() == before == restore(project.folder).read_bytes()
    assert open_project(project.folder).works == project.works


def test_the_cache_keeps_to_its_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELER_CACHE_GB", "0.0001")
    cache = Cache(tmp_path / "cache")
    for key in range(100):
        cache.put("features", f"{key:02}", bytes(5000))
    assert 50_000 < cache.size() <= 105_000


def test_a_project_of_format_1_opens_whole(tmp_path):
    """The stored file is never written again."""
    (tmp_path / ".labeler").mkdir()
    shutil.copy(STORED / "format-1.sqlite", tmp_path / ".labeler/project.sqlite")
    with Project(tmp_path) as project:
        first, second, third = map(project.work, range(3))
        assert project.names == {0: "background", 1: "sky", 2: "草"} and project.classes[2].locked
        assert project.settings.refine == "dense" and project.options["profiles"] == {"1": [1, 0, 0]}
        assert first.approved and first.split == "test" and project.mask(first).tolist() == [[1, 1, 255], [2, 2, 0]]
        assert (
            second.state == "edited" and second.strokes == (Stroke(2, ((0, 1), (1, 1))),) and second.context == "Shore"
        )
        assert (third.tags, third.flagged, third.excluded, third.dismissed) == ((1,), True, True, ("wrong_tags 1",))
