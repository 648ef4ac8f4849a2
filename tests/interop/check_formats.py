"""Passes files both ways between cltune and the real Kernel Tuner. `scripts/check-formats` runs it."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jsonschema
import kernel_tuner
import numpy as np
from kernel_tuner.file_utils import output_file_schema, store_output_file

CLTUNE = Path(sys.argv[1]).resolve()
HERE = Path(__file__).resolve().parent
SPEC = str(HERE / "halve.toml")

# The spec's space, stated again as a user of Kernel Tuner would.
N = 65536
LISTS: dict[str, list[Any]] = {
    "block_size_x": [16, 64, 65536],
    "INDEX": ["int", "size_t"],
    "SCALE": [2.0, 1e-7],
    "DIVIDE": [True, False],
}
RESTRICTIONS = ["SCALE == 2.0 or DIVIDE == False"]
VALID_CONFIGS = 18

Result = dict[str, Any]
# Each config's time in milliseconds, or None if it failed.
Times = dict[tuple[Any, ...], float | None]


def cltune(*arguments: str) -> Any:
    ran = subprocess.run(
        [CLTUNE, "--json", *arguments], capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def sweep_and_export(*options: str) -> Times:
    cltune("sweep", SPEC, "--tolerance", "90%", *options)
    cltune("export", SPEC, "--format", "t4", "-o", "our_t4.json")
    cltune("export", SPEC, "--format", "kernel-tuner", "-o", "our_cache.json")
    trials = cltune("trials", SPEC)["trials"]
    return {key(trial["config"]): trial["time_ns"] and trial["time_ns"] / 1e6 for trial in trials}


def tune(cache: str, **options: Any) -> tuple[list[Result], Result]:
    """Kernel Tuner's results, and its best."""
    x = np.ones(N, dtype=np.float32)
    results, environment = kernel_tuner.tune_kernel(
        "halve",
        (HERE / "halve.cl").read_text(),
        N,
        [np.zeros_like(x), x],
        LISTS,
        restrictions=RESTRICTIONS,
        compiler_options=["-DTrue=1", "-DFalse=0"],
        lang="OpenCL",
        cache=cache,
        quiet=True,
        **options,
    )
    return results, environment["best_config"]


def key(config: Result) -> tuple[Any, ...]:
    return tuple(config[name] for name in LISTS)


def times_of(results: list[Result]) -> Times:
    return {key(result): None if "__error__" in result else result["time"] for result in results}


def listed(times: Times) -> Times:
    """Without the baseline."""
    return {config: time for config, time in times.items() if config[0] in LISTS["block_size_x"]}


def fastest(times: Times) -> float:
    return min(time for time in times.values() if time)


def a_partly_tried_space_is_simulated_only_where_it_was_measured(ours: Times) -> None:
    try:
        tune("our_cache.json", simulation_mode=True)
    except ValueError as error:
        assert "must be present in the cache" in str(error), error
    else:
        raise AssertionError("the cache has entries for configs that were never tried")
    results, _ = kernel_tuner.tune_cache("our_cache.json", quiet=True)
    assert times_of(results) == {config: time for config, time in listed(ours).items() if time}


def kernel_tuner_resumes_our_cache(ours: Times) -> None:
    shutil.copy("our_cache.json", "resumed.json")
    theirs = times_of(tune("resumed.json")[0])
    kept = ours.keys() & theirs.keys()
    assert (
        kept and len(theirs) > len(kept) and all(theirs[config] == ours[config] for config in kept)
    )
    assert cltune("replay", "resumed.json")["valid_configs"] == len(ours | theirs)


def our_t4_meets_the_schema(ours: Times) -> None:
    t4 = json.loads(Path("our_t4.json").read_text())
    jsonschema.validate(t4, output_file_schema("results")[1])
    results = t4["results"]
    assert {result["invalidity"] for result in results} == {"correct", "compile", "constraints"}
    for result in results:
        time = ours[key(result["configuration"])]
        assert [one["value"] for one in result["measurements"]] == ([time] if time else [])
    assert len(results) == len(ours)


def simulation_finds_our_fastest_config_with_our_times(ours: Times) -> None:
    results, best = tune("our_cache.json", simulation_mode=True)
    assert len(results) == VALID_CONFIGS and times_of(results) == listed(ours), (results, ours)
    assert ours[key(best)] == best["time"] == fastest(listed(ours))
    errors = {type(result["__error__"]).__name__ for result in results if "__error__" in result}
    assert errors == {"CompilationFailedConfig", "InvalidConfig"}, errors


def replay_reads_what_kernel_tuner_writes(ours: Times) -> None:
    results, _ = tune("their_cache.json")
    store_output_file("their_t4.json", results, LISTS)
    theirs = times_of(results)
    winner = min(theirs, key=lambda config: theirs[config] or math.inf)
    expected = fastest(ours) / (ours[winner] or math.inf)
    for file in ["their_cache.json", "their_t4.json"]:
        # The prior's winner is the one config that is tried.
        replay = cltune("replay", "our_t4.json", "--prior", file, "--evals", "1")
        assert math.isclose(replay["fraction_of_optimum"], expected), (file, replay, expected)
        replay = cltune("replay", file)
        assert (replay["valid_configs"], replay["fraction_of_optimum"]) == (len(theirs), 1.0)
    # This leaves the file open for more entries, as an interrupted run does.
    kernel_tuner.util.read_cache("their_cache.json", open_cache=True)
    assert Path("their_cache.json").read_text().endswith(",")
    assert cltune("replay", "their_cache.json")["valid_configs"] == len(theirs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.mkdir("vendors")
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", "vendors")
        os.environ.pop("OCL_ICD_FILENAMES", None)
        os.environ.update(
            CLTUNE_DB=f"{folder}/store.db",
            OCL_ICD_VENDORS=f"{folder}/vendors",
            TMPDIR=folder,
            XDG_CACHE_HOME=f"{folder}/cache",
        )
        part = sweep_and_export("--strategy", "exhaustive", "--evals", "5")
        a_partly_tried_space_is_simulated_only_where_it_was_measured(part)
        kernel_tuner_resumes_our_cache(part)
        whole = sweep_and_export("--strategy", "exhaustive")
        our_t4_meets_the_schema(whole)
        simulation_finds_our_fastest_config_with_our_times(whole)
        replay_reads_what_kernel_tuner_writes(whole)
    print("Kernel Tuner reads cltune's files, and cltune reads Kernel Tuner's.")


if __name__ == "__main__":
    main()
