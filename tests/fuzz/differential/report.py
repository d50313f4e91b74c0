"""Prints a case so that it can be run again."""

import tempfile
from pathlib import Path

from .command import Command
from .oracle import Oracle
from .slt import block_of, script_of
from .syntax import Runnable


def heading(seed: int, case: Runnable, what: str) -> str:
    settings = case.settings
    batches = f"batches of {settings.input_rows} rows" if settings.input_rows else "whole inputs"
    forms = "state" if settings.on_disk or settings.is_replayed else case.forms
    return (
        f"# {what}\n# again with: --forms {forms} --seed {seed} --queries 1\n"
        f"# TENON_THRESHOLDS={settings.variable}, {settings.threads} threads, {batches}"
    )


def listing(case: Runnable) -> str:
    """It is one comment in a .slt file. A feed's rows end in their burst and their op."""
    return f"# the case:\n{script_of(case)}\n"


def report_of(oracle: Oracle, seed: int, case: Runnable, what: str) -> str:
    head = heading(seed, case, what)
    if case.settings.on_command_line:
        folder = Path(tempfile.mkdtemp(prefix=f"tenon-seed-{seed}-"))
        head += f"\n# or alone: {Command(oracle, case, folder)}"
    body = block_of(oracle, case, f"seed_{seed}") if case.is_for_duckdb else listing(case)
    return f"{head}\n\n{body}"
