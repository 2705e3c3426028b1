"""Speed and scale, beside each peer: python -m tests.benchmarks.speed DATA --peers PYTHON

The window's sections need a display. The peers' environment has torch, transformers, pydensecrf2, opencv and labelme.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as samples

from labeler_gui import dense_crf
from labeler_gui.engine.arrays import resized
from labeler_gui.engine.refine import Scene, refine
from labeler_gui.engine.settings import Settings
from labeler_gui.formats import MASK_FORMATS
from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.progress import finish
from tests.benchmarks.sets import Set, main, peer, row
from tests.engine.test_crf import noisy_unary
from tests.scenes import read_mask

# A child starts with its parent's peak memory, so a small process stands between the benchmark and the command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
"""


def timed(work, repeats=1):
    """The least time, and the result."""
    times = []
    for _ in range(repeats):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), result


def labeler(*words):
    """Seconds, and peak memory in GB."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "labeler_gui", *map(str, words)]
    return tuple(map(float, subprocess.check_output(command).split()))


def run(folder, scratch, *more):
    given = "--tags", folder / "tags.csv", "--classes", folder / "classes.txt", "--project", scratch / "project"
    return labeler("run", folder / "images", *given, "--out", scratch / "out", *more)


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def photograph(shape, seed=0):
    """A sample photograph at any size, with a sensor's grain."""
    image = resized([samples.coffee, samples.chelsea, samples.rocket][seed % 3](), shape)
    return np.maximum(image, 6) - np.random.default_rng(seed).integers(0, 7, (*shape, 1), np.uint8)


def crops(data, folder, count, side=None):
    """A collection of random crops and flips of a set, with their own tags and masks. A larger one starts the same."""
    random, rows, project = np.random.default_rng(0), ["image,tags"], data.project
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        picture = data.scored[number % len(data.scored)]
        image, truth = np.asarray(Image.open(project.path(picture))), data.truth(picture)
        top, bottom, left, right = random.integers(1, 16, 4)
        box = np.s_[top:-bottom, left:-right] if number % 2 else np.s_[top:-bottom, -right:left:-1]
        Image.fromarray(image[box]).resize((side, side) if side else image[box].shape[1::-1]).save(
            folder / f"images/{number}.jpg", quality=92
        )
        Image.fromarray(truth[box]).save(folder / f"masks/{number}.png")
        rows.append(f"{number}.jpg,{';'.join(project.names[tag] for tag in project.work(picture).tags)}")
    (folder / "tags.csv").write_text("\n".join(rows))
    (folder / "classes.txt").write_text("\n".join(project.names.values()))


def crf(arguments):
    """dense_crf beside pydensecrf, with the lattice's construction"""
    from pydensecrf import densecrf

    def theirs(image, energy):
        field = densecrf.DenseCRF2D(*image.shape[1::-1], len(energy))
        field.setUnaryEnergy(energy)
        field.addPairwiseGaussian(3, 3)
        field.addPairwiseBilateral(80, 13, image, 10)
        return field.inference(5)

    row("size", "labels", "ours, s", "pydensecrf, s", "times as fast", "same label")
    for shape, repeats in (((213, 320), 7), ((816, 1224), 3), ((2000, 3000), 1)):
        for labels in (4, 21):
            image, unary = photograph(shape), noisy_unary(shape, labels)
            energy = np.ascontiguousarray(-np.log(unary).reshape(-1, labels).T)
            ours, marginals = timed(lambda: dense_crf(image, unary), repeats + 1)  # noqa: B023
            other, expected = timed(lambda: theirs(image, energy), repeats)  # noqa: B023
            same = (marginals.argmax(2).ravel() == np.array(expected).argmax(0)).mean()
            row(f"{shape[1]} × {shape[0]}", labels, ours, other, f"{other / ours:.1f}", f"{same:.2%}")


def context(arguments):
    """The context CRF with seven contexts, as a multiple of dense_crf's time at the same settings"""
    contexts, settings = finish(Labeller(Set(arguments, "msrc").project).learn()).model.contexts, Settings()
    image, unary = photograph((816, 1224)), noisy_unary((816, 1224), 4)
    dense = timed(lambda: dense_crf(image, unary, appearance_sigma=122.4, colour_sigma=5, appearance_weight=4), 5)[0]
    for name, prior in (
        ("one context leads", np.eye(7)[4]),
        ("two contexts share the belief", np.eye(7)[[0, 4]].mean(0)),
    ):
        scene = Scene(contexts, prior, 1.0)
        row(name, timed(lambda: list(refine(image, unary, np.arange(4), scene, settings)), 5)[0] / dense)  # noqa: B023


def batch(arguments):
    """labeler run on msrc: seconds, and GB"""
    folder = arguments.data / "msrc"
    with scratch_folder() as scratch:
        row("from an empty cache", *run(folder, scratch))
        row("again, with nothing changed", *run(folder, scratch))
        row(
            "cache, kB a picture",
            sum(path.stat().st_size for path in scratch.glob("project/cache/[fr]*/*/*")) // 591_000,
        )
        row("the plain script", timed(lambda: peer(arguments, "plain_script", folder))[0])
        project = folder / "images", "--project", scratch / "project"
        row("audit", *labeler("audit", *project))
        for name in MASK_FORMATS:
            out = labeler("export", *project, "--format", name, "--include", "suggested", "--out", scratch / name)[0]
            row(
                name,
                "export",
                out,
                "import",
                labeler(
                    "import",
                    folder / "images",
                    "--project",
                    scratch / f"{name}-project",
                    "--format",
                    name,
                    scratch / name,
                )[0],
            )
        row("--help", labeler("--help")[0])


def paper(arguments):
    """labeler run --preset paper on msrc, from an empty cache: seconds, and GB"""
    with scratch_folder() as scratch:
        row("paper preset", *run(arguments.data / "msrc", scratch, "--preset", "paper"))


def scale(arguments):
    """Crops and flips of msrc, from an empty cache"""
    row("pictures", "seconds", "GB", "accuracy", "on the first 600")
    for count in (600, 6000):
        with scratch_folder() as scratch:
            crops(Set(arguments, "msrc"), scratch, count)
            cost = run(scratch, scratch)
            pairs = (
                [read_mask(scratch / name / f"{number}.png") for name in ("masks", "out")] for number in range(count)
            )
            right, known = np.transpose([((truth == mask).sum(), (truth != 255).sum()) for truth, mask in pairs])
            row(count, *cost, *(f"{right[:first].sum() / known[:first].sum():.4f}" for first in (count, 600)))


def huge(arguments):
    """One picture of 100 megapixels: seconds, and GB"""
    with scratch_folder() as scratch:
        (scratch / "images").mkdir()
        Image.fromarray(photograph((8160, 12_255))).save(scratch / "images/a.jpg")
        (scratch / "tags.csv").write_text("a.jpg,cup;table")
        (scratch / "classes.txt").write_text("background\ncup\ntable")
        row("labeler run", *run(scratch, scratch))


def many(arguments):
    """100,000 small pictures. All are listed, filtered and compared; the audit ranks stored results. Seconds"""
    from labeler_gui.jobs import audit, browsing, duplicates, opening, tagging

    data = Set(arguments, "msrc")
    data.label(refine="none")
    with scratch_folder() as scratch:
        crops(data, scratch, 100_000, side=48)
        seconds, project = timed(lambda: opening.open_project(scratch / "images", scratch / "project", "a benchmark"))
        with project:
            row("list", seconds)
            row("import tags", timed(lambda: tagging.plan_table(project, scratch / "tags.csv").apply())[0])
            summaries = {
                key: data.summaries[data.scored[int(project.path(key).stem) % len(data.scored)]]
                for key in project.order
            }
            row(
                "filter and sort",
                timed(lambda: browsing.Query("1", 2, order="most doubtful").run(project, summaries))[0],
            )
            row("learn", timed(lambda: finish(Labeller(project).learn()))[0])
            row("rank tag faults", timed(lambda: list(audit.tag_faults(project, summaries)))[0])
            row("duplicates", timed(lambda: finish(duplicates.find_duplicates(project, project.order, {})))[0])


def launch(arguments):
    """Seconds to a usable window, to a picture that was not read ahead, and of the worst stall: ours, then labelme's"""

    def ours(path):
        return json.loads(subprocess.check_output([sys.executable, "-m", "tests.benchmarks.launched", str(path)]))

    def best(start):
        runs = [np.subtract(figures, [began, 0, 0]) for began, figures in ((time.time(), start()) for _ in range(3))]
        return np.min(runs, axis=0)

    with scratch_folder() as scratch:
        crops(Set(arguments, "msrc"), scratch, 20_000, side=48)
        (scratch / "large").mkdir()
        for seed in range(5):
            Image.fromarray(photograph((4000, 6000), seed)).save(scratch / f"large/{seed}.jpg", quality=92)
        for name, path in (("nothing", ""), ("20,000 pictures", scratch / "images"), ("24 MP", scratch / "large")):
            row(name, *best(partial(ours, path)), *best(partial(peer, arguments, "labelme_window", path)))


def window(arguments):
    """The window, in milliseconds"""
    from tests.benchmarks import latency

    with scratch_folder() as scratch:
        latency.measure(arguments, scratch, photograph)


if __name__ == "__main__":
    main(crf, context, batch, paper, scale, huge, many, launch, window)
