"""Holds a sweep of a range against sweeps of every power of two, and of random sizes in it.

The range and the powers each start with an empty store and an empty compile cache, and each is one
command. Every random size then gets a sweep and a store of its own. Its winner and the config that
the range serves there are timed together, in shuffled rounds. The same is done at the powers.

Needs a binary built with `--features internals`, and a spec that is not rewritten.
"""

import itertools
import json
import os
import random
import statistics
import tempfile
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import harness


def size_option(args: Namespace, values: Sequence[object]) -> str:
    """There is one value for each axis."""
    varied = ",".join(f"{axis}={it}" for axis, it in zip(args.axes, values))
    return f"--size={varied}{args.fixed}"


def sweep(args: Namespace, store: Path, sizes: Sequence[Sequence[object]]) -> tuple[Any, float]:
    """The JSON of one command, and its seconds."""
    options = [size_option(args, size) for size in sizes] + [f"--budget={args.budget}"]
    started = time.monotonic()
    found = harness.cltune(args.cltune, store, "sweep", *subject(args), *options)
    return found, time.monotonic() - started


def subject(args: Namespace) -> list[str]:
    return [args.kernel, "--device", args.device]


def empty_caches(folder: Path) -> None:
    os.environ["POCL_CACHE_DIR"] = os.environ["CUDA_CACHE_PATH"] = str(folder)


def ratio_at(args: Namespace, folder: Path, own: Any) -> float:
    """The served config's time over that of a sweep's winner, at that sweep's size."""
    size = [own["size"][axis] for axis in args.axes]
    problem = [*subject(args), size_option(args, size)]
    ranged = folder / "range.db"
    (served,) = harness.cltune(args.cltune, ranged, "best", "--strict", *problem)["results"]
    assert not served["shipped"]
    if served["config"] == own["config"]:
        return 1.0
    configs = [json.dumps(result["config"]) for result in (served, own)]
    timed = harness.cltune(args.cltune, ranged, "remeasure", *problem, "--rounds=150", *configs)
    return float(statistics.median(a / b for a, b in zip(*timed["samples_ns"])))


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("kernel", nargs="?", default="sum")
    options.add_argument("--device", default="cpu")
    options.add_argument("--axes", nargs="+", default=["n"], help="each gets the whole range")
    options.add_argument("--low", type=int, default=1000)
    options.add_argument("--high", type=int, default=16_000_000)
    options.add_argument("--fixed", default="", help="the other sizes, such as ,n=512,k=512")
    options.add_argument("--budget", default="30s")
    options.add_argument("--sizes", type=int, default=20, help="how many random ones")
    options.add_argument("--seed", type=int, default=0)
    args = options.parse_args()
    draw = random.Random(args.seed).random
    sizes = sorted(
        [round(args.low * (args.high / args.low) ** draw()) for _ in args.axes]
        for _ in range(args.sizes)
    )
    along = [1 << power for power in range(63) if args.low <= 1 << power <= args.high]
    powers = list(itertools.product(along, repeat=len(args.axes)))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty_caches(folder / "first")
        ranged, took = sweep(
            args, folder / "range.db", [[f"{args.low}..{args.high}"] * len(args.axes)]
        )
        empty_caches(folder / "second")
        at_powers, every = sweep(args, folder / "powers.db", powers)
        print(f"{len(ranged['results'])} sizes in {took:.0f} s, and {len(powers)} powers of two")
        print(f"in {every:.0f} s: {took / every:.2f} of the time\n")
        harness.header([*args.axes, "served over swept"])
        ratios = []
        for size in sizes:
            (own,) = sweep(args, folder / f"{size}.db", [size])[0]["results"]
            ratios.append(ratio_at(args, folder, own))
            harness.row(*size, f"{ratios[-1]:.3f}x")
        round_ratios = [ratio_at(args, folder, own) for own in at_powers["results"]]
    print()
    for where, found in [("random sizes", ratios), ("powers of two", round_ratios)]:
        print(
            f"{where}: mean {statistics.mean(found):.3f}x, {min(found):.3f}x to {max(found):.3f}x"
        )


if __name__ == "__main__":
    main()
