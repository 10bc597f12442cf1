suites += tests/python.suite
tests_python_suite_SOURCES = tests/python/causes.c tests/python/versions.c
tests_python_suite_SOURCES += tests/findings/support.c tests/stacks/support.c
tests_python_suite_CPPFLAGS = $(test_cppflags)
tests_python_suite_LDADD = $(test_libs)

EXTRA_DIST += tests/python/programs
