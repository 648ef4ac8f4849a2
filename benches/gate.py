"""Counts how often `cltune compare --fail-if-slower` trips, for equal kernels and for a slower one.

The equal kernel has a variable renamed, so it is another version with a program of its own. Each
comparison starts from an empty store, as on a CI machine, and so sweeps both sides first.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import harness

SOURCE = """
kernel void polynomial(global float *y, global const float *x) {
    const float at = x[get_global_id(0)];
    float total = 0;
    for (int term = 0; term < TERMS; term++) total = total * at + 1;
    y[get_global_id(0)] = total;
}
"""
SPEC = """
name = "polynomial"
source = "{}.cl"
parameters.LOCAL = [32, 64, 128, 256]
args.y = {{ type = "f32", len = 65536, role = "out" }}
args.x = {{ type = "f32", len = 65536, role = "in" }}
launch = {{ kernel = "polynomial", global = 65536, local = "LOCAL", args = ["y", "x"] }}
"""
VERSIONS = {
    "old": SOURCE.replace("TERMS", "200"),
    "equal": SOURCE.replace("TERMS", "200").replace("total", "sum"),
    "15% more terms": SOURCE.replace("TERMS", "230"),
}


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--device", default="cpu")
    options.add_argument("--runs", type=int, default=20)
    args = options.parse_args()
    harness.header(["new kernel", "trips at 0%", "trips at 5%", "ratios"])
    with tempfile.TemporaryDirectory() as folder:
        specs = {name: Path(folder, f"{place}.toml") for place, name in enumerate(VERSIONS)}
        for name, spec in specs.items():
            spec.with_suffix(".cl").write_text(VERSIONS[name])
            spec.write_text(SPEC.format(spec.stem))
        for name in list(VERSIONS)[1:]:
            command = [args.cltune, "compare", specs["old"], specs[name], "--device", args.device]
            command += ["--json", "--budget=4s", "--db", Path(folder, "none.db")]
            outputs = (subprocess.check_output(command) for _ in range(args.runs))
            results = [json.loads(output)["results"][0] for output in outputs]
            # A gate trips if the whole interval lies beyond its limit.
            trips = [sum(it["ratio_ci"][0] > limit for it in results) for limit in (1.0, 1.05)]
            ratios = sorted(it["ratio"] for it in results)
            counts = (f"{count} of {args.runs}" for count in trips)
            harness.row(name, *counts, f"{ratios[0]:.3f}x to {ratios[-1]:.3f}x")


if __name__ == "__main__":
    main()
