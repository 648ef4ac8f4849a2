"""Sweeps plain kernels from their bare source, and reports what rewriting gains.

On an NVIDIA GPU, PyTorch does the same work where it can, timed as in pytorch.py. On a CPU, NumPy's
OpenBLAS does the products.
"""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness

FOLDER = Path(__file__).parent / "plain"
# For each kernel, its sizes on a GPU and on a CPU.
SIZES = {
    "plain.cl": {
        "update": ("n=2^27", "n=2^24"),
        "scale": ("n=2^27", "n=2^24"),
        "lighten": ("n=2^28", "n=2^25"),
        "heat": ("w=8192,h=8192", "w=2048,h=2048"),
        "convolve": ("w=4096,h=4096,d=9", "w=1024,h=512,d=9"),
        "transpose": ("w=8192,h=8192", "w=2048,h=2048"),
        "potential": ("n=2^17", "n=2^12"),
        "matvec": ("w=8192,h=16384", "w=2048,h=2048"),
        "product": ("n=2048", "n=512"),
        "product_by_rows": ("n=2048", "n=512"),
        "product_in_place": ("n=2048", "n=512"),
        "tree_sum": ("n=2^27", "n=2^24"),
        "count_above": ("n=2^27", "n=2^24"),
    },
    "others.cl": {
        "blur": ("w=8192,h=4096", "w=1024,h=1024"),
        "gravity": ("n=2^16", "n=2^12"),
        "mandelbrot": ("w=4096,h=4096", "w=512,h=512"),
        "nearest": ("n=2^20,k=64,d=16", "n=2^16,k=32,d=16"),
        "softmax": ("w=4096,h=8192", "w=2048,h=1024"),
        "fir": ("n=2^24,m=64", "n=2^19,m=64"),
        "distances": ("n=4096,d=64", "n=1024,d=64"),
        "column_moments": ("w=4096,h=16384", "w=2048,h=2048"),
        "dot_product": ("n=2^26", "n=2^22"),
        "min_plus": ("n=2048", "n=512"),
        "layer": ("w=256,h=256,c=32,depth=64", "w=64,h=64,c=32,depth=32"),
        "match": ("w=4096,h=2048,d=16", "w=512,h=512,d=16"),
    },
}
# A draft guesses the local size that a reduction needs. This is the one to compare with.
TREE_GROUP = 128


def subject(binary: str, file: str, kernel: str, folder: Path) -> list[str]:
    """The arguments that name a kernel in a sweep."""
    if kernel != "tree_sum":
        return [str(FOLDER / file), "--kernel", kernel]
    spec = folder / "tree_sum.toml"
    init = [binary, "init", str(FOLDER / file), "--kernel", kernel, "--output", str(spec)]
    subprocess.run(init, check=True, capture_output=True)
    spec.write_text(spec.read_text().replace("LOCAL = 256", f"LOCAL = {TREE_GROUP}"))
    return [str(spec)]


def pytorch_ns(kernel: str, size: dict[str, int]) -> float | None:
    import pytorch
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    run: Callable[[], object]
    if kernel.startswith("product"):
        run = pytorch.operation("matmul", dict.fromkeys("mnk", size["n"]), "f32")
    elif kernel in ("update", "tree_sum"):
        run = pytorch.operation("axpy" if kernel == "update" else "sum", size, "f32")
    elif kernel == "scale":
        x, y = (torch.rand(size["n"], device="cuda") for _ in range(2))
        run = lambda: torch.mul(x, 0.5, out=y)
    elif kernel == "matvec":
        a = torch.rand(size["h"], size["w"], device="cuda")
        x, y = (torch.rand(size[side], device="cuda") for side in "wh")
        run = lambda: torch.mv(a, x, out=y)
    else:
        return None
    time = pytorch.median_ns(run)
    torch.cuda.empty_cache()
    return time


def openblas_ns(kernel: str, size: dict[str, int]) -> float | None:
    import cpu

    if not kernel.startswith("product"):
        return None
    return cpu.time_peer("matmul", dict.fromkeys("mnk", size["n"]), "f32", Path())[0]


def report(kernel: str, size: str, own: dict[str, Any], peer_ns: float | None) -> float:
    """Prints a kernel's row, and gives its speed-up."""
    best, rewriting = own.get("rewritten") or own, own["rewriting"]
    harness.row(
        f"`{kernel}`",
        size,
        f"{own['speedup']:.2f}x",
        f"{best['speedup']:.2f}x",
        f"{best['time_ns'] / 1e3:,.0f} µs",
        f"{peer_ns / best['time_ns']:.2f}x" if peer_ns else "",
        rewriting["refused"] or f"{rewriting['tried']} in {rewriting['elapsed_ns'] / 1e9:.0f} s",
        json.dumps(rewriting["failures"]) if rewriting.get("failures") else "",
        "; ".join(best.get("rewrites", [])),
    )
    return float(best["speedup"])


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--device", default="gpu", help="as for a sweep")
    options.add_argument("--cpu", action="store_true", help="take the sizes and peers of a CPU")
    options.add_argument("--budget", help="for each kernel [default: 30s, or 60s with --cpu]")
    options.add_argument("--db", type=Path, help="keep the results here [default: an empty store]")
    options.add_argument("--no-peers", action="store_true", help="time no library")
    options.add_argument("kernels", nargs="*", help="[default: all]")
    args = options.parse_args()
    budget = args.budget or ("60s" if args.cpu else "30s")
    peer = openblas_ns if args.cpu else pytorch_ns
    names = ["kernel", "size", "local size", "rewritten", "time", "of the library's speed"]
    harness.header([*names, "rewrites tried", "failed", "rewrites"])
    with tempfile.TemporaryDirectory() as folder:
        store = args.db or Path(folder, "store.db")
        for file, kernels in SIZES.items():
            speedups = []
            for kernel in (name for name in kernels if name in (args.kernels or kernels)):
                size = kernels[kernel][args.cpu]
                sweep = ["sweep", *subject(args.cltune, file, kernel, Path(folder))]
                sweep += ["--device", args.device, "--size", size, "--budget", budget]
                (own,) = harness.cltune(args.cltune, store, *sweep)["results"]
                peer_ns = None if args.no_peers else peer(kernel, own["size"])
                speedups.append(report(kernel, size, own, peer_ns))
            if speedups:
                mean = statistics.geometric_mean(speedups)
                harness.row(f"geometric mean of {len(speedups)}", "", "", f"{mean:.2f}x")


if __name__ == "__main__":
    main()
