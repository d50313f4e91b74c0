"""`run`, `run_rows` and the command line agree on names, case and types."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import tenon

pytestmark = pytest.mark.filterwarnings("error")

BLOCKLIST = """CREATE TABLE blocked (user_id BIGINT); CREATE STREAM o (user_id BIGINT);
               SELECT user_id FROM o ANTI JOIN blocked USING (user_id)"""
BLOCKED = pa.table({"user_id": [1]})


def passing(columns):
    return tenon.compile(f"CREATE STREAM o ({columns}); SELECT * FROM o")


def test_a_misspelt_table_is_an_error():
    with pytest.raises(tenon.Error, match=r'(?s)"blockd".*"blocked"') as error:
        tenon.compile(BLOCKLIST, tables={"blockd": BLOCKED})
    assert error.value.kind == "usage"


def test_a_table_that_is_not_read_or_not_given_is_warned_of():
    with pytest.warns(tenon.InputWarning, match='never reads the input "spare"'):
        tenon.compile(BLOCKLIST, tables={"BLOCKED": BLOCKED, "spare": BLOCKED})
    with pytest.warns(tenon.InputWarning, match='"blocked" is given no data'):
        tenon.compile(BLOCKLIST)


def test_keys_are_found_in_any_case():
    query = passing("user_id BIGINT, s STRUCT(a BIGINT)")
    assert query.run_rows([{"User_ID": 1, "s": {"A": 2}}]) == [{"user_id": 1, "s": {"a": 2}}]
    with pytest.raises(tenon.Error, match="given twice"):
        query.run_rows([{"User_ID": 1, "USER_ID": 2, "s": None}])


def test_a_key_that_no_row_has_is_warned_of():
    query = passing("user_id BIGINT")
    assert query.run_rows([{}, {"user_id": 1}]) == [{"user_id": None}, {"user_id": 1}]
    with pytest.warns(tenon.InputWarning, match='"user_id"'):
        assert query.run_rows([{"userId": 1}]) == [{"user_id": None}]


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        ("BIGINT", pa.scalar(-(2**31), pa.int32()), -(2**31)),
        ("SMALLINT", pa.scalar(255, pa.uint8()), 255),
        ("DOUBLE", pa.scalar(2**31 - 1, pa.int32()), 2.0**31 - 1),
        ("DOUBLE", pa.scalar(1.5, pa.float32()), 1.5),
        ("DECIMAL(20,2)", pa.scalar(Decimal("-1.5")), Decimal("-1.50")),
        ("DECIMAL(12,2)", pa.scalar(-7, pa.int32()), Decimal("-7.00")),
        ("TIMESTAMP", pa.scalar(date(2026, 1, 31)), datetime(2026, 1, 31)),
    ],
)
def test_a_narrower_column_is_widened(declared, given, expected):
    rows = pa.table({"v": pa.array([given.as_py(), None], given.type)})
    assert passing(f"v {declared}").run(rows)["v"].to_pylist() == [expected, None]


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("INTEGER", pa.int64()),
        ("UBIGINT", pa.int8()),
        ("DOUBLE", pa.int64()),
        ("FLOAT", pa.int32()),
    ],
)
def test_a_column_that_could_lose_something_is_refused(declared, given):
    with pytest.raises(tenon.Error, match='"v"'):
        passing(f"v {declared}").run(pa.table({"v": pa.array([1], given)}))


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        ("TIMESTAMP", "2026-01-31T10:00:00", datetime(2026, 1, 31, 10)),
        ("TIMESTAMP", "2026-01-31 10:00:00+02:00", datetime(2026, 1, 31, 8)),
        ("DATE", "2026-01-31", date(2026, 1, 31)),
        ("DECIMAL(5,2)", "1.5", Decimal("1.50")),
        ("BIGINT", 2.0, 2),
        ("MAP(VARCHAR, DATE)", {"k": "2026-01-31"}, [("k", date(2026, 1, 31))]),
    ],
)
def test_a_value_in_a_dict_is_converted_if_nothing_is_lost(declared, given, expected):
    assert passing(f"v {declared}").run_rows([{"v": given}]) == [{"v": expected}]


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("TIMESTAMP", 1_700_000_000),
        ("DATE", 20_000),
        ("DATE", datetime(2026, 1, 31, 10)),
        ("BIGINT", 1.5),
        ("DOUBLE", True),
        ("VARCHAR[]", "abc"),
        ("MAP(VARCHAR, INT)", {"k": 1.5}),
        ("DECIMAL(5,2)", "1.555"),
    ],
)
def test_a_value_in_a_dict_is_never_read_as_another(declared, given):
    with pytest.raises(tenon.Error, match='column "v"') as error:
        passing(f"v {declared}").run_rows([{"v": given}])
    assert error.value.kind == "input"
