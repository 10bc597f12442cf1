suites += tests/unit.suite
tests_unit_suite_SOURCES = \
	tests/unit/model/session.c tests/unit/model/stats.c tests/unit/util/text.c
tests_unit_suite_CPPFLAGS = $(test_cppflags)
tests_unit_suite_LDADD = $(test_libs)
