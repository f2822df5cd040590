"""welfair against itself: awkward data, ten times the rows, more rows than memory, and Spark."""

import gzip
import math
import os
import sys

import numpy as np
import polars as pl
from people import people
from timing import duration, python, row, timed, within

import welfair as wf
from welfair._engines.remote import dialect

UTILITIES = {"benefit": "benefit", "baseline": "baseline"}
RULES = {"decision": "selected", "qualified": "qualified"}
JOBS = {
    "Parity audit": (10_000_000, lambda data: wf.audit(data, group=["sex", "race"], **RULES)),
    "`select`": (10_000_000, lambda data: wf.select(data, capacity="40%", alpha=2.3, **UTILITIES).selected),
    "`sweep`": (
        10_000_000,
        lambda data: wf.sweep(data, group="race", capacity="40%", alphas=np.arange(101) / 20, **UTILITIES),
    ),
    "Welfare audit": (1_000_000, lambda data: wf.audit(data, group="race", **RULES, **UTILITIES)),
}


def shapes(folder):
    for name, (n, job) in JOBS.items():

        def seconds(data, job=job):
            return timed(lambda: job(data), 3, 3)[0]

        plain = seconds(people(n))
        times = {shape: seconds(people(n, shape)) for shape in ("sorted", "ties", "tails", "outliers")}
        times["1,000 groups"] = seconds(people(n, groups=1000))
        slowest = sorted(times, key=times.get)[::-1]
        for shape in [shape for shape in slowest if times[shape] > 3 * plain] or slowest[:1]:
            within(f"{name}, {n:,} rows, slowest data: {shape}", times[shape], "Plain data", plain, 3)
        within(f"{name}, {n:,} rows", plain, "A tenth of the rows", seconds(people(n // 10)), 12)

    frame, (_, audit) = people(1_000_000).drop("p", *UTILITIES), JOBS["Parity audit"]
    frame.write_csv(folder / "a.csv")
    frame.write_csv(folder / "a.tsv", separator="\t")
    (folder / "a.csv.gz").write_bytes(gzip.compress((folder / "a.csv").read_bytes(), 1))
    frame.write_parquet(folder / "a.parquet")
    frame.write_ndjson(folder / "a.jsonl")
    frame.head(100_000).write_excel(folder / "a.xlsx")
    readers = {
        "csv": pl.read_csv,
        "tsv": lambda path: pl.read_csv(path, separator="\t"),
        "csv.gz": pl.read_csv,
        "parquet": pl.read_parquet,
        "jsonl": pl.read_ndjson,
        "xlsx": pl.read_excel,
    }
    for kind, read in readers.items():
        path = folder / f"a.{kind}"
        base, _ = timed(lambda path=path, read=read: audit(read(path)))
        size = "100,000" if kind == "xlsx" else "1,000,000"
        within(
            f"Parity audit, {size} rows of {kind}",
            timed(lambda path=path: audit(path))[0],
            "Polars' reader, then the audit",
            base,
            None if kind == "jsonl" else 3,
        )


def streaming(folder):
    pl.concat([people(1_000_000).drop("p", *UTILITIES).lazy()] * 100).sink_parquet(
        path := folder / "people.parquet"
    )
    program = (
        "import sys, welfair as wf; "
        "print(wf.audit(sys.argv[1], group=['sex', 'race'], decision='selected', qualified='qualified').people); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    seconds, printed = timed(lambda: python("-c", program, path), 1)
    count, kilobytes = map(int, printed.split())
    assert count == 100_000_000
    row(
        "Parity audit, 100 million rows of Parquet",
        duration(seconds),
        "",
        f"peak memory {kilobytes / 1e3:.0f} MB",
        "under 1 GB",
        kilobytes < 1e6,
    )


def agree(ours, theirs):
    """To nine digits, all the way down."""
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and agree(list(ours.values()), list(theirs.values()))
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    return (
        math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12) if isinstance(ours, float) else ours == theirs
    )


def spark(folder):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    settings = {"driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1", "driver.maxResultSize": "64m"}
    settings |= {"ui.enabled": "false", "ui.showConsoleProgress": "false", "sql.shuffle.partitions": "4"}
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config(map={f"spark.{key}": value for key, value in settings.items()}).getOrCreate()
    frame = people(20_000_000)
    frame.write_parquet(folder / "people.parquet")
    table = session.read.parquet(str(folder / "people.parquet"))
    fetched, collect = [], dialect.collect

    def counting(query):
        fetched.append(len(found := collect(query)))
        return found

    def swept(data, alphas):
        result = wf.sweep(data, group="race", capacity="40%", alphas=np.linspace(0, 5, alphas), **UTILITIES)
        return [result.rates.to_dicts(), result.welfare, result.price_of_fairness]

    def selected(data):
        summary = wf.select(data, group="race", capacity="40%", alpha=2.3, **UTILITIES).summary
        return [
            summary.welfare.optimal,
            summary.price_of_fairness,
            [g.selected for g in summary.tables[0].groups],
        ]

    def audited(data, group):
        result = wf.audit(data, group=group, **RULES, **UTILITIES, alpha=2).to_dict()
        in_memory_only = {"parity_cost": None, "sensitivity": None}
        return [result["welfare"], [table | in_memory_only for table in result["tables"]]]

    jobs = {
        "`sweep` with welfare, 3 alphas": lambda data: swept(data, 3),
        "`sweep` with welfare, 101 alphas": lambda data: swept(data, 101),
        "`select`, with its summary": selected,
        "welfare `audit` by race": lambda data: audited(data, "race"),
        "welfare `audit` by sex, which differs only by chance": lambda data: audited(data, "sex"),
    }
    for name, job in jobs.items():
        expected = job(frame)
        fetched.clear()
        dialect.collect = counting
        seconds, found = timed(lambda job=job: job(table), 1)
        dialect.collect = collect
        passes = f"{len(fetched)} passes, at most {max(fetched):,} rows back"
        row(
            f"Spark, 20 million rows: {name}",
            duration(seconds),
            "",
            passes,
            "the same answers",
            agree(found, expected),
        )
    session.stop()
