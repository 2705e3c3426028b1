"""Measure concepts' positions and relations on a folder of tagged reference pictures."""

import tempfile
from pathlib import Path

import numpy as np

from ..engine import archive
from ..engine.arrays import resampled
from ..engine.knowledge import measure
from ..engine.learn import class_slots
from ..engine.settings import Settings
from ..errors import LabelerError
from ..names import UNLABELLED
from ..project import classes, location
from ..project.project import Project
from .labelling import Labeller, final_mask
from .opening import open_project
from .progress import Job
from .results import Result
from .tagging import find_keywords, plan_keywords, plan_table


def measure_references(project: Project, folder: Path, settings: Settings) -> Job[int]:
    """Tags come from the folder's own project, its `tags.csv`, text files beside the pictures, or its subfolders."""
    with tempfile.TemporaryDirectory() as scratch:
        has_own = location.has_project(folder / location.FOLDER)
        with open_project(folder, folder / location.FOLDER if has_own else Path(scratch)) as other:
            yield from _tag(other, folder)
            if not has_own:
                classes.set_background(other, project.background is not None)
            table, found = np.full(256, UNLABELLED, np.uint8), list[tuple[np.ndarray, float]]()
            for label, name in other.names.items():
                table[label] = UNLABELLED if (own := project.label(name)) is None else own

            def keep(picture: int, result: Result) -> None:
                mask = final_mask(other, picture, result)
                found.append((table[resampled(mask, (64, max(1, min(400, 64 * mask.shape[1] // mask.shape[0]))))], 1.0))

            shared = [p for p in other.included() if (table[list(other.work(p).tags)] != UNLABELLED).any()]
            if not shared:
                raise LabelerError(f"No picture in {folder} is tagged with a class of this project.")
            yield from Labeller(other, settings).label(shared, keep)
    with project.change("Measure reference pictures"):
        project.put("option", "measures", project.store(archive.dumps(measure(found, class_slots(project.names)))))
    return len(found)


def _tag(other: Project, folder: Path) -> Job[None]:
    if (folder / "tags.csv").is_file():
        plan_table(other, folder / "tags.csv").apply()
    for source in ("txt", "folders"):
        if not any(work.tags for work in other.works.values()):
            plan_keywords(other, (yield from find_keywords(other, source))[0]).apply()
