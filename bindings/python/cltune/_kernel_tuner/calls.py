"""`tune_kernel` and `run_kernel`. They take their arguments in Kernel Tuner's order."""

import math
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .. import _native
from .._request import Path, Settings, Values
from .._running import Json, interruptible, run_sweep
from . import options
from .answers import add_answers
from .cache import Cache
from .entries import Entries, environment, finish, has_time
from .space import Space
from .spec import Call, name_of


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
    *,
    timeout: float | None = None,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Tunes a kernel as Kernel Tuner does, and gives a result for each config and the environment.

    A config that is wrong, crashes or does not build has a string as its `time`. `env["best_config"]` has won
    a race, and `env["cltune"]` has its verdict and the other fields of `cltune sweep --json`. `timeout`
    is the limit for one launch, in seconds, and is 10 by default.
    """
    start = time.perf_counter()
    options.refuse(
        lang,
        smem_args=smem_args,
        cmem_args=cmem_args,
        texmem_args=texmem_args,
        compiler=compiler,
        log=log,
        simulation_mode=simulation_mode,
        parallel=parallel,
        observers=observers,
        objectives=objectives,
        iterations=iterations != 7,
    )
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

    settings.timeout = timeout

    entries = Entries(space, metrics)
    file = Cache(cache, call, described["name"]) if cache else None
    if file:
        file.resume(call, entries, settings)
    # The engine does not count the baseline.
    settings.evals = settings.evals and settings.evals - 1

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

    if file and file.has_wrong_entries:
        warnings.warn(
            f"some configs in {file.path} are wrong, and only its fastest were checked",
            stacklevel=2,
        )
    env = environment(found, described, entries, 1e3 * (time.perf_counter() - start))
    env["compiler_options"] = compiler_options
    if not quiet and "best_config" in env:
        print(
            f"\nbest performing configuration:\n{entries.line(env['best_config'])}\n\n{found['summary']}"
        )
    return [entries.all[index] for index in sorted(entries.all)], env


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
