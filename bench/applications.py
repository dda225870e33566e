"""Times the programs of application_cases.py in Cotan and JAX, in f64, and prints a Markdown table.

A case is its name, and perhaps its sizes: kalman or kalman,20,5,500. The two must agree, and take turns.
"""

import argparse
import functools
import sys

import cotan as ct
import jax
import numpy as np
from application_cases import CASES, Library
from turns import in_this_process, print_header, print_row, run_again_with, take_turns

COTAN = Library(ct, ct, ct.scan, ct.logsumexp, functools.partial(ct.linalg.solve_triangular, lower=True))
JAX = Library(
    jax.numpy, jax, jax.lax.scan, jax.nn.logsumexp, functools.partial(jax.scipy.linalg.solve_triangular, lower=True)
)


def compare(case: str, threads: int, turns: int) -> None:
    name, *sizes = case.split(",")
    (ours, arguments), (theirs, _) = (CASES[name](library, *map(int, sizes)) for library in (COTAN, JAX))
    ours, theirs, on_device = ct.jit(ours, threads=threads), jax.jit(theirs), jax.device_put(arguments)
    rivals = {
        "Cotan": in_this_process(lambda: ours(*arguments)),
        "JAX": in_this_process(lambda: jax.block_until_ready(theirs(*on_device))),
    }
    first_calls = [f"{rival.time_of(1):.2f}" for rival in rivals.values()]
    for found, wanted in zip(*(jax.tree.leaves(rival.result) for rival in rivals.values()), strict=True):
        if not np.abs(np.asarray(found) - wanted).max() <= 1e-7 * np.abs(wanted).max():
            sys.exit(f"{case}: the two disagree")
    take_turns(rivals, turns, threads)
    times = [rival.median() for rival in rivals.values()]
    print_row(case, threads, *(f"{each * 1e3:.3g}" for each in times), f"{times[1] / times[0]:.2f}", *first_calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=list(CASES))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.here:
        for case in args.cases:
            compare(case, args.threads[0], args.turns)
        return
    print_header("Program", "Threads", "Cotan, ms", "JAX", "Times faster", "First call, s", "JAX's")
    for threads in args.threads:
        run_again_with(threads)


if __name__ == "__main__":
    main()
