suites += tests/manual.suite
tests_manual_suite_SOURCES = \
	tests/manual/bootstrap.c tests/manual/completion.c tests/manual/examples.c \
	tests/manual/install.c tests/manual/manual.c tests/manual/manual.h \
	tests/manual/reference.c
tests_manual_suite_CPPFLAGS = $(test_cppflags)
tests_manual_suite_LDADD = $(test_libs)
