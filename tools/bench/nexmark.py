"""Nexmark's three joins that need no window, on events from the Rust crate `nexmark`.

The crate's own program makes the events, so this needs cargo. Its seed is fixed.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json
from numpy.random import Generator
from workloads import DRIVING, Tables, Workload

# Each query gets as many events as give it this many driving rows.
DRIVING_ROWS = 2_000_000
SIDE_ROWS = 10_000
INSTALLED = Path(__file__).resolve().parents[2] / ".cache/nexmark"

# Of every 50 events.
_SHARES = {"person": 1, "auction": 3, "bid": 46}

_Q3 = """
SELECT p.name, p.city, p.state, f.id FROM f JOIN person p ON f.seller = p.id
WHERE f.category = 10 AND (p.state = 'or' OR p.state = 'id' OR p.state = 'ca')
"""
_Q13 = """
SELECT f.auction, f.bidder, f.price, f.date_time, s.value
FROM f JOIN side_input s ON f.auction % 10000 = s.key
"""
_Q20 = """
SELECT f.*, a.item_name, a.description, a.initial_bid, a.reserve, a.date_time AS auction_time,
       a.expires, a.seller, a.category, a.extra AS auction_extra
FROM f JOIN auction a ON f.auction = a.id WHERE a.category = 10
"""


def _generator() -> Path:
    program = INSTALLED / "bin/nexmark"
    if not program.exists():
        crate = ["nexmark", "--version", "0.2.0", "--features", "bin"]
        subprocess.run(["cargo", "install", "--quiet", *crate, "--root", INSTALLED], check=True)
    return program


def _events(kind: str, driving: str, scale: float) -> pa.Table:
    count = max(1, round(DRIVING_ROWS * scale * _SHARES[kind] / _SHARES[driving]))
    with tempfile.TemporaryFile() as lines:
        command: list[str | Path] = [_generator(), "--no-wait", "--type", kind, "-n", str(count)]
        subprocess.run(command, stdout=lines, check=True)
        lines.seek(0)
        # Each line is an object whose one field is the event.
        return pa.Table.from_struct_array(pyarrow.json.read_json(lines).column(0))


def _joining(driving: str, side: str) -> Callable[[Generator, float], Tables]:
    return lambda _, scale: {
        DRIVING: _events(driving, driving, scale),
        side: _events(side, driving, scale),
    }


def _bids_and_side_input(_: Generator, scale: float) -> Tables:
    keys = pa.array(np.arange(SIDE_ROWS))
    side = pa.table({"key": keys, "value": keys.cast(pa.string())})
    return {DRIVING: _events("bid", "bid", scale), "side_input": side}


QUERIES = (
    Workload("q3", _Q3, _joining("auction", "person"), None, None),
    Workload("q13", _Q13, _bids_and_side_input, None, None),
    Workload("q20", _Q20, _joining("bid", "auction"), None, None),
)
