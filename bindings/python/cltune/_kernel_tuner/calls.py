"""`tune_kernel` and `run_kernel`. They take their arguments in Kernel Tuner's order."""

import inspect
import itertools
import json
import math
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._request import Buffers, Path, Settings, Values
from .._running import Check, Json, interruptible, run_sweep
from . import options
from .cache import Cache
from .entries import SHARES, Entries, has_time
from .space import Space
from .spec import Call, name_of, order_of

# So many of a cache's fastest configs are checked and raced again.
RACED_AGAIN = 5


def tune_kernel(
    kernel_name: str,
    kernel_source: Path | Callable[[dict[str, Any]], str],
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., object] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: None = None,
    cmem_args: None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: Path | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: None = None,
    parallel: None = None,
    observers: None = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: None = None,
    seed: int | None = None,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Tunes a kernel as Kernel Tuner does, and gives a result for each config and the environment.

    A config that is wrong, crashes or does not build has a string as its `time`. `env["best_config"]` has won
    a race, and `env["cltune"]` has its verdict and the other fields of `cltune sweep --json`.
    """
    start = time.perf_counter()
    options.refuse(
        lang,
        smem_args=smem_args,
        cmem_args=cmem_args,
        texmem_args=texmem_args,
        compiler=compiler,
        log=log,
    )
    options.refuse(
        lang,
        simulation_mode=simulation_mode,
        parallel=parallel,
        observers=observers,
        objectives=objectives,
    )
    options.refuse(lang, iterations=iterations != 7)
    if objective not in (None, "time") or objective_higher_is_better:
        raise ValueError(
            "`objective` has no meaning in cltune, which minimises the time; sort the results by it"
        )
    settings, fraction = options.search(strategy, strategy_options)
    space = Space(tune_params)
    call = Call(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        space,
        [grid_div_x, grid_div_y, grid_div_z],
        block_size_names,
        compiler_options,
        defines,
    )
    check = add_answers(call, answer, atol, verify)
    rules = (
        restrictions
        if isinstance(restrictions, list | tuple)
        else [restrictions] * (restrictions is not None)
    )
    call.constraints = [space.constraint(it) for it in rules]
    settings.device, described = options.device_of(platform, device)
    call.constraints.append(f"{' * '.join(call.local())} <= {described['max_work_group_size']}")
    if fraction is not None:
        settings.evals = max(1, math.ceil(fraction * _native.count(call.subject())))
    # Stored trials would count against no budget, and a function may not accept what it did.
    settings.seed, settings.fresh = seed, bool(check or settings.evals or settings.budget)

    entries = Entries(space, metrics)
    file = Cache(cache, call, described["name"]) if cache else None
    skipped = resume(file, call, entries)
    settings.evals = settings.evals and max(0, settings.evals - len(skipped) - 1)

    def on_trial(trial: Json) -> None:
        entry = entries.add(trial)
        if file:
            file.update([entry])
        if not quiet and (verbose or has_time(entry) or entry["outcome"] == "wrong"):
            print(entries.line(entry))

    if not quiet:
        print(f"Using: {described['name']}")
    try:
        found, _ = run_sweep((call.subject(), settings, Values()), check, False, on_trial)
        finish(found, entries)
    finally:
        if file:
            file.update(entries.all.values())
            file.save()

    env = environment(found, described, entries, 1e3 * (time.perf_counter() - start))
    env["compiler_options"] = compiler_options
    if not quiet and "best_config" in env:
        print(
            f"\nbest performing configuration:\n{entries.line(env['best_config'])}\n\n{found['summary']}"
        )
    return [entries.all[index] for index in sorted(entries.all)], env


def add_answers(
    call: Call, answer: Sequence[Any] | None, atol: float, verify: Callable[..., object] | None
) -> Check | None:
    """Gives the check, if a function is to compare the outputs."""
    if answer is not None and len(answer) != len(call.arguments):
        raise TypeError("`answer` needs one item for each argument, with None for each input")
    places = [at for at in call.arrays() if answer is None or answer[at] is not None]
    if verify is not None:
        taken = inspect.signature(verify).parameters
        more = (
            {"atol": atol}
            if "atol" in taken or any(it.kind is it.VAR_KEYWORD for it in taken.values())
            else {}
        )

        def check(buffers: Buffers) -> object:
            outputs = [
                call.array(at, buffers[name_of(at)][0]) if at in places else None
                for at in range(len(call.arguments))
            ]
            return verify(answer, outputs, **more)

        return "verify", [name_of(at) for at in places], check
    for place in places if answer is not None else []:
        given, expected = call.arguments[place], None if answer is None else answer[place]
        if not isinstance(expected, np.ndarray) or (expected.dtype, expected.size) != (
            given.dtype,
            given.size,
        ):
            raise TypeError(
                f"item {place} of `answer` must be an array of {given.size} {given.dtype}, as its argument is"
            )
        call.answers[place] = np.asarray(expected.reshape(given.shape), order=order_of(given))
    call.atol = atol
    return None


def resume(file: Cache | None, call: Call, entries: Entries) -> list[int]:
    """Takes in what a cache holds, and keeps the sweep from trying it again. Gives the indices of that."""
    stored = [it for it in file.entries.values() if call.space.holds(it)] if file else []
    if stored:
        allowed = _native.allows(
            call.subject(),
            json.dumps([{name: it[name] for name in call.space.values} for it in stored]),
        )
        for entry in itertools.compress(stored, allowed):
            entries.put(entry)
    skipped = entries.fastest()[RACED_AGAIN:]
    if skipped:
        call.constraints.append(f"not ({call.space.is_among(list(call.space.values), skipped)})")
    return skipped


def finish(found: Json, entries: Entries) -> None:
    """Gives the finalists the times of their race, and each config an even share of the sweep's own."""
    raced = {entries.space.index_of(it["config"]): it["samples_ns"] for it in found["finalists"]}
    spent, count = found["result"]["spent_ns"], len(found["trials"])
    shares = {
        key: sum(spent[it] for it in parts) / 1e6 / max(count, 1) for key, parts in SHARES.items()
    }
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
    totals = {
        f"total_{key}": sum(found["result"]["spent_ns"][it] for it in parts) / 1e6
        for key, parts in SHARES.items()
    }
    env |= totals | {"overhead_time": milliseconds - sum(totals.values())}
    if found["winner"]:
        env["best_config"] = entries.all[entries.space.index_of(found["winner"]["config"])]
    elif all(it["outcome"] == "build_failed" for it in found["trials"]):
        raise _native.Error(found["result"]["error"])
    else:
        warnings.warn(f"there is no winner: {found['result']['error']}", stacklevel=3)
    return env


def run_kernel(
    kernel_name: str,
    kernel_source: Path | Callable[[dict[str, Any]], str],
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: None = None,
    cmem_args: None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: None = None,
) -> list[Any]:
    """Runs one config once, in another process, and gives a copy of each argument as that has left it."""
    options.refuse(
        lang,
        smem_args=smem_args,
        cmem_args=cmem_args,
        texmem_args=texmem_args,
        compiler=compiler,
        log=log,
    )
    space = Space({name: [value] for name, value in params.items()})
    call = Call(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        space,
        [grid_div_x, grid_div_y, grid_div_z],
        block_size_names,
        compiler_options,
        defines,
    )
    selector, described = options.device_of(platform, device)
    if not quiet:
        print(f"Using: {described['name']}")
    subject, names = call.subject(), [name_of(place) for place in call.arrays()]
    contents = interruptible(
        lambda cancel: _native.run_once(subject, Settings(device=selector), cancel, names)
    )
    outputs = {place: call.array(place, raw) for place, raw in zip(call.arrays(), contents)}
    return [outputs.get(place, it) for place, it in enumerate(arguments)]
