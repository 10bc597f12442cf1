suites += tests/stacks.suite
tests_stacks_suite_SOURCES = \
	tests/stacks/causes.c tests/stacks/holders.c tests/stacks/names.c tests/stacks/support.c \
	tests/stacks/support.h tests/stacks/symbols.c tests/stacks/truth.c \
	tests/stacks/untrusted.c tests/stacks/unwinding.c
tests_stacks_suite_CPPFLAGS = $(test_cppflags)
tests_stacks_suite_LDADD = $(test_libs)

# The tests compile these themselves, with the flags that each is about.
EXTRA_DIST += tests/stacks/programs
