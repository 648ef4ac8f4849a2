"""Kernel Tuner's cache file, which either tuner can go on from."""

import json
import os
import pathlib
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._request import Path
from .._running import Json
from .spec import Call

SECONDS_BETWEEN_SAVES = 5


class Cache:
    def __init__(self, path: Path, call: Call, device: str) -> None:
        self.path = pathlib.Path(os.fspath(path).removesuffix(".json") + ".json")
        size = "callable" if callable(call.problem_size) else call.problem_size
        self.head = json.loads(
            dumps(
                {
                    "device_name": device,
                    "kernel_name": call.name,
                    "problem_size": size,
                    "tune_params_keys": list(call.space.values),
                    "tune_params": call.space.values,
                    "objective": "time",
                }
            )
        )
        self.entries: dict[str, Json] = self.read() if self.path.exists() else {}
        self.save()

    def read(self) -> dict[str, Json]:
        text = self.path.read_text("utf-8-sig").strip()
        try:
            # While Kernel Tuner runs, its file lacks the last two braces.
            stored = json.loads(
                text.removesuffix(",") + "}}" if text.endswith((",", "{")) else text
            )
            fields = {
                key: stored[key] for key in ["device_name", "kernel_name", "tune_params_keys"]
            }
            fields["problem_size"] = stored.get("problem_size", self.head["problem_size"])
            entries = {key: dict(entry) for key, entry in stored["cache"].items()}
        except (ValueError, LookupError, TypeError, AttributeError) as why:
            raise ValueError(f"{self.path} is not a cache file: {why!r}") from None
        for key, value in fields.items():
            if np.ravel(value).tolist() != np.ravel(self.head[key]).tolist():
                raise ValueError(
                    f"the `{key}` of {self.path} is {value!r}, and not {self.head[key]!r}"
                )
        return entries

    def update(self, entries: Iterable[Json]) -> None:
        for entry in entries:
            self.entries[",".join(str(entry[name]) for name in self.head["tune_params_keys"])] = (
                entry
            )
        if time.monotonic() - self.saved > SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        draft.write_text(dumps(self.head | {"cache": self.entries}), "utf-8")
        draft.replace(self.path)
        self.saved = time.monotonic()


def dumps(value: Any) -> str:
    return json.dumps(value, indent="", default=lambda it: np.asarray(it).tolist())
