"""tools/lint/layout.py, on small trees that each break one rule."""

import subprocess
import sys
from pathlib import Path

import pytest

LAYOUT = Path(__file__).parents[2] / "tools/lint/layout.py"


@pytest.fixture
def faults(tmp_path):
    """Takes pairs of a file and what it includes. A name in <> is a library's."""

    def check(*pairs):
        for file, name in pairs:
            is_ours = not name.startswith("<")
            append(tmp_path / file, f'#include "{name}"\n' if is_ours else f"#include {name}\n")
            if is_ours:
                append(tmp_path / (Path(file).parent / name if name[0] == "." else name), "")
        done = subprocess.run([sys.executable, LAYOUT, tmp_path], capture_output=True, text=True)
        *lines, summary = done.stdout.splitlines()
        assert summary.startswith("layout: ")
        assert done.returncode == (1 if lines else 0)
        return lines

    return check


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def test_includes_that_point_down_pass(faults):
    assert not faults(
        ("binder/a.h", "functions/a.h"),
        ("codegen/a.h", "frontend/a.h"),
        ("codegen/a.h", "runtime/abi/a.h"),
        ("codegen/jit/a.h", "<llvm/IR/Module.h>"),
        ("common/arrow/a.h", "api/include/tenon/arrow_abi.h"),
        ("api/c/a.h", "common/arrow/a.h"),
        ("job/a.h", "connectors/kafka/a.h"),
        ("connectors/kafka/a.h", "<librdkafka/rdkafka.h>"),
        ("tools/cli/a.h", "runtime/exec/a.h"),
        ("tools/bench/a.cpp", "<arrow/api.h>"),
        ("tests/unit/a.cpp", "<parquet/arrow/writer.h>"),
    )


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("common/a.h", "functions/b.h"),
        ("functions/a.h", "binder/b.h"),
        ("binder/a.h", "planner/b.h"),
        ("codegen/a.h", "runtime/table/b.h"),
        ("runtime/a.h", "planner/b.h"),
        ("runtime/exec/a.h", "../../planner/b.h"),
        ("connectors/a.h", "driver/b.h"),
        ("driver/a.h", "connectors/b.h"),
        ("api/c/a.h", "job/b.h"),
        ("job/a.h", "api/include/tenon/tenon.h"),
        ("job/a.h", "tools/cli/b.h"),
        ("tools/a.h", "tests/b.h"),
        ("examples/a.c", "driver/b.h"),
    ],
)
def test_an_include_against_the_layers_fails(faults, file, name):
    [fault] = faults((file, name))
    assert fault.startswith(f"{file}:1: includes {name}, but {file.split('/')[0]} may use ")


def test_a_public_header_is_known_by_its_installed_name(faults):
    [fault] = faults(("api/include/tenon/tenon.h", "<stdint.h>"), ("job/a.h", "<tenon/tenon.h>"))
    assert fault.startswith("job/a.h:1: includes tenon/tenon.h, but job may use ")


@pytest.mark.parametrize(
    ("file", "name", "rule"),
    [
        ("binder/a.h", "antlr4-runtime.h", "only frontend may use ANTLR"),
        ("driver/a.h", "SqlParser.h", "only frontend may use ANTLR"),
        ("runtime/a.h", "llvm/IR/Module.h", "only codegen may use LLVM"),
        ("common/arrow/a.h", "arrow/api.h", "only connectors may use libarrow"),
        ("job/a.h", "parquet/exception.h", "only connectors may use parquet"),
        ("tools/cli/a.h", "librdkafka/rdkafka.h", "only connectors may use librdkafka"),
    ],
)
def test_a_library_outside_its_layer_fails(faults, file, name, rule):
    assert faults((file, f"<{name}>")) == [f"{file}:1: includes {name}, but {rule}"]


def test_a_cycle_through_three_folders_fails_with_an_include_for_each_step(faults):
    assert faults(
        ("runtime/a/deep/x.h", "runtime/b/y.h"),
        ("runtime/b/x.h", "runtime/c/y.h"),
        ("runtime/c/x.h", "runtime/a/y.h"),
    ) == [
        "a cycle: runtime/a/ -> runtime/b/ -> runtime/c/ -> runtime/a/",
        "  runtime/a/deep/x.h:1: includes runtime/b/y.h",
        "  runtime/b/x.h:1: includes runtime/c/y.h",
        "  runtime/c/x.h:1: includes runtime/a/y.h",
    ]


def test_the_files_of_a_folder_are_one_node_beside_its_subfolders(faults):
    assert not faults(("job/io/a.h", "job/io/csv/b.h"), ("job/io/a.h", "job/io/c.h"))
    cycle = faults(("job/io/csv/d.h", "job/io/e.h"))[0]
    assert cycle == "a cycle: job/io/* -> job/io/csv/ -> job/io/*"


def test_a_folder_that_is_no_layer_fails(faults):
    assert faults(("extras/a.h", "<vector>")) == ["extras/ is no layer: give it a row in LAYERS"]
