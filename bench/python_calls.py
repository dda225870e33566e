"""Times `import cotan`, and a trivial compiled call from Python beside JAX's."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any

import cotan as ct
import jax
import numpy as np

IMPORT = "import time; start = time.perf_counter(); import cotan; print(time.perf_counter() - start)"
CALLS = 20000


def microseconds(f: Callable[[Any], Any], x: Any) -> float:
    f(x)
    return sorted(timeit.repeat("f(x)", globals={"f": f, "x": x}, number=CALLS, repeat=15))[7] / CALLS * 1e6


def main() -> None:
    imports = sorted(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(15))
    print(f"import cotan: {imports[7] * 1e3:.0f} ms")
    x = np.ones(1, np.float32)
    for name, library, own in ("Cotan", ct, ct.jit(lambda x: +x)(x)), ("JAX", jax, jax.numpy.asarray(x)):
        double = library.jit(lambda x: x * 2)
        print(f"{name}: {microseconds(double, own):.2f} us on its own array, {microseconds(double, x):.2f} on NumPy's")


if __name__ == "__main__":
    main()
