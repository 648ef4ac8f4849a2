"""What the Python benchmarks share: running cltune, and printing a table."""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# Shapes of a matmul as m, n and k: squares, a ragged one, vectors, thin ones, and a long and a short k.
SHAPES = [
    (256, 256, 256),
    (1024, 1024, 1024),
    (4096, 4096, 4096),
    (4095, 4095, 4095),
    (8192, 512, 2048),
    (1, 8192, 8192),
    (8192, 1, 8192),
    (16, 4096, 4096),
    (4096, 16, 4096),
    (128, 4096, 4096),
    (64, 64, 65536),
    (4096, 4096, 64),
]


def matmul(shape: Sequence[int], real: str = "f32") -> str:
    """A case as the benchmarks of the built-in kernels spell it."""
    return "matmul:m={},n={},k={}:{}".format(*shape, real)


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark takes."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--cltune", default="target/release/cltune", help="the binary")
    return options


def cltune(binary: str, store: Path, *arguments: str) -> Any:
    """Runs a command with --json. Its standard error passes through."""
    command = [binary, "--db", str(store), "--json", *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def describe(config: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in config.items())


def row(*cells: object) -> None:
    """Prints one row of a Markdown table, at once, since the next may take a minute."""
    print("| " + " | ".join(map(str, cells)) + " |")
    sys.stdout.flush()


def header(names: Sequence[str]) -> None:
    row(*names)
    row(*["---"] * len(names))
