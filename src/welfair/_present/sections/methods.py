"""The words that only the report has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from welfair import __version__
from welfair._api.demo import Demo
from welfair._base.errors import persons
from welfair._parity.intervals import LEVEL
from welfair._parity.metrics import PARITIES, RATES
from welfair._present.elements import Block, Bullets, Code, Document, Heading, Paragraph, Table
from welfair._present.formats import count, group_name, name, p_value, percent, points, ratio, series
from welfair._present.sections import parity as tables
from welfair._present.sections.audit import command as command_line
from welfair._present.sentences import parity as findings
from welfair._present.sentences import welfare as welfare_words

if TYPE_CHECKING:
    from welfair._parity.gaps import Parity
    from welfair._results.audit import Audit, AuditTable
    from welfair._verbs.audit.withhold import Published

_QUESTIONS = {
    "demographic_parity": "Is every group selected as often?",
    "equal_opportunity": "Do qualified people have the same chance?",
    "equalized_odds": "Do the qualified have the same chance, and the unqualified too?",
    "predictive_parity": "Does being selected mean the same in every group?",
}
_LIMITS = (
    "A gap shows that groups fared differently. It does not show why, and no figure here settles whether a "
    "process is just or lawful. The four-fifths line is a rule of thumb from hiring."
)


def _lead(audit: Audit) -> tuple[AuditTable, Parity]:
    """The first table with a gap in selection, or else the first that compares anything."""
    gaps = [(table, findings.quoted(table.parity["demographic_parity"])) for table in audit.tables]
    return min(gaps, key=lambda each: (each[1].verdict != "gap", each[1].verdict == "undefined"))


def headline(audit: Audit) -> str:
    table, gap = _lead(audit)
    by, within = " and ".join(table.by), table.within
    if gap.verdict == "undefined":
        return f"No two groups can be compared by {by}"
    if gap.verdict == "gap":
        low, high = (name(table.by, group or ()) for group in (gap.lowest, gap.highest))
        text = f"The {low} group was selected less often than the {high} group"
        text = text if len(text) <= 110 else f"Selection rates differ by {by}"
    else:
        among = findings.only_large(table, table.parity["demographic_parity"])
        text = f"No gap in selection is shown by {by}{' among the large groups' * among}"
    if not within or within.p_value is None:
        return text
    if gap.verdict != "gap" and within.p_value > LEVEL and within.gaps_in:
        return f"{text} overall, but there are gaps within {within.by}"
    if (gap.verdict == "gap") != (within.p_value <= LEVEL):
        what = "no common gap" if gap.verdict == "gap" else "one"
        return f"{text}, but {what} is shown after allowing for {within.by}"
    if gap.verdict == "gap" and any(pair.pooling == "reverses" for pair in within.pairs):
        return f"{text}, but a gap reverses on allowing for {within.by}"
    return text


def subject(published: Published) -> str:
    audit = published.audit
    size = persons(audit.people) + " in the groups shown" * (not published.totals)
    return f"Audit of {audit._record.origin.name}: {size}"


def tiles(audit: Audit) -> list[tuple[str, str]]:
    """The few figures to take away, each with what it is."""
    table, gap = _lead(audit)
    found = []
    if gap.verdict in ("gap", "no_gap_shown"):
        rates = {row.group: row.selection_rate for row in table.groups}
        for group in filter(None, (gap.lowest, gap.highest)):
            rate = rates[group]
            counts = f"{count(rate.numerator)}\N{NBSP}of\N{NBSP}{count(rate.denominator)}"
            found.append((percent(rate.value), f"selected in {name(table.by, group)}: {counts}"))
        found.append((ratio(gap.ratio), "the lower rate over the higher; four-fifths is 0.80"))
    if audit.welfare and audit.welfare.achieved is not None:
        share = percent(audit.welfare.achieved)
        found.append((share, f"of the possible welfare gain achieved, by {audit.welfare.function}"))
    return found


def meaning(parity: str) -> str:
    *others, rate = PARITIES[parity].rates
    also = " The larger of its gap and the true positive rate's is used." * bool(others)
    return f"{_QUESTIONS[parity]} The {RATES[rate].title} is {findings.MEANINGS[rate]}.{also}"


def judgement(table: AuditTable, key: str) -> str:
    gap = findings.leading(parity := table.parity[key])
    if gap.verdict == "undefined":
        return f"Since {gap.reason}."
    among = " among the large groups" * findings.only_large(table, parity)
    rate = f" in the {RATES[str(gap.rate)].title}" * (len(PARITIES[key].rates) > 1)
    return f"{points(gap.difference)} points apart{rate}{among}, p\N{NBSP}{p_value(gap.p_value)}"


def withheld(published: Published, below: int) -> list[str]:
    if not published.small:
        return []

    def rows(number: int) -> str:
        return f"{number:,} row{'s' * (number != 1)}"

    covering = f" So is {rows(1)}" if published.covering == 1 else f" So are {rows(published.covering)}"
    lines = [
        f"Groups of fewer than {persons(below)} are withheld, in strata too: {rows(published.small)} in all."
        + f"{covering} for larger groups, from which subtraction would give them away."
        * bool(published.covering),
        "Findings, references, ratios, shortfalls and each parity's alpha are among the groups shown, so "
        "they can differ from the full audit's. Any welfare totals and costs, test within strata and "
        "required conditions still cover everyone. Notes that quote values or count people are left out.",
    ]
    if not published.totals:
        welfare = ", and so is the welfare analysis, which rests on them" * bool(published.audit.utilities)
        lines.append(f"The totals would give a small group away, so they are withheld{welfare}.")
    return lines


def welfare_opening(audit: Audit) -> Document:
    if not audit.welfare or not audit.utilities:
        return []
    return [
        Paragraph(
            "Parity counts who was selected. Welfare asks what that did for them. A group's fair rate is how "
            f"often it would be selected if the same {count(audit.welfare.places)} places went where they "
            "add most welfare, which depends on the priority given to the worse off."
        ),
        welfare_words.welfare_table(audit.welfare),
        Paragraph(
            f"Welfare is {audit.welfare.measure}. {welfare_words.assumptions(audit.utilities)}", quiet=True
        ),
    ]


def costs(table: AuditTable) -> Iterator[Block]:
    if len(table.groups) < 2:
        return
    if table.parity_cost or table.parity_alpha:
        yield from (Heading("What each parity would cost"), welfare_words.cost_table(table))
        if notes := list(welfare_words.cost_notes(table)):
            yield Bullets(notes)
    if not table.sensitivity:
        return

    def groups(names: tuple[tuple[str, ...], ...]) -> str:
        return series(map(group_name, names)) or "no large group"

    rows = [["As assumed", groups(table.sensitivity.under_selected), ""]]
    rows += [
        [each.change.capitalize(), f"not tried: {each.reason}", ""]
        if each.under_selected is None
        else [each.change.capitalize(), groups(each.under_selected), "holds" if each.holds else "changes"]
        for each in table.sensitivity.variations
    ]
    yield Heading("How much rests on the utilities")
    yield Table(["Utilities", "Selected below their fair rate", "The finding"], rows, labels=3)
    if factors := welfare_words.factor_table(table):
        yield factors
        yield Paragraph(
            "Multiply one group's baselines by its factor, and that rate becomes its fair rate. The nearer a "
            "factor is to 1, the smaller the error in the baselines that would be enough. "
            + " ".join(welfare_words.factor_notes(table)),
            quiet=True,
        )


def record(audit: Audit, hide_below: int) -> Document:
    """What was assumed and left out, the methods, and how to run it again."""
    assumed = [findings.rules(audit)]
    assumed.append(
        welfare_words.assumptions(audit.utilities) if audit.utilities else welfare_words.WITHOUT_UTILITIES
    )
    origin, digest = audit._record.origin, audit._record.origin.sha256()
    if isinstance(audit, Demo):
        command, lacking = "welfair demo --report report.html", "none: the data is built in"
    else:
        file = origin.name if origin.path else "-" if digest else "FILE"
        flags = {"report": "report.html"} | ({"hide_below": hide_below} if hide_below else {})
        command = command_line({**audit._record.arguments, **flags}, file)
        lacking = (
            "unknown: the file has changed or moved since it was read"
            if origin.path
            else "none: the table was not read from a file. Save it as FILE to run the command"
        )
    facts = [
        ["Input", origin.name],
        ["SHA-256", digest or lacking],
        ["Version", f"welfair {__version__}"],
        ["Seed", str(audit.seed)],
    ]
    return [
        Heading("Assumed and left out"),
        Bullets([*assumed, *audit.notes, _LIMITS]),
        Heading("Methods"),
        Paragraph(tables.METHODS),
        Heading("To run it again"),
        Code(command),
        Table([], facts, labels=2),
    ]
