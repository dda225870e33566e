"""Programs from science and engineering, each written once for both Cotan and JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Library:
    xp: Any
    transforms: Any
    scan: Callable[..., Any]
    logsumexp: Callable[..., Any]
    solve_lower: Callable[..., Any]


Case = tuple[Callable[..., Any], tuple[Any, ...]]


def normal(*shape: int) -> Any:
    return np.random.default_rng(shape).normal(size=shape)


def kalman(lib: Library, states: int = 6, seen: int = 3, steps: int = 2000) -> Case:
    """The gradient of a Kalman filter's log likelihood by its four matrices."""
    xp = lib.xp

    def log_likelihood(model: Any, ys: Any) -> Any:
        a, h, q, r = model

        def step(belief: Any, y: Any) -> Any:
            mean, covariance = a @ belief[0], a @ belief[1] @ a.T + q @ q.T
            factor = xp.linalg.cholesky(h @ covariance @ h.T + r @ r.T)
            gain, white = lib.solve_lower(factor, h @ covariance), lib.solve_lower(factor, y - h @ mean)
            score = -xp.sum(white**2) / 2 - xp.sum(xp.log(xp.linalg.diagonal(factor)))
            return (mean + gain.T @ white, covariance - gain.T @ gain), score

        return xp.sum(lib.scan(step, (xp.zeros(states), xp.eye(states)), ys)[1])

    model = normal(states, states) / (2 * states**0.5), normal(seen, states), np.eye(states) / 3, np.eye(seen)
    return lib.transforms.grad(log_likelihood), (model, normal(steps, seen))


def bodies(lib: Library, count: int = 128, steps: int = 50) -> Case:
    """The gradient of where gravitating bodies end, by their first velocities and their masses."""
    xp = lib.xp

    def spread(velocities: Any, masses: Any, positions: Any) -> Any:
        def step(state: Any, _: Any) -> Any:
            x, v = state
            apart = x[None] - x[:, None]
            squared = xp.sum(apart**2, axis=-1) + 0.01
            v += 0.01 * xp.sum(apart * (masses / (squared * xp.sqrt(squared)))[..., None], axis=1)
            return (x + 0.01 * v, v), None

        return xp.sum(lib.scan(step, (positions, velocities), None, steps)[0][0] ** 2)

    return lib.transforms.grad(spread, (0, 1)), (normal(3, count).T.copy(), np.full(count, 1 / count), normal(count, 3))


def arm(lib: Library, joints: int = 7, poses: int = 4096) -> Case:
    """The Jacobians of a robot hand's frame by its joints' angles, from Denavit and Hartenberg's parameters."""
    xp = lib.xp

    def hand(angles: Any, links: Any) -> Any:
        frame = xp.eye(4)
        for i in range(joints):
            length, twist, offset = links[i]
            c, s, ct, st = xp.cos(angles[i]), xp.sin(angles[i]), xp.cos(twist), xp.sin(twist)
            rows = [c, -s * ct, s * st, length * c], [s, c * ct, -c * st, length * s], [0, st, ct, offset], [0, 0, 0, 1]
            frame = frame @ xp.asarray(rows)
        return frame[:3]

    return lib.transforms.vmap(lib.transforms.jacfwd(hand), (0, None)), (normal(poses, joints), normal(joints, 3))


def heat(lib: Library, side: int = 128, steps: int = 200) -> Case:
    """The gradient of a plate's misfit to measured temperatures, by its conductivity at each point."""
    xp = lib.xp

    def misfit(log_conductivity: Any, first: Any, measured: Any) -> Any:
        k = xp.exp(log_conductivity)

        def step(u: Any, _: Any) -> Any:
            laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
            return u + xp.pad(0.1 * k * laplacian, 1), None

        return xp.sum((lib.scan(step, first, None, steps)[0] - measured) ** 2)

    return lib.transforms.grad(misfit), (normal(side - 2, side - 2) / 10, normal(side, side), np.zeros((side, side)))


def markov(lib: Library, states: int = 16, symbols: int = 30, steps: int = 5000) -> Case:
    """The gradient of a hidden Markov model's log likelihood, by the forward algorithm on logarithms."""
    xp = lib.xp

    def log_likelihood(logits: Any, observed: Any) -> Any:
        moves, emits = (each - lib.logsumexp(each, axis=1, keepdims=True) for each in logits)

        def step(alpha: Any, symbol: Any) -> Any:
            return lib.logsumexp(alpha[:, None] + moves, axis=0) + emits[:, symbol], None

        return lib.logsumexp(lib.scan(step, xp.zeros(states), observed)[0])

    observed = np.random.default_rng(0).integers(symbols, size=steps)
    return lib.transforms.grad(log_likelihood), ((normal(states, states), normal(states, symbols)), observed)


CASES: dict[str, Callable[..., Case]] = {case.__name__: case for case in (kalman, bodies, arm, heat, markov)}
