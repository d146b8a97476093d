"""Ordinary Python. Compare `python3 primes.py` with `dragoman primes.py`, and try `dragoman show pseudo primes.py`."""


def is_prime(number):
    divisor = 2
    while divisor * divisor <= number:
        if number % divisor == 0:
            return False
        divisor += 1
    return number > 1


print(sum(1 for number in range(200_000) if is_prime(number)), "primes below 200,000")
