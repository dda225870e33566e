"""XLA runs what Cotan exports, and gets Cotan's results."""

from pathlib import Path

import jax
import ml_dtypes
import numpy as np
import pytest
from cli import read_npz
from exported import DERIVATIVES, export_derivative, export_op_cases
from jax.extend.backend import get_backend, get_compile_options


def read_arrays(path):
    return [array.view(ml_dtypes.bfloat16) if array.dtype.kind == "V" else array for array in read_npz(path)]


def run_on_xla(name):
    backend = get_backend()
    text = Path(f"{name}.mlir").read_text()
    executable = backend.compile_and_load(text, backend.devices()[:1], get_compile_options(1, 1))
    inputs = [jax.device_put(array) for array in read_arrays(f"{name}.inputs.npz")]
    return [np.asarray(result) for result in executable.execute(inputs)]


def check_on_xla(name, ulps):
    """XLA orders its sums otherwise, so an error is measured against the largest element."""
    expected = read_arrays(f"{name}.results.npz")
    for theirs, ours in zip(run_on_xla(name), expected, strict=True):
        assert (theirs.dtype, theirs.shape) == (ours.dtype, ours.shape)
        if ours.dtype.kind in "biu":
            np.testing.assert_array_equal(theirs, ours)
            continue
        tolerance = float(ml_dtypes.finfo(ours.dtype).eps) * (1 if ours.itemsize == 2 else ulps)
        theirs, ours = theirs.astype(np.complex128), ours.astype(np.complex128)
        largest = np.abs(ours[np.isfinite(ours)]).max(initial=0)
        np.testing.assert_allclose(theirs, ours, rtol=0, atol=tolerance * largest)


def test_every_op_case_and_its_gradient(subtests):
    names = export_op_cases()
    assert len(names) > 300
    for name in names:
        with subtests.test(name):
            check_on_xla(name, ulps=64)


@pytest.mark.parametrize(("name", "function", "sizes"), DERIVATIVES)
def test_gradbench_derivative(name, function, sizes):
    export_derivative(name, function, sizes)
    check_on_xla(name, ulps=1000)
