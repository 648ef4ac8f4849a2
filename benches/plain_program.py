"""Tunes one program that launches the thirteen plain kernels, and compares each kernel's gain under
`cltune run` with what a sweep of its own source finds. It also times a launch that is intercepted."""

import statistics
import tempfile
from pathlib import Path

import harness
import plain_kernels
from whole_programs import compiled, run

ROUNDS = 3


def columns(command: list[str]) -> dict[str, list[str]]:
    lines = run(command)[1].decode().splitlines()
    return {name: rest for name, *rest in map(str.split, lines)}


def in_turn(commands: list[list[str]], rounds: int) -> list[list[dict[str, list[str]]]]:
    """For each command, what each of its runs printed."""
    return [list(runs) for runs in zip(*([columns(it) for it in commands] for _ in range(rounds)))]


def launch_costs(cltune: list[str], folder: Path) -> None:
    program = compiled("launches.c", folder, "-lOpenCL")
    run([*cltune, "tune", "--evals", "3", "--", program])
    own, tuned = in_turn([[program, "20"], [*cltune, "run", "--", program, "20"]], 5)
    harness.header(["launch", "alone", "under `run`"])
    for name in own[0]:
        harness.row(name, *(f"{min(int(it[name][0]) for it in runs)} ns" for runs in (own, tuned)))


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    options.add_argument("--seconds", type=int, default=20, help="the budget, for each kernel")
    options.add_argument("--reorder-sums", action="store_true", help="as the sweeps do")
    options.add_argument("--launches", action="store_true", help="only time a launch")
    options.add_argument("kernels", nargs="*", help="[default: all]")
    args = options.parse_args()
    sizes = plain_kernels.SIZES["plain.cl"]
    kernels = args.kernels or list(sizes)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        cltune = [args.cltune, "--db", str(folder / "store.db")]
        if args.launches:
            return launch_costs(cltune, folder)
        source = str(plain_kernels.FOLDER / "plain.cl")
        program = [compiled("plain.c", folder, "-lOpenCL"), source, args.device, *kernels]
        tune = ["tune", "--budget", f"{args.seconds * len(kernels)}s"]
        run([*cltune, *tune, *["--reorder-sums"] * args.reorder_sums, "--", *program])
        own, tuned = in_turn([program, [*cltune, "run", "--", *program]], ROUNDS)

        harness.header(["kernel", "its time", "under `run`", "its own sweep", "output"])
        totals = [0.0, 0.0, 0.0]
        for kernel in kernels:
            before, after = (
                statistics.median(int(it[kernel][0]) for it in runs) for runs in (own, tuned)
            )
            sweep = ["sweep", *plain_kernels.subject(args.cltune, "plain.cl", kernel, folder)]
            sweep += ["--device", args.device, "--size", sizes[kernel][args.device == "cpu"]]
            (result,) = harness.cltune(
                args.cltune, folder / "sweeps.db", *sweep, "--budget", f"{args.seconds}s"
            )["results"]
            speedup = (result["rewritten"] or result)["speedup"]
            totals = [a + b for a, b in zip(totals, [before, after, before / speedup])]
            output = "identical" if own[0][kernel][1] == tuned[0][kernel][1] else "differs"
            gains = (f"{before / after:.2f}x", f"{speedup:.2f}x")
            harness.row(f"`{kernel}`", f"{before / 1e3:,.0f} µs", *gains, output)
        gains = (f"{totals[0] / totals[1]:.2f}x", f"{totals[0] / totals[2]:.2f}x")
        harness.row("all", f"{totals[0] / 1e3:,.0f} µs", *gains, "")


if __name__ == "__main__":
    main()
