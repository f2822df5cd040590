"""Time a job, and print one row of the results."""

import subprocess
import sys
import time


def timed(job, repeats=5, seconds=10.0):
    """The best time of a few runs, and the job's answer. A long job runs once."""
    times = []
    while len(times) < repeats and sum(times) < seconds:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def row(job, ours, against, figure, target, met):
    print(f"| {job} | {ours} | {against} | {figure} | {target}{'' if met else ', **missed**'} |", flush=True)


def faster(job, ours, peer, theirs, target):
    """A row with no target is only for information."""
    row(
        job,
        duration(ours),
        f"{peer}, {duration(theirs)}",
        f"{theirs / ours:,.1f}x as fast",
        f"{target}x" if target else "",
        not target or theirs / ours >= target,
    )


def within(job, ours, base, theirs, target):
    row(
        job,
        duration(ours),
        f"{base}, {duration(theirs)}",
        f"{ours / theirs:.1f}x the time",
        f"at most {target}x" if target else "",
        not target or ours / theirs <= target,
    )


def under(job, ours, limit, remark=""):
    row(job, duration(ours), "", remark, f"under {duration(limit)}", ours < limit)
