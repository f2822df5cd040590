"""The paper's figures as charts that can be read without it."""

from typing import Any

import altair as alt
import polars as pl

from welfair._paper.figures import Cases, Figure, ParityAlphas, Rates
from welfair._paper.model.sections import where
from welfair._parity.metrics import PARITIES
from welfair._present.charts import style

GROUPS = ["nonprotected", "protected"]
SCENARIOS = {
    1: "Scenario 1: the protected gain less",
    2: "Scenario 2: some protected gain most",
    3: "Scenario 3: some protected can be harmed",
}
CASES = {
    "a": "the nonprotected come first",
    "b": "the protected come first",
    "c": "the groups share the places",
}
MEANINGS = {
    "selection_rate": "share of the group selected",
    "true_positive_rate": "share of the qualified who are selected",
    "precision": "share of the selected who are qualified",
}
ALPHA = "Alpha is the weight on the worst off: 0 maximises total utility, and 1 is proportional fairness."
PANEL: dict[str, Any] = {"width": 270, "height": 250}
RING: dict[str, Any] = {"size": 130, "color": style.INK, "strokeWidth": 2, "opacity": 1}


def chart(number: int, figure: Figure, baselines: tuple[float, float]) -> Any:
    match figure:
        case Cases():
            drawn, title, key = _cases(figure)
        case Rates():
            drawn, title, key = _rates(figure)
        case ParityAlphas():
            drawn, title, key = _parity_alphas(figure)
    calibrated = "Utility if rejected (calibrated): {:g} for the nonprotected, {:g} for the protected."
    heading = alt.Title(
        f"Figure {number}. {title}", subtitle=[*key, ALPHA, calibrated.format(*baselines)], offset=16
    )
    return style.styled(drawn.properties(title=heading))


def _cases(figure: Cases) -> tuple[Any, str, list[str]]:
    panels = []
    for (case, alpha), data in figure.data.group_by("case", "alpha", maintain_order=True):
        x = alt.X(
            "nonprotected_rate:Q", title="Nonprotected selection rate", axis=alt.Axis(format="%", tickCount=4)
        )
        y = alt.Y("differential:Q", title="Welfare added by the last person selected")
        curves = alt.Chart(data).mark_line().encode(x, y, **style.lines("group", GROUPS))
        fair = data.filter("fair")
        rule = alt.Chart(fair).mark_rule(color=style.MUTED).encode(x)
        rings = alt.Chart(fair).mark_point(**RING).encode(x, y)
        subtitle = f"At alpha {alpha:g}, the fair nonprotected rate is {fair['nonprotected_rate'][0]:.1%}"
        title = alt.Title(f"Case ({case}): {CASES[case]}", subtitle=subtitle, fontSize=13, frame="group")
        panels.append(alt.layer(rule, curves, rings).properties(title=title, **PANEL))
    key = [
        f"Scenario {figure.scenario}, selecting {figure.capacity:.0%} of everyone. "
        "Each place that the nonprotected take is one that the protected lose.",
        "Places go to the group whose curve is higher, until the curves cross or the places run out. "
        "Rings mark that fair selection.",
    ]
    return alt.hconcat(*panels).resolve_scale(y="shared"), "The three cases of the fair selection", key


def _rates(figure: Rates) -> tuple[Any, str, list[str]]:
    parity = PARITIES[figure.parity]
    (metric,) = parity.metrics
    name = metric.name
    axis = alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1])
    # Headroom keeps a rate of 100% and its ring clear of the frame.
    y = alt.Y(
        f"{name}:Q",
        title=[metric.title.capitalize(), f"({MEANINGS[name]})"],
        scale=alt.Scale(domain=[0, 1.04], nice=False),
        axis=axis,
    )
    key = [f"Rings mark {parity.title}, where the two groups' rates are equal."]
    if name != "selection_rate":
        key[0] += " Qualified: {:.0%} of the nonprotected, {:.0%} of the protected.".format(*figure.qualified)
    x, panels = alt.X("alpha:Q", title="Alpha"), []
    for (number,), data in figure.data.group_by("scenario", maintain_order=True):
        found, ends = figure.found[number], data.filter(figure.parity)
        rules = alt.Chart(ends).mark_rule(color=style.MUTED).encode(x)
        rings = alt.Chart(ends).mark_point(**RING).encode(x, y)
        curves = alt.Chart(data).mark_line().encode(x, y, **style.lines("group", GROUPS))
        subtitle = f"{parity.title.capitalize()} {where(found.ranges)}"
        if found.reason:
            key.append(f"In scenario {number}, {found.reason}.")
        title = alt.Title(SCENARIOS[number], subtitle=subtitle, fontSize=13, frame="group")
        panels.append(alt.layer(rules, curves, rings).properties(title=title, **PANEL))
    heading = f"{metric.title.capitalize()} in the fair selection of {figure.capacity:.0%} of everyone"
    return alt.hconcat(*panels).resolve_scale(y="shared"), heading, key


def _parity_alphas(figure: ParityAlphas) -> tuple[Any, str, list[str]]:
    data = figure.data.drop_nulls().with_columns(pl.col("scenario").replace_strict(SCENARIOS))
    x = alt.X(
        "capacity:Q", title="Capacity (share of everyone selected)", axis=alt.Axis(format="%", tickCount=10)
    )
    y = alt.Y(
        "alpha:Q",
        title="Alpha with equal selection rates",
        scale=alt.Scale(domain=[0, 4]),
        axis=alt.Axis(tickCount=4),
    )
    curves = (
        alt.Chart(data).mark_line(clip=True).encode(x, y, **style.lines("scenario", [*SCENARIOS.values()]))
    )

    def note(capacity: float, alpha: float, *text: str, **place: Any) -> Any:
        spot = pl.DataFrame({"capacity": [capacity], "alpha": [alpha]})
        return alt.Chart(spot).mark_text(text=list(text), **place).encode(x, y)

    _, capacity, alpha = data.sort("capacity").row(-1)
    rings = pl.DataFrame([(capacity, alpha), figure.crossing], ["capacity", "alpha"], orient="row")
    layers = [
        alt.Chart(pl.DataFrame({"capacity": [figure.limit]})).mark_rule(color=style.MUTED).encode(x),
        alt.Chart(pl.DataFrame({"alpha": [1.0]})).mark_rule(color=style.MUTED).encode(y),
        curves,
        alt.Chart(rings).mark_point(**RING).encode(x, y),
        note(
            *figure.crossing,
            f"Scenarios 1 and 3 cross at {figure.crossing[0]:.0%}",
            align="left",
            dx=4,
            dy=16,
        ),
        note(0, 1, "Proportional fairness", align="left", dx=6, dy=-9),
        note(
            figure.limit,
            3.7,
            f"Above {figure.limit:.1%}, parity in scenario 3",
            "would harm people",
            align="left",
            dx=6,
        ),
        note(capacity, alpha, f"Scenarios 1 and 2 meet at {alpha:.3f}", align="right", dy=-18),
    ]
    key = [
        "Scenario 3's line rises off the chart, without bound. "
        "Elsewhere, no line means that no alpha gives parity."
    ]
    return (
        alt.layer(*layers).properties(width=720, height=340),
        "The alpha at which the fair selection has demographic parity",
        key,
    )
