"""Times the forward and backward passes of networks in Cotan, PyTorch and JAX, and prints a Markdown table.

All start from the same f32 parameters and data. A recurrence must agree on its weight's gradient, and a training step
on the loss after one update. Needs numpy, torch and jax.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import network_peers as peers
import numpy as np
from turns import in_this_process, print_header, print_row, run_again_with, take_turns, worker

SIZES = ((1, 64), (1, 256), (12, 64))
NETWORKS = [*peers.GATES, "mlp", "cnn", "decoder"]


def compare(args: argparse.Namespace, name: str, title: str, data: peers.Data, steps: dict[str, peers.Step]) -> None:
    threads = args.threads[0]
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "data.npz"), Path(folder, "result.npy")
        np.savez(given, **data)
        command = [args.tool, "network", name, given, "-o", result, "--threads", str(threads)]
        with worker(command, ["Cotan"]) as ((first_call, our_bytes), rivals):
            ours, first_calls = np.load(result), {}
            for peer, step in steps.items():
                start = time.monotonic()
                step.call()
                first_calls[peer] = time.monotonic() - start
                if np.abs(np.asarray(step.call()).reshape(ours.shape) - ours).max() > 1e-3 * np.abs(ours).max():
                    sys.exit(f"{title}: {peer} disagrees")
                rivals[peer] = in_this_process(step.call)
            take_turns(rivals, args.turns, threads)
    times = {key: rival.median() for key, rival in rivals.items()}
    cells = (f"{times[key] * 1e3:.3g}" if key in times else "" for key in ("Cotan", "PyTorch", "JAX"))
    best = min(steps, key=lambda peer: times[peer])
    spread = f"{max(rivals[key].spread() for key in ('Cotan', best)):.0%}"
    ratio = f"{times[best] / times['Cotan']:.2f}"
    memory = (f"{size / 1e6:.3g}" for size in (our_bytes, steps[best].bytes_beyond_inputs()))
    print_row(title, threads, *cells, ratio, spread, *memory, f"{first_call:.2f}", f"{first_calls['JAX']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path("build/release/bin/cotan-bench"))
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.here:
        titles = ("Network", "Threads", "Cotan, ms", "PyTorch", "JAX", "Times faster", "Spread")
        print_header(*titles, "MB", "The peer's", "First call, s", "JAX's")
        sys.stdout.flush()
        for threads in args.threads:
            run_again_with(threads)
        return

    for name in args.networks:
        if name not in peers.GATES:
            data = peers.network_data(name)
            steps = {"PyTorch": peers.torch_training(name, data), "JAX": peers.jax_training(name, data)}
            compare(args, name, name, data, steps)
            continue
        for heads, size in SIZES:
            data = peers.recurrent_data(name, heads, size)
            steps = {"JAX": peers.jax_recurrent(name, data)}
            if name == "lstm":
                steps["PyTorch"] = peers.torch_lstm(data)
            compare(args, name, f"{name}, {heads} of {size}", data, steps)


if __name__ == "__main__":
    main()
