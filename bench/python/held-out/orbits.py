"""Bodies orbit a star: slots, operator methods and floats."""

from math import sqrt


class Vector:
    __slots__ = ("x", "y", "z")

    def __init__(self, x, y, z):
        self.x, self.y, self.z = x, y, z

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z


def step(places, speeds, dt):
    for i, place in enumerate(places):
        pull = place * (-1.0 / sqrt(place.dot(place)) ** 3)
        for other in places:
            gap = other - place
            pull = pull + gap * (1e-4 / (gap.dot(gap) + 0.1))
        speeds[i] = speeds[i] + pull * dt
    return [place + speed * dt for place, speed in zip(places, speeds)]


def main():
    places = [Vector(1.0 + n / 4, 0.0, n / 50) for n in range(8)]
    speeds = [Vector(0.0, 1.0 / sqrt(place.x), 0.0) for place in places]
    for _ in range(8000):
        places = step(places, speeds, 0.002)
    print(" ".join(f"{place.x:.5f}" for place in places))


if __name__ == "__main__":
    main()
