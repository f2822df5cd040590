"""The Kalai-Smorodinsky bargain between groups: leximin of each group's share of the most it could gain.

A group's ideal is its gain with all the places to itself. Each group takes its people in order of benefit,
and the next place always goes to the group with the lowest share so far. So there is one level such that
people are selected if their group's share before them is under it.
"""

from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._base.errors import InputError
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.upgrades import choose_by_lifts
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import cut
from welfair._welfare.unique_rows import are_whole, counts, merge, starts


@dataclass(frozen=True)
class KalaiSmorodinsky(Welfare):
    name = "kalai-smorodinsky"
    uses_groups = True
    measure = "the smallest share that a group gets of the most it could gain"

    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        ideal = _ideal(people, places)

        def lift(lifts: People, number: float) -> Floats:
            # Where a lift is being spared a place, groups start from everyone being selected.
            sparing = (people.benefit[lifts.benefit > 0] < 0).any()
            start = people.sum_by_group(people.benefit * sparing, len(ideal))
            # Any loss is an infinite share of an ideal of nothing, so such groups are spared first.
            first = (lifts.benefit > 0) & (ideal[_group(lifts)] == 0)
            if lifts.sum(first) > number * (1 + 1e-13):
                raise InputError(
                    f"{self.name} measures each group against the most it could gain, but filling these "
                    "places harms a group in which nobody gains. Give fewer places, or leave some empty."
                )
            lifted: Floats = first.astype(float)
            rivals = (lifts.benefit > 0) & ~first
            if (number := number - lifts.sum(first)) > 0:
                lifted[rivals] = _level(lifts[rivals], number, start, ideal)
            return lifted

        return choose_by_lifts(people, places, lift, fill=fill)

    def value(self, people: People, chance: Floats) -> float:
        """Ideals are for as many places as `chance` gives out. Groups that cannot gain have no share."""
        ideal = _ideal(people, people.sum(chance))
        gain = people.sum_by_group(chance * people.benefit, len(ideal))
        return float((gain[ideal > 0] / ideal[ideal > 0]).min()) if ideal.any() else 0.0


def _group(people: People) -> Ints:
    if people.group is None:
        raise InputError("kalai-smorodinsky is a bargain between groups. Name their column with --group.")
    return people.group


def _ideal(people: People, places: float) -> Floats:
    """The most that each group could gain from at most so many places."""
    group = _group(people)
    if group.min() == group.max():
        raise InputError("kalai-smorodinsky needs two groups or more, and everyone here is in the same one.")
    queue, _ = _queue(people)
    taken = np.clip(places - _before(counts(queue), _group(queue)), 0, counts(queue))
    return np.bincount(_group(queue), taken * np.maximum(queue.benefit, 0)).astype(float)


def _queue(people: People) -> tuple[People, Ints]:
    """Each group's people, in the order in which the group selects them, and where each row went."""
    merged, _, row = merge(people, -people.benefit, people.baseline, _group(people))
    order = np.argsort(_group(merged), kind="stable")
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return merged[order], position[row]


def _before(values: Floats, group: Ints) -> Floats:
    """The sum over the earlier rows of the same group. One sum for all would drown the smaller groups."""
    parts = np.split(values, np.flatnonzero(starts(group))[1:])
    return np.concatenate([np.r_[0, np.cumsum(part[:-1])] for part in parts])


def _level(people: People, lifts: float, start: Floats, ideal: Floats) -> Floats:
    """Each row's chance of a lift when the lowest share is always raised first."""
    queue, row = _queue(people)
    group, weight, whole = _group(queue), counts(queue), are_whole(queue, lifts)
    step = queue.benefit / ideal[group]
    share = (start[group] + _before(weight * queue.benefit, group)) / ideal[group]

    def under(level: float) -> Floats:
        number = np.clip((level - share) / step, 0, weight)
        return np.ceil(number) if whole else number

    low, high = float(share.min()), float((share + weight * step).max())
    while high - low > (rounding := 1e-13 * max(1, abs(low))):
        middle = (low + high) / 2
        low, high = (middle, high) if under(middle).sum() < lifts else (low, middle)
    lifted = under(low - rounding)
    level = under(high + rounding) - lifted
    rows = np.flatnonzero(level)
    # Between groups with the same share, leximin prefers the longer step.
    tied = People(queue.benefit[rows], queue.baseline[rows], level[rows])
    lifted[rows] += level[rows] * cut(tied, np.log(step[rows]), lifts - lifted.sum()).chance
    return (lifted / weight if whole else np.round(lifted / weight, 12))[row]
