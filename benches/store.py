"""Times `best` on a large store, and `import` of its trials from eight shards.

The shards start as real sweeps of `matmul`, and are padded with made-up trials of the same shape.
"""

import json
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import harness

SHARDS = 8
PROBLEM = ["matmul", "--size", "m=64,n=64,k=64"]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def pad(store: Path, shard: int, count: int) -> None:
    """The shards' configs interleave, so each merge writes all over the table."""
    rng = random.Random(shard)
    with sqlite3.connect(store) as connection:
        config = json.loads(connection.execute("SELECT config FROM trials").fetchone()[0])
        rows = (
            (
                json.dumps(config | {"TILE_K": 2000 + SHARDS * row + shard}, separators=(",", ":")),
                json.dumps([nanoseconds := rng.randrange(10**6, 10**7)] * 3),
                nanoseconds,
            )
            for row in range(count)
        )
        connection.executemany(
            "INSERT INTO trials (sweep, config, measured_at, outcome, samples_ns, estimate_ns, origin)"
            f" VALUES (1, ?, '2026-01-01T00:00:00.000000Z', 'ok', ?, ?, 'node {shard}')",
            rows,
        )
    connection.close()


def measure(cltune: str, device: str, trials: int, folder: Path) -> None:
    sweep = [cltune, "sweep", *PROBLEM, "--device", device, "--evals", "1"]
    shards = [folder / f"{shard}.db" for shard in range(SHARDS)]
    for shard, store in enumerate(shards):
        seconds([*sweep, "--shard", f"{shard}/{SHARDS}", "--db", str(store)])
        pad(store, shard, trials // SHARDS)
    main = ["--db", str(folder / "main.db")]
    seconds([*sweep, *main])
    merge = [cltune, "import", *map(str, shards), *main]
    first, again = seconds(merge), seconds(merge)
    best = [cltune, "best", *PROBLEM, *main]
    no_driver = ["env", f"OCL_ICD_VENDORS={folder}", *best]
    answers = [statistics.median(seconds(one) for _ in range(41)) for one in (best, no_driver)]
    size = (folder / "main.db").stat().st_size
    times = [f"{first:.2f} s", f"{again:.2f} s", *(f"{one * 1e3:.1f} ms" for one in answers)]
    harness.row(f"{trials:,}", f"{size / 1e6:.0f} MB", *times)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--device", default="0")
    arguments = parser.parse_args()
    harness.header(["trials", "store", "import", "import again", "best", "best, with no driver"])
    for trials in (0, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            measure(arguments.cltune, arguments.device, trials, Path(folder))


if __name__ == "__main__":
    main()
