"""Export and import, in every format."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

from labeler_gui.errors import LabelerError
from labeler_gui.formats import MASK_FORMATS
from labeler_gui.jobs.exporting import export
from labeler_gui.jobs.importing import plan_masks
from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.merging import plan_merge
from labeler_gui.jobs.opening import open_project
from labeler_gui.jobs.progress import finish
from labeler_gui.jobs.tagging import plan_points, plan_table
from labeler_gui.project import classes, edits, masks
from tests.scenes import BALL, GRASS, random_mask, read_mask

SHAPE = 96, 128


def approve_random(project, seed=0, labels=(0, 1, 2, 3, 255)):
    made = {picture: random_mask(seed + picture, SHAPE, labels) for picture in project.order}
    for picture, mask in made.items():
        edits.take_mask(project, picture, edits.Seen(SHAPE, masks.pack(mask)))
    return made


def by_name(project, picture):
    return np.array([project.names.get(label, "-") for label in range(256)])[project.mask(project.work(picture))]


@pytest.mark.parametrize("seed", [0, 10])
@pytest.mark.parametrize("format", MASK_FORMATS)
def test_export_then_import_returns_any_mask(project, tmp_path, format, seed):
    classes.rename(project, BALL, "no" if seed else "=球 ../x")
    approve_random(project, seed, (0, 1, 2, 3) if format == "yolo" else (0, 1, 2, 3, 255))
    edits.mark(project, project.order[:2] if seed else [], "", split="validation")
    assert finish(export(Labeller(project), format, tmp_path / "out")).written == 6
    with open_project(project.folder, tmp_path / "other", "a test") as other:
        classes.ensure(other, "grass")
        plan = finish(plan_masks(other, format, tmp_path / "out"))
        assert not plan.problems()
        plan.apply()
        for picture in project.order:
            assert other.work(picture).approved
            assert np.array_equal(by_name(other, picture), by_name(project, picture))
        assert finish(plan_masks(other, format, tmp_path / "out")).changes() == ["Changes nothing"]


def test_pycocotools_reads_the_export(project, tmp_path):
    made = approve_random(project, labels=(0, 1, 2, 3))
    finish(export(Labeller(project), "coco", tmp_path / "out"))
    coco = COCO(tmp_path / "out/annotations/instances_train.json")
    for image in coco.imgs.values():
        annotations = coco.imgToAnns[image["id"]]
        assert np.array_equal(
            sum(coco.annToMask(one) * one["category_id"] for one in annotations), made[int(image["file_name"][0])]
        )
        assert (
            [one["category_id"] for one in annotations].count(GRASS)
            == 1
            < [one["category_id"] for one in annotations].count(BALL)
        )
        assert all(
            one["bbox"] == rle.toBbox(one["segmentation"]).tolist() and one["area"] == rle.area(one["segmentation"])
            for one in annotations
        )


def test_what_pycocotools_wrote_is_read(project, tmp_path):
    region = random_mask(0, SHAPE, (0, 0, 1))
    encoded = rle.encode(np.asfortranarray(region))
    polygon = [[10.0, 12.0, 90.5, 20.0, 60.0, 80.2]]
    content = {
        "images": [{"id": key, "file_name": f"{key}.png", "height": 96, "width": 128} for key in (0, 1)],
        "categories": [{"id": 7, "name": "Ball"}],
        "annotations": [
            {"image_id": 0, "category_id": 7, "segmentation": {**encoded, "counts": encoded["counts"].decode()}},
            {"image_id": 1, "category_id": 7, "segmentation": polygon},
        ],
    }
    (path := tmp_path / "coco.json").write_text(json.dumps(content))
    finish(plan_masks(project, "coco", path)).apply()
    assert np.array_equal(project.mask(project.work(0)), region * BALL)
    assert (
        project.mask(project.work(1)) == rle.decode(rle.frPyObjects(polygon, 96, 128))[..., 0] * BALL
    ).mean() > 0.997


def test_only_approved_and_included_pictures_are_exported(project, tmp_path):
    with pytest.raises(LabelerError, match="No picture is approved"):
        finish(export(Labeller(project), "png", tmp_path / "out"))
    made = approve_random(project)
    finish(export(Labeller(project), "png", tmp_path / "out"))
    edits.mark(project, [0], "", excluded=True)
    edits.clear_edits(project, 1)
    finish(export(Labeller(project), "png", tmp_path / "out"))
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.png")) == list("2345")
    assert np.array_equal(read_mask(tmp_path / "out/2.png"), made[2])
    assert finish(export(Labeller(project), "png", tmp_path / "out", suggested=True)).written == 5


def test_an_import_applies_whole_or_not_at_all(scenes, cli):
    shutil.copy(scenes / "classes.txt", scenes / "masks")
    Image.new("L", (5, 5)).save(scenes / "masks/3.png")
    Image.new("L", (5, 5)).save(scenes / "masks/stranger.png")
    status, _, errors = cli("import", scenes / "images", "--format", "png", scenes / "masks")
    assert status and "3.png: the mask is 5 × 5" in errors and "stranger" in errors
    assert not open_project(scenes / "images").works
    cli("import", scenes / "images", "--format", "png", scenes / "masks", "--partial")
    assert sum(work.approved for work in open_project(scenes / "images").works.values()) == 5


def test_a_merge_lists_its_conflicts(project, tmp_path):
    with open_project(project.folder, tmp_path / "theirs", "a test") as other:
        edits.retag(other, [5], [classes.ensure(other, "cloud")])
        approve_random(other, 50, (0, 1))
        theirs = by_name(other, 1)
    for picture in (0, 1):
        edits.take_mask(project, picture, edits.Seen(SHAPE, masks.pack(np.full(SHAPE, GRASS))))
    before, plan = dict(project.works), finish(plan_merge(project, tmp_path / "theirs"))
    assert sorted(plan.conflicts) == [0, 1]
    plan.apply(overwrite=[1])
    assert (by_name(project, 0) == "grass").all() and np.array_equal(by_name(project, 1), theirs)
    assert project.label("cloud") in project.work(5).tags
    project.undo()
    assert project.works == before


@pytest.mark.parametrize("format", [*MASK_FORMATS, "tags", "points"])
def test_mutated_files_are_read_or_refused_clearly(project, scenes, tmp_path, format):
    out, random, refusals = tmp_path / "out", np.random.default_rng(0), 0
    if format in MASK_FORMATS:
        edits.take_mask(project, 0, edits.Seen(SHAPE, masks.pack(read_mask(scenes / "masks/0.png"))))
        finish(export(Labeller(project), format, out))
    else:
        out.mkdir()
        (out / "table.csv").write_text(
            "image,x,y,class\n0.png,5,6,sky\n" if format == "points" else "image,tags\n0.png,sky\n"
        )
    files = [
        path for path in sorted(out.rglob("[!.]*")) if path.is_file() and "mages" not in str(path.relative_to(out))
    ]
    for _ in range(60):
        original = (path := files[random.integers(len(files))]).read_bytes()
        start = random.integers(len(original))
        path.write_bytes(
            original[:start] + random.bytes(random.integers(4)) + original[start + random.choice([1, 9, 999]) :]
        )
        try:
            plan = (
                finish(plan_masks(project, format, out))
                if format in MASK_FORMATS
                else (plan_points if format == "points" else plan_table)(project, path)
            )
            refusals += bool(plan.refused)
        except LabelerError:
            refusals += 1
        path.write_bytes(original)
    assert refusals


def test_masks_are_never_read_in_another_numbering(scenes):
    with open_project(scenes / "images", holder="a test") as project:
        for name in ("cloud", "ball", "sky", "grass"):  # typed in another order than the masks' list has
            classes.ensure(project, name)
        plan_table(project, scenes / "tags.csv").apply()
        listed = (scenes / "classes.txt").rename(scenes / "Classes.TXT")
        names = np.array(listed.read_text().splitlines())
        listed.rename(aside := scenes / "aside")
        with pytest.raises(LabelerError, match="contradict their pictures' tags"):
            finish(plan_masks(project, "png", scenes / "masks"))
        aside.rename(listed)
        finish(plan_masks(project, "png", scenes / "masks")).apply()
        assert np.array_equal(by_name(project, 0), names[read_mask(scenes / "masks/0.png")])
