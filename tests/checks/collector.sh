#!/bin/sh
# The collector exports only its entry points, and needs only libc.
set -eu
failed=0
fail() {
    echo "$1"
    failed=1
}

collector=libitt-top-collector.so
exported=$(nm -D --defined-only --format=just-symbols $collector | LC_ALL=C sort | xargs)
nvtx='InitializeInjectionNvtx2 InitializeInjectionNvtxExtension'
[ "$exported" = "Initialize $nvtx NotifyEvent __itt_api_init" ] || fail "the collector exports: $exported"

needed=$(readelf -d $collector | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^(ld-|lib(asan|ubsan|dl|pthread)\.)')
[ "$needed" = libc.so.6 ] || fail "the collector needs: $needed"

if nm -D --undefined-only $collector | grep -wE 'malloc|calloc|realloc|free|pthread_create|sigaction|signal|exit|abort'; then
    fail "the collector must not allocate, start threads, handle signals or exit"
fi
exit $failed
