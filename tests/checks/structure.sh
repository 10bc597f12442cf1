#!/bin/sh
# Includes run one way: between folders, between the layers of a folder, and between modules.
# A tag names one type in all of src, and no file there is longer than 500 lines.
set -eu
failed=0
fail() {
    echo "$1"
    failed=1
}

# Prints "file header" for each of our own includes, both as paths from src.
includes() {
    (cd "$SOURCE/src" && grep -ro --include='*.[ch]' '^#include "[^"]*"' -- *) |
        sed 's/:#include "\(.*\)"/ \1/'
}

# folder: what it may include, beside its own files. From segment, those further from the collector
# may take only the terms, which hold no layout.
terms='segment/terms.h segment/measures.h segment/warnings.h segment/pairs.h'
while IFS=: read -r folder allowed; do
    test -d "$SOURCE/src/$folder"
    for header in $(includes | sed -n "s|^$folder/.* ||p" | sort -u); do
        case " $folder $allowed " in
        *" ${header%%/*} "* | *" $header "*) ;;
        *) fail "src/$folder includes $header" ;;
        esac
    done
done <<END
stub:
segment:
collector:segment stub/handshake.h util/parse.h
util:
model:util $terms
symbols:segment util
reader:model segment symbols util
store:model util
export:model util
tui:model util
demo:
cli:export model reader store symbols tui util segment/files.h segment/ticks.h stub/handshake.h
END

# The layers of a folder, from the top. "." is its own files. None includes a layer above it.
while read -r folder layers; do
    wrong=$(includes | awk -v folder="$folder" -v layers="$layers" '
        function depth(file,    parts) {
            return rank[split(file, parts, "/") > 2 ? parts[2] : "."]
        }
        BEGIN { for (i = split(layers, names); i > 0; i--) rank[names[i]] = i }
        index($1, folder "/") == 1 && index($2, folder "/") == 1 &&
            (!depth($1) || depth($2) < depth($1)) { print "src/" $1 " includes " $2 }')
    [ -z "$wrong" ] || fail "$wrong"
done <<END
collector . sources core base
store write read format
model diff findings rules query history data
reader . sampler python unwind decode system
tui . screens view widgets
END

# A module is a source file with its header. tsort names those that form a circle.
includes | sed 's/\.[ch]\b//g' | tsort >/dev/null || fail "modules include each other in a circle"

if grep -rlE '<n?curses.h>' "$SOURCE/src" | grep -v '/src/tui/'; then
    fail "only src/tui may include curses"
fi
if grep -rlE 'ittnotify|__itt_|stub/handshake' "$SOURCE/src/collector" --include='*.[ch]' |
    grep -v /src/collector/sources/itt/; then
    fail "in the collector, only sources/itt may know of ITT's header and types"
fi
if grep -rnE '\<(fork|popen|system|run|run_ok|target_start|script_start)\(' "$SOURCE/tests/unit"; then
    fail "a unit test must start no process"
fi

repeated=$(cd "$SOURCE/src" &&
    grep -rnoE --include='*.[ch]' '\<(struct|union|enum) (__attribute__\(.*\) )?\w+ \{' -- * |
    awk '{ tag = $(NF - 1); sub(/:[a-z]+$/, "", $1); count[tag]++; where[tag] = where[tag] " src/" $1 }
        END { for (tag in count) if (count[tag] > 1) print "the tag " tag " is defined at" where[tag] }')
[ -z "$repeated" ] || fail "$repeated"

long=$(cd "$SOURCE" && grep -rIc '' src | awk -F: '$2 > 500 { print $1 " has " $2 " lines" }')
[ -z "$long" ] || fail "$long"
exit $failed
