"""The process stays near memory_limit, whatever the shape of the join."""

import pytest
from harness import PATIENCE, is_sanitized

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitizer holds on to freed memory")

MB = 1_000_000
# For the program itself, and for rows on their way through.
BESIDE_THE_LIMIT = 110 * MB
NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(4000))


def run_within(tenon, megabytes, sql, *arguments):
    """Gives the exit code."""
    script = f"SET memory_limit = '{megabytes}MB'; {sql}"
    outputs = ["-o", "/dev/null", "--format", "csv", "--metrics", "metrics.json"]
    process = tenon.start("run", "-c", script, *outputs, *arguments, measured=True)
    code = process.wait(PATIENCE)
    assert int(tenon.read("peak")) < megabytes * MB + BESIDE_THE_LIMIT
    assert code == 0 or b"past the memory_limit" in process.stderr.read()
    return code


@pytest.mark.parametrize(
    "join, flags",
    [
        ("LATEST JOIN s USING (k)", []),
        ("JOIN s USING (k)", []),
        ("JOIN table(s) USING (k)", ["--rejects", "rejects", "--misses", "misses"]),
    ],
)
def test_one_row_that_meets_a_stream_and_millions_of_table_rows(tenon, join, flags):
    tenon.write("o.csv", "k\n1\n")
    tenon.write("s.csv", "k,v\n1,2\n")
    tenon.write("n.csv", NUMBERS)
    inputs = ["--stream", "o=o.csv", "--stream", "s=s.csv", "--table", "n=n.csv"]
    sql = f"SELECT v, a.n, b.n FROM o {join}, n a, n b"
    assert run_within(tenon, 10, sql, *inputs, *flags) == 0
    assert tenon.metrics()["rows_out"] == 4000 * 4000


def test_the_misses_of_one_row_with_millions_of_matches(tenon):
    tenon.write("o.csv", "k\n1\n")
    tenon.write("n.csv", NUMBERS)
    sql = "SELECT 1 FROM 'o.csv' o CROSS JOIN 'n.csv' a JOIN 'n.csv' b ON b.n < 500 + a.n * 0"
    sql += " JOIN 'n.csv' c ON c.n = least(a.n + b.n, -1)"
    assert run_within(tenon, 10, sql, "--misses", "misses") == 0
    assert [miss["join"] for miss in tenon.json_lines("misses")] == ["c"]


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize("value", ["v", "v || k", "repeat(k::VARCHAR, 1000000)"])
def test_a_wide_value_in_many_rows(tenon, value, threads):
    tenon.write("o.csv", "k\n" + "1\n" * 400)
    tenon.write("b.csv", "k,v\n1," + "b" * MB + "\n")
    sql = f"SELECT {value} FROM 'o.csv' JOIN 'b.csv' USING (k)"
    assert run_within(tenon, 10, sql, "--threads", threads) == 0
    assert tenon.metrics()["rows_out"] == 400


@pytest.mark.parametrize("megabytes, code", [(110, 1), (190, 0)])
def test_a_table_with_repeated_keys(tenon, megabytes, code):
    rows = (f"{i * 7919 % 500_009 * 1_000_003},1,2,3,4,{i}\n" for i in range(2_000_000))
    tenon.write("u.csv", "k,a,b,c,d,e\n" + "".join(rows))
    tenon.write("o.csv", "k\n1000003\n")
    assert run_within(tenon, megabytes, "SELECT * FROM 'o.csv' JOIN 'u.csv' USING (k)") == code
