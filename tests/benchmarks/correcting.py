"""Clicks, learning and review: python -m tests.benchmarks.correcting DATA --peers PYTHON"""

import time

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from labeler_gui.formats.pictures import read_picture
from labeler_gui.jobs.browsing import review_queue
from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.live import Finished, Live
from labeler_gui.jobs.picture import Picture
from labeler_gui.jobs.progress import finish
from labeler_gui.jobs.results import Result
from labeler_gui.project import edits
from labeler_gui.project.cache import Outbox
from labeler_gui.project.records import Stroke
from tests.benchmarks.annotator import correct, next_click
from tests.benchmarks.sets import Set, main, peer, row


class Sitting:
    """One picture, worked on as the window would."""

    def __init__(self, project, key, learned, cache=None):
        self.project, self.key, self.learned = project, key, learned
        self.live = Live(project, key, Picture(project.path(key), "", cache or project.cache, project.settings))

    def run(self):
        self.finished = self.summary = None
        for event in self.live.run(self.project.work(self.key), self.learned, self.project.settings):
            if isinstance(event, Finished):
                self.finished = event
                edits.settle(self.project, self.key, event.work, event.packed)
            elif isinstance(event, Result):
                self.summary = event.summary
        return self.finished and self.finished.mask

    def seen(self):
        return edits.Seen(self.finished.mask.shape, self.finished.packed)

    def click(self, label, point):
        edits.add_stroke(self.project, self.key, Stroke(label, (point,)), self.seen())
        return self.run()


def rounds(arguments):
    """One click a picture in each round, as with --points: accuracy / mean IoU"""
    row("set", *range(6))
    for name in ("voc", "stanford"):
        data, cells = Set(arguments, name), []
        for _ in range(6):
            cells.append("{accuracy:.3f} / {mean_iou:.3f}".format(**data.score(found := data.label())))
            for picture, mask in found.items():
                if click := next_click(data.truth(picture), mask):
                    edits.add_stroke(data.project, picture, Stroke(click[0], click[1:]), edits.Seen(mask.shape))
        row(name, *cells)


def forest(arguments):
    """dubai: accuracy on the other pictures after five are approved, beside an ilastik-style forest"""
    data, random = Set(arguments, "dubai"), np.random.default_rng(0)
    order = data.project.order
    approved = [order[at] for at in np.linspace(0, len(order) - 1, 5).round().astype(int)]
    others = [picture for picture in order if picture not in approved]
    data.approve(approved)
    row("ours", data.score(data.label(others))["accuracy"])

    def features(picture):
        found = multiscale_basic_features(
            read_picture(data.project.path(picture)).pixels, channel_axis=-1, sigma_min=1, sigma_max=16
        )
        return found.reshape(-1, found.shape[2])

    chosen = {picture: random.choice(np.flatnonzero(data.truth(picture) != 255), 20_000) for picture in approved}
    trees = RandomForestClassifier(50, max_depth=14, n_jobs=-1, random_state=0)
    trees.fit(
        np.vstack([features(key)[at] for key, at in chosen.items()]),
        np.hstack([data.truth(key).ravel()[at] for key, at in chosen.items()]),
    )
    row(
        "forest",
        data.score({key: trees.predict(features(key)).reshape(data.truth(key).shape) for key in others})["accuracy"],
    )


def queue(arguments):
    """msrc: the share of all wrong pixels in the first fifth of the review queue"""
    data = Set(arguments, "msrc")
    found = data.label(data.project.order)
    order = review_queue(data.project, data.project.order, data.summaries, 0)
    wrong = [np.count_nonzero((found[key] != (truth := data.truth(key))) & (truth != 255)) for key in order]
    row("covered", sum(wrong[: len(wrong) // 5]) / sum(wrong))


def against_sam(arguments):
    """30 pictures of voc, each to a mean IoU of 0.85 or 20 clicks. We have every picture's tags, and SAM has none"""
    data = Set(arguments, "voc")
    pictures, learned = (
        data.project.order[:: len(data.project.order) // 30][:30],
        finish(Labeller(data.project).learn()),
    )
    start, counts = time.perf_counter(), []
    for picture in pictures:
        sitting = Sitting(data.project, picture, learned, Outbox(arguments.work / "empty"))  # features are timed too
        counts.append(correct(data.truth(picture), sitting.run(), sitting.click))
    ours = {"clicks": counts, "seconds": time.perf_counter() - start}
    row("tool", "mean clicks", "median clicks", "seconds a picture")
    for name, result in (("ours", ours), ("SAM ViT-B", peer(arguments, "sam", *map(data.project.path, pictures)))):
        row(name, np.mean(result["clicks"]), np.median(result["clicks"]), result["seconds"] / len(pictures))


def actions(arguments):
    """Actions to approve each of 100 pictures, from no tags.
    One each: a typed or removed tag, accepting the suggested tags, a click, and approving"""
    row("set", "first 10", "last 10")
    for name in ("voc",):
        data, counts = Set(arguments, name), []
        project, labeller = data.project, Labeller(data.project)
        true = {picture: set(project.work(picture).tags) for picture in project.order}
        edits.retag(project, project.order, remove=project.names)
        for turn, picture in enumerate(np.random.default_rng(0).permutation(data.scored)[:100].tolist()):
            sitting = Sitting(
                project,
                picture,
                finish(labeller.learn()) if turn < 10 or turn >= 90 or turn % 10 == 0 else labeller.learned,
            )
            sitting.run()
            ghosts = set(sitting.summary.suggested() if sitting.summary else ()) - {project.background}
            edits.set_tags(project, picture, sorted(true[picture]))
            tagging = min(len(true[picture]), 1 + len(true[picture] ^ ghosts))
            counts.append(tagging + correct(data.truth(picture), sitting.run(), sitting.click) + 1)
            edits.approve(project, picture, sitting.seen())
        row(name, np.mean(counts[:10]), np.mean(counts[-10:]))


if __name__ == "__main__":
    main(rounds, forest, queue, against_sam, actions)
