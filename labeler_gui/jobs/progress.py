"""A job is a generator: it yields its progress and returns its result. Closing it cancels it."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import LabelerError
from ..paths import user_data


@dataclass(frozen=True)
class Progress:
    stage: str
    done: float
    total: float


type Job[T] = Generator[Progress, None, T]


def finish[T](job: Job[T], report: Callable[[Progress], object] = lambda progress: None) -> T:
    with closing(job):
        while True:
            try:
                report(next(job))
            except StopIteration as end:
                result: T = end.value
                return result


def gather[T](stage: str, results: Iterable[T], total: int, take: Callable[[T], object]) -> Job[None]:
    """Hand each result to `take` as it comes."""
    pending: Iterator[T] = iter(results)
    try:
        yield Progress(stage, 0, total)
        for done, result in enumerate(pending, 1):
            take(result)
            yield Progress(stage, done, total)
    finally:
        if isinstance(pending, Generator):
            pending.close()


def explained(error: Exception, subject: object = "") -> str:
    """What to tell a person. A fault of our own goes into the log, and the message says where that is."""
    if isinstance(error, LabelerError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    path = log_file()
    logging.getLogger("labeler_gui").error("A fault with %s", subject, exc_info=error)
    return f"Labeler ran into a fault of its own ({type(error).__name__}: {error}). The details are in {path}"


@cache
def log_file() -> Path:
    from logging.handlers import RotatingFileHandler

    path = user_data() / "labeler.log"
    with suppress(OSError):  # the log then goes to stderr
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=2_000_000, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logging.getLogger("labeler_gui").addHandler(handler)
    return path


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
