"""Runs in the target interpreter, and reports as JSON on the interpreter or on the bytecode of one source.

    probe.py interpreter
    probe.py compile FILE_NAME MODULE_NAME OPTIMIZE < source

`interpreter` must also work on versions that Dragoman does not support.
"""

from __future__ import annotations

import json
import sys
from types import CodeType


def why_unsupported() -> str | None:
    import sysconfig

    if sys.implementation.name != "cpython":
        return f"it is {sys.implementation.name}, not CPython"
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        return "it is Python {}.{}, not 3.11 to 3.14".format(*sys.version_info)
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "it is a free-threaded build"
    if hasattr(sys, "gettotalrefcount") or hasattr(sys, "getobjects"):
        return "it is a debug build"
    return "it is a 32-bit build" if sys.maxsize < 2**32 else None


def describe_interpreter() -> object:
    import importlib.machinery
    import sysconfig

    return {
        "version": sys.version,
        "minor": sys.version_info[1],
        "unsupported": why_unsupported(),
        "include": sysconfig.get_path("include"),
        "prefix": sys.base_prefix,
        "suffix": importlib.machinery.EXTENSION_SUFFIXES[0],
    }


def describe_constant(value: object) -> object:
    if type(value) is int:
        return {"int": value} if abs(value) < 2**63 else "other"
    if type(value) is float:
        import struct

        return {"float": struct.unpack("Q", struct.pack("d", value))[0]}
    kinds = {type(None): "none", str: "text", slice: "slice", CodeType: "code"}
    return {"bool": value} if type(value) is bool else kinds.get(type(value), "other")


def printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def show_constant(value: object) -> str:
    if isinstance(value, CodeType):
        return f"<code {value.co_qualname}>"
    try:
        text = repr(sorted(value, key=repr) if isinstance(value, frozenset) else value)
    except (ValueError, RecursionError):
        text = "<too large to show>"
    return printable(text if len(text) <= 60 else text[:57] + "...")


def describe_instructions(code: CodeType) -> list[object]:
    """Reads the code units directly, which is many times faster than `dis.get_instructions`."""
    import dis

    units, positions = code.co_code, list(code.co_positions())
    offsets = [offset for offset in range(len(units) // 2) if dis.opname[units[2 * offset]] != "CACHE"]
    described: list[object] = []
    start = argument = 0
    for offset, after in zip(offsets, [*offsets[1:], len(units) // 2], strict=True):
        opcode, argument = units[2 * offset], argument << 8 | units[2 * offset + 1]
        name = dis.opname[opcode]
        if name == "EXTENDED_ARG":
            continue
        target = None
        if opcode in dis.hasjrel and name != "END_ASYNC_FOR":
            target = after - argument if "BACKWARD" in name else after + argument
        described.append([name, argument, start, offset, after, target, [max(n or 0, 0) for n in positions[offset]]])
        start, argument = after, 0
    return described


def describe_code(code: CodeType, described: list[object]) -> list[object]:
    """Adds `code` and then all the code inside it."""
    import dis

    cells = tuple(name for name in code.co_cellvars if name not in code.co_varnames)
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    described.append(
        {
            "name": code.co_name,
            "qualified_name": code.co_qualname,
            "flags": code.co_flags,
            "positional_count": code.co_argcount,
            "keyword_only_count": code.co_kwonlyargcount,
            "first_line": code.co_firstlineno,
            "stack_size": code.co_stacksize,
            "locals": code.co_varnames + cells + code.co_freevars,
            "names": code.co_names,
            "constants": [[describe_constant(value), show_constant(value)] for value in code.co_consts],
            "instructions": describe_instructions(code),
            "handlers": [[h.start // 2, h.end // 2, h.target // 2, h.depth, h.lasti] for h in handlers],
        }
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            describe_code(constant, described)
    return described


def describe_problem(message: str, line: int | None, start: int | None = None, end: int | None = None) -> object:
    return {"message": printable(message), "line": max(line or 0, 0), "columns": [max(n or 0, 0) for n in (start, end)]}


def compile_source(file_name: str, module_name: str, optimize: str) -> object:
    import marshal
    import warnings

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SyntaxWarning)
        try:
            code = compile(sys.stdin.buffer.read(), file_name, "exec", dont_inherit=True, optimize=int(optimize))
        except SyntaxError as error:
            end = error.end_offset if error.end_lineno == error.lineno else None
            return {"error": describe_problem(error.msg, error.lineno, error.offset, end)}
        except (ValueError, RecursionError, MemoryError) as error:
            return {"error": describe_problem(str(error) or "the source is nested too deeply", None)}
    symbol = "PyInit_" + module_name if module_name.isascii() else "PyInitU_" + module_name.encode("punycode").decode()
    module = {
        "minor": sys.version_info[1],
        "init_symbol": symbol.replace("-", "_"),
        "marshalled": marshal.dumps(code).decode("latin-1"),
        "codes": describe_code(code, []),
        "warnings": [describe_problem(str(warning.message), warning.lineno) for warning in caught],
    }
    return {"module": module}


if __name__ == "__main__":
    report = describe_interpreter() if sys.argv[1] == "interpreter" else compile_source(*sys.argv[2:])
    sys.stdout.write(json.dumps(report))
