"""The controls that narrow and order the list of pictures."""

from PySide6.QtWidgets import QLineEdit, QWidget

from ..jobs.browsing import MARKS, ORDERS, Query
from ..project.records import STATES
from .session import Session
from .widgets import button, choice, fill, having, row


class Filters(QWidget):
    """The short form has the name and the state alone."""

    def __init__(self, session: Session, short: bool) -> None:
        super().__init__()
        self.session = session
        self.name = having(QLineEdit(), placeholderText="Name", clearButtonEnabled=True)
        self.boxes = {
            field: choice(lambda field=field: self._choose(field))  # type: ignore[misc]
            for field in (("state",) if short else ("tag", "state", "context", "confidence", "order"))
        }
        self.name.setMinimumWidth(105)
        self._clear = button("Show all", lambda: session.search(**vars(Query())))
        self.name.textEdited.connect(lambda text: session.search(name=text))
        self.setLayout(row(self.name, *self.boxes.values(), self._clear))
        for signal in (session.classes_changed, session.relearned, session.searched):
            signal.connect(self._draw)
        self._draw()

    def _choose(self, field: str) -> None:
        self.session.search(**{field: self.boxes[field].currentData()}, **({"like": None} if field == "order" else {}))

    def _draw(self) -> None:
        query, learned = self.session.query, self.session.learned
        contexts = learned.model.contexts.names if learned and learned.model.contexts else ()
        entries: dict[str, list[tuple[str, object]]] = {
            "tag": [("Any tag", None), *((name, label) for label, name in self.session.project.names.items())],
            "state": [("Any state", ""), *((state.capitalize(), state) for state in (*STATES, *MARKS))],
            "context": [("Any context", ""), *((name, name) for name in contexts)],
            "confidence": [
                ("Any confidence", 1.0),
                *((f"Under {share:.0%}", share) for share in (0.95, 0.9, 0.8, 0.7, 0.5)),
            ],
            "order": [*((f"By {order}" if order == "name" else order.capitalize(), order) for order in ORDERS)],
        }
        for field, box in self.boxes.items():
            fill(box, entries[field], getattr(query, field))
        if self.name.text() != query.name:
            self.name.setText(query.name)
        self._clear.setVisible(query != (Query() if len(self.boxes) > 1 else Query(query.name, state=query.state)))
