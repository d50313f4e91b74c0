"""Runs clang-tidy on the project's C++, several files to a translation unit.

usage: tidy.py BUILD_DIR [PATH...]

Nearly all of clang-tidy's time goes to the standard library's headers, so files with the same flags
are checked together. Files that cannot share a unit, because their private names collide, are kept
apart where that can be seen in the text, and otherwise split when the unit fails to compile.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FILES_IN_UNIT = 24

UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.M | re.S)
TYPE = re.compile(r"^(?:struct|class|enum class|enum|concept) (\w+)|^using (\w+) =", re.M)
FUNCTION_OR_VARIABLE = re.compile(
    r"^(?!using|template|TEST|static_assert)[\w\[][^(=;{\n]*?(\w+)(?:\[\w*\])?(?:\(| =|\{|;)", re.M
)
INCLUDE = re.compile(r'^#include "(.*)"$', re.M)
COMPILE_ERROR = re.compile(r"^(/[^:]+):\d+:\d+: error: .*\[clang-diagnostic-", re.M)


@dataclass
class Unit:
    flags: tuple[str, ...]
    files: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)


def private_names(file: Path) -> set[str]:
    text = "".join(UNNAMED_NAMESPACE.findall(file.read_text()))
    names = {"".join(groups) for groups in TYPE.findall(text)}
    return names | set(FUNCTION_OR_VARIABLE.findall(text))


def flags_of(command: str) -> tuple[str, ...]:
    """The compiler and its flags, without a launcher before it or the files after it."""
    words = shlex.split(command)
    first_flag = next(i for i, word in enumerate(words) if word.startswith("-"))
    return tuple(words[first_flag - 1 : words.index("-o")])


def sources_of(file: Path) -> list[Path]:
    """The file itself, or those that CMake has put together in it."""
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [Path(path).resolve() for path in INCLUDE.findall(file.read_text())]


def sources_by_flags(build: Path, paths: list[Path]) -> dict[tuple[str, ...], list[Path]]:
    groups = defaultdict(list)
    seen = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for file in sources_of(Path(entry["file"])):
            foreign = file.is_relative_to(build) or file.is_relative_to((ROOT / ".env").resolve())
            wanted = file.suffix == ".cpp" and any(file.is_relative_to(path) for path in paths)
            if wanted and not foreign and file not in seen:
                seen.add(file)
                groups[flags_of(entry["command"])].append(file)
    return groups


def pack(flags: tuple[str, ...], files: list[Path]) -> list[Unit]:
    units: list[Unit] = []
    for file in sorted(files):
        names = private_names(file)
        fitting = (u for u in units if len(u.files) < FILES_IN_UNIT and not u.private_names & names)
        unit = next(fitting, None)
        if unit is None:
            units.append(unit := Unit(flags))
        unit.files.append(file)
        unit.private_names |= names
    return units


def run_tidy(flags: tuple[str, ...], files: list[Path], build: Path) -> str:
    """The findings, or "" if there are none."""
    with tempfile.TemporaryDirectory(dir=build) as folder:
        unit = Path(folder, "unit.cpp")
        unit.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
        entry = {"directory": str(build), "file": str(unit), "arguments": [*flags, str(unit)]}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        config = f"--config-file={ROOT / '.clang-tidy'}"
        # Warnings are the compiler's business, and some come only from putting files together.
        command = ["clang-tidy", "--quiet", config, "--extra-arg=-w", "-p", folder, str(unit)]
        done = subprocess.run(command, capture_output=True, text=True)
    return "" if done.returncode == 0 else done.stdout or done.stderr


def check(flags: tuple[str, ...], files: list[Path], build: Path) -> str:
    findings = run_tidy(flags, files, build)
    broken = {Path(path) for path in COMPILE_ERROR.findall(findings)}
    if not broken or len(files) == 1:
        return findings
    apart = [file for file in files if file in broken]
    if len(apart) in (0, len(files)):
        apart = files[len(files) // 2 :]
    others = [file for file in files if file not in apart]
    return check(flags, others, build) + check(flags, apart, build)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    groups = sources_by_flags(build, [Path(path).resolve() for path in sys.argv[2:]] or [ROOT])
    units = [unit for flags, files in groups.items() for unit in pack(flags, files)]
    if not units:
        sys.exit("no C++ file of the build lies under those paths")
    units.sort(key=lambda unit: -len(unit.files))
    print(f"clang-tidy: {sum(len(u.files) for u in units)} files in {len(units)} units", flush=True)
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(lambda unit: check(unit.flags, unit.files, build), units):
            print(findings, end="", flush=True)
            failed |= bool(findings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
