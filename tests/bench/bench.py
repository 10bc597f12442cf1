"""The benchmark: `make bench`, or run this in the build directory.

Every round runs each case once, so that drift in the machine affects all cases alike. A ratio is taken
within each round; the table gives the median over rounds, and the quartiles as the spread.
On a shared host it also gives the best ratio: a case's minimum time over its base's minimum.
With --baseline, each plain loop also runs with another build of the collector, and is compared with it likewise.
"""
import argparse
import dataclasses
import glob
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile

from viewer import COLLECTOR, Viewer, running, verdict

WORK = "tests/bench/work"
FLOOR, MONOTONIC_FLOOR, WITHOUT_SLOW, CLANG = (
    {"INTEL_LIBITTNOTIFY64": os.path.abspath(f"tests/bench/{name}.so")}
    for name in ("floor", "floor-monotonic", "without-slow", "clang"))
STANDBY = {**COLLECTOR, "ITT_TOP_STANDBY": "1"}


def figures(command, settings):
    output = subprocess.run(command, env={**os.environ, **settings}, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [float(word) for word in output.split()]


@dataclasses.dataclass(frozen=True)
class Loop:
    """One run of a loop of work.c."""
    name: str
    settings: dict
    tasks: int = 10_000_000
    threads: int = 1
    length: int = 0
    program: str = WORK

    def __call__(self):
        return figures([self.program, self.name, *map(str, (self.tasks, self.threads, self.length))], self.settings)

    def uses_collector(self):
        return self.program == WORK and COLLECTOR.items() <= self.settings.items()


def watched():
    """At ten polls a second, which is ten times the usual."""
    with Viewer("--no-stacks", "-d", "100ms") as screen:
        return screen.drain_during(Loop("nested", COLLECTOR, 15_000_000))[0]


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


def keeping_slow(*work):
    return lambda: alternating([WORK, *work], WITHOUT_SLOW, COLLECTOR, 3)


def beside_viewer(measure, *arguments):
    """The time beside a viewer with stacks and findings, its ratio to that with none, and the viewer's share of a core."""
    before = measure()
    with Viewer("--stacks", *arguments) as screen:
        screen.drain_during(measure)  # The viewer reads symbols, and chooses how to sample each thread.
        during, share = screen.drain_during(measure)
    return [during, 2 * during / (before + measure()), share]


def sampled(*command):
    return lambda: beside_viewer(lambda: figures(command, {**COLLECTOR, "OMP_NUM_THREADS": "1"})[-1])


def redis():
    """Fifty clients send GET as fast as the server answers. The figure is the wall time for each request."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])

    def measure():
        output = subprocess.check_output(["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-t", "get", "-n", "150000", "--csv"])
        return 1e9 / float(output.splitlines()[-1].split(b'"')[3])

    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "") as server:
        if not any(b"Ready to accept" in line for line in server.stdout):
            sys.exit("redis-server did not start")
        return beside_viewer(measure, "-p", str(server.pid))


def locks():
    return alternating([NEEDS["locks"]], COLLECTOR, {**COLLECTOR, "ITT_TOP_LOCKS": "1"}, 5)


def readings(length_us):
    command = [WORK, "lasting", str(250_000 // length_us), "1", str(length_us * 1000)]
    return lambda: alternating(command, {**COLLECTOR, "ITT_TOP_CPU": "0"}, COLLECTOR, 1)


LENGTHS_US = (1, 4, 20, 100, 200, 1000)
CASES = {
    "floor": Loop("nested", FLOOR),
    "nested": Loop("nested", COLLECTOR),
    "watched": watched,
    "floor, two threads": Loop("nested", FLOOR, threads=2),
    "two threads": Loop("nested", COLLECTOR, threads=2),
    "long": Loop("nested", COLLECTOR, 50_000_000),
    **{name: Loop(name, COLLECTOR, 5_000_000) for name in ("siblings", "deep", "create", "function", "id", "parent", "tag")},
    **{name: Loop(name, COLLECTOR, 2_000_000) for name in ("overlapped", "heap", "scattered")},
    "given": Loop("given", COLLECTOR, 2_000_000),
    "rising": Loop("given", COLLECTOR, 2_000_000, length=1),
    "clock": Loop("clock", COLLECTOR, 2_000_000),
    "clock rising": Loop("clock", COLLECTOR, 2_000_000, length=1),
    "nvtx": Loop("nested", {"NVTX_INJECTION64_PATH": COLLECTOR["INTEL_LIBITTNOTIFY64"]}, program="tests/bench/nvtx"),
    "clang": Loop("nested", CLANG),
    "slow": keeping_slow("nested", "3000000"),
    "slow, inside": keeping_slow("inside", "3000000"),
    "slow, rising": keeping_slow("given", "2000000", "1", "1"),
    **{f"standby {name}": Loop(name, STANDBY) for name in ("nested", "tag", "overlapped")},
    "stacks": sampled(WORK, "computing", "2500", "2"),
    "onednn stacks": sampled("tests/bench/onednn", "30000"),
    "redis": redis,
    "monotonic floor": Loop("nested", MONOTONIC_FLOOR, 2_000_000),
    "unique": Loop("unique", COLLECTOR, 1_000_000),
    "no cpu": Loop("nested", {**COLLECTOR, "ITT_TOP_CPU": "0"}),
    **{f"{length} us": readings(length) for length in LENGTHS_US},
    "locks": locks,
    "paused": Loop("nested", {**COLLECTOR, "ITT_TOP_PAUSED": "1"}),
    "filtered": Loop("nested", {**COLLECTOR, "ITT_TOP_DOMAINS": "!bench"}),
    "monotonic": Loop("nested", {**COLLECTOR, "ITT_TOP_CLOCK": "monotonic"}, 2_000_000),
    "stub": Loop("nested", {}, 100_000_000),
    "load": lambda: figures([WORK], COLLECTOR),
    "tracy": tracy,
    "onednn": onednn,
}
NEEDS = {"tracy": "tests/bench/tracy", "onednn": "tests/bench/onednn", "onednn stacks": "tests/bench/onednn",
         "locks": "tests/clients/tbb-grain", "clang": "tests/bench/clang.so", "nvtx": "tests/bench/nvtx",
         "redis": "redis-server"}

# What is measured, its case, which of the case's figures, the case it is divided by, and the target.
THREAD, PROCESS, VIEWER = 0, 1, 2
OWN_RATIO = "without"  # the case's second figure is its ratio
LINES = [
    ("Floor: two clock reads", "floor", THREAD, None, None),
    ("Nested task", "nested", THREAD, "floor", None),
    ("  built by clang 14", "clang", THREAD, "floor", None),
    ("  keeping slow instances", "slow", THREAD, OWN_RATIO, 1.05),
    ("    inside a long task", "slow, inside", THREAD, OWN_RATIO, 1.05),
    ("    as given durations rise", "slow, rising", THREAD, OWN_RATIO, 1.05),
    ("  beside Tracy, calling thread", "nested", THREAD, "tracy", None),
    ("  beside Tracy, whole process", "nested", PROCESS, "tracy", 0.5),
    ("  beside ITT_TOP_CPU=0", "nested", THREAD, "no cpu", 1.1),
    ("  with a viewer attached", "watched", THREAD, "nested", 1.05),
    ("  on two threads at once", "two threads", PROCESS, "nested", 1.05),
    ("  in a run five times as long", "long", THREAD, "nested", None),
    ("Floor on two threads at once", "floor, two threads", PROCESS, "floor", None),
    ("Tracy, calling thread", "tracy", THREAD, "floor", None),
    ("Tracy, whole process", "tracy", PROCESS, "floor", None),
    ("1,000 sibling names", "siblings", THREAD, "floor", 1.3),
    ("  beside a nested task", "siblings", THREAD, "nested", None),
    ("Depth 100", "deep", THREAD, "floor", 1.3),
    ("  beside a nested task", "deep", THREAD, "nested", None),
    ("string_handle_create each time", "create", THREAD, "floor", None),
    ("Task by function address", "function", THREAD, "floor", None),
    ("Task with an id", "id", THREAD, "floor", None),
    ("Task with a parent id", "parent", THREAD, "floor", None),
    ("Task with a tag of four values", "tag", THREAD, "floor", None),
    ("  with a unique number", "unique", THREAD, "floor", None),
    ("Given times", "given", THREAD, "floor", 1.5),
    ("  with rising durations", "rising", THREAD, "floor", 2.5),
    ("Given times on a clock domain", "clock", THREAD, "floor", 1.5),
    ("  with rising durations", "clock rising", THREAD, "floor", 2.5),
    ("NVTX range, registered name", "nvtx", THREAD, "nested", 1.3),
    ("Overlapped, 10,000 in flight", "overlapped", THREAD, "floor", None),
    ("  with shuffled heap addresses", "heap", THREAD, "floor", 2.5),
    ("  with random ids", "scattered", THREAD, "floor", None),
    ("Paused", "paused", THREAD, "floor", None),
    ("Filtered out", "filtered", THREAD, "floor", None),
    ("Standby", "standby nested", THREAD, "floor", None),
    ("  with a tag", "standby tag", THREAD, "floor", None),
    ("  overlapped", "standby overlapped", THREAD, "floor", None),
    ("Two reads of CLOCK_MONOTONIC", "monotonic floor", THREAD, "floor", None),
    ("ITT_TOP_CLOCK=monotonic", "monotonic", THREAD, "monotonic floor", None),
    ("Stub with no collector", "stub", THREAD, None, 1),
    ("Loading, and the first task", "load", THREAD, None, 1_000_000),
    ("oneDNN layer", "onednn", THREAD, OWN_RATIO, 1.01),
    ("  with stacks and findings", "onednn stacks", THREAD, OWN_RATIO, 1.015),
    ("  the viewer, in % of a core", "onednn stacks", VIEWER, None, None),
    ("Redis, with stacks and findings", "redis", THREAD, OWN_RATIO, 1.015),
    ("  the viewer, in % of a core", "redis", VIEWER, None, None),
    ("Two busy threads with --stacks", "stacks", THREAD, OWN_RATIO, 1.01),
    ("  the viewer, in % of a core", "stacks", VIEWER, None, 3),
    *((f"CPU readings, tasks of {length} us", f"{length} us", THREAD, OWN_RATIO, 1.01) for length in LENGTHS_US),
    ("parallel_for with --locks", "locks", THREAD, OWN_RATIO, 1.03),
    # These must be no slower than the last release. The 2% allows for noise.
    *((f"Beside the baseline: {name}", name, THREAD, f"baseline {name}", 1.02)
      for name in ("nested", "function", "id", "parent", "tag")),
]


def spread(values, digits):
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def choose_cases(only, shorten, baseline):
    cases = {}
    for name, case in CASES.items():
        if only and name not in only + ["floor"]:
            continue
        if not (os.path.exists(needed := NEEDS.get(name, WORK)) or shutil.which(needed)):
            print(f"Skipping {name}: there is no {needed}")
            continue
        is_loop = isinstance(case, Loop)
        cases[name] = dataclasses.replace(case, tasks=case.tasks // shorten) if is_loop else case
        if baseline and is_loop and case.uses_collector():
            settings = {**case.settings, "INTEL_LIBITTNOTIFY64": baseline}
            cases[f"baseline {name}"] = dataclasses.replace(cases[name], settings=settings)
    return cases


def best_ratio(results, name, base, figure):
    if base not in results[0]:
        return ""
    return f"{min(each[name][figure] for each in results) / min(each[base][figure] for each in results):.3f}"


def bench_collector(rounds, only, cases):
    results = [{name: case() for name, case in cases.items()} for _ in range(rounds)]

    print(f"{'':32}{'ns: median (quartiles)':>28}{'ratio':>22}{'best':>8}{'baseline':>10}  {'to':19}target")
    for title, name, figure, base, target in LINES:
        if name not in cases or base not in (None, OWN_RATIO, *cases):
            continue
        values = [result[name][figure] for result in results]
        ratios = [result[name][1] if base == OWN_RATIO else result[name][figure] / result[base][figure]
                  for result in results] if base else values
        best, to_baseline = (best_ratio(results, name, other, figure) for other in (base, f"baseline {name}"))
        print(f"{title:32}{spread(values, 1 if values[0] < 1000 else 0):>28}{spread(ratios, 3) if base else '':>22}"
              f"{best:>8}{to_baseline:>10}  {base or '':19}{verdict(statistics.median(ratios), target)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--shorten", type=int, default=1, metavar="N", help="make the plain loops N times shorter")
    parser.add_argument("--baseline", type=os.path.abspath, metavar="COLLECTOR", help="another build to compare with")
    parser.add_argument("only", nargs="*", help="names of cases")
    arguments = parser.parse_args()
    if arguments.baseline and not os.path.isfile(arguments.baseline):
        parser.error(f"there is no collector at {arguments.baseline}")
    if unknown := set(arguments.only) - set(CASES):
        parser.error(f"there is no case named {', '.join(sorted(unknown))}")

    os.environ.pop("INTEL_LIBITTNOTIFY64", None)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["ITT_TOP_DIR"]:
        cases = choose_cases(arguments.only, arguments.shorten, arguments.baseline)
        bench_collector(arguments.rounds, arguments.only, cases)


if __name__ == "__main__":
    main()
