"""The threads of the library and of the connectors are clean under ThreadSanitizer."""

import os

from hosts import ROOT, run

# These are not built for the sanitizer, which sees their locks but not their reference counts.
UNINSTRUMENTED = ("libarrow.so", "libparquet.so")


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
    suppressions = tmp_path / "suppressions"
    suppressions.write_text("".join(f"race:{name}\n" for name in UNINSTRUMENTED))
    tests = "*Threads*:*Fifo*:TextPipes.*:SmallBudget.WideValuesPass*"
    output = run_sanitized("connectors_test", tests, f"suppressions={suppressions}")
    assert "[       OK ] WorkerThreads.SecondPartsRunInOrderWithinTheBytes" in output
    assert "[       OK ] Sizes.ThresholdsAndThreadsChangeNoRow" in output
