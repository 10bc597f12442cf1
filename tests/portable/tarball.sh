#!/usr/bin/env bash
# tarball.sh TARBALL ENV: unpacks the portable build in a root folder that holds only glibc 2.28,
# and runs it there as nobody. ENV is the conda environment that built it, and has that glibc.
set -euo pipefail
[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"
tarball=$1
env=$2
sysroot=$("$env/bin/gcc" -print-sysroot)
root=$(mktemp -d)
tmux=(tmux -u -f /dev/null -S "$root/tmux")
trap '"${tmux[@]}" kill-server 2>/dev/null || true; rm -rf "$root"' EXIT

fail() {
    printf 'The portable build fails: %s\n%s\n' "$1" "${2:-}"
    exit 1
}

expect() {
    grep -qE "$1" <<<"$2" || fail "nothing matches '$1' in:" "$2"
}

chmod 755 "$root"
mkdir -p "$root"/{lib64,usr/lib/locale,proc,sys,dev,opt/elsewhere}
mkdir -m 1777 "$root/tmp"
cp -L "$sysroot"/lib64/{ld-linux-*,libc.so.6,libdl.so.2,libm.so.6,libpthread.so.0,librt.so.1} \
    "$root/lib64"
cp -RL "$sysroot/usr/lib64/locale/C.utf8" "$root/usr/lib/locale"
tar -C "$root/opt/elsewhere" -xzf "$tarball"
tree=$(echo "$root"/opt/elsewhere/*)
viewer=${tree#"$root"}/bin/itt-top

# jail [NAME=VALUE...] COMMAND...: the mounts end with the command, as they are in its namespace.
cat >"$root/jail" <<END
#!/bin/bash
exec unshare --mount bash -ec '
    for folder in proc sys dev; do mount --rbind /\$folder "$root/\$folder"; done
    mount -t tmpfs tmpfs "$root/dev/shm"
    variables=()
    while [[ \$1 = *=* ]]; do variables+=("\$1"); shift; done
    exec env -i "\${variables[@]}" $(type -P chroot) --userspec=65534:65534 "$root" "\$@"' - "\$@"
END
chmod +x "$root/jail"
jail=$root/jail

# expect_screen PATTERN JAIL-ARGUMENT...: waits until the viewer shows it.
expect_screen() {
    local pattern=$1 screen session=screen$((++screens))
    shift
    "${tmux[@]}" new-session -d -s "$session" -x 160 -y 50 \
        bash -c '"$@"; read -r' - "$jail" "$@"
    for _ in {1..600}; do
        screen=$("${tmux[@]}" capture-pane -p -t "$session")
        ! grep -qE "$pattern" <<<"$screen" || break
        sleep 0.1
    done
    expect "$pattern" "$screen"
}
screens=0

for file in share/man/man1/itt-top.1 share/doc/itt-top/{LICENSE,licenses/elfutils-*/COPYING-LGPLV3}; do
    compgen -G "$tree/$file" >/dev/null || fail "it has no $file"
done
grep -oP '\]\(\K[^)#]+' "$tree/share/doc/itt-top/README.md" | while read -r link; do
    [ -e "$tree/share/doc/itt-top/$link" ] || fail "the README's link to $link leads nowhere"
done
for library in "$tree"/lib/itt-top/bundled/*.so*; do
    expect "^${library##*/} " "$(<"$tree/share/doc/itt-top/licenses/README")"
done

# shellcheck disable=SC2046
"$env/bin/gcc" -g "$(dirname "$0")/marked.c" -o "$root/marked" \
    $(PKG_CONFIG_PATH=$tree/lib/pkgconfig pkg-config --cflags --libs itt-top)

expect '^[^,]*,.*größe.*,200,' "$("$jail" "$viewer" report -f csv -- /marked)"
"$jail" "$viewer" record --stacks -o /tmp/run.db -- /marked
expect 'größe;.*mesh::refine;' "$("$jail" "$viewer" report -f folded /tmp/run.db)"

# The loader can also be run by hand, and then /proc/self/exe names it.
loader=$(cd "$root" && echo lib64/ld-linux-*)
expect 'größe' "$("$jail" "/$loader" "$viewer" report -f folded -- "/$loader" /marked)"

expect_screen 'größe .*[0-9]m?s ' TERM=tmux-256color LANG=C.UTF-8 "$viewer" -- /marked /tmp/facts
expect '^glibc 2.28, user 65534, terminfo unset$' "$(<"$root/tmp/facts")"
# Without its locale, the viewer draws in ASCII.
expect_screen 'request .*[0-9]m?s ' TERM=xterm-256color LANG=en_US.UTF-8 "$viewer" --demo

# A terminal that only the system describes.
mkdir -p "$root/usr/share/terminfo/o"
cp "$tree/lib/itt-top/bundled/terminfo/x/xterm" "$root/usr/share/terminfo/o/other"
expect_screen 'größe .*[0-9]m?s ' TERM=other LANG=C.UTF-8 "$viewer" /tmp/run.db

echo "The portable build runs on glibc 2.28 alone."
