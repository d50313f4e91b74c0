"""Fails on an include that goes against the layout of docs/architecture.md.

usage: layout.py [ROOT]

Includes point down the layers, no folders include each other in a cycle, and each large library
stays in its layer.
"""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# What each layer lies directly over. It may also use all that lies below those.
LAYERS: dict[str, tuple[str, ...]] = {
    "common": (),
    "functions": ("common",),
    "frontend": ("common",),
    "binder": ("frontend", "functions"),
    "planner": ("binder",),
    "codegen": ("planner", "runtime/abi"),
    "runtime": ("common",),
    "driver": ("codegen", "runtime"),
    "connectors": ("runtime",),
    "cache": ("common",),
    "job": ("driver", "connectors", "cache"),
    "api": ("driver", "cache"),
    "tools": ("api", "job"),
    "examples": ("api/include",),
    "tests": ("tools",),
}

# How the headers of a library begin, and the layer that alone may include them.
LIBRARIES = {
    "ANTLR": (r"antlr4|Sql(Lexer|Parser)", "frontend"),
    "LLVM": (r"llvm(-c)?/", "codegen"),
    "libarrow": (r"arrow/", "connectors"),
    "parquet": (r"parquet/", "connectors"),
    "libcurl": (r"curl/", "connectors"),
    "the AWS SDK": (r"aws/", "connectors"),
    "libmaxminddb": (r"maxminddb", "connectors"),
    "libpq": (r"libpq-", "connectors"),
    "RocksDB": (r"rocksdb/", "connectors"),
    "cpp-httplib": (r"httplib", "job"),
    "librdkafka": (r"librdkafka/", "connectors"),
}
MAY_USE_ANY_LIBRARY = ("tests", "tools/bench")

PUBLIC_HEADERS = "api/include"
# It holds only Arrow's own structs, so it belongs to no layer.
ARROW_ABI = PurePosixPath(PUBLIC_HEADERS, "tenon/arrow_abi.h")

SUFFIXES = (".c", ".cpp", ".h", ".hpp", ".inc")
NOT_SOURCE = re.compile(r"\..*|build|build-.*|dist")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Include:
    file: PurePosixPath
    line: int
    name: str
    # None if it is no file of the project.
    target: PurePosixPath | None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.name}"


# For each node, the nodes that it includes, each with one include that shows it.
Graph = dict[str, dict[str, Include]]


def source_files(root: Path) -> list[PurePosixPath]:
    tops = [path for path in root.iterdir() if not NOT_SOURCE.fullmatch(path.name)]
    files = (file for top in tops for file in top.rglob("*") if file.suffix in SUFFIXES)
    return sorted(PurePosixPath(file.relative_to(root)) for file in files)


def resolve(name: str, file: PurePosixPath, files: set[PurePosixPath]) -> PurePosixPath | None:
    for folder in (file.parent, PurePosixPath(), PurePosixPath(PUBLIC_HEADERS)):
        path = PurePosixPath(os.path.normpath(folder / name))
        if path in files:
            return path
    return None


def read_includes(root: Path, files: list[PurePosixPath]) -> Iterator[Include]:
    known = set(files)
    for file in files:
        for number, line in enumerate((root / file).read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                yield Include(file, number, match[1], resolve(match[1], file, known))


def usable_by(layer: str) -> set[str]:
    """A part of a layer, such as runtime/abi, brings nothing else with it."""
    return {layer}.union(*map(usable_by, LAYERS.get(layer, ())))


def unknown_layers(files: list[PurePosixPath]) -> Iterator[str]:
    for folder in sorted({file.parts[0] for file in files} - LAYERS.keys()):
        yield f"{folder}/ is no layer: give it a row in LAYERS"


def wrong_directions(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        layer, target = include.file.parts[0], include.target
        usable = usable_by(layer)
        if target and not any(map(target.is_relative_to, usable)):
            others = ", ".join(sorted(usable - {layer})) or "no other layer"
            yield f"{include}, but {layer} may use {others}"


def strayed_libraries(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        for library, (headers, layer) in LIBRARIES.items():
            at_home = any(map(include.file.is_relative_to, (layer, *MAY_USE_ANY_LIBRARY)))
            if not include.target and re.match(headers, include.name) and not at_home:
                yield f"{include}, but only {layer} may use {library}"


def nodes_of(file: PurePosixPath, target: PurePosixPath) -> tuple[str, str]:
    """The children of the deepest folder that holds both. Its own files count as one child."""
    depth = len(os.path.commonprefix([file.parent.parts, target.parent.parts]))

    def child(path: PurePosixPath) -> str:
        folders = path.parent.parts
        return "/".join(folders[: depth + 1]) + ("/" if len(folders) > depth else "/*")

    return child(file), child(target)


def folder_graph(includes: list[Include]) -> Graph:
    graph: Graph = defaultdict(dict)
    for include in includes:
        if include.target and include.target.parent != include.file.parent:
            source, target = nodes_of(include.file, include.target)
            graph[source].setdefault(target, include)
    return graph


def shortest_cycle(graph: Graph, start: str) -> list[str]:
    """From `start` to the node that leads back to it, or empty."""
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        for node in graph.get(path[-1], {}):
            if node == start:
                return path
            if node not in seen:
                seen.add(node)
                paths.append([*path, node])
    return []


def cycles(includes: list[Include]) -> Iterator[str]:
    graph = folder_graph(includes)
    reported: set[str] = set()
    for start in sorted(graph):
        if start not in reported and (cycle := shortest_cycle(graph, start)):
            reported.update(cycle)
            steps = zip(cycle, [*cycle[1:], start], strict=True)
            evidence = "".join(f"\n  {graph[source][target]}" for source, target in steps)
            yield f"a cycle: {' -> '.join(cycle)} -> {start}{evidence}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]
    files = source_files(root)
    if not files:
        sys.exit(f"no C or C++ file lies under {root}")
    includes = [each for each in read_includes(root, files) if each.target != ARROW_ABI]
    faults = [
        *unknown_layers(files),
        *wrong_directions(includes),
        *strayed_libraries(includes),
        *cycles(includes),
    ]
    print(*faults, f"layout: {len(files)} files, {len(faults)} faults", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
