"""Open a folder as a project, or the sample."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

from ..formats.folder import Finder, list_pictures
from ..paths import resource
from ..project import classes, edits
from ..project.files import reconcile
from ..project.project import Project


def open_project(folder: Path, home: Path | None = None, holder: str | None = None) -> Project:
    """With no `holder` it is only read, and changes stay in memory."""
    project = Project(folder, home, holder)
    try:
        refresh(project)
    except BaseException:
        project.close()
        raise
    return project


def refresh(project: Project) -> None:
    project.check_folder()
    reconcile(project, list_pictures(project.root, project.home))


def finder(project: Project) -> Finder:
    return Finder({picture: project.name(picture) for picture in project.order})


def open_sample(folder: Path, holder: str) -> Project:
    """The photographs that scikit-image and scikit-learn install, copied into `folder` and tagged."""
    listed = {Path(path).name: (path, tags) for path, tags in json.loads(resource("sample.json").read_bytes()).items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, (path, _) in listed.items():
        package, _, inner = path.partition("/")
        if not (folder / name).exists() and (spec := find_spec(package)) and spec.origin:
            shutil.copyfile(Path(spec.origin).parent / inner, folder / name)
    project = open_project(folder, folder / ".labeler", holder)
    with project.change(None):
        for picture in project.order if len(project.classes) == 1 else ():
            tags = listed.get(project.name(picture), ("", []))[1]
            edits.set_tags(project, picture, [classes.ensure(project, tag) for tag in tags])
    return project
