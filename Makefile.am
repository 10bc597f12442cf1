# Each folder lists its own files and rules in a local.mk.

# Searching the built-in rules for every header takes most of the time of a make with nothing to do.
GNUMAKEFLAGS = --no-builtin-rules

# The viewer finds the collector and the demo beside itself, or at this path from where it is.
pkglib_from_bin = $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibdir)')
helperdir = $(pkglibdir)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -Isrc
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -pthread $(SANITIZER_FLAGS)

EXTRA_DIST = LICENSE README.md bootstrap packaging/portable.sh
CLEANFILES =
noinst_LIBRARIES =
viewer_sources =

# What targets link or load. They need libc alone.

include $(srcdir)/src/stub/local.mk
include $(srcdir)/src/segment/local.mk
include $(srcdir)/src/collector/local.mk

# The viewer.

include $(srcdir)/src/util/local.mk
include $(srcdir)/src/model/local.mk
include $(srcdir)/src/symbols/local.mk
include $(srcdir)/src/reader/local.mk
include $(srcdir)/src/store/local.mk
include $(srcdir)/src/export/local.mk
include $(srcdir)/src/tui/local.mk
include $(srcdir)/src/cli/local.mk

if VIEWER
noinst_LIBRARIES += libviewer.a
libviewer_a_SOURCES = $(viewer_sources) $(segment_sources)
libviewer_a_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS)
viewer_libs = libviewer.a libgenerated.a $(VIEWER_LIBS) -lm

noinst_LIBRARIES += libtui.a
libtui_a_SOURCES = $(tui_sources)
curses_cppflags = $(CURSES_CFLAGS) -DNCURSES_WIDECHAR=1
libtui_a_CPPFLAGS = $(AM_CPPFLAGS) $(curses_cppflags)

bin_PROGRAMS = itt-top
itt_top_SOURCES = $(cli_sources)
itt_top_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS) -DPKGLIB_FROM_BIN='"$(pkglib_from_bin)"'
itt_top_LDADD = libtui.a $(viewer_libs) $(CURSES_LIBS)

helper_PROGRAMS += itt-top-demo
itt_top_demo_SOURCES = src/demo/compress.c src/demo/compress.h src/demo/demo.c
itt_top_demo_LDFLAGS = $(AM_LDFLAGS) -rdynamic
itt_top_demo_LDADD = libitt-top-stub.a -ldl -lm
endif

# The manual and the Debian package.

man_MANS = man/ittnotify.3
if VIEWER
man_MANS += man/itt-top.1 man/itt-top-recording.5 man/itt-top-report.5
endif

EXTRA_DIST += \
	debian/changelog debian/control debian/copyright debian/docs debian/rules \
	debian/source/format debian/source/options docs man

uninstall-hook:
	-rmdir '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(pkgincludedir)'

# For the tests and the benchmark that are built with NVIDIA's own headers.
nvtx_cppflags = -idirafter $(CUDA_HOME)/include

# Tests. Each Criterion program reports through TAP.

EXTRA_DIST += tests/checks tests/portable tests/run-suite.sh
TEST_EXTENSIONS = .suite .sh

if TESTS_WANTED
test_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/tests $(VIEWER_CFLAGS) $(CRITERION_CFLAGS) \
	-DBUILD_DIR='"$(abs_builddir)"' -DSOURCE_DIR='"$(abs_srcdir)"' \
	-DITTAPI_PREFIX='"$(ITTAPI_PREFIX)"'
test_libs = tests/libsupport.a $(viewer_libs) $(CRITERION_LIBS)
stub_libs = libitt-top-stub.a -ldl
target_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/tests

# For programs built with Intel's own header and static part. Only that header is taken from there.
intel_cppflags = -D_GNU_SOURCE -DINTEL_ITTNOTIFY_API_PRIVATE -idirafter $(ITTAPI_PREFIX)/include
intel_libs = $(ITTAPI_PREFIX)/lib/libittnotify.a -ldl
intel_plugin_ldflags = $(AM_LDFLAGS) -shared -Wl,--exclude-libs,ALL

check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = \
	tests/support/harness.c tests/support/harness.h tests/support/outputs.c \
	tests/support/outputs.h tests/support/report.c tests/support/report.h
tests_libsupport_a_CPPFLAGS = $(test_cppflags)

SUITE_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
sanitizer_options = ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
AM_TESTS_ENVIRONMENT = export CRITERION_ENABLE_TAP=1 $(sanitizer_options) SOURCE='$(abs_srcdir)';

suites =
check_PROGRAMS = $(suites)
check_SCRIPTS =
TESTS = $(suites) tests/checks/structure.sh tests/checks/collector.sh

include $(srcdir)/tests/screen/local.mk
include $(srcdir)/tests/export/local.mk
include $(srcdir)/tests/recording/local.mk
include $(srcdir)/tests/unit/local.mk
include $(srcdir)/tests/collector/local.mk
include $(srcdir)/tests/integration/local.mk
include $(srcdir)/tests/cli/local.mk
include $(srcdir)/tests/safety/local.mk
include $(srcdir)/tests/manual/local.mk
include $(srcdir)/tests/header/local.mk
include $(srcdir)/tests/release/local.mk
include $(srcdir)/tests/stacks/local.mk
include $(srcdir)/tests/findings/local.mk
include $(srcdir)/tests/python/local.mk
include $(srcdir)/tests/standby/local.mk
include $(srcdir)/tests/stress/local.mk
include $(srcdir)/tests/programs/local.mk
include $(srcdir)/tests/clients/local.mk
include $(srcdir)/tests/runtimes/local.mk
include $(srcdir)/tests/nvtx/local.mk
include $(srcdir)/tests/fuzz/local.mk

# make check-unit [FILTER='suite/test*']: the unit tests, which start no process.
# make check-suite SUITE=name [FILTER='suite/test*']: tests/name.suite, and the programs it watches.
suite_names = $(suites:tests/%.suite=%)
unit_suites = $(filter tests/unit.suite tests/collector.suite,$(suites))
watched_programs = all-am $(filter-out %.suite,$(check_PROGRAMS)) $(check_SCRIPTS)
run_suites = $(sanitizer_options) $(srcdir)/tests/run-suite.sh '$(FILTER)'

check-unit: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory $(unit_suites)
	@$(run_suites) $(unit_suites)

check-suite: $(BUILT_SOURCES)
	@test '$(words $(SUITE)) $(words $(filter $(suite_names),$(SUITE)))' = '1 1' || \
		{ echo 'SUITE must be one of: $(sort $(suite_names))' >&2; exit 2; }
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory tests/$(SUITE).suite \
		$(if $(filter $(unit_suites),tests/$(SUITE).suite),,$(watched_programs))
	@$(run_suites) tests/$(SUITE).suite
else
check-unit check-suite:
	@echo 'The tests are not configured: run configure with --enable-tests.' >&2; exit 2
endif

include $(srcdir)/tests/bench/local.mk

.PHONY: bench bench-recording bench-viewer check-suite check-unit fuzz stress
