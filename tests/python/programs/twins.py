"""Alternates calls that are far shorter than a sample takes to read, with frames of equal size."""
import time
import zlib

from viewer import warm_up

DATA = bytes(range(256)) * 64


def left_leaf(number):
    return number + 1


def right_leaf(number):
    return number + 2


def left(number):
    return left_leaf(number) * 2


def right(number):
    return right_leaf(number) * 3


def with_crc():
    return zlib.crc32(DATA)


def with_adler():
    return zlib.adler32(DATA)


def main():
    warm_up(lambda: sum(range(500000)))
    end = time.thread_time() + 0.7
    while time.thread_time() < end:
        for number in range(100):
            left(number)
            right(number)
        with_crc()
        with_adler()


main()
