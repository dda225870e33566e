"""Arrays, programs and plans as HTML, for notebooks."""

import itertools
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from html import escape

from ._core import Array, Executable, KernelInfo, Program

EDGE = 5  # How many rows and columns are shown at each end.
MATRICES = 3
LONGEST_DRAWN = 300  # In lines of a program. A larger graph cannot be read, and takes Graphviz long.


def table(header: Sequence[object], rows: Iterable[Sequence[object]], caption: str) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><caption>{escape(caption)}</caption><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>"


def folded(title: str, text: str) -> str:
    return f"<details><summary>{title}</summary><pre>{escape(text)}</pre></details>"


def shown(extent: int) -> list[int | None]:
    """The positions along an axis, with None for those left out."""
    return [*range(extent)] if extent <= 2 * EDGE else [*range(EDGE), None, *range(extent - EDGE, extent)]


def matrix_html(matrix: Array, caption: str) -> str:
    def cell(i: int | None, j: int | None) -> str:
        if i is None or j is None:
            return "…"
        value = matrix[i, j].item()
        return str(value) if isinstance(value, int) else f"{value:.6g}"

    rows, columns = map(shown, matrix.shape)
    header = ["", *("…" if j is None else j for j in columns)]
    return table(header, (["…" if i is None else i, *(cell(i, j) for j in columns)] for i in rows), caption)


def array_html(x: Array, /) -> str:
    title = f"{x.dtype.name}{list(x.shape)}"
    if x.is_symbolic or x.ndim == 0 or x.size == 0:
        return f"<code>{escape(repr(x))}</code>"
    if x.ndim <= 2:
        return matrix_html(x.reshape(-1, x.shape[-1]), title)
    first = itertools.islice(itertools.product(*(range(min(n, MATRICES)) for n in x.shape[:-2])), MATRICES)
    return "".join(matrix_html(x[index], f"{title} at {list(index)}") for index in first)


def graph_svg(program: Program) -> str:
    """Nothing, unless Graphviz is installed."""
    if (dot := shutil.which("dot")) is None:
        return ""
    drawn = subprocess.run([dot, "-Tsvg"], input=program.to_dot(), capture_output=True, text=True, check=False)
    return drawn.stdout[drawn.stdout.find("<svg") :] if drawn.returncode == 0 else ""


def program_html(program: Program, /) -> str:
    text = repr(program)
    sides = {"input": program.input_types, "output": program.output_types}
    rows = ([side, position, each] for side, types in sides.items() for position, each in enumerate(types))
    picture = graph_svg(program) if text.count("\n") <= LONGEST_DRAWN else ""
    return table(["", "", "type"], rows, "Program") + picture + folded("Text", text)


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB"


def memory_svg(kernels: Sequence[KernelInfo]) -> str:
    """A bar for the memory that is live during each kernel."""
    width, height, top = 600, 100, 20
    peak = max(kernel.live_bytes for kernel in kernels)
    step = min(40.0, width / len(kernels))
    bars = []
    for position, kernel in enumerate(kernels):
        tall = height * kernel.live_bytes / max(peak, 1)
        tip = escape(f"kernel {position}: {kernel.summary}: {size(kernel.live_bytes)}")
        place = f'x="{position * step:.2f}" y="{top + height - tall:.2f}" width="{0.9 * step:.2f}" height="{tall:.2f}"'
        bars.append(f'<rect {place} fill="#4c78a8"><title>{tip}</title></rect>')
    label = f"Live memory along the plan, at most {size(peak)}"
    return (
        f'<svg role="img" aria-label="{label}" width="{width}" height="{top + height + 1}">'
        f'<text y="12" font-size="12" fill="currentColor">{label}</text>{"".join(bars)}'
        f'<path d="M0 {top + height}h{step * len(kernels):.2f}" stroke="currentColor"/></svg>'
    )


def plan_html(executable: Executable, /) -> str:
    kernels = executable.kernels
    if not kernels:
        return "<p>A program without kernels</p>" + folded("Graph", executable.graph())
    rows = (
        [position, each.summary, *map(size, (each.bytes_read, each.bytes_written, each.live_bytes))]
        for position, each in enumerate(kernels)
    )
    caption = f"Plan, with an arena of {size(executable.arena_bytes)}"
    header = ["kernel", "fuses", "reads", "writes", "live"]
    return memory_svg(kernels) + table(header, rows, caption) + folded("Text", executable.plan())
