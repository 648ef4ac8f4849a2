"""Write cpython_expressions.jsonl: expressions, and what CPython makes of them.

Run it with CPython 3.11. The first line of the output holds the variables. Each other
line is [expression, repr of its value], with null for an error. An integer beyond 64
bits or a float that is not finite counts as an error at any step, as in cltune.
"""

import ast
import json
import math
import random
import warnings
from pathlib import Path

SEED = 1
RANDOM_CASES = 1300

VARIABLES: dict[str, object] = {
    "a": 7,
    "b": -3,
    "z": 0,
    "x": 2.5,
    "t": True,
    "s": "héllo",
    "v": [1, 2, 4],
    "hi": 2**63 - 1,
    "lo": -(2**63),
}
ARITHMETIC = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
EDGES = ["b", "z", "-1", "t", "x", "-0.0", "hi", "lo"]

CHOSEN = r"""
0xFF ; 0b1_01 ; 0o17 ; 0x_f ; 0xe+1 ; 1_000 ; 00 ; 1. ; .5 ; 1e3 ; 1_0.0_1E-0_2 ; 01.5
1__0 ; 1_ ; 1_.5 ; 0x ; 0b2 ; 012 ; 1e ; 1.2.3 ; 1e999 ; 9223372036854775808
-9223372036854775808 ; -9223372036854775808 ** 2 ; 1e15 ; 1e16 ; 1e-4 ; 1e-5 ; 5e-324
1778085946579791.25 ; 2.0 ** -25 ; 2.0 ** -44
1.5e300 ; 0.1 + 0.2 ; 1 // 0.1 ; 1 % 0.1 ; -1e-20 % 1 ; 1e308 * 10 ; (-8) ** 0.5
-2 ** 2 ; 2 ** -1 ; 2 ** 3 ** 2 ; 2 ** -1 * 4 ; (-2) ** 63 ; 2 ** 63 ; -1 << 63
1 << 63 ; -lo ; abs(lo) ; ~t ; +t ; abs(t) ; ~x ; -s ; not a == 1 ; a == not 1
2**53 + 1 == 2.0**53 ; 2**53 + 1 > 2.0**53 ; hi < 2.0**63 ; lo == -2.0**63
1 < 2 < 3 ; 3 < 2 < 1 // z ; 1 == 1.0 == True ; z and 1 // z ; a or 1 // z ; '' or v
1 // 0 if z else 2 ; 1 if z else 2 if z else 3 ; 1 if z ; a + ; () == 1 ; [,] ; [1,]
'a' + "b" ; 'it\'s' ; 'a"b\'' ; '\x41\u00e9\n\t\\\x01' ; s * 2 ; 2 * s ; s * -1 ; s + 1
s[1] ; s[-5] ; s[5] ; len(s) ; list(s) ; max(s) ; 'll' in s ; '' in s ; 1 in s
'a' < 'b' ; 'a' < 1 ; 'a' == 1 ; v[-1] ; v[-4] ; v[t] ; v[1.0] ; v[lo] ; a[0] ; v * x
v + v ; v * 2 ; z * v ; [] * hi ; v + 1 ; 2.0 in v ; 3 not in v ; 1 in a ; a in (7, 8)
[v] == [[1.0, 2, 4]] ; v < [1, 3] ; v < v + v ; [1, 'a'] < [2, 1] ; [1, 'a'] < [1, 1]
[[1, 2], [3]][0][1] ; list(range(b)) ; list(range(a, b, -3)) ; list(range(1, 2, z))
list(range(lo, hi, hi)) ; list(range(x)) ; range() ; [2**k for k in range(5) if k != 2]
[a for a in range(a)] ; [[j * k for j in range(k)] for k in v] ; [c for c in s]
[k for k in [k + 1 for k in v] if k > 2 if k < 5] ; [k if k > 1 else 0 for k in v]
[k for k in v] + [k] ; sum(k * k for k in v) ; max(-k for k in v) ; len(k for k in v)
any(1 // k for k in [1, 0]) ; any([1 // k for k in [1, 0]]) ; list(k for k in v)
all(1 // k for k in [2, 0]) ; all([]) ; any([]) ; all(s) ; min([]) ; min(a) ; min()
max(1, 1.0) ; min(1.0, 1, t) ; max(v, [2]) ; max(1, s) ; sum([]) ; sum(v, 0.5)
sum([v, v], []) ; sum([s], '') ; sum([t, t]) ; int(-x) ; int(1e19) ; int(' -1_2 ')
int('1.5') ; int('+3') ; int(v) ; float('1e3') ; float('nan') ; float('x') ; float(t)
bool([]) ; bool(s) ; bool(0.0) ; len(a) ; abs(s) ; abs(-0.0) ; ceil_div(lo, -1)
ceil_div(hi, 2) ; ceil_div(a, z) ; round_up(hi, 2) ; round_up(a, z) ; ceil_log(hi)
ceil_log(125, 5) ; ceil_log(126, base=5) ; ceil_log(2**53 + 1) ; ceil_log(8, 1)
"""


def whole(value: float) -> int:
    if value != int(value):
        raise ValueError(value)
    return int(value)


def ceil_div(a: float, b: float) -> int:
    return -(-whole(a) // whole(b))


def round_up(a: float, multiple: float) -> int:
    if multiple < 1:
        raise ValueError(multiple)
    return ceil_div(a, multiple) * whole(multiple)


def ceil_log(x: float, base: float = 2) -> int:
    if base < 2:
        raise ValueError(base)
    return next(k for k in range(65) if whole(base) ** k >= whole(x))


def bounded(value: object) -> object:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError
    if isinstance(value, float) and not math.isfinite(value):
        raise OverflowError
    if isinstance(value, complex):
        raise TypeError(value)
    return value


def tamed(left: object, right: object) -> object:
    """Shrink an exponent or shift count that CPython would never finish with.

    Past 64, the result either overflows or depends on the parity alone.
    """
    if isinstance(left, int) and isinstance(right, int):
        return min(right, 64 + right % 2)
    return right


class Bound(ast.NodeTransformer):
    """Pass the result of every operation through `bounded`."""

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow | ast.LShift):
            node.right = call("tamed", node.left, node.right)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return call("bounded", node)
        return node


def call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def ask_cpython(text: str) -> str | None:
    helpers = [ceil_div, round_up, ceil_log, bounded, tamed]
    scope = VARIABLES | {helper.__name__: helper for helper in helpers}
    try:
        tree = ast.parse(text, mode="eval")
        ast.fix_missing_locations(Bound().visit(tree))
        return repr(bounded(eval(compile(tree, "<case>", "eval"), scope)))
    except (ArithmeticError, IndexError, NameError, SyntaxError, TypeError, ValueError):
        return None


def expression(rng: random.Random, depth: int) -> str:
    """Mostly without brackets, so that precedence decides the result."""
    if depth == 0:
        return rng.choice(["a", "b", "z", "t", "x", "1", "2", "3", "5", "12", "0.1"])
    p, q, r = (expression(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice(
        [
            *(f"{p} {rng.choice(ARITHMETIC)} {q}" for _ in range(6)),
            f"({p} {rng.choice(ARITHMETIC)} {q})",
            f"{p} {rng.choice(COMPARISONS)} {q}",
            f"{p} {rng.choice(['and', 'or'])} {q}",
            f"{rng.choice(['-', '+', '~', 'not '])}{p}",
            f"{p} if {q} else {r}",
            f"({p} {rng.choice(['in', 'not in'])} [{q}, {r}])",
            f"{rng.choice(['abs', 'int', 'float', 'bool', 'ceil_log'])}({p})",
            f"{rng.choice(['min', 'max', 'ceil_div', 'round_up'])}({p}, {q})",
            f"{rng.choice(['max', 'any', 'all'])}({p} for a in v if {q})",
        ]
    )


def cases() -> list[str]:
    rng = random.Random(SEED)
    texts = [text for line in CHOSEN.strip().splitlines() for text in line.split(" ; ")]
    texts += [f"{p} {op} {q}" for op in [*ARITHMETIC, "<"] for p in EDGES for q in EDGES]
    texts += [f"29 {p} 3 {q} 2" for p in ARITHMETIC for q in ARITHMETIC]
    for _ in range(100):
        top, bottom = rng.getrandbits(63), rng.getrandbits(rng.randint(8, 63))
        texts.append(f"{rng.choice([top, -top])} / {bottom}")
    texts += [expression(rng, 4) for _ in range(RANDOM_CASES)]
    return list(dict.fromkeys(texts))


def main() -> None:
    warnings.simplefilter("ignore")
    rows = [list(VARIABLES.items()), *([text, ask_cpython(text)] for text in cases())]
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    Path(__file__).with_suffix(".jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
