"""The Python package as a guest in a process: threads, signals, fork, exit and the command."""

import os
import sys
import textwrap

import pytest
from cli import BUILD
from installed import run

ENDLESS = "lambda x: ct.while_loop(lambda c: c > 0, lambda c: ct.sin(c) + 1, x)"


def script(text, *arguments, status=0):
    """The time limit only turns a hang into a failure."""
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    given = ["-c", "import cotan as ct\n" + textwrap.dedent(text)] if text else arguments
    return run(sys.executable, *given, env=environment, timeout=120, status=status)


@pytest.mark.parametrize("wrap", ["", "ct.jit", "ct.grad", "(lambda f: ct.jit(ct.grad(f)))"])
def test_ctrl_c_stops_an_endless_loop_and_another_thread_runs_meanwhile(wrap):
    printed = script(f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        f = {wrap}({ENDLESS})
        f(-1.0)
        for _ in range(2):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                f(1.0)
            except KeyboardInterrupt:
                print("stopped", abs(f(-1.0)).item())
    """)
    assert printed == "stopped 1.0\n" * 2


def test_a_ctrl_c_that_python_has_raised_stops_no_later_call():
    printed = script("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        f = ct.jit(lambda n: ct.for_loop(0, n, lambda i, c: c + 1.0, 0.0))
        f(1)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print(f(100000).item())
    """)
    assert printed == "100000.0\n"


def test_a_child_runs_and_compiles_after_fork_while_the_parents_threads_are_busy():
    printed = script("""
        import os, threading
        x = ct.ones((300, 300))
        f = ct.jit(lambda x: ct.sum(x @ x), threads=2)
        f(x)
        done = threading.Event()
        def work():
            while not done.is_set():
                ct.jit(ct.exp)(f(x))
        worker = threading.Thread(target=work)
        worker.start()
        for _ in range(20):
            if (child := os.fork()) == 0:
                os._exit(int(f(x) != 300**3 or ct.jit(ct.sum, threads=2)(x) != 300**2))
            print(os.waitpid(child, 0)[1], end="")
        done.set()
    """)
    assert printed == "0" * 20


def test_threads_share_a_function_while_it_compiles():
    printed = script("""
        from concurrent.futures import ThreadPoolExecutor
        f = ct.jit(ct.grad(lambda tree: ct.sum(tree["x"] ** 2)))
        with ThreadPoolExecutor(4) as pool:
            print(all(pool.map(lambda i: ct.all(f({"x": ct.full(i % 5, i + 0.0)})["x"] == 2 * i), range(200))))
    """)
    assert printed == "True\n"


def test_python_exits_while_a_daemon_thread_computes():
    printed = script("""
        import threading, time
        f = ct.jit(ct.sin)
        f(1.0)
        def work():
            while True:
                f(1.0)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """)
    assert printed == ""


def test_importing_it_imports_no_other_array_library():
    assert script("import sys; print({'numpy', 'jax', 'scipy', 'inspect'} & set(sys.modules))") == "set()\n"


def test_the_package_holds_the_command():
    assert script("", "-m", "cotan", "--version") == run(BUILD / "bin/cotan", "--version")
    assert "absent.mlir" in script("", "-m", "cotan", "run", "absent.mlir", status=1)
