"""Networks and linear algebra as JAX lowers them today run on Cotan, and match JAX in value and gradient."""

import itertools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cli import cotan, read_npz
from jax import lax


def cross_entropy(logits, labels):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def mlp(parameters, x, labels):
    w1, b1, w2 = parameters
    return cross_entropy(jax.nn.relu(x @ w1 + b1) @ w2, labels)


def cnn(parameters, x, labels):
    first, scale, second, dense = parameters
    layout = ("NHWC", "HWIO", "NHWC")
    x = lax.conv_general_dilated(x, first, (1, 1), "SAME", dimension_numbers=layout)
    x = jax.nn.relu((x - x.mean((0, 1, 2))) * lax.rsqrt(x.var((0, 1, 2)) + 1e-5) * scale)
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    x = lax.conv_general_dilated(x, second, (2, 1), "SAME", (1, 1), (1, 2), layout, feature_group_count=2)
    x = lax.reduce_window(jax.nn.elu(x), 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME") / 9
    return cross_entropy(x.reshape(len(x), -1) @ dense, labels)


def transformer(parameters, tokens, labels):
    embedding, qkv, out, up, down = parameters
    x = embedding[tokens]
    q, k, v = jnp.einsum("btd,dshe->sbthe", jax.nn.standardize(x), qkv)
    x += jnp.einsum("bthe,hed->btd", jax.nn.dot_product_attention(q, k, v, is_causal=True), out)
    x += jax.nn.gelu(jax.nn.standardize(x) @ up, approximate=False) @ down
    return cross_entropy(x @ embedding.T, labels)


def lstm(parameters, xs, labels):
    weights, bias, dense = parameters

    def step(state, x):
        h, c = state
        i, f, g, o = jnp.split(jnp.concatenate([x, h], -1) @ weights + bias, 4, -1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    start = jnp.zeros((xs.shape[1], len(dense)), xs.dtype)
    return cross_entropy(lax.scan(step, (start, start), xs)[1] @ dense, labels)


# The shapes of the parameters, of the data and of the labels.
NETWORKS = {
    mlp: ([(20, 33), (33,), (33, 5)], (9, 20), (9,)),
    cnn: ([(3, 3, 3, 6), (6,), (3, 2, 3, 4), (24, 5)], (4, 12, 10, 3), (4,)),
    transformer: ([(11, 16), (16, 3, 2, 8), (2, 8, 16), (16, 40), (40, 16)], (3, 7), (3, 7)),
    lstm: ([(18, 48), (48,), (12, 5)], (25, 4, 6), (25, 4)),
}


def arguments_of(network):
    random = np.random.default_rng(0)
    shapes, data, labels = NETWORKS[network]
    parameters = [random.normal(0, 0.3, shape).astype(np.float32) for shape in shapes]
    x = random.integers(11, size=data, dtype=np.int32) if network is transformer else random.normal(size=data)
    return parameters, x if network is transformer else x.astype(np.float32), random.integers(5, size=labels)


def lower(function, arguments, platform="cpu"):
    lowered = jax.jit(function).trace(*arguments).lower(lowering_platforms=(platform,))
    Path("program.mlir").write_text(lowered.as_text(debug_info=True))


def run_on_cotan(function, arguments, *options, platform="cpu"):
    lower(function, arguments, platform)
    np.savez("inputs.npz", *jax.tree.leaves(arguments))
    cotan("check", "program.mlir", "inputs.npz", *options)
    cotan("run", "program.mlir", "inputs.npz", "-o", "results.npz", *options)
    return read_npz("results.npz")


def assert_close(ours, theirs):
    for a, b in zip(ours, jax.tree.leaves(theirs), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        np.testing.assert_allclose(a, b, rtol=0, atol=2e-5 * np.abs(b).max())


@pytest.mark.parametrize("network", NETWORKS)
def test_value_and_gradient(network):
    arguments = arguments_of(network)
    expected = jax.jit(jax.value_and_grad(network))(*arguments)
    assert_close(run_on_cotan(network, arguments), expected[0])
    assert_close(run_on_cotan(jax.value_and_grad(network), arguments), expected)
    parameters = ",".join(map(str, range(len(arguments[0]))))
    assert_close(run_on_cotan(network, arguments, "--grad", parameters), expected)


def factorisations(a):
    definite = a @ a.conj().mT + jnp.eye(a.shape[-1], dtype=a.dtype)
    return *lax.linalg.lu(a), jnp.linalg.cholesky(definite), jnp.linalg.solve(a, definite[..., :2])


@pytest.mark.parametrize(
    ("platform", "dtype", "shape"),
    [("cpu", np.float64, (2, 5, 5)), ("cpu", np.complex128, (3, 3)), ("tpu", np.float32, (2, 4, 4))],
)
def test_factorisations_and_their_gradient(platform, dtype, shape):
    real, imaginary = np.random.default_rng(1).normal(size=(2, *shape))
    a = (real + 1j * imaginary if dtype == np.complex128 else real).astype(dtype)
    assert_close(run_on_cotan(factorisations, [a], platform=platform), jax.jit(factorisations)(a))

    def loss(a):
        return sum(jnp.sin(x.real).sum() for x in factorisations(a) if x.dtype == dtype)

    value, gradient = jax.jit(jax.value_and_grad(loss))(a)
    assert_close(run_on_cotan(loss, [a], "--grad", "0", platform=platform), (value, gradient.conj()))


def test_every_form_of_triangular_solve():
    def solves(a, b):
        names = ["left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal"]
        choices = itertools.product([False, True], repeat=len(names))
        return [lax.linalg.triangular_solve(a, b, **dict(zip(names, flags, strict=True))) for flags in choices]

    real, imaginary = np.random.default_rng(2).normal(size=(2, 2, 3, 3))
    assert_close(run_on_cotan(solves, list(real + 1j * imaginary)), jax.jit(solves)(*(real + 1j * imaginary)))


def test_only_an_indefinite_matrix_has_a_cholesky_factor_of_nan():
    a = np.array([[[4.0, 2], [2, 10]], [[1, 2], [2, 1]]])
    [factor] = run_on_cotan(jnp.linalg.cholesky, [a])
    np.testing.assert_array_equal(factor, [[[2, 0], [1, 3]], [[np.nan, 0], [np.nan, np.nan]]])


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (jnp.linalg.eigh, "@lapack_dsyevd_ffi is not supported: of JAX's linear algebra"),
        (lambda x: jax.debug.print("{}", x), "take out jax.debug.print"),
    ],
)
def test_another_custom_call_is_refused_by_name(function, complaint):
    lower(function, [np.eye(3)])
    assert complaint in cotan("show", "program.mlir", status=1)
