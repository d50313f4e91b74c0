"""The threads of the library, the connectors and the command are clean under ThreadSanitizer."""

import os
import sys

from hosts import ROOT, run

# These are not built for the sanitizer, which sees their locks but not their reference counts.
UNINSTRUMENTED = ("libarrow.so", "libparquet.so", "librocksdb.so")


def suppressions_in(folder):
    path = folder / "suppressions"
    path.write_text("".join(f"race:{name}\n" for name in UNINSTRUMENTED))
    return path


def run_sanitized(program, tests, options=""):
    run("make", "build", "PRESET=tsan", f"TARGETS={program}", cwd=ROOT)
    return run(
        ROOT / "build-tsan/bin" / program,
        f"--gtest_filter={tests}",
        env={**os.environ, "TSAN_OPTIONS": f"halt_on_error=1 {options}"},
    )


def test_threads_do_not_race():
    output = run_sanitized("api_test", "Threads.*")
    assert "[       OK ] Threads.EightCompileAndProbeAtOnce" in output


def test_readers_and_writers_do_not_race(tmp_path):
    tests = "*Threads*:*Fifo*:TextPipes.*:SmallBudget.WideValuesPass*"
    output = run_sanitized("connectors_test", tests, f"suppressions={suppressions_in(tmp_path)}")
    assert "[       OK ] WorkerThreads.SecondPartsRunInOrderWithinTheBytes" in output
    assert "[       OK ] Sizes.ThresholdsAndThreadsChangeNoRow" in output


def test_the_threads_of_a_job_do_not_race(tmp_path):
    """Those that write checkpoints, reload tables and answer --listen."""
    run("make", "build", "PRESET=tsan", "TARGETS=bin/tenon", cwd=ROOT)
    options = f"log_path={tmp_path}/race suppressions={suppressions_in(tmp_path)}"
    variables = {"TENON": str(ROOT / "build-tsan/bin/tenon"), "TSAN_OPTIONS": options}
    files = [
        ROOT / f"tests/cli/test_{name}.py" for name in ("reload", "listen", "stored_snapshots")
    ]
    run(sys.executable, "-m", "pytest", "-q", *files, cwd=ROOT, env=os.environ | variables)
    assert [report.read_text() for report in tmp_path.glob("race.*")] == []
