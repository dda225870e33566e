"""Text from a user's program or file stays text in all that is written from it."""

import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import cotan as ct
import numpy as np
import pytest
from cli import BUILD, cotan

# Each with how a drawing shows it, if that differs.
TEXTS = {
    b'say "a"]; b -> c [': None,
    b"*/ int x; /* ??/": None,
    b"\\N \\l \\": None,
    b"%s %n %0": None,
    b"</pre></svg><script>alert(1)</script>": None,
    b"&lt; &#60; ]]> <!--": None,
    b"a\nb\r\0\x1b[2J": r"a\x0ab\x0d\x00\x1b[2J",
    b"\xff \xc0\x80 \xed\xa0\x80 \xc2\x9b \xe2\x82": r"\xff \xc0\x80 \xed\xa0\x80 \xc2\x9b \xe2\x82",
}


def printing(text):
    """By way of StableHLO, since a Python string cannot hold every sequence of bytes."""
    module = ct.to_stablehlo(ct.trace(lambda x: (ct.debug_print("?" * len(text)), x + 1)[1], ct.ones(3)))
    return ct.from_stablehlo(module.replace(str([ord("?")] * len(text)), str(list(text))))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("text", TEXTS)
def test_a_format_is_shown_as_it_is_and_changes_no_structure(text):
    shown = f'"{TEXTS[text] or text.decode()}"'
    program, plain = printing(text), printing(b"plain")
    assert repr(program) == repr(plain).replace('"plain"', shown)

    drawing = subprocess.run(["dot", "-Tsvg"], input=program.to_dot().encode(), capture_output=True, check=True)
    assert shown in [element.text for element in ElementTree.fromstring(drawing.stdout).iter()]

    page = Page(program._repr_html_())
    assert page.tags == Page(plain._repr_html_()).tags and page.text.count(shown) == 2


@pytest.mark.parametrize("text", TEXTS)
def test_a_format_reaches_no_code_and_is_printed_whole_after_export(text, capfdbinary):
    executable = ct.compile(ct.from_stablehlo(ct.to_stablehlo(printing(text))))
    plain = ct.compile(printing(b"plain"))
    assert (executable.llvm(), executable._repr_html_()) == (plain.llvm(), plain._repr_html_())
    executable(ct.ones(3))
    assert capfdbinary.readouterr().err == text + b"\n"


def test_a_format_keeps_its_letters_in_any_script():
    assert '"θ € 😀"' in repr(printing("θ € 😀".encode()))


@pytest.mark.parametrize("save", [ct.save_object, ct.save_gpu_source])
def test_a_function_takes_no_name_but_an_identifier(save):
    program = ct.trace(ct.sin, 1.0)
    for name in [*(text.decode("latin-1") for text in TEXTS), "f\n", "f\0g", "é", ""]:
        with pytest.raises(ct.Error, match="letters, digits and underscores") as refusal:
            save("f.out", program, name=name)
        assert min(str(refusal.value)) >= " "
    assert list(Path().iterdir()) == []


def test_a_refusal_quotes_a_program_without_its_control_characters():
    Path("bad.mlir").write_bytes(b"func.func @main() { \x1b[2J\0\xff }")
    assert r"\x1b[2J\x00\xff" in cotan("show", "bad.mlir", status=1)


def test_an_array_comes_back_under_its_name_or_is_refused():
    names = [text.decode() for text, shown in TEXTS.items() if shown is None] + ["θ", "../x", "a/", "x.npy", ""]
    arrays = dict.fromkeys(names, ct.ones(1))
    ct.save_npz("a.npz", arrays)
    with np.load("a.npz") as archive:
        assert sorted(ct.load_npz("a.npz")) == sorted(archive.files) == sorted(names)
    for name in ["é\x01", "a\0b"]:
        with pytest.raises(ct.Error, match="cannot hold that name"):
            ct.save_npz("a.npz", {name: ct.ones(1)})
        arrays[name] = ct.ones(1)
    ct.save_safetensors("a.safetensors", arrays)
    assert sorted(ct.load_safetensors("a.safetensors")[0]) == sorted(arrays)


def test_the_demos_plot_is_well_formed_whatever_the_columns_are_called():
    Path("points.csv").write_bytes(b"</text><script>&x,y\xc0\x80\xef\xbf\xbf\n1,2\n3,5\n4,4\n")
    subprocess.run([BUILD / "bin/cotan-demo", "points.csv", "-k", "1", "--steps", "1"], check=True)
    assert "</text><script>&x" in [element.text for element in ElementTree.parse("mixture.svg").iter()]
