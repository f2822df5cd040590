"""The Kalai-Smorodinsky bargain between groups: leximin of each group's share of the most it could gain.

A group's ideal is its gain with all the places to itself. Each group takes its people in order of benefit, and the
next place always goes to the group with the lowest share so far. That is water-filling: there is one level such that
people are selected if their group's share before them is under it, and a bisection finds that level.

`Welfare.view` has made each block one group.
"""

from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.tolerances import SUM_ROUNDING
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.upgrades import choose_by_upgrades
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import cut
from welfair._welfare.unique_rows import first_of_run, unique_rows


@dataclass(frozen=True)
class KalaiSmorodinsky(Welfare):
    name = "kalai-smorodinsky"
    uses_groups = True
    measure = "the smallest share that a group gets of the most it could gain"

    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        ideal = _ideal(people, places)

        def upgrade(gains: People, upgrades: float) -> Floats:
            # Where an upgrade is being spared a place, groups start from everyone being selected.
            sparing = (people.benefit[gains.benefit > 0] < 0).any()
            start = people.sum_by_block(people.benefit * sparing, len(ideal))
            # Any loss is an infinite share of an ideal of nothing, so such groups are spared first.
            first = (gains.benefit > 0) & (ideal[gains.blocks] == 0)
            if gains.count(first) > upgrades * (1 + SUM_ROUNDING):
                raise InputError(
                    f"{self.name} measures each group against the most it could gain, but filling these "
                    "places harms a group in which nobody gains. Give fewer places, or leave some empty."
                )
            chance: Floats = first.astype(float)
            rivals = (gains.benefit > 0) & ~first
            left = upgrades - gains.count(first)
            if left > 0:
                chance[rivals] = _fill_to_level(gains[rivals], left, start, ideal)
            return chance

        return choose_by_upgrades(people, places, upgrade, fill=fill)

    def value(self, people: People, chance: Floats) -> float:
        """Ideals are for as many places as `chance` gives out. Groups that cannot gain have no share."""
        ideal = _ideal(people, people.sum(chance))
        gain = people.sum_by_block(chance * people.benefit, len(ideal))
        return float((gain[ideal > 0] / ideal[ideal > 0]).min()) if ideal.any() else 0.0


def _ideal(people: People, places: float) -> Floats:
    """The most that each group could gain from at most so many places."""
    if people.block is None:
        raise InputError(
            f"kalai-smorodinsky is a bargain between groups. Name their column with {arg('group')}."
        )
    if people.block.min() == people.block.max():
        raise InputError("kalai-smorodinsky needs two groups or more, and everyone here is in the same one.")
    ranked, _ = _ranked_by_group(people)
    taken = np.clip(places - _sum_before(ranked.counts, ranked.blocks), 0, ranked.counts)
    return np.bincount(ranked.blocks, taken * np.maximum(ranked.benefit, 0)).astype(float)


def _ranked_by_group(people: People) -> tuple[People, Ints]:
    """Each group's unique rows, in the order in which the group selects them, and where each input row went."""
    unique = unique_rows(people, -people.benefit, people.baseline, people.blocks)
    order = np.argsort(unique.people.blocks, kind="stable")
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return unique.people[order], position[unique.inverse]


def _sum_before(values: Floats, group: Ints) -> Floats:
    """The sum over the earlier rows of the same group. One sum for all would drown the smaller groups."""
    parts = np.split(values, np.flatnonzero(first_of_run(group))[1:])
    return np.concatenate([np.r_[0, np.cumsum(part[:-1])] for part in parts])


def _fill_to_level(people: People, upgrades: float, start: Floats, ideal: Floats) -> Floats:
    """Each row's chance of an upgrade when the lowest share is always raised first."""
    ranked, position = _ranked_by_group(people)
    group, counts, whole = ranked.blocks, ranked.counts, ranked.are_whole(upgrades)
    step = ranked.benefit / ideal[group]
    share = (start[group] + _sum_before(counts * ranked.benefit, group)) / ideal[group]

    def under(level: float) -> Floats:
        """How many of each row's people come before their group's share reaches the level."""
        number = np.clip((level - share) / step, 0, counts)
        return np.ceil(number) if whole else number

    def rounding(level: float) -> float:
        return SUM_ROUNDING * max(1, abs(level))

    low, high = float(share.min()), float((share + counts * step).max())
    while high - low > rounding(low):
        middle = (low + high) / 2
        low, high = (middle, high) if under(middle).sum() < upgrades else (low, middle)
    upgraded = under(low - rounding(low))
    at_level = under(high + rounding(low)) - upgraded
    rows = np.flatnonzero(at_level)
    # Between groups with the same share, leximin prefers the longer step.
    tied = People(ranked.benefit[rows], ranked.baseline[rows], at_level[rows])
    upgraded[rows] += at_level[rows] * cut(tied, np.log(step[rows]), upgrades - upgraded.sum()).chance
    chance = upgraded / counts if whole else np.round(upgraded / counts, 12)
    return np.asarray(chance[position])
