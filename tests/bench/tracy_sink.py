"""Runs the Tracy loop with its stream drained, and prints its two figures.

Tracy broadcasts, so this must run in a network namespace of its own, where it brings up loopback.
Usage: tracy_sink.py PROGRAM TASKS PROTOCOL_VERSION
"""
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import time

SIOCSIFFLAGS, IFF_UP, PORT, DRY_SECONDS = 0x8914, 1, 8086, 0.2


def connect():
    for _ in range(1000):
        try:
            return socket.create_connection(("127.0.0.1", PORT))
        except ConnectionRefusedError:
            time.sleep(0.01)
    sys.exit("Tracy's client never listened")


def main(program, tasks, version):
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))

    # Sampling and system tracing are off, so that Tracy is charged for its zones alone.
    switches = ("ONLY_LOCALHOST", "ONLY_IPV4", "NO_SAMPLING", "NO_SYS_TRACE", "NO_INVARIANT_CHECK")
    environment = {**os.environ, **{"TRACY_" + name: "1" for name in switches}}
    with subprocess.Popen([program, tasks], env=environment, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as client, connect() as stream:
        stream.sendall(b"TracyPrf" + struct.pack("<I", int(version)))
        block, loop_ended, last_bulk = bytearray(1 << 20), False, time.monotonic()
        while not loop_ended or time.monotonic() - last_bulk < DRY_SECONDS:
            ready = select.select([stream] + [client.stdout] * (not loop_ended), [], [], 0.05)[0]
            if stream in ready:
                size = stream.recv_into(block)
                if size == 0:
                    client.kill()
                    sys.exit("Tracy's client closed the stream")
                # Tracy keeps sending small messages while it is idle.
                last_bulk = time.monotonic() if size > 1000 else last_bulk
            loop_ended = loop_ended or client.stdout in ready
        print(*client.communicate()[0].split())


if __name__ == "__main__":
    main(*sys.argv[1:])
