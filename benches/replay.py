"""Scores the search on a folder of recordings named KERNEL-DEVICE.json.gz.

Each figure is the mean, over the recordings and 10 seeds, of the fraction of the optimum reached.
"""

import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import harness

EVALS = [25, 50, 100, 200]


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("folder", type=Path)
    options.add_argument("--jobs", type=int, default=1)
    args = options.parse_args()
    recordings = sorted(args.folder.glob("*-*.json.gz"))

    def replay(recording: Path, evals: int, mode: str) -> Any:
        kernel = recording.name.split("-")[0]
        others = [other for other in recordings if other.name.split("-")[0] == kernel]
        priors = [f"--prior={other}" for other in others if other != recording]
        extra = {"random": ["--strategy=random"], "cold": [], "with priors": priors}[mode]
        command = ["replay", str(recording), f"--evals={evals}", "--seeds=10", *extra]
        return harness.cltune(args.cltune, Path("unused.db"), *command)

    harness.header(["evaluations", *map(str, EVALS), "slowest proposals"])
    with ThreadPoolExecutor(args.jobs) as pool:
        for mode in ["random", "cold", "with priors"]:
            jobs = [[pool.submit(replay, path, n, mode) for path in recordings] for n in EVALS]
            columns = [[job.result() for job in column] for column in jobs]
            means = [statistics.mean(one["fraction_of_optimum"] for one in c) for c in columns]
            slowest = max(one["proposal_ns"] for column in columns for one in column)
            harness.row(mode, *(f"{mean:.3f}" for mean in means), f"{slowest / 1e6:.1f} ms")


if __name__ == "__main__":
    main()
