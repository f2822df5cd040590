"""The arithmetic that an engine does for each person, in SQL that Spark and DuckDB read alike.

Each step is a column of its own. As one expression, or through Narwhals' guarded logarithm, Spark takes long to
plan it and generates a method that is too long for Java to compile.
"""

import math

import narwhals as nw
import numpy as np

from welfair._base.arrays import Floats
from welfair._base.tolerances import HUGE, TINY
from welfair._engines.remote import dialect
from welfair._table.source import Frame
from welfair._welfare.alpha.grid import Axis
from welfair._welfare.functions.additive import AlphaFair

FLAT = 0.01  # this near alpha 1, powers of the utilities lose digits unless 1 is taken from them
_LEXIMIN = HUGE  # stands for an infinite alpha


def finite(function: AlphaFair) -> float:
    return min(function.parameter, _LEXIMIN)


def error(score: float) -> float:
    """More than the engine's score can be wrong by, so no bin may be narrower."""
    return 1e-12 + 2e-14 * abs(score)


def axis(scores: Floats) -> Axis:
    """Over a sample's scores."""
    return Axis.fit(np.r_[scores[np.isfinite(scores)], 0.0], 0)


def with_score(frame: Frame) -> Frame:
    """`Additive.log_differential` from `benefit`, `baseline` and `alpha`.

    DuckDB lacks log1p and expm1, so they are computed in Kahan's way, in which the rounding errors cancel.
    """
    return dialect.with_sql(
        frame,
        amount=f"greatest(abs(benefit), {TINY})",
        low="baseline + least(benefit, 0)",
        ratio=f"greatest(amount / greatest(low, 1e-100), {TINY})",
        grown="1 + ratio",
        span="case when grown = 1 then ratio else ln(grown) * (ratio / (grown - 1)) end",
        rise="case when alpha = 0 then 0 else (1 - alpha) * span end",
        raised="exp(greatest(rise, -40))",
        curve="case when raised = 1 then 1 when abs(rise) > 1 then (raised - 1) / rise "
        "else (raised - 1) / ln(raised) end",
        score=f"case when alpha = 0 then ln(amount) when alpha = {_LEXIMIN} then -low "
        "else ln(span * curve) + (1 - alpha) * ln(greatest(low, 1e-100)) end",
    )


def with_position(frame: Frame, bins: int) -> Frame:
    """`position` rises with the differential: by bins about `centre` and `spread`, with the benefit's sign.

    People with no benefit are at 0, and everyone else at least twice `bins` from there.
    """
    place = Axis(nw.col("centre"), nw.col("spread"), bins).position(nw.col("score"))  # type: ignore[arg-type]
    frame = with_score(frame).with_columns(place=place)
    return dialect.with_sql(
        frame, position=f"cast(sign(benefit) as bigint) * cast(floor(place) + {2 * bins} as bigint)"
    )


def with_utilities(frame: Frame, unit: float) -> Frame:
    """`rejected` and `chosen`: U of the baseline and of the outcome at 1 - alpha = `power`, in some unit."""
    for name, utility in {"rejected": "baseline", "chosen": "baseline + benefit"}.items():
        log, raised = f"{name}_log", f"{name}_raised"
        steps = {
            log: f"ln(greatest({utility}, {TINY})) - {math.log(unit):.17e}",
            raised: f"exp(greatest(least(power * {log}, 700), -700))",
            name: f"case when power = 1 then {utility} when abs(power) >= {FLAT:e} then {raised} "
            f"when {raised} = 1 then {log} else {log} * ({raised} - 1) / ln({raised}) end",
        }
        frame = dialect.with_sql(frame, **steps)
    return frame
