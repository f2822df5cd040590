import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from welfair._cli.main import run

ROOT = Path(__file__).parent.parent
CONNECT = bool(os.environ.get("WELFAIR_CONNECT"))  # a process can have only one kind of Spark session
FULL = bool(os.environ.get("WELFAIR_FULL"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = ROOT / os.environ.get("WELFAIR_DATA", "../shared/data")
    if not (folder / "compas.csv").exists():
        lacking = pytest.fail if FULL else pytest.skip
        lacking("the published data sets are not part of the project; WELFAIR_DATA names their folder")
    return folder


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def words(self):
        return " ".join(self.out.split())


@pytest.fixture
def cli(capsys):
    return lambda *arguments: Ran(run([str(argument) for argument in arguments]), *capsys.readouterr())


@pytest.fixture
def saved(tmp_path):
    def save(content, name="people.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def spark():
    if not FULL:
        pytest.skip("Spark needs Java; WELFAIR_FULL=1 runs it")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    session = (
        (builder.remote("local[2]") if CONNECT else builder.master("local-cluster[2,1,1024]"))
        .config(
            map={
                "spark.connect.grpc.binding.address": "127.0.0.1",
                "spark.driver.host": "127.0.0.1",
                "spark.driver.bindAddress": "127.0.0.1",
                "spark.driver.maxResultSize": "64m",
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
                "spark.sql.shuffle.partitions": "2",
            }
        )
        .getOrCreate()
    )
    yield session
    session.stop()


def _held_by(kind, request, folder):
    def convert(columns):
        frame = pl.DataFrame(columns, strict=False)
        if kind in ("csv", "parquet", "xlsx", "jsonl"):
            writer = {"xlsx": "excel", "jsonl": "ndjson"}.get(kind, kind)
            getattr(frame, f"write_{writer}")(folder / f"table.{kind}")
            return folder / f"table.{kind}"
        if kind == "duckdb":
            import duckdb

            return duckdb.connect().from_arrow(frame.to_arrow())
        if kind == "spark":
            return request.getfixturevalue("spark").createDataFrame(frame.to_arrow()).repartition(2)
        return {
            "dict": lambda: frame.to_dict(as_series=False),
            "polars": frame.lazy,
            "pandas": frame.to_pandas,
            "pyarrow": frame.to_arrow,
        }[kind]()

    convert.kind = kind
    return convert


_SPARK = pytest.param(
    "spark", marks=pytest.mark.filterwarnings("ignore:::pyspark", "ignore::ResourceWarning")
)


@pytest.fixture(
    params=["dict", "polars", "pandas", "pyarrow", "csv", "parquet", "xlsx", "jsonl", "duckdb", _SPARK]
)
def table(request, tmp_path):
    """The same columns as every kind of input."""
    return _held_by(request.param, request, tmp_path)


@pytest.fixture(params=["duckdb", _SPARK])
def engine(request, tmp_path):
    return _held_by(request.param, request, tmp_path)
