"""What the command line prints: progress and problems to stderr, results to stdout."""

import sys
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .jobs.findings import Finding
    from .jobs.progress import Job, Progress
    from .project.project import Project

_SECONDS_A_LINE = 5
_CONTROLS = dict.fromkeys((*range(32), *range(127, 160)), "�")


def say(*lines: object, file: Any = None) -> None:
    """A name's control characters never reach the terminal."""
    file = file or sys.stdout
    for line in lines:
        print(
            str(line)
            .translate(_CONTROLS)
            .encode(file.encoding or "utf-8", "backslashreplace")
            .decode(file.encoding or "utf-8"),
            file=file,
        )


def tell(*lines: object) -> None:
    say(*lines, file=sys.stderr)


def shown[T](job: Job[T]) -> T:
    """Run a job with a progress bar, or with a line now and then where stderr is no terminal."""
    from .jobs.progress import finish

    if not sys.stderr.isatty():
        due = [time.monotonic() + _SECONDS_A_LINE]

        def line(progress: Progress) -> None:
            if time.monotonic() > due[0]:
                tell(f"{progress.stage}: {progress.done / max(progress.total, 1):.0%}")
                due[0] = time.monotonic() + _SECONDS_A_LINE

        return finish(job, line)
    from rich import progress as rich
    from rich.console import Console
    from rich.text import Text

    from .engine.networks.status import download_note

    class Note(rich.ProgressColumn):
        def render(self, task: rich.Task) -> Text:
            return Text(download_note())

    with rich.Progress(
        *rich.Progress.get_default_columns(), Note(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("")

        def update(progress: Progress) -> None:
            if progress.stage != bar.tasks[0].description:
                bar.reset(task)
            bar.update(task, description=progress.stage, completed=progress.done, total=progress.total)

        return finish(job, update)


def conclude(
    project: Project, failures: Mapping[int, str], losses: Mapping[str, int] | None = None, whole: bool = True
) -> None:
    from .jobs.progress import counted

    tell(*(f"{loss} ({counted(count, 'picture')})" for loss, count in (losses or {}).items()))
    tell(*(f"{project.name(picture)}: {cause}" for picture, cause in failures.items()))
    if failures:
        tell(f"{counted(len(failures), 'picture')} failed.")
    if failures or not whole:
        sys.exit(1)


def print_findings(project: Project, findings: list[Finding]) -> None:
    from .jobs.findings import KINDS

    for kind in KINDS.values():
        likely = [finding for finding in findings if isinstance(finding, kind) and finding.likely]
        say(f"{kind.title}: {len(likely):,}")
        say(*(f"  {', '.join(map(project.name, one.pictures))}  {one.evidence}" for one in likely))


def print_evaluation(scores: dict[str, Any]) -> None:
    say(f"{scores['pictures']:,} pictures; {scores['left_out']:,} left out because their masks taught the model", "")
    say(
        "accuracy {accuracy:.4f}; {share_95_percent_right:.0%} of the pictures are 95% right or more".format(**scores),
        "",
    )
    rows = {**scores["classes"], "(mean)": {name: scores[f"mean_{name}"] for name in ("precision", "recall", "iou")}}
    width = max(map(len, [*rows, *scores["confusion"]["classes"]]))
    say(f"{'':{width}}  precision  recall     IoU")
    say(
        *(
            f"{name:{width}}  {row['precision']:9.3f}  {row['recall']:6.3f}  {row['iou']:6.3f}"
            for name, row in rows.items()
        )
    )
    names = scores["confusion"]["classes"]
    say(
        "",
        "Confusion, as a percentage of each true class (rows):",
        " " * (width + 4) + "".join(f"{column:4}" for column in range(len(names))),
    )
    for number, (name, row) in enumerate(zip(names, scores["confusion"]["pixels"], strict=True)):
        say(
            f"{number:3} {name:{width}}"
            + "".join(f"{round(100 * count / max(sum(row), 1)) or '.':>4}" for count in row)
        )
    say("", "Worst pictures:", *(f"  {entry['accuracy']:.3f}  {entry['image']}" for entry in scores["worst"][:10]))
