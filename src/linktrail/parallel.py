"""Spreading text work over the machine's cores."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from linktrail.errors import LinktrailError

T = TypeVar("T")
R = TypeVar("R")
_MOST_WORKERS = 8
_worker: list[Callable[[Any], Any]] = []  # in a worker process: the function that it runs


def cores() -> int:
    return min(_MOST_WORKERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def _start_method() -> str:
    """A fork saves each worker its imports, but is safe only on Linux, and while there is one thread."""
    threads = Path("/proc/self/task")
    return "fork" if threads.is_dir() and len(list(threads.iterdir())) == 1 else "spawn"


def _end_with_parent() -> None:
    """If that is killed, nobody would tell us."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _start(make: Callable[[], Callable[[Any], Any]]) -> None:
    import gc

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C does
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    _worker.append(make())


def _work(task: Any) -> Any:
    return _worker[0](task)


def in_order(make: Callable[[], Callable[[T], R]], tasks: Iterable[T], workers: int, worth_it: int) -> Iterator[R]:
    """The results of `make()` on each task. Other processes are started only for `worth_it` tasks or more.

    They may be spawned, which runs the main module again. So the library asks for none by default.
    """
    work = make()  # here in any case, so that a fault in the options is raised by this process and not by a worker
    rest = iter(tasks)
    first = list(islice(rest, worth_it if workers > 1 else 0))
    if workers < 2 or len(first) < worth_it:
        yield from map(work, chain(first, rest))
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(_start_method()), _start, (make,))
    running: deque[Future[R]] = deque()
    try:
        for task in chain(first, rest):
            running.append(pool.submit(_work, task))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor:
        raise LinktrailError("A worker process was killed, perhaps for want of memory. Run this again.") from None
    finally:
        pool.shutdown(cancel_futures=True)
