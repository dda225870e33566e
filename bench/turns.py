"""Rivals that take turns on the monotonic clock, in this process and in a worker, and the tables that report them."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A peer that allocates is timed at its best when glibc keeps what it frees.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_THRESHOLD_": "4000000000"}
TURN_SECONDS = 0.03
# Long enough for the last rival's threads to stop spinning.
PAUSE_SECONDS = 0.15


@dataclass
class Rival:
    time_of: Callable[[int], float]
    result: Any = None
    times: list[float] = field(default_factory=list)

    def median(self) -> float:
        return statistics.median(self.times)

    def spread(self) -> float:
        low, _, high = statistics.quantiles(self.times)
        return (high - low) / self.median()


def in_this_process(function: Callable[[], Any]) -> Rival:
    def time_of(calls: int) -> float:
        start = time.monotonic()
        for _ in range(calls):
            rival.result = function()
        return time.monotonic() - start

    rival = Rival(time_of)
    return rival


@contextmanager
def worker(command: Sequence[str | Path], names: Sequence[str]) -> Iterator[tuple[list[float], dict[str, Rival]]]:
    """The figures that a verb of cotan-bench prints first, and its rivals."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def answer() -> list[float]:
            line = process.stdout.readline() if process.stdout else ""
            return [float(word) for word in line.split()] or sys.exit(f"{command[0]} failed")

        def rival(name: str) -> Rival:
            def time_of(calls: int) -> float:
                print(name, calls, file=process.stdin, flush=True)
                return answer()[0]

            return Rival(time_of)

        yield answer(), {name: rival(name) for name in names}


def take_turns(rivals: dict[str, Rival], turns: int, threads: int) -> None:
    """After its first turns, a peer that is far behind the others sits out."""
    calls = {}
    for name, rival in rivals.items():
        rival.time_of(1)
        calls[name] = 1
        while (spent := rival.time_of(calls[name])) < TURN_SECONDS / 4:
            calls[name] *= 4
        calls[name] = max(1, round(calls[name] * TURN_SECONDS / spent))
    for turn in range(turns):
        for name, rival in rivals.items():
            others = (min(other.times) for key, other in rivals.items() if key != "Cotan")
            if turn < 2 or name == "Cotan" or min(rival.times) < 1.5 * min(others):
                time.sleep(PAUSE_SECONDS if threads > 1 else 0)
                rival.time_of(calls[name] // 2)
                rival.times.append(rival.time_of(calls[name]) / calls[name])


def run_again_with(threads: int) -> None:
    """The peers read their settings as they load, so each number of threads gets a process, which is given --here."""
    cores = sorted(os.sched_getaffinity(0))[:threads]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    environment |= KEEP_MEMORY | {"JAX_ENABLE_X64": "1", "JAX_PLATFORMS": "cpu", "COTAN_CACHE_DIR": ""}
    command = [sys.executable, *sys.argv, "--threads", str(threads), "--here"]
    subprocess.run(command, env=environment, check=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
