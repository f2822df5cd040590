"""Seeded properties of reading: the ledger, one answer from every format, exact fractions, and no traceback.

WELFAIR_FUZZ multiplies the number of random inputs.
"""

import operator
import os
import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import duckdb
import numpy as np
import polars as pl
import pytest

import welfair as wf

EFFORT = int(os.environ.get("WELFAIR_FUZZ", "1"))


@pytest.mark.parametrize("seed", range(30))
def test_the_ledger_is_what_was_written(saved, seed):
    draw, header = random.Random(seed), "id,sex,age,n,hired"
    kinds = {
        "used": "p,F,30,2,1",
        "empty": draw.choice(["", ",,,,", " "]),
        "repeated_header": header,
        "where_false": "p,M,12,3,0",
        "where_unknown": "p,F,,1,0",
        "zero_count": "p,M,30,0,1",
        "no_decision": "p,M,30,4,",
    }
    written = ["used", "used", *draw.choices(list(kinds), k=draw.randrange(40)), "used"]
    lines = [kinds[kind] for kind in written]
    if seed % 2:
        people = sum(int(line.split(",")[3]) for line in lines if line.startswith("p"))
        written, lines = [*written, "total", "footnote"], [*lines, f"Total,,,{people},", "Source: payroll"]
    path = saved("\n".join([header, *lines]) + "\n")
    terms = {"group": "sex", "where": "age >= 18"}
    utilities = {"benefit": "age", "baseline": 1, "capacity": 1}
    for result, also_used in [
        (wf.audit(path, **terms, count="n", decision="hired"), []),
        (wf.sweep(path, **terms, **utilities, count="n"), ["no_decision"]),
        (wf.select(path, **terms, **utilities), ["no_decision", "zero_count"]),
    ]:
        expected = Counter("used" if kind in also_used else kind for kind in written)
        rows = result.to_dict()["rows"]
        assert (rows["read"], rows["used"]) == (len(lines), expected.pop("used"))
        assert {each["reason"]: (each["rows"], each["first"]) for each in rows["left_out"]} == {
            kind: (count, written.index(kind) + 1) for kind, count in expected.items()
        }


@pytest.mark.parametrize("people", [40, 3_000, 150_000])
@pytest.mark.parametrize("kind", [pl.Float32, pl.Float64])
def test_one_table_gives_one_answer(tmp_path, people, kind):
    generator = np.random.default_rng(people)
    frame = pl.DataFrame(
        {
            "g": generator.choice(["East", "West", "Total loss", None], people).tolist(),
            "p": generator.integers(1, 100, people) / 100,
            "amount": generator.integers(1, 400, people) * 2.5,
        }
    ).with_columns(p=pl.when(pl.int_range(people) % 11 > 0).then("p"))

    def answer(data):
        terms = {"group": "g", "where": "p >= 0.07"}
        audit = wf.audit(data, **terms, decision="amount * p >= 210")
        chosen = wf.select(
            data, **terms, benefit="amount * (p - 0.3)", baseline="amount", capacity="30%", alpha=2
        )
        ledger = [(each.reason, each.rows, each.groups) for each in audit.rows.left_out]
        return audit.groups.rows(), ledger, chosen.groups["fair_rate"].round(9).to_list()

    expected, held = answer(frame), frame.cast(dict.fromkeys(["p", "amount"], kind))
    sources = [held.lazy(), held.to_pandas(), held.to_arrow(), duckdb.from_arrow(held.to_arrow())]
    writers = {"csv": "csv", "parquet": "parquet", "feather": "ipc", "json": "json", "jsonl": "ndjson"}
    for extension, writer in writers.items():
        getattr(held, f"write_{writer}")(tmp_path / f"a.{extension}")
        sources.append(tmp_path / f"a.{extension}")
    if people < 10_000:
        frame.write_excel(tmp_path / "a.xlsx")
        sources.append(tmp_path / "a.xlsx")
    for source in sources:
        assert answer(source) == expected, source


def expression(draw, depth, row):
    """Its text, and its exact value, which is None where it is undefined."""
    if not depth:
        text = draw.choice([*row, "3", "0.1", "49", "2.5"])
        return text, row[text] if text in row else Fraction(text)
    (a, x), (b, y) = (expression(draw, draw.randrange(depth), row) for _ in "ab")
    forms = {
        f"({a} + {b})": operator.add,
        f"({a} * {b})": operator.mul,
        f"({a} / {b})": operator.truediv,
        f"greatest({a}, {b})": max,
        f"least({a}, {b})": min,
        f"if({a} >= {b}, {a}, 7)": lambda x, y: x if x >= y else Fraction(7),
    }
    text = draw.choice(list(forms))
    return text, None if x is None or y is None else forms[text](x, y)


@pytest.mark.parametrize("seed", range(40))
def test_expressions_agree_with_exact_fractions(seed):
    generator = random.Random(seed)
    rows = [
        {name: Fraction(generator.randrange(1, 60), generator.choice([1, 10])) for name in "xy"}
        for _ in range(30)
    ]
    rows[0]["y"] = None
    texts, values = zip(*(expression(random.Random(seed), 3, row) for row in rows))
    columns = {name: [row[name] and float(row[name]) for row in rows] for name in "xy"}
    frame, bound = pl.DataFrame({"id": range(30), **columns}), values[1]
    data = duckdb.from_arrow(frame.to_arrow()) if seed % 4 == 0 else frame
    for sign, holds in {">=": operator.ge, "=": operator.eq, "<": operator.lt}.items():
        rule = f"{texts[0]} - {bound.numerator} / {bound.denominator} {sign} 0"
        found = wf.audit(data, group="id", decision=rule).groups["selection_rate"].to_list()
        assert found == [value if value is None else holds(value, bound) for value in values], rule


def test_arithmetic_is_plain_float64():
    x = np.arange(1.0, 400) * 49
    for text, expected in {
        "floor(x / 49)": x // 49,
        "x / 10 * 3": x / 10 * 3,
        "x % 49 + 1": x % 49 + 1,
    }.items():
        chosen = wf.select({"x": x}, benefit=text, baseline=1, capacity=len(x), group="x")
        assert chosen.groups["benefit"].to_list() == expected.tolist(), text


def attempt(data, **arguments):
    """Any error but InputError fails the test."""
    with suppress(wf.InputError):
        return wf.audit(data, **arguments).rows


def test_any_text_is_read_or_refused(saved):
    draw = random.Random(0)
    pieces = [
        *',,,;\t|"" \n\n\n\r10.',
        "sex",
        "hired",
        "F",
        "M",
        "Total",
        "All",
        "\0",
        "é",
        "\ufeff",
        "[{",
        "mean",
    ]
    starts = ["", "sex,hired\n", "sex,hired\nF,1\nM,0\n", "n;sex;hired\n1;F;1\n", "sex hired\n"]
    flags = [{}, {}, {"columns": "sex,hired"}, {"separator": " "}, {"count": "hired"}, {"encoding": "utf-16"}]
    found = []
    for _ in range(400 * EFFORT):
        text = draw.choice(starts) + "".join(draw.choices(pieces, k=draw.randrange(14)))
        print(repr(text))
        found.append(attempt(saved(text), group="sex", decision="hired", **draw.choice(flags)))
    assert sum(map(bool, found)) > len(found) / 30


def test_any_cell_is_read_or_refused():
    draw = random.Random(0)
    pieces = [
        *"0123456789..,,-/:%$€( )eT+Z",
        "2025",
        "2025-01-31",
        " 17:30",
        "Jan",
        "NA",
        "inf",
        "\u0663",
        "pm",
        "1e999",
    ]
    rules = ["x > 1", "x > '2025-01-01 10:00'", "x <= y", "x = y", "year(x) > 0", "x IS NULL", "x", "x = 1"]
    flags = [
        {},
        {},
        {"decimal": ","},
        {"date_format": "%y", "earliest_year": 1930},
        {"date_format": "%"},
        {"missing": "."},
    ]
    found = []
    for _ in range(400 * EFFORT):
        cells = {name: ["".join(draw.choices(pieces, k=draw.randrange(4))) for _ in "ab"] for name in "xy"}
        arguments = {"decision": draw.choice(rules), **draw.choice(flags)}
        print(cells, arguments)
        found.append(attempt({"g": ["a", "b"], **cells}, group="g", **arguments))
    assert sum(map(bool, found)) > len(found) / 30


def test_any_expression_is_computed_or_refused():
    draw = random.Random(0)
    people = {
        "g": ["a", "b"],
        "x": [1.5, None],
        "t": ["y", "n"],
        "d": ["2025-01-31 10:00", None],
        "ok": [True, False],
    }
    atoms = [
        *people,
        "1",
        "0",
        "1e308",
        "'a'",
        "'y'",
        "'2025-01-31'",
        "'2025-01'",
        "NULL",
        "true",
        "''",
        "*",
        "9" * 30,
    ]
    forms = [
        f"{{}} {sign} {{}}"
        for sign in ["+", "-", "*", "/", "%", "=", "!=", "<", ">=", "AND", "OR", "LIKE", "IS", "AS", "||"]
    ]
    forms += [
        f"{name}({{}})"
        for name in [
            "NOT",
            "abs",
            "ln",
            "exp",
            "round",
            "year",
            "month",
            "quarter",
            "lower",
            "coalesce",
            "greatest",
            "-",
        ]
    ]
    forms += [
        f"{name}({{}}, {{}})"
        for name in ["power", "round", "coalesce", "least", "nullif", "log", "if", "trim"]
    ]
    forms += [
        "({})",
        "{} IN ({}, {})",
        "{} BETWEEN {} AND {}",
        "if({}, {}, {})",
        "CASE {} WHEN {} THEN {} END",
    ]
    forms += ["CAST({} AS date)", "CAST({} AS double)", "{} IS NOT NULL"]

    def text(depth):
        return (
            draw.choice(forms).format(*(text(draw.randrange(depth)) for _ in "abc"))
            if depth
            else draw.choice(atoms)
        )

    found = []
    for _ in range(500 * EFFORT):
        arguments = {
            "group": "g",
            "decision": "ok",
            draw.choice(["group", "decision", "where", "weight"]): text(draw.randrange(1, 4)),
        }
        print(arguments)
        found.append(attempt(people, **arguments))
    assert sum(map(bool, found)) > len(found) / 50
