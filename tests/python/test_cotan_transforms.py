"""The Python package's transforms, loops and programs, against values that the maths or JAX gives."""

import ctypes
import dataclasses
import functools
import gc
import math
import pickle
import types
import weakref
from typing import NamedTuple

import cotan as ct
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize
from installed import run


class Pair(NamedTuple):
    first: object
    second: object


@dataclasses.dataclass(frozen=True)
class Model:
    weights: object
    power: int = dataclasses.field(default=2, metadata={"static": True})
    name: str = "model"


def plain(tree):
    return ct.tree_map(lambda x: x.tolist(), tree)


def counted(f):
    @functools.wraps(f)
    def counting(*args, **kwargs):
        counting.traces += 1
        return f(*args, **kwargs)

    counting.traces = 0
    return counting


@pytest.mark.parametrize("wrap", [lambda f: f, ct.jit], ids=["eager", "jit"])
def test_a_gradient_has_the_structure_of_its_argument(wrap):
    tree = {"b": [1.0, Pair(np.array([2.0, 3.0]), None)], "a": (Model(4.0, 3),)}

    def f(t):
        return t["b"][0] * ct.sum(t["b"][1].first) + t["a"][0].weights ** t["a"][0].power

    assert plain(wrap(ct.grad(f))(tree)) == {"a": (Model(48, 3),), "b": [5, Pair([1, 1], None)]}


def test_argnums_aux_and_keywords():
    def f(x, y, *, scale):
        return scale * x * y * y, {"sum": x + y}

    assert plain(ct.grad(f, (1, 0), has_aux=True)(2.0, 3.0, scale=10)) == ((120, 90), {"sum": 5})
    assert plain(ct.jit(ct.value_and_grad(f, -1, has_aux=True))(2.0, 3.0, scale=10)) == ((180, {"sum": 5}), 120)
    with pytest.raises(ct.Error, match="has_aux=True"):
        ct.grad(f)(2.0, 3.0, scale=1)


def test_jit_compiles_once_for_each_type_structure_and_static_value():
    f = counted(lambda x, n=1, mode="a": ct.tree_map(lambda leaf: leaf * ct.ones(n), x))
    compiled = ct.jit(f, static_argnames="n")
    for x in 1.0, 2.0:
        assert compiled(x, 2).tolist() == [x, x]
    assert f.traces == 1
    assert compiled(1.0, n=3).shape == (3,)
    assert isinstance(compiled([1.0], 2), list) and isinstance(compiled((1.0,), 2), tuple)
    compiled(1.0, 2, "b")
    compiled(1.0, 2, "b")
    assert f.traces == 5
    with pytest.raises(ct.Error, match="must be hashable"):
        compiled(1.0, {1})
    with pytest.raises(ct.Error, match="'m', which is no parameter"):
        ct.jit(f, static_argnames="m")
    with pytest.raises(TypeError, match="no option 'thread'"):
        ct.jit(f, thread=2)


@pytest.mark.parametrize("transform", [ct.jit, ct.grad, ct.jacfwd, lambda f: lambda x: ct.vjp(f, x)])
def test_an_object_whose_arrays_no_transform_can_see_is_refused(transform):
    class Plain:
        a = 3.0

    @dataclasses.dataclass
    class Derived:
        def __post_init__(self):
            self.a = 3.0

    for x, cause in (Plain(), "into a Plain"), (types.SimpleNamespace(a=3.0), "into a"), (Derived(), "not a field"):
        with pytest.raises(ct.Error, match=cause):
            transform(lambda tree: tree["p"].a ** 2)({"p": x})


@ct.jit
def doubled(x):
    return 2 * x


def test_a_compiled_function_pickles_by_its_name():
    assert pickle.loads(pickle.dumps(doubled)) is doubled


def test_static_values_that_python_holds_equal_are_told_apart():
    f = ct.jit(lambda value: 1 / ct.asarray(value.value) if value.value == 0 else ct.asarray(value.value))
    assert [f(ct.Static(x)).item() for x in (0.0, -0.0)] == [math.inf, -math.inf]
    g = ct.jit(lambda model: ct.asarray(model.power), static_argnums=0)
    assert [g(Model(None, power)).dtype for power in (1, 1.0)] == [ct.int64, ct.float64]
    assert [f(ct.Static(x)).dtype for x in (1, 1.0, True)] == [ct.int64, ct.float64, ct.bool]


def test_jit_decorates_methods_and_keeps_names():
    @dataclasses.dataclass
    class Line:
        slope: float

        @ct.jit(threads=1)
        def at(self, x):
            """The height."""
            return self.slope * x

    assert [Line(slope).at(3.0).item() for slope in (1.0, 2.0)] == [3, 6]
    assert (Line.at.__name__, Line.at.__doc__) == ("at", "The height.")


def test_a_compiled_function_in_a_cycle_is_collected():
    def make():
        f = ct.jit(lambda x: x if f else None)
        f(1.0)
        return weakref.ref(f)

    alive = make()
    gc.collect()
    assert alive() is None


def test_an_exception_passes_through_tracing_and_leaves_it_usable():
    def f(x, fails):
        return ct.scan(lambda c, _: (c * ({}[0] if fails.value else 2), None), x, length=3)[0]

    compiled = ct.jit(ct.grad(f))
    with pytest.raises(KeyError):
        compiled(1.0, ct.Static(True))
    assert compiled(1.0, ct.Static(False)).item() == 8 and not ct.sin(1.0).is_symbolic


def test_jacobians_and_products_agree_with_jax():
    def f(xp, p):
        return {"y": xp.sin(p["a"]) * p["b"], "z": xp.sum(p["a"] ** 3)}

    p = {"a": np.array([0.5, 1.5]), "b": np.array(2.0)}
    ours, theirs = functools.partial(f, ct), functools.partial(f, jnp)
    cotangent = theirs(p)
    for found, wanted in [
        (ct.jacfwd(ours)(p), jax.jacfwd(theirs)(p)),
        (ct.jit(ct.jacrev(ours))(p), jax.jacrev(theirs)(p)),
        (ct.hessian(ours)(p), jax.hessian(theirs)(p)),
        (ct.jvp(ours, (p,), (p,)), jax.jvp(theirs, (p,), (p,))),
        (ct.vjp(ours, p)[1](cotangent), jax.vjp(theirs, p)[1](cotangent)),
    ]:
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-14, strict=True), found, wanted)


def test_vmap_takes_an_axis_for_each_argument():
    a, b = np.arange(6.0).reshape(2, 3), np.array([1.0, 2.0])
    f = ct.vmap(lambda column, vector, name: {name: column * vector}, (1, None, None), 1)
    assert plain(f(a, b, "x")) == {"x": (a * b[:, None]).tolist()}
    assert ct.vmap(lambda x, y: x * y)(b, y=b).tolist() == [1, 4]
    with pytest.raises(ct.Error, match="vmap"):
        ct.vmap(ct.add, (0, 0, 0))(b, b)


def test_loops_and_branches_are_differentiated_and_batched():
    def root(a):
        return ct.while_loop(lambda x: abs(x * x - a) > 1e-14 * a, lambda x: (x + a / x) / 2, 1.0)

    assert ct.jit(ct.vmap(ct.grad(root)))(np.array([4.0, 25.0])).tolist() == pytest.approx([0.25, 0.1])
    assert ct.jit(ct.grad(lambda x, n: ct.for_loop(0, n, lambda i, c: c * x * (i + 1), 1.0)))(2.0, 3).item() == 72
    last, ys = ct.scan(lambda c, x: (c + x["a"], [c]), 0.0, {"a": np.array([1.0, 2, 3])}, reverse=True)
    assert plain((last, ys)) == (6, [[5, 3, 0]])
    slope = ct.jit(ct.grad(lambda x: ct.cond(x > 0, lambda y: y * y, lambda y: -y, x)))
    assert [slope(x).item() for x in (3.0, -3.0)] == [6, -1]
    assert [ct.switch(i, [ct.negative, ct.square], 3.0).item() for i in (-1, 0, 1, 5)] == [-3, -3, 9, 9]
    with pytest.raises(ct.Error, match=r"while_loop: .* differ in structure: \(\*, \*\) and \[\*, \*\]"):
        ct.while_loop(lambda c: c[0] < 1, list, (0.0, 0.0))


def test_custom_and_implicit_derivatives():
    doubled = ct.custom_jvp(lambda x: x, lambda args, result, tangents: 2 * tangents[0])
    swapped = ct.custom_vjp(ct.multiply, lambda args, result, dy: (dy * args[0], dy * args[1]))
    assert ct.grad(doubled)(1.0).item() == 2 and plain(ct.grad(swapped, (0, 1))(2.0, 3.0)) == (2, 3)
    assert ct.grad(ct.checkpoint(ct.square))(3.0).item() == 6
    assert ct.grad(lambda a: ct.find_root(lambda x: x * x - a, 1.0))(4.0).item() == pytest.approx(0.25)
    assert ct.grad(lambda a: ct.fixed_point(lambda x: a + x / 2, 0.0))(4.0).item() == pytest.approx(2)
    ct.check_grad(ct.tanh, (0.3,))
    with pytest.raises(ct.Error, match="check_grad"):
        ct.check_grad(doubled, (0.3,))


def test_sparse_derivatives_reach_scipy():
    x, rows = np.arange(1.0, 6.0), np.array([4, 0])
    value, jacobian = ct.sparse_jacobian(lambda x, rows: x[rows] ** 2)(x, rows)
    assert value.tolist() == [25, 1] and jacobian.nnz == 2
    assert jacobian.to_scipy().toarray().tolist() == [[0, 0, 0, 0, 10], [2, 0, 0, 0, 0]]
    value, gradient, hessian = ct.sparse_hessian(lambda x: ct.sum(x[1:] * x[:-1]))(x)
    assert (value.item(), gradient.tolist()) == (40, [2, 4, 6, 8, 4])
    assert hessian.to_dense().tolist() == (np.eye(5, k=1) + np.eye(5, k=-1)).tolist()


def test_contractions_are_numpys():
    a, b, c = (np.arange(float(math.prod(shape))).reshape(shape) for shape in ((2, 30), (30, 4), (4, 1)))
    assert ct.einsum("ij,jk,kl", a, b, c).tolist() == (a @ b @ c).tolist()
    assert ct.ncon([a, b], [[-2, 1], [1, -1]]).tolist() == (a @ b).T.tolist()
    assert ct.einsum_path("ij,jk,kl", a, b.shape, c).path == [(1, 2), (0, 1)]
    assert ct.matmul(a.astype("i1"), b.astype("i1"), accumulator="int32", result="int32").tolist() == (a @ b).tolist()


def test_compiled_code_has_the_interpreters_bits():
    x = ct.random.normal(ct.random.key(3), (37, 300), ct.float32)
    f = ct.grad(lambda x: ct.sum(ct.logsumexp(ct.tanh(x @ x.T), 1)))
    assert bytes(ct.jit(f, threads=2)(x)) == bytes(f(x))


@pytest.mark.parametrize("method", ["BFGS", "L-BFGS-B", "CG", "SLSQP", "Newton-CG", "trust-exact"])
def test_scipy_minimises_with_compiled_derivatives(method):
    def f(x):
        return ct.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    second = {"hess": ct.jit(ct.hessian(f))} if method in ("Newton-CG", "trust-exact") else {}
    result = scipy.optimize.minimize(ct.jit(ct.value_and_grad(f)), np.zeros(3), jac=True, method=method, **second)
    assert np.asarray(result.x) == pytest.approx(1, abs=2e-3)


def test_a_jax_function_is_compiled_and_transformed():
    def f(parameters, xs, unused):
        return jax.lax.scan(lambda h, x: (jnp.tanh(parameters["w"] @ h + x), h[0]), parameters["h"], xs)

    rng = np.random.default_rng(0)
    args = {"w": rng.normal(size=(3, 3)), "h": jnp.ones(3)}, rng.normal(size=(7, 3)), 1
    ours = ct.from_jax(f, *args)
    close = functools.partial(np.testing.assert_allclose, rtol=1e-12)
    jax.tree.map(close, ours(*args), f(*args))
    gradients = (each.grad(lambda p, g=g: g(p, *args[1:])[0][0])(args[0]) for each, g in ((ct, ours), (jax, f)))
    jax.tree.map(close, *gradients)
    with pytest.raises(ct.Error, match=r"f64\[6,3\]"):
        ours(args[0], args[1][:6], 1)


def test_a_jax_function_takes_jaxs_keys_and_refuses_an_integer_that_would_wrap():
    key, n = jax.random.key(1), np.int32(2)
    f = ct.from_jax(lambda key, n: jax.random.bits(key, (3,)) // n.astype("uint32"), key, n)
    assert f(key, 2).tolist() == (jax.random.bits(key, (3,)) // 2).tolist()
    with pytest.raises(ct.Error, match="does not fit"):
        f(key, 2**40)


def test_a_program_leaves_as_stablehlo_and_as_an_object():
    x = np.array([1.0, 2.0, 3.0])
    program = ct.with_gradients(ct.trace(lambda x: ct.sum(x**3), x))
    assert plain(ct.compile(ct.from_stablehlo(ct.to_stablehlo(program)))(x)) == [36, [3, 12, 27]]

    value, gradient = np.zeros(()), np.zeros(6)
    ct.compile(program).run([x], [value, gradient[::-2]])
    assert (value, gradient.tolist()) == (36, [0, 27, 0, 12, 0, 3])
    for immutable in ct.zeros(3), jnp.zeros(3), np.broadcast_to(x, 3):
        with pytest.raises(ct.Error, match="writ"):
            ct.compile(program).run([x], [value, immutable])

    ct.save_object("cubes.o", program, name="cubes")
    run("cc", "-shared", "-o", "cubes.so", "cubes.o")
    workspace = np.zeros(1 << 12)
    ctypes.CDLL("./cubes.so").cubes(*(ctypes.c_void_p(a.ctypes.data) for a in (x, value, gradient, workspace)))
    assert (value, gradient[:3].tolist()) == (36, [3, 12, 27])
