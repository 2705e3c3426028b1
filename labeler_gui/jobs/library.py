"""A personal library: what one project has learned, as a file that another can start from."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engine import archive
from ..engine.learn import class_slots
from ..engine.model import Model
from ..engine.renumber import renumbered
from ..engine.settings import Settings
from ..errors import LabelerError
from ..formats.text import reading
from ..names import BACKGROUND, UNLABELLED, folded
from ..paths import write_whole
from ..project import classes
from ..project.project import Project

FORMAT = 1
SUFFIX = ".labeler-library"
_MAGIC = b"Labeler library "
_MOST_BYTES = 900_000_000


@dataclass(frozen=True)
class Library:
    preset: str
    names: dict[str, str]  # by id
    colours: dict[str, str]
    profiles: dict[str, list[float]]
    model: Model


def save_library(project: Project, model: Model, settings: Settings, path: Path) -> None:
    if not len(model.reference.keys):
        raise LabelerError("Nothing has been learned yet. Tag some pictures first.")
    if path.exists() and not path.read_bytes().startswith(_MAGIC):
        raise LabelerError(f"{path} is in the way, and is not a library. Choose another name.")
    names = {str(label): name for label, name in project.names.items()}
    colours = {label: project.classes[int(label)].colour for label in names}
    model = replace(model, reference=replace(model.reference, keys=np.full(len(model.reference.keys), -1)))
    library = Library(settings.preset, names, colours, project.options.get("profiles", {}), model)
    body = archive.dumps(library)
    write_whole(path, _MAGIC + b"%d %d\n" % (FORMAT, zlib.crc32(body)) + body)


def use_library(project: Project, path: Path, settings: Settings) -> None:
    """The project keeps its own copy, and gains the library's classes."""
    with reading(path):
        if path.stat().st_size > _MOST_BYTES:
            raise LabelerError(f"{path} is larger than {_MOST_BYTES // 10**6} MB, which is the limit for a library.")
        library = _parsed(data := path.read_bytes(), path)
        renumbered(library.model, np.array([0, UNLABELLED]))  # fails here, and not later, if it is malformed
        if library.preset != settings.preset:
            raise LabelerError(f"{path} was learned with the {library.preset} preset. Choose that preset to use it.")
        with project.change("Use a library"):
            labels, profiles = {}, dict(project.options.get("profiles", {}))
            for old, name in library.names.items():
                if folded(name) != BACKGROUND or project.background is not None:
                    is_new, labels[old] = project.label(name) is None, classes.ensure(project, name)
                    if is_new:
                        classes.update(
                            project, labels[old], "", colour="#" + bytes.fromhex(library.colours[old][1:])[:3].hex()
                        )
                    if old in library.profiles:
                        profiles.setdefault(str(labels[old]), library.profiles[old])
            project.put("option", "library", project.store(data))
            project.put("option", "library_labels", labels)
            project.put("option", "profiles", profiles or None)


def library_model(project: Project, settings: Settings) -> Model | None:
    """The project's library in the project's ids, if it has one for this preset."""
    if not (name := project.options.get("library")):
        return None
    library = _parsed(project.blob(name), project.home)
    source = np.full(class_slots(project.names), UNLABELLED)
    for old, label in project.options["library_labels"].items():
        if label in project.names:
            source[label] = int(old)
    return renumbered(library.model, source) if library.preset == settings.preset else None


def _parsed(data: bytes, source: Path) -> Library:
    head, _, body = data.partition(b"\n")
    if not head.startswith(_MAGIC):
        raise LabelerError(f"{source} is not a Labeler library.")
    version, *checksum = map(int, head.removeprefix(_MAGIC).split())
    if version > FORMAT:
        raise LabelerError(f"{source} was saved by a newer Labeler. Update Labeler to use it.")
    if checksum != [zlib.crc32(body)]:
        raise LabelerError(f"{source} is damaged.")
    return archive.loads(Library, body)
