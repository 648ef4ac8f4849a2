"""Sweeps one problem several times from an empty store, and times the winners together.

Needs a binary built with `--features internals`.
"""

import json
import tempfile
from pathlib import Path

import harness


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--kernel", default="sum")
    options.add_argument("--device", required=True)
    options.add_argument("--size", required=True)
    options.add_argument("--budget", default="30s")
    options.add_argument("--sweeps", type=int, default=10)
    args = options.parse_args()
    problem = [args.kernel, "--device", args.device, "--size", args.size]
    with tempfile.TemporaryDirectory() as folder:
        results = []
        for seed in range(args.sweeps):
            sweep = ["sweep", *problem, "--budget", args.budget, "--seed", str(seed)]
            results += harness.cltune(args.cltune, Path(folder, f"{seed}.db"), *sweep)["results"]
        configs = [json.dumps(result["config"]) for result in results]
        times = harness.cltune(args.cltune, Path(folder, "0.db"), "remeasure", *problem, *configs)

    again = times["time_ns"]
    print(f"{args.kernel} {args.size} on {results[0]['device']['name']}\n")
    harness.header(["winner", "verdict", "tried", "its own race, µs", "together, µs"])
    for result, time in zip(results, again):
        tried = f"{result['tried']}/{result['valid_configs']}"
        own = f"{result['time_ns'] / 1e3:.1f}"
        harness.row(harness.describe(result["config"]), result["verdict"], tried, own, time / 1e3)
    print(f"\nThe slowest winner is {max(again) / min(again) - 1:.2%} behind the fastest.")


if __name__ == "__main__":
    main()
