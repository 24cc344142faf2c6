"""What the manual's prose and tables name exists, and the reference leaves nothing out."""

import re
import shlex
import subprocess
from functools import cache
from urllib.parse import urlsplit

import pytest
from installed import surface
from manual import excerpts, pages, reader
from shell import TIMEOUT, command, weft

each_page = pytest.mark.parametrize("page", [*map(pages.read, pages.PATHS)], ids=pages.PATHS)
FOLDERS = ("cmake", "codegen", "examples", "frontend", "ir", "passes", "runtime", "test", "tools")
# Other projects' names, of things that Weft does not use or implement.
OF_OTHERS = {
    "AffineMap", "CausalConvWithState", "DequantizePacked", "FakeQuant", "ImageDecoder",
    "LinearAttention", "QuantizeAndDequantize", "ReadConfig", "ReluGrad", "SequenceExample",
    "StringIndexer", "enableDynamicWorker", "maxResultSize",
}  # fmt: skip
# What only groups other names.
SCOPES = {"weft", "board", "checkpoint", "data", "distribute", "keras", "nn"}
SCOPES |= {"weft_list_values", "weft_status_values"}
BAD_USAGE = 2
FLAG = r"(?<![\w-])--[a-z][\w-]*"


def words_in(texts):
    return {word for text in texts for word in re.findall(r"\w+", text)}


@cache
def sources():
    """The text of each file of the project, but for the manual and its tests."""
    paths = [path for folder in FOLDERS for path in (pages.ROOT / folder).rglob("*")]
    paths += [pages.ROOT / name for name in ("dev", "CMakeLists.txt", "CMakePresets.json")]
    others = ("manual", "stored", "__pycache__", ".md")
    names = {str(path.relative_to(pages.ROOT)) for path in paths if path.is_file()}
    return {
        name: (pages.ROOT / name).read_text(errors="replace")
        for name in names
        if not any(other in name for other in others)
    }


@cache
def source_words():
    return words_in([*sources().values(), weft("ops").stdout])


@cache
def flags_of(name):
    usage = weft(f"{name} --help").stdout
    assert f"Usage: weft {name}" in usage
    return set(re.findall(FLAG, usage))


@cache
def commands():
    return set(re.findall(r"(?m)^  ([a-z]+)  ", weft("--help").stdout))


def own_code(page):
    """What is in backticks, but for the calls of other frameworks."""
    theirs = [page.column(name) for name in ("TensorFlow", "Keras", "Horovod", "Weft lacks")]
    return set(page.code).difference(*theirs)


@each_page
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        target, anchor = page.target(link), urlsplit(link).fragment
        if not target.exists() or not anchor:
            return target.exists()
        return anchor in pages.read(target.relative_to(pages.ROOT)).anchors

    local = [link for link in page.links if not urlsplit(link).scheme]
    assert [link for link in local if not leads_somewhere(link)] == []


def test_the_readme_leads_to_every_page():
    readme = pages.read("README.md")
    linked = {str(readme.target(link).relative_to(pages.ROOT)) for link in readme.links}
    assert set(pages.PATHS) - linked == {"README.md"}


@each_page
def test_commands_take_their_flags(page):
    for code in own_code(page):
        if found := re.match(r"weft ([a-z]+\b[^|]*)", code):
            # `weft launch` is followed by another command.
            for part in found[1].split(" -- "):
                if re.fullmatch("[a-z]+", name := part.split()[0]):
                    assert set(re.findall(FLAG, part)) <= flags_of(name), code


@each_page
def test_flags_exist(page):
    """As a flag of `weft`, or else of one of the project's scripts or of what they run."""
    named = {flag for code in own_code(page) for flag in re.findall(FLAG, code)}
    scripts = [text for name, text in sources().items() if not name.endswith((".cpp", ".h"))]
    unknown = named.difference(*map(flags_of, commands()))
    assert [flag for flag in unknown if not any(flag in text for text in scripts)] == []


@each_page
def test_identifiers_and_variables_exist(page):
    named = {
        word
        for word in words_in(own_code(page))
        if re.fullmatch(r"WEFT_\w+|[A-Za-z][a-z0-9]+([A-Z][a-z0-9]*)+", word)
    }
    in_blocks = words_in(block.text for block in page.blocks)
    assert named - source_words() - in_blocks - OF_OTHERS == set()


@each_page
def test_source_files_exist(page):
    named = [code for code in page.code if re.fullmatch(r"[\w/]*[A-Z]\w*\.(cpp|h|td|proto)", code)]
    named += [code for code in page.code if re.fullmatch(rf"({'|'.join(FOLDERS)})/[\w./-]*", code)]
    known = [
        f"/{path.relative_to(pages.ROOT)}/" for f in FOLDERS for path in (pages.ROOT / f).rglob("*")
    ]
    assert [
        name for name in named if not any(f"/{name.strip('/')}" in path for path in known)
    ] == []


def test_the_reference_has_every_public_name(prefix):
    """It must be on the page that the table of headers gives for one in which it occurs."""
    api, described = pages.read("docs/api.md"), {}
    for row in (row for row in api.rows if "Header" in row):
        linked = [pages.read(api.target(k).relative_to(pages.ROOT)) for k in row["Page"].links]
        texts = [text for page in linked for text in (*page.code, *(b.text for b in page.blocks))]
        described |= dict.fromkeys(map(api.target, row["Header"].links), words_in(texts))
    assert set(described) == set(pages.HEADERS.values())

    declared = {path: words_in([re.sub("//.*", "", path.read_text())]) for path in described}
    names = [line.partition(": ")[0] for line in surface("names", prefix)]
    assert "weft::nn::DenseOptions::units" in names

    def is_described(name):
        parts = set(re.sub(r"(operator|~|<).*", "", name).split("::")) - {""}
        return any(
            parts <= declared[path] and parts - SCOPES <= described[path] for path in described
        )

    assert [name for name in names if not is_described(name)] == []


@pytest.mark.usefixtures("files")
def test_the_cli_takes_each_migrated_command_line():
    """Most name files that are not here, which is an error, but not one of usage."""
    for code in pages.read("docs/migrating.md").column("Command line"):
        words = shlex.split(code)
        if words[0] == "--optimizer":
            weft("train model.keras --data data.npz", *words)
            continue
        if words[0] != "weft":
            words = ["weft", "train", "model.keras", *words]
            words += [] if "--data" in words else ["--data", "data.npz"]
        line = command("", *(word.replace("model.keras", "absent.keras") for word in words[1:]))
        ended = subprocess.run(line, capture_output=True, timeout=TIMEOUT, check=False)
        assert ended.returncode != BAD_USAGE, ended.stderr


def test_the_guide_names_each_file_that_has_its_op():
    guide = pages.read("docs/extending.md")
    linked = {str(guide.target(link).relative_to(pages.ROOT)) for link in guide.links}
    assert {name for name, text in sources().items() if "ErfOp" in text} - linked == set()


# The checks themselves


def test_a_block_is_found_wherever_it_is():
    page = pages.parse(
        "new.md", "- A list\n\n  ```sh\n  ls\n  ```\n\n> ~~~\n> a\n> ~~~\n\nOr\n\n    b\n"
    )
    assert [block.text for block in page.blocks] == ["ls\n", "a\n", "b\n"]


def test_an_excerpt_that_has_drifted_is_found():
    assert excerpts.has_lines("a 1\nb\n  c 2.5\n", "a 1\n...\nc 2.5")
    assert not excerpts.has_lines("a 1\nb\nc\n", "a 1\nc")
    assert not excerpts.has_lines("a 12\n", "a 1")
    assert excerpts.has_lines("a 12\n", "a 1.5", same_figures=False)
    stage = "%0 = weft.exp %arg0 : f32\n%1 = weft.neg %0 : f32\nreturn %1 : f32\n"
    assert excerpts.has_code(stage, "%e = weft.exp %x\nreturn %y")
    assert not excerpts.has_code(stage, "%e = weft.exp %x\nreturn %e")


@pytest.mark.parametrize("text", ["weft inspect 'hdfs://namenode/m'", "mpirun --host node1 weft"])
def test_a_command_that_names_another_host_is_not_run(text):
    with pytest.raises(AssertionError, match="replace"):
        reader.require_loopback(text)
