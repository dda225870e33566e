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


@dataclass(frozen=True)
class Eval:
    primal: str
    derivative: str
    make: Callable[..., Input]
    large: tuple[int, ...]
    small: tuple[tuple[int, ...], ...]


EVALS = {
    "gmm": Eval(
        "objective", "jacobian", gmm, (64, 100, 1000), ((3, 4, 37), (2, 5, 1000), (10, 25, 1000), (20, 10, 1000))
    ),
    "ba": Eval(
        "objective", "jacobian", ba, (356, 226730, 1255268), ((3, 5, 17), (49, 7776, 31843), (161, 48126, 182072))
    ),
    "kmeans": Eval(
        "cost", "dir", kmeans, (1000, 10000, 16), ((10, 1000, 8), (10, 1000, 16), (100, 1000, 8), (100, 1000, 16))
    ),
    "lse": Eval("primal", "gradient", lse, (1280000,), ((1003,), (2500,), (20000,))),
    "llsq": Eval("primal", "gradient", llsq, (16392, 128), ((33, 7), (16, 128), (256, 128), (2048, 128))),
}
