"""Array files against NumPy and safetensors: we read what they write, and they read what we write."""

import io
import json
import pickle
import resource
import struct
import subprocess
import zipfile
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from cli import BUILD, COTAN, DTYPES, cotan, identity_program, read_npz

SHAPES = [(), (1,), (0, 3), (2, 3), (3, 1, 4, 2)]
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def noise(dtype: Any, shape: tuple[int, ...]) -> Any:
    """Any bit pattern at all."""
    most = 2 if dtype == np.bool_ else 256
    size = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer(np.random.default_rng(size).integers(most, size=size, dtype=np.uint8), dtype).reshape(shape)


def assert_same(actual: Any, expected: Any) -> None:
    """`actual` is little-endian, and bf16 comes back from NumPy as two opaque bytes."""
    is_bf16 = expected.dtype == ml_dtypes.bfloat16
    assert actual.dtype == expected.dtype or (is_bf16 and actual.dtype == np.dtype("V2"))
    assert (actual.shape, actual.tobytes()) == (expected.shape, expected.tobytes())


def assert_read_as(expected: list[Any], *files: str) -> None:
    cotan("run", identity_program(expected), *files, "-o", "out.npz", "--backend", "interpreter")
    for actual, wanted in zip(read_npz("out.npz"), expected, strict=True):
        assert_same(actual, wanted)


def refusal(name: str, contents: bytes | None = None) -> str:
    if contents is not None:
        Path(name).write_bytes(contents)
    message = cotan("run", identity_program([MATRIX]), name, status=1)
    assert message.startswith(f"cotan: {name}: ")
    return message


def npy_bytes(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def safetensors_bytes(header: Any, data: bytes = b"") -> bytes:
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("big_endian", [False, True])
def test_npy_of_every_type_and_layout_is_read(version: tuple[int, int], order: Any, big_endian: bool) -> None:
    arrays = [noise(dtype, shape) for dtype in DTYPES for shape in SHAPES]
    for i, array in enumerate(arrays):
        swaps = big_endian and array.dtype != ml_dtypes.bfloat16
        stored = array.byteswap().view(array.dtype.newbyteorder(">")) if swaps else array
        with open(f"{i}.npy", "wb") as file:
            np.lib.format.write_array(file, np.array(stored, order=order), version)
    assert_read_as(arrays, *(f"{i}.npy" for i in range(len(arrays))))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_our_npy_is_what_numpy_saves(dtype: Any) -> None:
    array = noise(dtype, (2, 3))
    np.save("in.npy", array)
    cotan("run", identity_program([array]), "in.npy", "-o", "out.npy", "--backend", "interpreter")
    assert Path("out.npy").read_bytes() == Path("in.npy").read_bytes()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_is_read_in_the_order_of_its_numbers(save: Any) -> None:
    arrays = [noise(dtype, shape) for dtype in DTYPES for shape in SHAPES] + [np.zeros(1 << 21)]
    save("in.npz", *arrays)
    assert_read_as(arrays, "in.npz")


def test_npz_with_zip64_records_is_read(monkeypatch: pytest.MonkeyPatch) -> None:
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 1)
        patch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
        np.savez("in.npz", MATRIX, MATRIX.T)
    assert b"PK\x06\x06" in Path("in.npz").read_bytes()
    assert_read_as([MATRIX, MATRIX.T], "in.npz")


def test_an_npz_may_be_empty() -> None:
    np.savez("in.npz")
    assert_read_as([], "in.npz")


def test_an_npy_may_come_down_a_pipe() -> None:
    np.save(stream := io.BytesIO(), array := noise(np.dtype("i4"), (100_000,)))
    command = [COTAN, "run", identity_program([array]), "/dev/stdin", "-o", "out.npy"]
    subprocess.run(list(map(str, command)), input=stream.getvalue(), check=True)
    assert_same(np.load("out.npy"), array)


def test_a_header_from_python_2_is_read() -> None:
    header = '{"shape": (2L, 3L), "fortran_order": False, "descr": "<f4"}\n'
    Path("in.npy").write_bytes(npy_bytes(header, MATRIX.tobytes()))
    assert_read_as([MATRIX], "in.npy")


def test_safetensors_of_every_type_go_both_ways() -> None:
    arrays = [noise(dtype, shape) for dtype in DTYPES if dtype != np.complex128 for shape in SHAPES]
    safetensors.numpy.save_file({f"arr_{i}": array for i, array in enumerate(arrays)}, "in.safetensors")
    assert_read_as(arrays, "in.safetensors")
    cotan("run", identity_program(arrays), "in.safetensors", "-o", "out.safetensors", "--backend", "interpreter")
    with safetensors.safe_open("out.safetensors", "np") as file:
        for i, array in enumerate(arrays):
            assert_same(file.get_tensor(f"arr_{i}"), array)


def test_views_names_and_metadata_reach_the_peers() -> None:
    arrays = {"w": MATRIX, 'größe "1"': noise(np.dtype("c8"), (3, 2, 2)), "zeros": np.zeros((1000, 10))}
    metadata = {"format": "pt", "note": 'a "line"\nof \\ text, é'}
    safetensors.numpy.save_file(arrays, "in.safetensors", metadata)
    subprocess.run([BUILD / "tests/resave", "in.safetensors", "out"], check=True)
    assert Path("out.npz").stat().st_size < arrays["zeros"].nbytes / 10
    with safetensors.safe_open("out.safetensors", "np") as file, np.load("out.npz") as archive:
        assert file.metadata() == metadata
        for name, array in arrays.items():
            for key, view in {name: array, f"{name}.T": array.T, f"{name}.twice": np.stack([array] * 2)}.items():
                for actual in file.get_tensor(key), archive[key], np.load(f"out.{key}.npy"):
                    assert_same(actual, view)


def test_stray_bools_become_one() -> None:
    stray = np.array([0, 1, 2, 255], np.uint8).view(np.bool_)
    np.save("in.npy", stray)
    safetensors.numpy.save_file({"arr_0": stray}, "in.safetensors")
    assert_read_as([np.array([False, True, True, True])] * 2, "in.npy", "in.safetensors")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, None]), "pickled Python objects"),
        (np.array(["text"]), "strings"),
        (np.array([b"text"]), "strings"),
        (np.zeros(2, [("x", "f4"), ("y", "i2")]), "a structured array"),
        (np.zeros(2, "datetime64[s]"), "dates"),
        (np.zeros(2, "V3"), "opaque bytes"),
        (np.zeros((1,) * 33), "more than 32 axes"),
    ],
)
def test_what_is_not_an_array_of_numbers_is_refused_by_name(array: Any, cause: str) -> None:
    np.save("in.npy", array)
    np.savez("in.npz", MATRIX, array)
    assert cause in refusal("in.npy")
    assert cause in (message := refusal("in.npz")) and 'member "arr_1"' in message


def test_a_file_of_another_kind_is_named() -> None:
    np.savez(archive := io.BytesIO(), MATRIX)
    np.save(single := io.BytesIO(), MATRIX)
    assert "zip archive" in refusal("in.npy", archive.getvalue())
    assert "is a .npy file" in refusal("in.npz", single.getvalue())
    assert "pickle" in refusal("in.npy", pickle.dumps(MATRIX))
    assert "not a .npy file" in refusal("in.csv", b"1,2,3\n4,5,6\n")
    assert "not a safetensors file" in refusal("in.safetensors", b"version https://git-lfs.github.com/spec/v1\n")
    assert "No such file" in refusal("absent.npy")
    assert "Is a directory" in refusal(".")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ("(1000000000000,)", "promises f32[1000000000000]"),
        ("(2,)", "too long"),
        ("(-6,)", "negative"),
        ("(4294967296, 4294967296)", "too many elements"),
        ("(99999999999999999999,)", "malformed"),
    ],
)
def test_an_npy_header_that_lies_is_refused(shape: str, cause: str) -> None:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"
    assert cause in refusal("in.npy", npy_bytes(header, MATRIX.tobytes()))


def test_an_npz_that_lies_or_is_damaged_is_refused() -> None:
    np.savez("good.npz", MATRIX)
    good = Path("good.npz").read_bytes()
    assert "CRC" in refusal("in.npz", good.replace(MATRIX.tobytes(), (MATRIX + 1).tobytes()))
    with zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        header = npy_bytes(f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({1 << 40},)}}")
        archive.writestr("arr_0.npy", header)
        archive.filelist[0].file_size = len(header) + (1 << 40)
    assert "cannot hold" in refusal("in.npz")


def entry(**changes: Any) -> dict[str, Any]:
    return {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]} | changes


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"w": entry(shape=[1 << 40])}, "but its data_offsets are [0,24]"),
        ({"w": entry(shape=[1 << 40], data_offsets=[0, 1 << 42])}, "truncated"),
        ({"w": entry(shape=[1] * 33)}, "more than 32 axes"),
        ({"w": entry(shape=[-6])}, "-6 is out of place"),
        ({"w": entry(shape=[5], data_offsets=[4, 24])}, "begin at byte 4"),
        ({"w": entry(shape=[5], data_offsets=[0, 20])}, "too long"),
        ({"w": entry(), "v": entry()}, "those before end at 24"),
        ({"w": entry(dtype="F8_E4M3")}, '"F8_E4M3" is not supported'),
        ({"w": {"dtype": "F32"}}, "needs a dtype, a shape"),
        ({"w": entry(), "__metadata__": {"step": 1}}, "out of place"),
        (f'{{"w": {json.dumps(entry())}, "w": {json.dumps(entry())}}}', '"w" twice'),
        pytest.param('{"w": {"shape": ' + "[" * 100_000, "a list is out of place", id="deep"),
        ('{"w": oops}', "valid JSON"),
    ],
)
def test_a_safetensors_header_that_lies_is_refused(header: Any, cause: str) -> None:
    assert cause in refusal("in.safetensors", safetensors_bytes(header, MATRIX.tobytes()))


@pytest.mark.parametrize("name", ["out.npy", "out.npz", "out.safetensors"])
def test_a_full_disk_leaves_the_old_file_whole(name: str) -> None:
    np.save("in.npy", array := np.ones(100_000))
    program = identity_program([array])
    Path(name).write_text("old")
    message = cotan("run", program, "in.npy", "-o", name, status=1, limits={resource.RLIMIT_FSIZE: 50_000})
    assert f"{name}: cannot write it: File too large" in message
    assert Path(name).read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == [program.name, "in.npy", name]
