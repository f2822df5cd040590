"""The charts that `.plot()` gives."""

import math
from xml.etree import ElementTree

import altair as alt
import pytest

import welfair as wf
from welfair._present.charts import style

BOOK = wf.loan_book(600)
UTILITIES = {"benefit": "amount * p_repay", "baseline": "income"}


@pytest.fixture(scope="module")
def audit():
    return wf.audit(BOOK, group=["sex", "ethnicity"], decision="approved", qualified="repaid", **UTILITIES)


def records(chart, *fields):
    """The chart's data rows that have all these fields."""
    spec = chart.to_dict()
    layers = (layer for panel in spec.get("vconcat", [spec]) for layer in panel["layer"])
    rows = (row for layer in layers for row in layer["data"]["values"] if set(fields) <= set(row))
    return list({repr(row): row for row in rows}.values())


def words(chart, folder):
    style.save(chart, folder / "chart.svg")
    return list(ElementTree.parse(folder / "chart.svg").getroot().itertext())


def test_a_rate_chart_holds_each_rate_and_its_interval(audit):
    chart = audit.plot("precision", table=2)
    assert isinstance(chart, alt.TopLevelMixin)
    assert [(row["rate"], row["low"], row["high"]) for row in records(chart, "low")] == [
        (row.precision.value, row.precision.low, row.precision.high) for row in audit.tables[2].groups
    ]


def test_the_line_is_at_four_fifths_of_the_reference(audit):
    best = max(row.selection_rate.value for row in audit.tables[0].groups)
    assert {row["rate"] for row in records(audit.plot(), "rate", "end")} == {0.8 * best}


def test_the_curves_are_the_sweep_and_the_symbols_are_today(audit):
    chart = audit.plot("fair_rate", table=1)
    drawn = {(row["group"], row["alpha"]): row["rate"] for row in records(chart, "alpha")}
    for row in audit.sweep([0, 2, math.inf]).tables[1].groups:
        assert tuple(drawn[row.group[0], at] for at in ("0", "2", "infinity")) == row.selection_rate
    today = [row["rate"] for row in records(chart, "at", "rate") if "alpha" not in row]
    assert today == [row.selection_rate.value for row in audit.tables[1].groups]


def test_charts_export(audit, tmp_path):
    style.save(audit.plot("fair_rate"), *(tmp_path / f"chart.{kind}" for kind in ("png", "svg", "pdf")))
    starts = [(tmp_path / f"chart.{kind}").read_bytes()[:4] for kind in ("png", "svg", "pdf")]
    assert starts == [b"\x89PNG", b"<svg", b"%PDF"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, {"∞", "0.25"}),
        ({"alphas": [0, 1, 3]}, {"0.5", "3"}),
        ({"alphas": [2]}, {"2"}),
        ({"alphas": "inf"}, {"∞"}),
        ({"welfare": "kolm-pollak"}, {"0"}),
        ({"welfare": "leximin"}, set()),
    ],
)
def test_any_sweep_can_be_drawn(arguments, expected, tmp_path):
    chart = wf.sweep(BOOK, group="sex", capacity="30%", **UTILITIES, **arguments).plot()
    assert {"Female", "Male", *expected} <= set(words(chart, tmp_path))
    assert all(0 <= row["at"] <= 1 for row in records(chart, "at"))


def test_names_stay_text(tmp_path):
    names = ["<b>&amp;", "datum.x'] + \"", "constructor", "__proto__", "bell\x07"]
    people = {"a.b[0]": names * 2, "d": [1] * 5 + [0] * 5, "gain": range(1, 11)}
    result = wf.audit(people, group="a.b[0]", decision="d", benefit="gain", baseline=1)
    for metric in ("selection_rate", "fair_rate"):
        text = " ".join(words(result.plot(metric), tmp_path))
        assert all(name in text for name in [*names[:4], "bell\\x07", "by a.b[0]"])


def test_an_undefined_rate_is_not_drawn_as_zero(tmp_path):
    people = {"g": list("AABB"), "d": [1, 0, 0, 0], "y": [1, 0, 0, 0]}
    chart = wf.audit(people, group="g", decision="d", qualified="y").plot("true_positive_rate")
    assert [row["group"] for row in records(chart, "low")] == ["A"]
    assert "undefined" in words(chart, tmp_path)


def test_bad_requests_are_explained(audit):
    plain = wf.audit(BOOK, group="sex", decision="approved")
    for attempt, message in [
        (lambda: audit.plot("precison"), 'Did you mean "precision"'),
        (lambda: audit.plot(table=3), "from 0 to 2"),
        (lambda: audit.plot(table="sex"), "from 0 to 2"),
        (lambda: audit.sweep().plot("accuracy"), "no chart"),
        (lambda: plain.plot("precision"), "`qualified`"),
        (lambda: plain.plot("fair_rate"), "`benefit`"),
    ]:
        with pytest.raises(wf.InputError, match=message):
            attempt()
