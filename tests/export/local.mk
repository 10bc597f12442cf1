suites += tests/export.suite
tests_export_suite_SOURCES = \
	tests/export/completeness.c tests/export/consumers.c tests/export/diff.c \
	tests/export/gate.c tests/export/output.c tests/export/pprof.c \
	tests/export/text.c tests/export/trace.c tests/export/windows.c
tests_export_suite_CPPFLAGS = $(test_cppflags)
tests_export_suite_LDADD = $(test_libs)
EXTRA_DIST += \
	tests/consumers/read_csv.py tests/consumers/read_flamegraph.py \
	tests/consumers/read_json.py tests/consumers/read_prometheus.py \
	tests/consumers/read_trace.py tests/consumers/spoil.py
