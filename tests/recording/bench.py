"""The figures of recordings: `make bench-recording`, which `make bench` includes.

Growth is measured on real programs, between two sizes of a file that is being written. Opening is
measured on files of made-up updates, which are removed afterwards.
"""
import argparse
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing

PROGRAMS = "tests/recording/programs/"
HOUR = 3600


def used_bytes(path):
    """The size, and the time of the last moment, as of one commit."""
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT page_count * page_size, (SELECT max(time_ns) FROM moment) / 1e9"
                          " FROM pragma_page_count, pragma_page_size").fetchone()


def record(path, options, command):
    return subprocess.Popen(["./itt-top", "record", "-o", path, *options, "--", *command],
                            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)


def growth(folder, seconds, warm_seconds=12):
    """The programs run side by side. Gives each one's name, its first size, and its MB an hour."""
    quiet = ["--when", "request>10s"]
    cases = {
        "4,000 requests a second, 4 threads": (quiet, [PROGRAMS + "shop", "4", "4000"]),
        "4,000 requests a second, 8 threads": (quiet, [PROGRAMS + "shop", "8", "4000"]),
        "idle, 65,000 open tasks": ([], [PROGRAMS + "idle", "65000"]),
    }
    paths = [os.path.join(folder, f"{index}.db") for index in range(len(cases))]
    recorders = [record(path, *case) for path, case in zip(paths, cases.values())]
    time.sleep(warm_seconds)
    before = [used_bytes(path) for path in paths]
    # A quiet flight recorder may write only one moment in ten seconds.
    time.sleep(max(seconds, 11))
    after = [used_bytes(path) for path in paths]
    for recorder in recorders:
        recorder.communicate()
        assert recorder.returncode == 0
    for name, (size, start), (later_size, end) in zip(cases, before, after):
        yield name, size / 1e6, (later_size - size) / (end - start) * HOUR / 1e6


def spike(folder):
    """How many spans a flight recorder wrote, and lost, in the period around one slow request."""
    path = os.path.join(folder, "spike.db")
    recorder = record(path, ["--when", "request>700ms"], [PROGRAMS + "shop", "4", "4000"])
    time.sleep(6)
    print(900, file=recorder.stdin, flush=True)
    time.sleep(4)
    recorder.communicate()
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT (SELECT count(*) FROM span), total(lost_count) FROM run, trigger"
                          " WHERE lost_end_ns > time_ns - 5000000000 AND lost_begin_ns < last_ns + 1.9e9").fetchone()


def make_file(path, size, threads, spans):
    """Works out from a short run how many seconds make that size. Gives that number."""
    def make(seconds):
        subprocess.run([PROGRAMS + "long_run", path, *map(str, (seconds, threads, spans, 0))], check=True)
        return os.path.getsize(path)
    trial = 20 if spans else 2000
    seconds = int(trial * size / make(trial))
    make(seconds)
    return seconds


def slowest_window(path, seconds):
    """The longest that a report of five seconds takes, over places all through the file."""
    times = []
    for tenth in range(10):
        start = time.monotonic()
        subprocess.run(["./itt-top", "report", "--skip", f"{(seconds - 6) * tenth // 9}s", "--duration", "5s", path],
                       check=True, stdout=subprocess.DEVNULL)
        times.append(time.monotonic() - start)
    return max(times)


def opening(folder, size):
    path = os.path.join(folder, "large.db")
    for name, threads, spans in ("spans", 8, 2500), ("statistics", 8, 0):
        seconds = make_file(path, size, threads, spans)
        yield name, os.path.getsize(path) / 1e9, seconds / HOUR, slowest_window(path, seconds)
        os.remove(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="to measure growth for, at least 11; 0 skips it")
    parser.add_argument("--gigabytes", type=float, default=1, help="of the files to open; 0 skips them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as folder:
        if options.seconds:
            for name, first, rate in growth(folder, options.seconds):
                print(f"Recording of {name}: {first:.2f} MB at first, then {rate:.1f} MB an hour", flush=True)
            print("Around a trigger at 4,000 requests a second: %d spans, %d lost" % spike(folder), flush=True)
        if options.gigabytes:
            for name, size, hours, seconds in opening(folder, options.gigabytes * 1e9):
                print(f"Five seconds of {size:.2f} GB of {name} ({hours:.1f} hours): at most {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
