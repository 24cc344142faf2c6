"""The fuzz targets' entry points, on their seeds and on all that they have found."""

from pathlib import Path

import seeds
from shell import weft

FINDINGS = Path(__file__).parent / "findings"


def outcomes(paths):
    lines = weft("", *paths, program="weft-fuzz-replay").stdout.splitlines()
    return {Path(path).name: outcome for path, outcome in (line.split(": ", 1) for line in lines)}


def test_every_seed_is_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seeds.write_all(tmp_path / "seeds")
    found = outcomes(Path("seeds").glob("*/*"))
    assert len(found) > 100
    assert {name: outcome for name, outcome in found.items() if outcome != "accepted"} == {}


def test_every_finding_has_its_outcome():
    """A line of outcomes.txt is an input's name, and words of its refusal or else "accepted"."""
    lines = (FINDINGS / "outcomes.txt").read_text().splitlines()
    expected = dict(line.split(": ", 1) for line in lines)
    found = outcomes(FINDINGS.glob("*/*"))
    assert found.keys() == expected.keys()
    assert {name: text for name, text in found.items() if expected[name] not in text} == {}
