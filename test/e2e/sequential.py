"""Writes the JSON of small Sequential models."""

import json
from pathlib import Path

from shell import only_array, weft


def write_sequential(path, example, *layers, first=None, training=None):
    """Each layer is a class and its settings. `first` has more settings for the input."""
    start = ("InputLayer", {"batch_shape": [None, *example], **(first or {})})
    described = [{"class_name": kind, "config": config} for kind, config in (start, *layers)]
    model = {"class_name": "Sequential", "config": {"layers": described}}
    if training:
        model["compile_config"] = training
    Path(path).write_text(json.dumps(model))


def write_echo(example):
    """The model in echo.json gives back its input."""
    write_sequential("echo.json", example, ("Identity", {}))


def seen(example, flags):
    """What a model with this input is given."""
    write_echo(example)
    weft(f"predict echo.json {flags} -o seen.npz")
    return only_array("seen.npz")
