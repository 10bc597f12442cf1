# The programs that tests watch.

EXTRA_DIST += tests/programs/scheduler.h

check_PROGRAMS += tests/programs/script tests/programs/corners tests/programs/causes
tests_programs_causes_CPPFLAGS = $(target_cppflags)
tests_programs_causes_LDADD = $(stub_libs)
tests_programs_script_LDADD = $(stub_libs)
tests_programs_corners_LDADD = $(stub_libs)

check_PROGRAMS += tests/programs/truth tests/programs/fibers tests/programs/other-kernel.so
tests_programs_truth_CPPFLAGS = $(target_cppflags)
tests_programs_truth_LDADD = $(stub_libs)
tests_programs_fibers_LDADD = $(stub_libs)
tests_programs_other_kernel_so_SOURCES = tests/programs/other_kernel.c
tests_programs_other_kernel_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_programs_other_kernel_so_LDFLAGS = -shared

hostile_sources = \
	tests/programs/hostile.c tests/programs/hostile.h tests/programs/hostile_loads.c \
	tests/programs/hostile_hazards.c tests/programs/hostile_exits.c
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

if HAVE_INTEL
check_PROGRAMS += tests/programs/script-intel tests/programs/plugin-intel.so \
	tests/programs/first-format.so tests/programs/corners-intel

tests_programs_corners_intel_SOURCES = tests/programs/corners.c
tests_programs_corners_intel_CPPFLAGS = $(intel_cppflags)
tests_programs_corners_intel_LDADD = $(intel_libs)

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
