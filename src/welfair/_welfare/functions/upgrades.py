"""Any selection as a choice of whom to upgrade from the lower of their two utilities to the higher.

No welfare function selects someone who is harmed while someone who is helped waits. So either the places run out
among the helped, and an upgrade is a place, or they run out among the harmed, and an upgrade is being spared one.
An algorithm then needs to know only about gains.
"""

from collections.abc import Callable

import numpy as np

from welfair._base.arrays import Floats
from welfair._welfare.functions.additive import Leximin, side_of_cut
from welfair._welfare.people import People


def choose_by_upgrades(
    people: People, places: float, upgrade: Callable[[People, float], Floats], *, fill: bool
) -> Floats:
    """Each row's chance of a place, given `upgrade`, which shares out a number of upgrades.

    `upgrade` gets the same rows, with the size of the upgrade as the benefit: 0 for those whose lot is settled.
    """
    chance = Leximin().choose(people, places, fill=fill)
    side = side_of_cut(
        people.count(people.benefit > 0), people.count(people.benefit == 0), people.sum(chance)
    )
    rivals = np.sign(people.benefit) == side
    if side == 0 or (chance[rivals] == 1).all() or not chance.any():
        return chance
    low, high = np.minimum(people.baseline, people.outcome), np.maximum(people.baseline, people.outcome)
    gains = People(np.abs(people.benefit) * rivals, np.where(rivals, low, high), people.weight, people.block)
    if side > 0:
        return np.where(rivals, upgrade(gains, places), chance)
    return np.where(rivals, 1 - upgrade(gains, people.total - places), chance)
