"""Reads CSV from standard input, strictly, and prints its rows as JSON."""
import csv
import io
import json
import sys

text = sys.stdin.buffer.read().decode("utf-8")
assert text.endswith("\r\n"), "lines end in CR LF"
header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
assert len(set(header)) == len(header), header
assert header not in rows, "the header comes once"
json.dump({"rows": [dict(zip(header, row, strict=True)) for row in rows]}, sys.stdout)
