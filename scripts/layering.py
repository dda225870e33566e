"""The rule that a folder includes only the layers below it, and that programs use only the public headers."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# The folders of src/, lowest first. Folders on one level do not include each other.
LEVELS = [
    ["base"],
    ["graph"],
    ["ops"],
    ["math"],
    ["interpret"],
    ["fourier", "convolution"],
    ["transform"],
    ["control"],
    ["numerics"],
    ["sparse"],
    ["kernel"],
    ["plan"],
    ["backend"],
    ["stablehlo", "io"],
    ["array"],
    ["contract"],
    ["nn"],
    ["distributed"],
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
# The other public headers belong to src/array.
PUBLIC_HEADERS = {
    **dict.fromkeys(["dtype.h", "error.h", "stop.h"], "base"),
    **dict.fromkeys(["einsum.h", "tensor_operations.h", "cotan.h"], "contract"),
    "distributed.h": "distributed",
}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def includes(file: Path) -> Iterator[tuple[int, str, Path | None]]:
    """For each #include of a file: its line, the name, and the project's header of that name if there is one."""
    roots = [file.parent, *map(Path, ["include", "src", file.parts[0], "tools", "examples"])]
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            found = (root / match[1] for root in roots if (root / match[1]).is_file())
            yield number, match[1], next((path.resolve().relative_to(Path.cwd()) for path in found), None)


def layer_of(file: Path) -> str:
    if file.parts[0] == "include":
        return "nn" if file.parts[2] in ("nn", "nn.h") else PUBLIC_HEADERS.get(file.name, "array")
    return file.parts[1] if file.parts[0] == "src" else file.parts[0]


def objection(file: Path, name: str, header: Path | None) -> str | None:
    top = file.parts[0]
    if header is None:
        third_party = ("/" in name or "." in name) and not (file.name == "eigen.h" and name.startswith("Eigen/"))
        return (
            "a public header may include only its kind and the standard library"
            if top == "include" and third_party
            else None
        )
    if top == "tests":
        return None
    if top != "src" and header.parts[0] == "src":
        return f"{top}/ may use only the headers in include/cotan"
    own, other = layer_of(file), layer_of(header)
    if own in LEVEL_OF and other != own and LEVEL_OF.get(other, len(LEVELS)) >= LEVEL_OF[own]:
        return f"{other} is not below {own}"
    return None


def violations(files: Iterable[Path]) -> Iterator[str]:
    """`files` are relative to the project's root, which is the current directory."""
    for file in files:
        if file.parts[0] == "src" and layer_of(file) not in LEVEL_OF:
            yield f"{file}: its folder has no place in scripts/layering.py"
        for number, name, header in includes(file):
            if reason := objection(file, name, header):
                yield f"{file}:{number}: includes {name}, but {reason}"
