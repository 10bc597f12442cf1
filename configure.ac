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
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

AC_ARG_ENABLE([viewer],
  [AS_HELP_STRING([--disable-viewer], [build only the collector and the stub, which need only libc])])
AM_CONDITIONAL([VIEWER], [test "$enable_viewer" != no])
AS_IF([test "$enable_viewer" != no], [
  PKG_CHECK_MODULES([CURSES], [ncursesw >= 6])
  PKG_CHECK_MODULES([VIEWER],
    [jansson >= 2.11 sqlite3 >= 3.31 libdw >= 0.186 libelf liblzma libprotobuf-c zlib])
  AC_PATH_PROG([PROTOC_C], [protoc-c])
  AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing (Debian: protobuf-c-compiler)])])
  AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing (Debian: uthash-dev)])])
  AC_CHECK_LIB([iberty], [rust_demangle_callback], [VIEWER_LIBS="$VIEWER_LIBS -liberty"],
    [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev; Fedora: binutils-devel)])])
])

AC_ARG_ENABLE([tests],
  [AS_HELP_STRING([--enable-tests], [insist on the tests (default: if Criterion is there)])])
have_tests=no
AS_IF([test "$enable_tests" != no && test "$enable_viewer" != no], [
  PKG_CHECK_MODULES([CRITERION], [criterion >= 2.4], [have_tests=yes],
    [AS_IF([test "$enable_tests" = yes], [AC_MSG_ERROR([the tests need Criterion])])])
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
