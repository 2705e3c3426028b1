"""The audit, on planted faults: python -m tests.benchmarks.curation DATA"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from labeler_gui.jobs.audit import tag_faults
from labeler_gui.jobs.duplicates import find_duplicates
from labeler_gui.jobs.opening import open_project
from labeler_gui.jobs.progress import finish
from labeler_gui.project import edits
from tests.benchmarks.sets import Set, main, row


def plant(project, seed, drop=True):
    """Add a wrong tag, drawn by class frequency, to a tenth of the pictures, and drop a true one from a tenth."""
    random, count = np.random.default_rng(seed), len(project.order) // 10
    true = {picture: project.work(picture).tags for picture in project.order}
    uses, wrong, missing = [tag for tags in true.values() for tag in tags], set(), set()
    for picture in random.choice(project.order, count, replace=False).tolist():
        wrong.add((picture, tag := int(random.choice([tag for tag in uses if tag not in true[picture]]))))
        edits.retag(project, [picture], add=[tag])
    for picture in random.choice([key for key in true if len(true[key]) > 1], count * drop, replace=False).tolist():
        missing.add((picture, tag := int(random.choice(true[picture]))))
        edits.retag(project, [picture], remove=[tag])
    return {"wrong_tags": wrong, "missing_tags": missing}


def tags(arguments):
    """Precision among the top N, where N faults were planted: the mean of two seeds"""
    row("set", "wrong tags", "missing tags")
    for name in ("msrc", "stanford"):
        precisions = []
        for seed in (11, 12):
            data = Set(arguments, name)
            planted = plant(data.project, seed)
            data.label(data.project.order, refine="none")  # the ranking does not use the masks
            findings = list(tag_faults(data.project, data.summaries))
            for kind, faults in planted.items():
                top = [(one.pictures[0], one.labels[0]) for one in findings if one.kind == kind][: len(faults)]
                precisions.append(len(faults.intersection(top)) / len(faults))
        row(name, *np.reshape(precisions, (-1, 2)).mean(0))


def noise(arguments):
    """msrc's accuracy with wrong tags added"""
    data = Set(arguments, "msrc")
    clean = data.score(data.label())["accuracy"]
    plant(data.project, 11, drop=False)
    row("clean", clean, "with wrong tags", data.score(data.label())["accuracy"])


def duplicates(arguments):
    """msrc, with a half-size copy of every tenth picture"""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(
            shutil.copytree(arguments.data / "msrc/images", Path(scratch) / "images", copy_function=shutil.copyfile)
        )
        copied = sorted(folder.iterdir())[::10]
        for path in copied:
            Image.open(path).reduce(2).save(folder / f"half-{path.name}", quality=70)
        project = open_project(folder)
        groups = [set(map(project.name, group)) for group in finish(find_duplicates(project, project.order, {}))]
    row(
        "planted",
        len(copied),
        "found",
        sum(any({path.name, f"half-{path.name}"} <= group for group in groups) for path in copied),
    )
    row("others", *(own for group in groups if len(own := sorted(name for name in group if "half-" not in name)) > 1))


if __name__ == "__main__":
    main(tags, noise, duplicates)
