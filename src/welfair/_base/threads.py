"""NumPy lets go of the interpreter while it computes, so threads can share long work."""

import threading
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

_IN_CACHE = 1 << 18  # rows whose working arrays stay in a core's cache
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def each(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` for each item, in as many threads as Polars has: POLARS_MAX_THREADS, or the cores on offer.

    Given a generator, the work starts while later items are still being made.
    """
    workers = pl.thread_pool_size()
    already_shared = threading.current_thread().name.startswith(__name__)
    if workers < 2 or already_shared or (isinstance(items, Sized) and len(items) < 2):
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(workers, __name__)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def slices(rows: int, size: int = _IN_CACHE) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
