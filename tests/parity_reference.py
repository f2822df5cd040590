"""The cost of a parity from its definition, sharing no code with the library.

The unknowns are the chances of each group's kinds of people, which may only fall along its ranking.
"""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

RATES = {
    "demographic_parity": [(True, False, None)],
    "equal_opportunity": [(True,)],
    "equalized_odds": [(True,), (False,)],
}


def people(seed, n, groups=2, *, tied=False, harmed=False, gaps=False, unit=1):
    """With `gaps`, some labels and groups are missing and the last person is a group alone."""
    random = np.random.default_rng(seed)
    code = random.permutation(n) % groups
    benefit = random.integers(1 - 3 * harmed, 5, n) if tied else random.uniform(0.1 - 2 * harmed, 4, n)
    baseline = (random.choice([5, 9], n) if tied else random.uniform(5, 30, n)) + code
    label = (random.random(n) < 0.35 + 0.1 * benefit - 0.03 * code).tolist()
    group = ["ABCDEFGH"[each] for each in code]
    if gaps:
        label = [None if random.random() < 0.1 else each for each in label]
        group = [None if random.random() < 0.1 else each for each in group[:-1]] + ["Z"]
    return {
        "group": group,
        "benefit": np.round(benefit * unit, 0 if unit > 1 else 4).astype(float),
        "baseline": np.round(baseline * unit, 0 if unit > 1 else 4).astype(float),
        "label": label,
        "chosen": random.permutation(n) < random.integers(n // 4, 3 * n // 4),
    }


def utility(value, alpha):
    """Exact, unless alpha makes it irrational."""
    if alpha == 1:
        return Fraction(np.log(value))
    return Fraction(Fraction(value) ** (1 - alpha) / (1 - alpha))


class Problem:
    def __init__(self, data, alpha, places, *, fill=True, min_group=3):
        self.data, self.alpha, self.places, self.fill = data, alpha, int(places), fill
        rows = list(zip(data["group"], data["benefit"].tolist(), data["baseline"].tolist()))
        self.before = [utility(b, alpha) for _, _, b in rows]
        self.gain = [utility(b + a, alpha) - before for (_, a, b), before in zip(rows, self.before)]
        names = sorted(set(data["group"]) - {None})
        large = [name for name in names if data["group"].count(name) >= min_group]
        self.bound = large if len(large) > 1 else names

        kinds = {}
        for row, (group, a, b) in enumerate(rows):
            leximin = (b, -a) if a > 0 else (-a - b, b) if a < 0 else ()
            kinds.setdefault((group or "", -float(f"{float(self.gain[row]):.11e}"), leximin), []).append(row)
        self.kinds = [kinds[key] for key in sorted(kinds)]
        self.groups = [data["group"][kind[0]] for kind in self.kinds]
        self.worth = [sum(self.gain[row] for row in kind) for kind in self.kinds]
        self.sizes = np.array([len(kind) for kind in self.kinds])
        self.top = [int(fill or worth > 0) for worth in self.worth]
        self.pairs = [k for k, (one, other) in enumerate(pairwise(self.groups)) if one == other]
        self.labels = {
            label: np.array([sum(data["label"][row] is label for row in kind) for kind in self.kinds])
            for label in (True, False, None)
        }

    def count(self, group, labels):
        return sum(self.labels[label] for label in labels) * [each == group for each in self.groups]

    def welfare(self, chance):
        """The equally distributed equivalent of each row's chance."""
        total = sum(Fraction(x) * gain for x, gain in zip(chance, self.gain)) + sum(self.before)
        mean = float(total / len(self.gain))
        return np.exp(mean) if self.alpha == 1 else (mean * (1 - self.alpha)) ** (1 / (1 - self.alpha))

    def rates(self, parity, chance):
        """One list for each rate of the parity, over the bound groups that have it."""
        x = np.array([chance[kind[0]] for kind in self.kinds])
        if parity == "predictive_parity":
            return [[hits @ x / (picks @ x) for hits, picks in self._labelled()]]
        counts = [[self.count(group, labels) for group in self.bound] for labels in RATES[parity]]
        return [[each @ x / each.sum() for each in rate if each.any()] for rate in counts]

    def best(self, parity, tolerance=0, *, exact=False):
        """The best welfare with a parity that is linear, or None."""
        limits = []
        for labels in RATES[parity]:
            counts = [each for group in self.bound if (each := self.count(group, labels)).any()]
            if len(counts) < 2:
                return None
            shares = [each.astype(object) * Fraction(1, int(each.sum())) for each in counts]
            limits += [(one - other, tolerance) for one in shares for other in shares if one is not other]
        return self._solve(limits, exact)

    def at_precision(self, common, tolerance=0):
        limits = []
        for hits, picks in self._labelled():
            limits += [(common * picks - hits, 0), (hits - (common + tolerance) * picks, 0), (-picks, -1)]
        return self._solve(limits, False) if len(limits) > 3 else None

    def precisions(self, tolerance=0, points=21):
        """An even grid, and the precision at every cut-off, as far as every group can reach."""
        curves = [
            np.cumsum(hits)[picks > 0] / np.cumsum(picks)[picks > 0] for hits, picks in self._labelled()
        ]
        low, high = max(map(min, curves)) - tolerance, min(map(max, curves))
        corners = np.concatenate(curves) if len(self.kinds) < 100 else np.zeros(0)
        found = np.unique(np.r_[np.linspace(low, high, points), corners, corners - tolerance])
        return found[(found >= low) & (found <= high)]

    def _labelled(self):
        pairs = [(self.count(group, [True]), self.count(group, [True, False])) for group in self.bound]
        return [(hits, picks) for hits, picks in pairs if picks.any()]

    def _solve(self, limits, exact):
        """Each limit says that a row times the chances is at most a number."""
        limits = [*limits, (self.sizes, self.places), *[(-self.sizes, -self.places)] * self.fill]
        rows, most = [row for row, _ in limits], [value for _, value in limits] + [0] * len(self.pairs)
        n = len(self.kinds)
        falling = (sparse.eye_array(n, k=1) - sparse.eye_array(n)).tocsr()[self.pairs]
        if exact:
            x = simplex(self.worth, [*rows, *falling.toarray(), *np.eye(n)], most + self.top)
        else:
            worth = np.array(self.worth, float)
            x = linprog(
                -worth / np.abs(worth).mean(),
                sparse.vstack([np.array(rows, float), falling]),
                most,
                bounds=[(0, top) for top in self.top],
                options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
            ).x
        if x is None:
            return None
        chance = {row: share for kind, share in zip(self.kinds, x) for row in kind}
        return self.welfare([chance[row] for row in sorted(chance)])


def simplex(worth, rows, most):
    """Maximise in exact fractions, by the least-index criss-cross method, which needs no feasible start."""
    n, m = len(worth), len(rows)
    table = [[*row, *np.eye(m)[at], most[at]] for at, row in enumerate(rows)]
    table = [[Fraction(x.item() if isinstance(x, np.generic) else x) for x in row] for row in table]
    table.append([-x for x in worth] + [0] * (m + 1))
    basis = list(range(n, n + m))
    while True:
        wrong = [basis[i] for i in range(m) if table[i][-1] < 0]
        wrong += [j for j in range(n + m) if table[m][j] < 0]
        if not wrong:
            return [table[basis.index(j)][-1] if j in basis else 0 for j in range(n)]
        if (j := min(wrong)) in basis:
            i = basis.index(j)
            if (j := next((j for j in range(n + m) if table[i][j] < 0), None)) is None:
                return None
        else:
            i = min((i for i in range(m) if table[i][j] > 0), key=basis.__getitem__)
        pivot = [x / table[i][j] for x in table[i]]
        table = [[x - row[j] * y if y else x for x, y in zip(row, pivot)] if row[j] else row for row in table]
        table[i], basis[i] = pivot, j
