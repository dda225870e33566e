"""example-data-parallel under mpiexec: its bits on 1, 2 and 4 ranks, what it sends, and resuming after a kill."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cli import BUILD

EXAMPLE = BUILD / "bin/example-data-parallel"
SETTINGS = (Path(__file__).resolve().parents[1] / "distributed/mpi.env").read_text().splitlines()
ENVIRONMENT = dict(line.split("=", 1) for line in SETTINGS if not line.startswith("#"))

pytestmark = pytest.mark.skipif(not (EXAMPLE.exists() and shutil.which("mpiexec")), reason="it needs a build with MPI")


@contextlib.contextmanager
def job(ranks, *command):
    with subprocess.Popen(
        ["mpiexec", "-n", str(ranks), *map(str, command)],
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()  # Unlike a kill, this lets mpiexec end its ranks.


def run(ranks, *command, succeeds=True):
    with job(ranks, *command) as process:
        output, _ = process.communicate(timeout=300)
    assert (process.returncode == 0) == succeeds, output
    return output


def steps_taken(checkpoint):
    data = Path(checkpoint).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    begin, end = json.loads(data[8:start])["optimizer.step"]["data_offsets"]
    return int.from_bytes(data[start + begin : start + end], "little")


def test_a_run_has_the_same_bits_on_1_2_and_4_ranks_and_sends_under_twice_the_gradient():
    runs = set()
    for ranks in (1, 2, 4):
        output = run(ranks, EXAMPLE, "--steps", 100, "--every", 25, "--checkpoint", f"{ranks}.safetensors")
        reports = re.findall(r"loss (\S+), (\d+) of 256 correct; sent (\d+) bytes for a gradient of (\d+)", output)
        assert len(reports) == 4, output
        assert int(reports[-1][1]) > 230
        for _, _, sent, gradient in reports:
            assert 2 * int(gradient) * (ranks - 1) / ranks <= int(sent) < 2 * int(gradient)
        runs.add((Path(f"{ranks}.safetensors").read_bytes(), *(report[:2] for report in reports)))
    assert len(runs) == 1


def test_after_a_rank_is_killed_the_job_resumes_to_the_bits_of_an_unbroken_run():
    noting_pid = ["sh", "-c", 'echo $$ >> pids && exec "$@"', "sh"]
    endless = ["--steps", 2**30, "--every", 3, "--checkpoint", "broken.safetensors"]
    with job(4, *noting_pid, EXAMPLE, *endless) as process:
        assert any(line.startswith("step 6:") for line in process.stdout)
        os.kill(int(Path("pids").read_text().split()[-1]), signal.SIGKILL)
        process.communicate(timeout=300)
    assert process.returncode != 0

    saved = steps_taken("broken.safetensors")
    assert saved >= 6
    resumed = run(2, EXAMPLE, "--steps", saved + 20, "--checkpoint", "broken.safetensors")
    assert f"from step {saved}\n" in resumed
    run(1, EXAMPLE, "--steps", saved + 20, "--checkpoint", "unbroken.safetensors")
    assert Path("broken.safetensors").read_bytes() == Path("unbroken.safetensors").read_bytes()


def test_a_rank_that_exits_early_does_not_leave_the_other_waiting():
    output = run(1, EXAMPLE, "--steps", 5, ":", "-n", 1, EXAMPLE, "--steps", 0, succeeds=False)
    assert re.search(r"data_parallel\.cpp:\d+: distributed::data_parallel: rank 1 has left", output), output
