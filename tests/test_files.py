"""Files as people save them give the clean file's result, or a message that names the cause."""

import datetime
import gzip
import io
import sys

import openpyxl
import polars as pl
import pytest

import welfair as wf

HEADER = ["id", "sex", "score", "income", "hired", "day"]
ROWS = [
    ["007", "F", "0.75", "45200.5", "yes", "2025-01-31"],
    ["008", "M", "0.4", "1250000", "no", "2025-02-01"],
    ["009", "M", "0.915", "38000", "yes", "2025-02-13"],
    ["010", "F", "0.2", "-300", "no", "2025-03-02"],
    ["011", "F", "0.5", "27000", "no", "2025-03-20"],
]


def text(rows=ROWS, header=HEADER, separator=",", end="\n"):
    quoted = ([f'"{cell}"' if separator in cell else cell for cell in row] for row in [header, *rows])
    return "".join(separator.join(row) + end for row in quoted)


def changed(column, *cells):
    at = HEADER.index(column)
    return [[*row[:at], cell, *row[at + 1 :]] for row, cell in zip(ROWS, cells, strict=True)]


def result(path, **more):
    audit = wf.audit(
        path, group="sex", decision="hired", qualified="day >= '2025-02-02' AND score < 0.9", **more
    )
    chosen = wf.select(path, benefit="score", baseline="income + 1000", capacity=2, **more)
    return audit.people, audit.groups.rows(), chosen.selected.tolist(), chosen.summary.welfare


SAME = {
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "windows": "\ufeff" + text(end="\r\n"),
    "utf-16": text().encode("utf-16"),
    "old mac": text(end="\r"),
    "spaces": text(separator=", "),
    "header case": text(header=[name.upper() + " " for name in HEADER]),
    "title": 'Hiring, by sex\n"Exported\nyesterday"\n\n' + text(),
    "footnote with no gap": text() + "Source: payroll\n",
    "excel hint": "sep=;\n" + text(separator=";"),
    "empty rows": text([[""] * 6, *ROWS[:2], [" "], [""], *ROWS[2:], [""] * 6]),
    "trailing separator": text(end=",\n"),
    "repeated header": text(ROWS[:2]) + text(ROWS[2:]),
    "inch marks": text(changed("id", "5'10\"", "x", "6'1\"", "y", "z")),
    "quotes after spaces": text(changed("id", "a", "b", "c", "d", "e"), ["no", *HEADER], ", ")
    .replace("\n", '\n"Li, B", ', 5)
    .replace(", F,", ', "F",'),
    "footnote": text() + "\nSource: personnel office\n",
    "total": text([*ROWS, ["Total", "", "2.765", "1360200.5", "", ""]]),
    "total under the group": text([*ROWS, ["", "Grand total", "2.765", "1360200.5", "2", ""]]),
    "total on top": text([["Total", "", "2.765", "1360200.5", "", ""], *ROWS]),
    "unlabelled total": text([*ROWS, ["", "", "2.765", "1360200.5", "", ""]]),
    "subtotals": text(
        [*ROWS[:2], ["Subtotal", "", "1.15"], *ROWS[2:], ["Subtotal", "", "1.615"], ["Total", "", "2.765"]]
    ),
    "yes and no": text(changed("hired", "TRUE", " No", "1.0", "false", "0")),
    "percent": text(changed("score", "75%", "40 %", "91.5%", "20%", "50%")),
    "decimal comma": text(changed("score", "0,75", "0,4", "0,915", "0,2", "0,5"), separator=";"),
    "dollars": text(changed("income", "$45,200.50", "$1,250,000", "$38,000", "($300)", "$27,000")),
    "euros": text(changed("income", "45.200,5 €", "1.250.000 €", "38.000 €", "\u2212300 €", "27\u00a0000 €")),
    "day first": text(changed("day", "31/01/2025", "01/02/2025", "13/02/2025", "02/03/2025", "20/03/2025")),
    "month names": text(
        changed("day", "31 Jan 2025", "1 Feb 2025", "13 Feb 2025", "2 Mar 2025", "20 Mar 2025")
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_result(saved, name):
    assert result(saved(SAME[name], "variant.csv")) == result(saved(text()))


REFUSED = {
    "thousands or decimals": (text(changed("income", "1,234", "2,500", "3", "4", "5")), "decimal="),
    "points in a semicolon file": (
        text(changed("income", "45.200", "2.500", "3.100", "4.000", "5.000"), separator=";").replace(
            ";0.", ";0,"
        ),
        "decimal=",
    ),
    "day or month": (text(changed("day", *["01/02/2025"] * 5)), "date_format="),
    "two currencies": (text(changed("income", "$1", "€2", "3", "4", "5")), "currencies"),
    "some percent": (text(changed("score", "75%", "40", "9%", "2%", "5%")), "percentages throughout"),
    "a word": (
        text(changed("score", "0.1", "about 3", "1", "1", "1")),
        r'"about 3" in 1 row \(first at row 2\)',
    ),
    "an unquoted comma": (text().replace("009", "009,x"), "Row 3 .* more cells"),
    "a total that is not": (text([*ROWS, ["Total", "F", "0.1", "1", "no", "2025-01-01"]]), "does not add up"),
    "no rows": (text([]), "empty"),
    "nothing": ("", "empty"),
    "no such column": (text().replace("sex", "sexe"), 'Did you mean "sexe"'),
    "cp1252": (text().replace("F", "Fé").encode("cp1252"), "encoding="),
    "utf-16 with no mark": (text().encode("utf-16-le"), "encoding="),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_message_that_names_the_cause(saved, name):
    content, message = REFUSED[name]
    with pytest.raises(wf.InputError, match=message):
        result(saved(content))


def test_flags_settle_what_is_ambiguous(saved):
    path = saved('a,day\n"1,234",01/02/2025\n')
    totals = [
        wf.select(path, benefit="a", baseline=1, capacity=1, decimal=mark).summary.total_benefit
        for mark in ".,"
    ]
    assert totals == [1234, 1.234]
    rule = {"group": "a", "decision": "day = '2025-02-01'"}
    assert [
        wf.audit(path, **rule, date_format=form).groups["selected"][0] for form in ("%d/%m/%Y", "%m/%d/%Y")
    ] == [1, 0]
    assert result(saved(text().encode("utf-16"), "wide.csv"), encoding="utf-16") == result(saved(text()))


def test_a_person_whose_answer_is_total_stays(saved):
    path = saved("disability,hired\nTotal,1\nPartial,0\nTotal,0\nPartial,1\nTotal,1\n")
    assert wf.audit(path, group="disability", decision="hired").groups["people"].to_list() == [2, 3]


def test_every_format(saved, tmp_path, monkeypatch):
    clean = result(saved(text()))
    frame = pl.read_csv(text().encode(), try_parse_dates=True)
    frame.write_parquet(tmp_path / "[one].parquet")
    frame.with_columns(part=pl.int_range(5) // 2).write_parquet(tmp_path / "many", partition_by="part")
    (tmp_path / "many" / "_SUCCESS").touch()
    frame.write_ndjson(tmp_path / "people.jsonl")
    saved(gzip.compress(text(separator="\t").encode()), "people.TSV.gz")
    for name in ("[one].parquet", "many", "people.jsonl", "people.TSV.gz"):
        assert result(tmp_path / name) == clean
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text().encode())))
    assert wf.audit("-", group="sex", decision="hired").people == 5


def test_a_workbook(saved, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are notes"])
    sheet = book.create_sheet("Data")
    sheet["C2"] = "Hiring"
    sheet.append([None, *HEADER])
    for id, sex, score, income, hired, day in ROWS:
        cells = [id, sex, float(score), income if id == "011" else float(income), hired == "yes"]
        sheet.append([None, *cells, datetime.date.fromisoformat(day)])
    sheet.append([None, "Total", None, 2.765])
    book.save(path := tmp_path / "book.xlsx")
    assert result(path) == result(saved(text()))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(wf.InputError, match="`sheet`"):
        result(path)
    assert result(path, sheet="data") == result(saved(text()))


@pytest.mark.parametrize("name", ["x.parquet", "x.xlsx", "x.csv.gz", "x.jsonl"])
def test_a_damaged_file_is_refused(saved, name):
    with pytest.raises(wf.InputError, match="Cannot read"):
        result(saved("not what it says", name))


@pytest.mark.parametrize(
    "totals",
    [
        "Total,F,200,40\nTotal,M,300,110\n",
        "Total,F,200,40\nTotal,M,300,110\nTotal,Total,500,150\n",
        "All,All,500,150\n",
    ],
)
def test_margins_of_a_table_of_counts_are_not_people(saved, totals):
    path = saved("dept,sex,n,h\nA,F,100,20\nA,M,200,80\nB,F,100,20\nB,M,100,30\n" + totals)
    assert wf.audit(path, group="sex", count="n", selected="h").people == 500


def test_a_workbooks_cells_come_through(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["g", "a", "mixed", "took", "at", "none"])
    for row in ([1, 10, 1.2e-10], ["NA", 20, "pending"], [2, 30, 1.23456789012]):
        book.active.append([*row, datetime.timedelta(hours=30), datetime.time(9, 30)])
    book.save(tmp_path / "in.xlsx")
    wf.select(tmp_path / "in.xlsx", benefit="a", baseline=1, capacity=1, output=tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert written[:, :3].rows() == [
        ("1", "10", "1.2e-10"),
        ("NA", "20", "pending"),
        ("2", "30", "1.23456789012"),
    ]
    assert written["at"][0].startswith("09:30")
