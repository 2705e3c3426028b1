"""Write masks to a folder: all of them as PNG for `labeler run`, or the approved ones in any format."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.threads import each
from ..errors import ImageError, LabelerError
from ..formats.exchange import Item, Part
from ..formats.output import ForeignFileError, Output, output_stems
from ..formats.pictures import encoded, picture_shape, read_picture
from ..formats.text import classes_bytes
from ..project.project import Project
from .exchange import legend, mask_format
from .labelling import Labeller, check_shape, final_mask
from .progress import Job, explained, gather
from .results import Result
from .views import figure_of_mask
from .workers import Failures


@dataclass
class Report:
    written: int = 0
    failures: Failures = field(default_factory=dict)
    losses: Counter[str] = field(default_factory=Counter)


def write_masks(labeller: Labeller, folder: Path, overlays: bool = False) -> Job[Report]:
    """Label every picture, and write each mask as soon as it is there."""
    project, report = labeller.project, Report(failures=labeller.failures)
    output = _output(project, folder, "run")
    key = legend(project)
    stems = _stems(project, flat=False)
    output.write("classes.txt", classes_bytes(key.names))

    def write(picture: int, result: Result) -> None:
        mask = final_mask(project, picture, result)
        try:
            output.write(f"{stems[picture]}.png", key.png(mask))
            if overlays:
                figure = figure_of_mask(read_picture(project.path(picture)).pixels, mask, project.classes)
                output.write(f"overlays/{stems[picture]}.jpg", encoded(figure, ".jpg", 90))
            report.written += 1
            report.losses.update(["A tag got no pixels: `labeler audit` says which"] if result.summary.unplaced else [])
            report.losses.update(["Only the first of several frames was labelled"] if result.summary.frames > 1 else [])
        except (ForeignFileError, ImageError) as error:
            report.failures[picture] = str(error)

    yield from labeller.label(project.included(), write)
    missing = (picture for picture in project.order if project.files[picture].missing and picture in project.works)
    report.losses.update("Missing from the folder, so left out; the work is kept" for _ in missing)
    return report


def export(labeller: Labeller, format: str, folder: Path, suggested: bool = False) -> Job[Report]:
    """Write the approved masks, and with `suggested` the others too."""
    project = labeller.project
    writer = mask_format(format)
    report = Report(failures=labeller.failures)
    pictures = [picture for picture in project.included() if suggested or project.work(picture).approved]
    if not pictures:
        raise LabelerError("No picture is approved yet. Approve some, or include the suggested masks.")
    output, results = _output(project, folder, format), dict[int, Result]()
    if unfinished := [picture for picture in pictures if not project.work(picture).mask]:
        yield from labeller.label(unfinished, results.__setitem__)
    key, stems, records = legend(project), _stems(project, writer.FLAT), list[Any]()
    pictures = [picture for picture in pictures if picture not in report.failures]
    splits = any(project.work(picture).split for picture in pictures)

    def part(picture: int) -> tuple[int, Part | str]:
        work, path = project.work(picture), project.path(picture)
        try:
            check_shape(work, picture_shape(path))
            mask: np.ndarray = project.mask(work) if work.mask else final_mask(project, picture, results[picture])
            written = writer.write_picture(
                Item(path, stems[picture], mask, work.split or ("train" if splits else "")), key
            )
        except Exception as error:
            return picture, explained(error, path)
        written.losses += (
            ["The picture has changed on disk since its mask was made"] if project.files[picture].changed else []
        )
        return picture, written

    def write(pair: tuple[int, Part | str]) -> None:
        picture, written = pair
        if isinstance(written, str):
            project.check_folder()
            report.failures[picture] = written
            return
        try:
            _write(written, output, report)
        except ForeignFileError as error:
            report.failures[picture] = str(error)
        else:
            records.append(written.record)
            report.written += 1

    yield from gather("Exporting", each(part, pictures), len(pictures), write)
    _write(writer.write_rest(records, key), output, report)
    if not report.failures:
        output.remove_stale()
    return report


def _write(part: Part, output: Output, report: Report) -> None:
    for name, data in part.files.items():
        output.write(name, data)
    report.losses.update(part.losses)


def _output(project: Project, folder: Path, kind: str) -> Output:
    if folder.exists() and not folder.is_dir():
        raise LabelerError(f"{folder} is a file, and the output needs a folder.")
    return Output(folder, f"{project.options['identity']} {project.folder.relative_to(project.root)} {kind}")


def _stems(project: Project, flat: bool) -> dict[int, str]:
    return output_stems(
        {picture: project.name(picture) for picture in project.order if not project.files[picture].missing}, flat
    )
