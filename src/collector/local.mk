collector_sources = \
	src/collector/call.h src/collector/calls.h src/collector/clock.c src/collector/clock.h \
	src/collector/counters.c src/collector/fast.c src/collector/fast.h \
	src/collector/fast_overlapped.c src/collector/file.c src/collector/file.h \
	src/collector/flights.c src/collector/flights.h src/collector/format.c \
	src/collector/format.h src/collector/functions.c src/collector/handshake.c \
	src/collector/ids.c src/collector/ids.h src/collector/instants.c src/collector/lock.c \
	src/collector/lock.h src/collector/memory.c src/collector/memory.h \
	src/collector/metadata.c src/collector/names.c src/collector/names.h \
	src/collector/number.c src/collector/number.h src/collector/overlapped.c \
	src/collector/process.c src/collector/process.h src/collector/record.c \
	src/collector/record.h src/collector/self.c src/collector/self.h src/collector/settings.c \
	src/collector/settings.h src/collector/stack.c src/collector/stack.h src/collector/tasks.c \
	src/collector/thread.c src/collector/thread.h src/collector/tree.c src/collector/tree.h
collector_cflags = -fPIC -fvisibility=hidden -fno-plt $(COLLECTOR_CFLAGS)
collector_ldflags = -shared -Wl,-z,now,-z,nodelete,--version-script=$(srcdir)/src/collector/collector.map

# To automake, a shared object that is only ever opened by path is a program.
helper_PROGRAMS = libitt-top-collector.so
libitt_top_collector_so_SOURCES = $(collector_sources) $(segment_sources)
libitt_top_collector_so_CFLAGS = $(AM_CFLAGS) $(collector_cflags)
libitt_top_collector_so_LDFLAGS = $(AM_LDFLAGS) $(collector_ldflags)
libitt_top_collector_so_LDADD = -ldl
EXTRA_DIST += src/collector/collector.map
