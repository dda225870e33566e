"""The cotan command: its verbs, its messages and its exit statuses."""

import json
import re
import resource
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from cli import COTAN, DTYPES, cotan, identity_program, read_npz

# The sum of the squares of x @ w, beside an argument that cannot be differentiated.
LOSS = """
func.func @main(%x: tensor<2x3xf32>, %w: tensor<3x2xf32>, %n: tensor<i32>) -> tensor<f32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  %s = stablehlo.multiply %y, %y : tensor<2x2xf32>
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%s init: %z) applies stablehlo.add across dimensions = [0, 1]
    : (tensor<2x2xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
"""
X = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
W = np.array([[1, 0], [0, 1], [1, -1]], np.float32)
N = np.int32(7)
FIGURES = ["compile_seconds", "median_seconds", "min_seconds", "runs", "arena_bytes"]


@pytest.fixture(autouse=True)
def with_sample_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("loss.mlir").write_text(LOSS)
    np.save("x.npy", X)
    np.savez("rest.npz", W, N)
    np.savez("all.npz", X, W, N)


def write_unary(op: str, operand: str, result: str) -> str:
    Path("unary.mlir").write_text(
        f"func.func @main(%x: {operand}) -> {result} {{\n"
        f"  %y = stablehlo.{op} : ({operand}) -> {result}\n  return %y : {result}\n}}"
    )
    return "unary.mlir"


@pytest.mark.parametrize(
    "options", [[], ["--backend", "interpreter"], ["--threads", "2"], ["--numerics", "fast"], ["--numerics=exact"]]
)
def test_run_prints_its_results(options: list[str]) -> None:
    assert cotan("run", "loss.mlir", "x.npy", "rest.npz", *options) == "118 : f32[]\n"


def test_grad_gives_the_value_then_the_gradients_in_the_order_asked() -> None:
    assert cotan("run", "--grad", "1,0", "loss.mlir", "all.npz", "-o", "out.npz") == ""
    for actual, expected in zip(read_npz("out.npz"), [118, 2 * X.T @ X @ W, 2 * X @ W @ W.T], strict=True):
        np.testing.assert_array_equal(actual, np.array(expected, np.float32), strict=True)


def test_grad_says_what_it_cannot_differentiate() -> None:
    assert "argument 2: it is i32[]" in cotan("show", "loss.mlir", "--grad", "2", status=1)
    assert "loss.mlir: --grad: there is no argument 3" in cotan("show", "loss.mlir", "--grad", "3", status=1)
    assert "a float scalar, but it has f32[2,3]" in cotan("show", identity_program([X]), "--grad", "0", status=1)


def test_a_wrong_input_is_named_beside_what_the_program_wants() -> None:
    np.savez("wide.npz", W.astype(np.float64), N)
    np.save("t.npy", X.T)
    np.savez("named.npz", x=X, w=W, n=N)
    for inputs, message in [
        (["x.npy", "wide.npz"], "arr_0 of wide.npz is f64[3,2], but argument 1 of loss.mlir is f32[3,2]"),
        (["t.npy", "rest.npz"], "t.npy is f32[3,2], but argument 0 of loss.mlir is f32[2,3]"),
        (["x.npy"], "3 arguments, but got 1\n  takes: f32[2,3], f32[3,2], i32[]\n  got:   f32[2,3] (x.npy)"),
        (["all.npz", "x.npy"], "3 arguments, but got 4"),
        ([], "3 arguments, but got 0"),
        (["named.npz"], "named.npz: it has n, w, x but no arr_0"),
    ]:
        assert message in cotan("run", "loss.mlir", *inputs, status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run absent.mlir", "absent.mlir: cannot read it: No such file"),
        ("run all.npz", "all.npz:1:"),
        ("run loss.mlir all.npz -o absent/out.npz", "absent/out.npz: cannot write it: No such file"),
        ("run loss.mlir all.npz --grad 0 -o out.npy", "holds one array, but there are 2 results"),
        ("run loss.mlir all.npz --backend cuda:99", "the cuda:99 backend cannot run here"),
        ("run loss.mlir all.npz --backend blas", "choose Fast numerics"),
        ("emit loss.mlir --to object -o out.o --name 2f", "cannot name a C function"),
        ("run loss.mlir all.npz --cpu z80", "z80"),
        ("emit loss.mlir --to metal -o out.json", "both the source and its launch plan"),
        ("show loss.mlir --stage plan --backend interpreter", "has no plan"),
        ("bench loss.mlir --runs 1 --kernels --backend interpreter", "no kernels"),
    ],
)
def test_a_refusal_exits_with_1_and_writes_nothing(arguments: str, message: str) -> None:
    before = sorted(Path().iterdir())
    complaint = cotan(*arguments.split(), status=1)
    assert message in complaint and ".cpp" not in complaint
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "frobnicate",
        "run",
        "run loss.mlir --json",
        "run loss.mlir --backend tpu",
        "run loss.mlir --numerics sloppy",
        "run loss.mlir --threads 0",
        "run loss.mlir --numerics fast --backend blas --no-blas",
        *(f"run loss.mlir --grad {positions}" for positions in ["x", "0,", "-1", "0,0", "99999999999"]),
        "show loss.mlir --stage plan --dot",
        "emit loss.mlir --to stablehlo",
        "emit loss.mlir --to stablehlo -o out --name f",
    ],
)
def test_wrong_usage_exits_with_2(arguments: str) -> None:
    assert "--help" in cotan(*arguments.split(), status=2)


@pytest.mark.parametrize("backend", ["cpu", "interpreter"])
def test_running_out_of_memory_is_a_refusal(backend: str) -> None:
    np.save("one.npy", np.float64(1))
    program = write_unary("broadcast_in_dim %x, dims = []", "tensor<f64>", "tensor<100000x100000xf64>")
    message = cotan("run", program, "one.npy", "--backend", backend, status=1, limits={resource.RLIMIT_AS: 8 << 30})
    assert "80000000000 bytes" in message


def test_output_that_cannot_be_written_is_a_refusal() -> None:
    with open("x.npy", "rb") as read_only:
        assert subprocess.run([COTAN, "show", "loss.mlir"], stdout=read_only).returncode == 1


def test_help_and_version() -> None:
    assert re.fullmatch(r"cotan \d+\.\d+\.\d+\n", cotan("--version"))
    for verb in ["run", "check", "bench", "show", "emit", "backends"]:
        assert f"\n  {verb} " in cotan("--help")
        assert f"Usage: cotan {verb}" in cotan(verb, "--help")


def test_check_compares_every_element() -> None:
    assert cotan("check", "loss.mlir", "all.npz", "--grad", "0").startswith(
        "cpu: the same bits as the interpreter (2 results, 7 elements)\n"
        "opencl: the same bits as the interpreter (2 results, 7 elements)\n"
    )
    np.save("signs.npy", np.array([-1, 0, 1], np.float32))
    assert "3 elements, 1 NaN" in cotan("check", write_unary("log %x", *["tensor<3xf32>"] * 2), "signs.npy")


def test_check_with_fast_numerics_compares_within_the_envelope() -> None:
    Path("long.mlir").write_text(
        LOSS.replace("<2x3x", "<20x700x").replace("<3x2x", "<700x30x").replace("<2x2x", "<20x30x")
    )
    cpu, blas = cotan("check", "long.mlir", "--grad", "0", "--numerics", "fast").splitlines()[:2]
    assert re.match("cpu: (the same bits as|within the envelope of) the interpreter", cpu)
    assert re.fullmatch(r"blas: within the envelope of the interpreter \(.* \d+ with other bits\)", blas)


def test_run_and_the_plan_say_who_serves_what() -> None:
    def report(*options: str) -> str:
        command = [str(COTAN), "run", "loss.mlir", "all.npz", "--report", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert done.stdout == "118 : f32[]\n"
        return done.stderr

    assert "cpu: f32 contraction, 1 op (identical)\n" in report()
    assert "(envelope); blas declined: a side is shorter" in report("--numerics=fast")
    assert "blas" not in report("--numerics=fast", "--no-blas")
    assert "blas: f32 contraction, f32[2,3] x f32[3,2] (envelope)\n" in report("--numerics=fast", "--backend=blas")
    plan = ["show", "loss.mlir", "--stage=plan", "--numerics=fast"]
    assert "fallback: cpu serves f32[2,3] x f32[3,2]; blas declined" in cotan(*plan)
    assert "served by blas and cpu\n" in cotan(*plan, "--backend=blas")


def test_an_object_has_a_header_and_follows_the_numerics() -> None:
    Path("f.mlir").write_text(
        "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n  %p = stablehlo.multiply %x, %x : tensor<f32>\n"
        "  %y = stablehlo.add %p, %x : tensor<f32>\n  return %y : tensor<f32>\n}"
    )
    for numerics in ["exact", "fast"]:
        cotan("emit", "f.mlir", "--to", "object", "-o", f"{numerics}.o", "--name", "f", "--numerics", numerics)
    assert "void f(" in Path("fast.h").read_text()
    assert Path("fast.o").read_bytes() != Path("exact.o").read_bytes()


@pytest.mark.parametrize("verb", [["check"], ["bench", "--runs", "1"]])
def test_inputs_of_every_type_are_seeded_with_a_note(verb: list[str]) -> None:
    program = identity_program([np.zeros(shape, dtype) for dtype in DTYPES for shape in [(), (0, 2), (2, 3)]])
    done = subprocess.run([COTAN, *verb, program], capture_output=True, text=True, check=True)
    assert "seeded" in done.stderr
    assert "seeded" not in done.stdout


def test_bench_prints_its_five_figures() -> None:
    assert cotan("bench", "loss.mlir", "all.npz", "--runs", "2").split()[::2] == FIGURES
    figures = json.loads(cotan("bench", "loss.mlir", "--json"))
    assert list(figures) == FIGURES
    assert 0 < figures["min_seconds"] <= figures["median_seconds"] < figures["compile_seconds"]
    assert figures["runs"] >= 3


def test_bench_times_the_kernels_that_the_plan_lists() -> None:
    Path("large.mlir").write_text(
        LOSS.replace("<2x3x", "<300x200x").replace("<3x2x", "<200x100x").replace("<2x2x", "<300x100x")
    )
    options = ["large.mlir", "--grad", "0,1", "--threads", "1"]
    figures: Any = json.loads(cotan("bench", *options, "--kernels", "--json", "--runs", "5"))
    plan = cotan("show", *options, "--stage", "plan")
    listed = re.findall(r"^kernel \d+: (.*); reads (\d+) bytes, writes (\d+)$", plan, re.MULTILINE)
    assert [(kernel["summary"], kernel["bytes_moved"]) for kernel in figures["kernels"]] == [
        (summary, int(read) + int(written)) for summary, read, written in listed
    ]
    assert sum(kernel["mean_seconds"] for kernel in figures["kernels"]) > figures["min_seconds"] / 10
    assert f"arena: {figures['arena_bytes']} bytes" in plan
    assert "100.0%" in cotan("bench", identity_program([X]), "--kernels", "--runs", "1")


def test_the_plan_counts_the_bytes_within_reach() -> None:
    program = write_unary("slice %x [100:200]", "tensor<1000xf32>", "tensor<100xf32>")
    plan = cotan("show", program, "--stage", "plan")
    assert "kernel 0: 1 map; reads 400 bytes, writes 400\n  served by cpu\n" in plan
    assert "moved: 800 bytes\n" in plan
    assert "peak memory: 4400 bytes (inputs 4000, outputs 400, constants 0, arena 0)\n" in plan


@pytest.mark.parametrize(
    ("option", "sign"),
    [
        ("--stage=graph", "= contract(%0, %1)"),
        ("--stage=loops", "kernel 0:"),
        ("--stage=llvm", "define void @"),
        ("--stage=asm", "\t.text"),
        ("--dot", "digraph"),
    ],
)
def test_show_prints_each_stage(option: str, sign: str) -> None:
    assert sign in cotan("show", "loss.mlir", option)


def test_an_emitted_gradient_runs_as_the_original_does() -> None:
    cotan("emit", "loss.mlir", "--grad", "1", "--to", "stablehlo", "-o", "gradient.mlir")
    assert cotan("run", "gradient.mlir", "all.npz") == cotan("run", "loss.mlir", "all.npz", "--grad", "1")


def test_a_dash_is_standard_input_or_output() -> None:
    exported = cotan("emit", "loss.mlir", "--to", "stablehlo", "-o", "-")
    done = subprocess.run([COTAN, "run", "-", "all.npz"], input=exported, capture_output=True, text=True, check=True)
    assert done.stdout == "118 : f32[]\n"


def test_standard_output_may_be_a_file_that_others_write_to() -> None:
    command = [COTAN, "emit", "loss.mlir", "--to", "stablehlo", "-o", "-"]
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        subprocess.run(command, stdout=log, check=True)
    assert Path("log").read_text() == "before\n" + cotan(*command[1:])


def test_only_text_goes_to_standard_output() -> None:
    assert "name a file" in cotan("emit", "loss.mlir", "--to", "object", "-o", "-", status=2)
    assert "name a file" in cotan("run", "loss.mlir", "all.npz", "-o", "-", status=2)


def test_the_manual_shows_the_table_of_backends() -> None:
    table = cotan("backends")
    assert "cpu (compiled): ready\n" in table
    manual = (Path(__file__).resolve().parents[2] / "docs/command.md").read_text()
    shown = manual.partition("$ cotan backends\n...\n")[2].partition("```")[0].split("...\n")
    assert len(shown) == 2
    assert all(part in table for part in shown)
    cells = {block.split()[0]: block.partition("complex\n")[2] for block in table.split("\n\n")}
    assert all(cells[name] == cells["cpu"] for name in ("interpreter", "opencl", "cuda", "hip"))
