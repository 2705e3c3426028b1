"""The commands that act on the current picture or the selection."""

from ..project import edits
from .viewer import Viewer


class Review:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.session, self.project = viewer, viewer.session, viewer.project
        self.session.moved.connect(self._keep_class_useful)

    def approve_and_next(self) -> None:
        self.viewer.when_ready(self._approve)

    def toggle(self, field: str, title: str) -> None:
        pictures = self.session.targets
        edits.mark(
            self.project,
            pictures,
            title,
            **{field: not all(getattr(self.project.work(picture), field) for picture in pictures)},
        )

    def clear_edits(self) -> None:
        with self.project.change("Clear edits"):
            for picture in self.session.targets:
                edits.clear_edits(self.project, picture)

    def pick(self, digit: int) -> None:
        if digit < len(numbered := self.session.numbered()):
            self.session.choose(numbered[digit])

    def undo(self, redo: bool = False) -> None:
        """It goes to the picture that it changes, so that nothing is undone out of sight."""
        if not self.viewer.held and (edit := self.project.redo() if redo else self.project.undo()):
            pictures = [key for kind, key in edit[1] if kind == "work"]
            if len(pictures) == 1 and pictures[0] in self.project.order:
                self.session.go(pictures[0])

    def _approve(self) -> None:
        session, current, seen = self.session, self.session.current, self.viewer.seen()
        if current is None or not (seen and seen.mask):
            return session.told.emit("There is no mask to approve yet. Type what is in the picture first.", False)
        edits.approve(self.project, current, seen)
        if (following := self.viewer.ahead.next_to_review()) is None:
            return session.told.emit("Every picture in the list is approved. Ctrl+E exports the masks.", False)
        return session.go(following)

    def _keep_class_useful(self) -> None:
        """A class left over from another picture would become a tag at the first click."""
        if (tags := self.session.work.tags or self.session.suggested()) and self.session.label not in tags:
            self.session.choose(tags[0])
