"""`sweep`, and what it gives."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._loader import Kernel, Profile
from ._request import Array, Buffers, Data, Path, Settings, Subject, Values, dtype_of
from ._results import Trial, Winner, trial_of, winner_of
from ._running import Check, Json, is_watched, run_sweep

if TYPE_CHECKING:
    import pandas
    import pyopencl


class Sweep:
    """What a sweep has found. All of it is in the store too. Print it for a summary."""

    def __init__(self, found: Json, profile: _native.Profile) -> None:
        self._found = found
        self.trials: list[Trial] = [
            trial_of(it, key != "trials")
            for key in ("trials", "rewritten_trials")
            for it in found[key]
        ]
        """From this run and from earlier ones."""
        self.notes: list[str] = found["notes"]
        """The guesses of a draft, and warnings about the spec or its baseline."""
        self.profile = Profile(profile)
        """The kernel with all its stored winners."""

    @property
    def winner(self) -> Winner:
        """That of your own source. If no config works, this raises `Error` with the reason."""
        if self._found["winner"] is None:
            raise _native.Error(f"there is no winner: {self._found['result']['error']}")
        return winner_of(self._found["winner"])

    def prepare(self, queue: "pyopencl.CommandQueue") -> Kernel:
        """Builds the winner for the problem that was tuned."""
        return self.profile.prepare(queue, size=self.winner.size, types=self.winner.types)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each trial: its parameters, and then its other fields."""
        import pandas

        fields = ["outcome", "time_ns", "detail", "is_rewritten"]
        configs = pandas.DataFrame([it.config for it in self.trials])
        return pandas.concat(
            [configs, pandas.DataFrame(map(vars, self.trials), columns=fields)], axis=1
        )

    def __repr__(self) -> str:
        error = self._found["result"]["error"]
        notes = (f"note: {note}" for note in self.notes)
        return "\n".join([self._found["summary"], *notes, *([f"error: {error}"] if error else [])])


def sweep(
    spec: Path,
    args: Mapping[str, ArrayLike] | None = None,
    *,
    answer: Mapping[str, ArrayLike] | None = None,
    check: Callable[[dict[str, Array]], object] | None = None,
    size: Mapping[str, int] | None = None,
    types: Mapping[str, DTypeLike] | None = None,
    kernel: str | None = None,
    defines: Mapping[str, object] | None = None,
    rewrite: bool | Literal["exact"] | None = None,
    device: str | int | None = None,
    budget: float | None = None,
    evals: int | None = None,
    strategy: Literal["auto", "exhaustive", "random"] = "auto",
    seed: int | None = None,
    timeout: float | None = None,
    fresh: bool = False,
    store: Path | None = None,
    progress: bool | None = None,
) -> Sweep:
    """Tunes a kernel, and stores each trial and the winner. The same call goes on where it ended.

    Args:
        spec: The path of a spec, a T1 file or a `.cl` file; OpenCL C itself; or a built-in kernel's name.
        args: Arrays and numbers, by their names in the kernel. They are not changed. The others are drawn.
        answer: What outputs must hold. By default that is what the baseline gives.
        check: Gets every buffer as a flat array after a config has run, and says whether they are right.
            They must match the answer too. With it, no stored trial is reused.
        size: The problem's sizes, where they do not follow from `args`. `types` is the same for its types.
        kernel: For a source with several kernels, the one to tune. `defines` has its macros.
        rewrite: In place of what the spec says. A source allows all rewrites.
        device: An index, an ID, "gpu", "cpu", or part of a name. The default is a GPU, if there is one.
        budget: In seconds; 30 by default. `timeout` is the limit for one launch.
        evals: How many new configs to try. It lifts the default budget.
        fresh: Measure again what the store already has.
        progress: Show a line of progress. By default, only in a terminal or a notebook.
    """
    subject = Subject(
        form_of(spec), spec, kernel=kernel, rewrite=None if rewrite is None else str(rewrite)
    )
    subject.defines = {
        name: str(int(it) if isinstance(it, bool) else it) for name, it in (defines or {}).items()
    }
    for name, value in (args or {}).items():
        array = np.asarray(value)
        if array.ndim:
            subject.data.append(Data.of(name, array))
        elif array.dtype.kind in "iufb":
            subject.scalars[name] = array.item()
        else:
            raise TypeError(
                f"`{name}` must be a NumPy array or a number, and not {type(value).__name__}"
            )
    subject.data += [Data.of(name, np.asarray(it), True) for name, it in (answer or {}).items()]
    selector = None if device is None else str(device)
    # Nothing tells whether a function still accepts what it did, so its verdicts are never reused.
    settings = Settings(
        store, selector, budget, evals, strategy, seed, timeout, fresh or bool(check)
    )
    shows_progress = is_watched() if progress is None else progress
    return Sweep(
        *run_sweep(
            (subject, settings, Values(size, types)), check and on_arrays(check), shows_progress
        )
    )


def form_of(spec: Path) -> Literal["file", "source", "built_in"]:
    if not isinstance(spec, str):
        return "file"
    if "{" in spec and not os.path.exists(spec):
        return "source"
    return "built_in" if spec.isidentifier() else "file"


def on_arrays(check: Callable[[dict[str, Array]], Any]) -> Check:
    def on_buffers(buffers: Buffers) -> object:
        return check(
            {name: np.frombuffer(raw, dtype_of(it)) for name, (raw, it) in buffers.items()}
        )

    return getattr(check, "__name__", "check"), None, on_buffers
