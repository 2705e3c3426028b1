"""The bridge to worker threads. Requests are numbered, so a stale one is cancelled and its answers are dropped."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from ..errors import LabelerError
from ..jobs.progress import explained

type Work = Generator[Any, None, Any]


class Post(QObject):
    """Calls a function on the window's thread, from any thread, until it is closed."""

    _sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.open = True
        self._sent.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def __call__(self, function: Callable[..., object], *arguments: object) -> None:
        if self.open:
            self._sent.emit(partial(function, *arguments))

    def _call(self, function: Callable[[], object]) -> None:
        if self.open:
            function()


def _ignore(_: Any) -> None:
    pass


class Lane:
    """Runs one generator at a time on a thread, which ends when there is nothing to do."""

    def __init__(self, name: str, post: Post, gives_way_to: tuple[Lane, ...] = ()) -> None:
        self.busy = False  # as the window's thread sees it: until the last answer has been handled
        self.resting = threading.Event()
        self.resting.set()
        self._name, self._post, self._gives_way_to = name, post, gives_way_to
        self._generation, self._lock = 0, threading.Lock()
        self._next: Callable[[], None] | None = None

    def start(
        self,
        work: Work,
        on_yield: Callable[[Any], object] = _ignore,
        on_return: Callable[[Any], object] = _ignore,
        on_error: Callable[[LabelerError], object] = _ignore,
    ) -> None:
        self.cancel()
        self.busy = True
        with self._lock:
            self._next = partial(self._run, self._generation, work, on_yield, on_return, on_error)
            if self.resting.is_set():
                self.resting.clear()
                threading.Thread(target=self._serve, name=f"labeler-{self._name}", daemon=True).start()

    def cancel(self) -> None:
        self._generation += 1
        self.busy = False

    def _serve(self) -> None:
        while True:
            with self._lock:
                request, self._next = self._next, None
                if request is None:
                    return self.resting.set()
            request()

    def _run(self, generation: int, work: Work, *handlers: Callable[[Any], object]) -> None:
        on_yield, on_return, on_error = handlers
        try:
            with closing(work):
                while generation == self._generation:
                    if all(lane.resting.wait(0.1) for lane in self._gives_way_to) and (value := next(work)) is not None:
                        self._post(self._answer, generation, on_yield, value, False)
        except StopIteration as end:
            self._post(self._answer, generation, on_return, end.value, True)
        except Exception as error:
            told = error if isinstance(error, LabelerError) else LabelerError(explained(error, self._name))
            self._post(self._answer, generation, on_error, told, True)

    def _answer(self, generation: int, handler: Callable[[Any], object], value: object, is_last: bool) -> None:
        if generation == self._generation:
            self.busy = not is_last
            handler(value)


def once(function: Callable[..., Any], *arguments: object) -> Work:
    """A plain call as work for a lane."""
    yield None
    return function(*arguments)
