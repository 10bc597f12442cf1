# The collector's core, called directly. The linker replaces the clocks and the kernel's counts.
suites += tests/collector.suite
tests_collector_suite_SOURCES = $(collector_sources) $(segment_sources) \
	tests/collector/async.c tests/collector/fixture.c tests/collector/fixture.h \
	tests/collector/nested.c tests/collector/tags.c tests/collector/waits.c
tests_collector_suite_CPPFLAGS = $(test_cppflags)
tests_collector_suite_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=clock_gettime,--wrap=getrusage,--wrap=run_queue_open,--wrap=run_queue_wait_ns \
	-Wl,--wrap=clock_ticks_per_ms
tests_collector_suite_LDADD = $(CRITERION_LIBS) -ldl
