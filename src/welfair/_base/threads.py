"""NumPy lets go of the interpreter while it computes, so threads can share long work."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_IN_CACHE = 1 << 17  # rows whose working arrays stay in a core's cache
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def each(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    tasks = list(items)
    if len(tasks) < 2 or threading.current_thread().name.startswith(__name__):  # the cores are already shared
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), __name__)
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def slices(rows: int, size: int = _IN_CACHE) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
