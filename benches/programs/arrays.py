"""Prices options with PyOpenCL's arrays, and writes the results as floats."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath

COUNT = 1 << 21
ROUNDS = 10


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    random = np.random.default_rng(1)
    price, noise = (array.to_device(queue, random.random(COUNT, np.float32) + 1) for _ in range(2))
    for _ in range(ROUNDS):
        price = price * clmath.exp(0.01 * noise - 0.015) + 0.001 * clmath.sqrt(price)
        payoff = array.maximum(price - 1.5, array.zeros_like(price))
        totals = [array.sum(payoff), array.dot(price, noise)]
        sys.stdout.buffer.write(b"".join(total.get().tobytes() for total in totals))
    sys.stdout.buffer.write(price.get().tobytes())


if __name__ == "__main__":
    main()
