"""Which group a sentence names, and which way round."""

import html
import re

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.stats import chi2_contingency, fisher_exact

import welfair as wf

LOANS = {
    "group": "ethnicity",
    "decision": "approved",
    "benefit": "amount * (0.8 * p_repay - 0.3)",
    "baseline": "income",
}


def counted(rows, *columns, **arguments):
    """An audit of rows of labels, people and selected."""
    table = pl.DataFrame(rows, [*(columns or ["g"]), "n", "x"], orient="row")
    groups = [column for column in columns or ["g"] if column not in ("s", "y")]
    return wf.audit(table, group=groups, count="n", selected="x", **arguments)


def words(result):
    return " ".join(str(result).split())


def part(page, pattern):
    return [html.unescape(each).replace("\xa0", " ") for each in re.findall(pattern, page, re.DOTALL)]


def headline(audit):
    return part(audit.to_html(), "<h1>(.*?)</h1>")[0]


@pytest.mark.parametrize(("low", "high"), [("East", "West"), ("West", "East")])
@pytest.mark.parametrize(("few", "many"), [(100, 400), (400, 100)])
def test_the_headline_the_tiles_and_the_first_finding_name_the_lower_group_first(low, high, few, many):
    audit = counted([(low, few, few // 5), (high, many, many // 2), ("Mid", 200, 90)])
    assert headline(audit) == f"The {low} group was selected less often than the {high} group"
    assert part(audit.to_html(), r"<div><dt>(.*?)</dd>")[:3] == [
        f"20.0%</dt><dd>selected in {low}: {few // 5} of {few}",
        f"50.0%</dt><dd>selected in {high}: {many // 2} of {many}",
        "0.40</dt><dd>the lower rate over the higher; four-fifths is 0.80",
    ]
    assert (
        f"The {low} group was selected at 20.0% ({few // 5} of {few}), 0.40 times the rate for {high}, 50.0% "
        f"({many // 2} of {many}). That is below four-fifths. Chance does not explain the differences among groups."
    ) in words(audit)


def test_the_headline_comes_from_the_table_with_a_gap():
    rows = [(g, h, 200, 60 if h == "Old" else 120) for g in ("East", "West") for h in ("Old", "Young")]
    assert headline(counted(rows, "g", "h")) == "The Old group was selected less often than the Young group"


def test_a_gap_that_chance_explains_is_not_asserted():
    audit = counted([("East", 40, 17), ("West", 40, 20)])
    widest = 100 * audit.tables[0].parity["demographic_parity"].difference_interval.high
    assert headline(audit) == "No gap in selection is shown by g"
    assert f"Chance could explain the gap, but a true one of up to {widest:.1f} points is possible" in words(
        audit
    )
    assert "below four-fifths." not in words(audit)


def test_other_groups_below_four_fifths_and_small_ones_are_named():
    rows = [
        ("Top", 500, 400),
        ("Low", 500, 100),
        ("Next", 500, 300),
        ("Fine", 500, 390),
        ("Few", 4, 3),
        ("Shut", 25, 0),
    ]
    said = words(counted(rows))
    assert "Also below four-fifths of the rate for Top: Next (0.75)." in said
    assert (
        "Too small to judge: Few (4 people). Against Top, the data could hide a gap of 50.1 points." in said
    )
    assert "Small, but further from Top than chance explains: Shut at 0.0% (0 of 25)." in said


def labelled(east, west):
    """Each group's selected of 200 qualified and of 200 unqualified."""
    rows = [(g, y, 200, x) for g, counts in (("East", east), ("West", west)) for y, x in zip((1, 0), counts)]
    return counted(rows, "g", "y", qualified="y")


def test_each_parity_quotes_its_own_rate():
    said = words(labelled(east=(150, 20), west=(120, 90)))
    assert (
        "Equal opportunity: of the qualified, 60.0% (120 of 200) were selected in West and 75.0% (150 of 200) in East"
        in said
    )
    assert (
        "Equalized odds: of the unqualified, 10.0% (20 of 200) were selected in East and 45.0% (90 of 200) in West"
        in said
    )
    assert "of the selected, 57.1% (120 of 210) were qualified in West and 88.2% (150 of 170) in East" in said


def test_equalized_odds_doubles_the_smaller_p_value():
    parity = labelled(east=(150, 50), west=(131, 52)).tables[0].parity
    p = chi2_contingency([[150, 50], [131, 69]], correction=False).pvalue
    assert 0.025 < p < 0.05
    assert (parity["equal_opportunity"].p_value, parity["equalized_odds"].p_value) == approx((p, 2 * p))
    assert (parity["equal_opportunity"].verdict, parity["equalized_odds"].verdict) == ("gap", "no_gap_shown")


def test_a_pairs_p_value_is_adjusted_over_all_pairs():
    rows = counted([("A", 100, 60), ("B", 100, 45), ("C", 100, 55), ("D", 100, 50)]).tables[0].groups
    p = fisher_exact([[60, 40], [45, 55]]).pvalue
    test = rows[1].against_reference["selection_rate"]
    assert (test.p_value, test.adjusted_p_value) == approx((p, 6 * p))


@pytest.mark.parametrize(("strata", "named"), [(1, ("first",)), (3, ())])
def test_a_stratums_own_gap_is_corrected_for_the_number_of_strata(strata, named):
    rows = [("East", "first", 200, 150), ("West", "first", 200, 131)]
    rows += [(g, f"other {at}", 200, 100) for at in range(1, strata) for g in ("East", "West")]
    within = counted(rows, "g", "s", within="s").tables[0].within
    assert within.strata[0].parity["demographic_parity"].verdict == "gap"
    assert within.gaps_in == named


def test_gaps_that_cancel_name_whom_each_favours():
    rows = [
        ("East", "day", 200, 150),
        ("West", "day", 200, 50),
        ("East", "night", 200, 50),
        ("West", "night", 200, 150),
    ]
    audit = counted(rows, "g", "s", within="s")
    assert "s day (in favour of East) and s night (in favour of West)" in words(audit)
    assert headline(audit) == "No gap in selection is shown by g overall, but there are gaps within s"


def test_a_reversal_gives_the_odds_of_the_group_over_the_reference():
    rows = [
        ("East", "easy", 100, 90),
        ("West", "easy", 900, 675),
        ("East", "hard", 900, 225),
        ("West", "hard", 100, 10),
    ]
    audit = counted(rows, "g", "s", within="s")
    assert (
        "reverses the gap. Within s, the odds of selection for East are 3.00 times those for West, and higher in 2 of 2"
        in words(audit)
    )
    assert headline(audit).endswith("less often than the West group, but a gap reverses on allowing for s")


@pytest.fixture(scope="module")
def loans():
    return wf.audit(wf.loan_book(2000), **LOANS, alpha=2)


def test_the_welfare_findings_name_who_is_short_and_where_the_loss_lies(loans):
    table, welfare, said = loans.tables[0], loans.welfare, words(loans)
    minority = table.groups[1]
    assert minority.fair_rate > minority.selection_rate.value + 0.1
    assert f"for Minority ({minority.selection_rate.value:.1%} against {minority.fair_rate:.1%})" in said
    assert (
        f"achieve {welfare.achieved:.1%} of" in said
        and f"a lottery would achieve {welfare.lottery_achieved:.0%}" in said
    )
    assert f"{table.loss.within_groups / welfare.lost:.0%} comes from who was chosen within groups" in said
    assert abs(table.loss.within_groups / welfare.lost - 0.5) > 0.05
    # Alpha 2 selects the minority more often than the majority, so equal rates move places to the majority.
    assert minority.fair_rate > table.groups[0].fair_rate
    assert re.search(r"Demographic parity \S+ Majority", said)


def test_decisions_that_no_alpha_explains_lean_towards_the_favoured():
    book = wf.loan_book(2000).with_columns(approved=(pl.col("ethnicity") == "Majority") & pl.col("approved"))
    assert "they lean towards Majority and against Minority" in words(wf.audit(book, **LOANS))


def test_the_slider_says_who_gains_and_who_loses(loans):
    page, (majority, minority) = loans.to_html(), loans.tables[0].groups
    moved = round(minority.fair_rate * minority.people - minority.selected)
    assert moved >= 100
    assert part(page, r'class="n change">(.*?)<') == [f"loses {moved}", f"gains {moved}"]
    assert part(page, r'class="n rate">(.*?)<') == [f"{majority.fair_rate:.1%}", f"{minority.fair_rate:.1%}"]


def test_a_selection_under_a_parity_says_who_is_better_off_for_it():
    people = {
        "g": ["Rich"] * 40 + ["Poor"] * 40,
        "a": np.r_[np.arange(40) + 100, np.arange(40) + 1],
        "b": [1] * 80,
    }
    selection = wf.select(
        people, group="g", benefit="a", baseline="b", capacity=20, parity="demographic_parity"
    )
    assert "Better off for it: Poor. Worse off: Rich." in words(selection)


@pytest.mark.parametrize(("selected", "shown", "below"), [(4000, "0.80", False), (3999, "0.7998", True)])
def test_exactly_four_fifths_is_not_below_it_and_just_under_is_not_shown_as_it(selected, shown, below):
    said = words(counted([("East", 10_000, selected), ("West", 10_000, 5000)]))
    assert f"{shown} times the rate for West" in said
    assert ("That is below four-fifths" in said) == below


def test_the_gap_that_small_groups_could_hide_is_the_widest():
    rows = [("Top", 500, 400), ("Low", 500, 300), ("Few", 4, 3), ("Some", 25, 19)]
    assert "could hide a gap of 50.1 points for Few." in words(counted(rows))


@pytest.mark.parametrize(
    ("east", "said"), [(60, "a gap remains that chance"), (100, "no common gap is shown")]
)
def test_the_strata_say_whether_a_gap_remains(east, said):
    rows = [(g, s, 200, x) for s in ("day", "night") for g, x in (("East", east), ("West", 102))]
    assert f"After allowing for s, {said}" in words(counted(rows, "g", "s", within="s"))


def test_a_pair_within_strata_is_adjusted_over_all_pairs():
    rows = [(g, s, 200, x) for s in ("day", "night") for g, x in (("A", 120), ("B", 102), ("C", 110))]
    pair = counted(rows, "g", "s", within="s").tables[0].within.pairs[0]
    assert 0.001 < pair.p_value < 0.3
    assert pair.adjusted_p_value == approx(3 * pair.p_value)


@pytest.mark.parametrize(("sign", "passed"), [(">", False), (">=", True), ("<", False), ("<=", True)])
def test_a_condition_at_its_bound(sign, passed):
    audit = counted([("East", 100, 40), ("West", 100, 50)], require=f"demographic_parity.ratio {sign} 0.8")
    assert audit.passed == passed


@pytest.mark.parametrize(("few", "excluded", "ratio"), [(20, False, 0.5), (19, True, 1)])
def test_a_category_under_two_percent_leaves_the_ratios_and_one_at_it_stays(few, excluded, ratio):
    rows = [("Few", few, few), ("Many", 980, 490)]
    small, large = counted(rows, ll144=True, exclude_small=True).ll144[0].categories
    assert (small.excluded, large.impact_ratio) == (excluded, ratio)


def test_a_group_is_short_of_places_only_by_more_than_the_tolerance():
    book = wf.loan_book(2000)
    minority = wf.audit(book, **LOANS).tables[0].groups[1]
    short = minority.fair_rate - minority.selection_rate.value
    for tolerance, named in [(short - 0.01, (("Minority",),)), (short + 0.01, ())]:
        assert wf.audit(book, **LOANS, tolerance=tolerance).tables[0].sensitivity.under_selected == named


def test_a_variation_that_cannot_be_computed_overturns_nothing():
    # Doubling the first person's loss would leave them with less than nothing.
    people = {"g": ["East", "West"] * 40, "a": [-0.6] + [9, 1] * 39 + [9], "b": [1] * 80, "d": [1, 0] * 40}
    audit = wf.audit(people, group="g", decision="d", benefit="a", baseline="b")
    assert [each.holds for each in audit.tables[0].sensitivity.variations] == [True, None, True, True]
    assert "That survives benefits halved, baselines raised by 1 and baselines lowered by 0.2." in words(
        audit
    )


def test_a_selection_and_a_sweep_state_their_totals():
    people = {"g": ["East", "West"], "a": [90, 3], "b": [100, 1]}
    arguments = {"benefit": "a", "baseline": "b", "capacity": 1}
    assert "Welfare goes from 10 to 20." in words(wf.select(people, **arguments))
    swept = words(wf.sweep(people, group="g", alphas=[1], **arguments))
    assert re.search(r"Welfare Total benefit Price of fairness \S+ 1 20 3 87 ", swept)
