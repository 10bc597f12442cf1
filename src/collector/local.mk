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
	src/collector/state/events.c src/collector/state/events.h \
	src/collector/state/fast_record.h src/collector/state/fibers.h \
	src/collector/state/flights.c src/collector/state/flights.h \
	src/collector/state/functions.c src/collector/state/functions.h src/collector/state/ids.c \
	src/collector/state/ids.h src/collector/state/metadata.c src/collector/state/metadata.h \
	src/collector/state/modules.c src/collector/state/modules.h src/collector/state/names.c \
	src/collector/state/names.h src/collector/state/node.c src/collector/state/node.h \
	src/collector/state/open_lists.c src/collector/state/open_lists.h \
	src/collector/state/process.c src/collector/state/process.h src/collector/state/record.c \
	src/collector/state/record.h src/collector/state/rescue.c src/collector/state/rescue.h \
	src/collector/state/sheaves.c src/collector/state/sheaves.h src/collector/state/slot.c \
	src/collector/state/slot.h src/collector/state/slow.c src/collector/state/slow.h \
	src/collector/state/span_metadata.c src/collector/state/span_metadata.h \
	src/collector/state/stack.c src/collector/state/stack.h src/collector/state/tags.c \
	src/collector/state/tags.h src/collector/state/tree.c src/collector/state/tree.h \
	src/collector/state/value_text.c src/collector/state/value_text.h \
	src/collector/state/values.c src/collector/state/values.h src/collector/state/waits.c \
	src/collector/state/waits.h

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
