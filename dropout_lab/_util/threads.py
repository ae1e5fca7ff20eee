"""Share tasks among the processor's cores, so that the results do not depend on their number."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from threading import RLock
from typing import Any

import numpy as np

MOST_THREADS = 8
"""Python runs between NumPy's calls, in one thread at a time, so more would mostly wait."""

_ONE_CALLER = RLock()


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def threaded_map(shared: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """Give a ``map`` that yields its results in order. If ``shared``, it uses every core.

    Meanwhile the library behind NumPy's matrix products is held to one thread. Its own threads
    would fight ours for the cores, and round differently on each machine. That setting belongs to
    the whole process, so callers take turns. Python in a web page has no threads of either kind.
    """
    if sys.platform == "emscripten":
        yield map
        return
    threads = min(MOST_THREADS, cores()) if shared else 1
    _keep_freed_memory()
    with _ONE_CALLER:
        before = {library: library.num_threads for library in _matrix_libraries()}
        try:  # threadpoolctl's own ``limit`` would be a tenth of a small enumeration's time.
            for library in before:
                library.set_num_threads(1)
            yield partial(_map, threads) if threads > 1 else map
        finally:
            for library, count in before.items():
                library.set_num_threads(count)


def _map(threads: int, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    """Unlike ``pool.map``, submit only a few tasks ahead, so that Ctrl-C waits for no others.

    The caller is one of the threads: while it waits for a result, it takes tasks not yet begun.
    """
    waiting: deque[tuple[Any, Any]] = deque()
    own: dict[Any, Any] = {}

    def oldest() -> Any:
        first = waiting[0][0]
        for future, task in waiting:
            if not first.done() and future not in own and future.cancel():
                own[future] = work(task)
        waiting.popleft()
        return own.pop(first) if first in own else first.result()

    for task in tasks:
        waiting.append((_pool(threads - 1, os.getpid()).submit(work, task), task))
        if len(waiting) > 2 * threads:
            yield oldest()
    while waiting:
        yield oldest()


@lru_cache(1)
def _pool(threads: int, _process: int) -> Any:
    """Threads take a while to start, so they are kept. A forked process needs its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads)


@cache
def _matrix_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def _keep_freed_memory() -> None:
    """Spare each task from asking Linux for its arrays afresh, which costs more than filling them.

    glibc keeps freed memory up to twice the largest block that it has freed so far, counting blocks
    under 32 MiB (see mallopt(3)). So free one such block. It is never touched, and costs nothing.
    """
    np.empty(31 * 2**20, np.uint8)
