"""Published tables of counts, typed in, so that every clone checks them."""

import polars as pl
import pytest
from pytest import approx

import welfair as wf

# Bickel, Hammel and O'Connell, "Sex Bias in Graduate Admissions: Data from Berkeley", Science, 1975. The six largest
# departments in 1973: men admitted and rejected, then women.
BERKELEY = {
    "A": (512, 313, 89, 19),
    "B": (353, 207, 17, 8),
    "C": (120, 205, 202, 391),
    "D": (138, 279, 131, 244),
    "E": (53, 138, 94, 299),
    "F": (22, 351, 24, 317),
}
# The New Haven firefighters' examinations of Ricci v. DeStefano (2009): Black, Hispanic and White candidates who
# passed, of those who sat; and Fisher's p-value for the first two against the third.
RICCI = {
    "Lieutenant": ([(6, 19), (3, 15), (25, 43)], [0.097, 0.016]),
    "Captain": ([(3, 8), (3, 8), (16, 25)], [0.238, 0.238]),
}
# ProPublica, "Machine Bias" (2016), two-year COMPAS data. Scored low and did not reoffend, or did; then scored
# higher, likewise.
COMPAS = {
    "African-American": (990, 532, 805, 1369),
    "Asian": (21, 3, 2, 6),
    "Caucasian": (1139, 461, 349, 505),
    "Hispanic": (318, 129, 87, 103),
    "Native American": (5, 1, 3, 9),
    "Other": (208, 90, 36, 43),
}
# The worked examples of New York City's rule under Local Law 144 (6 RCNY 5-301), with shorter names: applicants,
# those selected or scoring above the median, and the impact ratio as printed.
CITY_SELECTION = {
    ("Male",): (1390, 667, "1.00"),
    ("Female",): (1181, 555, "0.979"),
    ("Hispanic",): (408, 204, "0.97"),
    ("White",): (797, 412, "1.00"),
    ("Black",): (390, 170, "0.84"),
    ("Pacific",): (119, 52, "0.85"),
    ("Asian",): (616, 302, "0.95"),
    ("Native",): (41, 18, "0.85"),
    ("Two or more",): (213, 96, "0.87"),
    ("Male", "Hispanic"): (205, 90, "0.841"),
    ("Female", "Hispanic"): (190, 82, "0.827"),
    ("Male", "White"): (412, 215, "1.000"),
    ("Male", "Black"): (226, 95, "0.806"),
    ("Male", "Pacific"): (87, 37, "0.815"),
    ("Male", "Asian"): (321, 167, "0.997"),
    ("Male", "Native"): (24, 11, "0.878"),
    ("Male", "Two or more"): (115, 52, "0.866"),
    ("Female", "White"): (385, 197, "0.981"),
    ("Female", "Black"): (164, 75, "0.876"),
    ("Female", "Pacific"): (32, 15, "0.898"),
    ("Female", "Asian"): (295, 135, "0.877"),
    ("Female", "Native"): (17, 7, "0.789"),
    ("Female", "Two or more"): (98, 44, "0.860"),
}
CITY_SCORING = {
    ("Male",): (92, 50, "1.00"),
    ("Female",): (76, 34, "0.82"),
    ("Hispanic",): (28, 18, "1.00"),
    ("White",): (40, 15, "0.58"),
    ("Black",): (32, 16, "0.78"),
    ("Pacific",): (8, 5, "0.97"),
    ("Asian",): (24, 10, "0.65"),
    ("Native",): (16, 10, "0.97"),
    ("Two or more",): (20, 10, "0.78"),
    ("Male", "Hispanic"): (16, 12, "1.00"),
    ("Female", "Hispanic"): (12, 6, "0.67"),
    ("Male", "White"): (20, 7, "0.47"),
    ("Male", "Black"): (20, 10, "0.67"),
    ("Male", "Pacific"): (4, 3, "1.00"),
    ("Male", "Asian"): (12, 7, "0.78"),
    ("Male", "Native"): (8, 5, "0.83"),
    ("Male", "Two or more"): (12, 6, "0.67"),
    ("Female", "White"): (20, 8, "0.53"),
    ("Female", "Black"): (12, 6, "0.67"),
    ("Female", "Pacific"): (4, 2, "0.67"),
    ("Female", "Asian"): (12, 3, "0.33"),
    ("Female", "Native"): (8, 5, "0.83"),
    ("Female", "Two or more"): (8, 4, "0.67"),
}


def test_berkeley():
    kinds = [("Male", 1), ("Male", 0), ("Female", 1), ("Female", 0)]
    rows = [(dept, *kind, n) for dept, counts in BERKELEY.items() for kind, n in zip(kinds, counts)]
    table = pl.DataFrame(rows, ["dept", "sex", "admitted", "n"], orient="row")
    (found,) = wf.audit(table, group="sex", decision="admitted", count="n", within="dept").tables
    (women,) = found.within.pairs
    assert [(row.selected, row.people) for row in found.groups] == [(557, 1835), (1198, 2691)]
    assert (found.within.statistic, found.within.p_value, women.reference_odds_ratio) == approx(
        (1.4269, 0.2323, 0.9047), abs=5e-5
    )
    assert (women.leads_in, women.strata, women.pooling) == (4, 6, "reverses")


@pytest.mark.parametrize("position", RICCI)
def test_ricci(position):
    counts, p_values = RICCI[position]
    table = pl.DataFrame(counts, ["passed", "sat"], orient="row").with_columns(
        race=pl.Series(["B", "H", "W"])
    )
    groups = wf.audit(table, group="race", count="sat", selected="passed").groups
    assert groups["below_four_fifths"].to_list() == [True, True, False]
    assert groups["p_value"][:2].to_list() == approx(p_values, abs=5e-4)


def test_compas_by_race():
    kinds = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [(race, *kind, n) for race, counts in COMPAS.items() for kind, n in zip(kinds, counts)]
    table = pl.DataFrame(rows, ["race", "low", "desisted", "n"], orient="row")
    audit = wf.audit(table, group="race", decision="low", qualified="desisted", count="n")
    black, white = (audit.tables[0].row((race,)) for race in ("African-American", "Caucasian"))
    assert (audit.people, black.people, white.people, audit.tables[0].reference) == (
        7214,
        3696,
        2454,
        ("Other",),
    )
    # ProPublica's positive outcome is being flagged, so its false positive and false negative rates are swapped here.
    assert (black.false_negative_rate.value, white.false_negative_rate.value) == approx(
        (0.4485, 0.2345), abs=5e-5
    )
    assert (black.false_positive_rate.value, white.false_positive_rate.value) == approx(
        (0.2799, 0.4772), abs=6e-5
    )
    assert (black.precision.value, white.precision.value) == approx((0.65046, 0.71188), abs=5e-6)


@pytest.mark.parametrize("example", [CITY_SELECTION, CITY_SCORING], ids=["selection", "scoring"])
def test_the_citys_examples(example):
    sex = {name: row for name, row in example.items() if name in (("Male",), ("Female",))}
    both = {name: row for name, row in example.items() if len(name) == 2}
    race = {name: row for name, row in example.items() if name not in sex | both}
    assert (len(sex), len(race), len(both)) == (2, 7, 14)
    for published, by in ((sex, ["sex"]), (race, ["race"]), (both, ["sex", "race"])):
        table = pl.DataFrame(
            [(*name, n, x) for name, (n, x, _) in published.items()], [*by, "n", "x"], orient="row"
        )
        found = wf.audit(table, group=by, count="n", selected="x", ll144=True).ll144[-1]
        ratios = {row.group: row.impact_ratio for row in found.categories}
        for name, (_, _, printed) in published.items():
            assert f"{ratios[name]:.{len(printed) - 2}f}" == printed
