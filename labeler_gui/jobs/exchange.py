"""What importing and exporting share: a format by its name, and a project's classes as formats see them."""

from importlib import import_module
from typing import cast

from ..engine.vocabulary import concept
from ..errors import LabelerError
from ..formats import MASK_FORMATS
from ..formats.exchange import Format, Legend
from ..project.project import Project


def mask_format(name: str) -> Format:
    if name not in MASK_FORMATS:
        raise LabelerError(f"The format must be one of {', '.join(MASK_FORMATS)}, not {name!r}.")
    return cast(Format, import_module(f"labeler_gui.formats.{name}"))


def legend(project: Project) -> Legend:
    names = project.names
    surfaces = [label for label, name in names.items() if (known := concept(name)) and not known.is_object]
    return Legend.of(names, {label: project.classes[label].colour for label in names}, surfaces)
