EXTRA_DIST += tests/bench/bench.py tests/bench/tracy_sink.py tests/bench/viewer.py
bench_programs = tests/bench/work tests/bench/floor.so
EXTRA_PROGRAMS = tests/bench/work tests/bench/floor.so tests/bench/tracy tests/bench/onednn
CLEANFILES += $(EXTRA_PROGRAMS)

tests_bench_work_LDADD = libitt-top-stub.a -ldl -lm

tests_bench_floor_so_SOURCES = tests/bench/floor.c
tests_bench_floor_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bench_floor_so_LDFLAGS = -shared

tests_bench_tracy_CPPFLAGS = $(AM_CPPFLAGS) -isystem $(TRACY_PREFIX)/include/tracy
tests_bench_tracy_LDADD = $(TRACY_PREFIX)/lib/libTracyClient.so
tests_bench_tracy_LDFLAGS = $(AM_LDFLAGS) -Wl,-rpath,$(TRACY_PREFIX)/lib
if HAVE_TRACY
bench_programs += tests/bench/tracy
endif

tests_bench_onednn_SOURCES = tests/bench/onednn.cpp
tests_bench_onednn_LDADD = -ldnnl
if HAVE_DNNL
bench_programs += tests/bench/onednn
endif

if HAVE_TBB
bench_programs += tests/clients/tbb-grain
endif

bench: all $(bench_programs)
	TRACY_PREFIX='$(TRACY_PREFIX)' python3 -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)
	test -n '$(BENCH_FLAGS)' || $(MAKE) bench-viewer
	test -n '$(BENCH_FLAGS)' || $(MAKE) bench-recording

include $(srcdir)/tests/bench/viewer.mk
