suites += tests/integration.suite
tests_integration_suite_SOURCES = \
	tests/integration/both.h tests/integration/clients.c tests/integration/clocks.c \
	tests/integration/control.c tests/integration/groups.c \
	tests/integration/hosts.c tests/integration/kinds.c \
	tests/integration/modules.c tests/integration/property.c \
	tests/integration/property_plain.c tests/integration/quoting.c \
	tests/integration/semantics.c tests/integration/slow.c \
	tests/integration/tasks.c tests/integration/truth.c tests/integration/waits.c
tests_integration_suite_CPPFLAGS = $(test_cppflags)
tests_integration_suite_LDADD = $(test_libs)
EXTRA_DIST += tests/integration/aarch64.sh
