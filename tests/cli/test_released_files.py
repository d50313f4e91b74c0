"""A checkpoint folder and a recording of release 706f05c, which are never written again.

That release made released/ by running JOB, and `run job.sql --record events.ndjson --rejects FILE`.
"""

import shutil
from pathlib import Path

import pytest

LOGS = ["--rejects", "rejects.ndjson", "--misses", "misses.ndjson"]
JOB = ["run", "job.sql", "--checkpoint", "state", "-o", "out.csv", *LOGS]
WRITTEN = "id,v,name\n1,a,seven\n2,,eight\n"


@pytest.fixture(autouse=True)
def files(tenon):
    shutil.copytree(Path(__file__).parent / "released", tenon.folder, dirs_exist_ok=True)


def test_its_job_goes_on_with_its_state_its_places_and_its_outputs(tenon):
    for name in ["out.csv", "rejects.ndjson", "misses.ndjson"]:
        tenon.append(name, "written after the checkpoint\n")
    tenon.append("r.ndjson", '{"k":8,"v":"b"}\n')
    tenon.append("o.csv", "3,7\n4,8\nworse,7\n5,9\n")
    tenon.ok(*JOB, "--metrics", "metrics.json")
    assert tenon.read("out.csv") == WRITTEN + "3,a,seven\n4,b,eight\n5,,\n"
    assert [line["position"] for line in tenon.json_lines("rejects.ndjson")] == ["line 4", "line 7"]
    assert [line["key"] for line in tenon.json_lines("misses.ndjson")] == [[8], [9], [9]]
    assert tenon.metrics()["rows_in"] == 7


def test_its_recording_replays_without_the_files_of_the_streams(tenon):
    for name in ["o.csv", "r.ndjson"]:
        (tenon / name).unlink()
    done = tenon.ok("replay", "job.sql", "events.ndjson", "--rejects", "again")
    assert done.stdout.splitlines() == [
        '{"row":{"id":1,"v":"a","name":"seven"}}',
        '{"row":{"id":2,"v":null,"name":"eight"}}',
    ]
    assert [line["relation"] for line in tenon.json_lines("again")] == ["o"]
