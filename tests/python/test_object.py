"""A C program linked with nothing but an exported object gets the interpreter's bits, on x86-64 and on AArch64."""

import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from cli import cotan, identity_program, read_npz
from exported import DERIVATIVES, export_derivative, export_op_cases


@dataclass
class Machine:
    triple: str
    cpu: str

    def tool(self, name):
        return f"{self.triple}-{name}"

    def launcher(self):
        architecture = self.triple.split("-")[0]
        return [] if architecture == platform.machine() else [f"qemu-{architecture}"]


MACHINES = {"x86-64": Machine("x86_64-linux-gnu", "x86-64-v3"), "aarch64": Machine("aarch64-linux-gnu", "generic")}


def caller_of(inputs, results):
    """C that reads the inputs from stdin and writes the results to stdout, with a workspace that starts as NaN."""
    arrays = [f"a{i}" for i in range(len(inputs) + len(results))]
    sizes = [array.nbytes for array in inputs + results]
    lines = ["#include <stdio.h>", "#include <string.h>", '#include "program.h"']
    lines += [f"static _Alignas(16) char {name}[{size} + 1];" for name, size in zip(arrays, sizes, strict=True)]
    lines += ["static _Alignas(64) char workspace[GRADIENT_WORKSPACE_BYTES + 1];", "int main(void) {"]
    lines += ["memset(workspace, 255, sizeof workspace);"]
    lines += [f"if (fread(a{i}, 1, {size}, stdin) != {size}) return 1;" for i, size in enumerate(sizes[: len(inputs)])]
    lines += [f"gradient({''.join(f'(void*){name}, ' for name in arrays)}workspace);"]
    lines += [f"fwrite(a{i}, 1, {sizes[i]}, stdout);" for i in range(len(inputs), len(arrays))]
    return "\n".join([*lines, "return workspace[GRADIENT_WORKSPACE_BYTES] != (char)255;", "}\n"])


def check_object(name, machine):
    options = ["--name", "gradient", "--target", machine.triple, "--cpu", machine.cpu]
    cotan("emit", f"{name}.mlir", "--to", "object", "-o", "program.o", *options)
    assert subprocess.check_output([machine.tool("nm"), "--undefined-only", "program.o"], text=True) == ""

    cotan("run", f"{name}.mlir", f"{name}.inputs.npz", "--backend", "interpreter", "-o", "expected.npz")
    inputs, expected = read_npz(f"{name}.inputs.npz"), read_npz("expected.npz")
    Path("main.c").write_text(caller_of(inputs, expected))
    flags = ["-std=c11", "-Wall", "-Wpedantic", "-Werror", "-static"]
    subprocess.run([machine.tool("gcc"), *flags, "main.c", "program.o", "-o", "main"], check=True)
    given = b"".join(array.tobytes() for array in inputs)
    written = subprocess.check_output([*machine.launcher(), "./main"], input=given)
    assert written == b"".join(array.tobytes() for array in expected)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(("name", "function", "sizes"), [case for case in DERIVATIVES if case[2] or case[1] == "rr"])
def test_gradbench_derivative(name, function, sizes, machine):
    export_derivative(name, function, sizes)
    check_object(name, MACHINES[machine])


@pytest.mark.parametrize("machine", MACHINES)
def test_no_op_case_needs_a_library(machine, subtests):
    triple = MACHINES[machine].triple
    for name in export_op_cases():
        if name.endswith("f32"):
            with subtests.test(name):
                cotan("emit", f"{name}.mlir", "--to", "object", "-o", "program.o", "--target", triple)
                assert subprocess.check_output([f"{triple}-nm", "--undefined-only", "program.o"], text=True) == ""


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--name", "2nd"], "cannot name a C function"),
        (["--name", "double"], "cannot name a C function"),
        (["--name", "decltype"], "reserves it"),
        (["--name", "int32_t"], "reserves it"),
        (["--name", "INT32_MAX"], "reserves it"),
        (["--name", "linux"], "reserves it"),
        (["--name", "_Bool"], "reserves it"),
        (["--name", "fmaf", "--cpu", "x86-64"], "reserves it"),
        (["--target", "x86_64-unknown-linux-xcoff"], "there is no target"),
        (["--target", "riscv64-linux-gnu"], "riscv64"),
        (["--cpu", "pentium9"], "pentium9"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(options, complaint):
    program = identity_program([np.zeros(3)])
    assert complaint in cotan("emit", program, "--to", "object", "-o", "program.o", *options, status=1)
    assert list(Path().iterdir()) == [program]


def test_no_header_is_left_beside_a_pipe():
    os.mkfifo("pipe")
    assert "must be a file" in cotan("emit", identity_program([]), "--to", "object", "-o", "pipe", status=1)
    assert not Path("pipe.h").exists()
