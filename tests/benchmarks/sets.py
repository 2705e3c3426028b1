"""What the benchmarks share. DATA holds a folder for each set, with `images`, `masks`, `tags.csv` and `classes.txt`."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from labeler_gui.engine.settings import Settings
from labeler_gui.formats.text import read_classes
from labeler_gui.jobs.evaluation import Evaluation, confusion
from labeler_gui.jobs.labelling import Labeller, final_mask
from labeler_gui.jobs.opening import open_project
from labeler_gui.jobs.progress import finish
from labeler_gui.jobs.tagging import plan_table
from labeler_gui.project import classes, edits, masks
from tests.scenes import read_mask


def main(*sections):
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[section.__name__ for section in sections])
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir()) / "labeler-benchmarks",
        help="keeps features between runs",
    )
    parser.add_argument("--peers", type=Path, help="the Python of an environment that has the peers")
    arguments = parser.parse_args()
    for section in sections:
        if section.__name__ in (arguments.only or [section.__name__]):
            print(f"\n{section.__doc__}\n", flush=True)
            section(arguments)


def row(*cells):
    print(
        "| "
        + " | ".join(f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells)
        + " |",
        flush=True,
    )


class Set:
    """A fresh project in memory. Only its cache is kept."""

    def __init__(self, arguments, name, background=False):
        self.folder, home = arguments.data / name, arguments.work / name
        home.mkdir(parents=True, exist_ok=True)
        self.project = project = open_project(self.folder / "images", home)
        names = read_classes(self.folder / "classes.txt")
        classes.declare(project, names)
        plan_table(project, self.folder / "tags.csv").apply()
        # As in the FCLP paper, a picture whose one tag gives the answer away is not scored.
        self.scored = [
            key for key in project.order if project.background is not None or len(project.work(key).tags) > 1
        ]
        if background:
            classes.declare(project, names | {len(names): "background"})

    def truth(self, picture):
        return read_mask(self.folder / "masks" / f"{self.project.path(picture).stem}.png")

    def listed(self, name):
        names = set((self.folder / name).read_text().split())
        return [picture for picture in self.project.order if self.project.name(picture) in names]

    def approve(self, pictures):
        for picture in pictures:
            truth = self.truth(picture)
            edits.take_mask(
                self.project, picture, edits.Seen(truth.shape, masks.pack(truth), tuple(np.unique(truth).tolist()))
            )

    def label(self, pictures=None, **settings):
        """Each picture's mask, and its summary."""
        labeller, found = Labeller(self.project, Settings().changed(settings)), {}
        finish(labeller.label(pictures or self.scored, found.__setitem__))
        assert not labeller.failures, labeller.failures
        self.summaries = {picture: result.summary for picture, result in found.items()}
        return {picture: final_mask(self.project, picture, result) for picture, result in found.items()}

    def score(self, found):
        scores = Evaluation({}, None)
        for picture, mask in found.items():
            scores.confusion += (counts := confusion(self.truth(picture), mask))
            scores.accuracies[picture] = counts.trace() / max(counts.sum(), 1)
        return scores.overall()


def peer(arguments, *words):
    assert arguments.peers, "this section needs --peers"
    done = subprocess.run(
        [arguments.peers, "-m", "tests.benchmarks.peers", *map(str, words)], stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])
