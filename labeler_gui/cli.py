"""The command line: a thin shell over the jobs. Each command imports what it needs, so that `--help` is quick."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from .errors import LabelerError
from .formats import MASK_FORMATS
from .terminal import conclude, print_evaluation, print_findings, say, shown, tell

if TYPE_CHECKING:
    from .jobs.labelling import Labeller
    from .jobs.plan import Plan
    from .project.project import Project

app = typer.Typer(
    help="Type what is in each picture, and get pixel masks. `labeler [FOLDER]` opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Folder = Annotated[Path, Argument(help="The folder of pictures.", show_default=False)]
Home = Annotated[
    Path | None, Option("--project", metavar="DIR", help="Keep the project here, and write nothing into FOLDER.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write. Only files that Labeler wrote are replaced.")]
Tags = Annotated[Path | None, Option(metavar="FILE", help="A table of image-level tags, added to those stored.")]
Classes = Annotated[Path | None, Option(metavar="FILE", help="One class a line; the first is id 0.")]
Preset = Annotated[str | None, Option(metavar="best|paper", help="The method. paper needs no download.")]
Inter = Annotated[str | None, Option(metavar="regression|bilayer|onelayer|svm", help="Propagation between pictures.")]
NoFuzzy = Annotated[bool, Option("--no-fuzzy", help="Skip propagation within the picture.")]
Refine = Annotated[str | None, Option(metavar="context|dense|pydensecrf|none", help="The CRF.")]
SettingsFile = Annotated[Path | None, Option("--settings", metavar="FILE", help="Settings saved from the window.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace edited or approved masks that differ.")]
Partial = Annotated[bool, Option("--partial", help="Take the rest where some masks are refused or in conflict.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
_FORMATS = "|".join((*MASK_FORMATS, "tags"))


@app.command(hidden=True)
def window(folder: Annotated[Path | None, Argument()] = None, project: Home = None) -> None:
    """Open the window."""
    from .ui.launch import display_problem, launch

    if not (problem := display_problem()):
        raise typer.Exit(launch(folder, project))
    if folder:
        raise LabelerError(f"{problem} `labeler run FOLDER --out DIR` needs no window.")
    from .paths import user_data

    tell(f"{problem} Labelling the sample instead.")
    run(out=user_data() / "sample-masks", sample=True)


@app.command()
def run(
    folder: Annotated[Path | None, Argument(help="The folder of pictures.", show_default=False)] = None,
    *,
    out: Out,
    sample: Annotated[bool, Option("--sample", help="Label the sample, with overlays to look at.")] = False,
    tags: Tags = None,
    replace_tags: Annotated[bool, Option("--replace-tags", help="The table's tags replace its pictures' own.")] = False,
    classes: Classes = None,
    masks: Annotated[
        Path | None, Option(metavar="DIR", help="Finished masks, named as in --out, taken as approved.")
    ] = None,
    overwrite: Overwrite = False,
    points: Annotated[Path | None, Option(metavar="FILE", help="Clicks: a table of image, x, y and class.")] = None,
    library: Annotated[
        Path | None, Option(metavar="FILE", help="Start from a library that `labeler learn` saved.")
    ] = None,
    references: Annotated[
        Path | None, Option(metavar="DIR", help="Measure positions and relations on these tagged pictures.")
    ] = None,
    preset: Preset = None,
    inter: Inter = None,
    no_fuzzy: NoFuzzy = False,
    refine: Refine = None,
    settings: SettingsFile = None,
    overlays: Annotated[bool, Option("--overlays", help="Also write pictures with their masks drawn on.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on your own Dask cluster.")] = None,
    project: Home = None,
) -> None:
    """Label every picture, and write its class ids as an indexed PNG."""
    from .jobs import concepts, exporting, importing, tagging
    from .jobs.library import use_library
    from .jobs.workers import Workers

    if sample == bool(folder):
        raise LabelerError("Give either a FOLDER or --sample.")
    with _opened(folder, project, "labeler run") as opened:
        labeller = _labeller(opened, preset, inter, no_fuzzy, refine, settings)
        labeller.workers = Workers(scheduler)
        with opened.change(None):  # a file that cannot be read leaves the project as it was
            whole = _read_tags(opened, tags, classes, replace_tags)
            if library:
                use_library(opened, library, labeller.settings)
            if masks:
                whole &= _applied(shown(importing.plan_masks(opened, "png", masks)), overwrite, partial=True)
            if points:
                whole &= _applied(tagging.plan_points(opened, points), partial=True)
            if references:
                shown(concepts.measure_references(opened, references, labeller.settings))
        if not opened.has_lessons:
            raise LabelerError(
                f"No picture in {folder} has a tag. Give a table with --tags, or tag them in the window."
            )
        opened.flush()
        report = shown(exporting.write_masks(labeller, out, overlays or sample))
        say(f"Wrote {report.written:,} of {len(opened.included()):,} masks to {out}")
        if overlays or sample:
            say(f"The overlays are in {out / 'overlays'}")
    conclude(opened, report.failures, report.losses, whole)


@app.command()
def evaluate(
    folder: Folder,
    truth: Annotated[Path, Option(metavar="DIR", help="True masks, named as in `run --out`.")],
    as_json: AsJson = False,
    tags: Tags = None,
    classes: Classes = None,
    preset: Preset = None,
    inter: Inter = None,
    no_fuzzy: NoFuzzy = False,
    refine: Refine = None,
    settings: SettingsFile = None,
    project: Home = None,
) -> None:
    """Score the masks against true ones, but for pictures whose masks taught the model."""
    from .jobs import evaluation

    with _opened(folder, project) as opened:
        whole = _read_tags(opened, tags, classes)
        labeller = _labeller(opened, preset, inter, no_fuzzy, refine, settings)
        scores = shown(evaluation.evaluate(labeller, truth))
    tell(*scores.problems)
    if as_json:
        print(json.dumps(scores.as_json(opened.name)))
    else:
        print_evaluation(scores.as_json(opened.name))
    conclude(opened, labeller.failures, whole=whole)


@app.command()
def trace(
    folder: Folder,
    image: Annotated[str, Argument(help="The picture's name or path.", show_default=False)],
    out: Out,
    tags: Tags = None,
    classes: Classes = None,
    preset: Preset = None,
    inter: Inter = None,
    no_fuzzy: NoFuzzy = False,
    refine: Refine = None,
    settings: SettingsFile = None,
    project: Home = None,
) -> None:
    """Write one picture's run as a .gif, a .png figure and an .npz."""
    from .jobs.live import record
    from .jobs.opening import finder
    from .jobs.trace_files import write_trace

    with _opened(folder, project) as opened:
        if len(found := finder(opened).find(image)) != 1:
            raise LabelerError(f"{'Several pictures' if found else 'No picture'} in {folder} can be called {image}.")
        whole = _read_tags(opened, tags, classes)
        recorded = shown(record(_labeller(opened, preset, inter, no_fuzzy, refine, settings), min(found)))
        say(*write_trace(recorded, opened.classes, out, opened.path(min(found)).stem))
    conclude(opened, {}, whole=whole)


@app.command()
def audit(
    folder: Folder,
    as_json: AsJson = False,
    tags: Tags = None,
    classes: Classes = None,
    preset: Preset = None,
    settings: SettingsFile = None,
    project: Home = None,
) -> None:
    """Rank wrong and missing tags, and list duplicates, look-alike tags and unreadable files."""
    from .jobs import audit

    with _opened(folder, project) as opened:
        whole = _read_tags(opened, tags, classes)
        findings = shown(audit.audit(_labeller(opened, preset, settings=settings)))
    if as_json:
        print(json.dumps(audit.as_json(opened, findings)))
    else:
        print_findings(opened, findings)
    conclude(opened, {}, whole=whole)


@app.command()
def export(
    folder: Folder,
    format: Annotated[str, Option(metavar=_FORMATS, help="tags writes the table tags.csv.")],
    out: Out,
    include: Annotated[
        str, Option(metavar="approved|suggested", help="suggested adds the masks not yet approved.")
    ] = "approved",
    preset: Preset = None,
    settings: SettingsFile = None,
    project: Home = None,
) -> None:
    """Write the approved masks in another tool's format."""
    from .formats.output import Output
    from .jobs import exporting, tagging

    if include not in ("approved", "suggested"):
        raise LabelerError(f"--include must be approved or suggested, not {include!r}.")
    with _opened(folder, project) as opened:
        if format == "tags":
            Output(out).write("tags.csv", tagging.tag_table(opened, opened.included()))
            say(out / "tags.csv")
            return
        report = shown(
            exporting.export(_labeller(opened, preset, settings=settings), format, out, include == "suggested")
        )
    say(f"Wrote {report.written:,} masks to {out}")
    conclude(opened, report.failures, report.losses)


@app.command("import")
def import_(
    folder: Folder,
    format: Annotated[
        str,
        Option(
            metavar=f"{_FORMATS}|txt|folders|keywords",
            help="The last three are tags that come with the pictures, and take no PATH.",
        ),
    ],
    path: Annotated[Path | None, Argument(help="The file or folder to read.", show_default=False)] = None,
    keyword: Annotated[
        list[str] | None, Option(metavar="WORD", help="Take only these words as classes; repeatable.")
    ] = None,
    overwrite: Overwrite = False,
    partial: Partial = False,
    dry_run: DryRun = False,
    project: Home = None,
) -> None:
    """Take masks as approved, or tags. It applies whole or not at all."""
    from .formats.keywords import SOURCES
    from .jobs import importing, tagging

    with _opened(folder, project, None if dry_run else "labeler import") as opened:
        if format in SOURCES:
            found, refused = shown(tagging.find_keywords(opened, format))
            if format == "keywords" and not keyword:
                say(*(f"{count:>7,}  {word}" for word, count in tagging.keyword_counts(found)))
                tell("Choose the keywords that become classes, with --keyword WORD for each.")
                return
            plan = tagging.plan_keywords(opened, found, keyword)
            plan.refused |= refused
        elif path is None:
            raise LabelerError(f"--format {format} needs the PATH to read.")
        else:
            plan = (
                tagging.plan_table(opened, path)
                if format == "tags"
                else shown(importing.plan_masks(opened, format, path))
            )
        say(*plan.changes())
        whole = _applied(plan, overwrite, partial or dry_run)
    conclude(opened, {}, whole=whole)


@app.command()
def merge(
    folder: Folder,
    other: Annotated[Path, Argument(help="Another annotator's folder, or its .labeler folder.", show_default=False)],
    overwrite: Overwrite = False,
    partial: Partial = False,
    dry_run: DryRun = False,
    project: Home = None,
) -> None:
    """Take in another project's tags and masks."""
    from .jobs.merging import plan_merge

    with _opened(folder, project, None if dry_run else "labeler merge") as opened:
        plan = shown(plan_merge(opened, other))
        say(*plan.changes())
        whole = _applied(plan, overwrite, partial or dry_run)
    conclude(opened, {}, whole=whole)


@app.command()
def split(
    folder: Folder,
    shares: Annotated[tuple[float, float, float], Option(help="Of train, validation and test.")] = (70, 15, 15),
    seed: Annotated[int, Option(min=0)] = 0,
    project: Home = None,
) -> None:
    """Assign pictures to train, validation and test, which exports then follow."""
    from .jobs import splits

    with _opened(folder, project, "labeler split") as opened:
        say(*(f"{name}: {count:,}" for name, count in shown(splits.split(opened, shares, seed)).items()))


@app.command()
def learn(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FILE", help="The library to write.")],
    preset: Preset = None,
    settings: SettingsFile = None,
    project: Home = None,
) -> None:
    """Save what a project has learned as a library, for `run --library`."""
    from .jobs.library import save_library

    with _opened(folder, project) as opened:
        labeller = _labeller(opened, preset, settings=settings)
        save_library(opened, shown(labeller.learn()).model, labeller.settings, out)
    say(out)


@app.command()
def cache(
    folder: Folder,
    clear: Annotated[bool, Option("--clear", help="Delete it; that only costs time.")] = False,
    project: Home = None,
) -> None:
    """Show the size of a project's cache, or clear it."""
    from .project.project import Project

    stored = Project(folder, project, None).cache
    if clear:
        stored.clear()
    say(f"{stored.size() / 1e6:,.1f} MB in {stored.folder}")


@app.command()
def restore(folder: Folder, project: Home = None) -> None:
    """Put the automatic backup in the place of a damaged project file."""
    from .project.project import restore

    say(f"The backup is in place. The file that it replaced is kept as {restore(folder, project)}")


def main() -> None:
    """Anything but a command's name opens the window."""
    arguments = sys.argv[1:]
    commands = {command.name or getattr(command.callback, "__name__", "") for command in app.registered_commands}
    if arguments == ["--version"]:
        from importlib.metadata import version

        say(version("labeler-gui"))
        return
    if not arguments or arguments[0] not in {*commands, "-h", "--help"}:
        arguments = ["window", *arguments]
    try:
        app(arguments, prog_name="labeler")
    except Exception as error:
        from .jobs.progress import explained

        tell(f"Error: {explained(error)}")
        sys.exit(1)


@contextmanager
def _opened(folder: Path | None, home: Path | None, holder: str | None = None) -> Iterator[Project]:
    """With no folder, the sample, in a scratch project."""
    import tempfile

    from .jobs.opening import open_project, open_sample

    with (
        tempfile.TemporaryDirectory() as scratch,
        open_project(folder, home, holder) if folder else open_sample(home or Path(scratch), "labeler run") as project,
    ):
        if not project.order:
            raise LabelerError(f"{folder} holds no pictures.")
        if not project.home.is_dir():  # reading makes no project, but features are still worth keeping for a while
            project.cache.folder = Path(scratch) / "cache"
        yield project


def _labeller(
    project: Project,
    preset: str | None,
    inter: str | None = None,
    no_fuzzy: bool = False,
    refine: str | None = None,
    settings: Path | None = None,
) -> Labeller:
    from .formats.settings import read_settings
    from .jobs.labelling import Labeller

    given: dict[str, Any] = {"preset": preset, "inter": inter, "refine": refine, "fuzzy": False if no_fuzzy else None}
    chosen = project.settings.changed(read_settings(settings) if settings else {})
    return Labeller(project, chosen.changed({name: value for name, value in given.items() if value is not None}))


def _read_tags(project: Project, tags: Path | None, classes: Path | None, replace: bool = False) -> bool:
    from .formats.text import read_classes
    from .jobs.tagging import plan_table
    from .project.classes import declare

    if classes:
        declare(project, read_classes(classes))
    if not tags:
        return True
    plan = plan_table(project, tags, replace)
    if classes and plan.new_classes:
        tell(f"Not in {classes}, so added after its classes: {', '.join(plan.new_classes.values())}")
    return _applied(plan, partial=True)


def _applied(plan: Plan, overwrite: bool = False, partial: bool = False) -> bool:
    """Whether nothing was refused."""
    conflicts = [] if overwrite else plan.conflicts
    tell(
        *plan.problems(),
        *(
            f"{plan.project.name(picture)}: it has a different mask, which only --overwrite replaces"
            for picture in conflicts
        ),
    )
    if (plan.refused or conflicts) and not partial:
        raise LabelerError("Nothing was imported. Put the above right, or take the rest with --partial.")
    plan.apply(plan.conflicts if overwrite else ())
    return not (plan.refused or conflicts)
