"""Every kind of statement and call, each of which must run natively and leave no reference behind."""

import asyncio
import collections
import contextlib
import dataclasses
import gc
import heapq
import sys

TOKEN = object()
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True)
class Frozen:
    held: object
    count: int = 1000


class Base:
    def __init__(self, held):
        self.held = held
        self.weight = 0.5

    def get(self):
        return self.held

    @property
    def doubled(self):
        return self.weight * 2

    @doubled.setter
    def doubled(self, value):
        self.weight = value / 2

    @classmethod
    def make(cls, held):
        return cls(held)

    def __getitem__(self, key):
        return key, self.held

    def __enter__(self):
        return self.held

    def __exit__(self, *details):
        return True


class Derived(Base):
    def get(self):
        return [super().get()]


def every_form(a, b=2, /, c=3, *rest, d=4, **options):
    return a, b, c, rest, d, options


def calls(x, n):
    return (
        every_form(x),
        every_form(x, n, n, x, d=x, e=n),
        every_form(*[x, n], **{"c": x}),
        sorted([x], key=lambda _: n),
    )


def closures(x, n):
    def add(amount):
        nonlocal n
        n += amount
        return x

    return add(1000), add(0.5), n


def classes(x, n):
    made = Derived.make(x)
    made.doubled += n
    made.link = Base(Base(str(n)))
    made.link = made.link.held.held
    return made.get(), made[n], made.doubled, made.link, Frozen(x).count, Pair(x, n).right


def handlers(x, n):
    with Base(x) as held, contextlib.suppress(KeyError):
        raise ValueError(held)
    try:
        try:
            return {x: n}[n]
        finally:
            n += 1
    except KeyError as error:
        return error.args, n


def patterns(x, n):
    match [Frozen(x), {"n": n, "more": x}, *"ab"]:
        case [Frozen(held, count=1000), {"n": int(found), **rest}, first, *_]:
            return held, found, rest, first


def inner(x, n):
    sent = yield n * 1.5
    yield sent
    return x


def generators(x, n):
    def outer():
        yield (yield from inner(x, n))

    running = outer()
    return next(running), running.send(x), list(running), sum(i * n for i in range(3)), next(inner(x, n))


class Pause:
    def __await__(self):
        yield


async def waits(x):
    await Pause()
    return x


def coroutines(x, n):
    async def twice():
        return await waits(x), await waits(n + 1)

    running = twice()
    try:
        while True:
            running.send(None)
    except StopIteration as stop:
        return stop.value


def containers(x, n):
    first, *middle, last = [x, n + 1, n / 4, x]
    table = {key: value for key, value in zip("ab", middle)}
    heap = []
    for place, (key, value) in enumerate(table.items()):
        heapq.heappush(heap, (-value, place, x))
        table[key] += 1
    text = ""
    for key in {*table}:
        text += f"{table[key]!r:>8}"[1:]
    return first is last, heapq.heappop(heap), len(text), {**table, "c": x}


KINDS = [calls, closures, classes, handlers, patterns, generators, coroutines, containers]


async def numbers():
    for n in range(3):
        await asyncio.sleep(0)
        yield n


async def asynchronous():
    async with contextlib.aclosing(numbers()) as source:
        return [n async for n in source]


def groups():
    try:
        raise ExceptionGroup("both", [KeyError(1), ValueError(2)])
    except* KeyError as keys:
        print(keys.exceptions)
    except* ValueError as values:
        print(values.exceptions)


def usage():
    gc.collect()
    return sys.getrefcount(TOKEN), sys.getallocatedblocks()


def check_for_leaks(kind, count):
    for n in range(2000):
        kind(TOKEN, n)
    references, blocks = usage()
    for n in range(count):
        kind(TOKEN, n)
    # The free lists of numbers hold some hundreds of blocks.
    assert usage()[0] == references and usage()[1] < blocks + 1000, (kind, references, blocks, usage())


for kind in KINDS:
    print(kind("x", 1000))
    check_for_leaks(kind, int(sys.argv[1]))
print(asyncio.run(asynchronous()))
groups()
