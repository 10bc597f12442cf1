#!/usr/bin/env bash
# portable.sh ENV FOLDER: packs the build in this folder into a tarball in FOLDER, with the
# libraries that it took from the conda environment ENV. ./bootstrap portable runs it.
set -euo pipefail
env=$(realpath "$1")
output=$2
source=$(dirname "$0")/..

setting() {
    sed -n "s/^$1 = //p" Makefile
}

name=itt-top-$(setting PACKAGE_VERSION)-linux-$(uname -m)
root=$PWD/stage/$name
# Not in lib/ or lib/itt-top/, since users' programs search those for their own libraries.
bundled=$root/lib/itt-top/bundled
docs=$root/share/doc/itt-top

install_ours() {
    rm -rf stage
    make -s install DESTDIR="$PWD/stage/installed" >/dev/null
    mv "stage/installed$(setting prefix)" "$root"
    mkdir -p "$bundled" "$docs/licenses"
    cp -R "$source/README.md" "$source/LICENSE" "$source/docs" "$source/man" "$docs"
    sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$root/lib/pkgconfig/itt-top.pc"

    # The demo keeps its debug information, from which the viewer names its lines.
    strip --strip-debug "$root/bin/itt-top" "$root"/lib/*.a "$root"/lib/itt-top/*.so
    patchelf --remove-rpath "$root"/lib/itt-top/{*.so,itt-top-demo}
    # Unlike a RUNPATH, an RPATH comes before the LD_LIBRARY_PATH that a cluster's modules set.
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/itt-top/bundled' "$root/bin/itt-top"
}

# Prints a string from conda's record of a package.
field() {
    sed -n "s/^ *\"$2\": \"\(.*\)\",\?$/\1/p" "$1" | head -n 1
}

# Lists the package that a file of the environment came from, and copies its licences.
credit() {
    local record package licenses
    record=$(grep -lF "\"${1#"$env"/}\"" "$env"/conda-meta/*.json)
    package=$(basename "$record" .json)
    licenses=$(field "$record" extracted_package_dir)/info/licenses
    printf '%-22s %-44s %s\n' "${1##*/}" "$package" "$(field "$record" license)"
    # SQLite is in the public domain, and has no such file.
    [ ! -d "$licenses" ] || cp -RT "$licenses" "$docs/licenses/$package"
}

bundle_libraries() {
    local library
    for library in $(patchelf --print-needed "$1"); do
        [ -e "$env/lib/$library" ] && [ ! -e "$bundled/$library" ] || continue
        cp "$env/lib/$library" "$bundled"
        credit "$env/lib/$library"
        bundle_libraries "$bundled/$library"
    done
}

# These are for a system that has no descriptions of its own, or none of the user's terminal.
bundle_terminals() {
    local family
    for family in alacritty ansi foot gnome kitty konsole linux putty rxvt screen st- tmux vt1 vt2 \
        vte xterm; do
        mkdir -p "$bundled/terminfo/${family:0:1}"
        cp "$env/share/terminfo/${family:0:1}/$family"* "$bundled/terminfo/${family:0:1}"
    done
}

install_ours
bundle_terminals
{
    cat <<'END'
The libraries in lib/itt-top/bundled are unchanged copies from these packages of conda-forge, whose
recipes name their sources. You may replace them. The terminal descriptions are part of ncurses.
The demanglers of GCC's libiberty are linked into bin/itt-top. They are under the LGPL, or the GPL
with permission to link them into any program.

END
    bundle_libraries "$root/bin/itt-top"
    credit "$(realpath "$(gcc -print-file-name=libiberty.a)")"
} >"$docs/licenses/README"
# The LGPL is a list of additions to the GPL, whose text its packages leave out.
cp "$(automake --print-libdir)/COPYING" "$docs/licenses/GPL-3"

tar -C stage --owner=0 --group=0 --mode=go-w,a+rX -czf "$output/$name.tar.gz" "$name"
echo "$output/$name.tar.gz"
