"""Each release's commands, flags and choices stay, and none is shown without being listed."""

import functools
import re
from collections import defaultdict
from pathlib import Path

import pytest
from shell import weft

LISTS = sorted((Path(__file__).parents[1] / "compatibility").glob("v*/flags.txt"))
UNKNOWN = "--no-such-flag"


def read(path):
    """For each command, its flags with their values. Its arguments come under ""."""
    commands = defaultdict(dict)
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            command, flag, values = re.fullmatch(r"(.+?):(?: (-\S+))?(.*)", line).groups("")
            commands[command][flag] = values.split()
    return commands


def call(command, *words, status=0):
    program, *name = command.split()
    return weft("", *name, *words, program=program, status=status)


@functools.cache
def shown(command):
    """Each flag in the help, with the name of its value or "", and each argument under ""."""
    text = call(command, "--help").stdout
    assert f"\nUsage: {command} " in text
    assert max(map(len, text.splitlines())) <= 80
    flags = {
        name: value
        for names, value in re.findall(r"^  (-[-\w][-\w,]+|-\w)(?: (\S+))?", text, re.MULTILINE)
        for name in names.split(",")
    }
    arguments = text.partition("\nArguments:\n")[2].split("\n\n")[0]
    return flags | {"": "|".join(re.findall(r"^  (\w\S*)", arguments, re.MULTILINE))}


def shown_commands():
    listing = weft("--help").stdout.split("\nCommands:\n")[1].split("\n\n")[0]
    return ["weft", "weft-run", *(f"weft {line.split()[0]}" for line in listing.splitlines())]


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        pytest.param(command, flags, id=f"{path.parent.name} {command}")
        for path in LISTS
        for command, flags in read(path).items()
    ],
)
def test_what_was_promised_is_accepted(command, flags):
    for flag, values in flags.items():
        if flag in shown(command):
            assert bool(shown(command)[flag]) == bool(values), flag
    for flag in {"-h", "--help", "--version"} & set(flags):
        assert call(command, flag).stdout
    # Every flag goes on one line, with each of its values in turn. A bad value is reported
    # first, and then the first unknown word, so that must be the last. Nothing runs.
    for turn in range(max(1, *map(len, flags.values()))):
        words = []
        for flag, values in sorted(flags.items()):
            if flag not in {"-h", "--help", "--version"}:
                words += [flag] if flag else []
                words += [values[turn % len(values)]] if values else []
        assert f"has no flag {UNKNOWN};" in call(command, *words, UNKNOWN, status=2).stderr


def test_all_that_help_shows_is_promised():
    promised = defaultdict(set)
    for path in LISTS:
        for command, flags in read(path).items():
            for flag, values in flags.items():
                promised[command, flag] |= set(values)
    for command in shown_commands():
        assert "--help" in shown(command)
        for flag, value in shown(command).items():
            choices = {word for word in value.split("|") if word.islower()}
            assert (command, flag) in promised or not (flag or value), "list it in flags.txt"
            assert choices <= promised[command, flag], (command, flag)


def test_the_manual_has_every_flag():
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    flags = {flag for command in shown_commands() for flag in shown(command)} - {"", "-h"}
    assert flags - set(re.findall(r"(?<![\w-])--?\w[\w-]*", page)) == set()
