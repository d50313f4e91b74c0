import json
from pathlib import Path

import mmdb_writer

ROOT = Path(__file__).parents[2]
ORDERS = str(ROOT / "examples/orders/enrich.sql")


def test_the_readme_shows_the_plan_and_the_rows_of_the_example(tenon):
    readme = (ROOT / "README.md").read_text()
    plan = tenon.ok("explain", ORDERS).stdout
    rows = tenon.ok("run", ORDERS, "--format", "table").stdout
    shown = [line for line in (plan + rows).splitlines() if not line.startswith("input")]
    assert [line for line in shown if line not in readme] == []
    assert "1004" in rows and "6.90" in rows


def test_orders_meet_the_price_of_their_moment(tenon):
    folder = ROOT / "examples/live-prices"
    printed = tenon.ok("replay", str(folder / "job.sql"), str(folder / "events.ndjson")).stdout
    lines = [json.loads(line) for line in printed.splitlines()]
    assert "echo" in lines[0]
    assert [line["row"]["total"] for line in lines if "row" in line] == [17.0, 13.8, None]


def test_the_items_of_clicks_get_a_price_and_a_country(tenon):
    assert tenon.quiet_rows(str(ROOT / "examples/clicks/enrich.sql")) == [
        "1,NO,view,KETTLE,39.00",
        "2,PT,buy,MUG,8.50",
        "2,PT,buy,TEA-250,6.20",
        "3,IN,view,TEAPOT,",
        "5,,view,MUG,8.50",
    ]


def test_the_database_of_the_clicks_is_that_of_their_networks():
    folder = ROOT / "examples/clicks"
    written = mmdb_writer.database_of_ndjson((folder / "networks.ndjson").read_text())
    assert (folder / "geo.mmdb").read_bytes() == written


def test_trades_meet_the_quote_of_their_nanosecond(tenon):
    assert tenon.quiet_rows(str(ROOT / "examples/trades/enrich.sql")) == [
        "1,ACME,2026-03-06 09:30:00.000001,100.02,100.00,100.02,400",
        "2,ACME,2026-03-06 09:30:00.000001,100.06,100.04,100.06,0",
        "3,BOLT,2026-03-06 09:30:00.25,41.10,,,",
        "4,BOLT,2026-03-09 09:30:00,41.52,41.50,41.52,250",
    ]
