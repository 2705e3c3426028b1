"""Both papers' tables, with our figures beside theirs: python -m tests.benchmarks.papers DATA"""

from labeler_gui.project import edits
from tests.benchmarks.sets import Set, main, row


def fclp(arguments):
    """FCLP: MSRC from tags alone, with no CRF"""
    data = Set(arguments, "msrc")
    row("method", "paper", "ours", "mean IoU")
    for method, theirs, settings in (
        ("SVM", "at most 0.27", {"inter": "svm", "fuzzy": False}),
        ("one-layer coding", "0.54", {"inter": "onelayer", "fuzzy": False}),
        ("bi-layer coding", "0.65", {"fuzzy": False}),
        ("FCLP", "0.72", {}),
    ):
        scores = data.score(data.label(preset="paper", refine="none", **settings))
        row(method, theirs, scores["accuracy"], scores["mean_iou"])


def context(arguments):
    """The context CRF: taught by the masks of MSRC's train.txt, and scored on test.txt with no tags"""
    data = Set(arguments, "msrc")
    edits.retag(data.project, data.project.order, remove=data.project.names)
    data.approve(data.listed("train.txt"))
    row("method", "paper", "paper preset", "default preset")
    for refine, theirs in (("none", "0.599"), ("dense", "0.627"), ("context", "0.813")):
        runs = (data.label(data.listed("test.txt"), preset=preset, refine=refine) for preset in ("paper", "best"))
        row(refine, theirs, *(f"{data.score(found)['accuracy']:.4f}" for found in runs))


if __name__ == "__main__":
    main(fclp, context)
