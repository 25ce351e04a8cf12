from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.data.cells.columns import read_column
from fairbound.data.cells.values import Reading


def read(cells, **reading):
    return read_column(pa.array(cells), Reading(**reading))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", " 7 ", "1e3", ".5", "+2"], [1234.5, 7, 1000, 0.5, 2]),
        (["1.234,5", "1.000", "0,25"], [1234.5, 1000, 0.25]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["(5)", "5-", "−5", "-$5", "５ €", "50%"], [-5, -5, -5, -5, 5, 0.5]),
        (["1", "", "NA", "?", "#DIV/0!", "None", None], [1] + [np.nan] * 6),
        ([Decimal("1.5"), None], [1.5, np.nan]),
        ([timedelta(minutes=1)], [60]),
        ([1.0, np.inf, np.nan], [1, np.nan, np.nan]),
    ],
)
def test_numbers_in_their_usual_spellings(cells, numbers):
    values = read(cells)
    assert values.kind == "number"
    np.testing.assert_equal(values.per_row(), numbers)


def test_many_amounts_in_one_measure_are_numbers():
    months = [f"{count} month{'s' * (count > 1)}" for count in range(1, 300)]
    values = read([*months, "1,000.5 Months", "unknown"])
    np.testing.assert_equal(values.per_row(), [*range(1, 300), 1000.5, np.nan])
    assert read_column(pa.array(["7 months", "8"]), values.reading).per_row().tolist() == [7, 8]


@pytest.mark.parametrize(
    ("spelling", "count", "other"),
    [("{} months", 5, []), ("{} kg", 50, ["3 lb"]), ("{}k", 50, ["900"]), ("{:04}A", 50, [])],
)
def test_few_mixed_or_padded_amounts_stay_categories(spelling, count, other):
    assert read([*map(spelling.format, range(count)), *other]).kind == "category"


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_printed_float_reads_back(numbers):
    numbers = [number for number in numbers if not 1e15 <= abs(number) < 1e16]
    numbers += (np.arange(300) / 8).tolist()
    assert read([repr(number) for number in numbers]).per_row().tolist() == numbers


def test_one_late_cell_can_settle_the_decimal_mark():
    thousands = [f"{n}.000" for n in range(1, 400)]
    assert read([*thousands, "1,5"]).numbers.max() == 399_000
    assert read(thousands).numbers.max() == 399
    assert read(thousands, decimal=",").numbers.max() == 399_000


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%d%b%Y"),
        *("%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT%H:%M:%S.%fZ", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_in_their_usual_spellings(spelling):
    moments = [datetime(1999, 12, 1) + timedelta(hours=101 * step) for step in range(40)]
    cells = [moment.strftime(spelling) for moment in moments]
    values = read(cells)
    expected = read([datetime.strptime(cell, spelling) for cell in cells])
    assert values.kind == expected.kind == "date"
    np.testing.assert_allclose(values.per_row(), expected.per_row(), rtol=1e-14)


def test_a_time_zone_is_taken_into_account():
    assert read(["1970-01-02T06:00:00+06:00", "1970-01-01 21:30-0230"]).numbers.tolist() == [1]


def test_ambiguous_dates_are_not_guessed():
    cells = ["01/02/1970", "01/03/1970"]
    assert read(cells).kind == "category"
    assert "day_first" in read(cells).notes[0]
    assert read(cells, day_first=True).numbers.tolist() == [31, 59]
    assert read(cells, day_first=False).numbers.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["02139", "2139"], ("02139", "2139")),
        (["1", "2", "3+"], ("1", "2", "3+")),
        (["None", "a", "A ", "N/A"], ("A", "None", "a")),
        (["TRUE", "true", "False"], ("False", "True")),
        (["e\u0301", "é"], ("é",)),
        ([2**60, 2**60 + 1], (str(2**60), str(2**60 + 1))),
    ],
)
def test_codes_and_words_stay_categories(cells, words):
    assert read(cells).words == words


@pytest.mark.parametrize("cells", [[-999, 1], [-999.0, 1.0], ["-999", "1"]])
def test_the_user_can_add_a_mark_for_missing(cells):
    np.testing.assert_equal(read(cells, missing=frozenset(["-999"])).per_row(), [np.nan, 1])


@pytest.mark.parametrize(
    ("cells", "reading"),
    [
        (np.float32([-99.9, 0.1]), {}),
        (np.float32([-99.9, 0.1]), {"kind": "category"}),
        (["-99.90", "0.10"], {}),
        (["-99,9", "0,1"], {}),
        (["-99.9 kg", *(f"{amount} kg" for amount in range(30))], {}),
    ],
)
def test_a_number_that_marks_missing_matches_in_any_form(cells, reading):
    values = read(cells, missing=frozenset(["-99.9", "1e300"]), **reading)
    assert np.flatnonzero(values.index == values.distinct).tolist() == [0]


def test_single_floats_are_named_and_recoded_as_written():
    cells = np.float32([0.1, 0.2, 123456792])
    assert read(cells).names() == ["0.1", "0.2", "123456792"]
    assert read(cells, recode={"0.1": "low"}).words == ("0.2", "123456792", "low")
