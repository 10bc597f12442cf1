"""Lets a program that itt-top has started wait until itt-top has read its symbols."""
import os


def warm_up(work):
    """Repeats the work until the viewer has often been found asleep, and so is keeping up."""
    sleeps = 0
    while sleeps < 10:
        work()
        with open(f"/proc/{os.getppid()}/stat") as file:
            sleeps += file.read().rpartition(") ")[2].startswith("S")
