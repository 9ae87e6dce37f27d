"""Times whole processes, and reads their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

Command = Sequence[object]
Tool = Callable[..., Command]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float


def cfsql(*arguments: object) -> Command:
    return [Path(sys.executable).with_name("cfsql"), *arguments]


def installed(venv: Path, program: str = "cfsql") -> Tool:
    """Another cfsql, which a PYTHONPATH must not replace with this one."""
    return lambda *arguments: ["env", "-u", "PYTHONPATH", venv / "bin" / program, *arguments]


def python(*arguments: object) -> Command:
    return [sys.executable, *arguments]


def run(*commands: Command) -> Cost:
    """The commands one after another: their total time, highest peak and last output."""
    seconds = peak = busy = 0.0
    for command in commands:
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds += time.perf_counter() - started
            busy += usage.ru_utime + usage.ru_stime
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            if process.returncode:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
            output = out.read()
        # Linux counts in KiB, macOS in bytes.
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
    return Cost(seconds, peak, output, busy)


def race(jobs: dict[str, list[Command]], repeats: int) -> dict[str, Cost]:
    """Takes turns, so that a noisy minute hits every job, and keeps the median time."""
    rounds = [{name: run(*job) for name, job in jobs.items()} for _ in range(repeats)]
    return {
        name: Cost(
            statistics.median(costs[name].seconds for costs in rounds),
            max(costs[name].megabytes for costs in rounds),
            rounds[-1][name].output,
            statistics.median(costs[name].cpu_seconds for costs in rounds),
        )
        for name in jobs
    }


def show(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(*headers, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    console = Console(width=200, markup=False, highlight=False)
    console.print(title)
    console.print(table)
