check_PROGRAMS += tests/stress.suite
tests_stress_suite_SOURCES = \
	tests/stress/longest.c
tests_stress_suite_CPPFLAGS = $(test_cppflags)
tests_stress_suite_LDADD = $(test_libs)

stress: all tests/stress.suite tests/programs/hostile
	tests/stress.suite --jobs 1 --verbose
