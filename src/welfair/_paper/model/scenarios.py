"""The paper's three populations (section 4), with its qualification rates (section 6)."""

from welfair._base.errors import InputError
from welfair._paper.model.group import Group
from welfair._paper.model.population import Population

# The paper omits its baselines. Each of these (nonprotected, protected) pairs is calibrated to give its one
# number: demographic parity at alpha 0.833, in scenario 1 at 60% capacity.
CALIBRATED = ((1.202, 0.6), (1.978, 1.0), (3.913, 2.0))
BENEFITS = {
    1: ((0.5, 1.5), (0.2, 1.0)),
    2: ((0.5, 0.8), (0.2, 1.0)),
    3: ((0.5, 1.0), (-0.5, 1.0)),
}


def scenario(number: int, baselines: tuple[float, float] = CALIBRATED[0]) -> Population:
    """The paper's scenario 1, 2 or 3. `baselines` are the nonprotected and the protected group's.

    The protected gain less in 1, include those who gain most in 2, and can be harmed in 3. The default
    baselines are calibrated, not published.

    >>> scenario(3).groups["protected"].benefit
    (-0.5, 1.0)
    """
    if number not in tuple(BENEFITS):
        raise InputError(f"There is no scenario {number!r}. Choose 1, 2 or 3.")
    if not (isinstance(baselines, tuple | list) and len(baselines) == 2):
        raise InputError(f"baselines is {baselines!r}. Give two numbers: nonprotected, then protected.")
    benefits = BENEFITS[number]
    # A third are protected, since the paper's 65% and 50% qualified make 60% of everyone.
    return Population(
        {
            "nonprotected": Group(share=2 / 3, baseline=baselines[0], benefit=benefits[0], qualified=0.65),
            "protected": Group(share=1 / 3, baseline=baselines[1], benefit=benefits[1], qualified=0.5),
        }
    )
