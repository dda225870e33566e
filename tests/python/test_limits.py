"""Running out of memory or disk is an error that leaves the library usable and old files whole."""

import os
import resource
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from cli import BUILD
from installed import run

PRELUDE = """
import os, resource, signal
import cotan as ct

def leave(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + int(megabytes * 2**20), resource.RLIM_INFINITY))

def outcome(f):
    try:
        f()
    except MemoryError:
        return "out of memory"
    except ct.Error as error:
        return str(error)
    return "done"
"""
STILL_WORKS = """
leave(4000)
assert ct.jit(ct.grad(lambda x: x * x))(3.0) == 6
"""


def script(text, cache=""):
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python"), "COTAN_CACHE_DIR": cache}
    return run(sys.executable, "-c", PRELUDE + textwrap.dedent(text) + STILL_WORKS, env=environment, timeout=120)


def program(name, *arguments, limits, **options):
    def restrict():
        for kind, limit in limits.items():
            resource.setrlimit(kind, (limit, limit))

    options = {"stdout": subprocess.DEVNULL} | options
    done = subprocess.run(
        [BUILD / "bin" / name, *arguments], stderr=subprocess.PIPE, preexec_fn=restrict, timeout=120, **options
    )
    assert done.returncode == 1, done.stderr
    return done.stderr.decode()


def sparse_file(name, size):
    with open(name, "wb") as file:
        file.truncate(size)


def test_what_is_too_large_is_refused():
    calls = [
        "ct.arange(N)",
        "ct.sort(wide)",
        "wide.tolist()",
        "ct.jit(lambda x: x + wide)(1.0)",
        "ct.jit(ct.sin)(wide)",
        "ct.jit(lambda x: ct.fft.fft(x, n=N))(ct.ones(4))",
        "ct.grad(long_loop)(1.0)",
        "ct.jit(ct.grad(long_loop))(1.0)",
        "ct.sparse_jacobian(lambda x: ct.sum(x) * x)(ct.ones(2**14))",
        "ct.save_npz('wide.npz', {'wide': wide})",
        "ct.load_npy('large.npy')",
        "ct.load_npy('/dev/zero')",
    ]
    sparse_file("large.npy", 1 << 30)
    printed = script(f"""
        N = 2**40
        wide = ct.broadcast_to(1.0, N)
        def long_loop(x):
            return ct.for_loop(0, N, lambda i, c: ct.sin(c), x)
        leave(64)
        for call in {calls}:
            print(outcome(lambda: eval(call)))
    """)
    for call, line in zip(calls, printed.splitlines(), strict=True):
        assert "out of memory" in line, call
    assert "large.npy: out of memory" in printed and "/dev/zero: out of memory" in printed
    assert os.listdir() == ["large.npy"]


@pytest.mark.parametrize("action", ["ct.compile(program)", "ct.save_object('f.o', program)"])
def test_compiling_survives_every_limit(action):
    printed = script(f"""
        program = ct.trace(ct.sin, 1.0)
        for eighths in [*range(32), 800]:
            if (child := os.fork()) == 0:
                leave(eighths / 8)
                result = outcome(lambda: {action})
                os._exit(0 if result == "done" else 1 if "out of memory" in result else 2)
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """)
    assert set(printed.split()) == {"0", "1"}


def test_a_program_runs_without_the_threads_that_cannot_start():
    printed = script("""
        x = ct.linspace(0, 1, 2**17)
        f = ct.compile(ct.trace(ct.sin, x), threads=64)
        assert "threads" in f.loops()
        leave(4)
        (y,) = f(x)
        leave(4000)
        print(len(os.listdir("/proc/self/task")), ct.all(y == ct.sin(x)).item())
    """)
    assert printed == "1 True\n"


def test_blas_is_not_offered_a_product_without_room_for_its_buffers():
    printed = script("""
        x = ct.ones((1024, 1024), ct.float32)
        leave(150)
        f = ct.compile(ct.trace(ct.matmul, x, x), numerics="fast")
        print(f(x, x)[0][0, 0].item(), f.plan())
    """)
    assert printed.startswith("1024.0") and "too little memory" in printed


def test_a_compiled_program_survives_a_line_too_long_to_print():
    printed = script("""
        x = ct.ones((2,) * 18) / 3
        f = ct.compile(ct.trace(lambda x: (ct.debug_print("{}", x), ct.max(x))[1], x), threads=1)
        leave(8)
        print(outcome(lambda: f(x)))
    """)
    assert printed == "out of memory\n"


def test_a_long_argument_does_not_abort_python():
    printed = script("""
        text, shape = " " * 2**25, [1] * 2**22
        leave(8)
        print(outcome(lambda: ct.from_stablehlo(text)))
        try:
            ct.broadcast_to(1.0, shape)
        except (MemoryError, TypeError):
            print("refused")
    """)
    assert printed.endswith("\nrefused\n") and "done" not in printed


SAVES = {
    "old.npy": "ct.save_npy(path, x)",
    "old.npz": "ct.save_npz(path, {'x': x})",
    "old.safetensors": "ct.save_safetensors(path, {'x': x})",
    "old.mlir": "ct.save_stablehlo(path, program)",
    "old.o": "ct.save_object(path, program)",
    "old.cu": "ct.save_gpu_source(path, program)",
    "old.checkpoint": "ct.nn.save_checkpoint(path, state)",
}


def test_a_full_disk_leaves_every_old_file_whole_and_the_cache_empty():
    names = [*SAVES, "old.h", "old.json"]
    for name in names:
        Path(name).write_text("old")
    printed = script(
        f"""
        x = ct.linspace(0, 1, 1000)
        program = ct.trace(lambda y: x * y, x)
        key = ct.random.key(0)
        state = ct.nn.train_state(ct.nn.init(key, ct.nn.Linear(1), ct.ones((1, 3))), ct.nn.sgd(0.1), key)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # As in a C++ program.
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        for path, save in {SAVES}.items():
            print(outcome(lambda: eval(save)))
        """,
        cache=os.path.abspath("cache"),
    )
    for name, line in zip(SAVES, printed.splitlines(), strict=True):
        assert line.endswith(f"{name}: cannot write it: File too large")
    assert {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()} == dict.fromkeys(names, "old")


def test_a_full_disk_leaves_the_demos_old_plot_whole():
    Path("old.svg").write_text("old")
    message = program("cotan-demo", "--steps", "1", "--plot", "old.svg", limits={resource.RLIMIT_FSIZE: 1000})
    assert "old.svg: cannot write it: File too large" in message
    assert os.listdir() == ["old.svg"] and Path("old.svg").read_text() == "old"


def test_a_full_disk_leaves_adbenchs_old_results_whole():
    Path("ba.txt").write_text("1 1 100\n" + " ".join(map(str, np.linspace(1, 2, 17))))
    Path("ba_F.txt").write_text("old")
    message = program("cotan-adbench", "ba", "ba.txt", limits={resource.RLIMIT_FSIZE: 100})
    assert "ba_F.txt: cannot write it: File too large" in message
    assert sorted(os.listdir()) == ["ba.txt", "ba_F.txt"] and Path("ba_F.txt").read_text() == "old"


@pytest.mark.parametrize("arguments", ["cotan-demo large", "example-characters large", "cotan-gradbench"])
def test_a_file_too_large_for_memory_is_not_taken_for_a_shorter_one(arguments):
    sparse_file("large", 1 << 30)
    with open("large") as file:
        assert "out of memory" in program(*arguments.split(), limits={resource.RLIMIT_AS: 400 << 20}, stdin=file)


def test_gradbench_fails_if_its_answers_are_lost():
    with open("/dev/full", "w") as full:
        assert "cannot write" in program("cotan-gradbench", limits={}, input=b'{"id":0,"kind":"start"}\n', stdout=full)
