"""Runs a winner on PyOpenCL's own queues, buffers and arrays."""

import json
import operator
import pathlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._request import Path, Values, dtype_of, element_of
from ._results import Config, Winner, winner_of

if TYPE_CHECKING:
    import pyopencl


class Profile:
    """One kernel's spec and source, with its winners on any number of devices and problems."""

    def __init__(self, native: _native.Profile) -> None:
        self._native = native

    @staticmethod
    def from_file(path: Path) -> "Profile":
        """Reads what `save` or `cltune export` wrote."""
        return Profile(_native.Profile.from_file(path))

    @staticmethod
    def from_store(kernel: str, store: Path | None = None) -> "Profile":
        """A built-in kernel, or else the version of that name that was swept last."""
        return Profile(_native.Profile.from_store(kernel, store))

    @property
    def winners(self) -> list[Winner]:
        """Your own come before those that ship with cltune."""
        return [winner_of(it) for it in json.loads(self._native.winners())]

    def save(self, path: Path) -> None:
        """Writes your own winners for any of cltune's loaders, in place of what the file held."""
        pathlib.Path(path).write_text(self._native.to_json(), "utf-8")

    def prepare(
        self,
        queue: "pyopencl.CommandQueue",
        *,
        size: Mapping[str, int] | None = None,
        types: Mapping[str, DTypeLike] | None = None,
    ) -> "Kernel":
        """Builds the winner for the queue's device and this problem, or the baseline if none fits."""
        require("queue", queue, "CommandQueue")
        context, device = queue.context, queue.device
        return Kernel(
            self._native.prepare(context.int_ptr, device.int_ptr, Values(size, types)), context
        )

    def __repr__(self) -> str:
        return f"<cltune.Profile of {self._native.name()}>"


class Kernel:
    """A config that is built. Its arguments stay set between calls."""

    def __init__(self, native: _native.Kernel, context: "pyopencl.Context") -> None:
        self._native = native
        self._context = context
        choice = json.loads(native.choice())
        self._buffers: dict[str, dict[str, Any]] = dict(choice["buffers"])
        self._scalars: dict[str, str | None] = dict(choice["scalars"])
        # A pool would hand out the memory of an array that nothing else holds.
        self._bound: dict[str, Any] = {}

    @property
    def config(self) -> Config:
        """That of your own source, also while a rewritten kernel runs in its place."""
        return dict(json.loads(self._native.choice())["config"])

    @property
    def reason(self) -> str:
        """What runs with the present arguments, and why."""
        return str(json.loads(self._native.choice())["reason"])

    def __call__(
        self,
        queue: "pyopencl.CommandQueue",
        /,
        *,
        wait_for: "Sequence[pyopencl.Event] | None" = None,
        **args: Any,
    ) -> "pyopencl.Event":
        """Enqueues every launch, and returns at once. It waits for the events of its arrays, and adds its own."""
        import pyopencl
        from pyopencl.array import Array

        require("queue", queue, "CommandQueue")
        if queue.context != self._context:
            raise ValueError(
                "the queue is of another context than the one that the kernel was prepared for"
            )
        scalars = [
            (name, self._bytes(name, it)) for name, it in args.items() if name not in self._buffers
        ]
        bound = self._bound | {name: it for name, it in args.items() if name in self._buffers}
        memories = {name: self._memory(name, it) for name, it in bound.items()}
        arrays = [it for it in bound.values() if isinstance(it, Array)]
        wait = [*(wait_for or []), *(event for it in arrays for event in it.events)]
        for event in wait:
            require("wait_for", event, "Event")
        handles = [(name, it.int_ptr) for name, it in memories.items()]
        handle = self._native.enqueue(queue.int_ptr, handles, scalars, [it.int_ptr for it in wait])
        self._bound = bound
        event = pyopencl.Event.from_int_ptr(handle, retain=False)
        for array in arrays:
            array.add_event(event)
        return event

    def _memory(self, name: str, given: Any) -> Any:
        from pyopencl.array import Array

        if not isinstance(given, Array):
            require(name, given, "MemoryObjectHolder")
            return given
        wanted = self._buffers[name]
        if wanted["type"] and element_of(given.dtype) not in (wanted["type"], "u8"):
            raise TypeError(f"`{name}` holds {dtype_of(wanted['type'])}, and not {given.dtype}")
        if given.nbytes != wanted["bytes"]:
            raise ValueError(
                f"`{name}` has {given.nbytes:,} bytes, but the kernel was prepared for {wanted['bytes']:,}; "
                "give `prepare` the sizes of these arrays"
            )
        if not given.flags.c_contiguous:
            raise ValueError(f"`{name}` must be contiguous, in row-major order")
        base: Any = given.base_data
        require(name, base, "MemoryObjectHolder")
        return base.get_sub_region(given.offset, given.nbytes) if given.offset else base

    def _bytes(self, name: str, value: Any) -> bytes:
        if name not in self._scalars:
            known = ", ".join([*self._buffers, *self._scalars])
            raise TypeError(
                f"the kernel has no argument `{name}`, only {known}; sizes go to `prepare`"
            )
        element = self._scalars[name]
        if element is None:
            return np.asarray(value).tobytes()
        number = float(value) if element.startswith("f") else operator.index(value)
        return np.array(number, dtype_of(element)).tobytes()


def require(name: str, given: object, kind: str) -> None:
    """Another kind of handle would crash the driver."""
    import pyopencl

    if not isinstance(given, getattr(pyopencl, kind)):
        wanted = "Array, Buffer or Image" if kind == "MemoryObjectHolder" else kind
        raise TypeError(
            f"`{name}` needs PyOpenCL's {wanted}, and not {type(given).__module__}.{type(given).__name__}"
        )
