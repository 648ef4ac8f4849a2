"""Times CLBlast's SGEMM, as shipped, on the first GPU. It needs pyopencl."""

import ctypes
import statistics
import time

import numpy as np
import pyopencl as cl

ROW_MAJOR, NOT_TRANSPOSED = 101, 111
BATCH = 20


def sgemm_ns(library: str, size: dict[str, int]) -> float:
    """By the host's clock over batches, since CLBlast gives an event for its last launch alone."""
    gpus = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & cl.device_type.GPU]
    queue = cl.CommandQueue(cl.Context(gpus[:1]))
    m, n, k = (size[name] for name in "mnk")
    random = np.random.default_rng(0)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    a, b, c = (
        cl.Buffer(queue.context, flags, hostbuf=random.random(count, dtype=np.float32))
        for count in [m * k, k * n, m * n]
    )

    def matrix(buffer: cl.Buffer, pitch: int) -> list[object]:
        return [ctypes.c_void_p(buffer.int_ptr), ctypes.c_size_t(0), ctypes.c_size_t(pitch)]

    blas = ctypes.CDLL(library)
    shape = [ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, *map(ctypes.c_size_t, [m, n, k])]
    operands = [ctypes.c_float(1), *matrix(a, k), *matrix(b, n), ctypes.c_float(0), *matrix(c, n)]
    # A scratch buffer of our own keeps CLBlast's allocations out of the time.
    scratch = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 2 * (a.size + b.size + c.size))
    place = [ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None, ctypes.c_void_p(scratch.int_ptr)]

    def batch() -> float:
        start = time.perf_counter_ns()
        for _ in range(BATCH):
            if status := blas.CLBlastSgemmWithTempBuffer(*shape, *operands, *place):
                raise RuntimeError(f"CLBlast failed with {status}")
        queue.finish()
        return (time.perf_counter_ns() - start) / BATCH

    batch()
    return statistics.median(batch() for _ in range(7))
