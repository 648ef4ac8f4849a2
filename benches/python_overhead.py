"""Sweeps one space from the command and from `cltune.sweep`, in turn, and times the whole processes.

Each starts with an empty store and empty compile caches. Needs `pip install .`.
"""

import statistics
import sys
import tempfile

import harness
from against_kernel_tuner import FOLDER, timed_cold

SCRIPT = """
import sys, cltune
spec, device, n, store = sys.argv[1:]
cltune.sweep(spec, size={"n": int(n)}, device=device, strategy="exhaustive", store=store, progress=True)
"""


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--device", choices=["gpu", "cpu"], required=True)
    options.add_argument("--n", help="[default: 4096 on a GPU, 256 on a CPU]")
    options.add_argument("--rounds", type=int, default=3)
    args = options.parse_args()
    spec, n = str(FOLDER / "tiled.toml"), args.n or {"gpu": "4096", "cpu": "256"}[args.device]
    sweep = ["sweep", spec, "--device", args.device, "--size", f"n={n}", "--strategy", "exhaustive"]
    ways = [[args.cltune, *sweep, "--db"], [sys.executable, "-c", SCRIPT, spec, args.device, n]]

    harness.header(["the command", "Python", "ratio"])
    ratios = []
    for _ in range(args.rounds):
        with tempfile.TemporaryDirectory() as folder:
            own, python = (
                timed_cold([*way, f"{folder}/{at}.db"])[0] for at, way in enumerate(ways)
            )
        ratios.append(python / own)
        harness.row(f"{own:.1f} s", f"{python:.1f} s", f"{ratios[-1]:.3f}")
    print(f"\nThe median ratio is {statistics.median(ratios):.3f}.")


if __name__ == "__main__":
    main()
