"""What the viewer, its reports and its launcher cost. `make bench` runs this in the build directory.

Costs are CPU time, in user and kernel mode together, and memory is the peak resident size.
"""
import argparse
import glob
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from viewer import COLLECTOR, Viewer, running, verdict

WORK, LOAD = "tests/bench/work", "tests/bench/viewer_load"
BUSY_PYTHON = """
import json, zlib
def descend(depth):
    return descend(depth - 1) if depth else zlib.compress(json.dumps([str(n * n) for n in range(5000)]).encode(), 1)
print(flush=True)
while True:
    descend(10)
"""
# Perl stands for native code: neither sampler knows its interpreter.
BUSY_PERL = r"""$| = 1; print "\n"; for (;;) { my %seen; $seen{s/(\d)\1/$1/gr}++ for sort map { rand } 1 .. 5000 }"""


def show(title, *figures, target=None):
    """The target is for the first figure."""
    cells = "".join(f"{value:9.{1 if value >= 10 else 2 if value >= 0.1 else 4}f} {unit:13}" for value, unit in figures)
    print(f"{title:56}{cells:69}{verdict(figures[0][0], target)}".rstrip(), flush=True)


def cost(*arguments, program="./itt-top"):
    """The seconds of the program with all its descendants, and the megabytes of the largest."""
    process = subprocess.Popen([program, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def watch(title, arguments, warm_seconds, seconds, target=None):
    with Viewer(*arguments) as viewer:
        viewer.drain(warm_seconds)
        before = viewer.cpu_seconds()
        viewer.drain(seconds)
        share = 100 * (viewer.cpu_seconds() - before) / seconds
        key_ms = viewer.slowest_key_ms()
        show(title, (share, "% of a core"), (viewer.peak_megabytes(), "MB"), (key_ms, "ms for a key"), target=target)


def active_paths(options, threads, limit, *flags):
    with running(WORK, "paths", "0", str(threads)) as target:
        while not glob.glob(os.environ["ITT_TOP_DIR"] + "/*.seg"):
            time.sleep(0.01)
        watch(f"Viewer on {threads} threads x 200 active paths {' '.join(flags)}", [*flags, "-p", str(target.pid)],
              options.warm, options.seconds, limit)


def waiting_threads(options):
    with running(LOAD, "open", "1000") as target:
        target.stdout.readline()
        watch("Viewer on 1,000 threads that wait in tasks", ["-p", str(target.pid)], options.warm, options.seconds, 5)


def ns_per_switch(pid, wait):
    """The CPU time that the process takes for each of its context switches, while `wait` runs."""
    def counts():
        threads = [pathlib.Path(file).read_text().split() for file in glob.glob(f"/proc/{pid}/task/*/schedstat")]
        return sum(int(cpu_ns) for cpu_ns, _, _ in threads), sum(int(switches) for _, _, switches in threads)

    before = counts()
    wait(0.25)
    cpu_ns, switches = (now - then for now, then in zip(counts(), before))
    return cpu_ns / switches


def ping_pong(options, threads):
    """The machine drifts by far more than the effect, so the viewer is stopped and continued twice a second."""
    losses = []
    with running(LOAD, "ping_pong", str(threads)) as target, Viewer("-p", str(target.pid)) as viewer:
        viewer.drain(2)
        for _ in range(2 * options.seconds):
            watched = ns_per_switch(target.pid, viewer.drain)
            with viewer.stopped():
                alone = ns_per_switch(target.pid, time.sleep)
            losses.append(100 * (watched / alone - 1))
    low, middle, high = statistics.quantiles(losses, n=4)
    show(f"{threads} threads that only switch, beside the viewer", (middle, "% slower"),
         (1.57 * (high - low) / len(losses) ** 0.5, "% either way"), (alone, "ns a switch"), target=1)


def sample_to_flame_graph(pid, output, options):
    return cost("report", "--stacks=99", "-f", "folded", "-o", output, "-p", pid, "--duration", f"{options.seconds}s")[0]


def compare(title, rounds, unit, limit):
    ours, theirs = (statistics.median(column) for column in zip(*rounds))
    show(title, (statistics.median(a / b for a, b in rounds), "x"), (ours, unit), (theirs, f"{unit} for it"), target=limit)


def py_spy(options):
    with running(sys.executable, "-c", BUSY_PYTHON) as target, tempfile.NamedTemporaryFile() as folded:
        target.stdout.readline()
        pid = str(target.pid)
        theirs = ["record", "--native", "-r", "99", "-f", "raw", "-o", folded.name, "-p", pid, "-d", str(options.seconds)]
        rounds = [(sample_to_flame_graph(pid, folded.name, options), cost(*theirs, program="py-spy")[0])
                  for _ in range(options.rounds)]
    compare("Sampling Python, against py-spy record --native", rounds, "s", 0.7)


def perf(options):
    seconds, kilobytes = [], []
    with running("perl", "-e", BUSY_PERL) as target, tempfile.TemporaryDirectory() as folder:
        target.stdout.readline()
        pid, folded, data = str(target.pid), f"{folder}/folded", f"{folder}/perf.data"
        theirs = [["record", "-q", "--no-buildid-cache", "--call-graph", "dwarf", "-F", "99", "-o", data, "-p", pid,
                   "sleep", str(options.seconds)], ["script", "--no-inline", "-i", data]]
        for _ in range(options.rounds):
            seconds.append((sample_to_flame_graph(pid, folded, options), sum(cost(*step, program="perf")[0] for step in theirs)))
            kilobytes.append([os.path.getsize(file) / 1000 for file in (folded, data)])
    compare("Sampling native code, against perf record and script", seconds, "s", 0.5)
    compare("  on disk", kilobytes, "kB", 0.1)


def churn(options):
    watch("Viewer while 50 processes start and end each second", ["--", LOAD, "churn", "50"], options.churn, options.seconds)


def launch(options):
    processes = 1000
    load = ["--", LOAD, "one_by_one", str(processes)]
    rounds = [(cost("report", *load)[0], cost("exec", *load)[0]) for _ in range(options.rounds)]
    show("A short process under report -- COMMAND",
         (1000 * statistics.median(followed for followed, _ in rounds) / processes, "ms"),
         (statistics.median(followed / alone for followed, alone in rounds), "x under exec"))


def diff(options):
    with tempfile.TemporaryDirectory() as folder:
        runs = [os.path.join(folder, name) for name in ("old.json", "new.json")]
        os.environ["ITT_TOP_MEMORY"] = "1G"
        reports = [cost("report", "-o", run, "-f", "json", "--", LOAD, "paths", "100000") for run in runs]
        del os.environ["ITT_TOP_MEMORY"]
        rounds = [cost("diff", *runs) for _ in range(options.rounds)]
    show("JSON report of 100,000 paths", (min(reports)[0], "s"), (reports[0][1], "MB"))
    show("diff of 100,000 paths", (statistics.median(seconds for seconds, _ in rounds), "s"), (rounds[0][1], "MB"))


def open_tasks(options):
    with running(LOAD, "open", "400") as few, running(LOAD, "open", "4000") as many:
        for target in (few, many):
            target.stdout.readline()
        rounds = [[cost("report", "-f", "json", "-p", str(target.pid))[0] for target in (few, many)]
                  for _ in range(options.rounds)]
    show("JSON report of 4,000 threads, each in a task of its own",
         (statistics.median(large for _, large in rounds), "s"),
         (statistics.median(large / small for small, large in rounds), "x that of 400"))


CASES = {
    "64": lambda options: active_paths(options, 64, 2.5, "--no-stacks"),
    "640": lambda options: active_paths(options, 640, 15, "--no-stacks"),
    "stacks": lambda options: active_paths(options, 64, 5),
    "waiting": waiting_threads,
    "ping-pong": lambda options: ping_pong(options, 2),
    "ring": lambda options: ping_pong(options, 8),
    "py-spy": py_spy,
    "perf": perf,
    "churn": churn,
    "launch": launch,
    "diff": diff,
    "open": open_tasks,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--warm", type=int, default=100, help="seconds for the viewer's history to fill")
    parser.add_argument("--churn", type=int, default=360, help="seconds of short processes before measuring")
    parser.add_argument("--seconds", type=int, default=20, help="for which the viewer or a sampler is measured")
    parser.add_argument("only", nargs="*", help="of: " + ", ".join(CASES))
    options = parser.parse_args()

    os.environ.pop("INTEL_LIBITTNOTIFY64", None)
    for name in options.only or CASES:
        if name in ("py-spy", "perf") and not shutil.which(name):
            print(f"Skipping {name}: it is not on PATH")
            continue
        with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["ITT_TOP_DIR"]:
            CASES[name](options)


if __name__ == "__main__":
    main()
