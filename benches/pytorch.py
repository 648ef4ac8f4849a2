"""Tunes the built-in kernels on an NVIDIA GPU, and times PyTorch doing the same work.

Both sides are timed by device events around one operation, on random data that is already on the
device, and both report a median. PyTorch's launches are queued back to back, which hides their
overhead; cltune's each start on an idle device.
"""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
import torch

TYPES = {"f32": torch.float32, "f64": torch.float64}
RUNS = 100
CASES = [
    *(f"{kernel}:n=2^28:f32" for kernel in ["copy", "axpy", "multiply", "sum"]),
    "sum:n=2^28:f64",
    *(harness.matmul(shape) for shape in harness.SHAPES),
    *(harness.matmul([side] * 3, "f64") for side in [1024, 4096]),
]


def matrices(size: dict[str, int], real: str) -> list[torch.Tensor]:
    shapes = [(size[rows], size[columns]) for rows, columns in zip("mkm", "knn")]
    return [torch.rand(shape, dtype=TYPES[real], device="cuda") for shape in shapes]


def operation(kernel: str, size: dict[str, int], real: str) -> Callable[[], object]:
    if kernel == "matmul":
        a, b, c = matrices(size, real)
        return lambda: torch.matmul(a, b, out=c)
    a, b, c = (torch.rand(size["n"], dtype=TYPES[real], device="cuda") for _ in range(3))
    operations: dict[str, Callable[[], object]] = {
        "copy": lambda: c.copy_(a),
        "axpy": lambda: c.sub_(a, alpha=0.3),
        "multiply": lambda: torch.mul(a, b, out=c),
        "sum": lambda: a.sum(),
    }
    return operations[kernel]


def median_ns(run: Callable[[], object]) -> float:
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(RUNS)]
    for _ in range(10):
        run()
    for start, end in events:
        start.record()
        run()
        end.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) for start, end in events)) * 1e6


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--budget", default="60s")
    options.add_argument("--db", type=Path, help="keep the results here [default: an empty store]")
    options.add_argument("--kernels", metavar="DIR", help="take the specs from this folder")
    options.add_argument("--clblast", metavar="LIBRARY", help="also time this libclblast.so.1")
    options.add_argument("cases", nargs="*", default=CASES, metavar="KERNEL:SIZE:TYPE")
    args = options.parse_args()
    torch.backends.cuda.matmul.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    harness.header(["case", "cltune", "PyTorch", "ratio", "speed-up", "verdict", "tried", "config"])
    with tempfile.TemporaryDirectory() as folder:
        for case in args.cases:
            kernel, size, real = case.split(":")
            spec = f"{args.kernels}/{kernel}.toml" if args.kernels else kernel
            sweep = ["sweep", spec, "--device", "gpu", "--size", size, "--type", f"REAL={real}"]
            store = args.db or Path(folder, "store.db")
            (tuned,) = harness.cltune(args.cltune, store, *sweep, "--budget", args.budget)[
                "results"
            ]
            ratio = median_ns(operation(kernel, tuned["size"], real)) / tuned["time_ns"]
            torch.cuda.empty_cache()
            field, unit = ("gflop_per_s", "GFLOP/s") if kernel == "matmul" else ("gb_per_s", "GB/s")
            rate = tuned[field]
            ratios = f"{ratio:.3f}x"
            if args.clblast and kernel == "matmul" and real == "f32":
                import clblast  # Only this needs pyopencl.

                theirs = clblast.sgemm_ns(args.clblast, tuned["size"])
                ratios += f" ({theirs / tuned['time_ns']:.2f}x CLBlast)"
            harness.row(
                case,
                f"{rate:,.0f} {unit}",
                f"{rate / ratio:,.0f} {unit}",
                ratios,
                f"{tuned['speedup']:.2f}x",
                tuned["verdict"],
                f"{tuned['tried']}/{tuned['valid_configs']} in {tuned['elapsed_ns'] / 1e9:.0f} s",
                harness.describe(tuned["config"]),
            )


if __name__ == "__main__":
    main()
