"""The differential fuzzer's queries over events."""

import re
from pathlib import Path

import pytest
from test_differential import LOSE_A_ROW, ROOT, python, tally_of, with_a_fault

# The engines do not read the clock at the same time, and DuckDB lacks the last two.
UNTRIED = re.compile(r"now|today|current_|get_current_|transaction_|equals_any|order_key")


def test_seeded_queries_give_no_different_answer() -> None:
    options = ("--forms", "events", "--seed", "100000", "--queries", "1000", "--jobs", "2")
    done = python("-m", "differential", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    tally = tally_of(done)
    assert tally["agreed"]["rows"] > 850
    assert sum(tally.get("refused", {}).values()) < 20
    assert sum(tally.get("excluded", {}).values()) < 20


def test_a_fault_in_a_zone_is_printed_as_a_case_that_the_real_tenon_passes(tmp_path: Path) -> None:
    condition = "case.zone != 'UTC' and 'date_trunc' in case.sql"
    done = with_a_fault(condition, LOSE_A_ROW, "--forms", "events", "--max-failures", "1")
    assert tally_of(done)["failed"] == {"rows": 1}

    (tmp_path / "found.slt").write_text("\n".join(done.stdout.splitlines()[:-1]))
    replayed = python(str(ROOT / "tests/conformance/run-sql"), str(tmp_path))
    assert replayed.stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize("words", ["<<=", "masklen(r.net) DESC"])
def test_the_model_of_addresses_finds_a_lost_row(words: str) -> None:
    condition = f"{words!r} in case.sql"
    done = with_a_fault(condition, LOSE_A_ROW, "--forms", "events", "--max-failures", "1")
    assert tally_of(done)["failed"] == {"rows": 1}
    assert re.search(r"CREATE TABLE n\d .* INET", done.stdout)


def test_wall_times_are_often_skipped_or_repeated() -> None:
    script = """
from datetime import datetime
from random import Random
from zoneinfo import ZoneInfo
from differential.events.moments import wall_time
rng, zone = Random(0), "Australia/Lord_Howe"
for _ in range(1000):
    wall = datetime.fromisoformat(wall_time(rng, zone, 2026)).replace(tzinfo=ZoneInfo(zone))
    print(int((wall.replace(fold=1).utcoffset() - wall.utcoffset()).total_seconds()))
"""
    shifts = python("-c", script).stdout.split()
    assert min(shifts.count("1800"), shifts.count("-1800")) > 30


def test_the_generators_have_every_function_of_the_manual() -> None:
    sources = (ROOT / "tests/fuzz/differential").rglob("*.py")
    words = {word for source in sources for word in re.findall(r"\w+", source.read_text())}
    rows = re.findall(r"(?m)^\| (`.*?`) \| \(", (ROOT / "docs/sql.md").read_text())
    names = {name for row in rows for name in re.findall(r"`(\w+)`", row)}
    assert [name for name in names - words if not UNTRIED.match(name)] == []
