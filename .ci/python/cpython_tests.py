"""Runs modules of CPython's own `test` package interpreted and compiled, and compares the outcome of each test.

cpython_tests.py DRAGOMAN PYTHON [MODULE...]
"""

import importlib
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MODULES = """grammar augassign binop builtin call class contextlib coroutines asyncgen dataclasses decorators descr dict
dynamic exceptions except_star exception_variations extcall finalization float frame fstring funcattrs generators genexps
iter keywordonlyarg listcomps long named_expressions patma positional_only_arg property raise scope super sys_setprofile
sys_settrace with yield_from""".split()


def record_outcomes(module: str, path: str) -> None:
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(module))
    result = unittest.TextTestRunner(stream=io.StringIO()).run(suite)
    failures = {test.id(): trace for test, trace in result.failures + result.errors}
    Path(path).write_text(json.dumps({"run": result.testsRun, "skipped": len(result.skipped), "failures": failures}))


def differences(dragoman: str, python: str, module: str) -> list[str]:
    outcomes = []
    for start in ([python, __file__], [dragoman, "run", "--python", python, "--include", module, __file__, "--"]):
        with tempfile.TemporaryDirectory() as folder:
            command = [*start, "--record", module, "outcomes.json"]
            process = subprocess.run(command, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            if process.returncode:
                return [f"{start[0]} ended with {process.returncode}\n{process.stderr[-2000:]}"]
            outcomes.append(json.loads(Path(folder, "outcomes.json").read_text()))
    interpreted, compiled = outcomes
    counts = [line for line in process.stderr.splitlines() if "native calls" in line]
    print(f"{module}: {compiled['run']} tests; {' '.join(counts[-1:])}", flush=True)
    differing = interpreted["failures"].keys() ^ compiled["failures"].keys()
    found = [f"{test}\n{compiled['failures'].get(test, 'passes only compiled')[-1200:]}" for test in sorted(differing)]
    found += [f"a different number was {key}" for key in ("run", "skipped") if interpreted[key] != compiled[key]]
    return found if counts else [*found, "nothing ran natively"]


def main(dragoman: str, python: str, *chosen: str) -> int:
    os.environ["DRAGOMAN_STATS"] = "1"
    failed = False
    for name in chosen or MODULES:
        for difference in differences(os.path.abspath(dragoman), python, f"test.test_{name}"):
            print("DIFFERS", difference, flush=True)
            failed = True
    return failed


if __name__ == "__main__":
    if sys.argv[1] == "--record":
        record_outcomes(*sys.argv[2:])
    else:
        sys.exit(main(*sys.argv[1:]))
