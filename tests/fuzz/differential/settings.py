"""How tenon runs a case. No setting may change the rows."""

from dataclasses import dataclass
from random import Random
from typing import Literal

TINY = (1, 2, 3, 7)
# Each of these may differ from the others, as some faults need one small and another larger.
THRESHOLDS = (
    *("frame_rows", "frame_bytes", "batch_rows", "batch_bytes", "held_batches", "notes"),
    *("lane_rows", "chunk_bytes", "scan_rows"),
    *("uncached_rows", "quick_rows", "partition_rows", "dictionary_rows", "timeline_rows"),
    *("cache_bytes", "store_bytes", "live_store_bytes", "slice_rows"),
)
Strings = Literal["offsets", "views", "dictionary"]
STRINGS: tuple[Strings, ...] = ("offsets", "offsets", "views", "dictionary")


@dataclass(frozen=True)
class Settings:
    # The items of TENON_THRESHOLDS.
    thresholds: tuple[str, ...] = ()
    threads: int = 1
    # The input is cut into batches of at most this many rows.
    input_rows: int | None = None
    # For SET cpu, or empty for this processor.
    cpu: str = ""
    # The layouts of the driving strings, and of the output's. Only the library has these two.
    strings_in: Strings = "offsets"
    strings_out: Strings = "offsets"
    # The library probes its tables in the files of a cache.
    cached: bool = False
    # Only the command line has these two.
    rejects: bool = False
    misses: bool = False
    # Runs it on the command line, which alone spills.
    may_spill: bool = False
    # That alone has state on disk, too. A live case is instead replayed on both kinds of state.
    on_disk: bool = False
    is_replayed: bool = False

    @property
    def on_command_line(self) -> bool:
        return self.rejects or self.misses or self.may_spill or self.on_disk

    @property
    def variable(self) -> str:
        return ",".join(self.thresholds)


def _tiny_thresholds(rng: Random) -> tuple[str, ...]:
    if rng.random() < 0.5:
        return (str(rng.choice(TINY)),)
    names = rng.sample(THRESHOLDS, rng.randint(1, 3))
    others = rng.choice((*TINY, 7, 16, 64))
    return (str(others), *(f"{name}={rng.choice((*TINY, 32))}" for name in names))


def random_settings(rng: Random, tiny: bool, reports: bool) -> Settings:
    rejects, misses = rng.choice(((True, False), (False, True), (True, True)))
    return Settings(
        thresholds=_tiny_thresholds(rng) if tiny else (),
        threads=rng.choice((1, 1, 2, 4)),
        input_rows=rng.choice((None, None, None, 5, 40)),
        cpu=rng.choice(("", "", "", "x86-64")),
        strings_in=rng.choice(STRINGS),
        strings_out=rng.choice(STRINGS),
        rejects=reports and rejects,
        misses=reports and misses,
    )
