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


def ht(data: Input) -> Job:
    model = data["data"]["model"]
    parents = model["parents"]

    def turn(angle: Array, first: int, second: int) -> Array:
        rows, columns = np.array([first, first, second, second]), np.array([first, second, first, second])
        c, s = jnp.cos(angle), jnp.sin(angle)
        return jnp.eye(4).at[rows, columns].set(jnp.stack([c, -s, s, c]))

    def errors(
        pose: Array, us: Array, relatives: Array, into: Array, rest: Array, weights: Array, corners: Array
    ) -> Array:
        fingers = pose[6:].reshape(5, 4)
        bends = jnp.pad(jnp.pad(fingers[:, np.array([0, 2, 3])], ((0, 0), (1, 0))).ravel(), 1)
        spreads = jnp.pad(jnp.pad(fingers[:, 1:2], ((0, 0), (1, 2))).ravel(), 1)
        posed = relatives @ jax.vmap(lambda bend, spread: turn(spread, 0, 1) @ turn(bend, 1, 2))(bends, spreads)
        frames: list[Array] = []
        for bone, parent in enumerate(parents):
            frames.append(posed[bone] if parent < 0 else frames[parent] @ posed[bone])
        skinned = jnp.einsum("vb,bij,vj->vi", weights, (jnp.stack(frames) @ into)[:, :3], rest)
        angle = jnp.linalg.norm(pose[:3])
        cross = jnp.cross(jnp.eye(3), pose[:3] / angle)
        rotation = jnp.eye(3) + jnp.sin(angle) * cross + (1 - jnp.cos(angle)) * cross @ cross
        shares = jnp.concatenate([us, 1 - us.sum(1, keepdims=True)], 1)
        return -jnp.einsum("nc,nci->ni", shares, (skinned @ rotation.T + pose[3:6])[corners])

    def jacobian(pose: Array, us: Array, *hand: Array) -> Any:
        return jax.jacfwd(lambda p, shift: errors(p, us + shift, *hand), (0, 1))(pose, jnp.zeros(2))

    arrays = [model[name] for name in ("base_relatives", "inverse_base_absolutes", "base_positions", "weights")]
    return jacobian, [data["theta"], data["us"], *arrays, np.array(model["triangles"])[data["data"]["correspondences"]]]


def lstm(data: Input) -> Job:
    def run_layer(inputs: Array, layer: tuple[Array, Array]) -> tuple[Array, None]:
        (weight, bias), initial = layer

        def step(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
            gates = jnp.stack([x, state[0], x, state[0]]) * weight + bias
            cell = state[1] * jax.nn.sigmoid(gates[0]) + jax.nn.sigmoid(gates[1]) * jnp.tanh(gates[3])
            hidden = jax.nn.sigmoid(gates[2]) * jnp.tanh(cell)
            return (hidden, cell), hidden

        return jax.lax.scan(step, (initial[0], initial[1]), inputs)[1], None

    def loss(layers: Array, ends: Array, states: Array, sequence: Array) -> Array:
        bits = sequence.shape[1]
        stacked = (layers.reshape(-1, 2, 4, bits), states.reshape(-1, 2, bits))
        scores = jax.lax.scan(run_layer, sequence[:-1] * ends[0], stacked)[0] * ends[1] + ends[2]
        return -(sequence[1:] * (scores - jnp.log(jnp.exp(scores).sum(1, keepdims=True) + 2))).mean()

    return jax.grad(loss, (0, 1)), [data[name] for name in ("main_params", "extra_params", "state", "sequence")]


def ode(data: Input) -> Job:
    def last_component(x: Array) -> Any:
        h = 2 / data["s"]

        def slope(y: Array) -> Array:
            return x * jnp.pad(y[:-1], (1, 0), constant_values=1)

        def step(_: Array, y: Array) -> Any:
            k1 = slope(y)
            k2 = slope(y + h / 2 * k1)
            k3 = slope(y + h / 2 * k2)
            return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3))

        return jax.lax.fori_loop(0, data["s"], step, jnp.zeros_like(x))[-1]

    return jax.grad(last_component), [data["x"]]


def det(data: Input) -> Job:
    def determinant(a: Array) -> Array:
        n = len(a)
        if n == 1:
            return a[0, 0]

        def minor(column: Array) -> Array:
            return determinant(jnp.where(jnp.arange(n - 1) < column, a[1:, :-1], a[1:, 1:]))

        columns = jnp.arange(n)
        return jnp.sum((1 - 2 * (columns & 1)) * a[0] * jax.vmap(minor)(columns))

    return jax.grad(determinant), [np.reshape(data["A"], (data["ell"], -1))]


def descend(cost: Callable[[Array], Array], start: Array) -> Any:
    """In forward mode, since JAX has no other through a while loop."""

    def is_moving(now: Any) -> Any:
        return jnp.minimum(now[3], 1) * jnp.linalg.norm(now[2]) > 1e-5

    def step(now: Any) -> Any:
        at, lowest, slope, rate, streak = now
        x = at - rate * slope
        value = cost(x)
        return jax.lax.cond(
            value < lowest,
            lambda: (x, value, jax.jacfwd(cost)(x), jnp.where(streak == 9, 2 * rate, rate), (streak + 1) % 10),
            lambda: (at, lowest, slope, rate / 2, 0 * streak),
        )

    return jax.lax.while_loop(is_moving, step, (start, cost(start), jax.jacfwd(cost)(start), 1e-5, 0))[0]


def particle(data: Input) -> Job:
    def miss(w: Array) -> Array:
        charges = jnp.array([[10, 10 - w[0]], [10, 0]])
        push = jax.jacfwd(lambda x: jnp.sum(1 / jnp.linalg.norm(x - charges, axis=1)))
        x, v = jax.lax.while_loop(
            lambda p: p[0][1] + 0.1 * p[1][1] > 0,
            lambda p: (p[0] + 0.1 * p[1], p[1] - 0.1 * push(p[0])),
            (jnp.array([0.0, 8.0]), jnp.array([0.75, 0.0])),
        )
        return jnp.square(x[0] - x[1] / v[1] * v[0])

    return lambda start: descend(miss, start), [[data["w"]]]


def saddle(data: Input) -> Job:
    def search(start: Array) -> Array:
        def reply(x: Array) -> Any:
            return descend(lambda y: y @ y - x @ x, start)

        x = descend(lambda at: at @ at - jnp.sum(reply(at) ** 2), start)
        return jnp.concatenate([x, reply(x)])

    return search, [data["start"]]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    name = sys.argv[1]
    jobs = {job.__name__: job for job in (gmm, ba, kmeans, lse, llsq, ht, lstm, ode, det, particle, saddle)}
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
