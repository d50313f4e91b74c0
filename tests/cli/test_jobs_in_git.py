"""`--param`, and `tenon check` on a job's own script."""

import pytest

JOB = """CREATE TABLE d WITH (path = 'd.csv');
----
SELECT d.v FROM e JOIN d USING (k) WHERE k >= $least
"""
GIVEN = ("--stream", "e=jobs/d.csv", "--param", "least=2")


@pytest.fixture(autouse=True)
def job(tenon):
    tenon.write("jobs/d.csv", "k,v\n1,a\n2,b\n3,c\n")
    tenon.write("jobs/job.sql", JOB)


def test_a_parameter_takes_the_type_that_it_meets(tenon):
    assert tenon.quiet_rows("jobs/job.sql", *GIVEN) == ["b", "c"]
    sql = """SELECT $N::INT + 1, $n, DATE '2026-01-01' + INTERVAL $n DAY
        FROM range(9) WHERE 7 IN ($n, 8) LIMIT $one"""
    rows = tenon.quiet_rows("-c", sql, "--param", "n=007", "--param", "one=1")
    assert rows == ["8,007,2026-01-08 00:00:00"]


@pytest.mark.parametrize(
    ("column", "value", "cure"),
    [
        ("5", "4.5", "DOUBLE"),
        ("10.00", "9.995", "DOUBLE"),
        ("DATE '2026-03-01'", "2026-03-01 12:00:00", "TIMESTAMP"),
    ],
)
def test_a_parameter_is_not_rounded(tenon, column, value, cure):
    sql = f"SELECT v = $p FROM (VALUES ({column})) t(v)"
    assert f"::{cure}" in tenon.fails("binder", "run", "-c", sql, "--param", f"p={value}")
    assert tenon.rows("-c", sql, "--param", f"p::{cure}={value}") == ["false"]
    assert tenon.rows("-c", sql.replace("$p", f"$p::{cure}"), "--param", f"p={value}") == ["false"]


def test_a_parameter_may_be_spelled_with_more_digits(tenon):
    sql = "SELECT 5 = $a, 0.10 = $b, DATE '2026-03-01' = $c, $d::INTEGER"
    given = ["--param=a=5.0", "--param=b=.1000", "--param=c=2026-03-01 00:00:00", "--param=d=4.5"]
    assert tenon.rows("-c", sql, *given) == ["true,true,true,5"]


@pytest.mark.parametrize(("kind", "error"), [("INT); SELECT (1", "usage"), ("NUMBR", "binder")])
def test_the_type_of_a_parameter_is_only_a_type(tenon, kind, error):
    tenon.fails(error, "run", "-c", "SELECT $p", "--param", f"p::{kind}=1")


@pytest.mark.parametrize("value", ["a' OR 'x' = 'x", "'; FROM 'd.csv' --", "$other", "a=b\\", ""])
def test_a_value_is_never_sql(tenon, value):
    sql = "SELECT $p AS p, '$p' AS quoted, count(*) AS n FROM 'jobs/d.csv' WHERE v = $p -- $q"
    tenon.ok("run", "-c", sql, "--param", f"p={value}", "-o", "out.ndjson")
    assert tenon.json_lines("out.ndjson") == [{"p": value, "quoted": "$p", "n": 0}]


@pytest.mark.parametrize(
    "sql", ["FROM $path", "FROM read_csv($path)", "CREATE TABLE t WITH (path = $path); FROM t"]
)
def test_a_parameter_can_be_a_path(tenon, sql):
    assert len(tenon.quiet_rows("-c", sql, "--param", "path=jobs/d.csv")) == 3


def test_mistakes_are_named(tenon):
    assert "--param least=VALUE" in tenon.fails("usage", "run", "jobs/job.sql")
    assert "NAME=VALUE" in tenon.fails("usage", "run", "jobs/job.sql", "--param", "least")
    assert "twice" in tenon.fails("usage", "run", "jobs/job.sql", *GIVEN, "--param", "LEAST=1")
    assert "UTF-8" in tenon.fails("usage", "run", "-c", "SELECT $p", "--param", b"p=\xff")


def test_a_checkpoint_is_bound_to_its_values(tenon):
    options = ["jobs/job.sql", "--stream", "e=jobs/d.csv", "--checkpoint", "state", "-o", "o.csv"]
    tenon.ok("run", *options, "--param", "least=2")
    tenon.ok("run", *options, "--param", "least=2")
    tenon.fails("checkpoint", "run", *options, "--param", "least=1")


def test_the_plan_of_a_script_is_kept_beside_it(tenon):
    assert tenon.call("check", "jobs/job.sql", *GIVEN).returncode == 1
    tenon.ok("check", "jobs/job.sql", *GIVEN, "--update")
    assert tenon.read("jobs/job.sql") == JOB
    assert "key       e.k = d.k" in tenon.read("jobs/job.sql.plan")

    tenon.append("jobs/d.csv", "4,d\n")
    assert tenon.ok("check", "jobs", *GIVEN).stdout == "1 case, 0 failed\n"

    tenon.write("jobs/job.sql", JOB.replace("USING (k) WHERE k", "ON e.k < d.k WHERE e.k"))
    done = tenon.call("check", "jobs", *GIVEN)
    assert done.returncode == 1 and "\n-  key " in done.stdout


def test_an_error_is_kept_only_when_that_is_asked_for(tenon):
    tenon.ok("check", "jobs/job.sql", *GIVEN, "--update")
    plan = tenon.read("jobs/job.sql.plan")
    tenon.write("jobs/job.sql", JOB.replace("d.v", "d.w"))
    done = tenon.call("check", "jobs/job.sql", *GIVEN, "--update")
    assert done.returncode == 1 and "--allow-errors" in done.stdout
    assert tenon.read("jobs/job.sql.plan") == plan
    tenon.ok("check", "jobs/job.sql", *GIVEN, "--update", "--allow-errors")
    assert tenon.read("jobs/job.sql.plan").startswith("error[binder]")


def test_a_kept_error_holds_no_option(tenon):
    tenon.write("job.sql", "CREATE TABLE t (a INT) WITH (url = 'hunter2'); SELECT b FROM t")
    done = tenon.ok("check", "job.sql", "--update", "--allow-errors")
    assert "hunter2" not in done.stdout + tenon.read("job.sql.plan")


def test_a_file_of_cases_may_be_named_as_a_script_is(tenon):
    tenon.write("cases.sql", "SELECT 1 AS a\n----\nscan      two rows\n")
    tenon.ok("check", "cases.sql", "--update")
    assert "one row" in tenon.read("cases.sql") and "cases.sql.plan" not in tenon.names()


def test_cases_are_not_overwritten_by_the_plan_of_a_script(tenon):
    tenon.write("q.sql", "SELECT 1")
    tenon.write("q.sql.plan", "SELECT 42\n----\n")
    assert "holds cases" in tenon.fails("usage", "check", "q.sql", "--update")
    assert tenon.read("q.sql.plan") == "SELECT 42\n----\n"
