"""The manual's pages, as a Markdown parser sees them."""

import re
from dataclasses import dataclass, field
from functools import cache

from installed import ROOT
from markdown_it import MarkdownIt

PATHS = ["README.md", "examples/README.md"] + [
    f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md"))
]
HEADERS = {
    header.relative_to(folder).as_posix(): header
    for folder in sorted(ROOT.glob("*/include"))
    for header in sorted(folder.rglob("*.h"))
}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    # The target of the last link above it.
    link: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@dataclass
class Cell:
    code: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


@dataclass
class Page:
    path: str
    blocks: list[Block] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)
    # What is in backticks.
    code: list[str] = field(default_factory=list)
    # Of all its tables, each by the headings of the columns.
    rows: list[dict[str, Cell]] = field(default_factory=list)

    def block(self, part):
        """The one block that has `part` in it."""
        found = [block for block in self.blocks if part in block.text]
        assert len(found) == 1, f"{len(found)} blocks of {self.path} have {part!r}"
        return found[0]

    def column(self, heading):
        return [code for row in self.rows if heading in row for code in row[heading].code]

    def target(self, link):
        """The file that a link leads to."""
        name = link.partition("#")[0]
        return ((ROOT / self.path).parent / name).resolve() if name else ROOT / self.path


def anchor_of(heading, taken):
    """As GitHub makes them."""
    words = "".join(part.content for part in heading.children)
    first = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
    candidates = (f"{first}-{number}" if number else first for number in range(len(taken) + 1))
    return next(anchor for anchor in candidates if anchor not in taken)


def parse(path, text):
    page, headings = Page(path), []
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            link = page.links[-1] if page.links else ""
            page.blocks.append(Block(path, token.map[0] + 2, token.info, token.content, link))
        elif token.type == "table_open":
            headings = []
        elif token.type == "tr_open" and headings:
            page.rows.append({})
            columns = iter(headings)
        elif token.type == "inline":
            parts = token.children
            cell = Cell(
                [part.content for part in parts if part.type == "code_inline"],
                [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs],
            )
            page.code += cell.code
            page.links += cell.links
            if before.type == "heading_open":
                page.anchors.add(anchor_of(token, page.anchors))
            elif before.type == "th_open":
                headings.append(token.content)
            elif before.type == "td_open":
                page.rows[-1][next(columns)] = cell
    return page


@cache
def read(path):
    """`path` is from the project's root."""
    return parse(str(path), (ROOT / path).read_text())
