suites += tests/release.suite
tests_release_suite_SOURCES = \
	tests/release/command_line.c tests/release/reports.c tests/release/sql.c
tests_release_suite_CPPFLAGS = $(test_cppflags)
tests_release_suite_LDADD = $(test_libs)

check_PROGRAMS += tests/release/every_name
tests_release_every_name_SOURCES = tests/release/every_name.c
tests_release_every_name_LDADD = $(stub_libs)

EXTRA_DIST += \
	tests/fixtures/v1-diff.json tests/fixtures/v1-live.db tests/fixtures/v1-live.json \
	tests/fixtures/v1-live.prom tests/fixtures/v1-processes.csv tests/fixtures/v1-processes.db \
	tests/fixtures/v1-processes.folded tests/fixtures/v1-processes.json \
	tests/fixtures/v1-window.db tests/fixtures/v1-window.json tests/fixtures/v2.folded \
	tests/fixtures/v2.json
