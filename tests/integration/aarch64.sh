#!/bin/bash
# aarch64.sh BUILD CROSS_BUILD: runs the tests of the API on the aarch64 collector, under qemu-user.
# The suite and the viewer are BUILD's own, so they read the segments of another architecture.
set -euo pipefail
native=$(realpath "$1")
cross=$(realpath "$2")
root=/usr/aarch64-linux-gnu
source=$(dirname "$0")/../..
programs=$(mktemp -d)
trap 'rm -r "$programs"' EXIT

for name in script corners; do
    aarch64-linux-gnu-gcc -D_GNU_SOURCE -pthread -I"$source/include" -o "$programs/$name" \
        "$source/tests/programs/$name.c" "$cross/libitt-top-stub.a" -ldl
    printf '#!/bin/bash\nexec qemu-aarch64 -L %q -E %q -E %q %q "$@"\n' \
        "$root" "LD_LIBRARY_PATH=$root/lib" \
        "INTEL_LIBITTNOTIFY64=$cross/libitt-top-collector.so" "$programs/$name" \
        >"$programs/$name-aarch64"
    chmod +x "$programs/$name-aarch64"
done

# Those left out need native tools or plugins, or a million tasks.
PATH=$programs:$PATH TEST_SCRIPT=script-aarch64 \
    "$source/tests/run-suite.sh" '!(hosts|modules|slow)/*_with_stub' \
    "$native/tests/integration.suite"
