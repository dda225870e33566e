"""The built Cotan as a user gets it: installed, and then moved."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from cli import BUILD

ROOT = Path(__file__).resolve().parents[2]
COMPONENTS = ["cotan_runtime", "cotan_development"]

compiles_the_library = pytest.mark.skipif(
    not os.environ.get("COTAN_TEST_INSTALL"), reason="it compiles the library again; run `make test-install`"
)


def run(*command, status=0, **options):
    """All that the command prints. A `status` of None is any failure."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode != 0 if status is None else done.returncode == status, done.stdout
    return done.stdout


@functools.cache
def prefix():
    folder = Path(tempfile.mkdtemp(prefix="cotan-"))
    atexit.register(shutil.rmtree, folder)
    for component in COMPONENTS:
        run("cmake", "--install", BUILD, "--prefix", folder / "first", "--component", component)
    return (folder / "first").rename(folder / "moved")


def library_folder(root):
    return next(root.rglob("libcotan.so")).parent


def environment(root=None):
    """That of a user who has told the shell, CMake and pkg-config where the package is, and the loader nothing."""
    root = root or prefix()
    return {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"} | {
        "PATH": f"{root / 'bin'}:{os.environ['PATH']}",
        "CMAKE_PREFIX_PATH": str(root),
        "CMAKE_GENERATOR": "Ninja",
        "PKG_CONFIG_PATH": str(library_folder(root) / "pkgconfig"),
    }


def git_url():
    """Of a new repository with the working tree's files, so that what is not yet committed counts."""
    listed = run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            Path("origin", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("origin", name))
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=Cotan")
    return Path("origin").resolve().as_uri()
