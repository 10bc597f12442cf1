suites += tests/standby.suite
tests_standby_suite_SOURCES = \
	tests/standby/common.c tests/standby/common.h tests/standby/counting.c \
	tests/standby/surroundings.c tests/standby/viewers.c
tests_standby_suite_CPPFLAGS = $(test_cppflags)
tests_standby_suite_LDADD = $(test_libs)

check_PROGRAMS += tests/standby/parts
tests_standby_parts_SOURCES = tests/standby/programs/parts.c
tests_standby_parts_LDADD = -ldl
