"""Writes the type stubs of cotan._core into the package, whose folder is the argument.

nanobind writes them from the bindings, and this corrects what it cannot know.
"""

import re
import subprocess
import sys
from pathlib import Path

# A callback is given what a function would return, not all that one would take.
GIVEN = {
    "cotan.typing.ArrayLike": "cotan._core.Array",
    "cotan.typing.DTypeLike": "cotan._core.DType",
    "int | Sequence[int]": "tuple[int, ...]",
    "Sequence[": "list[",
}
ANYWHERE = {
    r"os\.PathLike\b": "os.PathLike[str]",
    r"(def __call__\(self, /, \*args, \*\*kwargs\)):": r"\1 -> Any:",
    r"\*(args|kwargs|batch)(?=[,)])": r"*\1: object",
    r"(def __(eq|ne)__.* -> Array: \.\.\.)": r"\1  # type: ignore[override]",
    r"(__hash__: None = None)": r"\1  # type: ignore[assignment]",
}


def as_given(parameters: re.Match[str]) -> str:
    text = parameters[0]
    for taken, given in GIVEN.items():
        text = text.replace(taken, given)
    return text


def corrected(stub: str) -> str:
    stub = re.sub(r"(?<!-> )Callable\[\[([^][]|\[[^][]*\])*\]", as_given, stub)
    for pattern, replacement in ANYWHERE.items():
        stub = re.sub(pattern, replacement, stub)
    return stub.replace("import cotan.typing\n", "import cotan._core\nimport cotan.typing\n")


def main(package: Path) -> None:
    options = ["--quiet", "--recursive", "--module", "cotan._core", "--output-dir", str(package)]
    subprocess.run([sys.executable, "-m", "nanobind.stubgen", "--import", package.parent, *options], check=True)
    for stub in package.rglob("*.pyi"):
        stub.write_text(corrected(stub.read_text()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
