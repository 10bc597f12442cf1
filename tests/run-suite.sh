#!/bin/bash
# run-suite.sh FILTER PROGRAM...: runs the tests of Criterion programs that match a filter, or all
# of them if it is empty. Criterion itself succeeds when nothing matches, which would hide a typo.
set -euo pipefail
filter=${1:-*}
shift
log=$(mktemp)
trap 'rm "$log"' EXIT

status=0
for program; do
    "$program" --filter "$filter" 2>&1 | tee -a "$log" || status=1
done
if [ $status = 0 ] && ! grep -q 'Tested: [1-9]' "$log"; then
    echo "no test ran for the filter '$filter'; '$1 --list' lists the tests" >&2
    status=1
fi
exit $status
