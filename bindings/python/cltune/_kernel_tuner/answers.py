"""How a call's outputs are judged."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._request import Array, Buffers
from .._running import Check
from .spec import Call, name_of, order_of


def add_answers(
    call: Call, answer: Sequence[Any] | None, atol: float, verify: Callable[..., object] | None
) -> Check | None:
    """Gives the check, if a function is to compare the outputs."""
    if answer is not None and len(answer) != len(call.arguments):
        raise TypeError("`answer` needs one item for each argument, with None for each input")
    places = [at for at in call.arrays() if answer is None or answer[at] is not None]
    if verify is None:
        call.atol = atol
        if answer is not None:
            call.answers = {at: like(call.arguments[at], answer[at], at) for at in places}
        return None

    taken = inspect.signature(verify).parameters.values()
    takes_atol = any(it.name == "atol" or it.kind is it.VAR_KEYWORD for it in taken)

    def check(buffers: Buffers) -> object:
        read = {at: call.array(at, buffers[name_of(at)][0]) for at in places}
        outputs = [read.get(at) for at in range(len(call.arguments))]
        return verify(answer, outputs, atol=atol) if takes_atol else verify(answer, outputs)

    return "verify", [name_of(at) for at in places], check


def like(argument: Array, expected: Any, place: int) -> Array:
    about = f"item {place} of `answer`"
    if not isinstance(expected, np.ndarray) or expected.size != argument.size:
        raise TypeError(f"{about} must be an array of {argument.size} elements, as its argument is")
    if not np.can_cast(expected.dtype, argument.dtype, "same_kind"):
        raise TypeError(f"{about} holds {expected.dtype}, but its argument {argument.dtype}")
    if expected.dtype.kind in "fc" and np.isnan(expected).any():
        raise ValueError(f"{about} holds NaN, which no output is close to; compare it in `verify`")
    return np.asarray(expected.reshape(argument.shape), argument.dtype, order_of(argument))
