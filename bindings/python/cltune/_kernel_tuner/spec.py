"""The spec for a kernel as Kernel Tuner is told of it."""

import json
import math
import os
import pathlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from .. import _native
from .._request import Array, Data, Subject, element_of
from .space import Params, Space, evaluator

AXES = "xyz"
DEFAULT_BLOCK = (256, 1, 1)
SOURCE = "kernel_tuner.cl"
# That of `numpy.allclose`.
RTOL = 1e-5
compiled = cache(evaluator)


@dataclass
class Call:
    name: str
    source: Any
    problem_size: Any
    arguments: Sequence[Any]
    space: Space
    grid_div: list[Any]
    block_size_names: Sequence[str] | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None
    constraints: list[str] = field(default_factory=list)
    # By their places among the arguments.
    answers: dict[int, Array] = field(default_factory=dict)
    atol: float = 0

    def blocks(self) -> list[str]:
        """The names of the three local sizes."""
        spelt = {name.lower(): name for name in self.space.values}
        defaults = [spelt.get(f"block_size_{axis}", f"block_size_{axis}") for axis in AXES]
        given = list(self.block_size_names or [])
        if isinstance(self.block_size_names, str) or len(given) > len(AXES):
            raise ValueError("`block_size_names` must be a list of at most three names")
        return given + defaults[len(given) :]

    def local(self) -> list[str]:
        return [
            it if it in self.space.values else str(size)
            for it, size in zip(self.blocks(), DEFAULT_BLOCK)
        ]

    def groups(self, axis: int) -> str:
        def count(params: Params) -> int:
            sizes = self.problem_size(params) if callable(self.problem_size) else self.problem_size
            sizes = [sizes] if isinstance(sizes, str) or np.ndim(sizes) == 0 else list(sizes)
            if len(sizes) > len(AXES) or not all(
                isinstance(it, str | int | np.integer) for it in sizes
            ):
                raise TypeError("`problem_size` must be one to three integers or strings")
            divisor = self.grid_div[axis]
            divisor = (
                params.get(self.blocks()[axis], 1) if divisor is None else product(divisor, params)
            )
            return math.ceil(product(sizes[axis : axis + 1], params) / divisor)

        table = self.space.tabulate(count, "problem_size")
        return self.space.lookup(
            table.names, [0 if isinstance(it, Exception) else it for it in table.results]
        )

    def text(self, params: Params) -> str:
        source = (
            self.source[0]
            if isinstance(self.source, list) and len(self.source) == 1
            else self.source
        )
        source = source(params) if callable(source) else source
        if not isinstance(source, str | os.PathLike):
            raise TypeError(
                "`kernel_source` must be a string, a file's name, or a function that gives one"
            )
        if isinstance(source, os.PathLike) or not any(mark in source for mark in "({\n"):
            # The include is inlined, and finds those beside it.
            pathlib.Path(source).stat()
            source = f'#include "{os.fspath(source)}"'
        # A factor of 0 leaves unrolling to the compiler, and Clang refuses to be told so.
        for name in self.space.values:
            if "loop_unroll_factor" in name and params[name] == 0:
                source = re.sub(rf"#pragma[ \t]+unroll[ \t]+{name}\b", "", source)
        if self.defines is None:
            return source
        lines = [f"#undef {name}" for name in self.space.values]
        for name, value in self.defines.items():
            value = value(params) if callable(value) else value
            lines.append(f"#define {name} {with_values(str(value), params)}")
        return "\n".join([*lines, "#line 1", source])

    def sources(self) -> tuple[str, str]:
        """One text with every source that is generated, and the expression that picks among them."""
        table = self.space.tabulate(self.text, "kernel_source")
        texts = [
            f"#error {json.dumps(f'the generator has raised {it!r}')}"
            if isinstance(it, Exception)
            else it
            for it in table.results
        ]
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        if len(places) == 1:
            return texts[0], "0"
        parts = (
            f"#if kt_source == {place}\n#line 1\n{text}\n#endif\n" for text, place in places.items()
        )
        return "".join(parts), self.space.lookup(table.names, [places[it] for it in texts])

    def subject(self) -> Subject:
        source, choice = self.sources()
        local, groups = self.local(), [self.groups(axis) for axis in range(len(AXES))]
        defines = {"kt_source": choice}
        if self.defines is None:
            defines |= {f"grid_size_{axis}": f"kt_groups_{axis}" for axis in AXES}
            defines |= dict(zip(self.blocks(), local)) | {"kernel_tuner": "1"}
        spec: dict[str, Any] = {
            "name": self.name,
            "source": SOURCE,
            "options": list(self.compiler_options or []),
            "constraints": self.constraints,
            "parameters": self.space.values,
            "derived": self.space.places()
            | {f"kt_groups_{axis}": it for axis, it in zip(AXES, groups)},
            "defines": {name: it for name, it in defines.items() if name not in self.space.values},
            "structs": {},
            "args": {},
        }
        passed = [self.declare(place, it, spec) for place, it in enumerate(self.arguments)]
        sizes = [f"kt_groups_{axis} * {size}" for axis, size in zip(AXES, local)]
        spec["launch"] = [{"kernel": self.name, "global": sizes, "local": local, "args": passed}]

        subject = Subject("toml", document(spec), {SOURCE: source})
        for place in self.read_only(subject):
            entry = spec["args"].get(name_of(place), {})
            if entry.get("check") is False:
                entry["role"] = "in"
                del entry["check"]
        subject.text = document(spec)
        subject.data = [
            Data.of(name_of(place), in_memory(it)) for place, it in self.arrays().items()
        ]
        subject.data += [
            Data.of(name_of(place), in_memory(it), True) for place, it in self.answers.items()
        ]
        return subject

    def read_only(self, subject: Subject) -> set[int]:
        """The arguments that are `const` at both ends of the space. They need no restoring between runs."""

        def at_end(end: int) -> set[int]:
            params = {name: values[end] for name, values in self.space.values.items()}
            try:
                alone = replace(subject, files={SOURCE: self.text(params)})
            except Exception:  # noqa: BLE001
                # A generator need not work for a config that the restrictions leave out.
                return set()
            return {
                *_native.read_only(
                    alone, self.name, [(name, str(it)) for name, it in params.items()]
                )
            }

        return at_end(0) & at_end(-1)

    def arrays(self) -> dict[int, Array]:
        return {place: it for place, it in enumerate(self.arguments) if isinstance(it, np.ndarray)}

    def declare(self, place: int, argument: Any, spec: dict[str, Any]) -> Any:
        """Adds what the argument needs to the spec, and gives what its launch passes."""
        name = name_of(place)
        if isinstance(argument, np.ndarray):
            element = element_of(argument.dtype)
            entry = {
                "type": element,
                "len": 8 * argument.nbytes // int(element[1:]),
                "role": "inout",
            }
            tolerances = {"atol": float(self.atol), "rtol": RTOL if element.startswith("f") else 0}
            spec["args"][name] = entry | (tolerances if place in self.answers else {"check": False})
            return name
        if type(argument).__name__ == "LocalMemory":
            return {"local": argument.size}
        if not isinstance(argument, np.generic):
            raise TypeError(
                f"argument {place} is of the type {type(argument).__name__}; "
                "use a NumPy array, or a NumPy scalar such as numpy.int32(5)"
            )
        element, value = element_of(argument.dtype), argument.item()
        if isinstance(value, int | float):
            # TOML's integers are signed.
            return (
                {"i64": value - 2**64}
                if element == "u64" and value >= 2**63
                else {element: value + 0}
            )
        if isinstance(value, complex):
            spec["args"][name] = {"type": f"{element}x2", "value": [value.real, value.imag]}
            return name
        spec["structs"][f"{name}_type"] = {"bytes": f"u8[{argument.nbytes}]"}
        spec["args"][name] = {"type": f"{name}_type", "value": {"bytes": list(argument.tobytes())}}
        return name

    def array(self, place: int, raw: bytes) -> Array:
        """A buffer's bytes, in the form of its argument."""
        given = self.arguments[place]
        return np.frombuffer(raw, given.dtype).reshape(given.shape, order=order_of(given)).copy("K")


def name_of(place: int) -> str:
    return f"argument_{place}"


def order_of(array: Array) -> Any:
    return "F" if np.isfortran(array) else "C"


def in_memory(array: Array) -> Array:
    """A kernel sees an array's elements as they lie."""
    return array.ravel(order_of(array))


def product(factors: Any, params: Params) -> float:
    if isinstance(factors, str):
        return int(compiled(factors)(params))
    if isinstance(factors, Iterable):
        return math.prod(product(it, params) for it in factors)
    return float(factors(params) if callable(factors) else factors)


def with_values(tokens: str, params: Params) -> str:
    return re.sub(r"\w+", lambda word: str(params.get(word[0], word[0])), tokens).replace("\n", " ")


def document(spec: dict[str, Any]) -> str:
    return "".join(f"{key} = {toml(value)}\n" for key, value in spec.items())


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml(key)} = {toml(it)}" for key, it in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
