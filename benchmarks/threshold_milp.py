"""The textbook mixed-integer programs for the two threshold functions, solved by HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp


def threshold_milp(name, benefit, baseline, threshold, places, *, fill=False, seconds=60.0):
    """Who is selected under "utility-threshold" or "equity-threshold", or None if unsolved in time.

    The variables are the selection x, each person's term v, the floor w and, for the utility threshold, a
    switch d for each person who is more than T above the floor. Utility is u = baseline + benefit x.
    """
    n = len(benefit)
    one, each, gain = np.ones((n, 1)), sparse.eye_array(n), sparse.diags_array(benefit)
    utility = np.r_[baseline, baseline + benefit]
    big = max(np.ptp(utility) - threshold, 0)
    # Each entry is the coefficients of x, v, w and d, and the upper limit of their sum.
    rows = {
        "utility-threshold": [
            ([gain, -each, None, None], threshold - baseline),  # u - T <= v
            ([-gain, each, None, threshold * each], baseline),  # v <= u - T d
            ([None, -each, one, None], np.zeros(n)),  # w <= v
            ([None, each, -one, -big * each], np.zeros(n)),  # v <= w + (M - T) d
        ],
        "equity-threshold": [
            ([-gain, each, None], baseline - threshold),  # v <= u - T
            ([None, each, -one], np.zeros(n)),  # v <= w
            ([-gain, None, one], baseline),  # w <= u
        ],
    }[name]
    matrix = sparse.block_array([blocks for blocks, _ in rows])
    kind = np.repeat(list("xvwd"), [n, n, 1, n])[: matrix.shape[1]]
    binary = np.isin(kind, ["x", "d"])
    result = milp(
        -1.0 * (kind == "v"),
        integrality=binary,
        bounds=Bounds(np.where(binary, 0, -np.inf), np.where(binary, 1, np.inf)),
        constraints=[
            LinearConstraint(matrix, ub=np.concatenate([limit for _, limit in rows])),
            LinearConstraint(1.0 * (kind == "x"), places if fill else 0, places),
        ],
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    return result.x[:n] > 0.5 if result.status == 0 else None
