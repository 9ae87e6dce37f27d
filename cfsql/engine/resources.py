"""How much of the machine to use, and how long to wait. No setting here changes a result."""

import os
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from cfsql.errors import UsageError
from cfsql.options import Options, option

_MB = 10**6
_SIZE = re.compile(r"(\d+\.?\d*)\s*([kmgtp]?)(i?)b?", re.IGNORECASE)
_BYTES_A_ROW = 200  # of a batch at its peak, with room left for the tables that it reads
BYTES_AN_ENTRY = 12  # of a packed list: a number and a weight
_SMALL_BATCH = 600_000


@dataclass(frozen=True)
class Machine(Options):
    heading = "The machine"

    threads: int | None = option(
        None, "N", "How many threads to use; all cores by default.", between=(1, 1024)
    )
    memory_limit: str | None = option(
        None, "SIZE", "The most memory to use, such as 600MB. Beyond it, work spills to disk."
    )
    batch_size: int | None = option(
        None, "ROWS", "How many rows one batch of work may make.", between=(1, 10**12)
    )
    temp_dir: Path | None = option(None, "FOLDER", "The folder that work spills to.")
    wait: float = option(
        5.0, "SECONDS", "How long to wait for a locked database.", between=(0, 10**9)
    )


@dataclass(frozen=True)
class Resources:
    threads: int
    memory: int
    batch_size: int | None
    wait: float = Machine.wait
    asked: tuple[int | None, int | None] = (None, None)  # the threads and memory that were given

    @classmethod
    def of(
        cls,
        threads: int | None = None,
        memory_limit: str | None = None,
        batch_size: int | None = None,
        wait: float | None = None,
    ) -> "Resources":
        machine = Machine.of({"threads": threads, "batch_size": batch_size, "wait": wait})
        asked = (machine.threads, None if memory_limit is None else bytes_in(memory_limit))
        return cls(1, 0, machine.batch_size, machine.wait, asked).within(_cores(), sys.maxsize)

    def within(self, cores: int, most_memory: int) -> "Resources":
        """With defaults that keep to these limits. What was asked for stands."""
        threads, memory = self.asked
        # Each of DuckDB's threads holds buffers of its own, which it cannot spill.
        threads = threads or max(1, min(cores, _cores(), (memory or most_memory) // (200 * _MB)))
        memory = memory or min(600 * _MB * max(threads, 2), most_memory)
        return replace(self, threads=threads, memory=memory)

    @property
    def entries_in_memory(self) -> int:
        """How many neighbours fit beside the batches, in a third of the limit."""
        return self.memory // 3 // BYTES_AN_ENTRY

    def batches_a_round(self, size: int) -> int:
        """As many as make `entries_in_memory` rows, and the same number for every thread."""
        return max(self.entries_in_memory // size // self.threads, 1) * self.threads

    def rows_a_batch(self, rows_scanned: int) -> int:
        """Small batches stay in the cache, but each one must outweigh the tables that it scans."""
        most = max(1, self.memory // self.threads // _BYTES_A_ROW)
        return self.batch_size or min(max(_SMALL_BATCH, rows_scanned // 6), most)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bytes_in(text: str) -> int:
    match = _SIZE.fullmatch(str(text).strip())
    if not match or not match[2] or not 0 < float(match[1]) < 10**6:
        raise UsageError(f"--memory-limit must be a size such as 600MB or 4GB, not {text!r}.")
    base = 1024 if match[3] else 1000
    return int(float(match[1]) * base ** ("kmgtp".index(match[2].lower()) + 1))
