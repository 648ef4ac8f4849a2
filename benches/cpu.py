"""Tunes the built-in kernels on the CPU, and times native code doing the same work.

The peer of matmul is NumPy's OpenBLAS, and that of the others is native/streaming.rs. A shared
machine's speed wanders, so the winner and its peer take turns, and the ratio is the median over
those turns. cltune is timed by device events, and the peers by the wall clock.

Needs rustc, numpy, threadpoolctl, and a binary built with `--features internals`.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import harness

NATIVE = Path(__file__).parent / "native"
RUNS = 30
STREAMING = ["copy", "axpy", "multiply", "sum"]
# These would keep OpenBLAS from choosing its best kernel for the CPU.
OPENBLAS_OVERRIDES = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


def time_peer(kernel: str, size: dict[str, int], real: str, streaming: Path) -> tuple[float, str]:
    """The median in nanoseconds, and the peer's name."""
    command: list[object] = [streaming, kernel, size["n"], RUNS]
    if kernel == "matmul":
        command = [sys.executable, NATIVE / "openblas.py", *(size[x] for x in "mnk"), real, RUNS]
    environment = {name: os.environ[name] for name in os.environ.keys() - OPENBLAS_OVERRIDES}
    output = subprocess.check_output(list(map(str, command)), env=environment, text=True)
    time, _, name = output.strip().partition(" ")
    return float(time), name or "Rust"


def compare(case: str, args: Namespace, store: Path, streaming: Path) -> None:
    kernel, size, real = case.split(":")
    spec = str(args.kernels / f"{kernel}.toml") if args.kernels else kernel
    problem = [spec, "--device", "cpu", "--size", size, "--type", f"REAL={real}"]
    sweep = ["sweep", *problem, "--budget", args.budget]
    (tuned,) = harness.cltune(args.cltune, store, *sweep)["results"]

    remeasure = ["remeasure", *problem, "--rounds", str(RUNS), json.dumps(tuned["config"])]
    ours, theirs = [], []
    for _ in range(args.turns):
        ours += harness.cltune(args.cltune, store, *remeasure)["time_ns"]
        time, peer = time_peer(kernel, tuned["size"], real, streaming)
        theirs.append(time)
    ratios = [their / our for our, their in zip(ours, theirs)]

    key, unit = ("gflop_per_s", "GFLOP/s") if kernel == "matmul" else ("gb_per_s", "GB/s")
    work = tuned[key] * tuned["time_ns"]
    harness.row(
        case,
        f"{work / statistics.median(ours):.1f} {unit}",
        f"{work / statistics.median(theirs):.1f} ({peer})",
        f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        tuned["verdict"],
        f"{tuned['tried']}/{tuned['valid_configs']} in {tuned['elapsed_ns'] / 1e9:.0f} s",
        harness.describe(tuned["config"]),
    )


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--budget", default="60s")
    options.add_argument("--db", type=Path, help="keep the results here [default: an empty store]")
    options.add_argument("--kernels", type=Path, help="a folder of specs [default: the built-ins]")
    options.add_argument("--turns", type=int, default=5, help="how often each side is timed")
    default = [f"{kernel}:n=2^25:f32" for kernel in STREAMING]
    # The naive baseline would take minutes at the larger ones.
    default += [harness.matmul(it) for it in harness.SHAPES if math.prod(it) <= 2**30]
    options.add_argument("cases", nargs="*", default=default, metavar="KERNEL:SIZE:TYPE")
    args = options.parse_args()
    for case in args.cases:
        kernel, *_, real = case.split(":")
        if kernel != "matmul" and (kernel not in STREAMING or real != "f32"):
            options.error(f"{case} has no peer: try matmul, or in f32 {', '.join(STREAMING)}")

    with tempfile.TemporaryDirectory() as folder:
        streaming = Path(folder, "streaming")
        rustc = ["rustc", "--edition", "2024", "-O", "-C", "target-cpu=native"]
        subprocess.run([*rustc, str(NATIVE / "streaming.rs"), "-o", str(streaming)], check=True)
        harness.header(["case", "cltune", "peer", "ratio", "verdict", "tried", "config"])
        for case in args.cases:
            compare(case, args, args.db or Path(folder, "store.db"), streaming)


if __name__ == "__main__":
    main()
