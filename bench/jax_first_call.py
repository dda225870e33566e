"""Prints the milliseconds of JAX's first call of one eval's large derivative, then the same less a warm call."""

import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import logsumexp
from workloads import EVALS, Input

Job = tuple[Callable[..., Any], list[Any]]


def gmm(data: Input) -> Job:
    d = data["d"]
    columns, rows = np.triu_indices(d, 1)

    def log_posterior(alpha: Array, mu: Array, q: Array, lower: Array, x: Array) -> Array:
        factors = (jnp.exp(q)[:, None] * jnp.eye(d)).at[:, rows, columns].set(lower)
        whitened = jnp.einsum("kij,knj->kni", factors, x - mu[:, None])
        beta = (alpha + q.sum(1))[:, None] - 0.5 * (whitened**2).sum(2)
        return logsumexp(beta, 0).sum() - len(x) * logsumexp(alpha) - 0.5 * (factors**2).sum()

    return jax.grad(log_posterior, (0, 1, 2, 3)), [data[name] for name in ("alpha", "mu", "q", "l", "x")]


def ba(data: Input) -> Job:
    def error(camera: Array, point: Array, weight: Array, feature: Array) -> Array:
        rotation, x = camera[:3], point - camera[3:6]
        squared = rotation @ rotation
        angle = jnp.sqrt(jnp.where(squared == 0, 1, squared))
        axis = rotation / angle
        turned = x * jnp.cos(angle) + jnp.cross(axis, x) * jnp.sin(angle) + axis * (axis @ x) * (1 - jnp.cos(angle))
        seen = jnp.where(squared == 0, x + jnp.cross(rotation, x), turned)
        flat = seen[:2] / seen[2]
        r2 = flat @ flat
        return weight * (flat * (1 + camera[9] * r2 + camera[10] * r2**2) * camera[6] + camera[7:9] - feature)

    def blocks(cameras: Array, points: Array, weights: Array, features: Array, i: Array, j: Array) -> Array:
        parts = jax.vmap(jax.jacrev(error, (0, 1, 2)))(cameras[i], points[j], weights, features)
        return jnp.concatenate([parts[0], parts[1], parts[2][..., None]], 2)

    n, m, p = data["n"], data["m"], data["p"]
    tiled = [
        np.tile(data["cam"], (n, 1)),
        np.tile(data["x"], (m, 1)),
        np.full(p, data["w"]),
        np.tile(data["feat"], (p, 1)),
    ]
    return blocks, [*tiled, np.arange(p) % n, np.arange(p) % m]


def kmeans(data: Input) -> Job:
    def cost(centroids: Array, points: Array) -> Array:
        score = (centroids**2).sum(1) - 2 * points @ centroids.T
        return ((points - centroids[score.argmin(1)]) ** 2).sum()

    def direction(centroids: Array, points: Array) -> Any:
        slope, curvature = jax.jvp(lambda c: jax.grad(cost)(c, points), (centroids,), (jnp.ones_like(centroids),))
        return slope / curvature

    return direction, [data["centroids"], data["points"]]


def lse(data: Input) -> Job:
    return jax.grad(lambda x: x.max() + jnp.log(jnp.exp(x - x.max()).sum())), [data["x"]]


def llsq(data: Input) -> Job:
    def error(coefficients: Array) -> Array:
        t = jnp.arange(data["n"]) * 2 / (data["n"] - 1) - 1
        value, _ = jax.lax.scan(lambda total, c: (total * t + c, None), jnp.zeros_like(t), coefficients, reverse=True)
        return ((jnp.sign(t) - value) ** 2).sum() / 2

    return jax.grad(error), [data["x"]]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    name = sys.argv[1]
    jobs = {"gmm": gmm, "ba": ba, "kmeans": kmeans, "lse": lse, "llsq": llsq}
    function, values = jobs[name](EVALS[name].make(*EVALS[name].large))
    arguments = jax.block_until_ready([jax.device_put(np.asarray(value)) for value in values])
    compiled = jax.jit(function)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arguments))
        times.append(1e3 * (time.perf_counter() - start))
    print(times[0], times[0] - times[1])


if __name__ == "__main__":
    main()
