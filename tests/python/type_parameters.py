"""The syntax of 3.12, for corners.py."""

type A[T] = list[T]


class B[T: int]:
    def m[U](self, x: U) -> T:
        return x


def describe():
    return A, A.__module__, B.__type_params__, B.__type_params__[0].__module__, B().m(1), B.m.__annotations__
