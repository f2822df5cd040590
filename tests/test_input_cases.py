"""Inputs that gave a wrong answer in silence, each with the right one. The values are synthetic."""

import ast
import datetime
import gzip
import re
import shlex
import zipfile
import zoneinfo

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from fairlearn import metrics as fairlearn

import welfair as wf
from welfair import metrics

COUNTS = {"group": "group", "count": "applied", "selected": "offers"}
HIRES = {"sex": list("FFFFMMMM"), "hired": [1, 0, 0, 0, 1, 1, 1, 0]}
HIRED = [("F", 1, 4), ("M", 3, 4)]


def rates(data, group="sex", decision="hired", **more):
    rule = {} if "selected" in more else {"decision": decision}
    return wf.audit(data, group=group, **rule, **more).groups.select("group", "selected", "people").rows()


def reasons(result):
    return [(each.reason, each.rows) for each in result.rows.left_out]


def test_single_precision_gives_the_same_as_double(table):
    book = wf.loan_book(600).select("ethnicity", "amount", "p_repay", "income")
    single = table(book.cast(dict.fromkeys(["amount", "p_repay"], pl.Float32)).to_dict())
    rule = {"group": "ethnicity", "decision": "amount * p_repay >= 8000"}
    terms = {"benefit": "amount * (0.8 * p_repay - 0.3)", "baseline": "income", "capacity": "40%"}
    assert rates(single, **rule) == rates(book, **rule)
    total = wf.select(single, **terms).summary.total_benefit
    assert total == pytest.approx(wf.select(book, **terms).summary.total_benefit, rel=1e-6)


@pytest.mark.parametrize("people", [200, 250_000])
@pytest.mark.parametrize("place", [0, 0.5, 1, None])
def test_a_total_loss_is_a_person_and_a_total_is_none(saved, people, place):
    rows = [
        f"{at},{'FM'[at % 2]},{'Repair,7' if at % 5 else 'Total loss,'},{int(at % 3 == 0)}\n"
        for at in range(people)
    ]
    if place is not None:
        rows.insert(int(place * people), f"Total,,,{7 * people * 4 // 5},{-(-people // 3)}\n")
    audit = wf.audit(saved("id,sex,claim,cost,paid\n" + "".join(rows)), group="sex", decision="paid")
    assert (audit.people, reasons(audit)) == (people, [] if place is None else [("total", 1)])


@pytest.mark.parametrize("name", ["group", "Job group", "dept"])
def test_a_total_that_does_not_add_up_gets_a_rule_to_paste(table, name):
    data = table(
        {name: ["A", "B", "C", "Total"], "applied": [1240, 860, 45, 2150], "offers": [310, 130, 5, 450]}
    )
    with pytest.raises(wf.InputError, match="like a total") as refusal:
        wf.audit(data, **COUNTS | {"group": name})
    rule = ast.literal_eval(re.search("where=(.*)[.] If", str(refusal.value))[1])
    assert wf.audit(data, **COUNTS | {"group": name}, where=rule).people == 2145
    assert wf.audit(data, **COUNTS | {"group": name}, keep_totals=True).people == 4295


@pytest.mark.parametrize(("separator", "first", "second"), [(",", '"', '"'), ("\t", '"big', 'or 6"')])
def test_stray_quotes_never_swallow_rows(saved, separator, first, second):
    rows = [[str(at), "FM"[at % 2], {50: first, 150: second}.get(at, "ok"), "1"] for at in range(200)]
    text = "".join(separator.join(row) + "\n" for row in [["id", "sex", "note", "hired"], *rows])
    with pytest.raises(wf.InputError, match="row 51 "):
        rates(saved(text))


def test_a_cell_may_span_lines(saved):
    assert rates(saved('sex,address,hired\nF,"1 Main St,\nTown, State",1\nM,x,0\n')) == [
        ("F", 1, 1),
        ("M", 0, 1),
    ]


def test_merged_cells(tmp_path, saved):
    book = openpyxl.Workbook()
    rows = [
        ["sex", "job", "n", "x"],
        ["F", "a", 100, 40],
        [None, "b", 200, 20],
        ["M", "a", 100, 40],
        [None, "b", 200, 80],
    ]
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(path := tmp_path / "merged.xlsx")
    assert rates(path, count="n", selected="x") == [("F", 60, 300), ("M", 120, 300)]
    for flat in (
        saved(pd.read_excel(path, engine="openpyxl").to_csv(index=False)),
        pd.read_excel(path, engine="openpyxl"),
    ):
        with pytest.raises(wf.InputError, match="once above empty cells"):
            rates(flat, count="n", selected="x")
    book.active.merge_cells("C2:C3")
    book.save(path)
    with pytest.raises(wf.InputError, match="merged over several rows"):
        rates(path, count="n", selected="x")


def test_formulas_must_be_calculated_and_hidden_rows_are_counted(tmp_path):
    def written(result):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["sex", "hired"])
            for row, sex in enumerate("FM", 1):
                sheet.write(row, 0, sex)
                sheet.write_formula(row, 1, "=2-1", None, result)
            sheet.set_row(2, options={"hidden": True})
        return tmp_path / "book.xlsx"

    assert "hides or filters out 1 row" in wf.audit(written(1), group="sex", decision="hired").notes[0]
    with pytest.raises(wf.InputError, match="never calculated"):
        rates(written(0))
    openpyxl.load_workbook(written(1)).save(tmp_path / "again.xlsx")
    with pytest.raises(wf.InputError, match="never calculated"):
        rates(tmp_path / "again.xlsx")


def test_two_digit_years():
    people = {"born": ["03/15/62", "07/20/58", "12/25/75", "01/14/90", "02/29/04"], "hired": [0, 0, 1, 1, 1]}
    rule = "born < '1985-01-01' AS older"
    with pytest.raises(wf.InputError, match=re.escape('format: date_format="%m/%d/%y".')):
        rates(people, rule)
    with pytest.raises(wf.InputError, match="earliest_year"):
        rates(people, rule, date_format="%m/%d/%y")
    assert rates(people, rule, date_format="%m/%d/%y", earliest_year=1930) == [
        ("false", 2, 2),
        ("true", 1, 3),
    ]


def test_times_are_compared_as_times_and_against_a_date_by_day(table):
    noon = datetime.datetime(2025, 3, 1, 12)
    times = {
        "filed": [noon.replace(hour=17), noon.replace(hour=9)],
        "deadline": [noon] * 2,
        "day": [noon.date()] * 2,
    }
    people = table({"sex": ["F", "M"], **times})
    for rule, expected in {
        "filed <= deadline": [0, 1],
        "filed <= day": [1, 1],
        "filed = '2025-03-01'": [1, 1],
        "filed > '2025-03-01 09:00'": [1, 0],
        "month(filed) = '2025-03' AND quarter(day) < '2025-Q2' AND year(day) = 2025": [1, 1],
    }.items():
        assert [row[1] for row in rates(people, decision=rule)] == expected, rule


def test_a_day_is_in_the_columns_own_zone():
    late = datetime.datetime(2025, 3, 1, 23, tzinfo=zoneinfo.ZoneInfo("America/Los_Angeles"))
    for filed in (pd.Series([late]), ["2025-03-01T23:00:00-08:00"]):
        people = {"sex": ["F"], "filed": filed, "due": ["2025-03-02 06:59Z"]}
        assert rates(people, decision="filed = '2025-03-01' AND filed > due") == [("F", 1, 1)]


def test_rows_that_where_cannot_judge_stand_under_the_title(table):
    people = {"sex": list("FFFFMMM"), "ltv": ["70", None, None, "Exempt", "75", "80", "60"], "hired": [1] * 7}
    audit = wf.audit(table(people), group="sex", decision="hired", where="ltv != 'Exempt'")
    assert reasons(audit) == [("where_false", 1), ("where_unknown", 2)]
    for shown in (" ".join(str(audit).split())[:400], audit.to_html().partition("</header>")[0]):
        assert "7 rows read, 4 used." in shown and re.search(r"is missing: 2 rows[^.]*by sex, F \(2\)", shown)


def test_a_report_that_withholds_groups_keeps_them_out_of_the_ledger():
    people = {"sex": ["F"] * 40 + ["M"] * 40 + ["Rare"] * 2, "hired": [1, 0] * 41, "n": range(82)}
    audit = wf.audit(people, group="sex", decision="hired", where="n < 80")
    assert "Rare" in audit.to_html() and "Rare" not in audit.to_html(hide_below=10)


def test_null_among_dates_is_missing_and_na_among_regions_is_not():
    people = {"sex": list("FFM"), "on": ["2025-03-14", "NULL", "NA"], "region": ["NA", "EU", "null"]}
    assert rates(people, decision='"on" IS NOT NULL') == [("F", 1, 2), ("M", 0, 1)]
    assert rates(people, decision="region IS NOT NULL") == [("F", 2, 2), ("M", 0, 1)]


def test_codes_for_missing(saved, table):
    path = saved("sex,ltv,hired\nF,70,1\nF,95,0\nF,Exempt,1\nM,75,1\nM,60,0\nM,exempt ,0\n")
    with pytest.raises(wf.InputError, match='missing="Exempt"'):
        rates(path, where="ltv <= 80")
    assert rates(path, where="ltv <= 80", missing="Exempt") == [("F", 1, 1), ("M", 1, 2)]
    ages = table({"age": [25, 31, -999, -999, 52, 47], "hired": [1, 1, 0, 0, 1, 0]})
    audit = wf.audit(ages, group="age >= 40 AS older", decision="hired", missing=-999)
    assert (audit.groups["people"].to_list(), audit.tables[0].by, audit.tables[0].unknown) == (
        [2, 2],
        ("older",),
        2,
    )


def test_suppressed_and_fractional_counts(saved):
    audit = wf.audit(saved("group,applied,offers\nA,1240,310\nB,860,129\nC,12,*\n"), **COUNTS, missing="*")
    assert (audit.undecided, audit.rows.left_out[0].groups[0].people) == (12, 12)
    path = saved("group,applied,offers\nF,400,120\nM,500,200\nUnknown,90,NA\n")
    (city,) = wf.audit(path, **COUNTS, unknown="Unknown", ll144=True).ll144
    assert (city.unknown, city.categories[0].impact_ratio) == (90, 0.75)
    audit = wf.audit(saved("group,applied,offers\nF,431,119.818\nM,507,200.265\n"), **COUNTS)
    assert audit.groups.select("selected", pl.col("impact_ratio").round(3)).row(0) == (119.818, 0.704)
    assert "exact tests round it" in audit.notes[0]
    with pytest.raises(wf.InputError, match="looks like a rate"):
        wf.audit(saved("group,applied,offers\nF,431,0.278\nM,507,0.395\n"), **COUNTS)


def test_other_formats(saved, tmp_path):
    frame = pl.DataFrame(HIRES)
    bare = saved(frame.write_csv(include_header=False).replace(",", ", "), "adult.data")
    assert rates(bare, columns="sex,hired") == HIRED
    with pytest.raises(wf.InputError, match="no header"):
        rates(bare)
    spaces = saved(frame.write_csv(separator=" ").replace(" ", "   "), "spaces.data")
    assert rates(spaces) == rates(spaces, separator=" ") == HIRED
    assert rates(saved(frame.write_csv(separator=":")), separator=":") == HIRED
    frame.write_ipc(tmp_path / "a.feather")
    frame.write_json(tmp_path / "a.json")
    saved(frame.write_csv(separator="\t").encode("utf-16"), "a.txt")
    coded = pd.DataFrame(HIRES | {"sex": [1] * 4 + [2] * 4})
    for name, write in {"a.dta": pyreadstat.write_dta, "a.sav": pyreadstat.write_sav}.items():
        write(coded, str(tmp_path / name), variable_value_labels={"sex": {1: "F", 2: "M"}})
    pyreadstat.write_xport(pd.DataFrame(HIRES), str(tmp_path / "a.xpt"))
    for name in ("a.feather", "a.json", "a.txt", "a.dta", "a.sav", "a.xpt"):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.write(tmp_path / name, f"data/{name}")
            archive.writestr(f"__MACOSX/._{name}", "")
        assert rates(tmp_path / name) == rates(tmp_path / "a.zip") == HIRED, name
    with pytest.raises(wf.InputError, match="Weka's ARFF"):
        rates(saved("@relation toy\n", "a.arff"))


def test_rules_as_people_write_them():
    people = {
        "sex": list("FFM"),
        "hours-per-week": [40, 20, 50],
        "ok": list("tft"),
        "hired": ["Y", None, "N"],
    }
    assert "never holds" in wf.audit(people, group="sex", decision="ok", where="sex != 'O'").notes[0]
    with pytest.raises(wf.InputError, match="never holds"):
        rates(people, where="sex = 'O'")
    with pytest.raises(wf.InputError, match="in double quotes"):
        rates(people, decision="hours-per-week >= 40")
    assert rates(people, decision="ok") == [("F", 1, 2), ("M", 1, 1)]
    assert rates(people, decision="coalesce(hired, 'N') = 'Y'") == [("F", 1, 2), ("M", 0, 1)]
    assert rates({"sex": ["F"], "s": ["Hired as intern"]}, decision="s=Hired as intern") == [("F", 1, 1)]


def test_the_output_is_written_as_the_input_was(saved, tmp_path):
    path = saved("\ufeffOrt;Einkommen;Nutzen\nSüd;900,00;75,5\nNord;900,00;75,5\n")
    wf.select(path, benefit="Nutzen", baseline="Einkommen", capacity=1, output=tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert re.match("\ufeffOrt;Einkommen;Nutzen;selected;chance;rank\nSüd;900,00;75,5;\\w+;0,5;1\n", written)


def test_parquet_folders(tmp_path):
    for code, hired in (("01", 1), ("1", 0)):
        (folder := tmp_path / "sex=F" / "data" / f"code={code}").mkdir(parents=True)
        big = pa.array([None], pa.decimal256(50, 2))
        pq.write_table(pa.table({"sex": ["M"], "hired": [hired], "big": big}), folder / "a.parquet")
    assert rates(folder.parent) == [("M", 1, 2)]
    assert sorted(rates(folder.parent, "code")) == [("01", 1, 1), ("1", 0, 1)]
    assert rates(folder.parent, count="hired + 1") == [("M", 2, 3)]


@pytest.mark.parametrize("kind", ["csv", "parquet", "lists", "pandas"])
def test_the_input_is_sorted_between_select_and_write(tmp_path, kind):
    people = pl.DataFrame({"id": ["a", "b", "c"], "gain": [1, 3, 2]})
    data = {"lists": people.to_dict(as_series=False), "pandas": people.to_pandas()}.get(
        kind, tmp_path / f"in.{kind}"
    )
    write = getattr(pl.DataFrame, f"write_{kind}", lambda *_: None)
    write(people, data)
    selection = wf.select(data, benefit="gain", baseline=1, capacity=1)
    write(people.sort("gain"), data)
    if kind == "lists":
        data["id"].reverse(), data["id"].insert(0, data["id"].pop())
    if kind == "pandas":
        data.loc[:, :] = data.sort_values("gain").to_numpy()
    if kind == "parquet":
        with pytest.raises(wf.InputError, match="has changed"):
            selection.write(tmp_path / "out.csv")
    else:
        selection.write(tmp_path / "out.csv")
        assert pl.read_csv(tmp_path / "out.csv").filter("selected")["id"].to_list() == ["b"]


def test_the_table_is_the_callers_kind_and_keeps_rows_outside_where(table):
    data = table({"id": list("abcd"), "gain": [4, 3, 2, 1], "age": [10, None, 30, 40]})
    selection = wf.select(data, benefit="gain", baseline=1, capacity="50%", where="age >= 18")
    assert reasons(selection) == [("where_false", 1), ("where_unknown", 1)]
    if table.kind in ("pandas", "pyarrow"):
        assert type(selection.table) is type(data)
    rows = wf.audit(selection.table, group="id", decision="selected").groups
    assert rows["selected"].to_list() == [0, 0, 1, 0]


def test_a_shuffled_pandas_frame_gets_the_right_people():
    frame = pd.DataFrame({"gain": range(1, 11)}).sample(frac=1, random_state=0)
    frame["chosen"] = wf.select(frame, benefit="gain", baseline=1, capacity=3).table["selected"]
    assert sorted(frame["gain"][frame["chosen"]]) == [8, 9, 10]


def test_metrics_take_what_fairlearn_takes():
    generator = np.random.default_rng(0)
    age, predicted = generator.integers(20, 70, 60), generator.integers(2, size=60)
    actual = pd.Series(generator.integers(2, size=60), index=generator.permutation(200)[:60])
    levels = [age > 40, age % 2]
    for ours, theirs in [
        (pd.cut(age, [0, 40, 99]), age > 40),
        (pd.MultiIndex.from_arrays(levels), np.column_stack(levels)),
        (np.where(age > 40, b"old", b"young"), age > 40),
    ]:
        expected = fairlearn.equalized_odds_difference(actual, predicted, sensitive_features=theirs)
        found = metrics.equalized_odds_difference(actual, pd.Series(predicted), sensitive_features=ours)
        assert found == pytest.approx(expected)
    with pytest.raises(wf.InputError, match="another order"):
        metrics.equalized_odds_difference(actual, actual.sort_index(), sensitive_features=age)


def test_a_person_with_no_decision_needs_no_score():
    people = {"sex": list("FFM"), "hired": [1, None, 0], "p": [0.9, None, 0.2]}
    assert (
        wf.audit(people, group="sex", decision="hired", score="p", gain=1, loss=0.1, baseline=5).undecided
        == 1
    )


def test_pandas_columns_named_by_number():
    assert rates(pd.DataFrame([["F", 1], ["M", 0]]).iloc[:, ::-1].set_axis([0, 1], axis=1), 1, 0) == [
        ("F", 1, 1),
        ("M", 0, 1),
    ]


def test_limits(saved, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["sex", "hired"])
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    wide = saved(",".join(["sex", "hired", *map("c{}".format, range(20_000))]) + "\nF,1\n", "wide.csv")
    for path, said in {
        tmp_path / "far.xlsx": "nearly empty",
        wide: "limit is 20,000",
        saved(f"sex,hired\n{'x' * 200_000},1\n", "long.csv"): "200,000 characters",
        saved(gzip.compress(bytes(10**6), 9) * 300, "bomb.csv.gz"): "unpacks to over",
    }.items():
        with pytest.raises(wf.InputError, match=said):
            rates(path)
    with pytest.raises(wf.InputError, match="under 1e-100"):
        rates(HIRES, weight="1e-300")
    assert rates(saved(f"note,sex,hired\n{'x' * 200_000},F,1\n")) == [("F", 1, 1)]


def test_long_expressions():
    people = {"sex": ["a" * 60], **{f"x{at}": [at] for at in range(15)}}
    nested = "x0"
    for at in range(1, 15):
        nested = f"if(greatest({nested}, x{at}) > 0, x{at} / 1, 0)"
    rule = f"greatest({', '.join(list(people)[1:])}) = {nested} AND sex NOT LIKE '{'%a' * 10}%b'"
    assert rates(people, decision=rule)[0][1] == 1


def test_a_joined_table_with_two_id_columns(engine):
    left, right = engine({"id": [1, 2], "sex": ["F", "M"]}), {"id": [1, 2], "gain": [1.0, 2.0]}
    if engine.kind == "duckdb":
        joined = left.query("t", "select * from t join (select id, id * 1.0 as gain from t) u on t.id = u.id")
    else:
        other = engine(right)
        joined = left.join(other, left["id"] == other["id"])
    selection = wf.select(joined, benefit="gain", baseline="if(gain > 1, 3, 2)", capacity=1, group="sex")
    assert len(selection.table.columns) == 6
    assert selection.groups["selected"].to_list() == [0, 1]


def test_an_engine_cautions_on_baselines_set_by_group(engine):
    generator = np.random.default_rng(0)
    group = generator.integers(2, size=30_000)
    people = {"g": group, "gain": generator.random(30_000), "income": 1.0 + group}
    selection = wf.select(engine(people), benefit="gain", baseline="income", capacity="30%", group="g")
    assert "each group has its own cut-off" in selection.summary.notes[-1]


@pytest.mark.parametrize(
    ("rows", "people"),
    [
        ("Hispanic,50,3|Asian,40,4|Both,25,7", 115),
        ("Hispanic,50,3|Asian,40,4|,25,7", 115),
        ("White,60,30|Black,40,10|All other,100,20", 200),
        ("F,10,3|M,12,6|X Total,22,9|F,50,20|Y Total,50,20", 72),
        ("A,100,50|B,80,20|All ethnic groups,180,70", 180),
        ("A,100,50|All other,80,20|All,180,70", 180),
        ("F,50,20|M,60,30|,110,50||Source: HR, 2024", 110),
    ],
)
def test_in_a_table_of_counts_both_counts_must_add_up(saved, rows, people):
    assert wf.audit(saved("group,applied,offers\n" + rows.replace("|", "\n")), **COUNTS).people == people


@pytest.mark.parametrize(
    "rows",
    [
        ",sex,hired,x\n,F,1,1\n,M,0,0\n,F,0,1\n,M,1,2",
        "id,sex,hired,speaks\n1,F,1,en\n0,F,1,en\n2,M,0,fr\n3,F,1,Both",
        "sex,hired\nF,1\nF,0\n,\n,1\n,0",
        'sex,hired,note\nF,1,"\nGood, keen, on time"\nM,0,x\nF,1,"a, b\nc, d\ne, f, g"\nM,0,x',
    ],
)
def test_a_coincidence_drops_nobody(saved, rows):
    assert wf.audit(saved(rows), group="sex", decision="hired").people == 4


def test_advice_works_when_pasted(cli, saved):
    path = saved("Job Group,n,x\nA,1240,310\nB,860,$0 (waived)\n,40,4\nTotal,2150,450\n")
    arguments = ["audit", path, "--group", "Job Group", "--count", "n", "--selected", "x", "--json"]
    for flag, end in (("--where", ". If"), ("--missing", ". Otherwise")):
        arguments += [flag, *shlex.split(cli(*arguments).err.partition(flag)[2].partition(end)[0])]
    assert cli(*arguments).json["tables"][0]["unknown"] == 40


def test_a_code_for_a_missing_date_and_a_choice_among_text_columns():
    days = pd.to_datetime(["1900-01-01", "2025-03-01", "2024-03-01"])
    people = pd.DataFrame({"a": ["F", None, "M"], "b": ["F"] * 3, "t": days})
    assert rates(people, "coalesce(a, b)", "t < '2025-01-01'", missing="1900-01-01") == [
        ("F", 0, 1),
        ("M", 1, 1),
    ]
    assert rates(people, "b", "t=2025-03-01") == [("F", 1, 3)]


def test_a_totals_row_among_people_is_never_a_group(table):
    people = table({"sex": ["F", "M", "M", "Total"], "score": [3, 4, 5, 12]})
    if table.kind in ("csv", "xlsx"):
        assert rates(people, decision="score > 3") == [("F", 0, 1), ("M", 2, 2)]
    else:
        with pytest.raises(wf.InputError, match="sex != 'Total'"):
            rates(people, decision="score > 3")
