"""Our own thread pools. Work is cut the same way whatever their size, so results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_thread = threading.local()


def cores() -> int:
    """Threads to use: `LABELER_THREADS`, or one a core up to eight."""
    return max(1, int(os.environ.get("LABELER_THREADS") or min(os.cpu_count() or 1, 8)))


@cache
def single_threaded_libraries() -> None:
    """Stop BLAS and OpenCV from starting threads, which would compete with ours and reorder sums."""
    import cv2
    import scipy.linalg  # noqa: F401  (brings a BLAS of its own, which must be loaded to be limited)

    cv2.setNumThreads(1)
    threadpool_limits(1)


def _mark_worker() -> None:
    _thread.is_worker = True


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "labeler-chunk", _mark_worker)


def chunks(work: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """Run the parts of one picture side by side, or in turn when the cores are busy with other pictures."""
    if getattr(_thread, "is_worker", False) or cores() == 1:
        return [work(part) for part in parts]
    return list(_helpers().map(work, parts))


def each(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map over pictures, in order, one a core. It runs only a little ahead, so a reader that waits pauses it."""
    single_threaded_libraries()
    pool = ThreadPoolExecutor(cores(), "labeler-image", _mark_worker)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > cores() + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
