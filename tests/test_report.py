"""The HTML report, and what --hide-below keeps out of it."""

import hashlib
import html
import itertools
import re

import numpy as np
import polars as pl
import pytest

import welfair as wf
from welfair._verbs.audit import withhold as withholding

LOANS = {"group": "ethnicity", "decision": "approved", "qualified": "repaid"}
UTILITIES = {"benefit": "amount * p_repay", "baseline": "income"}
BOOK = wf.loan_book(400)


def withhold(audit, below):
    return withholding.withhold(audit, audit._basis, below)


def text(page):
    visible = re.sub(r"<(style|script)>.*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", visible)).split())


def counted(rows, columns=("g",), **arguments):
    """An audit of rows of labels, people and selected."""
    table = pl.DataFrame(rows, [*columns, "n", "x"], orient="row")
    groups = [column for column in columns if column != arguments.get("within")]
    return wf.audit(table, group=groups, count="n", selected="x", **arguments)


def test_it_can_be_checked_and_run_again(tmp_path):
    file = tmp_path / "my loans.csv"
    BOOK.write_csv(file)
    page = wf.audit(file, **LOANS, **UTILITIES, seed=7).to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == page.encode()
    assert wf.audit(file, **LOANS, **UTILITIES, seed=7).to_html() == page
    for fact in (
        hashlib.sha256(file.read_bytes()).hexdigest(),
        "welfair audit 'my loans.csv' --group ethnicity",
        f"welfair {wf.__version__} Seed 7",
    ):
        assert fact in text(page)
    assert tmp_path.name not in page


def test_its_size_does_not_grow_with_the_rows():
    few, many = (wf.audit(wf.loan_book(n), **LOANS, **UTILITIES).to_html() for n in (500, 20_000))
    assert len(many) < 1.1 * len(few)
    assert "a table in memory" in few and "not read from a file" in few


def test_it_refuses_to_replace_the_input_or_to_guess_a_threshold(tmp_path):
    BOOK.write_csv(tmp_path / "loans.csv")
    audit = wf.audit(tmp_path / "loans.csv", **LOANS)
    with pytest.raises(wf.InputError, match="is the input"):
        audit.to_html(tmp_path / "loans.csv")
    for bad in (-1, 2.5, "ten"):
        with pytest.raises(wf.InputError, match="`hide_below`"):
            audit.to_html(hide_below=bad)
    (tmp_path / "loans.csv").unlink()
    assert "changed or moved" in audit.to_html(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"qualified": None}, "With --benefit and --baseline"),
        ({"where": "ethnicity=Minority", **UTILITIES}, "nothing to compare"),
        ({"unknown": ["Minority", "Majority"], **UTILITIES}, "no group to show"),
        ({"decision": "income < 0", **UTILITIES}, "Every group was selected at the same rate"),
        ({"qualified": "CASE WHEN approved THEN repaid END", **UTILITIES}, "errors cannot be seen"),
        ({"benefit": "amount", "baseline": 0, "welfare": "kolm-pollak:0.001"}, "are 0 or less"),
        ({"welfare": "leximin", **UTILITIES}, "By leximin"),
        ({"alpha": "inf", "resamples": 40, **UTILITIES}, "at alpha infinity"),
        ({"weight": "amount / 1000", "within": "sex", **UTILITIES}, "Within each sex"),
        ({"ll144": True, "score": "credit_score"}, "Local Law 144: scoring by ethnicity"),
        ({"require": "demographic_parity.ratio >= 0.99"}, "FAILED"),
    ],
)
def test_it_copes_with_whatever_the_audit_lacks(arguments, expected):
    audit = wf.audit(BOOK, **LOANS | arguments)
    assert expected in text(audit.to_html())
    for below in (0, 150, 1000):
        assert not re.search(r"\b(None|nan|NaN|null)\b", text(audit.to_html(hide_below=below)))


def test_a_long_chart_comes_in_parts_and_says_what_it_leaves_out():
    page = counted([(f"Office {at}", 40 + at, 20) for at in range(65)]).to_html()
    assert page.count("<svg") == 8 and "the 60 largest of 65 groups" in page
    assert '<th scope="row">Office 0</th>' in page


def test_the_headline_does_not_repeat_a_gap_that_pooling_made():
    rows = [("F", "easy", 100, 80), ("M", "easy", 900, 720), ("F", "hard", 900, 90), ("M", "hard", 100, 10)]
    page = counted(rows, ("g", "dept"), within="dept").to_html()
    assert "but no common gap is shown after allowing for dept</h1>" in page


def test_a_notebook_gets_escaped_tables():
    cell = counted([("<i>", 40, 10), ("b", 40, 30)])._repr_html_()
    assert "<table>" in cell and "&lt;i&gt;" in cell and "<i>" not in cell


def test_nothing_on_the_page_depends_on_a_withheld_group():
    def page(*small):
        rows = [("Men", 500, 250), ("Women", 400, 120), small]
        arguments = {"ll144": True, "min_group": 1, "require": "demographic_parity.ratio > 0.9"}
        return counted(rows, **arguments).to_html(hide_below=10)

    assert page("Rare", 7, 7) == page("Other", 3, 0) == page("none", 9, 4)
    shown = text(page("Rare", 7, 7))
    assert "30.0% (120 of 400), 0.60 times" in shown and "900 people in the groups shown" in shown


def test_a_threshold_that_nobody_is_under_withholds_nothing():
    audit = counted([("A", 10, 5), ("B", 40, 10)])
    assert withhold(audit, 10).audit == audit
    assert "withheld" not in text(audit.to_html(hide_below=10))


def test_two_small_groups_do_not_hide_each_other_unless_they_are_enough():
    large = [("A", 100, 50), ("B", 100, 40)]
    assert withhold(counted([*large, ("C", 2, 0), ("D", 3, 0)]), 10).withheld.totals
    assert not withhold(counted([*large, ("C", 6, 1), ("D", 7, 3)]), 10).withheld.totals


def test_welfare_goes_rather_than_a_large_group():
    book = BOOK.with_columns(sex=pl.when(pl.col("id") < "00004").then(pl.lit("Rare")).otherwise("sex"))
    page = wf.audit(book, group="sex", decision="approved", **UTILITIES).to_html(hide_below=5)
    assert "so is the welfare analysis" in page and "Female" in page and "Male" in page
    assert "Rare" not in page and "data-stops" not in page and "400 people" not in page


def test_a_group_known_in_one_column_only_is_not_given_away_by_the_other():
    rows = [(g, h, 50, 20) for g in "AB" for h in "xyz"] + [("C", None, 3, 1)]
    published = withhold(counted(rows, ("g", "h"), ll144=True), 10)
    assert published.withheld.totals and len(published.audit.tables[1].groups) < 3


@pytest.mark.parametrize("seed", range(12))
def test_no_small_count_follows_from_the_published_ones(seed):
    generator = np.random.default_rng(seed)
    cells = list(itertools.product("AB", "wxyz", "123"))
    sizes = np.where(generator.random(24) < 0.1 + seed / 30, generator.integers(1, 4, 24), 50)
    audit = counted([(*cell, int(n), int(n) // 2) for cell, n in zip(cells, sizes)], "ghs", within="s")
    published = withhold(audit, 10)

    def sums(result):
        for table in result.tables:
            yield from (row.group for row in table.groups)
            yield from ((*row.group, part.stratum) for part in table.within.strata for row in part.groups)

    def vector(labels):
        return np.array([set(labels) <= set(cell) for cell in cells], dtype=float)

    known = [
        vector(labels)
        for labels in [
            *sums(published.audit),
            *([] if published.withheld and published.withheld.totals else [()]),
        ]
    ]
    assert min(each @ sizes for each in known) >= 10
    for secret in (vector(labels) for labels in sums(audit) if vector(labels) @ sizes < 10):
        assert np.linalg.matrix_rank([*known, secret]) > np.linalg.matrix_rank(known)


def test_compas_for_publication(data):
    audit = wf.audit(
        data / "compas.csv",
        group=["race", "sex"],
        decision="decile_score <= 4",
        qualified="two_year_recid=0",
        benefit="(11 - decile_score) / 10",
        baseline="1 + 3 / (1 + priors_count)",
        ll144=True,
    )
    page, published = audit.to_html(), audit.to_html(hide_below=30)
    assert len(page.encode()) < 1_500_000 and "33.3% (6 of 18)" in page
    # The totals less the other five groups would give the 18, so the 32 go too.
    assert "Native" not in published and "Asian" not in published
    assert "41.2% (1,522 of 3,696)" in published and "data-stops" in published
