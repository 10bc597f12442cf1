"""Runs functions of several shapes in turn, and writes the CPU time of each to measured.json."""
import json
import random
import time
import zlib

from viewer import warm_up

DATA = bytes(random.Random(1).choices(b"abcdefgh", k=40000))


def plain_loop(count):
    total = 0
    for number in range(count * 600):
        total += number % 7


class Loader:
    def __init__(self, count):
        self.rows = [str(number) for number in range(count * 200)]


def numbers(count):
    for number in range(count):
        yield number * number


def through_generator(count):
    return sum(numbers(count * 200))


def through_callback(count):
    return sorted(range(count * 100), key=lambda number: -number)


def recursive(count):
    return count < 2 or recursive(count // 2) + recursive(count - count // 2)


def many_calls(count):
    recursive(count * 200)


def construct(count):
    Loader(count)


def in_library(count):
    zlib.compress(DATA[: count * 200], 9)


def before_sleep(count):
    return [number / 3 for number in range(count * 200)]


def main():
    functions = [plain_loop, construct, through_generator, through_callback, many_calls,
                 in_library, before_sleep]
    warm_up(lambda: [function(100) for function in functions])
    measured = {function.__name__: 0 for function in functions}
    sizes = random.Random(2)
    # Five points are then over five standard errors of any share.
    while sum(measured.values()) < 7e9:
        for function in functions:
            start = time.thread_time_ns()
            function(sizes.randrange(100, 200))
            measured[function.__name__] += time.thread_time_ns() - start
        time.sleep(0.005)
    with open("measured.json", "w") as file:
        json.dump(measured, file)


main()
