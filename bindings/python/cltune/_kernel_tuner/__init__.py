"""Kernel Tuner's two functions, for OpenCL. A call becomes an ordinary spec."""

from .calls import run_kernel, tune_kernel

__all__ = ["run_kernel", "tune_kernel"]
