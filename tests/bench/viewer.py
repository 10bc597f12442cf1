"""Runs the real viewer on a pseudo-terminal, and measures it. Both benchmarks use this."""
import concurrent.futures
import contextlib
import fcntl
import os
import pty
import select
import signal
import statistics
import struct
import subprocess
import termios
import time

COLLECTOR = {"INTEL_LIBITTNOTIFY64": os.path.abspath("libitt-top-collector.so")}


def verdict(value, target):
    return "" if target is None else f"{target:,} {'met' if value <= target else 'MISSED'}"


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command, env={**os.environ, **COLLECTOR}, stdout=subprocess.PIPE) as target:
        try:
            yield target
        finally:
            target.kill()


class Viewer:
    def __init__(self, *arguments):
        self.terminal, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = subprocess.Popen(
            ["./itt-top", *arguments], stdin=inner, stdout=inner,
            env={**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8",
                 "XDG_CONFIG_HOME": os.environ["ITT_TOP_DIR"]})
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def drain(self, seconds):
        """Reads the screen for so long. Returns when the last of it came."""
        last, end = None, time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                os.read(self.terminal, 1 << 16)
                last = time.monotonic()
        return last

    def drain_during(self, work):
        """Reads the screen while `work` runs. Returns its result, and the viewer's share of a core."""
        started, cpu_seconds = time.monotonic(), self.cpu_seconds()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            result = pool.submit(work)
            while not result.done():
                self.drain(0.1)
        return result.result(), 100 * (self.cpu_seconds() - cpu_seconds) / (time.monotonic() - started)

    @contextlib.contextmanager
    def stopped(self):
        """Stops the viewer at a moment when it has no perf event open, which would go on costing its target."""
        while True:
            self.process.send_signal(signal.SIGSTOP)
            os.waitpid(self.process.pid, os.WUNTRACED)
            with open(f"/proc/{self.process.pid}/maps") as maps:
                if "perf_event" not in maps.read():
                    break
            self.process.send_signal(signal.SIGCONT)
            self.drain(0.002)
        yield
        self.process.send_signal(signal.SIGCONT)

    def cpu_seconds(self):
        """Of all the viewer's threads, by the kernel's clock id for a process."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def peak_megabytes(self):
        with open(f"/proc/{self.process.pid}/status") as file:
            return next(int(line.split()[1]) for line in file if line.startswith("VmHWM")) * 1024 / 1e6

    def slowest_key_ms(self):
        """The median time from a key to the end of its redraw, for the slowest screen."""
        times = {key: [] for key in b"23456781"}
        for _ in range(7):
            for key, samples in times.items():
                start = time.monotonic()
                os.write(self.terminal, bytes([key]))
                select.select([self.terminal], [], [])
                samples.append(1000 * (self.drain(0.02) - start))
        return max(statistics.median(samples) for samples in times.values())
