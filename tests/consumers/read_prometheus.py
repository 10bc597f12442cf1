"""Reads metrics from standard input, checks what promtool does not, and prints them as JSON."""
import json
import sys
from collections import defaultdict

from prometheus_client.parser import text_string_to_metric_families

series = {}
buckets = defaultdict(list)
for family in text_string_to_metric_families(sys.stdin.buffer.read().decode("utf-8")):
    for sample in family.samples:
        key = (sample.name, frozenset(sample.labels.items()))
        assert key not in series, f"{key} comes twice"
        series[key] = sample
        if "le" in sample.labels:
            others = key[1] - {("le", sample.labels["le"])}
            buckets[family.name, others].append((float(sample.labels["le"]), sample.value))

for (name, labels), pairs in buckets.items():
    bounds, counts = map(list, zip(*pairs))
    assert bounds == sorted(bounds) and bounds[-1] == float("inf"), (labels, bounds)
    assert counts == sorted(counts), (labels, counts)
    assert counts[-1] == series[name + "_count", labels].value, labels

listed = [{**s.labels, "metric": s.name, "value": f"{s.value:g}"} for s in series.values()]
json.dump({"series": listed}, sys.stdout)
