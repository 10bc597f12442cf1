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
	src/collector/counters.c src/collector/fast.c src/collector/fast.h \
	src/collector/fast_overlapped.c src/collector/file.c src/collector/file.h \
	src/collector/flights.c src/collector/flights.h src/collector/format.c \
	src/collector/format.h src/collector/functions.c src/collector/handshake.c \
	src/collector/ids.c src/collector/ids.h src/collector/instants.c src/collector/lock.c \
	src/collector/lock.h src/collector/memory.c src/collector/memory.h \
	src/collector/metadata.c src/collector/names.c src/collector/names.h \
	src/collector/number.c src/collector/number.h src/collector/overlapped.c \
	src/collector/process.c src/collector/process.h src/collector/record.c \
	src/collector/record.h src/collector/self.c src/collector/self.h \
	src/collector/settings.c src/collector/settings.h src/collector/stack.c \
	src/collector/stack.h src/collector/tasks.c src/collector/thread.c \
	src/collector/thread.h src/collector/tree.c src/collector/tree.h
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
	src/model/history.c src/model/interval.c src/model/interval.h src/model/packed.c \
	src/model/packed.h src/model/path.c src/model/path.h src/model/pool.c src/model/pool.h \
	src/model/process.c src/model/process.h src/model/replay.c src/model/sample.c \
	src/model/sample.h src/model/scope.c src/model/scope.h src/model/session.c \
	src/model/session.h src/model/stats.c src/model/stats.h src/model/table.c \
	src/model/table.h src/model/timeline.c src/model/timeline.h src/model/track.c \
	src/model/track.h src/model/warnings.c src/model/warnings.h src/reader/changes.c \
	src/reader/family.c src/reader/family.h src/reader/mapping.c src/reader/mapping.h \
	src/reader/nodes.c src/reader/open.c src/reader/procfs.c src/reader/procfs.h \
	src/reader/reader.h src/reader/segment.c src/reader/segment.h src/reader/slots.c \
	src/reader/spans.c src/reader/symbols.c src/reader/symbols.h src/reader/timebase.c \
	src/reader/timebase.h src/reader/watcher.c src/reader/watcher.h src/store/fields.c \
	src/store/fields.h src/store/player.c src/store/player.h src/store/recorder.c \
	src/store/recorder.h src/store/recording.c src/store/recording.h src/store/samples.c \
	src/store/schema.c src/store/schema.h src/util/alloc.c src/util/alloc.h src/util/map.c \
	src/util/map.h src/util/shorten.c src/util/text.c src/util/text.h src/util/units.c \
	src/util/units.h src/util/vec.h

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
	src/cli/report.c \
	src/cli/report.h src/cli/source.c src/cli/source.h src/cli/watch.c src/tui/activity.c \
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

# The manual, the completions and the Debian package.

man_MANS = man/ittnotify.3
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

if VIEWER
man_MANS += man/itt-top.1 man/itt-top-recording.5 man/itt-top-report.5
dist_bashcompletion_DATA = src/cli/completion/itt-top.bash
dist_zshcompletion_DATA = src/cli/completion/_itt-top
endif

EXTRA_DIST += \
	debian/changelog debian/control debian/copyright debian/docs debian/rules \
	debian/source/format debian/source/options docs man

uninstall-hook:
	-rmdir '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(pkgincludedir)'

# Tests. Each Criterion program reports through TAP.

EXTRA_DIST += \
	tests/checks/structure.sh tests/clients/openmp.c tests/clients/python_ittapi.py \
	tests/clients/python_shutdown.py tests/fuzz/run tests/fuzz/seed.script tests/fuzz/target.c
CLEANFILES = tests/clients/openmp tests/fuzz/segment-fuzzer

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
	tests/screen/command.c tests/screen/diagnosis.c tests/screen/export.c tests/screen/keys.c \
	tests/screen/looks.c tests/screen/mouse.c tests/screen/pane.c tests/screen/pane.h \
	tests/screen/processes.c tests/screen/scene.c tests/screen/scene.h tests/screen/screens.c \
	tests/screen/terminal.c tests/screen/time.c tests/screen/timeline.c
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
	tests/consumers/read_csv.py tests/consumers/read_flamegraph.py \
	tests/consumers/read_json.py tests/consumers/read_prometheus.py \
	tests/consumers/read_trace.py tests/consumers/spoil.py tests/fixtures/v1.db \
	tests/fixtures/v1.json

tests_programs_script_LDADD = $(stub_libs)

check_PROGRAMS += tests/unit.suite tests/integration.suite tests/safety.suite tests/stress.suite
TESTS += tests/unit.suite tests/integration.suite tests/safety.suite tests/checks/structure.sh

tests_unit_suite_SOURCES = \
	tests/unit/session.c tests/unit/stats.c tests/unit/text.c
tests_unit_suite_CPPFLAGS = $(test_cppflags)
tests_unit_suite_LDADD = $(test_libs)

tests_integration_suite_SOURCES = \
	tests/integration/both.h tests/integration/clients.c tests/integration/clocks.c \
	tests/integration/command_line.c tests/integration/control.c tests/integration/doctor.c \
	tests/integration/kinds.c tests/integration/processes.c tests/integration/property.c \
	tests/integration/tasks.c
tests_integration_suite_CPPFLAGS = $(test_cppflags)
tests_integration_suite_LDADD = $(test_libs)

tests_safety_suite_SOURCES = \
	tests/fuzz/examine.c tests/fuzz/examine.h tests/safety/concurrent.c tests/safety/hostile.h \
	tests/safety/limits.c tests/safety/reentry.c tests/safety/surroundings.c \
	tests/safety/untrusted.c
tests_safety_suite_CPPFLAGS = $(test_cppflags)
tests_safety_suite_LDADD = $(test_libs)

tests_stress_suite_SOURCES = \
	tests/stress/longest.c
tests_stress_suite_CPPFLAGS = $(test_cppflags)
tests_stress_suite_LDADD = $(test_libs)

# The programs that tests watch.

target_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/tests
hostile_sources = \
	tests/programs/hostile.c tests/programs/hostile.h tests/programs/hostile_loads.c \
	tests/programs/hostile_upsets.c tests/programs/hostile_exits.c
check_PROGRAMS += tests/programs/hostile tests/programs/plugin-host tests/programs/plugin.so

tests_programs_hostile_SOURCES = $(hostile_sources)
tests_programs_hostile_CPPFLAGS = $(target_cppflags)
tests_programs_hostile_LDADD = $(stub_libs)

tests_programs_plugin_host_SOURCES = tests/programs/plugin_host.c
tests_programs_plugin_host_LDADD = $(stub_libs)

tests_programs_plugin_so_SOURCES = tests/programs/plugin.c
tests_programs_plugin_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_programs_plugin_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_programs_plugin_so_LDADD = $(stub_libs)

if !SANITIZERS
check_PROGRAMS += tests/programs/allocator tests/programs/tls-hog.so \
	tests/programs/hostile-tsan tests/programs/collector-tsan.so

tests_programs_allocator_LDADD = $(stub_libs)

tests_programs_tls_hog_so_SOURCES = tests/programs/tls_hog.c
tests_programs_tls_hog_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_programs_tls_hog_so_LDFLAGS = -shared

tests_programs_hostile_tsan_SOURCES = $(hostile_sources) src/stub/stub.c
tests_programs_hostile_tsan_CPPFLAGS = $(target_cppflags)
tests_programs_hostile_tsan_CFLAGS = $(AM_CFLAGS) -fsanitize=thread

tests_programs_collector_tsan_so_SOURCES = $(collector_sources) $(segment_sources)
tests_programs_collector_tsan_so_CFLAGS = $(AM_CFLAGS) $(collector_cflags) -fsanitize=thread
tests_programs_collector_tsan_so_LDFLAGS = $(collector_ldflags)
endif

# The same programs with Intel's own header and static part. Only that header is taken from there.
intel_cppflags = -D_GNU_SOURCE -DINTEL_ITTNOTIFY_API_PRIVATE -idirafter $(ITTAPI_PREFIX)/include
intel_libs = $(ITTAPI_PREFIX)/lib/libittnotify.a -ldl
intel_plugin_ldflags = $(AM_LDFLAGS) -shared -Wl,--exclude-libs,ALL

if HAVE_INTEL
check_PROGRAMS += tests/programs/script-intel tests/programs/plugin-intel.so \
	tests/programs/first-format.so

tests_programs_script_intel_SOURCES = tests/programs/script.c
tests_programs_script_intel_CPPFLAGS = $(intel_cppflags)
tests_programs_script_intel_LDADD = $(intel_libs)

tests_programs_plugin_intel_so_SOURCES = tests/programs/plugin.c
tests_programs_plugin_intel_so_CPPFLAGS = $(intel_cppflags)
tests_programs_plugin_intel_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_programs_plugin_intel_so_LDFLAGS = $(intel_plugin_ldflags)
tests_programs_plugin_intel_so_LDADD = $(intel_libs)

tests_programs_first_format_so_SOURCES = tests/programs/first_format.cpp
tests_programs_first_format_so_CPPFLAGS = $(intel_cppflags)
tests_programs_first_format_so_LDFLAGS = $(intel_plugin_ldflags)
tests_programs_first_format_so_LDADD = $(intel_libs)
endif

# Real libraries' clients, each as a program and as a plugin.
AM_CXXFLAGS = -std=c++17 -fPIC -DTBB_USE_PROFILING_TOOLS=1

if HAVE_TBB
check_PROGRAMS += tests/clients/tbb tests/clients/tbb.so
tests_clients_tbb_SOURCES = tests/clients/tbb.cpp
tests_clients_tbb_LDADD = -ltbb
tests_clients_tbb_so_SOURCES = tests/clients/tbb.cpp
tests_clients_tbb_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_clients_tbb_so_LDADD = -ltbb
endif

if HAVE_DNNL
check_PROGRAMS += tests/clients/onednn tests/clients/onednn.so
tests_clients_onednn_SOURCES = tests/clients/onednn.cpp
tests_clients_onednn_LDADD = -ldnnl
tests_clients_onednn_so_SOURCES = tests/clients/onednn.cpp
tests_clients_onednn_so_LDFLAGS = $(AM_LDFLAGS) -shared
tests_clients_onednn_so_LDADD = -ldnnl
endif

if HAVE_OPENMP
check_SCRIPTS = tests/clients/openmp
tests/clients/openmp: tests/clients/openmp.c
	$(AM_V_GEN)$(MKDIR_P) tests/clients && $(CLANG) -O1 -g -fopenmp $< -o $@
endif

stress: all tests/stress.suite tests/programs/hostile
	tests/stress.suite --jobs 1 --verbose

FUZZ_FLAGS = -max_total_time=1200
fuzz_sources = tests/fuzz/target.c tests/fuzz/examine.c $(viewer_sources) $(segment_sources)

tests/fuzz/segment-fuzzer: $(fuzz_sources)
	$(AM_V_GEN)$(MKDIR_P) tests/fuzz && $(CLANG) -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(target_cppflags) $(VIEWER_CFLAGS) $(filter %.c,$^) \
		$(VIEWER_LIBS) -lm -o $@

fuzz: all tests/fuzz/segment-fuzzer tests/programs/script
	$(srcdir)/tests/fuzz/run $(FUZZ_FLAGS)

suites += tests/manual.suite
tests_manual_suite_SOURCES = \
	tests/manual/bootstrap.c tests/manual/completion.c tests/manual/examples.c \
	tests/manual/install.c tests/manual/manual.c tests/manual/manual.h tests/manual/reference.c
tests_manual_suite_CPPFLAGS = $(test_cppflags)
tests_manual_suite_LDADD = $(test_libs)
endif

# The benchmark.

EXTRA_DIST += tests/bench/bench.py tests/bench/tracy_sink.py tests/bench/viewer.py
bench_programs = tests/bench/work tests/bench/floor.so
EXTRA_PROGRAMS = tests/bench/work tests/bench/floor.so tests/bench/tracy tests/bench/onednn
CLEANFILES += $(EXTRA_PROGRAMS)

tests_bench_work_LDADD = libitt-top-stub.a -ldl -lm

tests_bench_floor_so_SOURCES = tests/bench/floor.c
tests_bench_floor_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bench_floor_so_LDFLAGS = -shared

tests_bench_tracy_CPPFLAGS = $(AM_CPPFLAGS) -isystem $(TRACY_PREFIX)/include/tracy
tests_bench_tracy_LDADD = $(TRACY_PREFIX)/lib/libTracyClient.so
tests_bench_tracy_LDFLAGS = $(AM_LDFLAGS) -Wl,-rpath,$(TRACY_PREFIX)/lib
if HAVE_TRACY
bench_programs += tests/bench/tracy
endif

tests_bench_onednn_SOURCES = tests/bench/onednn.cpp
tests_bench_onednn_LDADD = -ldnnl
if HAVE_DNNL
bench_programs += tests/bench/onednn
endif

bench: all $(bench_programs)
	TRACY_PREFIX='$(TRACY_PREFIX)' python3 -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

.PHONY: bench fuzz stress
