"""Running the built programs as a user would, on StableHLO text written here."""

import os
import resource
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

BUILD = Path(os.environ.get("COTAN_BUILD", Path(__file__).resolve().parents[2] / "build/release"))
COTAN = BUILD / "bin/cotan"

ELEMENT_TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}
DTYPES = [np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name) for name in ELEMENT_TYPES]


def cotan(*arguments: str | Path, status: int = 0, limits: Mapping[int, int] | None = None) -> str:
    """Its standard output if it is to succeed, and otherwise its complaint. `limits` are those of setrlimit."""

    def restrict() -> None:
        for kind, limit in (limits or {}).items():
            resource.setrlimit(kind, (limit, limit))

    done = subprocess.run(
        [COTAN, *arguments], capture_output=True, text=True, timeout=120, preexec_fn=restrict if limits else None
    )
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


def example(name: str, *arguments: str, status: int = 0) -> str:
    """The same for example-NAME."""
    done = subprocess.run([BUILD / f"bin/example-{name}", *arguments], capture_output=True, timeout=300)
    assert done.returncode == status, done.stderr.decode()
    return (done.stdout if status == 0 else done.stderr).decode()


def type_of(array: Any) -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in array.shape)}{ELEMENT_TYPES[array.dtype.name]}>"


def identity_program(arrays: Sequence[Any]) -> Path:
    """A program, in the current folder, that returns arguments like these."""
    types = ", ".join(map(type_of, arrays))
    parameters = ", ".join(f"%a{i}: {type_of(array)}" for i, array in enumerate(arrays))
    returned = f"{', '.join(f'%a{i}' for i in range(len(arrays)))} : {types}" if arrays else ""
    path = Path("identity.mlir")
    path.write_text(f"func.func @main({parameters}) -> ({types}) {{\n  return {returned}\n}}\n")
    return path


def read_npz(path: str | Path) -> list[Any]:
    with np.load(path) as archive:
        assert archive.files == [f"arr_{i}" for i in range(len(archive.files))]
        return [archive[name] for name in archive.files]
