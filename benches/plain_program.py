"""Tunes one program that launches the thirteen plain kernels, and compares each kernel's gain under
`cltune run` with what a sweep of its own source finds. It also times a launch that is intercepted."""

import statistics
import tempfile
from pathlib import Path

import harness
import plain_kernels
from whole_programs import compiled, run


def columns(command: list[str]) -> dict[str, list[str]]:
    lines = run(command)[1].decode().splitlines()
    return {name: rest for name, *rest in map(str.split, lines)}


def in_turn(commands: list[list[str]], rounds: int) -> list[list[dict[str, list[str]]]]:
    """For each command, what each of its runs printed."""
    return [list(runs) for runs in zip(*([columns(it) for it in commands] for _ in range(rounds)))]


def show(name: str, times: list[float], output: str) -> None:
    gains = (f"{times[0] / time:.2f}x" for time in times[1:])
    harness.row(name, f"{times[0] / 1e3:,.0f} µs", *gains, output)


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
    options.add_argument("--seconds", type=int, default=10, help="the budget, for each kernel")
    options.add_argument("--rounds", type=int, default=3)
    options.add_argument("--launches", action="store_true", help="only time a launch")
    options.add_argument("kernels", nargs="*", help="[default: all]")
    args = options.parse_args()
    sizes = plain_kernels.SIZES["plain.cl"]
    kernels = args.kernels or list(sizes)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if args.launches:
            return launch_costs([args.cltune, "--db", str(folder / "store.db")], folder)
        source = str(plain_kernels.FOLDER / "plain.cl")
        program = [compiled("plain.c", folder, "-lOpenCL"), source, args.device, *kernels]
        commands = [program]
        for name, order in [("exact", []), ("reordered", ["--reorder-sums"])]:
            cltune = [args.cltune, "--db", str(folder / f"{name}.db")]
            budget = f"{args.seconds * len(kernels)}s"
            run([*cltune, "tune", "--budget", budget, *order, "--", *program])
            commands.append([*cltune, "run", "--", *program])
        outputs = in_turn(commands, args.rounds)

        harness.header(["kernel", "its time", "`run`", "reordered", "its own sweep", "output"])
        rows = []
        for kernel in kernels:
            times = [statistics.median(int(it[kernel][0]) for it in runs) for runs in outputs]
            sweep = ["sweep", *plain_kernels.subject(args.cltune, "plain.cl", kernel, folder)]
            sweep += ["--device", args.device, "--size", sizes[kernel][args.device == "cpu"]]
            (result,) = harness.cltune(
                args.cltune, folder / "sweeps.db", *sweep, "--budget", f"{args.seconds}s"
            )["results"]
            rows.append([*times, times[0] / (result["rewritten"] or result)["speedup"]])
            is_same = outputs[0][0][kernel][1] == outputs[1][0][kernel][1]
            show(f"`{kernel}`", rows[-1], "identical" if is_same else "differs")
        show("all", [sum(column) for column in zip(*rows)], "")
        show("geometric mean", [statistics.geometric_mean(it) for it in zip(*rows)], "")


if __name__ == "__main__":
    main()
