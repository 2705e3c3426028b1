"""The commands that work on the whole project: each asks what it must, runs a job, and reports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QWidget

from ..jobs import concepts, exporting, importing, library, merging, opening, splits, tagging
from ..jobs.labelling import Labeller, approve_all
from ..jobs.plan import Plan
from ..jobs.progress import Job, Progress, counted
from ..jobs.trace_files import write_trace
from ..paths import write_whole
from . import dialogs
from .tasks import Tasks
from .theme import preferences
from .viewer import Viewer

_TABLES = "Tables (*.csv *.tsv *.txt *.json *.xlsx);;All files (*)"


def call(title: str, function: Callable[..., Any], *arguments: object) -> Job[Any]:
    yield Progress(title, 0, 1)
    return function(*arguments)


class Errands:
    def __init__(self, parent: QWidget, viewer: Viewer, tasks: Tasks) -> None:
        self.parent = parent
        self.viewer = viewer
        self.tasks = tasks
        self.session = viewer.session
        self.project = viewer.project

    def label_all(self) -> None:
        labeller, pictures = self.tasks.labeller(), self.project.included()
        if not self.project.has_lessons:
            return self._say("Tag at least one picture first.")
        return self.tasks.start(
            "Labelling",
            labeller.label(pictures),
            lambda _: self._report(
                "Labelled",
                exporting.Report(len(pictures) - len(labeller.failures), labeller.failures),
                "Ctrl+E exports the masks.",
            ),
        )

    def approve_selected(self) -> None:
        labeller, pictures = self.tasks.labeller(), list(self.session.targets)
        current, seen = self.session.current, self.viewer.seen()
        on_screen = {current: seen} if current is not None and seen and seen.mask else {}
        self.tasks.start(
            "Approving",
            approve_all(labeller, pictures, on_screen),
            lambda count: self._report("Approved", exporting.Report(count, labeller.failures)),
        )

    def refresh(self) -> None:
        self.session.failures.clear()
        self._call("Looking for pictures", opening.refresh, self.project, done=lambda _: self.session.search())

    def export(self) -> None:
        def start(format: str, folder: Path, suggested: bool) -> None:
            preferences().setValue("format", format)
            self.tasks.start(
                "Exporting",
                exporting.export(self.tasks.labeller(), format, folder, suggested),
                lambda report: self._report("Exported", report, f"They are in {folder}"),
            )

        pictures = self.project.included()
        approved = sum(self.project.work(picture).approved for picture in pictures)
        dialogs.choose_export(
            self.parent,
            str(preferences().value("format", "png")),
            self.project.folder,
            approved,
            len(pictures) - approved,
            start,
        )

    def export_tags(self) -> None:
        if path := self._save_as("Export the tags", "tags.csv"):
            self._call(
                "Exporting",
                lambda: write_whole(path, tagging.tag_table(self.project, self.project.included())),
                done=lambda _: self._say(f"The tags are in {path}"),
            )

    def export_trace(self) -> None:
        trace, current = self.viewer.trace, self.session.current
        if not (trace and trace.frames) or current is None:
            self._say("This picture has no run yet. Tag it first.")
        elif folder := self._folder("Save the run in"):
            self._call(
                "Exporting",
                write_trace,
                trace,
                self.project.classes,
                folder,
                self.project.path(current).stem,
                done=lambda paths: self._say("Wrote " + ", ".join(map(str, paths))),
            )

    def import_table(self, path: Path | None = None) -> None:
        if path := path or self._file("A table of tags", _TABLES):
            self._review(call("Reading tags", tagging.plan_table, self.project, path))

    def import_keywords(self, source: str) -> None:
        def offer(answer: tuple[dict[int, list[str]], dict[str, str]]) -> None:
            def plan(chosen: list[str]) -> Plan:
                made = tagging.plan_keywords(self.project, answer[0], chosen)
                made.refused |= answer[1]
                return made

            if counts := tagging.keyword_counts(answer[0]):
                dialogs.choose_keywords(
                    self.parent,
                    counts,
                    source != "keywords",
                    lambda chosen: self._review(call("Reading tags", plan, chosen)),
                )
            else:
                self._say("No tags of that kind were found.")

        self.tasks.start("Reading tags", tagging.find_keywords(self.project, source), offer)

    def import_masks(self, format: str) -> None:
        title = f"Import {dialogs.FORMATS[format]}"
        kinds = {"coco": "COCO (*.json)", "cvat": "Zip files (*.zip)"}
        if path := self._file(title, kinds[format]) if format in kinds else self._folder(title):
            self._review(importing.plan_masks(self.project, format, path))

    def merge(self) -> None:
        if folder := self._folder("The other annotator's folder"):
            self._review(merging.plan_merge(self.project, folder))

    def split(self) -> None:
        def report(counts: dict[str, int]) -> None:
            self._say(
                ". ".join(f"{name.capitalize()}: {count:,}" for name, count in counts.items())
                + ". Exports now follow this split."
            )

        dialogs.choose_split(
            self.parent,
            lambda shares, seed: self.tasks.start("Splitting", splits.split(self.project, shares, seed), report),
        )

    def save_library(self) -> None:
        def save(labeller: Labeller, path: Path) -> Job[None]:
            library.save_library(self.project, (yield from labeller.learn()).model, labeller.settings, path)

        if path := self._save_as("Save as a library", self.project.folder.name + library.SUFFIX):
            self.tasks.start(
                "Learning", save(self.tasks.labeller(), path), lambda _: self._say(f"The library is in {path}")
            )

    def use_library(self, path: Path | None = None) -> None:
        if path := path or self._file("Start from a library", f"Libraries (*{library.SUFFIX});;All files (*)"):
            self._call(
                "Reading the library",
                library.use_library,
                self.project,
                path,
                self.project.settings,
                done=lambda _: self._say("This project now knows what the library knew."),
            )

    def references(self) -> None:
        if folder := self._folder("A folder of tagged reference pictures"):
            job = concepts.measure_references(self.project, folder, self.project.settings)
            self.tasks.start("Measuring", job, lambda count: self._say(f"Measured {counted(count, 'picture')}."))

    def clear_cache(self) -> None:
        def clear() -> int:
            size = self.project.cache.size()
            self.project.cache.clear()
            return size

        self._call(
            "Clearing the cache",
            clear,
            done=lambda size: self._say(f"Freed {size / 1e6:,.0f} MB. Your own work is not in the cache."),
        )

    def save_elsewhere(self) -> None:
        def report(lost: list[int]) -> None:
            self.session.rehomed.emit()
            lines = [f"The project is now in {self.project.home}."]
            if lost:
                lines.append(f"The old file is gone, and with it the masks of {counted(len(lost), 'picture')}.")
                lines += ["If it comes back, File ▸ Merge brings them in.", *map(self.project.name, lost)]
            self.session.told.emit("\n".join(lines), bool(lost))

        if folder := self._folder("Keep the project in"):
            self._call("Saving", self.project.save_as, folder, done=report)

    def _review(self, planning: Job[Plan]) -> None:
        def planned() -> Job[tuple[Plan, list[str]]]:
            plan = yield from planning
            return plan, plan.changes()

        def apply(plan: Plan, overwrite: list[int]) -> None:
            self._call(
                "Importing", plan.apply, overwrite, done=lambda _: self._say("Imported. Ctrl+Z takes it all back.")
            )

        self.tasks.start(
            "Reading", planned(), lambda pair: dialogs.review_plan(self.parent, *pair, partial(apply, pair[0]))
        )

    def _call(
        self, title: str, function: Callable[..., Any], *arguments: object, done: Callable[[Any], object]
    ) -> None:
        self.tasks.start(title, call(title, function, *arguments), done)

    def _report(self, verb: str, report: exporting.Report, more: str = "") -> None:
        failed = [f"{self.project.name(picture)}: {cause}" for picture, cause in report.failures.items()]
        losses = [f"{loss} ({counted(count, 'picture')})" for loss, count in report.losses.items()]
        head = (
            f"{verb} {counted(report.written, 'picture')}"
            + (f"; {len(failed):,} failed" if failed else "")
            + f". {more}"
        )
        self.session.told.emit("\n".join([head, *losses, *failed]), bool(failed))

    def _say(self, text: str) -> None:
        self.session.told.emit(text, False)

    def _file(self, title: str, kinds: str) -> Path | None:
        return (
            Path(name)
            if (name := QFileDialog.getOpenFileName(self.parent, title, str(self.project.folder), kinds)[0])
            else None
        )

    def _folder(self, title: str) -> Path | None:
        return (
            Path(name)
            if (name := QFileDialog.getExistingDirectory(self.parent, title, str(self.project.folder.parent)))
            else None
        )

    def _save_as(self, title: str, name: str) -> Path | None:
        return (
            Path(chosen)
            if (chosen := QFileDialog.getSaveFileName(self.parent, title, str(self.project.folder.parent / name))[0])
            else None
        )
