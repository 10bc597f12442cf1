EXTRA_DIST += tests/bench/bench.py tests/bench/tracy_sink.py tests/bench/viewer.py
bench_programs = tests/bench/work tests/bench/floor.so
EXTRA_PROGRAMS = tests/bench/work tests/bench/floor.so tests/bench/tracy tests/bench/onednn
CLEANFILES += $(EXTRA_PROGRAMS)

tests_bench_work_LDADD = libitt-top-stub.a -ldl -lm

tests_bench_floor_so_SOURCES = tests/bench/floor.c
tests_bench_floor_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bench_floor_so_LDFLAGS = -shared

bench_variants = tests/bench/floor-monotonic.so tests/bench/without-slow.so
bench_programs += $(bench_variants)
EXTRA_PROGRAMS += $(bench_variants)

tests_bench_floor_monotonic_so_SOURCES = tests/bench/floor.c
tests_bench_floor_monotonic_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-plt -DFLOOR_MONOTONIC
tests_bench_floor_monotonic_so_LDFLAGS = -shared

tests_bench_without_slow_so_SOURCES = $(collector_sources) $(segment_sources)
tests_bench_without_slow_so_CFLAGS = $(AM_CFLAGS) $(collector_cflags) -DSLOW_IS_RETAINED=0
tests_bench_without_slow_so_LDFLAGS = $(collector_ldflags)
tests_bench_without_slow_so_LDADD = -ldl

# clang 14 has no TLS descriptors on x86, so configure would give it no COLLECTOR_CFLAGS either.
CLEANFILES += tests/bench/clang.so
tests/bench/clang.so: $(collector_sources) $(segment_sources)
	$(AM_V_CCLD)clang-14 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=gnu11 -pthread -O2 -fPIC \
		-fvisibility=hidden -fno-plt $(collector_ldflags) -o $@ $$(printf '%s\n' $^ | grep '\.c$$') -ldl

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

EXTRA_PROGRAMS += tests/bench/nvtx
tests_bench_nvtx_CPPFLAGS = $(AM_CPPFLAGS) $(nvtx_cppflags)
tests_bench_nvtx_LDADD = -ldl
if HAVE_NVTX
bench_programs += tests/bench/nvtx
endif

if HAVE_TBB
bench_programs += tests/clients/tbb-grain
endif

bench: all $(bench_programs)
	if command -v clang-14 >/dev/null; then $(MAKE) tests/bench/clang.so; fi
	TRACY_PREFIX='$(TRACY_PREFIX)' python3 -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)
	set -- $(BENCH_FLAGS); test $$# -gt 0 || $(MAKE) bench-viewer
	set -- $(BENCH_FLAGS); test $$# -gt 0 || $(MAKE) bench-recording

include $(srcdir)/tests/bench/viewer.mk
