collector_sources = \
	src/collector/base/clock.c src/collector/base/clock.h src/collector/base/compiler.h \
	src/collector/base/failures.c src/collector/base/failures.h src/collector/base/file.c \
	src/collector/base/file.h src/collector/base/live.c src/collector/base/live.h \
	src/collector/base/local.c src/collector/base/local.h src/collector/base/lock.c \
	src/collector/base/lock.h src/collector/base/memory.c src/collector/base/memory.h \
	src/collector/base/meter.c src/collector/base/meter.h src/collector/base/number.c \
	src/collector/base/number.h src/collector/base/pages.c src/collector/base/pages.h \
	src/collector/base/run_queue.c src/collector/base/run_queue.h \
	src/collector/base/settings.c src/collector/base/settings.h src/collector/base/standby.c \
	src/collector/base/standby.h src/collector/calls/call.c src/collector/calls/call.h \
	src/collector/calls/control.c src/collector/calls/counters.c \
	src/collector/calls/fast_ends.c src/collector/calls/fast_metadata.c \
	src/collector/calls/fast_overlapped.c src/collector/calls/fast_tasks.c \
	src/collector/calls/handles.c src/collector/calls/instants.c src/collector/calls/list.h \
	src/collector/calls/metadata.c src/collector/calls/metadata.h \
	src/collector/calls/overlapped.c src/collector/calls/overlapped.h \
	src/collector/calls/runtimes/code.c src/collector/calls/runtimes/code.h \
	src/collector/calls/runtimes/graphs.c src/collector/calls/runtimes/graphs.h \
	src/collector/calls/runtimes/ignored.c src/collector/calls/runtimes/ignored.h \
	src/collector/calls/runtimes/imbalance.c src/collector/calls/runtimes/imbalance.h \
	src/collector/calls/runtimes/jit.c src/collector/calls/runtimes/labels.c \
	src/collector/calls/runtimes/labels.h src/collector/calls/runtimes/locks.c \
	src/collector/calls/runtimes/locks.h src/collector/calls/runtimes/registry.c \
	src/collector/calls/runtimes/registry.h src/collector/calls/runtimes/sync.c \
	src/collector/calls/runtimes/teams.c src/collector/calls/runtimes/teams.h \
	src/collector/calls/runtimes/thread.c src/collector/calls/runtimes/thread.h \
	src/collector/calls/standby.c src/collector/calls/standby.h src/collector/calls/tasks.c \
	src/collector/calls/tasks.h src/collector/calls/threads.c src/collector/early.c \
	src/collector/early.h src/collector/handshake.c src/collector/load.c \
	src/collector/core/events.c src/collector/core/events.h \
	src/collector/core/fast_record.h src/collector/core/fibers.h \
	src/collector/core/flights.c src/collector/core/flights.h \
	src/collector/core/functions.c src/collector/core/functions.h src/collector/core/ids.c \
	src/collector/core/ids.h src/collector/core/metadata.c src/collector/core/metadata.h \
	src/collector/core/modules.c src/collector/core/modules.h src/collector/core/names.c \
	src/collector/core/names.h src/collector/core/node.c src/collector/core/node.h \
	src/collector/core/open_lists.c src/collector/core/open_lists.h \
	src/collector/core/process.c src/collector/core/process.h src/collector/core/record.c \
	src/collector/core/record.h src/collector/core/rescue.c src/collector/core/rescue.h \
	src/collector/core/sheaves.c src/collector/core/sheaves.h src/collector/core/slot.c \
	src/collector/core/slot.h src/collector/core/slow.c src/collector/core/slow.h \
	src/collector/core/span_metadata.c src/collector/core/span_metadata.h \
	src/collector/core/stack.c src/collector/core/stack.h src/collector/core/tags.c \
	src/collector/core/tags.h src/collector/core/tree.c src/collector/core/tree.h \
	src/collector/core/value_text.c src/collector/core/value_text.h \
	src/collector/core/values.c src/collector/core/values.h src/collector/core/waits.c \
	src/collector/core/waits.h

collector_sources += src/util/parse.c src/util/parse.h

collector_cflags = -fPIC -fvisibility=hidden -fno-plt $(COLLECTOR_CFLAGS)
collector_ldflags = -shared -Wl,-z,now,-z,nodelete,--version-script=$(srcdir)/src/collector/collector.map

# To automake, a shared object that is only ever opened by path is a program.
helper_PROGRAMS = libitt-top-collector.so
libitt_top_collector_so_SOURCES = $(collector_sources) $(segment_sources)
libitt_top_collector_so_CFLAGS = $(AM_CFLAGS) $(collector_cflags)
libitt_top_collector_so_LDFLAGS = $(AM_LDFLAGS) $(collector_ldflags)
libitt_top_collector_so_LDADD = -ldl
EXTRA_DIST += src/collector/collector.map
