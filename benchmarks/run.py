"""Time welfair beside its peers on the same data, check that the answers agree, and print the ratios.

`python benchmarks/run.py [SECTION]...` runs the named sections, or all of them.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import scale
from people import people
from threshold_milp import threshold_milp
from timing import faster, python, timed, under, within

import welfair as wf

HERE = Path(__file__).resolve().parent
PEERS = {
    "Aequitas 1.1": "aequitas==1.1.*",
    "Fairlearn 0.12": "fairlearn==0.12.*",
    "Fairlearn 0.15": "fairlearn==0.15.*",
    "error-parity 0.3": "error-parity==0.3.* pyarrow<20",  # it needs NumPy 1, which later PyArrows do not import with
}
AUDIT = {"group": ["sex", "race"], "decision": "selected", "qualified": "qualified"}
UTILITIES = {"benefit": "benefit", "baseline": "baseline"}
ALPHAS = np.arange(101) / 20


def environment(peer):
    """The peer's own Python, installed on first use."""
    home = HERE.parent / ".bench" / peer.lower().replace(" ", "-")
    if not (home / "ready").exists():
        python("-m", "venv", home)
        subprocess.run(
            [home / "bin/pip", "install", "-q", *PEERS[peer].split(), "pandas", "pyarrow"],
            check=True,
            stdout=sys.stderr,
        )
        (home / "ready").touch()
    return home / "bin/python"


def peer(name, frame, folder):
    frame.write_parquet(folder / "peer.parquet")
    command = [environment(name), HERE / "peer.py", name.split()[0].lower(), folder / "peer.parquet"]
    return json.loads(
        subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
    )


def parity(folder):
    def compare(job, frame, held, names):
        ours, result = timed(lambda: wf.audit(held, **AUDIT), 20, 2)
        rates = dict(result.groups.select("group", "true_positive_rate").rows())
        for name, target in names.items():
            theirs, answer = peer(name, frame, folder)
            assert np.allclose([rates[group] for group in answer], list(answer.values()), rtol=1e-12)
            faster(job, ours, name, theirs, target)

    large = people(10_000_000).drop("p", *UTILITIES)
    compare("Parity audit, 10 million rows", large, large, {"Aequitas 1.1": 10})
    compare("The same, from pandas", large, large.to_pandas(), {"Aequitas 1.1": 4})
    million = large.head(1_000_000)
    compare("The same, 1 million rows", million, million, {"Fairlearn 0.12": 200, "Fairlearn 0.15": 200})
    compare("The same, 10,000 rows", large.head(10_000), large.head(10_000), {"Aequitas 1.1": None})

    large.write_csv(path := folder / "people.csv")
    sums = [
        pl.len(),
        pl.sum("selected", "qualified"),
        (pl.col("selected") * pl.col("qualified")).sum().alias("both"),
    ]
    bare, counts = timed(lambda: pl.scan_csv(path).group_by("sex", "race").agg(sums).collect())
    ours, result = timed(lambda: wf.audit(path, **AUDIT))
    assert sorted(counts["selected"]) == sorted(row.selected for row in result.tables[2].groups)
    within("The same, from a CSV of 10 million rows", ours, "Bare Polars scan and group-by", bare, 1.5)


def textbook(frame, alpha, places):
    a, b = frame["benefit"].to_numpy(), frame["baseline"].to_numpy()
    gain = (
        np.log(a + b) - np.log(b) if alpha == 1 else ((a + b) ** (1 - alpha) - b ** (1 - alpha)) / (1 - alpha)
    )
    return np.argpartition(gain, -places)[-places:]


def every_alpha(frame, places):
    """Only the last selection is kept, so that holding the others does not slow the loop."""
    for alpha in ALPHAS:
        rows = textbook(frame, alpha, places)
    return rows


def welfare(_):
    formula, n, places = "The paper's formula and argpartition", 10_000_000, 4_000_000
    frame = people(n)
    for alpha in (1, 2.3):
        ours, selected = timed(
            lambda alpha=alpha: wf.select(frame, capacity=places, alpha=alpha, **UTILITIES).selected, 9
        )
        theirs, rows = timed(lambda alpha=alpha: textbook(frame, alpha, places), 9)
        assert selected[rows].all()
        faster(f"`select`, 10 million people, alpha {alpha}", ours, formula, theirs, 2)

    for shape, title, target in [
        ("plain", "individual baselines", 20),
        ("by group", "one baseline a group", None),
    ]:
        frame = people(n, shape)
        arguments = {"group": "race", "capacity": places, "alphas": ALPHAS, **UTILITIES}
        ours, swept = timed(lambda frame=frame, arguments=arguments: wf.sweep(frame, **arguments))
        theirs, rows = timed(
            lambda frame=frame: every_alpha(frame, places),
            1,
        )
        counts = dict(frame["race"].gather(rows).value_counts().rows())
        assert all(
            round(row.selection_rate[-1] * row.people) == counts.get(row.group[0], 0) for row in swept.groups
        )
        faster(
            f"`sweep`, 101 alphas, 10 million people, {title}", ours, "That for each alpha", theirs, target
        )
        if shape == "plain":
            whole, _ = timed(
                lambda frame=frame, arguments=arguments: wf.sweep(frame, **arguments).to_dict(), 1
            )
            faster(
                "The same, with each alpha's welfare and the parity search",
                whole,
                "That for each alpha",
                theirs,
                1,
            )

    frame = people(1_000_000)
    ours, _ = timed(lambda: wf.audit(frame, **AUDIT | {"group": "race"}, **UTILITIES).to_dict())
    theirs, _ = timed(lambda: every_alpha(frame, 400_000), 3)
    faster("The whole welfare audit, 1 million people", ours, "That loop alone", theirs, 1)


def beyond_alpha(folder):
    frame = people(1_000_000)
    for name in ("utility-threshold", "equity-threshold"):

        def select(held, name=name):
            return wf.select(held, capacity="25%", welfare=f"{name}:0.5", **UTILITIES)

        under(f"`{name}`, 1 million people", timed(lambda select=select: select(frame), 2)[0], 5)
        solved, size = None, 4000
        while True:
            small = frame.head(size)
            columns = small["benefit"].to_numpy(), small["baseline"].to_numpy()
            seconds, chosen = timed(lambda n=name, c=columns, m=size // 4: threshold_milp(n, *c, 0.5, m), 1)
            if chosen is None:
                break
            solved, size = (small, seconds, chosen), 2 * size
        small, theirs, chosen = solved
        ours, result = timed(lambda select=select, small=small: select(small))
        audit = wf.audit(
            small.with_columns(milp=chosen), group="sex", decision="milp", welfare=f"{name}:0.5", **UTILITIES
        )
        assert np.isclose(audit.welfare.actual, result.summary.welfare.optimal, rtol=1e-6)
        faster(f"The same, {len(small):,} people", ours, "Its textbook MILP in HiGHS", theirs, 100)

    ours, result = timed(lambda: wf.select(frame, cost="100 + 900 * p", budget=1e8, **UTILITIES), 2)
    assert result.summary.budget.gap < 1e-6
    under("A budget, 1 million people", ours, 5, f"proven gap {result.summary.budget.gap:.0e}")

    frame = people(1_000_000, groups=10)
    arguments = {"capacity": "40%", "group": "race", "qualified": "qualified", "parity": "equalized_odds"}
    ours, result = timed(lambda: wf.select(frame, benefit="p", baseline=1, **arguments))
    theirs, answer = peer("error-parity 0.3", frame, folder)
    assert max(result.summary.parity.difference, answer["gap"]) < 1e-4
    faster("`--parity equalized_odds`, 1 million people, ten groups", ours, "error-parity 0.3", theirs, 4)


def commands(folder):
    python("-m", "compileall", "-q", Path(wf.__file__).parent)  # as pip does for the peers, and for users
    population = wf.scenario(1)
    under("One solve of the paper's model", timed(lambda: population.solve("60%", 1), 50)[0], 0.002)
    under(
        "`welfair paper`",
        timed(lambda: python("-m", "welfair", "paper", "--output", folder / "paper"), 1)[0],
        20,
    )
    compas = HERE.parent / os.environ.get("WELFAIR_DATA", "../shared/data") / "compas.csv"
    if not compas.exists():
        print("Skipped COMPAS: WELFAIR_DATA names the folder of compas.csv.", file=sys.stderr)
        return
    audit = [
        "-m",
        "welfair",
        "audit",
        compas,
        "--group",
        "race",
        "--decision",
        "decile_score <= 4",
        "--qualified",
        "two_year_recid=0",
    ]
    importing = [environment("Fairlearn 0.15"), "-c", "import fairlearn.metrics"]
    theirs, _ = timed(lambda: subprocess.run(importing, check=True), 9)
    faster(
        "`welfair audit` on COMPAS, the whole process",
        timed(lambda: python(*audit), 9)[0],
        "`import fairlearn.metrics`",
        theirs,
        2,
    )
    utilities = ["--benefit", "(11 - decile_score) / 10", "--baseline", "1 + 3 / (1 + priors_count)"]
    ours, _ = timed(
        lambda: python(*audit, "--group", "sex", *utilities, "--report", folder / "report.html"), 3
    )
    under(
        "The COMPAS report by race and sex, with welfare",
        ours,
        3,
        f"{(folder / 'report.html').stat().st_size / 1e6:.2f} MB",
    )


SECTIONS = {
    job.__name__: job
    for job in (parity, welfare, beyond_alpha, commands, scale.shapes, scale.streaming, scale.spark)
}

if __name__ == "__main__":
    print("| Job | welfair | Against | Result | Target |\n|---|---|---|---|---|")
    for section in sys.argv[1:] or SECTIONS:
        with TemporaryDirectory() as scratch:
            SECTIONS[section](Path(scratch))
