"""Run every static check. Call it through `make lint`, or from the project's root with the build folder.

clang-tidy runs on what the compiler does, which is often several files at once. It skips one that has passed
before with the same text, project headers, flags and configuration.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layering

FOLDERS = ["include", "src", "tests", "tools", "examples", "bench", "scripts", "python", "cmake"]
CLANG_FORMAT = "clang-format-19"
CLANG_TIDY = "clang-tidy-22"


def files_named(*patterns: str) -> list[Path]:
    return sorted(file for folder in FOLDERS for pattern in patterns for file in Path(folder).rglob(pattern))


def passes(*command: str | Path) -> bool:
    """Prints the command's output only if it fails."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


def output_of(*command: str, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


@functools.cache
def direct_headers(file: Path) -> list[Path]:
    return [header for _, _, header in layering.includes(file) if header]


def with_headers(source: Path) -> list[Path]:
    files = [Path(os.path.relpath(source))]
    for file in files:
        files += [header for header in direct_headers(file) if header not in files]
    return files


def check_tidy(build: Path) -> bool:
    commands = {entry["file"]: entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())}
    settings = output_of(CLANG_TIDY, "--version") + b"".join(
        file.read_bytes() for file in [Path(".clang-tidy"), *files_named(".clang-tidy")]
    )
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)

    def stamp_of(source: Path) -> Path:
        digest = hashlib.sha256(settings + commands[str(source)].encode())
        for file in with_headers(source):
            digest.update(file.read_bytes())
        return passed / digest.hexdigest()

    def check(source: Path) -> bool:
        if clean := passes(CLANG_TIDY, "-p", build, "--quiet", source):
            stamps[source].touch()
        return clean

    stamps = {source: stamp_of(source) for source in map(Path, commands) if "site-packages" not in source.parts}
    pending = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: checking {len(pending)} of {len(stamps)} files", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, pending)))


def check_layering(files: list[Path]) -> bool:
    found = list(layering.violations(files))
    for violation in found:
        print(violation)
    return not found


def check_types(files: list[Path], build: Path) -> bool:
    """The package is checked as it was put together, with the stubs of its extension."""
    scripts = (file for file in files if file.parts[0] != "tests" and not file.is_relative_to("python/cotan"))
    return passes(sys.executable, "-m", "mypy", *scripts, build / "python/cotan")


def check_constants() -> bool:
    derived = output_of(sys.executable, "src/math/derive_constants.py")
    return (
        output_of(CLANG_FORMAT, "--assume-filename=x.cpp", given=derived) == Path("src/math/constants.cpp").read_bytes()
    )


def main(build: Path) -> int:
    cpp, python = files_named("*.h", "*.cpp"), files_named("*.py")
    checks: dict[str, Callable[[], bool]] = {
        "clang-format": lambda: passes(CLANG_FORMAT, "--dry-run", "--Werror", *cpp),
        "layering": lambda: check_layering(cpp),
        "ruff check": lambda: passes(sys.executable, "-m", "ruff", "check", *python),
        "ruff format": lambda: passes(sys.executable, "-m", "ruff", "format", "--diff", *python),
        "mypy": lambda: check_types(python, build),
        "constants.cpp against its script": check_constants,
        "clang-tidy": lambda: check_tidy(build),
    }
    results = []
    for name, check in checks.items():
        results.append(check())
        print(f"{name}: {'passed' if results[-1] else 'FAILED'}", flush=True)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
