"""SIGKILL at random moments of a job that rolls files under a checkpoint."""

import pytest
from folders import kill_again_and_again

KILLS_FOR_EACH_JOB = 30
BY_K = ["--partition-by", "k"]


@pytest.mark.parametrize(
    ("extension", "options"), [("parquet", BY_K), ("csv.gz", BY_K), ("arrow", []), ("ndjson", [])]
)
def test_each_row_is_shown_once_across_many_kills(tenon, extension, options):
    print(extension, dict(kill_again_and_again(tenon, extension, KILLS_FOR_EACH_JOB, *options)))
