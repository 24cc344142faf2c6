"""The man pages, and completion in real shells."""

import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from shell import BIN, TIMEOUT, weft
from test_flags import shown, shown_commands

SHARE = BIN.parent / "share"
# What is typed before a tab, and the words after the program's name that this leaves.
CASES = [
    ("weft tra", "train"),
    ("weft --v", "--version"),
    ("weft new mo", "new mobilenet_v2"),
    ("weft train mod", "train model.json"),
    ("weft train model.json --learn", "train model.json --learning-rate"),
    ("weft train model.json --precision b", "train model.json --precision bf16"),
    ("weft train model.json --precision=b", "train model.json --precision=bf16"),
    ("weft train model.json --data da", "train model.json --data data.npz"),
    ("weft train model.json --log-dir lo", "train model.json --log-dir logs"),
    ("weft train model.json --epochs mod", "train model.json --epochs mod"),
    ("weft eval model.json --learn", "eval model.json --learn"),
    ("weft launch -n 2 -- pre", "launch -n 2 -- predict"),
    ("weft launch -n 2 -- train --collectives g", "launch -n 2 -- train --collectives gloo"),
    ("weft op", "op"),
    ("weft-run m.weft --thr", "m.weft --threads"),
    ("weft-run m.weft --input da", "m.weft --input data.npz"),
]
STAND_INS = 'weft() { echo "$*" >> words; }; weft-run() { weft "$@"; }'


@pytest.fixture(autouse=True)
def _names_to_complete(_sandbox):
    for name in ("model.json", "data.npz", "loss.csv"):
        Path(name).touch()
    Path("logs").mkdir()


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def typed_in(shell, setup):
    """What an interactive shell on a terminal passes to the programs, for each case."""
    keys = [STAND_INS, setup, *(f"{line}\t" for line, _ in CASES), "exit\n"]
    terminal, other_end = pty.openpty()
    with subprocess.Popen(
        shell,
        stdin=other_end,
        stdout=other_end,
        stderr=other_end,
        env={"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "vt100", "INPUTRC": ""},
        start_new_session=True,
    ) as process:
        try:
            os.write(terminal, "\n".join(keys).encode())
            for _ in range(TIMEOUT * 20):
                if process.poll() is not None:
                    break
                if select.select([terminal], [], [], 0.05)[0]:
                    os.read(terminal, 1 << 16)
        finally:
            process.kill()
            os.close(terminal)
            os.close(other_end)
    return Path("words").read_text().splitlines()


def assert_completed(lines):
    # Shells differ on what they put after a folder or a flag.
    assert [line.rstrip("/=") for line in lines] == [words for _, words in CASES]


def test_bash_completes():
    folder = SHARE / "bash-completion/completions"
    assert_completed(typed_in(["bash", "--norc", "-i"], f". {folder}/weft; . {folder}/weft-run"))


def test_zsh_completes():
    need("zsh")
    setup = f"fpath=({SHARE}/zsh/vendor-completions $fpath); autoload compinit; compinit -uD"
    assert_completed(typed_in(["zsh", "-fi"], setup))


def test_fish_completes():
    need("fish")
    script = f"for file in {SHARE}/fish/vendor_completions.d/*; source $file; end; "
    script += "for line in $argv; echo (complete -C $line | cut -f1); end"
    offers = subprocess.check_output(
        ["fish", "--no-config", "-c", script, *(line for line, _ in CASES)],
        env=os.environ | {"HOME": os.getcwd()},
        text=True,
    )
    for (line, words), offered in zip(CASES, offers.splitlines(), strict=True):
        # fish also offers whatever has the typed letters anywhere.
        typed = line.split()[-1]
        first = next((word for word in offered.split() if word.startswith(typed)), typed)
        assert first.rstrip("/") == words.split()[-1], line


@pytest.mark.parametrize("program", ["weft", "weft-run"])
def test_the_man_page_has_all_that_help_has(program):
    need("groff")
    result = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", SHARE / f"man/man1/{program}.1"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stderr == ""
    page = " ".join(result.stdout.split())
    assert "Weft " + weft("--version", program=program).stdout.split()[1] in page
    for command in (each for each in shown_commands() if each.split()[0] == program):
        text = weft(" ".join([*command.split()[1:], "--help"]), program=program).stdout
        section = page[page.index(text.splitlines()[1].removeprefix("Usage: ")) :]
        for flag, value in shown(command).items():
            assert not flag or f"{flag} {value}" in section or f"{flag}, " in section
        example = text.partition("\nExample")[2].split()[1:8]
        assert example or command == "weft devices"
        assert " ".join(example) in section
