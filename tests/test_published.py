"""Published figures, reproduced through the command line from the publishers' own files."""

import csv

import numpy as np
import pytest
from pytest import approx

RULES = ["--decision", "decile_score <= 4", "--qualified", "two_year_recid=0"]
UTILITIES = ["--benefit", "(11 - decile_score) / 10", "--baseline", "1 + 3 / (1 + priors_count)"]
RATES = ["selection_rate", "true_positive_rate", "false_positive_rate", "precision"]

# From ProPublica's COMPAS data: people, selected, and the rates above.
COMPAS = {
    "African-American": (3696, 1522, 0.41180, 0.55153, 0.27985, 0.65046),
    "Caucasian": (2454, 1600, 0.65200, 0.76546, 0.47723, 0.71188),
    "Other": (377, 298, 0.79045, 0.85246, 0.67669, 0.69799),
}
# With made-up utilities, in 400-digit arithmetic: nobody, actual, optimal; achieved and two fair rates.
WELFARE = {
    0: (2.477110, 2.951576, 2.951576, 1.00000, 0.41180, 0.65200),
    1: (2.254427, 2.652383, 2.692830, 0.90774, 0.49028, 0.59806),
    2: (2.057851, 2.365647, 2.516475, 0.67113, 0.55170, 0.54596),
    5: (1.694864, 1.809695, 2.130282, 0.26373, 0.60040, 0.50045),
}


def by_name(table, key="groups"):
    return {"/".join(group["group"]): group for group in table[key]}


@pytest.mark.parametrize("alpha", WELFARE)
def test_compas(cli, data, alpha):
    found = cli(
        "audit", data / "compas.csv", "--group", "race", *RULES, *UTILITIES, "--alpha", alpha, "--json"
    ).json
    groups, welfare = by_name(found["tables"][0]), found["welfare"]
    for name, expected in COMPAS.items():
        row = groups[name]
        assert (row["people"], row["selected"], *(row[rate]["value"] for rate in RATES)) == approx(
            expected, abs=5e-6
        )
    assert [welfare[key] for key in ("nobody", "actual", "optimal")] == approx(WELFARE[alpha][:3], abs=5e-7)
    fair = [groups[name]["fair_rate"] for name in list(COMPAS)[:2]]
    assert [welfare["achieved"], *fair] == approx(WELFARE[alpha][3:], abs=5e-6)
    # ProPublica's false positive rates, for which the positive outcome is being flagged.
    assert [groups[name]["false_negative_rate"]["value"] for name in list(COMPAS)[:2]] == approx(
        [0.4485, 0.2345], abs=5e-5
    )
    assert alpha != 1 or welfare["lottery_achieved"] == approx(0.74, abs=0.005)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_row_order_changes_nothing(cli, data, saved, form):
    header, *rows = (data / "compas.csv").read_text().splitlines()
    np.random.default_rng(0).shuffle(rows)
    files = [data / "compas.csv", saved("\n".join([header, *rows]), "compas.csv")]
    first, second = (
        cli("audit", file, "--group", "race", *RULES, *UTILITIES, "--alpha", 2, *form) for file in files
    )
    assert first == second
    assert form or all(
        figure in first.out for figure in ("2.057851", "2.365647", "2.516475", "67.1%", "55.2%")
    )
    assert form or max(map(len, first.out.splitlines())) <= 80


def test_compas_by_sex_and_race_shows_a_gap(cli, data):
    tables = cli("audit", data / "compas.csv", "--group", "sex", "--group", "race", *RULES, "--json").json[
        "tables"
    ]
    assert [table["by"] for table in tables] == [["sex"], ["race"], ["sex", "race"]]
    assert [parity["verdict"] for parity in tables[2]["parity"].values()] == ["gap"] * 4


def test_berkeley(cli, data):
    """Bickel, Hammel and O'Connell's graduate admissions of 1973."""
    flags = [
        "--group",
        "Gender",
        "--decision",
        "Admit=Admitted",
        "--count",
        "Freq",
        "--within",
        "Dept",
        "--json",
    ]
    (table,) = cli("audit", data / "berkeley.csv", *flags).json["tables"]
    assert [(row["selected"], row["people"]) for row in table["groups"]] == [(557, 1835), (1198, 2691)]
    within = table["within"]
    (women,) = within["pairs"]
    assert (within["statistic"], within["p_value"], women["reference_odds_ratio"]) == approx(
        (1.4269, 0.2323, 0.9047), abs=5e-5
    )
    assert (women["leads_in"], women["strata"], women["pooling"]) == (4, 6, "reverses")


@pytest.mark.parametrize(
    ("position", "counts", "p"),
    [
        ("Lieutenant", [(6, 19), (3, 15), (25, 43)], [0.097, 0.016]),
        ("Captain", [(3, 8), (3, 8), (16, 25)], [0.238, 0.238]),
    ],
)
def test_ricci(cli, data, position, counts, p):
    """The New Haven firefighters' examinations."""
    flags = ["--group", "Race", "--decision", "Combine >= 70", "--where", f"Position={position}", "--json"]
    groups = cli("audit", data / "ricci.csv", *flags).json["tables"][0]["groups"]
    assert [(row["selected"], row["people"]) for row in groups] == counts
    assert [row["below_four_fifths"] for row in groups] == [True, True, False]
    assert [row["against_reference"]["selection_rate"]["p_value"] for row in groups[:2]] == approx(
        p, abs=5e-4
    )


def test_local_law_144s_worked_examples(cli, data):
    tables = {"sex": ["sex"], "race": ["race_ethnicity"], "intersectional": ["sex", "race_ethnicity"]}
    checked = 0
    for file, selected in (("ll144-selection.csv", "selected"), ("ll144-scoring.csv", "above_median")):
        for name, by in tables.items():
            flags = [*(f"--group={column}" for column in by), "--count", "applicants", "--selected", selected]
            found = cli("audit", data / file, *flags, "--where", f"table={name}", "--ll144", "--json").json
            categories = by_name(found["ll144"][-1], "categories")
            for row in csv.DictReader((data / file).read_text().splitlines()):
                if row["table"] == name:
                    published = row["published_impact_ratio"]
                    ratio = categories["/".join(row[column] for column in by)]["impact_ratio"]
                    assert f"{ratio:.{len(published) - 2}f}" == published
                    checked += 1
    assert checked == 46


def test_a_zero_baseline_in_real_data_is_refused_with_remedies(cli, data):
    ran = cli("select", data / "nsw.csv", "--benefit", "1794", "--baseline", "re75", "--capacity", "185")
    assert ran.status == 2
    assert all(part in ran.err for part in ("289 people", "row 1", "re75 + 1000", "kolm-pollak"))
