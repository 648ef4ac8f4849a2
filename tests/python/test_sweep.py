import json
import os
import pathlib
import pty
import re
import signal
import subprocess
import sys

import cltune
import numpy as np
import pyopencl
import pytest
from pyopencl import array

ROOT = pathlib.Path(__file__).parents[2]
SOURCE = """
kernel void scale(global float *y, global const float *x, float factor, uint n) {
    const size_t i = get_global_id(0);
    if (KIND == 2) y[i + (1ul << 44)] = 0;
    if (i < n) y[i] = factor * x[i] + (KIND == 1 && i == 7);
}"""
SPEC = """
name = "scale"
source = "scale.cl"
sizes = { n = 1000 }
parameters = { KIND = KINDS }
launch = [{ kernel = "scale", global = "n", args = ["y", "x", "factor", { u32 = "n" }] }]
[args]
y = { type = "f32", len = "n", role = "out" }
x = { type = "f32", len = "n", role = "in" }
factor = { type = "f32", value = 2 }
"""
X = np.arange(512, dtype=np.float32)


def scale(kinds):
    pathlib.Path("scale.cl").write_text(SOURCE)
    pathlib.Path("scale.toml").write_text(SPEC.replace("KINDS", str(kinds)))
    return "scale.toml"


def command(*arguments):
    return json.loads(subprocess.check_output(["cltune", "--json", *arguments]))


def test_the_page_runs():
    page = (ROOT / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == 3
    for block in blocks:
        exec(block.replace("budget=20", "evals=2").replace("n = 512", "n = 128"), {})  # noqa: S102


def test_failures_are_rows_of_the_frame_and_the_command_finds_the_winner():
    result = cltune.sweep(scale([1, 2, 0]), {"x": X, "factor": 3}, answer={"y": 3 * X})
    frame = result.to_pandas().set_index("KIND")
    assert frame.outcome.to_dict() == {0: "ok", 1: "wrong", 2: "crashed"}
    assert frame.time_ns.notna().sum() == 1
    assert (result.winner.config, result.winner.size) == ({"KIND": 0}, {"n": 512})
    assert "KIND=0" in str(result)
    assert command("best", "scale")["results"][0]["time_ns"] == result.winner.time_ns


def test_a_check_decides_anew_each_time_and_its_exception_comes_through():
    def outcomes(check):
        return [it.outcome for it in cltune.sweep(scale([0]), {"x": X}, check=check).trials]

    assert outcomes(lambda it: not np.array_equal(it["y"], 2 * it["x"])) == ["wrong"]
    assert outcomes(lambda it: np.array_equal(it["y"], 2 * it["x"])) == ["ok"]
    with pytest.raises(KeyError, match="z"):
        outcomes(lambda it: it["z"])
    assert [it["outcome"] for it in command("trials", "scale")["trials"]] == ["ok"]


@pytest.mark.parametrize(
    ("spec", "options", "error", "says"),
    [
        ("summ", {}, cltune.Error, "`sum`"),
        ("none.toml", {}, cltune.Error, "cannot read none.toml"),
        ("sum", {"args": {"x": X.astype(np.int16)}}, cltune.Error, "holds f32, and not i16"),
        ("sum", {"args": {"x": X.astype(">f4")}}, TypeError, ">f4"),
        ("sum", {"args": {"x": X[:0]}}, ValueError, "`x` must be"),
        ("sum", {"args": {"x": "text"}}, TypeError, "`x` must be"),
        ("sum", {"size": {"n": 1.5}}, ValueError, "the size `n`"),
        ("sum", {"budget": -1}, ValueError, "`budget`"),
        ("sum", {"strategy": "best"}, ValueError, "`strategy`"),
        ("sum", {"rewrite": "yes"}, ValueError, "`rewrite`"),
        ("sum", {"device": "abacus"}, cltune.Error, "no device matches"),
    ],
)
def test_bad_input_names_its_cause(spec, options, error, says):
    with pytest.raises(error, match=re.escape(says)):
        cltune.sweep(spec, **options)


def test_ctrl_c_ends_a_sweep_that_shows_its_progress_and_no_trial_is_lost():
    # A job in the background starts with Ctrl-C ignored.
    script = "import cltune, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"cltune.sweep({scale(list(range(3, 300)))!r}, strategy='exhaustive')"
    reader, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb" [2-9] of 29\d configs, best", shown):
            shown += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    stored = len(command("trials", "scale")["trials"])
    assert 2 <= stored < 200
    assert len(cltune.sweep("scale.toml", evals=1).trials) == stored + 1


def test_a_saved_winner_runs_on_buffers_and_on_parts_of_arrays(queue):
    cltune.sweep(scale([0]), size={"n": 512}).profile.save("scale.json")
    assert (
        cltune.Profile.from_file("scale.json").winners == cltune.Profile.from_store("scale").winners
    )
    kernel = cltune.Profile.from_file("scale.json").prepare(queue, size={"n": 512})
    assert kernel.config == {"KIND": 0} and "at this size" in kernel.reason

    x, whole = array.to_device(queue, X), array.zeros(queue, 1024, np.float32)
    gate = pyopencl.UserEvent(queue.context)
    event = kernel(queue, y=whole[512:], x=x.data, factor=-3, wait_for=[gate])
    assert event.command_execution_status > 0
    gate.set_status(0)
    assert np.array_equal(whole.get(), np.concatenate([0 * X, -3 * X]))

    for args, error, says in [
        ({"x": X}, TypeError, "numpy.ndarray"),
        ({"x": whole}, ValueError, "prepared for 2,048"),
        ({"x": x.astype(np.int32)}, TypeError, "holds float32"),
        ({"x": whole[::2]}, ValueError, "contiguous"),
        ({"n": 5}, TypeError, "sizes go to `prepare`"),
        ({"wait_for": [queue]}, TypeError, "Event"),
    ]:
        with pytest.raises(error, match=says):
            kernel(queue, **args)


def test_arrays_beyond_a_drafts_guess_keep_their_tail_and_still_grow_with_the_size(queue):
    source = """kernel void next(global float *c, global const float *a, int n) {
        int i = get_global_id(0);
        if (i < n) c[i] = a[i] + 1;
    }"""
    sevens = np.full(512, 7, np.float32)
    answer = {"c": np.concatenate([X[:256] + 1, sevens[256:]])}
    result = cltune.sweep(
        source, {"a": X, "c": sevens, "n": 256}, answer=answer, evals=0, rewrite=False
    )
    assert result.winner.size == {"n": 256}
    with pytest.raises(ValueError, match="prepared for 40,000"):
        result.profile.prepare(queue, size={"n": 10_000})(queue, a=array.to_device(queue, X))


def test_a_built_in_kernel_runs_with_no_store(queue):
    kernel = cltune.Profile.from_store("sum").prepare(
        queue, size={"n": 512}, types={"REAL": np.float64}
    )
    total = array.zeros(queue, 1, np.float64)
    kernel(queue, x=array.to_device(queue, X.astype(np.float64)), total=total)
    assert total.get()[0] == X.sum()
    assert not os.path.exists("store.db")


def test_the_command_passes_on_a_programs_signals_and_status_and_loads_no_numpy():
    ignored = ["sh", "-c", "grep SigIgn /proc/self/status; exit 3"]
    own, passed = (
        subprocess.run(it, capture_output=True, check=False)
        for it in (ignored, ["cltune", "run", *ignored])
    )
    assert (passed.returncode, passed.stdout) == (3, own.stdout)
    script = "import sys, cltune._command; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert subprocess.check_output(["cltune", "--version"], text=True).split() == [
        "cltune",
        cltune.__version__,
    ]
