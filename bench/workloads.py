"""Seeded inputs with the sizes of GradBench's workloads, in its JSON form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Input = dict[str, Any]


def gmm(d: int, k: int, n: int) -> Input:
    normal = np.random.default_rng(1).normal
    shapes = {"x": (n, d), "alpha": (k,), "mu": (k, d), "q": (k, d), "l": (k, d * (d - 1) // 2)}
    arrays = {name: normal(size=shape).tolist() for name, shape in shapes.items()}
    return {"d": d, "k": k, "n": n, "m": 0, "gamma": 1.0, **arrays}


def ba(n: int, m: int, p: int) -> Input:
    camera = [0.3, -0.9, 0.6, 12.0, 20.0, 35.0, 500.0, 4.0, -6.0, 0.05, 0.002]
    return {"n": n, "m": m, "p": p, "cam": camera, "x": [5.0, 1.0, 2.0], "w": 0.5, "feat": [300.0, 700.0]}


def kmeans(k: int, n: int, d: int) -> Input:
    points = np.random.default_rng(2).random((n, d))
    return {"points": points.tolist(), "centroids": (points[:k] + 0.01).tolist()}


def lse(n: int) -> Input:
    return {"x": np.random.default_rng(3).random(n).tolist()}


def llsq(n: int, m: int) -> Input:
    return {"x": np.random.default_rng(4).random(m).tolist(), "n": n}


def ht(vertices: int, points: int) -> Input:
    """A made-up hand: a wrist, five fingers of four bones and a forearm, with each vertex following two bones."""
    random = np.random.default_rng(5)
    bones, triangles = 22, 1084
    frames = np.tile(np.eye(4), (2, bones, 1, 1))
    frames[:, :, :3] += random.normal(0, 0.1, (2, bones, 3, 4))
    weights = np.zeros((vertices, bones))
    for share in (0.7, 0.3):
        weights[np.arange(vertices), random.integers(bones, size=vertices)] += share
    model = {
        "bone_count": bones,
        "bone_names": [f"bone{i}" for i in range(bones)],
        "parents": [-1] + [0 if i % 4 == 0 else i for i in range(bones - 1)],
        "base_relatives": frames[0].tolist(),
        "inverse_base_absolutes": frames[1].tolist(),
        "base_positions": np.pad(random.normal(size=(vertices, 3)), ((0, 0), (0, 1)), constant_values=1).tolist(),
        "weights": weights.tolist(),
        "triangles": random.integers(vertices, size=(triangles, 3)).tolist(),
        "is_mirrored": False,
    }
    data = {
        "model": model,
        "correspondences": random.integers(triangles, size=points).tolist(),
        "points": random.normal(size=(points, 3)).tolist(),
    }
    return {"theta": random.normal(size=26).tolist(), "data": data, "us": (random.random((points, 2)) / 2).tolist()}


def lstm(layers: int, steps: int) -> Input:
    random, bits = np.random.default_rng(6), 14
    shapes = {"main_params": (2 * layers, 4 * bits), "extra_params": (3, bits), "state": (2 * layers, bits)}
    arrays = {name: random.random(shape).tolist() for name, shape in shapes.items()}
    return arrays | {"sequence": random.integers(2, size=(steps, bits)).astype(float).tolist()}


def ode(n: int, steps: int) -> Input:
    return {"x": np.random.default_rng(7).random(n).tolist(), "s": steps}


def det(n: int) -> Input:
    return {"A": np.random.default_rng(8).normal(size=n * n).tolist(), "ell": n}


@dataclass(frozen=True)
class Eval:
    functions: tuple[str, ...]
    make: Callable[..., Input]
    large: tuple[int, ...]
    small: tuple[tuple[int, ...], ...] = ()
    tolerance: float = 1e-9


MODES = ("ff", "fr", "rf", "rr")
EVALS = {
    "gmm": Eval(
        ("objective", "jacobian"), gmm, (64, 100, 1000), ((3, 4, 37), (2, 5, 1000), (10, 25, 1000), (20, 10, 1000))
    ),
    "ba": Eval(
        ("objective", "jacobian"), ba, (356, 226730, 1255268), ((3, 5, 17), (49, 7776, 31843), (161, 48126, 182072))
    ),
    "kmeans": Eval(
        ("cost", "dir"), kmeans, (1000, 10000, 16), ((10, 1000, 8), (10, 1000, 16), (100, 1000, 8), (100, 1000, 16))
    ),
    "lse": Eval(("primal", "gradient"), lse, (1280000,), ((1003,), (2500,), (20000,))),
    "llsq": Eval(("primal", "gradient"), llsq, (16392, 128), ((33, 7), (16, 128), (256, 128), (2048, 128))),
    "ht": Eval(("objective", "jacobian"), ht, (10000, 51200), ((544, 100), (544, 3200))),
    "lstm": Eval(("objective", "jacobian"), lstm, (6, 8192), ((2, 1024), (4, 4096))),
    "ode": Eval(("primal", "gradient"), ode, (100000, 100), ((20, 10), (1000, 100))),
    "det": Eval(("primal", "gradient"), det, (10,), ((5,), (7,))),
    # A descent stops within its own tolerance of the answer.
    "particle": Eval(MODES, lambda: {"w": 0.0}, (), tolerance=1e-4),
    "saddle": Eval(MODES, lambda: {"start": [1.0, 1.0]}, (), tolerance=1e-4),
}
