"""`tenon check`, and the project's own golden plans."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TENON = os.environ.get("TENON", ROOT / "build/bin/tenon")

SETUP = "CREATE TABLE t (a INTEGER);\n====\n\n"


def check(*arguments):
    return subprocess.run([TENON, "check", *arguments], capture_output=True, text=True)


def golden(folder, text, name="cases.plan"):
    path = folder / name
    path.write_bytes(text.encode())
    return path


def test_the_golden_plans_hold():
    done = check(ROOT / "tests/plans")
    assert done.returncode == 0, done.stdout + done.stderr


def test_update_fills_in_plans_and_diagnostics_and_keeps_comments(tmp_path):
    text = f"# first\n{SETUP}SELECT a\n\nFROM t\n----\n\n-- second\nSELECT b FROM t\n----"
    path = golden(tmp_path, text)
    assert check(path).returncode == 1
    assert path.read_text() == text

    assert check(path, "--update").stdout.endswith("2 cases, 1 updated, 1 failed\n")
    assert "error[" not in path.read_text()
    assert check(path, "--update", "--allow-errors").stdout.endswith("2 cases, 1 updated\n")
    updated = path.read_text()
    assert updated.startswith(f"# first\n{SETUP}SELECT a\n\nFROM t\n----\nscan ")
    assert "\n\n-- second\nSELECT b FROM t\n----\nerror[binder]: " in updated
    assert check(path).returncode == 0


def test_a_difference_is_shown_with_its_place(tmp_path):
    path = golden(tmp_path, f"{SETUP}SELECT a FROM t\n----\n")
    check(path, "--update")
    path.write_text(path.read_text().replace("t.a  [INTEGER]", "t.a  [BIGINT]"))
    done = check(tmp_path)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{path}:4: differs\n")
    assert " output\n-  t.a  [BIGINT]\n+  t.a  [INTEGER]\n shape" in done.stdout


def test_a_longer_setup_moves_no_diagnostic(tmp_path):
    path = golden(tmp_path, f"{SETUP}SELECT b FROM t\n----\n")
    check(path, "--update", "--allow-errors")
    path.write_text("CREATE TABLE other (x DATE);\n" + path.read_text())
    assert check(path).returncode == 0


def test_crlf_is_kept(tmp_path):
    path = golden(tmp_path, "SELECT 1\r\n----\r\n")
    check(path, "--update")
    assert b"shape" in path.read_bytes()
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert check(path).returncode == 0


def test_folders_are_searched_for_plan_files_only(tmp_path):
    (tmp_path / "inner").mkdir()
    golden(tmp_path, "no SQL", "notes.txt")
    assert check(tmp_path).returncode == 2
    golden(tmp_path / "inner", "SELECT 1\n----\n")
    assert check(tmp_path).stdout.endswith("1 case, 1 failed\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# only a comment\n", "holds no case"),
        ("SELECT 1\n----\n\nSELECT 2\n", ":4: no ---- line"),
        ("SELECT 1\n----\nSELECT 2\n----\n", ":4: a second ----"),
    ],
)
def test_a_malformed_file_is_an_error_and_is_left_alone(tmp_path, text, message):
    path = golden(tmp_path, text)
    done = check(path, "--update")
    assert done.returncode == 1
    assert done.stderr.startswith("error[input]: ") and message in done.stderr
    assert path.read_text() == text


def test_a_missing_file_is_an_error(tmp_path):
    done = check(tmp_path / "missing.plan")
    assert (done.returncode, done.stderr[:10]) == (1, "error[io]:")
