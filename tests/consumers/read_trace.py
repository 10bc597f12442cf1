"""Reads a Chrome trace from standard input, and checks that its events nest and pair.

Prints the events as JSON, with names in the place of numbers and each pair as one event.
"""
import json
import sys
from collections import defaultdict
from decimal import Decimal


def check_nesting(events):
    ends = []
    for event in sorted(events, key=lambda event: (event["ts"], -event["dur"])):
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        end = event["ts"] + event["dur"]
        assert not ends or end <= ends[-1], f"{event} crosses an end at {ends[-1]}"
        ends.append(end)


trace = json.loads(sys.stdin.buffer.read().decode("utf-8"), parse_float=Decimal)
events = trace["traceEvents"]
names, ends, lanes = {}, {}, defaultdict(list)
for event in events:
    assert event["ts"] >= 0 and event.get("dur", 0) >= 0, event
    assert "," not in event.get("cat", ""), event
    if event["ph"] == "M":
        names[event["name"], event["pid"], event["tid"]] = event["args"]["name"]
    elif event["ph"] == "X":
        lanes[event["pid"], event["tid"]].append(event)
    elif event["ph"] == "e":
        assert event["id"] not in ends, event
        ends[event["id"]] = event
for lane in lanes.values():
    check_nesting(lane)

listed = []
for event in events:
    if event["ph"] in "Me":
        continue
    pid = event["pid"]
    entry = {key: event[key] for key in ("ph", "name", "args") if key in event}
    entry["process"] = names["process_name", pid, 0]
    entry["begin_ns"] = int(event["ts"] * 1000)
    entry["duration_ns"] = int(event.get("dur", 0) * 1000)
    if event["ph"] != "C":
        entry["thread"] = names["thread_name", pid, event["tid"]]
    if event["ph"] == "b":
        end = ends.pop(event["id"])
        assert all(end[key] == event[key] for key in ("pid", "cat", "name")), (event, end)
        assert end["ts"] >= event["ts"], (event, end)
        entry["duration_ns"] = int((end["ts"] - event["ts"]) * 1000)
        entry["end_thread"] = names["thread_name", pid, end["tid"]]
    listed.append(entry)
assert not ends, f"these never began: {ends}"
json.dump({**trace["otherData"], "events": listed}, sys.stdout, default=float)
