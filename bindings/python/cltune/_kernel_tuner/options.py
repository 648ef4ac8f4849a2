"""Kernel Tuner's options, as cltune's settings. One that has no meaning here is refused by its name."""

import json
from collections.abc import Mapping
from typing import Any

from .. import _native
from .._request import Settings
from .._running import Json

# Each of these is served by cltune's own guided search.
GUIDED = [
    "adaptive_tabu_greywolf",
    "basinhopping",
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "firefly_algorithm",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "hybrid_vndx",
    "minimize",
    "mls",
    "ordered_greedy_mls",
    "pso",
    "pyatf_strategies",
    "simulated_annealing",
    "skopt",
]
GUIDED_EVALS = 100
RANDOM_FRACTION = 0.1
REASONS = {
    "iterations": "cltune decides how often each config is timed",
    "observers": "kernels run in other processes, and only their time is measured",
    "simulation_mode": "`cltune replay` scores the search on a cache file",
    "parallel": "`cltune submit` shares a sweep among nodes",
    "objectives": "cltune minimises the time",
    "compiler": "the driver compiles OpenCL",
    "log": "every trial is in the store",
} | dict.fromkeys(["smem_args", "cmem_args", "texmem_args"], "it is for CUDA")


def refuse(lang: str | None, **options: Any) -> None:
    if lang is not None and lang.lower() != "opencl":
        raise ValueError(f"`lang` must be OpenCL, and not {lang!r}")
    for name, value in options.items():
        if (
            value is not None
            and value is not False
            and not (isinstance(value, list | dict) and not value)
        ):
            raise ValueError(f"`{name}` has no meaning in cltune: {REASONS[name]}")


def device_of(platform: int, device: int) -> tuple[str, Json]:
    """Its selector, and its description."""
    devices = json.loads(_native.devices())
    platforms = list(dict.fromkeys(it["platform"] for it in devices))
    if platform not in range(len(platforms)):
        raise ValueError(f"`platform` is {platform!r}, but the platforms are {platforms}")
    indices = [at for at, it in enumerate(devices) if it["platform"] == platforms[platform]]
    if device not in range(len(indices)):
        raise ValueError(f"`device` is {device!r}, but {platforms[platform]} has {len(indices)}")
    return str(indices[device]), devices[indices[device]]


def search(strategy: Any, options: Mapping[str, Any] | None) -> tuple[Settings, float | None]:
    """`evals` counts the baseline here. If it is a share of the space, that is given beside it."""
    given = dict(options or {})
    evals, budget = given.pop("max_fevals", None), given.pop("time_limit", None)
    fraction = None
    if strategy in (None, "brute_force"):
        own = "exhaustive"
    elif strategy == "random_sample":
        own, fraction = "random", given.pop("fraction", RANDOM_FRACTION)
    elif strategy in GUIDED:
        own, evals = "auto", GUIDED_EVALS if evals is None else evals
    else:
        raise ValueError(
            f"`strategy` must be brute_force, random_sample or one of {GUIDED}, and not {strategy!r}"
        )
    for name in given:
        raise ValueError(
            f"`{name}` in `strategy_options` has no meaning in cltune, whose search is its own"
        )
    if evals is not None and evals < 1:
        raise ValueError("`max_fevals` must be 1 or more")
    return Settings(
        strategy=own, evals=evals and int(evals), budget=budget
    ), None if evals else fraction
