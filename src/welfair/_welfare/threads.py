"""NumPy lets go of the interpreter while it computes, so threads can share long work."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

BLOCK = 1 << 17  # rows whose working arrays stay in a core's cache
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def each(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    tasks = list(items)
    if len(tasks) < 2:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, rows, BLOCK)]
