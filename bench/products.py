"""Times Cotan's contractions beside OpenBLAS, NumPy, PyTorch and JAX, and prints Markdown tables.

All get the same signed, row-major inputs and threads, and give a row-major result of the inputs' type. They sum in that
type, or in f32 for bf16, which Cotan runs under Fast. They take turns on the monotonic clock, and the last result of
each is compared with f64. Needs numpy, scipy (for its OpenBLAS), ml_dtypes, opt_einsum, torch and jax.
"""

import argparse
import importlib.util
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import jax
import ml_dtypes
import numpy as np
import opt_einsum
import torch
from product_cases import GROUPS, Case
from turns import Rival, in_this_process, print_header, print_row, run_again_with, take_turns, worker


def python_rivals(case: Case, operands: list[Any]) -> dict[str, Rival]:
    """Each writes into an array that exists where it can, and a network goes in the optimal order."""
    path = opt_einsum.contract_path(case.subscripts, *operands, optimize="optimal")[0]
    is_half = case.dtype == "bfloat16"
    tensors = [
        torch.from_numpy(x.view(np.int16)).view(torch.bfloat16) if is_half else torch.tensor(x) for x in operands
    ]
    arrays = [jax.device_put(x) for x in operands]
    jitted = jax.jit(lambda *x: jax.numpy.einsum(case.subscripts, *x, optimize=path, precision="highest"))
    rivals = {"JAX": lambda: jitted(*arrays).block_until_ready()}
    if case.subscripts in ("ik,k->i", "k,kj->j"):
        rivals["NumPy"] = lambda: operands[0] @ operands[1]
        rivals["PyTorch"] = lambda: tensors[0] @ tensors[1]
    elif case.is_matmul():
        out, torch_out = np.empty(jitted(*arrays).shape, case.dtype), torch.matmul(*tensors)
        rivals["NumPy"] = lambda: np.matmul(operands[0], operands[1], out=out)
        rivals["PyTorch"] = lambda: torch.matmul(*tensors, out=torch_out)
    else:
        rivals["NumPy"] = lambda: np.ascontiguousarray(
            np.einsum(case.subscripts, *operands, optimize=["einsum_path", *path])
        )
        rivals["PyTorch"] = lambda: torch.einsum(case.subscripts, *tensors).contiguous()
    return {name: in_this_process(f) for name, f in rivals.items() if not (is_half and name == "NumPy")}


def widened(x: Any) -> Any:
    if isinstance(x, torch.Tensor):
        x = x.float().numpy() if x.dtype == torch.bfloat16 else x.numpy()
    x = np.asarray(x)
    x = x.view(ml_dtypes.bfloat16) if x.dtype.kind == "V" else x
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def operands_of(case: Case) -> list[Any]:
    random = np.random.default_rng(0)
    parts = [random.uniform(-1, 1, (2, *shape)) for shape in case.shapes()]
    return [(x + 1j * y if "complex" in case.dtype else x).astype(case.dtype) for x, y in parts]


def openblas() -> str:
    scipy = importlib.util.find_spec("scipy")
    libraries = Path(scipy.origin).parents[1].glob("scipy.libs/*openblas*") if scipy and scipy.origin else ()
    return str(next(iter(libraries), "libopenblas.so.0"))


def compare(args: argparse.Namespace, case: Case, peak: float, folder: Path) -> float:
    """Prints a row, and returns its ratio."""
    operands = operands_of(case)
    files = [folder / f"{i}.npy" for i in range(len(operands))]
    for file, operand in zip(files, operands, strict=True):
        np.save(file, operand)
    is_half = case.dtype == "bfloat16"
    uses_blas = case.is_matmul() and not is_half
    options = ["--fast"] if is_half else ["--blas", openblas()] if uses_blas else []
    command = [args.tool, "product", case.subscripts, *files, "--threads", str(args.threads[0]), *options]
    with worker([*command, "-o", folder / "results.npz"], ["Cotan", "OpenBLAS"][: 1 + uses_blas]) as (figures, rivals):
        compiling, arena, flops = figures
        rivals |= python_rivals(case, operands)
        take_turns(rivals, args.turns, args.threads[0])
    for name, result in np.load(folder / "results.npz").items():
        rivals[name].result = result

    ours = rivals.pop("Cotan")
    name, best = min(rivals.items(), key=lambda item: item[1].median())
    exact = opt_einsum.contract(case.subscripts, *map(widened, operands))
    errors = [np.abs(widened(rival.result) - exact).max() / np.abs(exact).max() for rival in (ours, best)]
    rate = flops * (4 if "complex" in case.dtype else 1) / ours.median() / 1e9
    share = rate / peak / args.threads[0] * (2 if case.dtype in ("float64", "complex128") else 1)
    ratio = best.median() / ours.median()
    times = (f"{ours.median() * 1e3:.3g}", name, f"{best.median() * 1e3:.3g}", f"{ratio:.2f}")
    spread = f"{max(ours.spread(), best.spread()):.0%}"
    costs = (f"{compiling * 1e3:.0f}", f"{arena / 1e6:.1f}")
    print_row(case.name, case.dtype, *times, spread, f"{share:.0%}", *(f"{error:.0e}" for error in errors), *costs)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path("build/release/bin/cotan-bench"))
    parser.add_argument("--groups", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.here:
        for threads in args.threads:
            run_again_with(threads)
        return

    peak = float(subprocess.check_output([args.tool, "peak"]))
    for group in args.groups:
        print(f"\n{group}, threads: {args.threads[0]}. One core's measured peak is {peak:.0f} GFLOP/s in f32.")
        titles = ("Case", "Type", "Cotan, ms", "Best peer", "Its ms", "Times faster", "Spread", "Share of peak")
        print_header(*titles, "Error", "Peer's error", "Compile, ms", "Arena, MB")
        with tempfile.TemporaryDirectory() as folder:
            ratios = [compare(args, case, peak, Path(folder)) for case in GROUPS[group]]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}", flush=True)


if __name__ == "__main__":
    main()
