AC_PREREQ([2.69])
AC_INIT([itt-top], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
AC_PROG_AWK
AR_FLAGS=cr
AC_SUBST([AR_FLAGS])
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
PKG_PROG_PKG_CONFIG
AS_CASE([$(printf '__linux__\n' | $CC -E -P - 2>/dev/null)], [1], [],
  [AC_MSG_ERROR([itt-top runs on Linux only])])

dnl ITT_TOP_TRY_FLAG(VARIABLE, FLAG) appends the flag if the compiler takes it.
AC_DEFUN([ITT_TOP_TRY_FLAG], [
  AC_MSG_CHECKING([whether $CC takes $2])
  saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([int answer;])],
    [AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_CFLAGS
  AC_SUBST([$1])])

dnl TLS descriptors let the collector load even when static TLS is used up.
ITT_TOP_TRY_FLAG([COLLECTOR_CFLAGS], [-mtls-dialect=gnu2])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes"
WARNING_CFLAGS="$WARNING_CFLAGS -Wcast-qual -Wformat=2 -Wundef -Wvla -Wwrite-strings"
dnl Integer constants are enumerators here, which clang would warn about beside a double.
AC_CHECK_DECL([__clang__], [WARNING_CFLAGS="$WARNING_CFLAGS -Wno-enum-float-conversion"])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

dnl ITT_TOP_MISSING(WHAT, DEBIAN, FEDORA, CONDA-FORGE) notes what is missing, and its packages.
AC_DEFUN([ITT_TOP_MISSING], [
  missing="${missing:+$missing, }$1"
  debian_packages="$debian_packages $2"
  fedora_packages="$fedora_packages $3"
  conda_packages="$conda_packages $4"])

dnl ITT_TOP_NEED(MODULE, DEBIAN, FEDORA, CONDA-FORGE) looks for a module of pkg-config.
AC_DEFUN([ITT_TOP_NEED], [
  AC_MSG_CHECKING([for $1])
  PKG_CHECK_EXISTS([$1], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); ITT_TOP_MISSING($@)])])

AC_ARG_ENABLE([viewer],
  [AS_HELP_STRING([--disable-viewer], [build only the collector and the stub, which need only libc])])
AM_CONDITIONAL([VIEWER], [test "$enable_viewer" != no])
AS_IF([test "$enable_viewer" != no], [
  missing= debian_packages= fedora_packages= conda_packages=
  AS_IF([test -z "$PKG_CONFIG"],
    [ITT_TOP_MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config], [pkg-config])])
  ITT_TOP_NEED([ncursesw >= 6], [libncurses-dev], [ncurses-devel], [ncurses])
  ITT_TOP_NEED([jansson >= 2.11], [libjansson-dev], [jansson-devel], [jansson])
  dnl Older versions of SQLite cannot be told to distrust the schema of a recording.
  ITT_TOP_NEED([sqlite3 >= 3.31], [libsqlite3-dev], [sqlite-devel], [libsqlite])
  ITT_TOP_NEED([libdw >= 0.186], [libdw-dev], [elfutils-devel], [elfutils])
  ITT_TOP_NEED([liblzma], [liblzma-dev], [xz-devel], [liblzma-devel])
  ITT_TOP_NEED([zlib], [zlib1g-dev], [zlib-devel], [zlib])
  ITT_TOP_NEED([libprotobuf-c], [libprotobuf-c-dev], [protobuf-c-devel], [protobuf-c])
  dnl Newer versions of protobuf-c have no program of their own, but only a plugin for protoc.
  AC_PATH_PROGS([PROTOC_C], [protoc-c protoc])
  echo 'syntax = "proto3";' >conftest.proto
  AS_IF([! "$PROTOC_C" --c_out=. conftest.proto >&AS_MESSAGE_LOG_FD 2>&1],
    [ITT_TOP_MISSING([protoc-c], [protobuf-c-compiler], [protobuf-c-compiler], [libprotobuf])])
  AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [:],
    [ITT_TOP_MISSING([libiberty], [libiberty-dev], [binutils-devel], [gcc])])
  dnl The status tells bootstrap that other packages would help.
  AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing or too old: $missing
  Debian, Ubuntu: $debian_packages
  Fedora, RHEL:   $fedora_packages
  conda-forge:    $conda_packages
With micromamba, mamba or conda on the PATH, ./bootstrap demo fetches them, and needs no root.], [77])])

  PKG_CHECK_MODULES([CURSES], [ncursesw])
  PKG_CHECK_MODULES([VIEWER], [jansson sqlite3 libdw libelf liblzma libprotobuf-c zlib])
  VIEWER_LIBS="$VIEWER_LIBS -liberty"
  AC_CHECK_LIB([iberty], [rust_demangle_callback], [AC_DEFINE([HAVE_RUST_DEMANGLE_CALLBACK])],
    [AC_MSG_WARN([this libiberty is too old to demangle the names of Rust's functions])])
])

AC_ARG_ENABLE([tests],
  [AS_HELP_STRING([--enable-tests], [insist on the tests (default: if Criterion is there)])])
have_tests=no
AS_IF([test "$enable_tests" != no && test "$enable_viewer" != no], [
  PKG_CHECK_MODULES([CRITERION], [criterion >= 2.4], [have_tests=yes],
    [AS_IF([test "$enable_tests" = yes],
      [AC_MSG_ERROR([the tests need Criterion 2.4 (Debian, Ubuntu: libcriterion-dev)])])])
])
AM_CONDITIONAL([TESTS_WANTED], [test "$have_tests" = yes])

AC_ARG_VAR([ITTAPI_PREFIX], [where conda-forge's ittapi-static, ittapi and python are, for tests])
AC_ARG_VAR([TRACY_PREFIX], [where conda-forge's tracy-profiler-client is, for the benchmark])
AC_ARG_VAR([CUDA_HOME], [a CUDA toolkit (/usr/local/cuda), whose NVTX headers some tests use])
: "${CUDA_HOME:=/usr/local/cuda}"
AC_PATH_PROG([CLANG], [clang])
AC_LANG_PUSH([C++])
AC_CHECK_HEADER([tbb/version.h], [have_tbb=yes])
AC_CHECK_HEADER([oneapi/dnnl/dnnl_version.h], [have_dnnl=yes])
AC_LANG_POP([C++])
AM_CONDITIONAL([HAVE_TBB], [test "$have_tbb" = yes])
AM_CONDITIONAL([HAVE_DNNL], [test "$have_dnnl" = yes])
AM_CONDITIONAL([HAVE_OPENMP],
  [test -n "$CLANG" && echo 'int main(void) {}' | "$CLANG" -fopenmp -x c - -o /dev/null 2>/dev/null])
AM_CONDITIONAL([HAVE_INTEL], [test -f "$ITTAPI_PREFIX/lib/libittnotify.a"])
AM_CONDITIONAL([HAVE_NVTX], [test -f "$CUDA_HOME/include/nvtx3/nvToolsExtPayload.h"])
AM_CONDITIONAL([HAVE_TRACY], [test -f "$TRACY_PREFIX/lib/libTracyClient.so"])

AC_CONFIG_FILES([Makefile itt-top.pc:src/stub/itt-top.pc.in])
AC_OUTPUT
