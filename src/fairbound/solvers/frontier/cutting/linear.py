"""A small linear program that is solved again, from its last basis, each time it grows."""

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.errors import ConvergenceError

# HiGHS's solver and scaling. Each fails on a few programs with very rare pairs, and not the same.
_ATTEMPTS = (("simplex", 2), ("simplex", 0), ("ipm", 2))


class GrowingProgram:
    """Maximise gains·x, with bounds on each variable and on each row of a dense matrix."""

    def __init__(self) -> None:
        import highspy

        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._optimal = highspy.HighsModelStatus.kOptimal
        self._highs.setOptionValue("output_flag", False)
        # Presolve misjudges programs whose weights span many orders of magnitude.
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("primal_feasibility_tolerance", 1e-9)
        self._highs.setOptionValue("dual_feasibility_tolerance", 1e-9)
        self._highs.setOptionValue("small_matrix_value", 1e-12)
        # HiGHS then picks the primal simplex after a new column, and the dual after a new row.
        self._highs.setOptionValue("simplex_strategy", 0)
        self._highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def add_variables(self, gains: Floats, low: float, high: float) -> Indices:
        """Add one variable for each gain, and return their positions."""
        count, first = len(gains), self._highs.getNumCol()
        self._highs.addVars(count, np.full(count, low), np.full(count, high))
        added = np.arange(first, first + count)
        self._highs.changeColsCost(count, added.astype(np.int32), gains)
        return added

    def add_column(self, rows: Indices, entries: Floats) -> None:
        """Add a variable from 0 up, which gains nothing and has these entries in these rows."""
        self._highs.addCol(0.0, 0.0, np.inf, len(rows), rows.astype(np.int32), entries)

    def delete_variables(self, positions: Indices) -> None:
        """Remove these variables. The later ones move up."""
        self._highs.deleteCols(len(positions), positions.astype(np.int32))

    def fix(self, values: Floats) -> None:
        """Hold the first variables at these values."""
        count = len(values)
        self._highs.changeColsBounds(count, np.arange(count, dtype=np.int32), values, values)

    def add_rows(
        self,
        matrix: Floats,
        low: float | Floats,
        high: float | Floats,
        columns: Indices | None = None,
    ) -> Indices:
        """Add rows on the variables at `columns`, by default the first. Return their positions."""
        count, first = len(matrix), self._highs.getNumRow()
        row, place = np.nonzero(matrix)
        starts = np.searchsorted(row, np.arange(count)).astype(np.int32)
        variables = (place if columns is None else columns[place]).astype(np.int32)
        bounds = np.full(count, low), np.full(count, high)
        self._highs.addRows(count, *bounds, len(row), starts, variables, matrix[row, place])
        return np.arange(first, first + count)

    def set_least(self, row: int, low: float) -> None:
        """Let this row take any value from `low` up."""
        self._highs.changeRowBounds(row, low, np.inf)

    def maximise(self) -> tuple[float, Floats, Floats]:
        """The optimum, the variables' values and the rows' prices."""
        for solver, scaling in _ATTEMPTS:
            self._highs.setOptionValue("solver", solver)
            self._highs.setOptionValue("simplex_scale_strategy", scaling)
            self._highs.run()
            if (status := self._highs.getModelStatus()) == self._optimal:
                break
            # Rounding error builds up in a basis that is reused many times.
            self._highs.clearSolver()
        else:
            raise ConvergenceError(f"HiGHS stopped with {self._highs.modelStatusToString(status)}.")
        solution = self._highs.getSolution()
        value = self._highs.getObjectiveValue()
        return value, np.array(solution.col_value), np.array(solution.row_dual)
