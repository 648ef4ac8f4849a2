"""Kernel Tuner's cache file, which either tuner can go on from."""

import itertools
import json
import os
import pathlib
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _native
from .._request import Path, Settings
from .._running import Json
from .entries import Entries, has_time
from .spec import Call

SECONDS_BETWEEN_SAVES = 5
RACED_AGAIN = 5
# Any other field of an entry, such as an observer's, stays when its config is timed again.
OF_ONE_RUN = ["times", "__error__", "outcome", "detail"]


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
        self.has_wrong_entries = False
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
        for name, values in self.head["tune_params"].items():
            known = stored.setdefault("tune_params", {}).setdefault(name, [])
            known += [it for it in values if it not in known]
        self.head |= {key: it for key, it in stored.items() if key != "cache"}
        return entries

    def resume(self, call: Call, entries: Entries, settings: Settings) -> None:
        """Takes in what the file holds. Its fastest configs are checked and raced again, and no other is tried."""

        def as_json(chosen: list[Json]) -> str:
            return dumps([{name: it[name] for name in call.space.values} for it in chosen])

        stored = [it for it in self.entries.values() if call.space.holds(it)]
        if not stored:
            return
        for entry in itertools.compress(stored, _native.allows(call.subject(), as_json(stored))):
            entries.put(dict(entry))
        ranking = entries.fastest()
        settings.required = as_json([entries.all[at] for at in ranking[:RACED_AGAIN]])
        if skipped := ranking[RACED_AGAIN:]:
            call.constraints.append(
                f"not ({call.space.is_among(list(call.space.values), skipped)})"
            )
            settings.evals = settings.evals and max(1, settings.evals - len(skipped))

    def update(self, entries: Iterable[Json]) -> None:
        for entry in entries:
            key = ",".join(str(entry[name]) for name in self.head["tune_params_keys"])
            old = self.entries.get(key, {})
            if entry.get("outcome") != "wrong":
                self.entries[key] = {
                    name: it for name, it in old.items() if name not in OF_ONE_RUN
                } | entry
            # A wrong result holds only for this call's answer, and the file does not say which that was.
            elif has_time(old):
                self.has_wrong_entries = True
        if time.monotonic() - self.saved > SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        draft.write_text(dumps(self.head | {"cache": self.entries}), "utf-8")
        draft.replace(self.path)
        self.saved = time.monotonic()


def dumps(value: Any) -> str:
    return json.dumps(value, indent="", default=lambda it: np.asarray(it).tolist())
