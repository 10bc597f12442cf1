suites += tests/header.suite
tests_header_suite_SOURCES = \
	tests/header/compile.c tests/header/compile.h tests/header/intel.c tests/header/package.c \
	tests/header/scope.c tests/manual/manual.c
tests_header_suite_CPPFLAGS = $(test_cppflags)
tests_header_suite_LDADD = $(test_libs)

# The tests compile these themselves, as a user would.
EXTRA_DIST += tests/header/from_intel.py tests/header/programs
