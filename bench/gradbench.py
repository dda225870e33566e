"""Times cotan-gradbench beside a folder of GradBench's C++ programs, and prints Markdown tables.

Rivals take turns, each in a fresh process, and a figure is the median of the rounds' medians. Every answer is compared
with the peer's. Needs NumPy, and JAX for --jax.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from turns import KEEP_MEMORY, print_header, print_row
from workloads import EVALS, Input


@dataclass
class Run:
    answer: Any
    milliseconds: float
    prepare: float = 0
    arena_bytes: int = 0


def median_of(timings: list[dict[str, Any]], name: str) -> float:
    return float(statistics.median(timing["nanoseconds"] for timing in timings if timing["name"] == name)) / 1e6


def run_cotan(tool: Path, name: str, function: str, data: Input, threads: int) -> Run:
    message = json.dumps({"id": 0, "kind": "evaluate", "module": name, "function": function, "input": data})
    command = [str(tool), "--threads", str(threads)]
    environment = os.environ | {"COTAN_DEBUG": "plan"}
    done = subprocess.run(command, input=message + "\n", capture_output=True, text=True, check=True, env=environment)
    reply = json.loads(done.stdout)
    if not reply["success"]:
        sys.exit(f"{name} {function}: {reply['error']}")
    arena = int(re.findall(r"^arena: (\d+)", done.stderr, re.MULTILINE)[-1])
    return Run(reply["output"], median_of(reply["timings"], "evaluate"), median_of(reply["timings"], "prepare"), arena)


def run_peer(folder: Path, name: str, function: str, data: Input) -> Run:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(data, file)
        file.flush()
        command = [str(folder / name), file.name, function]
        done = subprocess.run(command, capture_output=True, check=True, env=os.environ | KEEP_MEMORY)
    answer, *timings = map(json.loads, done.stdout.splitlines())
    return Run(answer, median_of(timings, "evaluate"))


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(theirs, dict):
        return all(agree(ours[key], value, tolerance) for key, value in theirs.items())
    a, b = np.array(ours, dtype=float), np.array(theirs, dtype=float)
    return a.shape == b.shape and bool(np.abs(a - b).max() <= tolerance * np.abs(b).max())


def summarise(runs: list[Run]) -> Run:
    milliseconds = statistics.median(run.milliseconds for run in runs)
    return Run(runs[0].answer, milliseconds, statistics.median(run.prepare for run in runs), runs[0].arena_bytes)


def compare(args: argparse.Namespace, name: str, function: str, sizes: tuple[int, ...]) -> tuple[Run, Run, Run]:
    """Cotan on one thread and on two, and the peer."""
    data = EVALS[name].make(*sizes) | {"min_runs": 3, "min_seconds": 0.05 if args.small else 0.5}
    rounds = [
        (
            run_cotan(args.tool, name, function, data, 1),
            run_cotan(args.tool, name, function, data, 2),
            run_peer(args.peer, name, function, data),
        )
        for _ in range(args.rounds)
    ]
    one, two, peer = (summarise(list(runs)) for runs in zip(*rounds, strict=True))
    if one.answer != two.answer or not agree(one.answer, peer.answer, EVALS[name].tolerance):
        sys.exit(f"{name} {function} {sizes}: the answers differ")
    return one, two, peer


def compare_with_jax(prepare: dict[str, float], rounds: int) -> None:
    print_header("Derivative", "Trace and compile, ms", "JAX's first call, ms", "Share", "Less a warm call, ms")
    for name, ours in prepare.items():
        command = [sys.executable, str(Path(__file__).with_name("jax_first_call.py")), name]
        times = [[float(word) for word in subprocess.check_output(command).split()] for _ in range(rounds)]
        first, compiling = np.median(times, 0)
        print_row(name, f"{ours:.0f}", f"{first:.0f}", f"{ours / first:.2f}", f"{compiling:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path("build/release/bin/cotan-gradbench"))
    parser.add_argument("--peer", type=Path, required=True, help="the folder of the peer's programs, one for each eval")
    parser.add_argument("--evals", nargs="+", choices=list(EVALS), default=list(EVALS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="time the small workloads instead of the large ones")
    parser.add_argument("--jax", action="store_true", help="also compare compile times with JAX's first call")
    args = parser.parse_args()
    if args.small and args.jax:
        parser.error("--jax is for the large workloads")

    print_header("Eval", "Function", "Sizes", "Cotan, ms", "Peer, ms", "Times faster", "Two threads gain", "Arena, MB")
    prepare: dict[str, float] = {}
    for name in args.evals:
        spec = EVALS[name]
        for sizes in spec.small if args.small else (spec.large,):
            for function in spec.functions:
                one, two, peer = compare(args, name, function, sizes)
                times = (f"{run.milliseconds:.3g}" for run in (one, peer))
                gains = (f"{peer.milliseconds / one.milliseconds:.1f}", f"{one.milliseconds / two.milliseconds:.2f}")
                arena = f"{max(one.arena_bytes, two.arena_bytes) / 1e6:.1f}"
                print_row(name, function, ", ".join(map(str, sizes)), *times, *gains, arena)
                prepare[name] = max(prepare.get(name, 0), one.prepare)
    if args.jax:
        compare_with_jax(prepare, args.rounds)


if __name__ == "__main__":
    main()
