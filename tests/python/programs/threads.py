"""Leaves a named thread and a forked child asleep in known places, and says when they are."""
import os
import sys
import threading
import time


class Läufer:
    def doze(self):
        time.sleep(1000)


def in_thread():
    sorted([1], key=lambda _: Läufer().doze())


def in_child():
    os.write(1, b"ready\n")
    sys.stdin.read()
    os._exit(0)


if not os.fork():
    in_child()
threading.Thread(target=in_thread, name="schläfer", daemon=True).start()
os.write(1, b"ready\n")
os.wait()
