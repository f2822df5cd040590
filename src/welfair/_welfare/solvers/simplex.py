"""One small linear program, given straight to HiGHS. SciPy's wrapper would take three times as long."""

from collections.abc import Sequence

import highspy
import numpy as np

from welfair._base.arrays import Floats

MET = 1e-9  # a violation that is only rounding
_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "primal_feasibility_tolerance": MET,
    "dual_feasibility_tolerance": MET,
}
Run = tuple[int, int, Floats]  # a row of the matrix, a column, and the entries from there on


def minimise(
    cost: Floats, bounds: Floats, runs: Sequence[Run], targets: Floats
) -> tuple[Floats, Floats] | None:
    """The cheapest x within its bounds whose rows equal the targets, and each row's price. None if there is none."""
    rows, firsts, values = zip(*sorted(runs, key=lambda run: run[0]))
    sizes = np.array([len(each) for each in values])
    before = np.cumsum(sizes) - sizes
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(cost), len(targets)
    program.col_cost_, (program.col_lower_, program.col_upper_) = cost, bounds.T
    program.row_lower_ = program.row_upper_ = targets
    matrix = program.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_ = np.r_[before, sizes.sum()][np.searchsorted(rows, np.arange(len(targets) + 1))].tolist()
    matrix.index_ = (np.repeat(firsts - before, sizes) + np.arange(sizes.sum())).tolist()
    matrix.value_ = np.concatenate(values).tolist()
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in _OPTIONS.items():
        solver.setOptionValue(name, value)
    solver.passModel(program)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    solution = solver.getSolution()
    return np.array(solution.col_value), np.array(solution.row_dual)
