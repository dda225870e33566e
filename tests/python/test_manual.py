"""The listings of the README and the tutorial do what the pages say, and the reference is that of the headers.

A page is one folder, in which its fenced blocks take effect in order:

- `cpp`, `c`, `cmake`: if the first line is a comment with a file's name, the block is that file, and a later `console`
  block must use it. Otherwise it is a whole C++ program, and is run.
- `python`: a script, which is run.
- `text`: what the program just before it prints.
- `console`: commands after "$ ", which are run. Lines that follow one are what it prints.
- `sh`: commands for Cotan's own checkout, such as the `make test` that runs this. They are left alone.
"""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from cli import BUILD
from installed import ROOT, compiles_the_library, environment, git_url, library_folder, prefix, run

sys.path.append(str(ROOT / "scripts"))
import chart
import reference

PAGES = ["README.md", "docs/tutorial.md", "docs/eigen.md", "docs/python.md"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    place: str
    language: str
    text: str
    output: str | None = None

    def file(self):
        match = re.match(r"(?://|#) (\w+\.(?:cpp|c|h|txt))\n", self.text)
        return match and match[1]


def blocks(page):
    text, found = (ROOT / page).read_text(), []
    for match in FENCE.finditer(text):
        place = f"{page}:{text.count(chr(10), 0, match.start()) + 1}"
        if match[1] == "text":
            assert found[-1].language in ("cpp", "python") and not found[-1].file(), f"{place} follows no program"
            found[-1].output = match[2]
        else:
            found.append(Block(place, match[1], match[2]))
    return found


def programs(language):
    found = [block for page in PAGES for block in blocks(page) if block.language == language and not block.file()]
    return pytest.mark.parametrize("block", found, ids=[block.place for block in found])


def check_output(block, printed):
    if block.output is not None:
        assert printed == block.output


@programs("cpp")
def test_a_cpp_program_prints_what_the_page_shows(block):
    Path("main.cpp").write_text(block.text)
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "cotan", "eigen3", env=environment()))
    run(
        "c++", "-std=c++20", "-Wall", "-Wextra", "-Werror", "main.cpp", *flags, f"-Wl,-rpath,{library_folder(prefix())}"
    )
    check_output(block, run("./a.out"))


@programs("python")
def test_a_python_script_prints_what_the_page_shows(block, monkeypatch):
    Path("main.py").write_text(block.text)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    check_output(block, run(sys.executable, "main.py"))


@compiles_the_library
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_all_that_the_readmes_script_needs(source):
    run(sys.executable, "-m", "venv", "fresh")
    if source == "wheel":
        (wheel,) = (ROOT / "build/wheel").glob("*.whl")
        assert wheel.stat().st_size < 40e6
        run("fresh/bin/pip", "install", "--no-index", wheel)
        (extension,) = Path("fresh").rglob("_core*.so")
        outside = re.findall(r"(\S+)\.so\S* => (?!.*/fresh/)", run("ldd", extension))
        assert set(outside) <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
    else:
        run("fresh/bin/pip", "install", f"git+{git_url()}")
    script = next(block for block in blocks("README.md") if block.language == "python")
    Path("main.py").write_text(script.text)
    check_output(script, run("fresh/bin/python", "main.py"))
    assert run("fresh/bin/cotan", "--version") == run(BUILD / "bin/cotan", "--version")
    assert list(Path("fresh").rglob("cotan/_core/functions.pyi"))


@pytest.mark.parametrize("page", PAGES[:2])
def test_a_project_builds_and_prints_what_the_page_shows(page):
    # The README installs to ~/.local.
    Path("home").mkdir()
    Path("home/.local").symlink_to(prefix())
    settings = environment() | {"HOME": str(Path("home").resolve())}
    unused = set()
    for block in blocks(page):
        if block.language in ("cpp", "c", "cmake") and block.file():
            assert block.file() not in unused, f"{block.place} replaces a file that nothing has built"
            Path(block.file()).write_text(block.text)
            unused.add(block.file())
        elif block.language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
                printed = run("bash", "-c", command, env=settings)
                assert not shown or printed == shown, block.place
            built = block.text + "".join(file.read_text() for file in Path().glob("build/build.ninja"))
            unused = {name for name in unused if name not in built}
        else:
            assert block.language in ("cpp", "python", "sh"), f"nothing runs {block.place}"
    assert unused == set()


def anchors(page):
    text = FENCE.sub("", page.read_text())
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings} | {
        *re.findall(r'<a name="(.*?)">', text)
    }


def test_every_link_leads_somewhere():
    broken = []
    pages = {page: anchors(page) for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
    for page in pages:
        text = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
        for file, anchor in re.findall(r"(?<!\\)\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            if not target.exists() or (anchor and anchor not in pages.get(target, ())):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_the_reference_is_current():
    is_current = reference.PAGE.read_text() == reference.page(ROOT / "include")
    assert is_current, "a header has changed: run python3 scripts/reference.py"


def test_the_chart_is_current():
    readme = (ROOT / "README.md").read_text()
    assert len(chart.ranges(readme)) == readme.split("## Speed")[1].split("##")[0].count("\n| ") - 1
    assert chart.CHART.read_text() == chart.chart(readme), "the table has changed: run python3 scripts/chart.py"


def test_the_reference_shows_what_is_public_and_no_more():
    Path("include/cotan").mkdir(parents=True)
    Path("include/cotan/box.h").write_text(
        """\
// Boxes. They hold things.
#pragma once

namespace cotan {
namespace detail {
struct Hidden {};
}  // namespace detail

/// Holds a * b.
class Box {
 public:
  /// Of "}".
  Box(int size, Where where = Where::current()) : size_{size}, name_("}") { hidden(); }
  int size = {};  ///< In bytes.

 private:
  int hidden_;
};

namespace nn {
template <class T>
  requires Element<T> || requires(T x) { x.size(); }
auto open(T box, Options options = {}) {
  return hidden;
}
}  // namespace nn
}  // namespace cotan
"""
    )
    page = reference.page(Path("include"))
    assert "| [cotan/box.h](#cotanboxh) | Boxes. |" in page
    assert "Holds a \\* b." in page
    assert [text for _, text in FENCE.findall(page)] == [
        'class Box {\n public:\n  /// Of "}".\n  Box(int size);\n  int size = {};  ///< In bytes.\n};\n',
        "template <class T>\n  requires Element<T> || requires(T x) { x.size(); }\n"
        "auto open(T box, Options options = {});\n",
    ]
    assert page.endswith("[`Box`](#box-type)\n[`nn::open`](#nn.open)\n")
