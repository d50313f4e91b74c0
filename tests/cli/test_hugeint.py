"""HUGEINT, the type of a sum of integers, in each kind of file."""

import pytest

DECLARE = "CREATE TABLE t (h HUGEINT); FROM t"
MOST = 2**127 - 1
MOST_IN_ARROW = 10**38 - 1


def write_numbers(tenon, numbers):
    tenon.write("t.csv", "h\n" + "".join(f"{number}\n" for number in numbers))


@pytest.mark.parametrize(
    ("extension", "most"),
    [("csv", MOST), ("ndjson", MOST), ("parquet", MOST_IN_ARROW), ("arrow", MOST_IN_ARROW)],
)
def test_what_is_written_is_read_back(tenon, extension, most):
    numbers = [most, -most, 2**64, -1]
    write_numbers(tenon, numbers)
    tenon.ok("run", "-c", DECLARE, "--table", "t=t.csv", "-o", f"copy.{extension}")
    rows = tenon.rows("-c", DECLARE, "--table", f"t=copy.{extension}")
    assert rows == [str(number) for number in numbers]


@pytest.mark.parametrize("number", [MOST_IN_ARROW + 1, -MOST_IN_ARROW - 1])
@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_a_39th_digit_does_not_fit_a_decimal_column(tenon, number, output):
    write_numbers(tenon, [number])
    message = tenon.fails("limit", "run", "-c", DECLARE, "--table", "t=t.csv", "-o", output)
    assert 'column "h"' in message and "38 digits" in message


def test_a_number_past_its_range_is_refused(tenon):
    write_numbers(tenon, [MOST + 1])
    assert "not a valid HUGEINT" in tenon.fails("input", "run", "-c", DECLARE, "--table", "t=t.csv")
