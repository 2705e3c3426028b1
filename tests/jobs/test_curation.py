import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from skimage import data
from sklearn import metrics

from labeler_gui.jobs import browsing
from labeler_gui.jobs.audit import audit
from labeler_gui.jobs.duplicates import find_duplicates
from labeler_gui.jobs.evaluation import Evaluation, confusion
from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.opening import open_project, refresh
from labeler_gui.jobs.progress import finish
from labeler_gui.jobs.splits import split, stratified
from labeler_gui.jobs.tagging import plan_table
from labeler_gui.project import classes, edits
from tests.scenes import BALL, random_mask, write_scenes


def test_planted_faults_come_first_and_can_be_settled(tmp_path):
    scenes = write_scenes(tmp_path, 16)
    (scenes / "images/broken.jpg").write_bytes(b"x")
    with open_project(scenes / "images", holder="a test") as project:
        plan_table(project, scenes / "tags.csv").apply()
        ball, ids = project.label("ball"), {project.name(key): key for key in project.order}
        edits.retag(project, [ids["3.png"]], add=[ball])
        edits.retag(project, [ids["4.png"]], remove=[ball])
        classes.ensure(project, "gras")
        first = {finding.kind: finding for finding in reversed(finish(audit(Labeller(project))))}
        assert (first["wrong_tags"].pictures, first["wrong_tags"].labels) == ((ids["3.png"],), (ball,))
        assert "no pixels" in first["wrong_tags"].evidence
        assert (first["missing_tags"].pictures, first["missing_tags"].labels) == ((ids["4.png"],), (ball,))
        assert first["unreadable"].pictures == (ids["broken.jpg"],)
        assert [project.names[label] for label in first["spellings"].labels] == ["grass", "gras"]
        assert {project.names[label] for label in first["inseparable"].labels} == {"sky", "grass"}
        first["wrong_tags"].dismiss(project)
        first["missing_tags"].accept(project)
        first["unreadable"].accept(project)
        again = {(finding.kind, finding.pictures) for finding in finish(audit(Labeller(project)))}
        assert not again & {(kind, first[kind].pictures) for kind in ("wrong_tags", "missing_tags", "unreadable")}
    assert (scenes / "images/broken.jpg").exists()


def test_duplicates_are_found_and_kept_on_one_side(tmp_path):
    for name in ("coffee", "chelsea", "astronaut", "rocket"):
        image = Image.fromarray(getattr(data, name)())
        image.save(tmp_path / f"{name}.png")
        image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / f"flipped {name}.jpg")
    Image.fromarray(data.coffee()).reduce(2).save(tmp_path / "small.jpg", quality=40)
    shutil.copy(tmp_path / "rocket.png", tmp_path / "same.png")
    (dull := Image.fromarray(data.immunohistochemistry() // 5 + np.uint8([40, 90, 20]))).save(tmp_path / "dull.png")
    dull.reduce(2).save(tmp_path / "dull copy.jpg", quality=30)
    with open_project(tmp_path) as project:
        groups = finish(find_duplicates(project, project.order, {}))
        assert sorted(list(map(project.name, group)) for group in groups) == [
            ["coffee.png", "small.jpg"],
            ["dull copy.jpg", "dull.png"],
            ["rocket.png", "same.png"],
        ]
        for seed in range(5):
            assert len(finish(split(project, (1, 1, 1), seed))) == 3
            assert all(len({project.work(picture).split for picture in group}) == 1 for group in groups)


@pytest.mark.parametrize("seed", range(3))
def test_splits_are_seeded_and_balanced(seed):
    random, shares = np.random.default_rng(seed), np.array([0.7, 0.15, 0.15])
    tags = [np.flatnonzero(random.random(6) < [0.6, 0.4, 0.2, 0.1, 0.05, 0.03]).tolist() for _ in range(600)]
    sides = stratified(tags, [1] * 600, shares, seed)
    assert sides == stratified(tags, [1] * 600, shares, seed) != stratified(tags, [1] * 600, shares, seed + 1)
    assert np.bincount(sides) == pytest.approx(600 * shares, abs=6)
    for tag in range(6):
        counts = np.bincount([side for side, own in zip(sides, tags, strict=True) if tag in own], minlength=3)
        assert counts == pytest.approx(counts.sum() * shares, abs=3)


def test_scores_agree_with_scikit_learn():
    truth, mask = random_mask(0, (50, 60), (0, 1, 2, 255)), random_mask(1, (50, 60), (0, 1, 2))
    scores = Evaluation({}, None, confusion(truth, mask), {0: 1.0}).overall()
    pair = truth[truth != 255], mask[truth != 255]
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    for name, score in (
        ("iou", metrics.jaccard_score),
        ("precision", metrics.precision_score),
        ("recall", metrics.recall_score),
    ):
        assert scores[f"mean_{name}"] == pytest.approx(score(*pair, average="macro"))


def test_filters_likeness_crops_and_counts(project):
    summaries = {}
    finish(Labeller(project).label(project.order, lambda key, result: summaries.update({key: result.summary})))
    edits.mark(project, [3], "", flagged=True)
    project.path(5).unlink()
    refresh(project)
    for query, expected in (
        ({"tag": BALL}, [0, 2, 4]),
        ({"state": "flagged"}, [3]),
        ({"name": "2.PN"}, [2]),
        ({"state": "approved"}, []),
    ):
        assert browsing.Query(**query).run(project, summaries) == expected
    assert set(browsing.Query(like=2).run(project, summaries)[:3]) == {0, 2, 4}
    assert sorted(key for key, _ in browsing.crops(BALL, project.order, summaries)) == [0, 2, 4]
    counted = browsing.statistics(project, summaries)
    assert counted.pictures == Counter({1: 5, 2: 5, 3: 3}) and counted.pixels.total() == 5 * 96 * 128
