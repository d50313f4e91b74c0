"""The differential fuzzer, against DuckDB 1.5.5."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs/fuzzing.md"


def python(*arguments):
    paths = [os.environ.get("PYTHONPATH"), ROOT / "build/python", ROOT / "tests/fuzz"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(str(p) for p in paths if p)}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def tally_of(done):
    return json.loads(done.stdout.splitlines()[-1])


def test_seeded_queries_of_every_kind_give_no_different_answer():
    done = python("-m", "differential", "--seed", "100000", "--queries", "4000", "--jobs", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    tally = tally_of(done)
    assert tally["queries"] == 4000
    # Agreeing on nothing, or refusing everything, must not pass.
    assert tally["agreed"]["rows"] > 2400
    assert sum(tally.get("refused", {}).values()) < 40
    assert sum(tally.get("excluded", {}).values()) < 40
    assert tally["features"]["tiny thresholds"] == 2000
    documented = re.search(r"(?s)## The tally.*?`features`(.*?)\n\n", MANUAL.read_text())[1]
    assert set(tally["features"]) == set(re.findall(r"`(.*?)`", documented))
    assert min(tally["features"].values()) >= 10


WITH_A_FAULT = """
import os, sys
from dataclasses import replace
from differential import __main__, engines
from differential.summaries import judge

def faulty(real):
    def run(self, case):
        ours = real(self, case)
        return ({change}) if isinstance(ours, engines.Answer) and ({condition}) else ours
    return run

engines.Engines.tenon = faulty(engines.Engines.tenon)
judge.on_tenon = faulty(judge.on_tenon)
sys.exit(__main__.main())
"""


def with_a_fault(condition, change, *arguments):
    program = WITH_A_FAULT.format(condition=condition, change=change)
    done = python("-c", program, "--forms", "joins", "--shrink-seconds", "1", *arguments)
    assert done.returncode == 1, done.stdout + done.stderr
    return done


LOSE_A_ROW = "replace(ours, table=ours.table[1:])"


def test_the_cases_reach_every_layout():
    script = """
from ctypes import c_bool
import tenon
from differential import cases, library, oracle
loader = oracle.Oracle(c_bool())
for case in (cases.case_of(seed) for seed in range(0, 12_000, 4)):
    try:
        print(library.compiled(case, {t.name: loader.load(t) for t in case.used_tables}).explain())
    except tenon.Error:
        pass
"""
    folder = ROOT / "tests/fuzz"
    plans = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    for layout in ("in key order", "a bitmap of its keys", "merged", "side by side", "linked"):
        assert plans.count(layout) >= 5, layout


def test_a_lost_row_is_found_and_printed_as_a_case_that_the_real_tenon_passes(tmp_path):
    condition = "'LEFT JOIN' in case.query and not case.has_feeds"
    done = with_a_fault(condition, LOSE_A_ROW, "--max-failures", "3")
    assert tally_of(done)["failed"] == {"rows": 3}

    (tmp_path / "found.slt").write_text("\n".join(done.stdout.splitlines()[:-1]))
    replayed = python(str(ROOT / "tests/conformance/run-sql"), str(tmp_path))
    assert replayed.stdout.endswith("3 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("verdict", "condition", "change"),
    [
        ("order", "not case.has_feeds", "replace(ours, table=ours.table[::-1])"),
        ("order", "case.has_feeds", "replace(ours, table=ours.table[::-1])"),
        ("rows", "'LATEST' in case.query", LOSE_A_ROW),
        ("rows", "any(j.form == 'two-way' for j in case.select.joins)", LOSE_A_ROW),
        ("rejects", "ours.rejects", "replace(ours, rejects=ours.rejects[::-1])"),
        ("misses", "ours.misses", "replace(ours, misses=ours.misses + ours.misses[-1:])"),
        ("late rows", "ours.late_rows", "replace(ours, late_rows=ours.late_rows - 1)"),
        ("crashed", "'notes=1' in os.environ.get('TENON_THRESHOLDS', '')", "os.abort()"),
    ],
)
def test_each_kind_of_fault_is_found_and_its_seed_finds_it_again(verdict, condition, change):
    done = with_a_fault(condition, change, "--max-failures", "1")
    assert tally_of(done)["failed"] == {verdict: 1}

    arguments = re.search(r"# again with: (.*)", done.stdout)[1].split()
    assert tally_of(with_a_fault(condition, change, *arguments))["failed"] == {verdict: 1}


REVERSE = "replace(ours, table=ours.table[::-1])"


@pytest.mark.parametrize(
    ("verdict", "condition", "change"),
    [
        ("rows", "' OVER ' in case.sql", LOSE_A_ROW),
        ("rows", "case.settings.may_spill", LOSE_A_ROW),
        ("order", "not case.statement.oracle_suffix", REVERSE),
        ("order of groups", "case.statement.oracle_suffix", REVERSE),
        ("types", "True", "replace(ours, types=ours.types[::-1])"),
    ],
)
def test_a_fault_in_a_summary_is_printed_as_a_case_that_the_real_tenon_passes(
    verdict, condition, change, tmp_path
):
    done = with_a_fault(condition, change, "--forms", "summaries", "--max-failures", "1")
    assert tally_of(done)["failed"] == {verdict: 1}

    (tmp_path / "found.slt").write_text("\n".join(done.stdout.splitlines()[:-1]))
    replayed = python(str(ROOT / "tests/conformance/run-sql"), str(tmp_path))
    assert replayed.stdout.endswith("1 passed, 0 failed\n")


def test_a_case_with_rejects_is_printed_as_a_command_that_runs():
    done = with_a_fault("ours.rejects", "replace(ours, rejects=[])", "--max-failures", "1")
    command = re.search(r"# or alone: (.*)", done.stdout)[1]
    subprocess.run(command, shell=True, check=True, capture_output=True)
    folder = Path(command.split()[1])
    assert (folder / "rejects.ndjson").read_text()
    shutil.rmtree(folder)
