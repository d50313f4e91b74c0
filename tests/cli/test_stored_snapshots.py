"""Jobs whose checkpoints of version 2 have their rows in a snapshot. They are never written again.

Each was made by running JOB in its folder, with TENON_THRESHOLDS=inline_bytes=1.
"""

import shutil
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "checkpoints/v2-store"
JOB = ["run", "job.sql", "--checkpoint", "state", "-o", "out.csv"]
KEY = "a key too long to be inline"


@pytest.mark.parametrize("written_on", ["memory", "disk"])
@pytest.mark.parametrize("restored_on", ["memory", "disk"])
def test_the_job_goes_on_with_every_row(tenon, written_on, restored_on):
    shutil.copytree(SAMPLES / written_on, tenon.folder, dirs_exist_ok=True)
    tenon.write("job.sql", tenon.read("job.sql").replace(f"'{written_on}'", f"'{restored_on}'"))
    tenon.append("r.csv", "-D,1,,\n")
    tenon.append("o.csv", f"2,{KEY},2026-01-01 00:00:15\n3,b,2026-01-01 00:00:30\n")
    tenon.ok(*JOB)
    rows = ["1,3.00,5.0", "2,,10.0", "2,4.00,10.0", "3,3.00,5.0"]
    assert tenon.read("out.csv").splitlines()[1:] == rows
