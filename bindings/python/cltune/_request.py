"""What the native module is asked for, and NumPy's types as a spec spells them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Path: TypeAlias = str | os.PathLike[str]
Array: TypeAlias = NDArray[Any]
# Each buffer's bytes and type, by its name.
Buffers: TypeAlias = dict[str, tuple[bytes, str]]


def element_of(dtype: np.dtype[Any]) -> str:
    """A complex number is two floats, and structs and booleans are bytes."""
    if dtype.kind not in "iufcbV" or dtype.hasobject or not dtype.isnative:
        raise TypeError(f"a kernel cannot take the type {dtype}")
    if dtype.kind == "c":
        return f"f{4 * dtype.itemsize}"
    return f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "iuf" else "u8"


def dtype_of(element: str) -> np.dtype[Any]:
    return np.dtype(f"{element[0]}{int(element[1:]) // 8}")


@dataclass
class Data:
    name: str
    is_answer: bool
    element: str
    content: NDArray[np.uint8]

    @staticmethod
    def of(name: str, array: Array, is_answer: bool = False) -> "Data":
        """In row-major order."""
        element = element_of(array.dtype)
        return Data(
            name, is_answer, element, np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        )


@dataclass
class Subject:
    form: Literal["file", "toml", "source", "built_in"]
    text: Path
    files: dict[str, str] = field(default_factory=dict)
    kernel: str | None = None
    defines: dict[str, str] = field(default_factory=dict)
    rewrite: str | None = None
    data: list[Data] = field(default_factory=list)
    scalars: dict[str, int | float] = field(default_factory=dict)


@dataclass
class Settings:
    store: Path | None = None
    device: str | None = None
    budget: float | None = None
    evals: int | None = None
    strategy: str = "auto"
    seed: int | None = None
    timeout: float | None = None
    fresh: bool = False
    # The configs to try first, as JSON.
    required: str = "[]"


class Values:
    """Those of a problem."""

    def __init__(
        self, size: Mapping[str, int] | None = None, types: Mapping[str, DTypeLike] | None = None
    ) -> None:
        self.size = dict(size or {})
        for name, value in self.size.items():
            if not isinstance(value, int | np.integer) or value < 0:
                raise ValueError(
                    f"the size `{name}` must be a whole number, 0 or more, and not {value!r}"
                )
        self.types = {
            name: it if isinstance(it, str) else element_of(np.dtype(it))
            for name, it in (types or {}).items()
        }
