"""Reads flamegraph.pl's SVG from standard input, and prints each frame's samples as JSON."""
import json
import re
import sys
from xml.etree import ElementTree

frames = {}
for title in ElementTree.parse(sys.stdin.buffer).iter("{http://www.w3.org/2000/svg}title"):
    name, samples = re.fullmatch(r"(.*) \(([\d,]+) samples, [^()]*\)", title.text).groups()
    frames[name] = frames.get(name, 0) + int(samples.replace(",", ""))
json.dump(frames, sys.stdout)
