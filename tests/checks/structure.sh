#!/bin/sh
# Includes run one way, and the collector exports only the handshake and needs only libc.
set -eu
failed=0
fail() {
    echo "$1"
    failed=1
}

# folder: the folders that it may include, beside its own. From segment, those further from the
# collector may take only terms.h, which holds no layout.
while IFS=: read -r folder allowed; do
    test -d "$SOURCE/src/$folder"
    for header in $(sed -n 's/^#include "\(.*\)"/\1/p' "$SOURCE/src/$folder"/*.[ch] | sort -u); do
        case " $folder $allowed " in
        *" ${header%%/*} "* | *" $header "*) ;;
        *) fail "src/$folder includes $header" ;;
        esac
    done
done <<EOF
stub:
segment:
collector:segment stub/handshake.h
util:
model:util segment/terms.h
reader:model segment util
store:model util
export:model util
tui:model util
demo:
cli:export model reader store tui util segment/files.h segment/ticks.h stub/handshake.h
EOF

if grep -rlE '<n?curses.h>' "$SOURCE/src" | grep -v '/src/tui/'; then
    fail "only src/tui may include curses"
fi

collector=libitt-top-collector.so
exported=$(nm -D --defined-only --format=just-symbols $collector)
[ "$exported" = __itt_api_init ] || fail "the collector exports: $exported"

needed=$(readelf -d $collector | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^(ld-|lib(asan|ubsan))')
[ "$needed" = libc.so.6 ] || fail "the collector needs: $needed"

if nm -D --undefined-only $collector | grep -wE 'malloc|calloc|realloc|free|pthread_create|sigaction|signal|exit|abort'; then
    fail "the collector must not allocate, start threads, handle signals or exit"
fi
exit $failed
