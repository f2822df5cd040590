"""Small inputs of the kinds that fairness tools get wrong. Each test is named for the right answer."""

import math

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import welfair as wf


def audit(data, **more):
    return wf.audit(data, **{"group": "g", "decision": "d"} | more)


def first(data, **more):
    return audit(data, **more).to_dict()["tables"][0]


def values(table, rate="selection_rate"):
    return [group[rate]["value"] for group in table["groups"]]


def counted(**groups):
    """From the true positives, false negatives, false positives and true negatives of each group."""
    rows = [
        (g, d, y, n)
        for g, four in groups.items()
        for (d, y), n in zip([(1, 1), (0, 1), (1, 0), (0, 0)], four)
    ]
    rows = [row[:3] for row in rows for _ in range(row[3])]
    return pl.DataFrame(rows, ["g", "d", "y"], orient="row")


def test_01_a_missing_group_is_counted_as_unknown(table):
    result = audit(table({"g": ["A", "A", "B", "B", None], "d": [1, 0, 1, 1, 0]}))
    found = result.to_dict()
    assert (found["people"], found["tables"][0]["unknown"], values(found["tables"][0])) == (5, 1, [0.5, 1])
    assert "5 people" in str(result)
    assert "5 people" in result._repr_html_()


def test_02_na_is_a_group_but_no_decision(saved):
    result = audit(saved("g,d\nNA,1\nNA,0\nNone,1\nNone,1\nNone,NA\n"))
    assert result.groups.select("group", "people").rows() == [("NA", 2), ("None", 2)]
    assert "--unknown" in result.notes[0]
    assert result.undecided == 1
    assert first(saved("g,d\nNA,1\nA,0\n"), unknown="na")["unknown"] == 1
    assert audit(saved("g,s\nA,0.7\nA,NA\nA,0.1\n"), decision="s > 0.5").undecided == 1
    assert audit(saved("g,d\nA,hire\nA,NA\nA,no\n"), decision="d=hire").undecided == 1


def test_03_a_missing_label_leaves_only_the_rates_that_need_it(table):
    (group,) = first(table({"g": ["A"] * 3, "y": [1, 0, None], "d": [1, 0, 1]}), qualified="y")["groups"]
    assert (group["selection_rate"]["value"], group["unlabelled"]) == (2 / 3, 1)
    rate = group["false_positive_rate"]
    assert (rate["value"], rate["numerator"], rate["denominator"], rate["bounds"]) == (0, 0, 1, [0, 0.5])


def test_04_a_missing_decision_is_no_rejection(table):
    result = audit(table({"g": ["A", "A", "B", "B"], "d": [1, None, 1, 0]}))
    assert result.groups["selection_rate"].to_list() == [1, 0.5]
    assert "no decision for 1 person" in result.notes[0]


def test_05_nobody_selected_has_no_ratio():
    found = first({"g": list("AABB"), "d": [0] * 4})
    parity = found["parity"]["demographic_parity"]
    assert (values(found), parity["difference"], parity["ratio"]) == ([0, 0], 0, None)
    assert parity["reason"]
    assert all(
        group["impact_ratio"]["value"] is None and group["impact_ratio"]["reason"]
        for group in found["groups"]
    )


def test_06_a_group_with_nobody_qualified_has_no_true_positive_rate():
    found = first({"g": list("AABB"), "y": [1, 0, 0, 0], "d": [1, 0, 0, 0]}, qualified="y")
    assert values(found, "true_positive_rate") == [1, None]
    assert found["groups"][1]["true_positive_rate"]["reason"]
    assert [found["parity"][name]["verdict"] for name in ("equal_opportunity", "equalized_odds")] == [
        "undefined"
    ] * 2


def test_07_a_perfect_classifier_has_equalized_odds():
    odds = first(counted(A=(2, 0, 0, 2), B=(1, 0, 0, 3), C=(0, 0, 0, 2)), qualified="y")["parity"][
        "equalized_odds"
    ]
    assert (odds["difference"], odds["verdict"]) == (0, "equal")
    assert [(lack["group"], lack["rate"]) for lack in odds["left_out"]] == [(["C"], "true_positive_rate")]
    odds = first(counted(A=(2, 0, 0, 2), B=(1, 0, 0, 3), C=(0, 0, 1, 1)), qualified="y")["parity"][
        "equalized_odds"
    ]
    assert odds["difference"] == 0.5


def test_08_one_group_has_nothing_to_compare():
    people = {"g": ["A"] * 3, "d": [1, 0, 0], "y": [1, 1, 0], "a": [1, 3, 2]}
    result = audit(people, qualified="y", benefit="a", baseline=1)
    assert result.groups["selection_rate"].to_list() == [1 / 3]
    assert "nothing to compare" in " ".join(str(result).split())
    assert wf.select(people, group="g", benefit="a", baseline=1, capacity=1).selected.tolist() == [
        False,
        True,
        False,
    ]


def test_09_an_empty_intersection_has_no_rate():
    result = audit({"s": ["F", "M", "M"], "r": ["x", "x", "y"], "d": [1, 0, 1]}, group=["s", "r"])
    assert [row.group for row in result.tables[2].groups] == [("F", "x"), ("M", "x"), ("M", "y")]


def test_10_joined_names_do_not_merge_groups():
    result = audit({"s": ["a-b", "a"], "r": ["c", "b-c"], "d": [1, 0]}, group=["s", "r"])
    assert len(result.tables[2].groups) == 2


@pytest.mark.parametrize("d", [["hire", "no", "hire", "hire"], [1, 2, 2, 1], [0.9, 0.2, 0.7, 0.4]])
def test_11_a_column_that_is_not_yes_or_no_is_refused(table, d):
    with pytest.raises(wf.InputError, match='decision="d=') as error:
        audit(table({"g": list("AABB"), "d": d}))
    assert all(f'"{value}"' in str(error.value) for value in d)


def test_12_a_value_that_is_never_held_is_refused(table):
    with pytest.raises(wf.InputError, match='Did you mean "hire"'):
        audit(table({"g": list("AB"), "d": ["hire", "no"]}), decision="d=hier")


def test_13_signed_gaps_do_not_cancel():
    found = first({"g": list("AABB"), "y": [1, 0, 1, 0], "d": [1, 0, 0, 1]}, qualified="y")
    assert found["parity"]["equalized_odds"]["difference"] == 1


def test_14_exactly_four_fifths_is_not_below():
    result = audit(counted(A=(3, 2), B=(3, 1)), require="demographic_parity.ratio >= 0.8")
    assert result.groups.select("impact_ratio", "below_four_fifths").rows() == [(0.8, False), (1, False)]
    assert result.passed


def test_15_the_adverse_impact_tests():
    found = first(counted(A=(48, 32), B=(12, 28)))
    b = found["groups"][1]
    assert (b["impact_ratio"]["value"], b["shortfall"], b["z"]) == (0.5, 8, approx(-3.098, abs=5e-4))
    assert b["against_reference"]["selection_rate"]["p_value"] == approx(0.0034, abs=5e-5)
    assert b["beyond_two_standard_deviations"]
    assert found["parity"]["demographic_parity"]["verdict"] == "gap"


def test_16_one_person_has_a_wide_interval():
    found = first(counted(A=(25, 25), B=(1,)))
    rate = found["groups"][1]["selection_rate"]
    assert (rate["low"], rate["high"], found["reference"]) == (approx(0.207, abs=5e-4), 1, ["A"])
    assert found["parity"]["demographic_parity"]["verdict"] == "no_gap_shown"


def test_17_each_table_has_its_own_tests():
    people = {"old": [True] * 40 + [False] * 40, "rich": [True, False] * 40, "d": [1] * 40 + [0] * 40}
    result = audit(people, group=["old", "rich"])
    assert [table.parity["demographic_parity"].p_value < 0.05 for table in result.tables[:2]] == [True, False]


def test_18_counts_are_repeated_rows():
    rows = pl.DataFrame(
        {"g": list("AABB"), "d": [1, 0, 1, 0], "a": [1, 2, 3, 1], "b": [1, 2, 2, 3], "n": [3, 1, 2, 5]}
    )
    repeated = rows[np.repeat(range(4), rows["n"])].drop("n")
    found = audit(rows, count="n", benefit="a", baseline="b").to_dict()
    assert values(found["tables"][0])[0] == 0.75
    assert found | {"rules": {}, "rows": {}} == audit(repeated, benefit="a", baseline="b").to_dict() | {
        "rules": {},
        "rows": {},
    }


def test_19_series_are_never_matched_by_position():
    people = {"g": pd.Series(["A", "B"], index=[0, 1]), "d": pd.Series([1, 0], index=[1, 0])}
    with pytest.raises(wf.InputError, match="different indexes"):
        audit(people)


def test_20_a_repeated_column_must_agree(saved):
    assert values(first(saved("g,d,d\nA,1,1\nB,0,0\n"))) == [1, 0]
    with pytest.raises(wf.InputError, match='Two columns are called "d"'):
        audit(saved("g,d,d\nA,1,1\nB,0,1\n"))
    with pytest.raises(wf.InputError, match='Two columns are called "d"'):
        audit(pd.DataFrame([["A", 1, 0]], columns=["g", "d", "d"]))


def test_21_identical_people_share_the_places():
    people = {"g": ["A"] * 50 + ["B"] * 50, "d": [1] * 50 + [0] * 50}
    assert audit(people, benefit=1, baseline=1).groups["fair_rate"].to_list() == [0.5, 0.5]
    draws = [wf.select(people, benefit=1, baseline=1, capacity=50, seed=seed).selected for seed in (0, 0, 1)]
    assert [draw.sum() for draw in draws] == [50] * 3
    assert (draws[0] == draws[1]).all()
    assert (draws[0] != draws[2]).any()
    assert 15 < draws[0][:50].sum() < 35


def test_22_large_alphas_do_not_underflow():
    chosen = wf.select({"a": [100, 300, 200]}, benefit="a", baseline=50_000, capacity=1, alpha=200)
    assert chosen.selected.tolist() == [False, True, False]


@pytest.mark.parametrize(("fill", "expected"), [(False, [True, False, False]), (True, [True, False, True])])
def test_23_nobody_is_harmed_unless_the_places_must_be_filled(fill, expected):
    chosen = wf.select({"a": [1, -0.5, -0.2]}, benefit="a", baseline=1, capacity=2, fill=fill)
    assert chosen.selected.tolist() == expected
    assert ("stay empty" in str(chosen)) != fill


@pytest.mark.parametrize(
    ("a", "b", "column"), [(math.nan, 1.0, "a"), (math.inf, 1.0, "a"), (None, 1.0, "a"), (1.0, 0.0, "b")]
)
def test_24_an_unusable_utility_is_refused(saved, a, b, column):
    people = {"id": [1, 2, 3], "a": [1.0, a, a], "b": [1.0, b, b]}
    for data in (people, saved(pl.DataFrame(people).write_csv())):
        with pytest.raises(
            wf.InputError, match=rf'"{column}" .* for 2 people \(first at row 2\)\. .*(Fill in|State)'
        ):
            wf.select(data, benefit="a", baseline="b", capacity=1)


def test_25_a_label_or_an_identifier_is_no_group():
    people = {"id": range(20_001), "y": [0, 1, 1] * 6667, "d": [1, 0, 1] * 6667}
    assert "may be the label" in audit(people, group="y", qualified="y").notes[0]
    assert "identifier" in audit(people, group="id", where="id < 50").notes[0]
    with pytest.raises(wf.InputError, match="10,000 groups"):
        audit(people, group="id")


def test_26_equal_opportunity_without_equal_rates():
    found = first(counted(majority=(14, 21, 0, 45), minority=(6, 9, 0, 5)), qualified="y")
    assert found["parity"]["equal_opportunity"]["verdict"] == "equal"
    assert (values(found, "true_positive_rate"), values(found)) == ([0.4, 0.4], [0.175, 0.3])


def test_27_two_parities_at_once():
    found = first(counted(A=(6, 12, 10, 36), B=(3, 6, 6, 21)), qualified="y")
    assert [parity["verdict"] for parity in found["parity"].values()][:2] == ["equal", "equal"]
    assert (values(found), values(found, "true_positive_rate")) == ([0.25] * 2, [1 / 3] * 2)
    assert values(found, "false_positive_rate") == [10 / 46, 6 / 27]


def test_28_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "[bold]x", "=1+1", "\x1b[31mred"]
    people = {"g": names, "d": [1, 0, 1, 0]}
    result = audit(people)
    assert all(name in str(result) for name in names[:3])
    assert "\x1b" not in str(result)
    for page in (result.to_html(), result._repr_html_()):
        assert names[0] not in page
        assert "&lt;script&gt;alert(1)" in page
    for name in ("out.xlsx", "out.csv"):
        wf.select(people, benefit=1, baseline=1, capacity=1, output=tmp_path / name)
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A4"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert pl.read_csv(tmp_path / "out.csv")["g"][2] == "'=1+1"


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_29_cells_are_neither_rewritten_nor_misread(saved, tmp_path, kind):
    path = saved("id,a\n" + "007,0\n" * 30_000 + "008,0.4\n")
    chosen = wf.select(path, benefit="a", baseline=1, capacity=1, output=tmp_path / f"out.{kind}")
    assert chosen.selected[-1]
    assert chosen.summary.total_benefit == 0.4
    again = wf.select(tmp_path / f"out.{kind}", benefit="a", baseline=1, capacity=1)
    assert again.summary.total_benefit == 0.4
    assert again.table["id"][0] == "007"


def test_30_spellings_are_joined(table):
    result = audit(table({"g": ["Black", "black", " Black ", "Black"], "d": [1, 0, 1, 1]}))
    assert result.groups.select("group", "people").rows() == [("Black", 4)]
    assert "joined" in result.notes[0]


def test_31_labels_for_the_selected_only_leave_just_precision():
    found = first({"g": list("AABB"), "d": [1, 0, 1, 0], "y": [1, None, 0, None]}, qualified="y")
    assert values(found, "precision") == [1, 0]
    assert values(found, "true_positive_rate") == values(found, "false_positive_rate") == [None, None]
    assert [found["parity"][name]["verdict"] for name in ("equal_opportunity", "equalized_odds")] == [
        "undefined"
    ] * 2
    assert found["informative"]["rho"] is None


def test_32_sql_is_read_whole_or_refused(table):
    people = table(
        {"g": list("AB"), "d": ["Hire", "no"], "p": [0.5, 0.2], "income": [1, 2], "a": [1, 1], "b": [2, 3]}
    )
    for benefit in ("0.9 p", "income + 10k"):
        with pytest.raises(wf.InputError, match="operator between"):
            wf.select(people, benefit=benefit, baseline=1, capacity=1)
    with pytest.raises(wf.InputError, match="never holds"):
        audit(people, decision="d = 'hier'")
    assert (
        values(first(people, decision="d = 'hire'"))
        == values(first(people, decision="a=1 AND b=2"))
        == [1, 0]
    )


def test_33_achieved_is_undefined_when_the_optimum_gains_nothing():
    people = {"g": list("ABB"), "a": [0.1, -0.2, -0.5], "d": [0, 1, 1]}
    welfare = audit(people, benefit="a", baseline=1, alpha=0).to_dict()["welfare"]
    assert welfare["achieved"] is None
    assert welfare["reason"]
