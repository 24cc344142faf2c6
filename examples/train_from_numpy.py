"""Trains and runs a model on NumPy's arrays, through the C API, and copies none of them.

    weft new mlp --input 2 --classes 2 -o mlp.json
    python train_from_numpy.py build/lib/libweft_runtime.so mlp.json

It needs NumPy 2.1 or later. Other programs can use `Model` as it is.
"""

import ctypes as c
import os
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
INPUTS, OUTPUTS, BATCH, VARIABLES = range(4)


class DLTensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class DLManagedTensor(c.Structure):
    _fields_ = (
        ("dl_tensor", DLTensor),
        ("manager_ctx", c.c_void_p),
        ("deleter", c.CFUNCTYPE(None, c.c_void_p)),
    )


class DLManagedTensorVersioned(c.Structure):
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("manager_ctx", c.c_void_p),
        ("deleter", c.c_void_p),
        ("flags", c.c_uint64),
        ("dl_tensor", DLTensor),
    )


open_capsule = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)


class Lent:
    """Arrays as a C array of DLTensor, which is valid for as long as this is."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        # Only DLPack 1.0 can describe an array that is read-only.
        self.capsules = [array.__dlpack__(max_version=(1, 0)) for array in arrays]
        addresses = [open_capsule(capsule, b"dltensor_versioned") for capsule in self.capsules]
        tensors = [DLManagedTensorVersioned.from_address(each).dl_tensor for each in addresses]
        self._as_parameter_ = (DLTensor * len(tensors))(*tensors)


class Result:
    """A tensor from Weft. If NumPy does not take it over, it is deleted with this."""

    def __init__(self, address: int | None) -> None:
        assert address
        self.address, self.is_taken = address, False

    def __dlpack__(self, **_: Any) -> Any:
        return new_capsule(self.address, b"dltensor", None)

    def to_numpy(self) -> Array:
        array = np.from_dlpack(self)
        self.is_taken = True
        return array

    def __del__(self) -> None:
        if not self.is_taken:
            DLManagedTensor.from_address(self.address).deleter(self.address)


class WeftError(Exception):
    """Its arguments are the message and the status."""


class Model:
    """A `weft_model`, with `weft_load`'s options as keywords. Use it in a `with`."""

    def __init__(self, library: str, path: str, **options: object) -> None:
        self.library, self.handle = c.CDLL(library), c.c_void_p()
        self.library.weft_last_error.restype = c.c_char_p
        words = [os.fsencode(f"{name}={value}") for name, value in options.items()]
        ended = (c.c_char_p * (len(words) + 1))(*words, None)
        self.check(self.library.weft_load(os.fsencode(path), ended, c.byref(self.handle)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.library.weft_free(self.handle)
        self.handle = c.c_void_p()

    def check(self, status: int) -> None:
        if status != 0:
            raise WeftError(self.library.weft_last_error().decode(errors="replace"), status)

    def count(self, ports: int) -> int:
        count = c.c_size_t()
        self.check(self.library.weft_count_ports(self.handle, ports, c.byref(count)))
        return count.value

    def run(self, *inputs: Array) -> list[Array]:
        outputs = (c.c_void_p * self.count(OUTPUTS))()
        given, wanted = c.c_size_t(len(inputs)), c.c_size_t(len(outputs))
        self.check(self.library.weft_run(self.handle, Lent(inputs), given, outputs, wanted))
        results = [Result(address) for address in outputs]
        return [result.to_numpy() for result in results]

    def step(self, *batch: Array) -> float:
        loss, count = c.c_float(), c.c_size_t(len(batch))
        self.check(self.library.weft_step(self.handle, Lent(batch), count, c.byref(loss)))
        return loss.value

    def __getitem__(self, name: str) -> Array:
        value = c.c_void_p()
        self.check(self.library.weft_get_variable(self.handle, name.encode(), c.byref(value)))
        return Result(value.value).to_numpy()

    def __setitem__(self, name: str, value: Array) -> None:
        self.check(self.library.weft_set_variable(self.handle, name.encode(), Lent([value])))

    def save(self, path: str) -> None:
        self.check(self.library.weft_save(self.handle, os.fsencode(path)))


def main(library: str, path: str) -> None:
    points = np.random.default_rng(0).uniform(-2, 2, (32_000, 2)).astype(np.float32)
    inside = (np.square(points).sum(axis=1) < 2.5).astype(np.int32)
    held_out = 1000
    with Model(library, path, train="true", optimizer="adam(learning_rate=0.01)") as model:
        # A range of rows is dense, so Weft reads each batch inside the whole array.
        losses = [
            model.step(points[first : first + 100], inside[first : first + 100])
            for first in range(held_out, len(points), 100)
        ]
        print(f"loss {losses[0]:.4f} at first, and loss {losses[-1]:.4f} at last")
        (scores,) = model.run(points[:held_out])
    # This is the memory that Weft's kernel wrote. It is freed with the array.
    print(f"accuracy {np.mean(scores.argmax(axis=1) == inside[:held_out]):.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: train_from_numpy.py LIBRARY MODEL")
    main(*sys.argv[1:])
