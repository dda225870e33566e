"""The networks of networks.py: their seeded data, and their steps in JAX and PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F
from jax import lax

Data = dict[str, Any]

BATCH, STEPS, RATE = 16, 256, 0.01
GATES = {"lstm": 4, "slstm": 4, "light": 2}


@dataclass
class Step:
    call: Callable[[], Any]
    bytes_beyond_inputs: Callable[[], int]


def jax_step(call: Callable[[], Any], function: Any, *arguments: Any) -> Step:
    def bytes_beyond_inputs() -> int:
        memory = function.lower(*arguments).compile().memory_analysis()
        return int(memory.temp_size_in_bytes + memory.output_size_in_bytes - memory.alias_size_in_bytes)

    return Step(call, bytes_beyond_inputs)


def torch_step(call: Callable[[], Any]) -> Step:
    def bytes_beyond_inputs() -> int:
        with torch.autograd.profiler.profile(profile_memory=True) as profile:
            call()
        changes = sorted((e.start_ns(), e.nbytes()) for e in profile.kineto_results.events() if e.name() == "[memory]")
        return int(max(accumulate(change for _, change in changes)))

    return Step(call, bytes_beyond_inputs)


def normal(seed: int, *shape: int, scale: float = 1) -> Any:
    return np.random.default_rng(seed).normal(0, scale, shape).astype(np.float32)


def recurrent_data(cell: str, heads: int, size: int) -> Data:
    """The inputs are a projection of one feature, which costs nn.LSTM next to nothing to make for itself."""
    gates = GATES[cell]
    signal, projection = normal(0, BATCH, STEPS), normal(1, gates, heads, size)
    return {
        "signal": signal,
        "projection": projection,
        "x": signal[..., None, None, None] * projection,
        "weight": normal(2, heads, size, gates, size, scale=0.5 * size**-0.5),
        "bias": normal(3, gates, heads, size, scale=0.1),
        "target": normal(4, BATCH, STEPS, heads, size),
    }


def jax_cell(cell: str, states: Any, a: Any) -> Any:
    if cell == "light":
        keep = jax.nn.sigmoid(a[0])
        return (keep * states[0] + (1 - keep) * a[1] / (1 + abs(a[1])),)
    if cell == "lstm":
        c = jax.nn.sigmoid(a[1]) * states[1] + jax.nn.sigmoid(a[0]) * jnp.tanh(a[2])
        return jax.nn.sigmoid(a[3]) * jnp.tanh(c), c
    _, c, n, m = states
    kept = m + jax.nn.log_sigmoid(a[1])
    m = jnp.where(n == 0, a[0], jnp.maximum(a[0], kept))
    i, f = jnp.exp(a[0] - m), jnp.exp(kept - m)
    c, n = f * c + i * jnp.tanh(a[2]), jnp.maximum(f * n + i, 1)
    return jax.nn.sigmoid(a[3]) * c / n, c, n, m


def jax_recurrent(cell: str, data: Data) -> Step:
    """It is given time first, as its scan prefers."""

    def loss(x: Any, weight: Any, bias: Any, target: Any) -> Any:
        def step(states: Any, now: Any) -> Any:
            a = now + jnp.einsum("bhp,hpgd->bghd", states[0], weight) + bias
            states = jax_cell(cell, states, [a[:, gate] for gate in range(GATES[cell])])
            return states, states[0]

        start = (jnp.zeros_like(target[0]),) * {"lstm": 2, "slstm": 4, "light": 1}[cell]
        return (lax.scan(step, start, x)[1] * target).sum()

    x, target = (np.ascontiguousarray(data[name].swapaxes(0, 1)) for name in ("x", "target"))
    arguments = jax.device_put((x, data["weight"], data["bias"], target))
    gradient = jax.jit(jax.value_and_grad(loss, (0, 1, 2)))
    return jax_step(lambda: jax.block_until_ready(gradient(*arguments))[1][1], gradient, *arguments)


def torch_lstm(data: Data) -> Step:
    heads, size = data["weight"].shape[:2]
    layers = [torch.nn.LSTM(1, size) for _ in range(heads)]
    for head, layer in enumerate(layers):
        arrays = (data["projection"][:, head], data["weight"][head].reshape(size, -1).T, data["bias"][:, head])
        for parameter, array in zip(layer.parameters(), (*arrays, 0 * arrays[2]), strict=True):
            parameter.data = torch.tensor(array).reshape(parameter.shape).contiguous()
    signal = torch.tensor(data["signal"].T[..., None]).contiguous()
    targets = torch.tensor(data["target"]).permute(2, 1, 0, 3).contiguous()

    def step() -> Any:
        gradients = []
        for layer, target in zip(layers, targets, strict=True):
            gradients.append(torch.autograd.grad((layer(signal)[0] * target).sum(), list(layer.parameters()))[1])
        return torch.stack(gradients).transpose(1, 2)

    return torch_step(step)


def network_data(name: str) -> Data:
    shapes: dict[str, tuple[int, ...]] = {}

    def linear(prefix: str, inputs: int, outputs: int) -> None:
        shapes.update({f"{prefix}.weight": (inputs, outputs), f"{prefix}.bias": (outputs,)})

    def norm(prefix: str, features: int) -> None:
        shapes.update({f"{prefix}.weight": (features,), f"{prefix}.bias": (features,)})

    random = np.random.default_rng(0)
    if name == "mlp":
        linear("hidden", 784, 256)
        linear("out", 256, 10)
        batch = {"x": normal(0, 128, 784), "labels": random.integers(10, size=128)}
    elif name == "cnn":
        for i, inputs in enumerate((3, 32, 64)):
            shapes[f"conv.{i}.weight"] = (3, 3, inputs, 32 << i)
            norm(f"norm.{i}", 32 << i)
        linear("out", 2048, 10)
        batch = {"x": normal(0, 64, 32, 32, 3), "labels": random.integers(10, size=64)}
    else:
        shapes["embedding.weight"] = (256, 256)
        norm("last", 256)
        for i in range(4):
            for letter in "qkvo":
                linear(f"{i}.{letter}_proj", 256, 256)
            norm(f"{i}.first", 256)
            norm(f"{i}.second", 256)
            linear(f"{i}.up", 256, 1024)
            linear(f"{i}.down", 1024, 256)
        batch = {key: random.integers(256, size=(8, 128)) for key in ("x", "labels")}
    parameters = {key: normal(i + 1, *shape, scale=0.05) for i, (key, shape) in enumerate(shapes.items())}
    return batch | {key: x + np.float32(key.endswith("weight") and x.ndim == 1) for key, x in parameters.items()}


def jax_logits(name: str, p: Data, x: Any) -> Any:
    def linear(prefix: str, h: Any) -> Any:
        return h @ p[f"{prefix}.weight"] + p[f"{prefix}.bias"]

    def norm(prefix: str, h: Any, axes: Any = -1) -> Any:
        return jax.nn.standardize(h, axes, epsilon=1e-5) * p[f"{prefix}.weight"] + p[f"{prefix}.bias"]

    if name == "mlp":
        return linear("out", jax.nn.relu(linear("hidden", x)))
    if name == "cnn":
        for i in range(3):
            layout = ("NHWC", "HWIO", "NHWC")
            x = lax.conv_general_dilated(x, p[f"conv.{i}.weight"], (1, 1), "SAME", dimension_numbers=layout)
            x = jax.nn.relu(norm(f"norm.{i}", x, (0, 1, 2)))
            x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return linear("out", x.reshape(len(x), -1))
    x = p["embedding.weight"][x]
    for i in range(4):
        h = norm(f"{i}.first", x)
        q, k, v = (linear(f"{i}.{letter}_proj", h).reshape(8, 128, 4, 64) for letter in "qkv")
        x += linear(f"{i}.o_proj", jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape))
        x += linear(f"{i}.down", jax.nn.gelu(linear(f"{i}.up", norm(f"{i}.second", x))))
    return norm("last", x) @ p["embedding.weight"].T


def jax_training(name: str, data: Data) -> Step:
    parameters = jax.device_put(data)
    batch = parameters.pop("x"), parameters.pop("labels")

    def loss(p: Data, x: Any, labels: Any) -> Any:
        return -jnp.take_along_axis(jax.nn.log_softmax(jax_logits(name, p, x)), labels[..., None], -1).mean()

    def update(p: Data, x: Any, labels: Any) -> Any:
        value, gradient = jax.value_and_grad(loss)(p, x, labels)
        return value, jax.tree.map(lambda w, g: w - RATE * g, p, gradient)

    compiled = jax.jit(update, donate_argnums=0)

    def step() -> Any:
        nonlocal parameters
        value, parameters = jax.block_until_ready(compiled(parameters, *batch))
        return value

    return jax_step(step, compiled, parameters, *batch)


def torch_logits(name: str, p: Data, x: Any) -> Any:
    def linear(prefix: str, h: Any) -> Any:
        return F.linear(h, p[f"{prefix}.weight"].T, p[f"{prefix}.bias"])

    def norm(prefix: str, h: Any) -> Any:
        return F.layer_norm(h, (256,), p[f"{prefix}.weight"], p[f"{prefix}.bias"])

    if name == "mlp":
        return linear("out", F.relu(linear("hidden", x)))
    if name == "cnn":
        x = x.permute(0, 3, 1, 2)
        for i in range(3):
            x = F.conv2d(x, p[f"conv.{i}.weight"], padding=1)
            x = F.batch_norm(x, None, None, p[f"norm.{i}.weight"], p[f"norm.{i}.bias"], training=True)
            x = F.max_pool2d(F.relu(x), 2)
        return linear("out", x.permute(0, 2, 3, 1).flatten(1))
    x = F.embedding(x, p["embedding.weight"])
    for i in range(4):
        h = norm(f"{i}.first", x)
        q, k, v = (linear(f"{i}.{letter}_proj", h).view(8, 128, 4, 64).transpose(1, 2) for letter in "qkv")
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + linear(f"{i}.o_proj", mixed.transpose(1, 2).reshape(x.shape))
        x = x + linear(f"{i}.down", F.gelu(linear(f"{i}.up", norm(f"{i}.second", x)), approximate="tanh"))
    return norm("last", x) @ p["embedding.weight"].T


def torch_training(name: str, data: Data) -> Step:
    """Convolutions are channels-last, its faster layout."""
    p = {key: torch.tensor(array) for key, array in data.items()}
    x, labels = p.pop("x"), p.pop("labels")
    for key, weight in p.items():
        if weight.ndim == 4:
            p[key] = weight.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD([weight.requires_grad_() for weight in p.values()], RATE)

    def step() -> Any:
        optimizer.zero_grad()
        loss = F.cross_entropy(torch_logits(name, p, x).flatten(0, -2), labels.flatten())
        loss.backward()
        optimizer.step()
        return loss.detach()

    return torch_step(step)
