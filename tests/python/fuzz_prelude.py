"""What the functions that fuzz.py generates work with."""

import collections
import dataclasses
import gc
import heapq  # noqa: F401
import math  # noqa: F401
import sys
import traceback

LEVEL = 5
events = []
Pair = collections.namedtuple("Pair", "x y")


@dataclasses.dataclass
class Record:
    x: object
    y: object


class Noisy:
    def __init__(self, value):
        self.label = show(value)

    def __del__(self):
        events.append("del " + self.label)

    def __add__(self, other):
        return Noisy([self, other])

    def __rmul__(self, other):
        return peek(other)

    def __hash__(self):
        return 1

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        return kind is TypeError


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def shifted(self, by):
        return self.x + by

    @property
    def size(self):
        return self.x - self.y

    @size.setter
    def size(self, value):
        self.y = value


class Slotted:
    __slots__ = ("x", "y")


def twice(x):
    return x + x


def clamp(x):
    return 0 if x < 0 else x


def same(x):
    events.append("same")
    return x


def either(x, y=None):
    return x or y


def identical(x, y):
    return x is y


def counted(start):
    yield start
    yield start + 1


def show(value, depth=0):
    if isinstance(value, (list, tuple, dict)):
        parts = list(value.items() if isinstance(value, dict) else value[:8]) if depth < 3 else []
        return f"{type(value).__name__}{len(value)}[{' '.join(show(part, depth + 1) for part in parts)}]"
    if isinstance(value, int):
        return hex(value)[:200] + type(value).__name__
    if isinstance(value, str):
        return "address" if "0x" in value else value[:40]
    return repr(value) if isinstance(value, (float, complex)) else getattr(value, "label", type(value).__name__)


def log(value):
    events.append(show(value))


def peek(value):
    frame = sys._getframe(1)
    log([frame.f_lineno, *(frame.f_locals.get(name) for name in "abci")])
    return value


def patch():
    global LEVEL, twice
    LEVEL, twice = LEVEL + 0.5, same if twice is ORIGINALS[0] else ORIGINALS[0]
    Point.shifted = either if Point.shifted is ORIGINALS[1] else ORIGINALS[1]
    if not globals().pop("abs", None):
        globals()["abs"] = same


def describe(error):
    # Once 3.11 has fused two loads of locals, it blames the first for the second.
    has_columns = not isinstance(error, UnboundLocalError)
    places = [f"{s.name}:{s.lineno}:{has_columns and s.colno}" for s in traceback.extract_tb(error.__traceback__)]
    return [type(error).__name__, str(error)[:40], str(error)[40:], places]


ORIGINALS = twice, Point.shifted
INPUTS = [(3, 4), (300, -7), (1.5, 2), (2**31, 2**40), (0.25, -8.0), (2**62, 0), (-1, 1e18), (None, 5)]


def run_case(function, a, b):
    p, q = Point(b, 1000 + b), Slotted()
    q.x, q.y = b * 0.5, 9
    items, table = [b * 3, 2, 0.5], {"k": b + 999, 0: 1, 1: 2.5, 2: 500}
    try:
        result = function(Noisy("a") if a is None else a, b, p, q, items, table)
        log(list(result) if hasattr(result, "send") else result)
    except Exception as error:
        log(describe(error))
    log([p.x, p.y, q.x, q.y, items, table])


def run_cases(count):
    if sys.platform == "linux":
        # A sequence times a large int must fail at once.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
    gc.disable()
    for index in range(count):
        for a, b in INPUTS:
            run_case(globals()[f"case{index}"], a, b)
            print(index, a, b, "; ".join(events))
            events.clear()
