from hypothesis import given
from hypothesis import strategies as st

from fairbound.report.blocks import Dot, Plane
from fairbound.report.layout import Axis, Plot


@given(st.lists(st.floats(-1, 1), min_size=1))
def test_an_axis_holds_its_values_on_a_few_ticks(values):
    axis = Axis.over(values)
    assert 2 <= len(axis.ticks) <= 8
    assert all(0 <= axis.at(value) <= 100 for value in values)


def test_a_crowd_of_dots_names_the_first_and_any_that_stand_apart():
    def dot(name, at):
        return Dot(name, at, at, (at, at), (at, at))

    dots = [*(dot(f"column {n}", 0.1) for n in range(12)), dot("apart", 0.9)]
    named = [label.text for label in Plot.of(Plane("", "", "", "", dots=dots)).labels(dots)]
    assert (named[0], named[-1]) == ("column 0", "apart")
    assert len(named) < 8
