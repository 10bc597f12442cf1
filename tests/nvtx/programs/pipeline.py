"""`pipeline.py BATCHES [FILE]` is marked with NVTX alone. Every fifth batch is a PNG, which loads slowly.

FILE gets the nanoseconds spent in loading those, as measured just inside and just outside the range.
"""
import sys
import time

import nvtx


@nvtx.annotate(domain="pipeline")
def train():
    time.sleep(0.001)


outside_ns = inside_ns = 0
for batch in range(int(sys.argv[1])):
    is_png = batch % 5 == 0
    with nvtx.annotate("batch", domain="pipeline", payload=batch):
        before = time.monotonic_ns()
        with nvtx.annotate("load", domain="pipeline", category="png" if is_png else "jpeg"):
            start = time.monotonic_ns()
            time.sleep(0.02 if is_png else 0.001)
            inside_ns += is_png * (time.monotonic_ns() - start)
        outside_ns += is_png * (time.monotonic_ns() - before)
        train()
if len(sys.argv) > 2:
    with open(sys.argv[2], "w") as file:
        print(inside_ns, outside_ns, file=file)
