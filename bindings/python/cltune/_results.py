"""Trials and winners, as plain values."""

from dataclasses import dataclass
from typing import Any

Config = dict[str, int | float | bool | str]


@dataclass(frozen=True)
class Trial:
    """One config, built, checked and timed."""

    config: Config
    outcome: str
    """`ok`, `wrong`, `build_failed`, `launch_failed`, `crashed`, `timed_out` or `exceeds_device`."""
    time_ns: int | None
    """A rough time from a few runs, if it worked."""
    detail: str | None
    """Why it failed."""
    is_rewritten: bool


@dataclass(frozen=True)
class Winner:
    """The config that won a race, on one device and for one problem."""

    device: str
    size: dict[str, int]
    types: dict[str, str]
    config: Config
    time_ns: int
    time_ci_ns: tuple[int, int] | None
    speedup: float | None
    """Over the baseline, if that works."""
    speedup_ci: tuple[float, float] | None
    verdict: str
    """`confident` or `inconclusive`."""
    rewritten: "Winner | None"
    """The rewritten kernel that is faster, and runs in its place."""


def trial_of(fields: dict[str, Any], is_rewritten: bool) -> Trial:
    return Trial(
        fields["config"], fields["outcome"], fields["time_ns"], fields["detail"], is_rewritten
    )


def winner_of(fields: dict[str, Any]) -> Winner:
    evidence = fields["evidence"]
    return Winner(
        device=fields["device"],
        size=fields["problem"]["size"],
        types=fields["problem"]["types"],
        config=fields["config"],
        time_ns=evidence["time_ns"],
        time_ci_ns=evidence["time_ci_ns"] and tuple(evidence["time_ci_ns"]),
        speedup=evidence["speedup"],
        speedup_ci=evidence["speedup_ci"] and tuple(evidence["speedup_ci"]),
        verdict=evidence["verdict"],
        rewritten=fields["rewritten"] and winner_of(fields["rewritten"]),
    )
