"""Live and checkpointed jobs that write a folder."""

import shutil

import pytest
from folders import (
    EXTENSIONS,
    hidden_files,
    kill_again_and_again,
    numbers_under,
    visible_files,
)
from harness import PATIENCE, wait_until

JOB = "CREATE STREAM e (n BIGINT); SELECT n, n % 2 AS k FROM e"
PIPED = ["run", "-c", JOB, "--stream", "e=-"]
FILED = ["run", "-c", JOB, "--stream", "e=e.csv", "--checkpoint", "state"]
BY_K = ["-o", "out.parquet", "--partition-by", "k"]


def lines(*span):
    return "".join(f"{n}\n" for n in range(*span))


def shown(tenon, folder="out.parquet"):
    return sorted(numbers_under(tenon / folder))


def stop(process):
    process.terminate()
    assert process.wait(PATIENCE) == 0, process.stderr.read()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_files_roll_by_age_while_the_input_is_silent(tenon, extension):
    folder = f"out.{extension}"
    process = tenon.start(*PIPED, "-o", folder, "--roll-age", "20ms")
    process.stdin.write(b"n\n")
    for n in range(3):
        process.stdin.write(lines(n, n + 1).encode())
        wait_until(lambda n=n: shown(tenon, folder) == list(range(n + 1)))
    stop(process)
    assert len(visible_files(tenon / folder)) == 3


def test_a_young_file_is_shown_only_when_it_is_full_or_the_job_stops(tenon):
    process = tenon.start(*PIPED, *BY_K, "--roll-age", "1h", "--roll-size", "20KB", "--metrics=m")
    process.stdin.write(("n\n" + lines(10)).encode())
    wait_until(lambda: tenon.metrics("m").get("rows_out") == 10)
    assert shown(tenon) == []
    process.stdin.write(lines(10, 100_000).encode())
    wait_until(lambda: tenon.metrics("m")["rows_out"] == 100_000)
    assert 0 < len(shown(tenon)) < 100_000
    stop(process)
    assert shown(tenon) == list(range(100_000))


def test_a_live_job_that_fails_keeps_the_rows_before(tenon):
    job = "CREATE STREAM e (n BIGINT); SELECT n, repeat('x', 250 + n) AS k FROM e"
    tenon.fails("limit", "run", "-c", job, "--stream", "e=-", *BY_K, input="n\n" + lines(9))
    assert shown(tenon) == list(range(4))


def test_files_wait_for_their_checkpoint_and_a_restart_discards_them(tenon):
    tenon.write("e.csv", "n\n")
    run = [*FILED, *BY_K, "--follow", "--roll-age", "1h", "--roll-size", "10KB"]
    process = tenon.start(*run)
    wait_until((tenon / "state/checkpoint").exists)
    tenon.append("e.csv", lines(50_000))
    wait_until(lambda: hidden_files(tenon / "out.parquet"))
    tenon.close()
    assert shown(tenon) == []
    process = tenon.start(*run, "--metrics", "m")
    wait_until(lambda: tenon.metrics("m").get("rows_out") == 50_000)
    stop(process)
    assert shown(tenon) == list(range(50_000))
    assert hidden_files(tenon / "out.parquet") == []


def test_a_restart_shows_the_files_that_its_checkpoint_covers(tenon):
    tenon.write("e.csv", "n\n" + lines(10))
    obstacle = tenon.write("out.parquet/k=1", "no folder")
    tenon.fails("io", *FILED, *BY_K, "--append")
    obstacle.unlink()
    assert shown(tenon) == [0, 2, 4, 6, 8]
    assert (tenon / "state/checkpoint").exists()
    tenon.ok(*FILED, *BY_K)
    assert shown(tenon) == list(range(10))


def test_a_finished_job_adds_only_new_rows_even_if_its_files_were_taken(tenon):
    tenon.write("e.csv", "n\n" + lines(4))
    assert tenon.ok(*FILED, *BY_K).stderr == ""
    files = visible_files(tenon / "out.parquet")
    tenon.ok(*FILED, *BY_K)
    assert visible_files(tenon / "out.parquet") == files
    shutil.rmtree(tenon / "out.parquet/k=0")
    tenon.append("e.csv", lines(4, 6))
    tenon.ok(*FILED, *BY_K)
    assert shown(tenon) == [1, 3, 4, 5]


@pytest.mark.parametrize(
    "options",
    [
        "-o other.parquet --partition-by k",
        "-o out.parquet --partition-by n",
        "-o out.parquet --partition-by k --format csv",
        "-o out.parquet --roll-age 1s",
        "-o out.csv",
    ],
)
def test_a_restart_with_another_output_is_refused(tenon, options):
    tenon.write("e.csv", "n\n" + lines(4))
    tenon.ok(*FILED, *BY_K)
    tenon.append("e.csv", lines(4, 6))
    assert "cannot resume" in tenon.fails("checkpoint", *FILED, *options.split())
    assert tenon.names() == ["e.csv", "out.parquet", "state"]
    assert shown(tenon) == list(range(4))


def test_a_job_that_starts_afresh_does_not_add_to_its_old_output(tenon):
    tenon.write("e.csv", "n\n" + lines(4))
    tenon.ok(*FILED, *BY_K)
    (tenon / "state/checkpoint").unlink()
    assert "holds files already" in tenon.fails("usage", *FILED, *BY_K)


def test_rows_of_a_pipe_do_not_wait_for_a_checkpoint(tenon):
    run = [*PIPED, *BY_K, "--checkpoint", "state", "--roll-age", "1h", "--roll-size", "1B"]
    process = tenon.start(*run)
    process.stdin.write(("n\n" + lines(4)).encode())
    wait_until(lambda: shown(tenon) == list(range(4)))
    tenon.close()
    assert not (tenon / "state/checkpoint").exists()
    tenon.ok(*run, input="n\n" + lines(4, 6))
    assert shown(tenon) == list(range(6))


@pytest.mark.parametrize(("interval", "warns"), [("1s", True), ("2s", False)])
def test_an_age_that_checkpoints_cut_short_is_warned_of(tenon, interval, warns):
    tenon.write("e.csv", "n\n1\n")
    done = tenon.ok(*FILED, *BY_K, "--roll-age", "2s", "--checkpoint-interval", interval)
    assert ("--roll-age" in done.stderr) == warns


def test_each_row_is_shown_once_across_kills(tenon):
    kill_again_and_again(tenon, "parquet", 5, "--partition-by", "k")
