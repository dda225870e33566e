"""Write docs/reference.md from the public headers. Run it after changing one: `python3 scripts/reference.py`.

It keeps each header's order and comments, and drops bodies, private members and `namespace detail`. It reads C++ only
as far as that takes, and relies on the layout that clang-format gives.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference.md"
INTRODUCTION = """\
# Reference

Every public declaration of the C++ library, by header. [API](api.md) explains how they fit together, and the
[index](#index) lists them by name. An `Operand` is an `Array` or a C++ scalar. Most functions also end in a `Where`
parameter, left out here, whose default notes your line for error messages.

`scripts/reference.py` writes this page from the headers' comments, so change those.
"""

COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""")
WHOLE_LINES = re.compile(r"\s*?\n|[ ]*(?://.*|#(?:.*\\\n)*.*|COTAN_TREE\(.*\)|(?:public|protected|private):)\n")
WHERE = re.compile(r"(?:,\s*)?Where where = Where::current\(\)")
TYPE_HEAD = re.compile(r"\b(?:struct|class) (?:\[\[\w+\]\] )?\w+(?: : [^{]*)? $")
# A brace after one of these opens a value, an enumeration or a requirement, and the declaration goes on.
NOT_A_BODY = re.compile(r"(?:\S|= |\benum [^{]*|(?:=|\|\||&&|requires) requires ?(?:\([^()]*\) )?)$")
NAMES = [
    re.compile(pattern)
    for pattern in (
        r"^(?:#define|struct|class|enum class|concept|using(?! enum)) (?:\[\[\w+\]\] )?(\w+)",
        r"^(?:inline )?constexpr [^(=]* (\w+)(?: =|;)",
        r"^[^(]* (operator[^(]+|\w+)\(",
    )
]


def masked(text: str) -> str:
    """The same length of text, with comments and literals blanked so that their brackets do not count."""
    return COMMENT_OR_LITERAL.sub(lambda match: "_" * len(match[0]), text)


def closing(code: str, opening: int) -> int:
    """The position of the bracket that matches the one at `opening`."""
    depth = 0
    for position in range(opening, len(code)):
        depth += (code[position] in "({") - (code[position] in ")}")
        if depth == 0:
            return position
    raise ValueError(f"nothing closes: {code[opening : opening + 80]}")


@dataclass
class Piece:
    """Whole lines of a scope: a blank, a comment, a directive, or a declaration without its body."""

    text: str
    namespace: str = ""


def declaration(text: str, code: str, start: int) -> tuple[str, int]:
    """The declaration at `start` as the page shows it, and where the next line begins."""
    position = start
    while code[position] != ";":
        head = code[start:position]
        if code[position] == "{" and TYPE_HEAD.search(head) and "enum " not in head:
            end = closing(code, position)
            members = public_members(text[position + 1 : end], is_class=not re.search(r"\bstruct ", head))
            return f"{text[start:position]}{{{members}}};\n", code.index("\n", end) + 1
        if code[position] == "{" and not NOT_A_BODY.search(head):
            signature = re.split(r"(?<=\))\s+: ", text[start:position])[0].rstrip()
            end = closing(code, position) + 1
            next_line = code.index("\n", end) + 1
            return f"{signature};{text[end:next_line]}", next_line
        position = (closing(code, position) if code[position] in "({" else position) + 1
    end = code.index("\n", position) + 1
    return text[start:end], end


def pieces(text: str, namespace: str = "") -> Iterator[Piece]:
    code, position = masked(text), 0
    while text[position:].strip():
        if match := WHOLE_LINES.match(text, position):
            yield Piece(match[0], namespace)
            position = match.end()
        elif match := re.compile(r"namespace ([\w:]+) \{").match(text, position):
            end = closing(code, match.end() - 1)
            if "detail" not in match[1].split("::"):
                yield from pieces(text[match.end() : end], f"{namespace}::{match[1]}".removeprefix("::"))
            position = code.index("\n", end)
        else:
            shown, position = declaration(text, code, position)
            yield Piece(WHERE.sub("", shown), namespace)


def public_members(body: str, *, is_class: bool) -> str:
    if "\n" not in body:
        return body
    public, shown = not is_class, ""
    for piece in pieces(body):
        if piece.text.strip() in ("public:", "protected:", "private:"):
            public = piece.text.strip() == "public:"
        if public and not re.search(r"^\s*friend ", piece.text, re.MULTILINE):
            shown += piece.text
    return "\n" + shown.strip("\n") + "\n"


@dataclass
class Entry:
    """A comment and the declarations that follow it, up to a blank line or the next comment."""

    namespace: str
    comment: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)

    def names(self) -> Iterator[str]:
        for text in self.declarations:
            bare = re.sub(r"^(?:template <|  requires).*\n", "", text, flags=re.MULTILINE)
            if match := next(filter(None, (pattern.match(bare) for pattern in NAMES)), None):
                yield f"{self.namespace}::{match[1]}".removeprefix("cotan").removeprefix("::")


def entries(header: str) -> Iterator[Entry]:
    found: list[Entry] = []
    is_open = False
    for piece in pieces(header):
        text = piece.text.strip()
        is_comment = text.startswith("//")
        if not text or re.match(r"#(?!define)|(?:class|struct) \w+;", text):
            is_open = False
            continue
        if not is_open or (is_comment and found[-1].declarations):
            found.append(Entry(piece.namespace))
        is_open = True
        if is_comment:
            found[-1].comment.append(text.lstrip("/").strip())
        else:
            found[-1].declarations.append(text.split("\\")[0].rstrip() if text.startswith("#") else text)
    yield from found


def prose(comment: list[str]) -> str:
    """Markdown that reads as the comment does, with links to the pages that it names."""
    parts = "\n".join(comment).split("`")
    for i in range(0, len(parts), 2):
        escaped = re.sub(r"[*<~\\]|(?<!\w)_|\](?=\()|(?<=\n)[-+>#]", r"\\\g<0>", parts[i])
        parts[i] = re.sub(r"docs/(\w+\.md)", r"[\1](\1)", escaped)
    return "`".join(parts)


def page(include: Path) -> str:
    contents, sections = ["| Header | For |", "|---|---|"], []
    index: dict[str, str] = {}
    for header in sorted(include.rglob("*.h"), key=lambda file: (len(file.parts), file)):
        name = header.relative_to(include).as_posix()
        found = list(entries(header.read_text()))
        purpose = re.split(r"(?<=\.) ", prose([" ".join(found[0].comment)]))[0]
        contents.append(f"| [{name}](#{re.sub(r'[/.]', '', name)}) | {purpose} |")
        sections.append(f"## {name}")
        namespace = "cotan"
        for entry in found:
            if entry.declarations and entry.namespace not in ("", namespace):
                namespace = entry.namespace
                sections.append(f"**In `{namespace}`**")
            text = prose(entry.comment)
            if new := [each for each in entry.names() if each not in index and "operator" not in each]:
                # Some viewers fold case, which would confuse Array with array.
                anchor = new[0].replace("::", ".").lower() + ("" if new[0].islower() else "-type")
                index |= dict.fromkeys(new, anchor)
                text = f'<a name="{anchor}"></a>{text}'
            if text:
                sections.append(text)
            if entry.declarations:
                sections.append("\n".join(["```cpp", *entry.declarations, "```"]))
    links = [f"[`{name}`](#{index[name]})" for name in sorted(index, key=lambda name: (name.lower(), name))]
    return "\n\n".join([INTRODUCTION.rstrip(), "\n".join(contents), *sections, "## Index", "\n".join(links)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(ROOT / "include"))
