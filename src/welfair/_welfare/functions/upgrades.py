"""Any selection as a choice of whom to lift from the lower of their two utilities to the higher.

No welfare function selects someone who is harmed while someone who is helped waits. So either the places
run out among the helped, and a lift is a place, or they run out among the harmed, and a lift is being
spared one. An algorithm then needs to know only about gains.
"""

from collections.abc import Callable

import numpy as np

from welfair._base.arrays import Floats
from welfair._welfare.functions.additive import Leximin, side_of_cut
from welfair._welfare.people import People


def choose_by_lifts(
    people: People, places: float, lift: Callable[[People, float], Floats], *, fill: bool
) -> Floats:
    """Each row's chance of a place, given `lift`, which shares out a number of lifts.

    `lift` gets the same rows, with the size of the lift as the benefit: 0 for those whose lot is settled.
    """
    chance = Leximin().choose(people, places, fill=fill)
    side = side_of_cut(people.sum(people.benefit > 0), people.sum(people.benefit == 0), people.sum(chance))
    rivals = np.sign(people.benefit) == side
    if side == 0 or (chance[rivals] == 1).all() or not chance.any():
        return chance
    low, high = np.minimum(people.baseline, people.outcome), np.maximum(people.baseline, people.outcome)
    lifts = People(np.abs(people.benefit) * rivals, np.where(rivals, low, high), people.weight, people.group)
    lifted = lift(lifts, places if side > 0 else people.total - places)
    return np.where(rivals, lifted if side > 0 else 1 - lifted, chance)
