suites += tests/runtimes.suite
tests_runtimes_suite_SOURCES = \
	tests/runtimes/common.c tests/runtimes/common.h tests/runtimes/jit.c tests/runtimes/locks.c \
	tests/runtimes/onetbb.c tests/runtimes/openmp.c tests/runtimes/pytorch.c
tests_runtimes_suite_CPPFLAGS = $(test_cppflags)
tests_runtimes_suite_LDADD = $(test_libs)

check_PROGRAMS += tests/runtimes/syncs
tests_runtimes_syncs_SOURCES = tests/runtimes/programs/syncs.c
tests_runtimes_syncs_LDADD = $(stub_libs)

if HAVE_INTEL
check_PROGRAMS += tests/runtimes/syncs-intel tests/runtimes/generator
tests_runtimes_syncs_intel_SOURCES = tests/runtimes/programs/syncs.c
tests_runtimes_syncs_intel_CPPFLAGS = $(intel_cppflags) -DHAVE_OLDER_CALLS
tests_runtimes_syncs_intel_LDADD = $(intel_libs)

tests_runtimes_generator_SOURCES = tests/runtimes/programs/generator.c
tests_runtimes_generator_CPPFLAGS = $(intel_cppflags)
tests_runtimes_generator_LDADD = $(intel_libs)
endif
