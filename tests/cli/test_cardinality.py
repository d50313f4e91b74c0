import pytest


@pytest.mark.parametrize("options", [[], ["--misses", "misses"]])
def test_a_repeated_key_breaks_max_fan_out_before_any_row_meets_it(tenon, options):
    sql = """SET max_fan_out = 1; CREATE TABLE b (k INT); INSERT INTO b VALUES (1), (3), (3);
             SELECT v FROM (VALUES (1, 1)) a(k, v) JOIN b ON a.k = b.k AND v > 0"""
    assert "b.k = 3" in tenon.fails("cardinality", "run", "-c", sql, *options)


@pytest.mark.parametrize("source", ["t", "(VALUES (5)) a(v) JOIN t USING (v)", "(VALUES (5)) a, t"])
def test_a_broken_primary_key_is_found_whatever_the_join(tenon, source):
    sql = "CREATE TABLE t (k INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 5), (1, 6);"
    assert "k = 1" in tenon.fails("cardinality", "run", "-c", f"{sql} SELECT k FROM {source}")


def test_no_row_past_the_limit_is_counted(tenon):
    tenon.write("o.csv", "k\n" + "1\n2\n" * 500)
    sql = "SELECT k FROM 'o.csv' JOIN (VALUES (1)) t(k) USING (k) LIMIT 3"
    assert tenon.rows("-c", sql, "--metrics", "metrics.json") == ["1"] * 3
    metrics = tenon.metrics()
    assert (metrics["rows_in"], metrics["joins"]["t"]["unmatched_probes"]) == (5, 2)


ZONES = """CREATE TABLE c (k INT); INSERT INTO c VALUES (1), (2);
           CREATE TABLE z (k INT, v INT); INSERT INTO z VALUES (1, 10), (2, 20), (2, 21);"""


@pytest.mark.parametrize(
    ("hint", "join"),
    [
        ("DISTINCT ON", "(SELECT DISTINCT ON (k) * FROM z ORDER BY k, v DESC) z USING (k)"),
        (
            "QUALIFY",
            "(FROM z QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) = 1) z USING (k)",
        ),
        ("LATERAL", "LATERAL (FROM z WHERE z.k = c.k ORDER BY v DESC LIMIT 1) z ON true"),
    ],
)
def test_each_hint_of_the_fan_out_error_cures_it(tenon, hint, join):
    select = f"SET max_fan_out = 1; {ZONES} SELECT v FROM c JOIN "
    assert hint in tenon.fails("cardinality", "run", "-c", select + "z USING (k)")
    assert tenon.rows("-c", select + join) == ["10", "21"]


def test_a_scalar_subquery_fails_only_for_a_row_that_meets_two(tenon):
    select = ZONES + "SELECT (SELECT v FROM z WHERE z.k = c.k) FROM c"
    assert "c.k = 2" in tenon.fails("cardinality", "run", "-c", select)
    assert tenon.rows("-c", select + " WHERE k = 1") == ["10"]
    assert "more than one row" in tenon.fails(
        "cardinality", "run", "-c", ZONES + "SELECT (SELECT v FROM z) FROM c"
    )
