"""The whole engine, with the real networks."""

import hashlib
import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from skimage import data

import labeler_gui
from labeler_gui.engine import archive, tuning
from labeler_gui.engine.arrays import softmax
from labeler_gui.engine.describe import describe
from labeler_gui.engine.learn import fit
from labeler_gui.engine.model import Model
from labeler_gui.engine.networks import dino, weights
from labeler_gui.engine.pipeline import Inference
from labeler_gui.engine.settings import Settings
from labeler_gui.engine.subject import Subject, Touch
from labeler_gui.errors import LabelerError, ModelError
from tests.scenes import BALL, GRASS, NAMES, SKY, scene, tags_of

SCENES = [scene(seed) for seed in range(8)]


@cache
def subjects(preset):
    settings = Settings().changed({"preset": preset})
    return [
        Subject(describe(image, settings), tuple(np.unique(mask).tolist()), key)
        for key, (image, mask) in enumerate(SCENES)
    ]


@cache
def model(preset):
    settings = Settings().changed({"preset": preset})
    return fit(subjects(preset), dict(enumerate(NAMES)), settings), settings


def mask_of(subject, fitted, settings, key=0):
    image = SCENES[key][0]
    return Inference(subject, image, fitted).finish(settings).mask(image, image)


@pytest.mark.parametrize("preset", ["best", "paper"])
@pytest.mark.parametrize("inter", ["regression", "bilayer", "onelayer", "svm"])
def test_every_method_finds_unknown_words_from_the_collection_alone(preset, inter):
    tints = (1, 0.4, 0.4), (0.4, 1, 0.4), (0.5, 0.5, 1), (1, 1, 0.3)
    textures = [
        (texture[..., None] * tint).astype(np.uint8)
        for texture, tint in zip((data.brick(), data.grass(), data.gravel(), data.moon()), tints, strict=True)
    ]
    pairs = list(combinations(range(4), 2))
    images = [
        np.hstack([textures[side][80 * at : 80 * at + 96, :64] for side in pair]) for at, pair in enumerate(pairs)
    ]
    tags = [[f"c{side}" for side in pair] for pair in pairs]
    result = labeler_gui.label(images, tags, ["c0", "c1", "c2", "c3"], preset=preset, inter=inter)
    assert np.mean([mask == np.repeat(pair, 64) for mask, pair in zip(result.masks, pairs, strict=True)]) > (
        0.75 if inter == "svm" else 0.85
    )


@pytest.mark.parametrize("preset", ["best", "paper"])
@pytest.mark.parametrize("refine", ["context", "dense", "pydensecrf", "none"])
def test_the_recorded_terms_recombine_to_the_membership(preset, refine):
    if refine == "pydensecrf":
        pytest.importorskip("pydensecrf")
    fitted, settings = model(preset)
    subject = replace(subjects(preset)[0], touches=(Touch(BALL, np.array([[0.1, 0.1]])),))
    steps = list(Inference(subject, SCENES[0][0], fitted, record=True).run(replace(settings, refine=refine)))
    assert {step.stage for step in steps} == {"first", "fuzzy", "regions", "pixels", "refine"} - {
        "refine" * (refine == "none")
    }
    for step in steps:
        assert softmax(sum(step.terms.values())) == pytest.approx(step.membership, abs=2e-3), step.stage


def test_recording_and_storing_change_nothing():
    fitted, settings = model("best")
    subject, image = subjects("best")[0], SCENES[0][0]
    stored = archive.loads(Model, archive.dumps(fitted)).knowing(dict(enumerate(NAMES)), {})
    plain = Inference(subject, image, fitted).finish(settings).marginals
    assert np.array_equal(plain, Inference(subject, image, stored, record=True).finish(settings).marginals)


@pytest.mark.parametrize("preset", ["best", "paper"])
def test_an_untagged_picture_gets_the_learned_classes(preset):
    (image, truth), settings = scene(20), model(preset)[1]
    approved = [replace(subject, truth=mask) for subject, (_, mask) in zip(subjects(preset), SCENES, strict=True)]
    fitted = fit(approved, dict(enumerate(NAMES)), settings)
    mask = Inference(Subject(describe(image, settings)), image, fitted).finish(settings).mask(image, image)
    assert (mask == truth).mean() > 0.9


def test_sigma_is_tuned_only_on_enough_masks():
    approved = [replace(subjects("paper")[key % 8], key=key, truth=SCENES[key % 8][1]) for key in range(32)]
    settings, names = model("paper")[1], dict(enumerate(NAMES))
    with mock.patch.object(tuning, "refine", wraps=tuning.refine) as refine:
        fit(approved[:20], names, settings)
        assert not refine.called
        fit(approved, names, settings)
    assert refine.call_count == 2 * 7 and len({call.args[4].appearance_sigma for call in refine.call_args_list}) == 2


@pytest.mark.parametrize("inter", ["regression", "bilayer", "svm"])
@pytest.mark.parametrize("preset", ["best", "paper"])
def test_a_picture_can_be_labelled_before_anything_is_learned(preset, inter):
    settings, nothing = (
        Settings().changed({"preset": preset, "inter": inter}),
        Model.empty().knowing({1: "sky", 2: "grass"}, {}),
    )
    inference = Inference(subjects(preset)[1], SCENES[1][0], nothing, record=True)
    assert inference.finish(settings).marginals[95, 64].argmax() == 1


def test_tags_bound_the_result():
    assert set(np.unique(mask_of(replace(subjects("best")[0], tags=(SKY, GRASS)), *model("best")))) <= {0, SKY, GRASS}


def test_one_click_changes_the_whole_thing_and_nothing_else():
    (image, truth), (fitted, settings) = SCENES[0], model("best")
    shown = np.where(truth == BALL, GRASS, truth).astype(np.uint8)
    click = Touch(BALL, np.argwhere(truth == BALL).mean(0, keepdims=True) / truth.shape)
    subject = replace(subjects("best")[0], tags=(SKY, GRASS), touches=(click,))
    mask = Inference(subject, image, fitted).finish(settings, shown).mask(image, image, shown)
    assert (mask[truth == BALL] == BALL).mean() > 0.85
    assert (mask == shown)[truth != BALL].mean() > 0.99


def test_a_lone_picture_lands_on_the_right_things():
    cat, cup = data.chelsea()[:, 50:400], data.coffee()[20:320, 130:480]
    result = labeler_gui.label([np.hstack([cat, cup])], [["cup", "Cats"]])
    assert result.classes == ["background", "cup", "Cats"]
    assert (result.masks[0][80:250, 80:280] == 2).mean() > 0.9
    assert (result.masks[0][40:150, 430:590] == 1).mean() > 0.9


@pytest.mark.parametrize("preset", ["best", "paper"])
def test_odd_pictures_get_valid_masks(preset):
    images = [
        np.zeros((1, 1, 3), np.uint8),
        np.full((40, 40, 3), 90, np.uint8),
        scene(0, (50, 10_000))[0],
        scene(2, (900, 1200))[0],
    ]
    result = labeler_gui.label(images, [["sky", "grass"]] * 4, ["sky", "grass"], preset=preset)
    assert [mask.shape for mask in result.masks] == [image.shape[:2] for image in images]
    assert all(mask.dtype == np.uint8 and mask.max() <= 1 for mask in result.masks)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    images, tags = [image for image, _ in SCENES[:3]], [tags_of(mask) for _, mask in SCENES[:3]]
    masks = []
    for threads in "13":
        monkeypatch.setenv("LABELER_THREADS", threads)
        masks.append(labeler_gui.label(images, tags).masks)
    assert np.array_equal(*masks)


@pytest.mark.parametrize(("tags", "classes"), [(["sky"], None), ([["sky"]], ["grass"]), ([[]], None), ([], None)])
def test_the_library_refuses_bad_tags(tags, classes):
    with pytest.raises(ValueError, match="tag"):
        labeler_gui.label([SCENES[0][0]], tags, classes)


def test_the_library_loads_no_qt():
    code = "import sys, labeler_gui; labeler_gui.label, labeler_gui.dense_crf; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_missing_weights_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELER_CACHE", str(tmp_path))
    monkeypatch.setenv("LABELER_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match=r"LABELER_MODELS.*--preset paper"):
        weights.Network("facebook/dinov2-small", dino.DINO.sha256, 88, bytes).load()


def test_damaged_weights_are_fetched_again(tmp_path, monkeypatch):
    (path := tmp_path / "weights").write_bytes(b"damaged")

    def download(repository, name, force_download, **_):
        path.write_bytes(b"whole" if force_download else b"damaged")
        return path

    monkeypatch.delenv("LABELER_MODELS", raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: str(path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert weights.Network("a/b", hashlib.sha256(b"whole").hexdigest(), 1, bytes)._weights().read_bytes() == b"whole"


def test_a_damaged_network_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELER_CACHE", str(tmp_path))
    inputs = {"image": weights.network_input(SCENES[0][0], 56, 56)}

    def run():
        return weights.Network("facebook/dinov2-small", dino.DINO.sha256, 88, lambda w: dino.graph(w, 63)).run(
            **inputs
        )[0]

    before, (path,) = run(), tmp_path.glob("*.graph")
    path.write_bytes(path.read_bytes()[:-1000] + bytes(1000))
    assert np.array_equal(run(), before)


@pytest.mark.parametrize("values", [{"preset": "fast"}, {"steps": 0}, {"steps": 2.5}, {"fuzzy": "no"}, {"speed": 1}])
def test_bad_settings_are_named(values):
    with pytest.raises(LabelerError, match=next(iter(values))):
        Settings().changed(values)
