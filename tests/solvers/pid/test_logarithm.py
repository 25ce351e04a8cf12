import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairbound.solvers.pid.logarithm import take_logs


@given(st.lists(st.floats(1e-299, 1e299) | st.floats(0.5, 2), max_size=40))
def test_logs_equal_those_of_numpy(numbers):
    logs = np.array([*numbers, 0.0, 1.0])
    take_logs(logs)
    np.testing.assert_allclose(logs, [*np.log(numbers), 0, 0], rtol=1e-15)
