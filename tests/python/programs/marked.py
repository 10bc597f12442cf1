"""Alternates two functions, each in a task of its own."""
import time

import ittapi
from viewer import warm_up


def parse():
    return sum(range(100000))


def render():
    return sum(range(100000))


warm_up(lambda: sum(range(500000)))
end = time.thread_time() + 0.7
while time.thread_time() < end:
    with ittapi.task("first"):
        parse()
    with ittapi.task("second"):
        render()
