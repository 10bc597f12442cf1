EXTRA_DIST += tests/bench/viewer_cases.py
EXTRA_PROGRAMS += tests/bench/viewer_load
tests_bench_viewer_load_LDADD = libitt-top-stub.a -ldl

bench-viewer: all tests/bench/work tests/bench/viewer_load
	python3 -B $(srcdir)/tests/bench/viewer_cases.py $(VIEWER_BENCH_FLAGS)
