"""Reads a JSON report from standard input, checks how its rows are linked, and prints it again."""
import json
import sys


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def check_rows(owner):
    seen = set()
    for row in owner["tasks"]:
        assert row["id"] not in seen, row
        assert row["parent"] is None or row["parent"] in seen, row
        assert row["self_ns"] <= row["total_ns"], row
        seen.add(row["id"])


report = json.loads(sys.stdin.buffer.read().decode("utf-8"), parse_constant=refuse)
check_rows(report)
for process in report["processes"]:
    check_rows(process)
    for thread in process["threads"]:
        check_rows(thread)
json.dump(report, sys.stdout)
