# The viewer finds the collector and the demo beside itself, or at this path from where it is.
pkglib_from_bin = $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibdir)')
helperdir = $(pkglibdir)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -pthread $(SANITIZER_FLAGS)

EXTRA_DIST = LICENSE README.md bootstrap src/collector/collector.map

# What targets link or load. They need libc alone.

pkginclude_HEADERS = include/ittnotify.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = itt-top.pc

lib_LIBRARIES = libitt-top-stub.a
libitt_top_stub_a_SOURCES = src/stub/handshake.h src/stub/stub.c
libitt_top_stub_a_CFLAGS = $(AM_CFLAGS) -fPIC

segment_sources = \
	src/segment/files.c src/segment/files.h src/segment/layout.h src/segment/note.c \
	src/segment/note.h src/segment/sweep.c src/segment/terms.h src/segment/ticks.c \
	src/segment/ticks.h
collector_sources = \
	src/collector/call.h src/collector/calls.h src/collector/clock.c src/collector/clock.h \
	src/collector/counters.c src/collector/fast.c src/collector/file.c src/collector/file.h \
	src/collector/flights.c src/collector/flights.h src/collector/format.c \
	src/collector/format.h src/collector/functions.c src/collector/handshake.c \
	src/collector/ids.c src/collector/ids.h src/collector/instants.c src/collector/lock.c \
	src/collector/lock.h src/collector/memory.c src/collector/memory.h \
	src/collector/metadata.c src/collector/names.c src/collector/names.h \
	src/collector/number.c src/collector/number.h src/collector/overlapped.c \
	src/collector/process.c src/collector/process.h src/collector/record.c \
	src/collector/record.h src/collector/self.c src/collector/self.h src/collector/settings.c \
	src/collector/settings.h src/collector/stack.c src/collector/stack.h src/collector/tasks.c \
	src/collector/thread.c src/collector/thread.h src/collector/tree.c src/collector/tree.h
collector_cflags = -fPIC -fvisibility=hidden -fno-plt $(COLLECTOR_CFLAGS)
collector_ldflags = -shared -Wl,-z,now,-z,nodelete,--version-script=$(srcdir)/src/collector/collector.map

# To automake, a shared object that is only ever opened by path is a program.
helper_PROGRAMS = libitt-top-collector.so
libitt_top_collector_so_SOURCES = $(collector_sources) $(segment_sources)
libitt_top_collector_so_CFLAGS = $(AM_CFLAGS) $(collector_cflags)
libitt_top_collector_so_LDFLAGS = $(AM_LDFLAGS) $(collector_ldflags)
libitt_top_collector_so_LDADD = -ldl

# The viewer.

viewer_sources = \
	src/export/csv.c src/export/diff.c src/export/diff.h src/export/folded.c \
	src/export/format.c src/export/format.h src/export/json.c src/export/jsonout.c \
	src/export/jsonout.h src/export/prometheus.c src/export/text.c src/export/trace.c \
	src/model/activity.c src/model/activity.h src/model/breakdown.c src/model/breakdown.h \
	src/model/columns.c src/model/columns.h src/model/comparison.c src/model/comparison.h \
	src/model/history.c src/model/interval.c src/model/interval.h src/model/path.c \
	src/model/path.h src/model/process.c src/model/process.h src/model/replay.c \
	src/model/sample.c src/model/sample.h src/model/scope.c src/model/scope.h \
	src/model/session.c src/model/session.h src/model/stats.c src/model/stats.h \
	src/model/table.c src/model/table.h src/model/timeline.c src/model/timeline.h \
	src/model/track.c src/model/track.h src/model/warnings.c src/model/warnings.h \
	src/reader/changes.c src/reader/family.c src/reader/family.h src/reader/mapping.c \
	src/reader/mapping.h src/reader/nodes.c src/reader/open.c src/reader/procfs.c \
	src/reader/procfs.h src/reader/reader.h src/reader/segment.c src/reader/segment.h \
	src/reader/slots.c src/reader/spans.c src/reader/symbols.c src/reader/symbols.h \
	src/reader/timebase.c src/reader/timebase.h src/reader/watcher.c src/reader/watcher.h \
	src/store/fields.c src/store/fields.h src/store/player.c src/store/player.h \
	src/store/recorder.c src/store/recorder.h src/store/recording.c src/store/recording.h \
	src/store/samples.c src/store/schema.c src/store/schema.h src/util/alloc.c \
	src/util/alloc.h src/util/map.c src/util/map.h src/util/shorten.c src/util/text.c \
	src/util/text.h src/util/units.c src/util/units.h src/util/vec.h

if VIEWER
noinst_LIBRARIES = libviewer.a
libviewer_a_SOURCES = $(viewer_sources) $(segment_sources)
libviewer_a_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS)
viewer_libs = libviewer.a $(VIEWER_LIBS) -lm

bin_PROGRAMS = itt-top
itt_top_SOURCES = \
	src/cli/diff.c src/cli/doctor.c src/cli/doctor.h src/cli/install.c src/cli/install.h \
	src/cli/launch.c src/cli/launch.h src/cli/list.c src/cli/main.c src/cli/options.c \
	src/cli/options.h src/cli/output.c src/cli/output.h src/cli/programs.c src/cli/record.c \
	src/cli/report.c src/cli/source.c src/cli/source.h src/cli/watch.c src/tui/activity.c \
	src/tui/activity.h src/tui/counters.c src/tui/detail.c src/tui/dialog.c src/tui/domains.c \
	src/tui/flame.c src/tui/frame.c src/tui/hot.c src/tui/input.c src/tui/keys.c \
	src/tui/keys.h src/tui/list.c src/tui/list.h src/tui/menus.c src/tui/open.c \
	src/tui/output.c src/tui/pen.c src/tui/pen.h src/tui/processes.c src/tui/tasks.c \
	src/tui/terminal.c src/tui/theme.c src/tui/theme.h src/tui/threads.c src/tui/time.c \
	src/tui/timeline.c src/tui/timeline_draw.c src/tui/tree.c src/tui/tui.h src/tui/view.c \
	src/tui/view.h
itt_top_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS) $(CURSES_CFLAGS) -DNCURSES_WIDECHAR=1 \
	-DPKGLIB_FROM_BIN='"$(pkglib_from_bin)"'
itt_top_LDADD = $(viewer_libs) $(CURSES_LIBS)

helper_PROGRAMS += itt-top-demo
itt_top_demo_SOURCES = src/demo/demo.c
itt_top_demo_LDADD = libitt-top-stub.a -ldl -lm
endif

uninstall-hook:
	-rmdir '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(pkgincludedir)'

# Tests. Each Criterion program reports through TAP.

EXTRA_DIST += \
	tests/clients/python_ittapi.py tests/clients/python_shutdown.py

TEST_EXTENSIONS = .suite .sh

if TESTS_WANTED
test_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/tests $(VIEWER_CFLAGS) $(CRITERION_CFLAGS) \
	-DBUILD_DIR='"$(abs_builddir)"' -DSOURCE_DIR='"$(abs_srcdir)"' \
	-DITTAPI_PREFIX='"$(ITTAPI_PREFIX)"'
test_libs = tests/libsupport.a $(viewer_libs) $(CRITERION_LIBS)
stub_libs = libitt-top-stub.a -ldl

check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = \
	tests/support/harness.c tests/support/harness.h tests/support/report.c \
	tests/support/report.h
tests_libsupport_a_CPPFLAGS = $(test_cppflags)

SUITE_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CRITERION_ENABLE_TAP=1 ASAN_OPTIONS=abort_on_error=1 \
	UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 SOURCE='$(abs_srcdir)';

suites = tests/screen.suite
check_PROGRAMS = $(suites) tests/programs/script
TESTS = $(suites)

tests_screen_suite_SOURCES = \
	tests/screen/start.c
tests_screen_suite_CPPFLAGS = $(test_cppflags)
tests_screen_suite_LDADD = $(test_libs)

check_PROGRAMS += tests/export.suite
TESTS += tests/export.suite
tests_export_suite_SOURCES = \
	tests/export/common.c tests/export/common.h tests/export/consumers.c \
	tests/export/damage.c tests/export/diff.c tests/export/output.c tests/export/record.c \
	tests/export/replay.c tests/export/trace.c tests/export/windows.c
tests_export_suite_CPPFLAGS = $(test_cppflags)
tests_export_suite_LDADD = $(test_libs)
EXTRA_DIST += \
	src/cli/report.h tests/consumers/read_csv.py tests/consumers/read_flamegraph.py \
	tests/consumers/read_json.py tests/consumers/read_prometheus.py \
	tests/consumers/read_trace.py tests/consumers/spoil.py tests/fixtures/v1.db \
	tests/fixtures/v1.json

tests_programs_script_LDADD = $(stub_libs)
#MORE
endif
