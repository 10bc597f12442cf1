"""`scenes.py SCENE` makes the calls of one test through the `nvtx` package."""
import os
import sys
import threading
import time

import nvtx


def threads():
    def work(started):
        for _ in range(1000):
            with nvtx.annotate("outer"), nvtx.annotate("inner", domain="library"):
                nvtx.mark("tick")
        for each in started:
            nvtx.end_range(each)

    workers = [threading.Thread(target=work, args=([nvtx.start_range("request", domain="library") for _ in range(50)],))
               for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def interleaved():
    """The ranges overlap only briefly, so one that got the other's end would have the wrong length."""
    before = time.monotonic_ns()
    nvtx.push_range("first", domain="a")
    nvtx.push_range("second", domain="b")
    nvtx.pop_range(domain="a")
    first_ns = time.monotonic_ns() - before
    time.sleep(0.05)
    nvtx.pop_range(domain="b")
    with open("first_ns", "w") as file:
        print(first_ns, file=file)
    for _ in range(1000):
        nvtx.push_range("left", domain="a")
        nvtx.push_range("right", domain="b")
        nvtx.pop_range(domain="a")
        nvtx.pop_range(domain="b")


def forks():
    started = nvtx.start_range("request")
    with nvtx.annotate("parent"):
        child = os.fork()
    nvtx.end_range(started)
    for _ in range(3 if child else 5):
        with nvtx.annotate("in parent" if child else "in child"):
            pass
    if child:
        os.waitpid(child, 0)


def unmatched():
    with nvtx.annotate("whole", domain="a"):
        nvtx.pop_range(domain="b")
        nvtx.mark("still inside", domain="a")
        with nvtx.annotate("part", domain="a"):
            pass
    started = nvtx.start_range("request")
    nvtx.end_range(started)
    nvtx.end_range(started)


def obedient():
    """Runs each line of its input, and answers when it has."""
    for line in sys.stdin:
        exec(line, globals())
        print("done", flush=True)


globals()[sys.argv[1]]()
