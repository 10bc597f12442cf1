#!/bin/bash
# run-suite.sh PROGRAM [FILTER]: runs the tests of a Criterion program that match the filter.
# Criterion itself succeeds when a filter matches nothing, which would hide a misspelt name.
set -euo pipefail
log=$(mktemp)
trap 'rm "$log"' EXIT

"$1" --filter "${2:-*}" 2>&1 | tee "$log"
if grep -q 'Tested: 0 ' "$log"; then
    echo "$1: no test ran for the filter '${2:-*}'; see $1 --list" >&2
    exit 1
fi
