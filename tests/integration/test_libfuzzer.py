"""Runs each libFuzzer target under AddressSanitizer and UBSan, for TENON_FUZZ_SECONDS (60)."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from avro_cases import CODECS, Generator, container, encode, record

ROOT = Path(__file__).parents[2]
CSV = [
    'id,name,at\n1,"a ""b""\nc",2026-01-02 03:04:05\n2,,2026-01-03\n',
    "sep=;\r\nTitle\r\nk;v\r\n01;1.234,5\r\n",
]
JSON = [
    '{"id": 1, "user": {"tags": ["a"], "n": 1.5e3}}\n{"id": "2"}\n',
    '[{"a": null}, {"a": "\\u00e9"}]',
]


def sql_seeds():
    cases = (ROOT / "tests/conformance/sql").rglob("*.slt")
    for text in (case.read_text() for case in cases):
        setup = "".join(re.findall(r"^CREATE TABLE [^;]*;", text, re.M))
        yield from (setup + select for select in re.findall(r"^SELECT .*", text, re.M)[::3])
    for case in (ROOT / "tests/conformance/streams").glob("*.scenarios"):
        yield from re.findall(r"--- sql\n(.*?)\n---", case.read_text(), re.S)


def avro_seeds():
    older = record("R", a="int", b=["null", "R"], c=record("S", d="string"))
    tags = {"type": {"type": "map", "values": ["bytes", "double"]}, "default": {"k": 1.5}}
    newer = record(
        "R", a=["double", "string"], c=record("S", e=tags, f={"type": "bytes", "aliases": ["d"]})
    )
    value = encode(older, {"a": 1, "b": None, "c": {"d": "x"}})
    yield f"{json.dumps(older)}\n{json.dumps(newer)}\n".encode() + value
    for seed in range(60):
        schema, rows, _ = Generator(seed).table(rows=2)
        yield container(schema, rows, codec=CODECS[seed % len(CODECS)])
        yield f"{json.dumps(schema)}\n\n".encode() + encode(schema, rows[0])


@pytest.mark.parametrize("target", ["sql", "csv", "json", "avro"])
def test_the_fuzzer_finds_nothing(target, tmp_path):
    fuzzer = f"{target}_fuzzer"
    subprocess.run(["make", "build", "PRESET=asan", f"TARGETS={fuzzer}"], cwd=ROOT, check=True)
    seeds = {"sql": sql_seeds(), "csv": CSV, "json": JSON, "avro": avro_seeds()}[target]
    for number, seed in enumerate(seeds):
        (tmp_path / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)

    seconds = os.environ.get("TENON_FUZZ_SECONDS", "60")
    command = [ROOT / "build-asan/bin" / fuzzer, f"-max_total_time={seconds}", "-max_len=4096", "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
    assert "Done " in done.stderr
