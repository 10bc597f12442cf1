"""Plays the scene that its argument names, beside threads that are not to blame."""
import queue
import sys
import threading
import time


def start(name, target):
    threading.Thread(name=name, target=target, daemon=True).start()


def decoy_heartbeat():
    while True:
        time.sleep(0.2)
        sum(range(1000))


def summarize():
    while True:
        total = 0
        for number in range(100000):
            total += number % 7


def handle():
    return sum(range(3000))


def gil():
    start("metrics", summarize)
    while time.process_time() < 2.5:
        time.sleep(0.0001)
        handle()


def make_rows():
    rows = []
    for number in range(300000):
        rows.append([[number]])
    return rows


def garbage():
    while time.process_time() < 2.5:
        make_rows()


start("decoy-heartbeat", decoy_heartbeat)
start("decoy-worker", queue.Queue().get)
globals()[sys.argv[1]]()
