"""Gives cltune and Kernel Tuner one kernel and one exhaustive space, and times the whole commands.

Both verify every config, and start with empty compile caches. Their winners are then timed together.
Needs kernel-tuner and pyopencl, and a binary built with `--features internals`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import harness

FOLDER = Path(__file__).parent / "tiled"


def kernel_tuner(kind: str, n: int, parameters: dict[str, list[int]]) -> dict[str, Any]:
    """Runs in a process of its own, with Kernel Tuner's defaults."""
    import numpy as np
    import pyopencl as cl
    from kernel_tuner import tune_kernel

    wanted = cl.device_type.GPU if kind == "gpu" else cl.device_type.CPU
    platforms = enumerate(cl.get_platforms())
    platform = next(index for index, one in platforms if one.get_devices()[0].type & wanted)
    a, b = np.random.default_rng(0).random((2, n, n), dtype=np.float32)
    results, _ = tune_kernel(
        "tiled",
        (FOLDER / "tiled.cl").read_text(),
        (n, n),
        [np.zeros_like(a), a, b, np.int32(n)],
        parameters,
        grid_div_x=["block_size_x", "item_x"],
        grid_div_y=["block_size_y", "item_y"],
        restrictions=["block_size_x * block_size_y <= 512"],
        answer=[a @ b, None, None, None],
        atol=1e-4 * n / 4,
        lang="OpenCL",
        platform=platform,
        quiet=True,
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    best = min(timed, key=lambda result: result["time"])
    return {"config": {name: int(best[name]) for name in parameters}, "tried": len(results)}


def timed_cold(command: list[str]) -> tuple[float, str]:
    """The command's wall time and output, with every compile cache in a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        caches = ["CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME"]
        environment = os.environ | {name: f"{folder}/{name}" for name in caches}
        start = time.perf_counter()
        ran = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE)
        return time.perf_counter() - start, ran.stdout.decode()


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--device", choices=["gpu", "cpu"], required=True)
    options.add_argument("--n", type=int, help="[default: 4096 on a GPU, 256 on a CPU]")
    options.add_argument("--as-kernel-tuner", type=json.loads, help="(internal)")
    args = options.parse_args()
    n = args.n or {"gpu": 4096, "cpu": 256}[args.device]
    if args.as_kernel_tuner:
        print(json.dumps(kernel_tuner(args.device, n, args.as_kernel_tuner)))
        return

    problem = [str(FOLDER / "tiled.toml"), "--device", args.device, "--size", f"n={n}"]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        parameters = json.dumps(harness.cltune(args.cltune, store, "check", *problem)["parameters"])
        sweep = ["--db", str(store), "--json", "sweep", *problem, "--strategy", "exhaustive"]
        our_time, output = timed_cold([args.cltune, *sweep])
        (ours,) = json.loads(output)["results"]
        their_time, output = timed_cold(
            [sys.executable, *sys.argv, "--as-kernel-tuner", parameters]
        )
        theirs = json.loads(output.splitlines()[-1])
        winners = [json.dumps(result["config"]) for result in [ours, theirs]]
        again = harness.cltune(args.cltune, store, "remeasure", *problem, *winners)["time_ns"]

    print(f"n={n} on {ours['device']['name']}, {os.cpu_count()} cores\n")
    harness.header(["tuner", "configs", "wall time", "winner", "its time, measured together"])
    rows = zip(["cltune", "Kernel Tuner"], [ours, theirs], [our_time, their_time], again)
    for name, result, seconds, ns in rows:
        config = harness.describe(result["config"])
        harness.row(name, result["tried"], f"{seconds:.1f} s", config, f"{ns / 1e6:.3f} ms")
    spent = ", ".join(f"{part} {ns / 1e9:.1f} s" for part, ns in ours["spent_ns"].items())
    print(f"\ncltune is {their_time / our_time:.2f}x as fast. It spent: {spent}.")


if __name__ == "__main__":
    main()
