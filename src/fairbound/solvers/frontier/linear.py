"""A small linear program that is solved again, from its last basis, each time it grows."""

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.errors import ConvergenceError


class GrowingProgram:
    """Maximise gains·x, with bounds on each variable and on each row of a dense matrix."""

    def __init__(self) -> None:
        import highspy

        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._optimal = highspy.HighsModelStatus.kOptimal
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("primal_feasibility_tolerance", 1e-9)
        self._highs.setOptionValue("dual_feasibility_tolerance", 1e-9)
        self._highs.setOptionValue("small_matrix_value", 1e-12)
        self._highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def add_variables(self, gains: Floats, low: float, high: float) -> Indices:
        """Add one variable for each gain, and return their positions."""
        count, first = len(gains), self._highs.getNumCol()
        self._highs.addVars(count, np.full(count, low), np.full(count, high))
        self.set_gains(gains, first)
        return np.arange(first, first + count)

    def set_gains(self, gains: Floats, first: int = 0) -> None:
        """Replace the gains of the variables from `first` on."""
        columns = np.arange(first, first + len(gains), dtype=np.int32)
        self._highs.changeColsCost(len(gains), columns, gains)

    def add_rows(
        self,
        matrix: Floats,
        low: float | Floats,
        high: float | Floats,
        columns: Indices | None = None,
    ) -> None:
        """Add rows on the variables at `columns`, which are the first ones by default."""
        count = len(matrix)
        row, place = np.nonzero(matrix)
        starts = np.searchsorted(row, np.arange(count)).astype(np.int32)
        variables = (place if columns is None else columns[place]).astype(np.int32)
        bounds = np.full(count, low), np.full(count, high)
        self._highs.addRows(count, *bounds, len(row), starts, variables, matrix[row, place])

    def delete_rows(self, rows: Indices) -> None:
        """Remove these rows. The later ones move up."""
        self._highs.deleteRows(len(rows), rows.astype(np.int32))

    def maximise(self) -> tuple[float, Floats, Floats]:
        """The optimum, the variables' values and the rows' prices."""
        self._highs.run()
        if self._highs.getModelStatus() != self._optimal:
            # Rounding error builds up in a basis that is reused many times.
            self._highs.clearSolver()
            self._highs.run()
        if (status := self._highs.getModelStatus()) != self._optimal:
            raise ConvergenceError(f"HiGHS stopped with {self._highs.modelStatusToString(status)}.")
        solution = self._highs.getSolution()
        value = self._highs.getObjectiveValue()
        return value, np.array(solution.col_value), np.array(solution.row_dual)
