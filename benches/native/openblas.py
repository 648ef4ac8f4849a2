"""Times NumPy's matmul, for `benches/cpu.py` to compare with.

`openblas.py M N K TYPE RUNS` prints the median time in nanoseconds, and then the library's name.
It is a process of its own because OpenBLAS's threads spin for a while after each call, and would
take the cores from whatever is timed next.
"""

import statistics
import sys
import time

import numpy as np
import threadpoolctl

WARM_UP_SECONDS = 0.3


def main() -> None:
    m, n, k = map(int, sys.argv[1:4])
    real, runs = {"f32": "float32", "f64": "float64"}[sys.argv[4]], int(sys.argv[5])
    random = np.random.default_rng(0)
    a, b, c = (random.uniform(-1, 1, shape).astype(real) for shape in [(m, k), (k, n), (m, n)])

    def run() -> int:
        start = time.perf_counter_ns()
        np.matmul(a, b, out=c)
        return time.perf_counter_ns() - start

    warm = time.monotonic() + WARM_UP_SECONDS
    while time.monotonic() < warm:
        run()
    median = statistics.median(run() for _ in range(runs))
    (blas,) = (pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    print(median, "{internal_api} {version}, {architecture}, {num_threads} threads".format(**blas))


if __name__ == "__main__":
    main()
