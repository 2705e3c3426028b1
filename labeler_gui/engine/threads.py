"""Our own thread pools. Work is cut the same way whatever their size, so results never depend on it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import threadpool_limits

_thread = threading.local()


def cores() -> int:
    """Threads to use: `LABELER_THREADS`, or one for each core that the process may use, up to eight."""
    return max(1, int(os.environ.get("LABELER_THREADS") or min(os.process_cpu_count() or 1, 8)))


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


def chunks[T, R](work: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """Run the parts of one picture side by side, or in turn when the cores are busy with other pictures."""
    if getattr(_thread, "is_worker", False) or cores() == 1:
        return [work(part) for part in parts]
    return list(_helpers().map(work, parts))


def each[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map over pictures, in order, one a core. It runs only a little ahead, so a reader that waits pauses it."""
    single_threaded_libraries()
    pool = ThreadPoolExecutor(cores(), "labeler-image", _mark_worker)
    try:
        yield from pool.map(work, items, buffersize=cores() + 1)
    finally:
        pool.shutdown(cancel_futures=True)
