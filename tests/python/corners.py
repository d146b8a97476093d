"""Corners in which compiled code must print just what the interpreter prints."""

import sys
import traceback


def check(f):
    try:
        print(f.__name__, f())
    except BaseException as e:
        print(f.__name__, type(e).__name__, e, [(s.name, s.lineno) for s in traceback.extract_tb(e.__traceback__)])


@check
def tracing_starts_in_a_handler():
    ev = []

    def tr(f, e, a):
        ev.append((e, f.f_lineno - f.f_code.co_firstlineno))
        return tr

    def start():
        sys._getframe(1).f_trace = tr
        sys.settrace(tr)

    x = 1000 * len(ev) + 5.5
    for i in range(2):
        try:
            try:
                1 / 0
            finally:
                if i == 0:
                    start()
                y = x + i
        except ZeroDivisionError:
            x += 1
    sys.settrace(None)
    return ev, x, y


@check
def not_a_context():
    with 3:
        pass


@check
def keyword_twice():
    return dict(a=1, **{"a": 2})


@check
def not_a_mapping():
    return print(**3)


@check
def not_iterable():
    return [*3]


@check
def missing_import():
    from os import nothing


@check
def too_many_values():
    a, b = [1] * 3


@check
def not_awaitable():
    async def c():
        await 3

    c().send(None)


@check
def lone_exception_in_a_group():
    try:
        raise KeyError(1)
    except* KeyError as g:
        r = [s.name for s in traceback.extract_tb(g.__traceback__)]
    return r


@check
def generator_raises_stop():
    def g():
        raise StopIteration
        yield

    return list(g())


@check
def throw_through_delegation():
    def a():
        try:
            yield 1
        except KeyError:
            return 5

    def b():
        try:
            x = yield from a()
            yield x * 1000
            yield x
        finally:
            print("fin")

    g = b()
    next(g)
    return g.throw(KeyError), [v for v in g]


@check
def interpreter_resumes_in_a_handler():
    def g():
        with open(__file__):
            try:
                raise KeyError
            except KeyError:
                str(1)
                yield 1
                raise

    x = g()
    next(x)
    return getattr(type(x), "__next__")(x)


@check
def callee_writes_locals():
    def w():
        sys._getframe(1).f_locals["x"] = [9]

    x = [1]
    return [x, w(), x]


@check
def ranges():
    return (
        [[i for i in range(*a)] for a in [(0,), (5, 0, -2)]],
        [i for i in range(5, 0, -2)],
        [i for i in range(-3, 9, 5)],
        [i for i in range(3, 3)],
        [i for i in range(0, 5, 0)],
    )


@check
def generic():
    if sys.version_info >= (3, 12):
        from type_parameters import describe

        return describe()


@check
def recursion_through_descriptors():
    class A:
        @property
        def p(self):
            return self.p

        def __getitem__(s, k):
            return s[k]

    try:
        A().p
    except RecursionError:
        pass
    try:
        A()[1]
    except RecursionError:
        return "ok"


@check
def finalizer_order():
    class N:
        def __init__(s, n):
            s.n = n

        def __del__(s):
            print(s.n, end=" ")

        def __add__(s, o):
            return 1

        def __lt__(s, o):
            return 1

        def __getitem__(s, o):
            return 1

        def __setitem__(s, o, v):
            pass

        def __contains__(s, o):
            return 1

        def __call__(s, *a):
            return 1

    N(1) + N(2)
    N(3) < N(4)
    N(5)[N(6)]
    N(7)[N(8)] = N(9)
    N(10) in N(11)
    N(12)(N(13), N(14))
    N(15) is N(16)
    N(17).x = N(18)
    isinstance(N(19), int)
    max(N(20), N(21))
    N(22)[N(23) : N(24)]
    (lambda a, b: 0)(N(25), N(26))
    N(27) | N(28)
