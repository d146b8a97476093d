"""Generates random functions, and compares what they do compiled with what they do interpreted.

    fuzz.py DRAGOMAN PYTHON FIRST_SEED MODULES FUNCTIONS_EACH

Results, exceptions, tracebacks, what callees see in frames and the order of finalizers are all compared.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NUMBERS = "0 1 2 3 7 -1 -6 255 257 1000 0.5 -2.25 -0.0 1e300 1e-200 True".split()
EDGES = [f"({sign}2**{bits}{nudge})" for sign in ("", "-") for bits in (30, 53, 60, 61, 63) for nudge in ("", "-1")]
OTHERS = ["None", "'a'", "'7'", "'word'", "(1, 2)", "[3, 4.5]", "float('nan')", "Noisy(1)", "Noisy(2.5)", "Point(1, 2)"]
PLACES = ["p.x", "p.y", "q.x", "q.y", "items[0]", "items[-1]", "items[i]", "table['k']", "table[i]", "p.size"]
FUNCTIONS = "abs int float len twice clamp same p.shifted math.sqrt str Noisy -  not ~".split()


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def atom(self):
        kind = self.random.choices(["abc", NUMBERS, PLACES, EDGES, OTHERS, ["i", "LEVEL"]], [40, 22, 20, 4, 3, 8])[0]
        return self.pick(kind)

    def value(self, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.atom()
        x, y, z = (self.value(depth - 1) for _ in range(3))
        return self.pick(
            [
                *[f"({x} {self.pick('+-*')} {y})"] * 6,
                f"({x} {self.pick(['/', '//', '%', '&', '|', '^'])} {y})",
                f"({x} {self.pick(['<< 3', '<< 40', '>> 2', '** 2', '% 7', '// 3', '& 255'])})",
                f"({self.pick(FUNCTIONS)}({x}))",
                f"({self.pick(FUNCTIONS)}({x}))",
                f"{self.pick(['min', 'max', 'table.get', 'either'])}({x}, {y})",
                f"({x} if {self.test(0)} else {y})",
                f"({x} {self.pick(['and', 'or'])} {y})",
                self.pick(
                    [f"Record({x}, {y}).y", f"Pair({x}, {y})[0]", f"either(y={x}, x={y})", f"[{x}, {y}, {z}][i]"]
                ),
                self.pick(
                    [f"sum(n + {x} for n in (1, 2))", f"(c := {x})", f"peek({x})", f"[n * {x} for n in (1, 2)][1]"]
                ),
            ]
        )

    def test(self, depth=1):
        x, y = self.value(depth), self.value(depth)
        comparison = f"{x} {self.pick(['<', '<=', '==', '!=', '>', '>='])} {y}"
        others = [
            x,
            f"{x} in items",
            f"{x} not in table",
            f"isinstance({x}, (int, str))",
            f"0 <= {x} < {y}",
            "a is None",
        ]
        return self.pick([comparison, comparison, self.pick(others)])

    def block(self, depth):
        return ["    " + line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth)]

    def statement(self, depth):
        target, other = (self.pick(self.pick(["abc", "abc", PLACES])) for _ in range(2))
        if depth == 0 or self.random.random() < 0.55:
            simple = [
                *[f"{target} = {self.value()}"] * 3,
                *[f"{target} {self.pick('+-*')}= {self.value(1)}"] * 2,
                f"{target}, {other} = {self.value(1)}, {target}",
                f"{target} = {other} = {self.value(1)}; log(identical({target}, {other}))",
                f"items.append({self.value(1)})",
                f"log({self.value()})",
                self.pick(
                    ["peek(0)", "patch()", "del c", "vars(p)", "heapq.heappush(items, a)", "b = heapq.heappop(items)"]
                ),
            ]
            return [self.pick(simple)]
        kind = self.pick(["if", "for", "for", "try", "try", "with"])
        if kind == "if":
            return [f"if {self.test()}:", *self.block(depth - 1), "else:", *self.block(depth - 1)]
        if kind == "for":
            source = ["i in range(3)", "i, b in enumerate(items[:2])", "c in counted(a)", "_, a in dict(table).items()"]
            return [f"for {self.pick(source)}:", *self.block(depth - 1)]
        if kind == "with":
            return [f"with Noisy({self.atom()}):", *self.block(depth - 1)]
        handler = ["except Exception as error:", "    log(describe(error))"]
        return ["try:", *self.block(depth - 1), *self.pick([handler, handler, ["finally:", *self.block(0)]])]

    def function(self, name):
        ending = self.pick(["return a, b, c", f"return {self.value()}", f"yield {self.value()}; yield a, b"])
        return [f"def {name}(a, b, p, q, items, table):", "    c = i = 1", *self.block(2), f"    {ending}", ""]


def module(seed, count):
    writer = Writer(seed)
    lines = [line for index in range(count) for line in writer.function(f"case{index}")]
    return "\n".join([Path(__file__).with_name("fuzz_prelude.py").read_text(), *lines, f"run_cases({count})", ""])


def main(dragoman, python, first_seed, modules, count):
    for seed in range(int(first_seed), int(first_seed) + int(modules)):
        folder = tempfile.mkdtemp(prefix=f"dragoman-fuzz-{seed}-")
        path = Path(folder, "cases.py")
        path.write_text(module(seed, int(count)))
        environment = {**os.environ, "PYTHONWARNINGS": "ignore", "DRAGOMAN_STATS": "1"}
        expected, found = (
            subprocess.run([*start, path], capture_output=True, text=True, env=environment)
            for start in ([python], [dragoman, "run", "--python", python])
        )
        pairs = zip(expected.stdout.splitlines(), found.stdout.splitlines())
        differences = [f"interpreted: {one}\ncompiled:    {other}" for one, other in pairs if one != other]
        if differences or expected.returncode or found.returncode or " 0 frames handed back" not in found.stderr:
            sys.exit("\n".join([f"{path}: {len(differences)} differ", *differences[:3], found.stderr[-500:]]))
        shutil.rmtree(folder)
        print(f"seed {seed}: {count} functions agree", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
