"""Take in another annotator's project."""

from functools import partial
from pathlib import Path

from ..errors import ImageError, LabelerError
from ..formats.exchange import Drawn, Found, Shape, check_size
from ..project import location
from ..project.project import Project
from ..project.records import Work
from .importing import add_masks
from .opening import finder
from .plan import Plan
from .progress import Job


def plan_merge(project: Project, path: Path) -> Job[Plan]:
    """Take the tags, masks and marks of another project of the same pictures. Tags are joined."""
    home = next((home for home in (path / location.FOLDER, path, path.parent) if location.has_project(home)), None)
    if home is None or home.resolve() == project.home:
        raise LabelerError(f"{path} holds no other Labeler project.")
    other = Project(project.folder, home, None)
    plan = Plan(project, "Merge a project")
    pictures = finder(project)
    by_content = {project.files[picture].digest: picture for picture in project.order}
    matched = {}

    def draw(work: Work, shape: Shape) -> Drawn:
        if not work.mask:
            raise ImageError("the other project has yet to apply its clicks: open or run that project first")
        check_size(work.shape, shape)
        return Drawn(other.mask(work), other.names)

    for theirs, work in other.works.items():
        file = other.files[theirs]
        moved = file.digest and file.digest in by_content and not pictures.find(file.path)
        if (picture := by_content[file.digest] if moved else plan.find(pictures, file.path)) is None:
            continue
        if file.digest and project.files[picture].digest not in ("", file.digest):
            plan.refused[file.path] = "the other project has a different picture under this name"
            continue
        plan.tags[picture] = [plan.label(other.names[tag]) for tag in work.tags]
        plan.marks[picture] = {name: True for name in ("flagged", "excluded") if getattr(work, name)}
        if work.edited:
            matched[picture] = Found(file.path, partial(draw, work))
            plan.marks[picture] |= {} if work.approved else {"approved": False}
    yield from add_masks(plan, matched)
    for picture in matched.keys() - plan.masks.keys():
        plan.marks[picture].pop("approved", None)
    return plan
