import os
import subprocess
import sys

import numpy as np
import pytest
from skimage import data, measure

from labeler_gui import dense_crf
from labeler_gui.engine.arrays import resized, softmax
from labeler_gui.engine.specks import clear_specks, without_specks


def noisy_unary(shape, labels, seed=0):
    coarse = np.random.default_rng(seed).normal(0, 2, (shape[0] // 24 + 1, shape[1] // 24 + 1, labels))
    return softmax(resized(coarse.astype(np.float32), shape))


def brute_force(image, probabilities, iterations, sigma):
    """Mean field with every pair of pixels written out."""
    places, colours = np.indices(image.shape[:2]).reshape(2, -1).T, image.reshape(-1, 3).astype(float)
    distance, contrast = (((x[:, None] - x) ** 2).sum(2) for x in (places, colours))
    weights = 0
    for weight, kernel in ((3, np.exp(-distance / 18)), (10, np.exp(-distance / (2 * sigma**2) - contrast / 338))):
        weights += weight * kernel / np.sqrt(np.outer(kernel.sum(1), kernel.sum(1)))
    marginals = unary = probabilities.reshape(len(places), -1)
    for _ in range(iterations):
        marginals = softmax(np.log(unary) + weights @ marginals)
    return marginals.reshape(probabilities.shape)


@pytest.mark.parametrize("labels", [2, 4, 21])
def test_the_lattice_agrees_with_pydensecrf(labels):
    densecrf = pytest.importorskip("pydensecrf.densecrf")
    image = resized(data.coffee(), (213, 320))
    unary, crf = noisy_unary(image.shape, labels), densecrf.DenseCRF2D(320, 213, labels)
    crf.setUnaryEnergy(np.ascontiguousarray(-np.log(unary).reshape(-1, labels).T))
    crf.addPairwiseGaussian(3, 3)
    crf.addPairwiseBilateral(80, 13, image, 10)
    theirs = np.array(crf.inference(5)).argmax(0).reshape(213, 320)
    assert (dense_crf(image, unary).argmax(2) == theirs).mean() >= 0.99
    assert (unary.argmax(2) == theirs).mean() < 0.9


def test_the_lattice_agrees_with_brute_force():
    image = resized(data.astronaut(), (36, 40))
    unary = softmax(resized(np.random.default_rng(1).normal(0, 3, (4, 4, 3)).astype(np.float32), image.shape))
    exact, ours = brute_force(image, unary, 5, 12), dense_crf(image, unary, appearance_sigma=12)
    assert (ours.argmax(2) == exact.argmax(2)).mean() >= 0.97 > (unary.argmax(2) == exact.argmax(2)).mean()


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (300, 2), (7, 9)])
@pytest.mark.parametrize("labels", [1, 5])
def test_any_shape_gives_marginals(shape, labels):
    marginals = dense_crf(np.zeros((*shape, 3), np.uint8), noisy_unary(shape, labels))
    assert marginals.shape == (*shape, labels) and marginals.sum(2) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("image", "unary", "cause"),
    [
        (np.zeros((4, 4, 3)), np.ones((4, 4, 2)), "uint8"),
        (np.zeros((4, 4, 3), np.uint8), np.ones((4, 5, 2)), "4x4xL"),
        (np.zeros((4, 4, 3), np.uint8), np.full((4, 4, 2), np.nan), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(image, unary, cause):
    with pytest.raises(ValueError, match=cause):
        dense_crf(image, unary)


def test_uncompiled_kernels_stay_in_bounds_and_agree():
    """Without numba, numpy checks every index."""
    code = """if True:
        import sys, numpy as np
        from labeler_gui import dense_crf
        random = np.random.default_rng(0)
        for height, width, labels in ((1, 1, 1), (7, 5, 3), (4, 8, 9)):
            image, unary = random.integers(0, 60, (height, width, 3), np.uint8), random.random((height, width, labels))
            sys.stdout.buffer.write(dense_crf(image, unary, 2).tobytes())
    """
    plain, compiled = (
        np.frombuffer(subprocess.check_output([sys.executable, "-c", code], env=os.environ | switch), np.float32)
        for switch in ({"NUMBA_DISABLE_JIT": "1"}, {})
    )
    assert plain == pytest.approx(compiled, abs=1e-3) and plain.sum() == pytest.approx(1 + 35 + 32)


def test_specks_go_but_thin_and_touched_things_stay():
    wanted = np.zeros((200, 300), int)
    wanted[:, 150:], wanted[50, 10:100], wanted[100, 20] = 1, 2, 2
    winners, touched = wanted.copy(), np.zeros(wanted.shape, bool)
    winners[10:13, 10:13], winners[150, 200], winners[0, 299], touched[100, 20] = 1, 0, 2, True
    assert np.array_equal(without_specks(np.eye(3, dtype=np.float32)[winners], touched).argmax(2), wanted)


@pytest.mark.parametrize("seed", range(3))
def test_only_specks_change_and_none_is_left(seed):
    def sizes(mask):
        parts = measure.label(mask, background=-1, connectivity=1)
        return np.bincount(parts.ravel())[parts]

    random = np.random.default_rng(seed)
    mask = (noisy_unary((300, 400), 4, seed) + 0.2 * random.random((300, 400, 4))).argmax(2).astype(np.uint8)
    mask[:7, :7] = 0
    cleared, tiny = clear_specks(mask.copy(), np.zeros((1, 1), bool)), sizes(mask) <= 36
    assert tiny.sum() > 1000 and sizes(cleared).min() > 36 and np.array_equal(cleared[~tiny], mask[~tiny])
