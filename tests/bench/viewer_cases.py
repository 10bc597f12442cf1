"""What the viewer, its reports and its launcher cost. `make bench` runs this in the build directory.

Costs are CPU time, in user and kernel mode together, and memory is the peak resident size.
"""
import argparse
import contextlib
import glob
import os
import statistics
import subprocess
import tempfile
import time

from viewer import Viewer

WORK, LOAD = "tests/bench/work", "tests/bench/viewer_load"
COLLECTOR = {"INTEL_LIBITTNOTIFY64": os.path.abspath("libitt-top-collector.so")}


def show(title, *figures):
    print(f"{title:56}" + "".join(f"{value:9.{1 if value >= 10 else 2}f} {unit:13}" for value, unit in figures).rstrip(), flush=True)


def cost(*arguments):
    """The seconds of itt-top with all its descendants, and the megabytes of the largest."""
    process = subprocess.Popen(["./itt-top", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command, env={**os.environ, **COLLECTOR}, stdout=subprocess.PIPE) as target:
        try:
            yield target
        finally:
            target.kill()


def watch(title, arguments, warm_seconds, seconds):
    with Viewer(*arguments) as viewer:
        viewer.drain(warm_seconds)
        before = viewer.cpu_seconds()
        viewer.drain(seconds)
        share = 100 * (viewer.cpu_seconds() - before) / seconds
        key_ms = viewer.slowest_key_ms()
        show(title, (share, "% of a core"), (viewer.peak_megabytes(), "MB"), (key_ms, "ms for a key"))


def active_paths(threads, options):
    with running(WORK, "paths", "0", str(threads)) as target:
        while not glob.glob(os.environ["ITT_TOP_DIR"] + "/*.seg"):
            time.sleep(0.01)
        watch(f"Viewer on {threads} threads x 200 active paths", ["-p", str(target.pid)], options.warm, options.seconds)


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
        for run in runs:
            subprocess.run(["./itt-top", "report", "-o", run, "-f", "json", "--", LOAD, "paths", "100000"],
                           env={**os.environ, "ITT_TOP_MEMORY": "1G"}, check=True)
        rounds = [cost("diff", *runs) for _ in range(options.rounds)]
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
    "64": lambda options: active_paths(64, options),
    "640": lambda options: active_paths(640, options),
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
    parser.add_argument("--seconds", type=int, default=20, help="for which the viewer is measured")
    parser.add_argument("only", nargs="*", help="of: " + ", ".join(CASES))
    options = parser.parse_args()

    os.environ.pop("INTEL_LIBITTNOTIFY64", None)
    for name in options.only or CASES:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["ITT_TOP_DIR"]:
            CASES[name](options)


if __name__ == "__main__":
    main()
