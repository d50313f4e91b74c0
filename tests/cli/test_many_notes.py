"""More rejects, late rows and misses in one batch than a piece of output holds notes."""

import pytest

NOTES = 16_384


@pytest.mark.parametrize("bad", [NOTES - 1, NOTES, NOTES + 1, 20_000])
def test_rejects_leave_the_other_rows_as_they_are(tenon, bad):
    rows = "".join(f"{i},{'x' if i % 2 else i}\n" for i in range(2 * bad + 1))
    tenon.write("f.csv", "id,s\n" + rows)
    sql = "SELECT id, s, CAST(s AS INT) FROM f"
    got = tenon.rows("-c", sql, "--stream", "f=f.csv", "--rejects", "r", "--threads", "1")
    assert got == [f"{i},{i},{i}" for i in range(0, 2 * bad + 1, 2)]
    assert len(tenon.json_lines("r")) == bad


@pytest.mark.parametrize("late", [NOTES - 1, NOTES, 17_000])
def test_the_rows_after_late_ones_come_once(tenon, late):
    minutes = [5] + [1] * late + [6, 7, 30]
    tenon.write(
        "o.csv",
        "id,k,t\n" + "".join(f"{i},1,2026-01-01 00:{m:02}\n" for i, m in enumerate(minutes)),
    )
    tenon.write("p.csv", "k,t,v\n1,2026-01-01 00:00,1\n")
    sql = """
    CREATE STREAM o (id BIGINT, k BIGINT, t TIMESTAMP, WATERMARK FOR t AS t) WITH (path = 'o.csv');
    CREATE STREAM p (k BIGINT, t TIMESTAMP, v BIGINT, WATERMARK FOR t AS t) WITH (path = 'p.csv');
    SELECT id FROM o ASOF JOIN p ON o.k = p.k AND o.t >= p.t
    """
    assert tenon.rows("-c", sql) == [str(i) for i in (0, late + 1, late + 2, late + 3)]
