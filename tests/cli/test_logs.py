"""The time and the level of messages, and --log-format."""

import json
import os
import re
from datetime import UTC, datetime

import pytest

PIPED = ("-c", "SELECT k::INT FROM o JOIN u USING (k)", "--stream", "o=-", "--table", "u=u.csv")
JSON = ("--log-format", "json")


def is_now(text):
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", text)
    return abs(datetime.fromisoformat(text) - datetime.now(UTC)).total_seconds() < 600


def objects(done):
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert all(is_now(line.pop("time")) for line in lines)
    return lines


def test_a_live_job_ends_each_message_with_the_time(tenon):
    tenon.write("u.csv", "k\nx\n")
    elsewhere = os.environ | {"TZ": "Asia/Tokyo"}
    done = tenon.call("run", *PIPED, "--reload", "1s", input="k\nx\n", env=elsewhere)
    found = re.match(r"error\[trap\]: .* \[(\S+)\]\n", done.stderr)
    assert found and is_now(found[1]), done.stderr
    tenon.write("u.csv", "k\n")
    done = tenon.ok("run", *PIPED, input="k\nx\n")
    found = re.fullmatch(r"warning: .* has no rows \[(\S+)\]\n", done.stderr)
    assert found and is_now(found[1]), done.stderr


def test_a_job_that_ends_by_itself_has_no_times(tenon):
    tenon.write("u.csv", "k\n")
    assert tenon.ok("run", "-c", "FROM 'u.csv' JOIN 'u.csv' b USING (k)").stderr.endswith("rows\n")


def test_each_level_is_one_object(tenon):
    tenon.write("u.csv", "k\n")
    note, warning = objects(tenon.ok("run", *PIPED, *JSON, "--listen", "0", input="k\nx\n"))
    assert note["level"] == "info" and note["message"].startswith("listening on")
    assert warning == {"level": "warning", "message": 'the input of the table "u" has no rows'}


def test_an_error_has_its_kind_its_place_and_its_hint(tenon):
    tenon.write("job.sql", "SELECT\n  nme FROM (VALUES (1)) t(name)")
    done = tenon.call("run", "job.sql", *JSON)
    (error,) = objects(done)
    assert (done.returncode, error["level"], error["kind"]) == (3, "error", "binder")
    assert error["place"] == "job.sql:2:3" and "nme" in error["message"] and "name" in error["hint"]


@pytest.mark.parametrize("mistake", [["--nonsense"], ["--threads", "0"], [b'a"\xff\n\x1b.sql']])
def test_a_mistake_among_the_arguments_is_an_object_too(tenon, mistake):
    (error,) = objects(tenon.call("run", *mistake, *JSON))
    assert error["level"] == "error" and "place" not in error


def test_another_format_is_refused(tenon):
    assert "--log-format" in tenon.fails("usage", "run", "-c", "SELECT 1", "--log-format", "xml")
