"""Spoils copies of a recording, and requires itt-top to read each or to say what is wrong.

Usage: spoil.py RECORDING values|bytes [ROUNDS]
"""
import itertools
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

SPOILED = "spoiled.db"
FORMATS = ["text", "json", "trace", "csv", "prometheus", "folded"]
NONSENSE = ["NULL", "-1", "0", "9223372036854775807", "-9223372036854775808", "x'ff000a'", "1e308"]


def columns_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table'"
        ).fetchall()


def spoil_values(original, rng):
    for table, column in columns_of(original):
        for value in rng.sample(NONSENSE, len(NONSENSE)):
            shutil.copyfile(original, SPOILED)
            change = f"UPDATE OR REPLACE {table} SET {column} = {value}"
            try:
                with closing(sqlite3.connect(SPOILED, isolation_level=None)) as db:
                    db.execute("PRAGMA synchronous = OFF")
                    db.execute(change)
            except sqlite3.IntegrityError:
                continue
            yield change
            break


def spoil_bytes(original, rng):
    with open(original, "rb") as file:
        whole = file.read()
    # Most of a small database is empty space.
    used = [place for place, byte in enumerate(whole) if byte]
    for _ in range(40):
        data = bytearray(whole)
        places = rng.sample(used, 4)
        for place in places:
            data[place] = rng.randrange(256)
        with open(SPOILED, "wb") as file:
            file.write(data)
        yield f"bytes at {places}"


def main(original, how, rounds="1"):
    spoil = {"values": spoil_values, "bytes": spoil_bytes}[how]
    rng = random.Random(1)
    ways = itertools.cycle(itertools.product([[], ["--follow"]], FORMATS))
    statuses = set()
    for _ in range(int(rounds)):
        for change, (options, name) in zip(spoil(original, rng), ways):
            command = ["itt-top", "report", "-f", name, *options, SPOILED]
            result = subprocess.run(command, capture_output=True, timeout=60, check=False)
            explained = result.returncode == 1 and SPOILED.encode() in result.stderr
            assert result.returncode == 0 or explained, (change, command, result.stderr[:2000])
            result.stdout.decode("utf-8")
            statuses.add(result.returncode)
    assert statuses == {0, 1}, statuses


main(*sys.argv[1:])
