"""Follows a page as its reader would, and notes which blocks it has tried."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from manual import compiler, excerpts, pages
from shell import BIN, TIMEOUT

IS_LONG = "WEFT_LONG_TESTS" in os.environ

# These are never run. A stand-in notes the words, and the page's test does what it can with them.
STAND_INS = {
    "./dev": "It would build, and run these tests again",
    "docker": "It needs an engine and a registry",
    "kubectl": "It needs a Kubernetes cluster",
    "python3": "Its environments need TensorFlow, JAX or PyTorch, which are large downloads",
    "pip": "It downloads",
    "sbatch": "It needs Slurm, which only test_slurm.py sets up",
    "sudo": "It would change the machine",
    "tar": "Archives take minutes to pack, which test_bundle.py and test_install.py do",
    "tensorboard": "It serves until it is stopped",
    "yarntf-submit": "It needs YARN",
}


@dataclass
class Outcome:
    stdout: str
    stderr: str
    # The words of each call of a stand-in.
    calls: list[list[str]]


def write_script(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/bash\n{text}\n")
    Path(path).chmod(0o755)


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text, f"the block no longer has {old!r}"
        text = text.replace(old, str(new))
    return text


def require_loopback(text):
    for url in re.findall(r"\w+://[^\s'\"]*", text):
        address = urlsplit(url)
        assert address.hostname == "127.0.0.1" or address.scheme == "file", f"replace {url}"
    for hosts in re.findall(r"--host[ =](\S+)", text):
        assert hosts.startswith("localhost:"), f"replace {hosts}"


class Reader:
    """Each method names a block by a `part` that no other block of the page has."""

    def __init__(self, path, own_folder, fragments):
        self.page, self.tried, self.fragments = pages.read(path), set(), fragments
        self.tools, self.calls = own_folder / "bin", own_folder / "calls"
        for name in STAND_INS:
            self.stand_in(name if "/" in name else self.tools / name)
        self.path = f"{self.tools}:{BIN}:{os.environ['PATH']}"
        # As in a checkout.
        for name in ("examples", "runtime", "test", "tools"):
            Path(name).symlink_to(pages.ROOT / name)
        Path("build").symlink_to(BIN.parent)

    def stand_in(self, path):
        write_script(path, f'{{ printf "%q " "${{0##*/}}" "$@"; echo; }} >> {self.calls}')

    def untried(self):
        return [str(block) for block in self.page.blocks if block not in self.tried]

    def take(self, part, replace=None, *, shorten=None):
        """The block's text. `shorten` has replacements that a long run leaves out."""
        block = self.page.block(part)
        self.tried.add(block)
        return replaced(replaced(block.text, replace or {}), {} if IS_LONG else shorten or {})

    def execute(self, words, status=0, **variables):
        self.calls.write_text("")
        result = subprocess.run(
            list(map(str, words)),
            env=os.environ | {"PATH": self.path} | {k: str(v) for k, v in variables.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        assert result.returncode == status, f"{words[-1]}\n{result.stdout}\n{result.stderr}"
        calls = list(map(shlex.split, self.calls.read_text().splitlines()))
        return Outcome(result.stdout, result.stderr, calls)

    def shell(self, script, status=0, **variables):
        require_loopback(script)
        # By itself, -e passes over a failure before &&.
        script = script.replace(" && ", " || exit; ")
        return self.execute(["bash", "-euo", "pipefail", "-c", script], status, **variables)

    def run(self, part, replace=None, *, shorten=None, status=0, **variables):
        return self.shell(self.take(part, replace, shorten=shorten), status, **variables)

    def python(self, part, replace=None, *, before="", after="", **variables):
        source = "\n".join([before, self.take(part, replace), after])
        require_loopback(source)
        return self.execute([sys.executable, "-c", source], **variables)

    def save(self, part, path):
        Path(path).write_text(self.take(part))

    def fragment(self, name, launcher=()):
        """Runs a function of Fragments.cpp.in, and so the blocks that it includes."""
        self.tried.update(compiler.blocks_of_fragment(name))
        return self.execute([*launcher, self.fragments(), name])

    def shows(self, part, output, replace=None, *, same_figures=True):
        shown = self.take(part, replace)
        message = f"{self.page.block(part)} shows\n{shown}\nbut the real thing is\n{output}"
        assert excerpts.has_lines(output, shown, same_figures=same_figures), message

    def quotes(self, part):
        """The block is from the file that the last link above it leads to."""
        self.shows(part, self.page.target(self.page.block(part).link).read_text())
