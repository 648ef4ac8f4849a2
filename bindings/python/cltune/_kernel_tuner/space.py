"""Turns Python functions of the parameters into expressions of a spec.

A function is called for each combination of the parameters that it reads, and becomes a table.
"""

import ast
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Params = dict[str, Any]
Function = Callable[[Params], Any]
# An expression has room for a set of so many, at 62 to a word.
MOST_ENTRIES = 2_500_000
WORD = 62
PLAIN_NODES = (ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call)
PLAIN_NODES_TOO = (ast.Tuple, ast.List, ast.Load, ast.boolop, ast.operator, ast.unaryop, ast.cmpop)
PLAIN_FUNCTIONS = ("abs", "min", "max", "int", "float", "bool", "sum", "all", "any", "range")


class Traced(dict[str, Any]):
    """Notes which parameters are read."""

    def __init__(self, values: Params) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


def _reads_one(method: str) -> Callable[..., Any]:
    def traced(self: Traced, name: str, *args: Any) -> Any:
        self.read.add(name)
        return getattr(dict, method)(self, name, *args)

    return traced


def _reads_all(method: str) -> Callable[..., Any]:
    def traced(self: Traced, *args: Any) -> Any:
        self.read.update(dict.keys(self))
        return getattr(dict, method)(self, *args)

    return traced


for _method in ["get", "pop", "setdefault"]:
    setattr(Traced, _method, _reads_one(_method))
for _method in ["__iter__", "__repr__", "__eq__", "__ne__", "copy", "items", "popitem", "values"]:
    setattr(Traced, _method, _reads_all(_method))


@dataclass
class Table:
    """A function's results, the last of `names` varying fastest. An exception stands for its result."""

    names: list[str]
    results: list[Any]


class Space:
    def __init__(self, parameters: Mapping[str, Iterable[Any]]) -> None:
        self.values: dict[str, list[Any]] = {}
        for name, values in parameters.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise TypeError(f"the parameter `{name}` needs a list of values")
            plain = [it.item() if isinstance(it, np.generic) else it for it in values]
            if not plain or not all(isinstance(it, int | float | str) for it in plain):
                raise TypeError(f"the parameter `{name}` needs one or more numbers or strings")
            self.values[name] = list(dict.fromkeys(plain))

    def size(self, names: Iterable[str]) -> int:
        return math.prod(len(self.values[name]) for name in names)

    def combinations(self, names: list[str]) -> Iterator[Params]:
        """The other parameters have their first values."""
        first = {name: values[0] for name, values in self.values.items()}
        for chosen in itertools.product(*(self.values[name] for name in names)):
            yield first | dict(zip(names, chosen))

    def tabulate(self, function: Function, option: str) -> Table:
        """Starts again whenever the function reads a parameter that was not varied."""
        table = Table([], [])
        while True:
            if self.size(table.names) > MOST_ENTRIES:
                raise ValueError(
                    f"`{option}` has a function of {', '.join(table.names)}, which have more than "
                    f"{MOST_ENTRIES:,} combinations; split it, or write a restriction as a string"
                )
            others = {name for name, values in self.values.items() if len(values) > 1} - {
                *table.names
            }
            for params in map(Traced, self.combinations(table.names)):
                try:
                    table.results.append(function(params))
                except Exception as error:  # noqa: BLE001
                    # It may be a config that the restrictions leave out.
                    table.results.append(error)
                if params.read & others:
                    table = Table(
                        [
                            it
                            for it in self.values
                            if it in table.names or it in params.read & others
                        ],
                        [],
                    )
                    break
            else:
                if all(isinstance(it, Exception) for it in table.results):
                    raise table.results[0]
                return table

    def index(self, names: list[str]) -> str:
        """The expression for a config's place in a table of these parameters."""
        terms = [f"kt_place_{name} * {self.size(names[at + 1 :])}" for at, name in enumerate(names)]
        return f"({' + '.join(terms) or 0})"

    def holds(self, config: Params) -> bool:
        return all(config.get(name) in values for name, values in self.values.items())

    def index_of(self, config: Params) -> int:
        """A config's place in a table of all parameters."""
        index = 0
        for name, values in self.values.items():
            index = index * len(values) + values.index(config[name])
        return index

    def places(self) -> dict[str, str]:
        """The derived values that `index` needs."""
        return {
            f"kt_place_{name}": f"sum(kt for kt in range({len(values)}) if {values!r}[kt] == {name})"
            for name, values in self.values.items()
        }

    def lookup(self, names: list[str], numbers: list[int]) -> str:
        return f"{numbers}[{self.index(names)}]" if len(set(numbers)) > 1 else str(numbers[0])

    def is_among(self, names: list[str], indices: list[int]) -> str:
        index = self.index(names)
        if self.size(names) > MOST_ENTRIES:
            return f"{index} in {indices}"
        words = [0] * (self.size(names) // WORD + 1)
        for at in indices:
            words[at // WORD] |= 1 << at % WORD
        return f"({words}[{index} // {WORD}] >> {index} % {WORD}) & 1 == 1"

    def constraint(self, restriction: Any) -> str:
        if isinstance(restriction, str) and self.is_plain(tree := parsed(restriction)):
            return ast.unparse(tree)
        table = self.tabulate(self.as_predicate(restriction), "restrictions")
        # Another restriction may leave out the configs at which this one fails, as with a division by 0.
        allowed = [
            at for at, it in enumerate(table.results) if not isinstance(it, Exception) and it
        ]
        return self.is_among(table.names, allowed)

    def is_plain(self, tree: ast.Expression) -> bool:
        """Whether a spec reads it as Python does."""

        def is_known(node: ast.AST) -> bool:
            match node:
                case ast.Name(name):
                    return name in self.values or name in PLAIN_FUNCTIONS
                case ast.Constant(value):
                    return isinstance(value, int | float | str)
                case ast.Is() | ast.IsNot() | ast.MatMult():
                    return False
            return isinstance(node, PLAIN_NODES + PLAIN_NODES_TOO)

        return all(map(is_known, ast.walk(tree)))

    def as_predicate(self, restriction: Any) -> Function:
        """A function takes one dictionary, or parameters by their names, or all of them in order."""
        if isinstance(restriction, str):
            return evaluator(restriction)
        if not inspect.isroutine(restriction) and type(restriction).__module__.startswith(
            "constraint"
        ):
            raise TypeError("`restrictions` takes strings and functions, and no Constraint")
        taken = inspect.signature(restriction).parameters.values()
        names = [
            it.name for it in taken if it.default is it.empty and it.kind is not it.VAR_KEYWORD
        ]
        if any(it.kind is it.VAR_KEYWORD for it in taken):
            return lambda params: restriction(**params.copy())
        if all(name in self.values for name in names):
            named = [it.name for it in taken if it.name in self.values]
            return lambda params: restriction(**{name: params[name] for name in named})
        if len(names) == 1:
            return lambda params: restriction(params)
        return lambda params: restriction(*params.values())


def parsed(text: str) -> ast.Expression:
    return ast.parse(text.strip(), mode="eval")


def evaluator(text: str) -> Function:
    """Python's own meaning of an expression of the parameters."""
    tree = parsed(text)
    names = {it.id for it in ast.walk(tree) if isinstance(it, ast.Name)}
    code = compile(tree, text, "eval")
    modules = {"math": math, "np": np}
    return lambda params: eval(
        code, modules | {name: params[name] for name in names if name in params}
    )
