import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from labeler_gui.engine import steps
from labeler_gui.engine.settings import Settings
from labeler_gui.errors import LabelerError
from labeler_gui.jobs import picture as pictures
from labeler_gui.jobs.concepts import measure_references
from labeler_gui.jobs.explain import explain
from labeler_gui.jobs.labelling import Labeller, final_mask
from labeler_gui.jobs.learning import MOST_REFERENCES, references
from labeler_gui.jobs.library import save_library, use_library
from labeler_gui.jobs.live import record
from labeler_gui.jobs.opening import open_project, refresh
from labeler_gui.jobs.progress import finish
from labeler_gui.project import classes, edits, masks
from labeler_gui.project.records import Stroke, Work
from tests.scenes import BALL, GRASS, SKY, read_mask, scene


def label(project, labeller=None):
    found, labeller = {}, labeller or Labeller(project)
    finish(
        labeller.label(project.included(), lambda key, result: found.update({key: final_mask(project, key, result)}))
    )
    return found, labeller


def test_nothing_is_worked_out_twice(project, monkeypatch):
    first, _ = label(project)
    monkeypatch.setattr(pictures, "describe", None)
    second, labeller = label(project)
    assert labeller.learned is None and all(np.array_equal(first[key], second[key]) for key in project.order)
    edits.retag(project, [0], remove=[BALL])
    third, labeller = label(project)
    assert not labeller.failures and BALL in first[0] and BALL not in third[0]


def test_an_interrupted_run_resumes(project):
    done = []
    job = Labeller(project).label(project.order, lambda key, _: done.append(key))
    while len(done) < 2:
        next(job)
    job.close()
    totals = set()
    finish(Labeller(project).label(project.order), lambda progress: totals.add((progress.stage, progress.total)))
    assert totals == {("Labelling", 4)}


def test_a_damaged_cache_only_costs_time(project):
    before, _ = label(project)
    for path in filter(Path.is_file, project.cache.folder.rglob("*")):
        path.write_bytes(path.read_bytes()[:-3])
    after, labeller = label(project)
    assert not labeller.failures and all(np.array_equal(before[key], after[key]) for key in project.order)


def test_edits_outlive_tags_presets_and_restarts(project):
    seen = edits.Seen((96, 128), masks.pack(label(project)[0][1]))
    edits.add_stroke(project, 1, Stroke(BALL, ((100, 80),)), seen)
    edits.add_stamp(project, 1, 255, 3, 4, np.eye(5, dtype=bool), seen)
    assert BALL in project.work(1).tags
    edits.retag(project, [1], remove=[SKY])
    edits.set_option(project, "settings", {"preset": "paper", "inter": "bilayer"}, "")
    project.flush()
    mask = label(open_project(project.folder))[0][1]
    assert mask[80, 100] == BALL and np.array_equal(
        np.argwhere(mask == 255), [[4 + step, 3 + step] for step in range(5)]
    )


def test_an_approved_mask_never_changes_and_teaches(project, scenes):
    for picture in project.order:
        edits.set_tags(project, picture, [])
    swapped = np.array([0, GRASS, SKY, BALL], np.uint8)  # against all that the vocabulary says
    for picture in (0, 2, 3):
        edits.take_mask(
            project, picture, edits.Seen((96, 128), masks.pack(swapped[scene(picture)[1]]), (SKY, GRASS, BALL))
        )
    found, _ = label(project)
    assert np.array_equal(found[0], swapped[scene(0)[1]])
    assert (found[4] == swapped[scene(4)[1]]).mean() > 0.95


@pytest.mark.parametrize("value", [0, 255])
def test_an_approved_mask_may_hold_no_class(project, value):
    classes.set_background(project, value == 0)
    edits.set_tags(project, 1, [])
    edits.take_mask(project, 1, edits.Seen((96, 128), masks.pack(np.full((96, 128), value))))
    found, labeller = label(project)
    assert not labeller.failures and (found[1] == value).all() and (found[3] == scene(3)[1]).mean() > 0.9


def test_a_fault_names_its_picture_and_the_log(project, monkeypatch):
    describe = pictures.describe
    Image.new("RGB", (9, 9)).save(project.path(2))
    refresh(project)
    monkeypatch.setattr(
        pictures, "describe", lambda image, settings: describe(image, settings) if len(image) > 9 else 1 / 0
    )
    found, labeller = label(project)
    assert len(found) == 5 and list(labeller.failures) == [2]
    assert "ZeroDivisionError" in Path(labeller.failures[2].partition("are in ")[2]).read_text()


def test_references_are_bounded_and_keep_rare_classes():
    works = {key: Work((1,) if key % 1000 else (1, 2), approved=key == 77) for key in range(20_000)}
    chosen = references(works)
    assert len(chosen) == MOST_REFERENCES and {77, *range(0, 20_000, 1000)} <= set(chosen)


def test_half_of_the_references_follow_the_collection():
    works = {picture: Work((1 + picture % 20,) if picture < 2000 else (0,)) for picture in range(20_000)}
    uses = Counter(works[picture].tags for picture in references(works))
    assert uses[(0,)] > 0.9 * MOST_REFERENCES / 2 and min(uses.values()) >= MOST_REFERENCES // 2 // 21


def test_a_library_carries_what_was_learned(project, tmp_path):
    classes.rename(project, BALL, "c7")
    save_library(project, finish(Labeller(project).learn()).model, project.settings, path := tmp_path / "mine")
    (folder := tmp_path / "new").mkdir()
    Image.fromarray(scene(30)[0]).save(folder / "a.png")
    with open_project(folder, holder="a test") as other:
        classes.ensure(other, "c7")
        use_library(other, path, other.settings)
        for tags in ([], ["c7", "sky", "grass"]):
            edits.set_tags(other, 0, map(other.label, tags))
            assert ((label(other)[0][0] == 1) == (scene(30)[1] == BALL)).mean() > 0.97
        path.write_bytes(path.read_bytes().replace(b"library 1", b"library 9", 1))
        with pytest.raises(LabelerError, match="newer"):
            use_library(other, path, other.settings)


def test_reference_pictures_move_a_concept(project, scenes, tmp_path):
    (folder := tmp_path / "references").mkdir()
    shutil.copy(scenes / "tags.csv", folder)
    for seed in range(6):
        Image.fromarray(scene(seed)[0][::-1]).save(folder / f"{seed}.png")

    def top_of_ball():
        return finish(Labeller(project).learn()).today(project).knowledge.positions(np.array([BALL]))[0, 0]

    before = top_of_ball()
    assert finish(measure_references(project, folder, project.settings)) == 6
    assert top_of_ball() > before + 0.03 and not (folder / ".labeler").exists()


def test_the_trace_ends_in_the_mask(project, scenes):
    found, labeller = label(project)
    assert np.array_equal(finish(record(labeller, 0)).frames[-1].winners, found[0])
    assert (found[0] == read_mask(scenes / "masks/0.png")).mean() > 0.97


@pytest.mark.parametrize("settings", [{"preset": "paper", "neighbours": 1}, {"word_evidence": False}])
def test_position_tells_sky_from_water_that_looks_the_same(tmp_path, settings):
    """The FCLP paper's own story: a lake that mirrors the sky."""
    half = scene(1, (200, 128))[0][:48].copy()
    half[44:] = 30
    Image.fromarray(np.vstack([half, half[::-1]])).save(tmp_path / "lake.png")
    with open_project(tmp_path) as project:
        classes.set_background(project, False)
        edits.set_tags(project, 0, [classes.ensure(project, name) for name in ("sky", "water")])
        trace = finish(record(Labeller(project, Settings().changed(settings | {"rounds": 1})), 0))
        sky, water, repaired = project.label("sky"), project.label("water"), trace.last_of("fuzzy")
        probes = np.s_[[5, 90], 64]
        (confused,) = set(trace.frames[0].winners[probes])
        assert trace.frames[repaired].winners[probes].tolist() == [sky, water]
        found = explain(trace, repaired, trace.patches[probes][int(confused == sky)], project.names)
    assert found.cause == steps.POSITION and " by position" in found.sentence


def test_a_click_settled_in_the_background_spares_a_locked_class(project):
    truth = scene(0)[1]
    classes.update(project, BALL, "Lock", locked=True)
    y, x = np.argwhere(truth == BALL).mean(0).astype(int).tolist()
    edits.add_stroke(project, 0, Stroke(SKY, ((x, y),)), edits.Seen(truth.shape, masks.pack(truth)))
    assert (label(project)[0][0][truth == BALL] == BALL).all()
