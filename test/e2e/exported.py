"""Small graphs and models to export, and what Weft itself makes of them."""

import re
from pathlib import Path

import numpy as np
from sequential import write_sequential
from shell import load, weft

TYPES = {
    "i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "ui8": "u1", "ui16": "u2",
    "ui32": "u4", "ui64": "u8", "f16": "f2", "f32": "f4", "f64": "f8",
}  # fmt: skip
KEEP_THEIR_TYPE = {
    "neg", "abs", "sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "floor",
    "round", "sigmoid", "softplus", "softmax", "log_softmax", "stop_gradient", "again",
    "replica_mean",
}  # fmt: skip


class Graph:
    """Writes graph.mlir. A type is as in "?x3xf32". Every op's result is an output."""

    def __init__(self, **inputs):
        self.inputs, self.types, self.lines, self.outputs = inputs, dict(inputs), [], []

    def add(self, text, result, name=None, *, output=True):
        name = name or f"{text.split()[0].split('[')[0]}{len(self.lines)}"
        operands = ", ".join(f"tensor<{self.types[x]}>" for x in re.findall(r"%(\w+)", text))
        signature = f"({operands}) -> tensor<{result}>"
        if text.split()[0] in KEEP_THEIR_TYPE | {"constant"}:
            signature = f"tensor<{result}>"
        self.lines.append(f"%{name} = weft.{text} : {signature}")
        self.types[name] = result
        if output:
            self.outputs.append(name)
        return f"%{name}"

    def write(self):
        def port(name):
            return f'tensor<{self.types[name]}> {{weft.name = "{name}"}}'

        arguments = ", ".join(f"%{name}: {port(name)}" for name in self.inputs)
        values = ", ".join(f"%{name}" for name in self.outputs)
        types = ", ".join(f"tensor<{self.types[name]}>" for name in self.outputs)
        head = f"func.func @main({arguments}) -> ({', '.join(map(port, self.outputs))}) {{"
        Path("graph.mlir").write_text(
            "\n".join([head, *self.lines, f"return {values} : {types}}}"])
        )
        return "graph.mlir"


# Sums rows from the last, halves the sum until it is small, and then takes a branch.
CONTROL = """
func.func @main(%x: tensor<?x3xf32> {weft.name = "x"})
    -> (tensor<?x3xf32> {weft.name = "sums"}, tensor<3xf32> {weft.name = "y"}) {
  %zeros = weft.constant dense<0.0> : tensor<3xf32>
  %total, %sums = weft.scan -1 by -1 (%zeros, %x) carries 1 inputs 1
      : (tensor<3xf32>, tensor<?x3xf32>) -> (tensor<3xf32>, tensor<?x3xf32>) {
  ^bb0(%before: tensor<3xf32>, %row: tensor<3xf32>):
    %limit = weft.constant dense<100.0> : tensor<3xf32>
    %fits = weft.compare lt %row, %limit : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %unused = weft.require %row, %fits, "{} is too large"
        : (tensor<3xf32>, tensor<3xi1>) -> tensor<3xf32>
    %sum = weft.add %before, %row : tensor<3xf32>
    weft.yield %sum, %sum : tensor<3xf32>, tensor<3xf32>
  }
  %true = weft.constant dense<true> : tensor<i1>
  %false, %small = weft.while(%true, %total)
      : (tensor<i1>, tensor<3xf32>) -> (tensor<i1>, tensor<3xf32>) {
  ^bb0(%goesOn: tensor<i1>, %large: tensor<3xf32>):
    %half = weft.constant dense<0.5> : tensor<3xf32>
    %next = weft.mul %large, %half : tensor<3xf32>
    %above = weft.compare gt %next, %half : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %any = weft.reduce max %above over [0] : (tensor<3xi1>) -> tensor<i1>
    weft.yield %any, %next : tensor<i1>, tensor<3xf32>
  }
  %positive = weft.compare gt %small, %zeros : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  %all = weft.reduce min %positive over [0] : (tensor<3xi1>) -> tensor<i1>
  %y = weft.cond %all(%small) : (tensor<i1>, tensor<3xf32>) -> tensor<3xf32> {
  ^bb0(%same: tensor<3xf32>):
    weft.yield %same : tensor<3xf32>
  } else {
  ^bb0(%angle: tensor<3xf32>):
    %floor = weft.constant dense<-100.0> : tensor<3xf32>
    %fits = weft.compare gt %angle, %floor : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %checked = weft.require %angle, %fits, "{} is too small"
        : (tensor<3xf32>, tensor<3xi1>) -> tensor<3xf32>
    %sine = weft.sin %checked : tensor<3xf32>
    weft.yield %sine : tensor<3xf32>
  }
  return %sums, %y : tensor<?x3xf32>, tensor<3xf32>
}
"""


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("f4")


def write_model(example, *layers, dtype="float32"):
    """A Sequential model of (class, settings) pairs, with random weights, as a saved model."""
    write_sequential("layers.json", example, *layers, first={"name": "x", "dtype": dtype})
    weft("compile layers.json -o first.npz")
    noisy = {name: w + 0.1 * normal(*w.shape) for name, w in load("first.npz").items()}
    np.savez("layers.npz", **noisy)
    weft("compile layers.json --weights layers.npz -o layers.weftmodel")
    return "layers.weftmodel"


def run_in_weft(model, inputs, flags=""):
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    named = " ".join(f"--input {name}={name}.npy" for name in inputs)
    weft(f"run {model} {named} {flags} -o expected.npz")
    return load("expected.npz")
