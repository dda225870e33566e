"""GPU code under the vendors' compilers, their headers and Oclgrind, none of which needs a GPU."""

import json
import os
import re
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cli import BUILD, cotan, read_npz

ROOT = Path(__file__).resolve().parents[2]
NVIDIA = Path(sysconfig.get_paths()["purelib"], "nvidia/cu13")

HALVING = """
func.func @main(%x: tensor<600x700xTYPE>) -> tensor<600x700xTYPE> {
  %limit = stablehlo.constant dense<1.0> : tensor<TYPE>
  %half = stablehlo.constant dense<0.5> : tensor<600x700xTYPE>
  %y = stablehlo.while(%v = %x) : tensor<600x700xTYPE>
  cond {
    %top = stablehlo.reduce(%v init: %limit) applies stablehlo.maximum across dimensions = [0, 1]
        : (tensor<600x700xTYPE>, tensor<TYPE>) -> tensor<TYPE>
    %on = stablehlo.compare GT, %top, %limit : (tensor<TYPE>, tensor<TYPE>) -> tensor<i1>
    stablehlo.return %on : tensor<i1>
  } do {
    %next = stablehlo.multiply %v, %half : tensor<600x700xTYPE>
    stablehlo.return %next : tensor<600x700xTYPE>
  }
  return %y : tensor<600x700xTYPE>
}
"""

UNPOOLING = """
func.func @main(%x: tensor<2x4x6xf64>, %dy: tensor<1x3x5xf64>) -> tensor<2x4x6xf64> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %dx = "stablehlo.select_and_scatter"(%x, %dy, %zero) <{window_dimensions = array<i64: 2, 2, 2>}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    %wins = stablehlo.compare GE, %a, %b : (tensor<f64>, tensor<f64>) -> tensor<i1>
    stablehlo.return %wins : tensor<i1>
  }, {
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    %sum = stablehlo.add %a, %b : tensor<f64>
    stablehlo.return %sum : tensor<f64>
  }) : (tensor<2x4x6xf64>, tensor<1x3x5xf64>, tensor<f64>) -> tensor<2x4x6xf64>
  return %dx : tensor<2x4x6xf64>
}
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def halving(element="f32"):
    Path("halve.mlir").write_text(HALVING.replace("TYPE", element))
    return "halve.mlir"


@pytest.mark.parametrize(
    ("name", "folder", "header", "is_installed"),
    [
        ("OPENCL", Path("/usr/include"), "CL/cl.h", True),
        ("CUDA", NVIDIA / "include", "cuda.h", True),
        ("HIP", Path("/usr/include"), "hip/hip_runtime_api.h", True),
        ("CUBLAS", Path("/usr/local/cuda/include"), "cublas_v2.h", False),
        ("HIPBLAS", Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "include"), "hipblas/hipblas.h", False),
    ],
)
def test_our_declarations_agree_with_the_vendors_headers(name, folder, header, is_installed):
    if not is_installed and not (folder / header).exists():
        pytest.skip(f"there is no {folder / header}")
    flags = ["-std=c++20", "-fsyntax-only", f"-DCHECK_{name}", "-D__HIP_PLATFORM_AMD__", f"-I{ROOT / 'src'}"]
    output_of("g++", *flags, f"-I{folder}", ROOT / "tests/python/declarations.cpp")


@pytest.mark.parametrize("target", ["sm_80", "sm_90"])
def test_nvrtc_compiles_every_kind_of_kernel_with_matrix_instructions_and_no_spills(target):
    # The loader does not search this folder, and would find another NVRTC's builtins, or none.
    trace = {**os.environ, "LD_LIBRARY_PATH": "", "LD_DEBUG": "libs"}
    log = output_of(BUILD / "tests/write_kernels", "cuda", target, NVIDIA / "lib/libnvrtc.so.13", env=trace)
    assert set(re.findall(r"calling init: (.*)/libnvrtc-builtins", log)) == {str(NVIDIA / "lib")}
    binaries = sorted(Path().glob("product_*.binary"))
    assert len(binaries) == 11
    for binary in binaries:
        code = output_of(NVIDIA / "bin/nvdisasm", "--print-code", binary)
        assert not re.search(r"\b(STL|LDL)\b", code), f"{binary} spills"
        kind = {"fast_f16": r"HMMA\.16816\.F32 ", "fast_bf16": r"HMMA\.16816\.F32\.BF16", "fast_tf32": r"HMMA.*TF32"}
        wanted = kind.get(binary.stem.removeprefix("product_"))
        assert re.search(wanted, code) if wanted else "HMMA" not in code, binary


def test_nvrtc_is_asked_which_architectures_it_knows():
    command = [BUILD / "tests/write_kernels", "cuda", "sm_70", NVIDIA / "lib/libnvrtc.so.13"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert re.search(r"NVRTC 13\.\d+ cannot compile for sm_70, only for sm_75, ", done.stderr)


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1100", "gfx1150"])
def test_clang_compiles_every_kind_of_kernel_for_amd_with_no_spills(target):
    output_of(BUILD / "tests/write_kernels", "hip", target)

    def assemble(source):
        options = source.read_text().partition("\n")[0].partition("Compile with ")[2].split()
        device = ["-x", "hip", f"--offload-arch={target}", "--cuda-device-only", "-nogpulib", "-nogpuinc"]
        return source, output_of("clang-19", *device, *options, "-S", "-o", "-", source)

    with ThreadPoolExecutor(2) as pool:
        assembled = list(pool.map(assemble, Path().glob("*.source")))
    assert len(assembled) == 10
    for source, code in assembled:
        assert "v_mfma" not in code
        assert "v_wmma" not in code
        if source.name.startswith("product_"):
            assert set(re.findall(r"\.private_segment_fixed_size: (\d+)", code)) == {"0"}, f"{source} spills"


def test_oclgrind_finds_no_race_or_stray_access(monkeypatch):
    Path("oclgrind.icd").write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(Path.cwd()))
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_UNIFORM_WRITES", "1")
    monkeypatch.setenv("OCLGRIND_CHECK_API", "1")
    monkeypatch.setenv("COTAN_TEST_SAMPLES", os.environ.get("COTAN_TEST_SAMPLES", "2"))
    assert "on Oclgrind" in cotan("backends")
    tests = ":".join(f"*OnDevice.{name}*/opencl" for name in ("PassesTheSelfTests", "RandomPrograms", "RecurrentCells"))
    done = subprocess.run([BUILD / "tests/test_gpu", f"--gtest_filter={tests}"], capture_output=True, text=True)
    assert "[  PASSED  ] 3 tests" in done.stdout, done.stdout
    assert done.stderr == ""  # It reports there, and lets the program go on.


@pytest.mark.parametrize(
    ("backend", "libraries"),
    [
        ("cuda", ["libcuda.so.1", "libnvrtc.so.13", "libcublas.so.13"]),
        ("hip", ["libamdhip64.so.7", "libhiprtc.so.7", "libhipblas.so.3"]),
    ],
)
def test_the_checks_for_a_gpus_owner_pass_on_the_stand_in(backend, libraries, monkeypatch):
    for library in libraries:
        Path(library).symlink_to(BUILD / "tests/emulator/libstand_in.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(Path.cwd()))
    monkeypatch.setenv("COTAN_TEST_SAMPLES", "1")
    monkeypatch.setenv("STAND_IN_DEVICES", "2")
    checks = output_of(BUILD / "tests/test_gpu", f"--gtest_filter=*OnDevice*/{backend}:*ArraysStay*/{backend}_1")
    assert "SKIPPED" not in checks
    assert f"/{backend}_1 (" in checks
    output_of(BUILD / "tests/test_backend", "--gtest_filter=Coverage.*")
    report = output_of(BUILD / "bin/cotan-bench", "--seconds", "0.001", "gpu", "--side", "64")
    assert f"## {backend} on Stand-in" in report
    assert "blas:1 |" in report.partition(f"## {backend}:1 on Stand-in")[2]
    assert "No BLAS" not in report


@pytest.mark.parametrize(("lacks", "skipped"), [("CL_DEVICE_DOUBLE_FP_CONFIG", 2), ("CL_DEVICE_SINGLE_FP_CONFIG", 7)])
def test_the_checks_for_a_gpus_owner_run_what_a_poorer_device_can(lacks, skipped, monkeypatch):
    # The real loader, under another name, behind one that denies a feature.
    loader = Path(output_of("gcc", "-print-file-name=libOpenCL.so.1").strip()).read_bytes()
    Path("libBehind.so.1").write_bytes(loader.replace(b"libOpenCL.so.1", b"libBehind.so.1"))
    linking = ["-shared", "-fPIC", "-Wl,--no-as-needed", "libBehind.so.1", "-o", "libOpenCL.so.1"]
    output_of("g++", f"-DLACKS={lacks}", ROOT / "tests/python/poorer_opencl.cpp", *linking)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    monkeypatch.setenv("COTAN_TEST_SAMPLES", "1")
    assert re.search("; no f64|; flushes subnormals", cotan("backends"))
    report = output_of(BUILD / "tests/test_gpu", "--gtest_filter=*OnDevice*/opencl")
    assert len(re.findall(r"SKIPPED.*ms\)", report)) == skipped
    assert "clFlush" in report
    output_of(BUILD / "tests/test_backend", "--gtest_filter=Coverage.EveryCell*")


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="the processor has no AVX2")
def test_pocl_compiles_selections_of_positions_for_avx2(monkeypatch):
    monkeypatch.setenv("POCL_LLVM_CPU_NAME", "haswell")
    monkeypatch.setenv("POCL_KERNELLIB_NAME", "avx2")
    Path("unpool.mlir").write_text(UNPOOLING)
    random = np.random.default_rng(0)
    np.savez("x.npz", random.normal(size=(2, 4, 6)), random.normal(size=(1, 3, 5)))
    assert "opencl: the same bits" in cotan("check", "unpool.mlir", "x.npz", "--backend", "opencl")


def test_the_command_runs_checks_and_shows_on_opencl():
    x = np.random.default_rng(0).uniform(0, 7, (600, 700)).astype(np.float32)
    np.save("x.npy", x)
    cotan("run", halving(), "x.npy", "-o", "y.npz", "--backend", "opencl")
    np.testing.assert_array_equal(read_npz("y.npz")[0], x / 8)
    assert "opencl: the same bits" in cotan("check", halving(), "x.npy")
    assert "__kernel" in cotan("show", halving(), "--stage", "source", "--backend", "opencl")
    assert "served by opencl" in cotan("show", halving(), "--stage", "plan", "--backend", "opencl:0")
    assert "metal (compiled): it has no runtime" in cotan("backends")


@pytest.mark.parametrize("language", ["cuda", "hip", "opencl", "metal"])
def test_emit_writes_kernels_with_their_launch_plan(language):
    cotan("emit", halving(), "--to", language, "-o", "halve.txt", "--name", "halve")
    source, plan = Path("halve.txt").read_text(), json.loads(Path("halve.json").read_text())
    assert (plan["version"], plan["language"]) == (1, language)
    assert plan["inputs"] == plan["outputs"] == [{"type": "f32", "shape": [600, 700], "bytes": 1_680_000}]
    assert re.findall(r" (halve_\d+)\(", source) == list(plan["kernels"])
    (loop,) = (step for step in plan["steps"] if "while" in step)
    assert loop["while"]["offset"] < plan["arena_bytes"]
    for step in loop["do"]:
        parameters = re.search(rf" {step['launch']}\((.*)\) {{", source)[1]
        assert len(re.findall(r"\bp\d+\b", parameters)) == len(step["arguments"])


def test_emit_refuses_what_a_language_cannot_have_and_keeps_the_old_files():
    Path("out.json").write_text("old")
    for arguments, complaint in [
        ([halving("f64"), "--to", "metal"], "computes in f64, which metal lacks"),
        (["halve.mlir", "--to", "cuda", "--target", "gfx942"], "no target for cuda"),
        (["halve.mlir", "--to", "hip", "--target", "sm_90"], "no target for hip"),
        (["halve.mlir", "--to", "cuda", "--name", "a(){}"], "must be a letter"),
    ]:
        assert complaint in cotan("emit", *arguments, "-o", "out.txt", status=1)
    assert Path("out.json").read_text() == "old"
    assert not Path("out.txt").exists()
