"""The Python package's arrays: what passes to and from other libraries, and how they print, fail and are stored."""

import array
import copy
import gc
import pickle
import sys
import weakref

import cotan as ct
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from cli import DTYPES

BASE = np.arange(24.0).reshape(2, 3, 4)
LAYOUTS = {
    "row-major": BASE,
    "column-major": np.asfortranarray(BASE),
    "reversed and strided": BASE[::-1, :, ::-2],
    "broadcast, and so read-only": np.broadcast_to(BASE[0, 0], (5, 4)),
    "no axes": BASE[1, 1, 1, ...],
}


class OnlyDLPack:
    """As PyTorch's tensors are."""

    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


def address(x):
    return np.asarray(x).__array_interface__["data"][0]


@pytest.mark.parametrize("wrap", [lambda x: x, memoryview, OnlyDLPack], ids=["numpy", "buffer", "dlpack"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_another_librarys_array_comes_and_goes_without_a_copy(layout, wrap):
    a = LAYOUTS[layout]
    x = ct.asarray(wrap(a), copy=False)
    for back in np.asarray(x), np.from_dlpack(x, copy=False):
        assert (address(back), back.strides, back.tolist()) == (address(a), a.strides, a.tolist())
        assert not back.flags.writeable
    assert ct.jit(lambda y: y * 2)(wrap(a)).tolist() == (a * 2).tolist()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_element_type_passes_both_ways(dtype):
    a = np.array([0, 1, 3]).astype(dtype)
    x = ct.asarray(a)
    assert x.dtype is ct.dtype(dtype) and x.dtype.name == dtype.name
    assert np.asarray(x).dtype == dtype and address(x) == address(a)
    assert ct.asarray(jnp.asarray(a)).tolist() == x.tolist() == a.tolist()
    assert pickle.loads(pickle.dumps(x[::-1])).tolist() == a[::-1].tolist()


def test_jax_shares_memory_both_ways():
    theirs = jnp.arange(64.0)
    assert address(ct.asarray(theirs)) == theirs.unsafe_buffer_pointer()
    ours = ct.jit(ct.exp)(theirs)
    assert jnp.from_dlpack(ours).unsafe_buffer_pointer() == address(ours)


def test_memory_lives_as_long_as_any_view_of_it_and_no_longer():
    a = np.arange(5.0)
    alive = weakref.ref(a)
    tail = np.asarray(ct.asarray(a)[3:])
    del a
    gc.collect()
    assert alive() is not None and tail.tolist() == [3, 4]
    del tail
    assert alive() is None


def test_a_compiled_function_holds_no_argument_and_copies_what_it_captures():
    a, captured = np.ones(3), np.ones(3)
    f = ct.jit(lambda x: x + captured)
    before = sys.getrefcount(a)
    f(a)
    captured[:] = 5
    assert f(a).tolist() == [2, 2, 2] and sys.getrefcount(a) == before


def test_a_result_never_shares_memory_with_an_argument():
    a = np.ones(3)
    same = ct.jit(lambda x: x)(a)
    a[:] = 2
    assert same.tolist() == [1, 1, 1]


def test_elements_that_are_not_aligned_are_copied():
    records = np.array([(1, 2.5), (3, 4.5)], dtype="u1,f8")
    assert ct.asarray(records["f1"]).tolist() == [2.5, 4.5]


@pytest.mark.parametrize(
    ("a", "cause"),
    [
        (np.ones(2, ">f8"), "big-endian"),
        (np.ones(2, np.longdouble), "no element type"),
        (np.array(["a"]), "no element type"),
        (2**64, "does not fit"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        (np.timedelta64(3, "s"), "no element type"),
    ],
)
@pytest.mark.parametrize("use", [ct.asarray, ct.sin, lambda a: ct.ones(2) + a, ct.jit(ct.sin)])
def test_an_array_that_cannot_be_read_is_refused_with_the_cause(a, cause, use):
    with pytest.raises(ct.Error, match=cause):
        use(a)


def test_literals_take_the_widest_type_of_their_kind():
    found = [ct.asarray(x).dtype for x in (True, [1, True], [[1], [2.0]], [1, 2j], [], [2**63], range(2))]
    assert found == [ct.bool, ct.int64, ct.float64, ct.complex128, ct.float64, ct.uint64, ct.int64]
    assert ct.asarray([ct.ones(2), np.zeros(2)]).tolist() == [[1, 1], [0, 0]]
    assert ct.asarray([np.float32(1), 1e300]).tolist() == [1, 1e300]
    assert ct.asarray([ct.ones((), ct.float32), 0]).dtype is ct.float32
    assert ct.asarray(array.array("h", [1, -2])).dtype is ct.int16
    with pytest.raises(ct.Error, match=r"lengths \[1, 2\]"):
        ct.asarray([[1], [2, 3]])
    with pytest.raises(ct.Error, match="300 does not fit"):
        ct.asarray([300], ct.uint8)


def test_python_numbers_are_weak_and_numpys_are_not():
    x = ct.ones(2, ct.float32)
    assert [(x * y).dtype for y in (2, 0.1, 1j, np.float64(2))] == [ct.float32, ct.float32, ct.complex64, ct.float64]
    assert ct.jit(lambda a, b: a * b)(x, 0.1).dtype is ct.float32
    assert isinstance(np.ones(2) + x, ct.Array) and isinstance(np.float64(2) * x, ct.Array)


@pytest.mark.parametrize(
    "key",
    [-1, np.int64(1), (..., None, slice(None, None, -2)), (0, [2, 0]), [], (slice(10**30), np.array([[1], [0]])), ()],
    ids=str,
)
def test_indexing_is_numpys(key):
    assert ct.asarray(BASE)[key].tolist() == BASE[key].tolist()


def test_an_array_acts_as_a_python_value():
    x = ct.asarray([[1.5, 2], [3, 4]])
    assert [row.tolist() for row in x] == x.tolist() and len(x) == 2
    assert (f"{x[0, 0]:.2f}", int(x[1, 0]), [5, 6][ct.asarray(1)], bool(x[0, 0] > 1)) == ("1.50", 3, 6, True)
    assert copy.deepcopy(x).tolist() == x.tolist()
    assert x.reshape(4).sum().item() == 10.5 and x.T.max(0).tolist() == [2, 4]
    assert (x == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="immutable"):
        x[0] = 1
    with pytest.raises(IndexError, match="2"):
        x[2]


def test_numpys_functions_and_operators_take_an_array():
    x, a = ct.arange(3.0), np.ones(3)
    alias = a
    a -= x
    assert alias is a and a.tolist() == [1, 0, -1]
    assert [float(f(x)) for f in (np.sum, np.mean, np.max, np.std)] == [3, 1, 2, np.std([0, 1, 2])]
    assert np.exp(x).tolist() == np.exp([0, 1, 2]).tolist() and x.dtype == np.float64 != ct.float32
    assert ct.jit(lambda y: a @ (a**y))(2 * x).item() == 0
    assert jnp.from_dlpack(x[::-1]).tolist() == [2, 1, 0]
    assert ct.pad(x, (1, 2)).tolist() == np.pad([0, 1, 2], (1, 2)).tolist()
    with pytest.raises(TypeError, match="compared with a list"):
        assert x == [0, 1, 2]


def test_a_trace_refuses_the_keywords_of_numpys_operators():
    def accumulated(x):
        total = np.ones(3)
        total += x
        return total

    x = ct.arange(3.0)
    assert ct.jit(accumulated)(x).tolist() == [1, 2, 3]
    for keywords in ({"dtype": "float32"}, {"where": np.arange(3) > 0, "out": np.zeros(3)}):
        with pytest.raises(ct.Error, match="symbolic"):
            ct.jit(lambda y, keywords=keywords: np.add(y, 1, **keywords))(x)


def test_linspace_keeps_the_imaginary_part_of_numpys_scalars():
    assert ct.linspace(np.complex64(2j), 1, 3).tolist() == [2j, 0.5 + 1j, 1]


def test_a_stored_pickle_opens():
    stored = b"ccotan\nfrombuffer\n(c_codecs\nencode\n(V\\u0001\\u0000\\u0002\\u0000\nVlatin1\ntRVint16\n(I2\nI1\nttR."
    assert pickle.loads(stored).tolist() == [[1], [2]]
    assert b"ccotan\nfrombuffer\n" in pickle.dumps(ct.ones(1), 0)
    assert pickle.loads(b"ccotan\ndtype\n(Vbfloat16\ntR.") is ct.bfloat16 is pickle.loads(pickle.dumps(ct.bfloat16))


def test_files_pass_to_and_from_numpy():
    arrays = {"a": BASE[:, ::2], "b": np.array([1, 2], ml_dtypes.bfloat16)}
    ct.save_npz("x.npz", {"a": arrays["a"]}, compress=True)
    assert np.load("x.npz")["a"].tolist() == arrays["a"].tolist()
    ct.save_safetensors("x.safetensors", arrays, {"step": "3"})
    loaded, metadata = ct.load_safetensors("x.safetensors")
    assert {name: x.tolist() for name, x in loaded.items()} == {name: x.tolist() for name, x in arrays.items()}
    assert metadata == {"step": "3"}


def test_an_error_begins_with_the_users_line():
    def model(x):
        return x @ x

    line = model.__code__.co_firstlineno + 1
    for f in model, ct.jit(model), lambda x: ct.jit(ct.vmap(ct.grad(model)))(x[None]):
        with pytest.raises(ct.Error) as raised:
            f(ct.ones((2, 3)))
        assert str(raised.value) == f"{__file__}:{line}: matmul: cannot contract f64[2,3] with f64[2,3]: 3 != 2"


@pytest.mark.parametrize("read", [bool, float, ct.zeros, np.asarray, np.sin, ct.Array.tolist])
def test_reading_a_symbolic_array_points_to_cond(read):
    with pytest.raises(ct.Error, match=r"test_cotan_arrays\.py:\d+: .*cond"):
        ct.jit(lambda x: read(x))(1.0)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: ct.jit(lambda x: np.sin(x))(1.0), "NumPy.*ct.sin"),
        (lambda: ct.jit(lambda x, i: x[i : i + 1])(ct.ones(3), 0), "dynamic_slice"),
        (lambda: ct.compile(ct.sin), "takes a Program.*trace"),
    ],
)
def test_a_common_mistake_is_told_its_remedy(mistake, advice):
    with pytest.raises((ct.Error, TypeError), match=advice):
        mistake()


def test_a_notebook_shows_arrays_programs_and_plans():
    table = ct.reshape(ct.arange(400), (20, 20))._repr_html_()
    assert table.count("<tr>") == 12 and "<td>399</td>" in table and "<td>200</td>" not in table

    def f(x):
        ct.debug_print("<script>{}", x[0, 0])
        return ct.sum(ct.tanh(x @ x) @ x)

    program = ct.trace(ct.grad(f), np.ones((300, 300)))
    executable = ct.compile(program)
    assert "<svg" in program._repr_html_() and "&lt;script&gt;" in program._repr_html_()
    assert executable._repr_html_().count("<rect") == len(executable.kernels) > 1
    assert "<script" not in program._repr_html_() + executable._repr_html_()
    assert max(kernel.live_bytes for kernel in executable.kernels) >= 300 * 300 * 8


@pytest.mark.parametrize(
    "module", [ct, ct.linalg, ct.fft, ct.random, ct.nn, ct.nn.initializers], ids=lambda m: m.__name__
)
def test_every_public_function_has_a_docstring(module):
    def is_described(f):
        return any(line and not line.startswith(f.__name__ + "(") for line in (f.__doc__ or "").splitlines())

    names = getattr(module, "__all__", [name for name in dir(module) if not name.startswith("_")])
    functions = [f for name in names if callable(f := getattr(module, name))]
    assert len(functions) > 5 and [f.__name__ for f in functions if not is_described(f)] == []
