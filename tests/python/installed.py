"""The built Cotan as a user gets it: installed, and then moved."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from cli import BUILD

ROOT = Path(__file__).resolve().parents[2]
COMPONENTS = ["cotan_runtime", "cotan_development"]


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
