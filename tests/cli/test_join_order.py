"""Where the order of rows cannot be seen, the largest table drives."""

import json

import pytest

PLANNED_ROWS = 16384
JOINS = "FROM regions JOIN shops USING (region) JOIN sales USING (shop)"
TOTAL = f"SELECT count(*), sum(amount) {JOINS}"
TABLES = ["--table", "regions=regions.csv", "--table", "shops=shops.csv"]
TABLES += ["--table", "sales=sales.parquet"]


def write_tables(tenon, sales=PLANNED_ROWS):
    """The sales are Parquet, whose count of rows is exact. Gives the row of TOTAL."""
    tenon.write("regions.csv", "region\n0\n1\n")
    tenon.write("shops.csv", "shop,region\n" + "".join(f"{n},{n % 3}\n" for n in range(30)))
    tenon.write("sales.csv", "shop,amount\n" + "".join(f"{n % 30},{n}\n" for n in range(sales)))
    tenon.ok("run", "-c", "FROM 'sales.csv'", "-o", "sales.parquet")
    amounts = [n for n in range(sales) if n % 3 < 2]
    return f"{len(amounts)},{sum(amounts)}"


def driver_of(tenon, sql):
    plan = json.loads(tenon.ok("explain", "-c", sql, *TABLES, "--format", "json").stdout)
    first = plan["stages"][0] if plan.get("stages") else plan
    return first["pipeline"]["relation"]


@pytest.mark.parametrize(
    ("sales", "driver"), [(PLANNED_ROWS - 1, "regions"), (PLANNED_ROWS, "sales")]
)
def test_both_sides_of_planned_rows(tenon, sales, driver):
    total = write_tables(tenon, sales)
    assert driver_of(tenon, TOTAL) == driver
    assert tenon.rows("-c", TOTAL, *TABLES) == [total]


def test_the_plan_of_a_reordered_join(tenon):
    write_tables(tenon)
    plan = tenon.ok("explain", "-c", TOTAL, *TABLES).stdout.splitlines()
    assert plan[0] == "stage     groups  -- its scan drives the query, chosen from the data"
    steps = [line.split("  --")[0] for line in plan]
    assert [step for step in steps if step.split()[0] in ("scan", "join", "build", "key")] == [
        "  scan      table sales",
        "  join      INNER shops",
        "    build     table shops",
        "      join      INNER regions",
        "        build     table regions",
        "        key       shops.region = regions.region  [BIGINT]",
        "    key       sales.shop = shops.shop  [BIGINT]",
        "  scan      stage groups",
    ]


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT amount {JOINS}",
        f"SELECT first(amount) {JOINS}",
        f"SELECT shop, count(*) {JOINS} GROUP BY shop",
        f"SET max_fan_out = 1000; {TOTAL}",
    ],
)
def test_joins_run_as_written_where_that_can_be_seen(tenon, sql):
    write_tables(tenon)
    assert driver_of(tenon, sql) == "regions"


@pytest.mark.parametrize("option", [None, "--rejects", "--misses", "--record", "--checkpoint"])
def test_an_option_that_follows_the_driving_rows_keeps_the_first_table_driving(tenon, option):
    total = write_tables(tenon)
    options = [option, "report"] if option else []
    assert tenon.rows("-c", TOTAL, *TABLES, *options, "--metrics", "metrics.json") == [total]
    assert tenon.metrics()["rows_in"] == (2 if option else PLANNED_ROWS)
