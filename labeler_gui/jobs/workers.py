"""Where the work on each picture runs: on this machine's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..engine.settings import Settings
from ..engine.threads import each, single_threaded_libraries
from ..errors import ImageError, LabelerError
from ..project.cache import Outbox
from ..project.project import Project
from .picture import Picture
from .progress import explained

type Failures = dict[int, str]  # why each picture failed


@dataclass(frozen=True)
class _Task:
    picture: int
    path: Path
    digest: str
    own: Any


@dataclass(frozen=True)
class _Answer[R]:
    picture: int
    value: R | None
    error: str
    entries: list[tuple[str, str, bytes]]  # for the cache, which only the client writes


class Workers:
    def __init__(self, scheduler: str | None = None) -> None:
        self._scheduler = scheduler

    def map[R](
        self,
        work: Callable[[Picture, Any], R],
        project: Project,
        settings: Settings,
        tasks: Iterable[tuple[int, Any]],
        failures: Failures,
    ) -> Iterator[tuple[int, R | None]]:
        """Call `work` on each picture with its own argument, in order. One that fails gives None."""
        attempt = partial(_attempt, work, project.cache.folder, settings)
        sent = (_Task(picture, project.path(picture), project.files[picture].digest, own) for picture, own in tasks)
        for answer in self._on_cluster(attempt, sent) if self._scheduler else each(attempt, sent):
            for entry in answer.entries:
                project.cache.put(*entry)
            if answer.error:
                project.check_folder()
                failures[answer.picture] = answer.error
            yield answer.picture, answer.value

    def _on_cluster[R](self, attempt: Callable[[_Task], _Answer[R]], tasks: Iterable[_Task]) -> Iterator[_Answer[R]]:
        import pickle
        import warnings

        try:
            from distributed import Client
        except ImportError:
            raise LabelerError("--scheduler needs the extra 'cluster': pip install distributed") from None
        try:
            client = Client(self._scheduler, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LabelerError(f"The Dask scheduler at {self._scheduler} cannot be reached: {error}") from error
        with client:
            with warnings.catch_warnings(action="ignore"):  # that the model is large
                # As a task, the scheduler can make it again when a worker dies. Scattered data would be lost.
                shared = client.submit(pickle.loads, pickle.dumps(attempt), pure=False)
            pending, ahead = deque[Any](), 4 * max(8, sum(client.nthreads().values()))
            for task in tasks:
                pending.append(client.submit(_call, shared, task, pure=False))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def _call[R](attempt: Callable[[_Task], _Answer[R]], task: _Task) -> _Answer[R]:
    return attempt(task)


def _attempt[R](work: Callable[[Picture, Any], R], cache: Path, settings: Settings, task: _Task) -> _Answer[R]:
    single_threaded_libraries()
    outbox = Outbox(cache)
    try:
        return _Answer(
            task.picture, work(Picture(task.path, task.digest, outbox, settings), task.own), "", outbox.entries
        )
    except Exception as error:
        if isinstance(error, LabelerError) and not isinstance(error, ImageError):
            raise  # it would stop every picture
        return _Answer(task.picture, None, explained(error, task.path), outbox.entries)
