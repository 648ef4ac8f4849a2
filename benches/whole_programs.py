"""Tunes programs that know nothing of cltune, and runs each with and without the winners, in turn.

It needs Debian's ffmpeg, libboost-dev and libclblast-dev, and PyPI's opencv-python-headless, pyopencl and mako.
A layer of its own takes the device time, so the loader must support layers, as ocl-icd does.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from array import array
from pathlib import Path

import harness

FOLDER = Path(__file__).parent / "programs"
FFMPEG = (
    "ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i testsrc2=s=640x360:d={seconds} "
    "-vf format=yuv420p,hwupload,{filters},hwdownload,format=yuv420p -f rawvideo -"
)
# OpenCV takes a CPU only when it is told to, and its cache would hide sources that an earlier run built.
ENVIRONMENT = {"OPENCV_OPENCL_DEVICE": ":CPU:0", "OPENCV_OPENCL_CACHE_ENABLE": "0"}


def compiled(source: str, folder: Path, *options: str) -> str:
    binary = folder / Path(source).stem
    compiler = "c++" if source.endswith(".cpp") else "cc"
    subprocess.run([compiler, "-O1", "-w", FOLDER / source, "-o", binary, *options], check=True)
    return str(binary)


def packaged(name: str, folder: Path) -> list[str]:
    """The command of one of the programs in this folder."""
    match name:
        case "opencv" | "arrays":
            return [sys.executable, str(FOLDER / f"{name}.py")]
        case "ffmpeg_denoise":
            return FFMPEG.format(seconds=0.16, filters="unsharp_opencl,nlmeans_opencl=r=7").split()
        case "ffmpeg_edges":
            filters = "avgblur_opencl=3,convolution_opencl,sobel_opencl,dilation_opencl"
            return FFMPEG.format(seconds=0.4, filters=filters).split()
        case "boost":
            return [compiled("boost.cpp", folder, "-lOpenCL")]
        case _:
            return [compiled(f"{name}.c", folder, f"-l{name}", "-lOpenCL")]


def run(command: list[str], **variables: str) -> tuple[float, bytes]:
    """Its wall time in seconds, and its output."""
    start = time.perf_counter()
    ran = subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - start, ran.stdout


def device_ns(command: list[str], timer: str, folder: Path) -> int:
    file = folder / "nanoseconds"
    file.write_text("")
    run(command, OPENCL_LAYERS=timer, DEVICE_TIME=str(file))
    return sum(map(int, file.read_text().split()))


def difference(own: bytes, tuned: bytes, has_floats: bool) -> str:
    if own == tuned:
        return "identical"
    if len(own) != len(tuned) or not has_floats:
        return f"{sum(a != b for a, b in zip(own, tuned)):,} of {len(own):,} bytes differ"
    pairs = [(a, b) for a, b in zip(array("f", own), array("f", tuned)) if a != b]
    largest = max((abs(a - b) / max(abs(a), 1) for a, b in pairs), default=0)
    return f"{len(pairs):,} of {len(own) // 4:,} floats differ, by at most {largest:.0e}"


def gain(own: list[float], tuned: list[float]) -> str:
    """The median of the rounds' ratios, and their range."""
    ratios = sorted(a / b for a, b in zip(own, tuned))
    return f"{statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--budget", default="2m", help="for each program")
    options.add_argument("--rounds", type=int, default=5)
    options.add_argument("--db", type=Path, help="keep the results here [default: an empty store]")
    options.add_argument("--command", action="append", default=[], help="another program, as typed")
    options.add_argument("names", nargs="*", help="[default: all, unless --command is given]")
    args = options.parse_args()
    everything = ["opencv", "ffmpeg_denoise", "ffmpeg_edges", "boost", "arrays", "clblast"]
    os.environ.update(ENVIRONMENT)
    harness.header(["program", "reproduced", "expected", "device time", "wall time", "output"])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        cltune = [args.cltune, "--db", str(args.db or folder / "store.db")]
        timer = compiled("device_time.c", folder, "-shared", "-fPIC")
        names = args.names or ([] if args.command else everything)
        for name in names + args.command:
            own = packaged(name, folder) if name in names else shlex.split(name)
            found = json.loads(
                run([*cltune, "--json", "tune", "--budget", args.budget, "--", *own])[1]
            )
            commands = [own, [*cltune, "run", "--", *own]]
            outputs = [run(command)[1] for command in commands]
            walls: list[list[float]] = [[], []]
            devices: list[list[float]] = [[], []]
            for _ in range(args.rounds):
                for command, wall, device in zip(commands, walls, devices):
                    wall.append(run(command)[0])
                    device.append(device_ns(command, timer, folder))
            has_floats = name in names and not name.startswith("ffmpeg")
            harness.row(
                name,
                f"{found['reproduced']:.1%}",
                f"{found['speedup']:.2f}x",
                gain(*devices),
                gain(*walls),
                difference(outputs[0], outputs[1], has_floats),
            )


if __name__ == "__main__":
    main()
