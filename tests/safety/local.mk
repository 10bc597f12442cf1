suites += tests/safety.suite
tests_safety_suite_SOURCES = \
	tests/fuzz/examine.c tests/fuzz/examine.h tests/safety/concurrent.c tests/safety/hostile.h \
	tests/safety/limits.c tests/safety/reentry.c tests/safety/surroundings.c \
	tests/safety/untrusted.c
tests_safety_suite_CPPFLAGS = $(test_cppflags)
tests_safety_suite_LDADD = $(test_libs)
