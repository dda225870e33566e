"""The programs that export_programs.cpp writes."""

import subprocess
from pathlib import Path

import numpy as np
from cli import BUILD
from workloads import EVALS

# Each derivative, at small sizes.
DERIVATIVES = [
    ("gmm", "jacobian", (3, 4, 37)),
    ("ba", "jacobian", (3, 5, 17)),
    ("kmeans", "dir", (10, 300, 8)),
    ("lse", "gradient", (1003,)),
    ("llsq", "gradient", (33, 7)),
    ("ht", "jacobian", (50, 20)),
    ("lstm", "jacobian", (2, 30)),
    ("ode", "gradient", (20, 10)),
    ("det", "gradient", (5,)),
    *((name, mode, ()) for name in ("particle", "saddle") for mode in ("ff", "fr", "rf", "rr")),
]


def export_op_cases():
    subprocess.run([BUILD / "tests/export_programs"], check=True)
    return sorted(path.stem for path in Path().glob("*.mlir"))


def fields_of(data, prefix=""):
    for name, value in data.items():
        if isinstance(value, dict):
            yield from fields_of(value, f"{prefix}{name}.")
        elif np.asarray(value).dtype.kind != "U":
            yield prefix + name, np.asarray(value, np.float64)


def export_derivative(name, function, sizes):
    np.savez("fields.npz", **dict(fields_of(EVALS[name].make(*sizes))))
    subprocess.run([BUILD / "tests/export_programs", name, function, "fields.npz"], check=True)
