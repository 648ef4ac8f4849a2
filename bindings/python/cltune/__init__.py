"""An OpenCL autotuner. `sweep` tunes a kernel, and a `Profile` runs its winner through PyOpenCL."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__
from ._native import Error

if TYPE_CHECKING:
    from ._kernel_tuner import run_kernel, tune_kernel
    from ._loader import Kernel, Profile
    from ._results import Trial, Winner
    from ._sweep import Sweep, sweep
else:
    # The `cltune` command imports this package too, and must not wait for NumPy.
    _HOMES = {
        "Kernel": "_loader",
        "Profile": "_loader",
        "Sweep": "_sweep",
        "Trial": "_results",
        "Winner": "_results",
        "run_kernel": "_kernel_tuner",
        "sweep": "_sweep",
        "tune_kernel": "_kernel_tuner",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'cltune' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Error",
    "Kernel",
    "Profile",
    "Sweep",
    "Trial",
    "Winner",
    "__version__",
    "run_kernel",
    "sweep",
    "tune_kernel",
]
