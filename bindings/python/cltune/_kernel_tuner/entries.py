"""Trials in the shape of Kernel Tuner's results."""

import math
import statistics
import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from .. import _native
from .._running import Json
from .space import Space, evaluator

# Each of its times, with the parts of a sweep that it stands for. The search's own is among the trials'.
SHARES = {
    "compile_time": ["building"],
    "verification_time": ["checks"],
    "benchmark_time": ["trials", "race"],
    "strategy_time": [],
    "framework_time": ["setup"],
}


def has_time(entry: Json) -> bool:
    return isinstance(entry.get("time"), int | float) and math.isfinite(entry["time"])


class Entries:
    """One for each config, in the order in which they came."""

    def __init__(self, space: Space, metrics: Mapping[str, Any] | None) -> None:
        if not isinstance(metrics, Mapping | None):
            raise TypeError("`metrics` must be a dictionary of functions or strings")
        self.space = space
        self.metrics = {
            name: evaluator(it) if isinstance(it, str) else it
            for name, it in (metrics or {}).items()
        }
        self.all: dict[int, Json] = {}

    def add(self, trial: Json) -> Json:
        entry = {name: trial["config"][name] for name in self.space.values}
        if trial["samples_ns"]:
            times = [it / 1e6 for it in trial["samples_ns"]]
            entry |= {"time": statistics.median(times), "times": times}
        else:
            error = (
                "CompilationFailedConfig"
                if trial["outcome"] == "build_failed"
                else "RuntimeFailedConfig"
            )
            entry |= {
                "time": error,
                "__error__": error,
                "outcome": trial["outcome"],
                "detail": trial["detail"],
            }
        entry |= dict.fromkeys(SHARES, 0.0) | {"timestamp": str(datetime.now(UTC))}
        return self.put(entry)

    def put(self, entry: Json) -> Json:
        for name, metric in self.metrics.items() if has_time(entry) else []:
            entry[name] = metric(entry)
        self.all[self.space.index_of(entry)] = entry
        return entry

    def fastest(self) -> list[int]:
        """Their indices, with those that failed last."""
        return sorted(
            self.all,
            key=lambda at: self.all[at]["time"] if has_time(self.all[at]) else float("inf"),
        )

    def line(self, entry: Json) -> str:
        def spelt(value: Any) -> str:
            return f"{value:.3f}" if isinstance(value, float) else str(value)

        shown = [f"{name}={entry[name]}" for name in self.space.values]
        if not has_time(entry):
            return ", ".join(
                [*shown, f"{entry['outcome']}: {entry['detail'].strip().splitlines()[0]}"]
            )
        return ", ".join(
            [
                *shown,
                f"time={spelt(entry['time'])}ms",
                *(f"{it}={spelt(entry[it])}" for it in self.metrics),
            ]
        )


def costs(found: Json) -> dict[str, float]:
    """Of the whole sweep, in milliseconds."""
    spent = found["result"]["spent_ns"]
    return {key: sum(spent[it] for it in parts) / 1e6 for key, parts in SHARES.items()}


def finish(found: Json, entries: Entries) -> None:
    """Gives the finalists the times of their race, and each config an even share of the sweep's own."""
    raced = {entries.space.index_of(it["config"]): it["samples_ns"] for it in found["finalists"]}
    shares = {key: it / max(len(found["trials"]), 1) for key, it in costs(found).items()}
    for trial in found["trials"]:
        samples = trial["samples_ns"] and (
            raced.get(entries.space.index_of(trial["config"])) or trial["samples_ns"]
        )
        entries.add(trial | {"samples_ns": samples}).update(shares)


def environment(found: Json, device: Json, entries: Entries, milliseconds: float) -> Json:
    env = {
        "device_name": device["name"],
        "platform_name": device["platform"],
        "driver_version": device["driver"],
        "cltune": found["result"],
    }
    totals = {f"total_{key}": it for key, it in costs(found).items()}
    env |= totals | {"overhead_time": milliseconds - sum(totals.values())}
    if found["winner"]:
        env["best_config"] = entries.all[entries.space.index_of(found["winner"]["config"])]
    elif all(it["outcome"] == "build_failed" for it in found["trials"]):
        raise _native.Error(found["result"]["error"])
    else:
        warnings.warn(f"there is no winner: {found['result']['error']}", stacklevel=3)
    return env
