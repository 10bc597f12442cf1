suites += tests/cli.suite
tests_cli_suite_SOURCES = \
	tests/cli/command_line.c tests/cli/doctor.c tests/cli/following.c \
	tests/cli/processes.c tests/cli/short_lived.c
tests_cli_suite_CPPFLAGS = $(test_cppflags)
tests_cli_suite_LDADD = $(test_libs)

check_PROGRAMS += tests/cli/programs/offspring
tests_cli_programs_offspring_LDADD = $(stub_libs)
check_PROGRAMS += tests/cli/programs/other_tools
tests_cli_programs_other_tools_LDADD = $(stub_libs)
check_PROGRAMS += tests/cli/programs/stepped_clock.so
tests_cli_programs_stepped_clock_so_SOURCES = tests/cli/programs/stepped_clock.c
tests_cli_programs_stepped_clock_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_cli_programs_stepped_clock_so_LDFLAGS = -shared
tests_cli_programs_stepped_clock_so_LDADD = -ldl
