"""A small linear program, built a block of columns at a time and solved by HiGHS's simplex method."""

from collections.abc import Sequence
from typing import NamedTuple

import highspy
import numpy as np

from welfair._base.arrays import Floats

FEASIBLE = 1e-9  # a violation that is only rounding
_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "primal_feasibility_tolerance": FEASIBLE,
    "dual_feasibility_tolerance": FEASIBLE,
}


class Optimum(NamedTuple):
    x: Floats
    duals: Floats  # what raising each row's target would add to the cost


class LinearProgram:
    """Minimise cost . x, where each x is within its bounds and each row equals its target."""

    def __init__(self, targets: Floats) -> None:
        self._targets = targets
        self._bounds: list[tuple[float, float]] = []
        self._columns: list[list[int]] = [[] for _ in targets]  # of each row's entries
        self._entries: list[list[float]] = [[] for _ in targets]

    @property
    def width(self) -> int:
        return len(self._bounds)

    def add_columns(self, number: int, low: float, high: float) -> range:
        self._bounds += [(low, high)] * number
        return range(self.width - number, self.width)

    def add_entries(self, row: int, columns: range, entries: Sequence[float] | Floats) -> None:
        self._columns[row] += columns
        self._entries[row] += np.asarray(entries, float).tolist()

    def minimise(self, cost: Floats) -> Optimum | None:
        """None if no x meets the rows."""
        program = highspy.HighsLp()
        program.num_col_, program.num_row_ = self.width, len(self._targets)
        program.col_cost_ = cost
        program.col_lower_, program.col_upper_ = np.array(self._bounds, float).T
        program.row_lower_ = program.row_upper_ = self._targets
        matrix = program.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = np.cumsum([0, *map(len, self._columns)]).tolist()
        matrix.index_ = [column for row in self._columns for column in row]
        matrix.value_ = [entry for row in self._entries for entry in row]
        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in _OPTIONS.items():
            solver.setOptionValue(name, value)
        solver.passModel(program)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = solver.getSolution()
        return Optimum(np.array(solution.col_value), np.array(solution.row_dual))
