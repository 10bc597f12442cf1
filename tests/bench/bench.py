"""The benchmark: `make bench`, or run this in the build directory.

Every round runs each case once, so that drift in the machine falls on all alike. A ratio is taken
within each round; the table gives the median over rounds, and the quartiles as the spread.
"""
import argparse
import glob
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading

import viewer

WORK = "tests/bench/work"
COLLECTOR = {"INTEL_LIBITTNOTIFY64": os.path.abspath("libitt-top-collector.so")}
FLOOR = {"INTEL_LIBITTNOTIFY64": os.path.abspath("tests/bench/floor.so")}


def figures(command, settings):
    output = subprocess.run(command, env={**os.environ, **settings}, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [float(word) for word in output.split()]


def loop(name, settings, tasks=10_000_000, threads=1):
    return lambda: figures([WORK, name, str(tasks), str(threads)], settings)


def watched():
    """At ten polls a second, which is ten times the usual."""
    with viewer.Viewer("-d", "100ms") as screen:
        reader = threading.Thread(target=screen.drain, args=(0.6,))
        reader.start()
        result = loop("nested", COLLECTOR, 15_000_000)()
        reader.join()
    return result


def tracy():
    header = glob.glob(os.environ["TRACY_PREFIX"] + "/include/**/TracyProtocol.hpp", recursive=True)[0]
    with open(header) as file:
        version = re.search(r"ProtocolVersion = (\d+)", file.read())[1]
    sink = os.path.join(os.path.dirname(__file__), "tracy_sink.py")
    return figures(["unshare", "-rn", sys.executable, sink, "tests/bench/tracy", "10000000", version], {})


def alternating(command, base, changed, rounds=15):
    """The machine drifts by far more than the effect, so many short runs alternate."""
    runs = [[figures(command, settings)[0] for settings in (base, changed, changed, base)] for _ in range(rounds)]
    return [statistics.median(b for _, b, _, _ in runs),
            statistics.median((b + c) / (a + d) for a, b, c, d in runs)]


def onednn():
    one = {"OMP_NUM_THREADS": "1"}
    return alternating(["tests/bench/onednn"], one, {**COLLECTOR, **one})


def locks():
    return alternating([NEEDS["locks"]], COLLECTOR, {**COLLECTOR, "ITT_TOP_LOCKS": "1"}, 5)


def readings(length_us):
    command = [WORK, "lasting", str(250_000 // length_us), "1", str(length_us * 1000)]
    return lambda: alternating(command, {**COLLECTOR, "ITT_TOP_CPU": "0"}, COLLECTOR, 1)


LENGTHS_US = (1, 4, 20, 100, 200, 1000)
CASES = {
    "floor": loop("nested", FLOOR),
    "nested": loop("nested", COLLECTOR),
    "watched": watched,
    "floor, two threads": loop("nested", FLOOR, threads=2),
    "two threads": loop("nested", COLLECTOR, threads=2),
    "long": loop("nested", COLLECTOR, 50_000_000),
    **{name: loop(name, COLLECTOR, 5_000_000) for name in ("siblings", "deep", "create", "id", "overlapped", "tag")},
    "unique": loop("unique", COLLECTOR, 1_000_000),
    "no cpu": loop("nested", {**COLLECTOR, "ITT_TOP_CPU": "0"}),
    **{f"{length} us": readings(length) for length in LENGTHS_US},
    "locks": locks,
    "scattered": loop("scattered", COLLECTOR, 1_000_000),
    "paused": loop("nested", {**COLLECTOR, "ITT_TOP_PAUSED": "1"}),
    "filtered": loop("nested", {**COLLECTOR, "ITT_TOP_DOMAINS": "!bench"}),
    "monotonic": loop("nested", {**COLLECTOR, "ITT_TOP_CLOCK": "monotonic"}, 2_000_000),
    "stub": loop("nested", {}, 100_000_000),
    "load": lambda: figures([WORK], COLLECTOR),
    "tracy": tracy,
    "onednn": onednn,
}
NEEDS = {"tracy": "tests/bench/tracy", "onednn": "tests/bench/onednn", "locks": "tests/clients/tbb-grain"}

# What is measured, its case, which of the case's figures, the case it is divided by, and the target.
THREAD, PROCESS = 0, 1
OWN_RATIO = "without"  # the case's second figure is its ratio
LINES = [
    ("Floor: two clock reads", "floor", THREAD, None, None),
    ("Nested task", "nested", THREAD, "floor", 1.35),
    ("  beside Tracy, calling thread", "nested", THREAD, "tracy", None),
    ("  beside Tracy, whole process", "nested", PROCESS, "tracy", 0.5),
    ("  beside ITT_TOP_CPU=0", "nested", THREAD, "no cpu", 1.1),
    ("  with a viewer attached", "watched", THREAD, "nested", 1.05),
    ("  on two threads at once", "two threads", PROCESS, "nested", 1.05),
    ("  in a run five times as long", "long", THREAD, "nested", None),
    ("Floor on two threads at once", "floor, two threads", PROCESS, "floor", None),
    ("Tracy, calling thread", "tracy", THREAD, "floor", None),
    ("Tracy, whole process", "tracy", PROCESS, "floor", None),
    ("1,000 sibling names", "siblings", THREAD, "floor", 1.7),
    ("Depth 100", "deep", THREAD, "floor", 1.7),
    ("string_handle_create each time", "create", THREAD, "floor", 2.2),
    ("Task with an id", "id", THREAD, "floor", 2.5),
    ("Task with a tag of four values", "tag", THREAD, "floor", 2.2),
    ("  with a unique number", "unique", THREAD, "floor", None),
    ("Overlapped, 10,000 in flight", "overlapped", THREAD, "floor", 3.5),
    ("  with scattered ids", "scattered", THREAD, "floor", 3.5),
    ("Paused", "paused", THREAD, "floor", 0.5),
    ("Filtered out", "filtered", THREAD, "floor", 0.5),
    ("ITT_TOP_CLOCK=monotonic", "monotonic", THREAD, "floor", None),
    ("Stub with no collector", "stub", THREAD, None, 1),
    ("Loading, and the first task", "load", THREAD, None, 1_000_000),
    ("oneDNN layer", "onednn", THREAD, OWN_RATIO, 1.01),
    *((f"CPU readings, tasks of {length} us", f"{length} us", THREAD, OWN_RATIO, 1.01) for length in LENGTHS_US),
    ("parallel_for with --locks", "locks", THREAD, OWN_RATIO, 1.03),
]


def spread(values, digits):
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def verdict(value, target):
    return "" if target is None else f"{target:,} {'met' if value <= target else 'MISSED'}"


def bench_collector(rounds, only):
    cases = {name: case for name, case in CASES.items()
             if os.path.exists(NEEDS.get(name, WORK)) and (not only or name in only + ["floor"])}
    results = [{name: case() for name, case in cases.items()} for _ in range(rounds)]

    print(f"{'':32}{'ns: median (quartiles)':>28}{'ratio':>22}  {'to':13}target")
    for title, name, figure, base, target in LINES:
        if name not in cases or base not in (None, OWN_RATIO, *cases):
            if not only:
                print(f"{title:32}{'not built':>28}")
            continue
        values = [result[name][figure] for result in results]
        ratios = [result[name][1] if base == OWN_RATIO else result[name][figure] / result[base][figure]
                  for result in results] if base else values
        print(f"{title:32}{spread(values, 1 if values[0] < 1000 else 0):>28}{spread(ratios, 3) if base else '':>22}"
              f"  {base or '':13}{verdict(statistics.median(ratios), target)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("only", nargs="*", help="names of cases")
    arguments = parser.parse_args()

    os.environ.pop("INTEL_LIBITTNOTIFY64", None)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["ITT_TOP_DIR"]:
        bench_collector(arguments.rounds, arguments.only)


if __name__ == "__main__":
    main()
