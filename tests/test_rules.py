"""Rules and expressions mean the same in every engine, and the same as in Python."""

import datetime
import math
from operator import eq, ge, gt, le, lt, ne

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import welfair as wf

PEOPLE = {
    "who": ["a", "b", "c", "d"],
    "n": [1, 2, 7, None],
    "x": [0.5, -1.5, 2.0, 3.0],
    "Job Title": ["Nurse", " nurse ", "Black or White", "25 - 45"],
    "pay.band": [">50K", "<=50K", ">50K", None],
    "firm": ["Acme Inc.", "Acme Inc. UK", "Incline", "Z"],
    "ok": [True, False, True, None],
}
RULES = {
    "ok": [1, 0, 1, None],
    "OK = yes": [1, 0, 1, None],
    "NOT ok": [0, 1, 0, None],
    "job title=NURSE": [1, 1, 0, 0],
    "Job Title=Black or White": [0, 0, 1, 0],
    "Job Title=25 - 45": [0, 0, 0, 1],
    "pay.band=>50K": [1, 0, 1, None],
    "pay.band != '>50k'": [0, 1, 0, None],
    "\"Job Title\" LIKE 'n%' OR x > 2": [1, 1, 0, 1],
    "lower(who) NOT IN ('A', 'c')": [0, 1, 0, 1],
    "firm LIKE '%Inc.%'": [1, 1, 0, 0],
    "n / 2 = 0.5": [1, 0, 0, None],
    "2 <= n": [0, 1, 1, None],
    "n BETWEEN 2 AND 7 AND x > 0": [0, 0, 1, None],
    "if(n > 1, 1, 0)": [0, 1, 1, None],
    "CASE WHEN n > 1 THEN true WHEN n IS NULL THEN false ELSE true END": [1, 1, 1, 0],
    "(n + 28) / 50 * 100 >= 58": [1, 1, 1, None],
    "n / 10 + 0.1 - 0.8 = 0": [0, 0, 1, None],
    "round(x + 2) = 3 OR round(x) = -2": [1, 1, 0, 0],
    "round(n * 170, -2) = 300": [0, 1, 0, None],
    "-n % 3 = -1": [1, 0, 1, None],
    "nullif(x, n) > 2": [0, 0, 0, 1],
    "n IS NULL": [0, 0, 0, 1],
    "n = x + 5": [0, 0, 1, None],
    "ln(x) > 0": [0, None, 1, 1],
    "x / (n - 1) > 0": [None, 0, 1, None],
    "greatest(n, x) > 1": [0, 1, 1, None],
    "CASE who WHEN 'a' THEN x > 0 WHEN 'b' THEN x < 0 ELSE false END": [1, 1, 0, 0],
}


def test_rules(table):
    people = table(PEOPLE)
    for rule, expected in RULES.items():
        assert wf.audit(people, group="who", decision=rule).groups["selection_rate"].to_list() == expected, (
            rule
        )


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x * 2 + 1e1", lambda x: -x * 2 + 10),
        (
            "power(x, 2) + sqrt(abs(x)) + exp(x) + log10(x + 2)",
            lambda x: x**2 + abs(x) ** 0.5 + math.exp(x) + math.log10(x + 2),
        ),
        (
            "least(x, 1) + floor(x) + ceil(x) + round(x / 3, 1)",
            lambda x: min(x, 1) + math.floor(x) + math.ceil(x) + round(x / 3, 1),
        ),
        (
            "3 * (x > 0) + if(x > 2, 1, 0) + coalesce(nullif(x, 2), 9)",
            lambda x: 3 * (x > 0) + (x > 2) + (9 if x == 2 else x),
        ),
    ],
)
def test_expressions(expression, expected):
    chosen = wf.select(PEOPLE, benefit=expression, baseline=99, capacity=4, fill=True, group="who")
    assert chosen.groups["benefit"].to_list() == approx([expected(x) for x in PEOPLE["x"]])


def test_an_expression_is_a_group(table):
    bands = "CASE WHEN n < 2 THEN 'young' WHEN n >= 2 THEN 'old' END"
    tables = wf.audit(table(PEOPLE), group=["n >= 2", bands], decision="x > 0").tables
    assert [[(*row.group, row.people) for row in each.groups] for each in tables[:2]] == [
        [("false", 1), ("true", 2)],
        [("old", 2), ("young", 1)],
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "x --1 > 0",
        "x > 0; x",
        "0 < x < 2",
        "x ^ 2 > 1",
        "log(x) > 0",
        "x + 1",
        "who > 'b'",
        'who = "a"',
        "",
        "x > 1,000",
        "x > 50%",
        "(SELECT 1)",
        "__import__('os')",
        "random() > 0.5",
        "(" * 900 + "ok" + ")" * 900,
        "sum(x) > 1",
        "x > 'a'",
    ],
)
def test_what_could_be_misread_is_refused(rule):
    with pytest.raises(wf.InputError):
        wf.audit(PEOPLE, group="who", decision=rule)


def test_a_value_may_be_absent_after_where_but_not_before():
    assert wf.audit(PEOPLE, group="who", decision="who=a", where="x > 1").groups["selected"].to_list() == [
        0,
        0,
    ]
    with pytest.raises(wf.InputError, match="keeps nobody"):
        wf.audit(PEOPLE, group="who", decision="ok", where="x > 9")


def test_where_can_set_aside_values_that_are_not_yes_or_no():
    people = {"g": list("AAB"), "d": ["yes", "pending", "no"]}
    assert wf.audit(people, group="g", decision="d", where="d != 'pending'").people == 2
    assert '"pending"' in wf.audit(people, group="g", decision="d=yes").notes[0]


def test_a_single_precision_score_meets_its_own_threshold():
    people = {"g": ["A"], "s": np.array([0.7], dtype=np.float32)}
    assert wf.audit(people, group="g", decision="s >= 0.7").groups["selected"][0] == 1


def test_pandas_bands_periods_and_named_indexes():
    frame = pd.DataFrame(
        {"age": [20, 30, 50, None], "d": [1, 0, 1, 1]}, index=pd.Index(list("wxyz"), name="id")
    )
    frame = frame.assign(
        band=pd.cut(frame["age"], [0.5, 40.5, 99.5]), year=pd.period_range("2020", periods=4, freq="Y")
    )
    bands, years, _ = wf.audit(frame, group=["band", "year"], decision="d").tables
    assert ([row.group for row in bands.groups], bands.unknown) == ([("(0.5, 40.5]",), ("(40.5, 99.5]",)], 1)
    assert years.groups[0].group == ("2020",)
    assert wf.select(frame, benefit="d", baseline=1, capacity=1).table.index.to_list() == list("wxyz")


@pytest.mark.parametrize(
    "terms", [{"benefit": "8600 * (0.8 * p - 0.3)"}, {"score": "p", "gain": 0.5, "loss": 0.3}]
)
def test_an_expected_gain_that_equals_the_expected_loss_is_no_benefit(terms):
    chosen = wf.select({"p": [0.375, 0.5]}, **terms, baseline=1e4, capacity=2)
    assert chosen.selected.tolist() == [False, True]


def selected(people, rule, **more):
    return (
        wf.audit({"who": list("abcd"), **people}, group="who", decision=rule, **more)
        .groups["selected"]
        .to_list()
    )


@pytest.mark.parametrize("other", ["31 Jan 2024", datetime.datetime(2024, 1, 31, 15)])
def test_two_columns_of_dates_are_equal_by_day(other):
    assert selected({"x": ["2024-01-31"] * 3 + ["2024-01-30"], "y": [other] * 4}, '"x" = "y"') == [1, 1, 1, 0]


def test_a_typed_number_among_text_is_never_read_as_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in zip(["who", *"abcd"], ["x", 1.125, 3, "2,5", 4], ["text", "1.125", "3", "2,5", "4"]):
        book.active.append(row)
    book.save(path := tmp_path / "mixed.xlsx")
    for data in (path, pd.read_excel(path, engine="openpyxl", dtype=object)):
        assert wf.audit(data, group="who", decision="text > 100").groups["selected"].to_list() == [1, 0, 0, 0]
        with pytest.raises(wf.InputError, match="must hold numbers"):
            wf.audit(data, group="who", decision="x > 100")


def test_a_late_percentage_is_still_guarded():
    with pytest.raises(wf.InputError, match="holds percentages"):
        wf.audit({"g": ["a", "b"] * 60, "p": ["0"] * 100 + ["75%"] * 20}, group="g", decision="p >= 50")


def test_a_name_that_fits_two_columns_is_refused():
    people = {"Hired": [1, 1, 1, 0], "HIRED": [0, 0, 0, 1]}
    assert selected(people, "HIRED") == [0, 0, 0, 1]
    with pytest.raises(wf.InputError, match="Spell one exactly"):
        selected(people, "hired")


def test_a_reference_without_decisions_is_refused():
    with pytest.raises(wf.InputError, match="nobody there has a decision"):
        selected({"hired": [1, 0, 1, None]}, "hired", reference="who=d")


@pytest.mark.parametrize("rule", ["status=approved", "status = 'approved'"])
def test_pending_cases_get_a_note(rule):
    people = {"who": list("aab"), "status": ["approved", "denied", "pending"]}
    assert "all count as no" in wf.audit(people, group="who", decision=rule).notes[0]


def test_case_can_gather_the_other_groups():
    audit = wf.audit(PEOPLE, group="CASE WHEN who IN ('a', 'b') THEN who ELSE 'other' END", decision="x > 0")
    assert audit.groups.select("group", "people").rows() == [("a", 1), ("b", 1), ("other", 2)]


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "=", "!="])
@pytest.mark.parametrize("left", ["5", "2 + 3", "five"])
def test_a_comparison_means_the_same_whichever_side_the_column_is_on(sign, left):
    people = {"x": [4, 5, 6], "five": [5, 5, 5]}
    compare = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "!=": ne}[sign]
    for rule, expected in {
        f"({left}) {sign} x": [compare(5, x) for x in people["x"]],
        f"(x {sign} {left})": [compare(x, 5) for x in people["x"]],
    }.items():
        assert wf.audit(people, group="x", decision=rule).groups["selected"].to_list() == expected
