import json
import pathlib
import re
import subprocess

import cltune
import numpy as np
import pytest
from cltune import run_kernel, tune_kernel

N = 1000
ADD = """
kernel void add(global float *c, global const float *a, global float *b, int n) {
#if kind == 3
    not C
#endif
    int i = get_global_id(0);
    if (kind == 1) for (volatile int wait = 0; wait < 200; wait++);
    if (kind == 2) c[i + (1ul << 44)] = 0;
    if (i < n) c[i] = a[i] + b[i] + (kind == 1 && i == 7 ? 0.01f : 0);
}"""
# Configs whose times are far apart make a short race.
UNEVEN = """
kernel void add(global float *c, global const float *a, global float *b, int n) {
    for (int k = 0; k < (x == 1 ? 1 : 2000); k++) if (get_global_id(0) < n) c[get_global_id(0)] += a[k % n];
}"""
SIZES = """
kernel void sizes(global int *out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2)) return;
    for (int axis = 0; axis < 3; axis++) out[axis] = get_num_groups(axis), out[3 + axis] = get_local_size(axis);
}"""
A, B = np.random.default_rng(1).random((2, N), np.float32)
ARGS = [np.zeros_like(A), A, B, np.int32(N)]
ANSWER = [A + B, None, None, None]


def tune(kinds, source=ADD, blocks=(32,), **options):
    params = {"kind": kinds, "block_size_x": blocks}
    return tune_kernel("add", source, N, ARGS, params, **{"quiet": True} | options)


def timed(results, *names):
    return [tuple(it[name] for name in names) for it in results if isinstance(it["time"], float)]


def test_a_failed_config_has_no_numeric_time_even_if_it_is_the_first(capsys):
    metrics = {"rate": lambda p: N / p["time"], "twice": "2 * rate"}
    results, env = tune(
        [3, 1, 2, 0], blocks=[32, 1 << 20], answer=ANSWER, metrics=metrics, quiet=False
    )
    assert [it["time"] for it in results[:3]] == ["CompilationFailedConfig"] + [
        "RuntimeFailedConfig"
    ] * 2
    assert [it.get("outcome") for it in results] == ["build_failed", "wrong", "crashed", None]
    best = env["best_config"]
    assert best is results[3] and best["twice"] == 2 * N / best["time"]
    assert min(best["times"]) <= best["time"] <= max(best["times"])
    assert (
        env["cltune"]["verdict"] in ("confident", "inconclusive") and not env["cltune"]["rewriting"]
    )
    assert json.loads(json.dumps([results, env]))[1]["device_name"] in capsys.readouterr().out
    assert "kind=0" in subprocess.check_output(["cltune", "best", "add"], text=True)


def test_atol_widens_the_answer_and_with_none_nothing_is_compared():
    assert timed(
        tune([0, 1], answer=[A.astype(float) + B, None, None, None], atol=0.1)[0], "kind"
    ) == [(0,), (1,)]
    results, env = tune([3, 0, 1])
    assert timed(results, "kind") == [(0,), (1,)]
    assert env["cltune"]["unchecked"] == ["argument_0", "argument_2"]


def test_verify_gets_the_answer_and_the_outputs_and_is_asked_again():
    def verify(expected, got, atol=None):
        assert got[1:] == [None] * 3 and atol == 0.5
        return (abs(got[0].sum(dtype=float) - expected[0]) < 0.005) == wanted

    answer = [(A + B).sum(dtype=float), None, None, None]
    for wanted, kind in [(True, 0), (False, 1)]:
        assert timed(tune([0, 1], answer=answer, verify=verify, atol=0.5)[0], "kind") == [(kind,)]
    with pytest.warns(match="no winner"):
        assert "best_config" not in tune([0], verify=lambda expected, got: False)[1]


@pytest.mark.parametrize(
    "restrictions",
    [
        ["x * y == 6", "x < 6"],
        "x in {1, 2, 3} and x * y == 6",
        lambda p: p["x"] < 6 and p["x"] * p["y"] == 6,
        [lambda y, x=1: 6 / (6 - x) > 0 and x * y == 6],
        lambda p: sorted(p.values())[:2] in ([1, 6], [2, 3]) and p["x"] != 6,
        lambda first, second, block: first * second == 6 and first < 6,
    ],
)
def test_each_form_of_restriction_gives_the_same_space(restrictions):
    params = {"x": np.arange(1, 10), "y": range(1, 10), "block_size_x": [32]}
    results, _ = tune_kernel("add", UNEVEN, N, ARGS, params, restrictions=restrictions, quiet=True)
    assert timed(results, "x", "y") == [(1, 6), (2, 3), (3, 2)]


@pytest.mark.parametrize(
    ("problem_size", "params", "options", "sizes"),
    [
        (100, {"block_size_x": 8}, {}, [13, 1, 1, 8, 1, 1]),
        (3, {}, {}, [3, 1, 1, 256, 1, 1]),
        (
            (64, 9),
            {"w": 4, "h": 2, "t": 3},
            {"block_size_names": ["w", "h"], "grid_div_x": ["w", "t + 1"]},
            [4, 5, 1, 4, 2, 1],
        ),
        ("2 * t", {"block_size_x": 8, "t": 3}, {"grid_div_x": []}, [6, 1, 1, 8, 1, 1]),
        (
            lambda p: (8, 1, p["t"]),
            {"block_size_x": 8, "t": 5},
            {"grid_div_z": lambda p: p["t"] / 2},
            [1, 1, 2, 8, 1, 1],
        ),
    ],
)
def test_the_grid_is_kernel_tuners(problem_size, params, options, sizes):
    (out,) = run_kernel("sizes", SIZES, problem_size, [np.zeros(6, np.int32)], params, **options)
    assert out.tolist() == sizes


def test_run_kernel_gives_every_argument_in_its_own_form_and_stores_nothing():
    pathlib.Path("lib").mkdir()
    pathlib.Path("lib/two.h").write_text("#define TWO 2")
    pathlib.Path("lib/k.cl").write_text("""#include "two.h"
        kernel void k(global int *m, global float2 *z, float2 by, ulong big) {
            m[1] = TWO * THREE * grid_size_x * kernel_tuner + (big >> 63);
            z[0] += by;
        }""")
    args = [
        np.zeros((2, 3), np.int32, order="F"),
        np.ones(2, np.complex64),
        np.complex64(2j),
        np.uint64(2**63),
    ]
    m, z, by, _ = run_kernel(
        "k", "lib/k.cl", 1, args, {"block_size_x": 1}, compiler_options=["-DTHREE=3"]
    )
    assert (m.tolist(), z.tolist(), by) == ([[0, 0, 0], [7, 0, 0]], [1 + 2j, 1], 2j)
    assert not args[0].any() and not pathlib.Path("store.db").exists()
    with pytest.raises(cltune.Error, match="crashed"):
        run_kernel("add", ADD, N, ARGS, {"block_size_x": 32, "kind": 2})


def test_a_generator_and_defines_give_each_config_its_own_source():
    def generate(params):
        return re.sub(r"\bkind\b", str(1 // params["kind"]), ADD)

    assert timed(tune([0, 1, 2], source=generate, answer=ANSWER)[0], "kind") == [(2,)]
    popping = lambda params: re.sub(r"\bkind\b", str(params.pop("kind")), ADD)
    assert timed(tune([0, 1], source=[popping], answer=ANSWER)[0], "kind") == [(0,)]
    assert timed(tune([0, 1], defines={"kind": "(1 - kind)"}, answer=ANSWER)[0], "kind") == [(1,)]


def test_an_unroll_factor_of_0_drops_its_pragma():
    source = """kernel void k(global int *x) {
        #pragma unroll loop_unroll_factor_i
        for (int i = 0; i < 4; i++) x[i] = i;
    }"""
    params = {"block_size_x": 1, "loop_unroll_factor_i": 0}
    assert run_kernel("k", source, 1, [np.zeros(4, np.int32)], params)[0].tolist() == [0, 1, 2, 3]


def test_a_strategy_keeps_to_its_budget():
    source, params = UNEVEN.replace("2000", "50 * x"), {"x": range(40), "block_size_x": [32]}
    for strategy, options, count in [
        ("bayes_opt", {"max_fevals": 3}, 3),
        ("random_sample", None, 2),
    ]:
        results, _ = tune_kernel(
            "add",
            source,
            N,
            ARGS,
            params,
            restrictions="x % 2 == 0",
            strategy=strategy,
            strategy_options=options,
            quiet=True,
        )
        assert len(results) == count


def test_a_cache_goes_on_with_other_data_and_from_a_file_that_was_left_open():
    def sweep(count, **options):
        args = [np.random.default_rng().random(N, np.float32), *ARGS[1:]]
        params = {"x": range(count), "block_size_x": [32]}
        return tune_kernel(
            options.pop("name", "add"),
            UNEVEN,
            N,
            args,
            params,
            cache="c",
            quiet=True,
            **options,
        )

    sweep(9)
    file = pathlib.Path("c.json")
    file.write_text(file.read_text().removesuffix("}\n}").rstrip() + ",")
    results, env = sweep(11, restrictions=["x != 4"])
    assert timed(results, "x") == [(x,) for x in range(11) if x != 4]
    assert env["cltune"]["new_trials"] == 5 + 2
    assert len(json.loads(file.read_text())["cache"]) == 11
    subprocess.run(["cltune", "replay", "c.json"], check=True)
    with pytest.raises(ValueError, match="`kernel_name`"):
        sweep(9, name="other")


def test_a_caches_best_is_raced_on_any_budget_and_keeps_its_fields_after_a_mistaken_answer():
    def sweep(**options):
        source, params = "#define kind 0\n" + ADD, {"x": range(50), "block_size_x": [32]}
        once = {"strategy": "random_sample", "strategy_options": {"max_fevals": 1}}
        results, _ = tune_kernel(
            "add", source, N, ARGS, params, cache="c", quiet=True, **once | options
        )
        return {it["x"]: it for it in results}

    sweep()
    file = pathlib.Path("c.json")
    stored = json.loads(file.read_text()) | {"objective": ["energy"]}
    stored["cache"]["31,32"] = {"x": 31, "block_size_x": 32, "time": 1e-9, "energy": 5}
    file.write_text(json.dumps(stored))
    with pytest.warns(match="no winner|only its fastest"):
        assert sweep(answer=[A, None, None, None])[31]["outcome"] == "wrong"
    assert json.loads(file.read_text())["cache"] == stored["cache"]
    assert sweep(answer=ANSWER)[31]["time"] > 1e-9
    now = json.loads(file.read_text())
    assert (now["objective"], now["cache"]["31,32"]["energy"]) == (["energy"], 5)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"observers": [object()]}, "`observers`"),
        ({"cmem_args": {"a": A}}, "`cmem_args`"),
        ({"iterations": 32}, "`iterations`"),
        ({"lang": "CUDA"}, "`lang`"),
        ({"objective": "rate"}, "`objective`"),
        ({"strategy": "guess"}, "`strategy`"),
        ({"strategy": "pso", "strategy_options": {"popsize": 3}}, "`popsize`"),
        ({"device": 7}, "`device`"),
        ({"answer": [A.astype(complex), None, None, None]}, "`answer` holds complex"),
        ({"answer": [A * np.nan, None, None, None]}, "NaN"),
        ({"answer": [A]}, "`answer`"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(options, says):
    with pytest.raises((ValueError, TypeError), match=says):
        tune([0], **options)
