"""Masks from tags alone: python -m tests.benchmarks.accuracy DATA"""

import numpy as np

from labeler_gui.engine.learn import fit
from labeler_gui.engine.pipeline import Inference
from labeler_gui.engine.settings import Settings
from labeler_gui.engine.threads import each
from labeler_gui.jobs.picture import Picture
from labeler_gui.project import classes
from tests.benchmarks.sets import Set, main, row

ABLATIONS = {"no fuzzy propagation": {"fuzzy": False}, "dense CRF": {"refine": "dense"}, "no CRF": {"refine": "none"}}


def both(scores):
    return "{accuracy:.4f} / {mean_iou:.4f}".format(**scores)


def in_groups(data, size, variants):
    """For each variant of the settings, the masks when the set is cut into random collections of this size."""
    project, order = data.project, np.random.default_rng(0).permutation(data.project.order).tolist()

    def label(group):
        scored = set(group) & set(data.scored)
        pictures = {key: Picture(project.path(key), "", project.cache, Settings()) for key in group if scored}
        subjects = {key: picture.subject(key, project.work(key)) for key, picture in pictures.items()}
        found, models = {key: [] for key in scored}, {}
        for settings in map(Settings().changed, variants):
            if (basis := settings.up_to("learn")) not in models:
                models[basis] = fit(list(subjects.values()), project.names, settings)
            for key in scored:
                outcome = Inference(subjects[key], pictures[key].small, models[basis]).finish(settings)
                found[key].append(outcome.mask(pictures[key].small, pictures[key].decoded.pixels))
        return found

    groups = list(each(label, (order[at : at + size] for at in range(0, len(order), size))))
    return [{key: masks[at] for found in groups for key, masks in found.items()} for at in range(len(variants))]


def whole(arguments):
    """Whole sets: accuracy / mean IoU"""
    row("set", "default", "pictures 95% right", *ABLATIONS, "one round of self-training")
    for name in ("msrc", "stanford", "voc", "dubai"):
        data = Set(arguments, name)
        scores = data.score(data.label())
        ablated = (both(data.score(data.label(**settings))) for settings in (*ABLATIONS.values(), {"rounds": 1}))
        row(name, both(scores), f"{scores['share_95_percent_right']:.0%}", *ablated)


def background(arguments):
    """msrc with background as a last class"""
    data = Set(arguments, "msrc", background=True)
    row("whole", both(data.score(data.label())))
    row("each picture alone", both(data.score(in_groups(data, 1, [{}])[0])))
    for label in data.project.names.keys() - {data.project.background}:
        classes.rename(data.project, label, f"c{label}")
    row("whole, with the classes renamed c0, c1, …", both(data.score(data.label())))


def few(arguments):
    """Small collections"""
    row("set", "pictures a collection", "default", *ABLATIONS)
    for name, size in (("msrc", 1), ("msrc", 10), ("stanford", 10), ("voc", 1)):
        data = Set(arguments, name)
        row(name, size, *(both(data.score(found)) for found in in_groups(data, size, [{}, *ABLATIONS.values()])))


if __name__ == "__main__":
    main(whole, background, few)
