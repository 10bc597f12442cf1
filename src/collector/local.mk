collector_sources = \
	src/collector/base/allocator.c src/collector/base/allocator.h \
	src/collector/base/collector_state.c src/collector/base/collector_state.h \
	src/collector/base/compiler.h src/collector/base/hash.h src/collector/base/local_state.c \
	src/collector/base/local_state.h src/collector/base/run_queue.c \
	src/collector/base/run_queue.h src/collector/base/segment_file.c \
	src/collector/base/segment_file.h src/collector/base/stamp.c src/collector/base/stamp.h \
	src/collector/base/usage_reader.c src/collector/base/usage_reader.h \
	src/collector/base/variables.c src/collector/base/variables.h \
	src/collector/base/viewer_check.c src/collector/base/viewer_check.h \
	src/collector/core/api.h src/collector/core/async.c src/collector/core/async_table.c \
	src/collector/core/async_table.h src/collector/core/counter_table.c \
	src/collector/core/fibers.h src/collector/core/group_values.c \
	src/collector/core/group_values.h src/collector/core/id_cache.h \
	src/collector/core/instants.c src/collector/core/jit_log.c src/collector/core/lifecycle.c \
	src/collector/core/loaded_modules.c src/collector/core/loaded_modules.h \
	src/collector/core/name_table.c src/collector/core/name_table.h \
	src/collector/core/nested.c src/collector/core/nested_fast.c \
	src/collector/core/nested_fast.h src/collector/core/path_tree.c \
	src/collector/core/path_tree.h src/collector/core/record.c src/collector/core/record.h \
	src/collector/core/scalar.h src/collector/core/slow_table.c \
	src/collector/core/slow_table.h src/collector/core/spill.c src/collector/core/spill.h \
	src/collector/core/standby_skip.h src/collector/core/tagging.c \
	src/collector/core/tagging_fast.h src/collector/core/task_stack.c \
	src/collector/core/task_stack.h src/collector/core/task_tags.c \
	src/collector/core/task_tags.h src/collector/core/thread_slot.c \
	src/collector/core/thread_slot.h src/collector/core/user_clock_fast.h \
	src/collector/core/value_text.c \
	src/collector/core/value_text.h src/collector/core/wait_accounting.c \
	src/collector/core/wait_accounting.h src/collector/sources/itt/api_init.c \
	src/collector/sources/itt/clock_domains.c src/collector/sources/itt/control_calls.c \
	src/collector/sources/itt/counter_calls.c src/collector/sources/itt/early_handles.c \
	src/collector/sources/itt/entry_points.h src/collector/sources/itt/handles.c \
	src/collector/sources/itt/handles.h src/collector/sources/itt/ignored_calls.c \
	src/collector/sources/itt/jit_calls.c src/collector/sources/itt/metadata_calls.c \
	src/collector/sources/itt/runtimes/flow_graphs.c \
	src/collector/sources/itt/runtimes/flow_graphs.h \
	src/collector/sources/itt/runtimes/lock_waits.c \
	src/collector/sources/itt/runtimes/lock_waits.h \
	src/collector/sources/itt/runtimes/openmp.c src/collector/sources/itt/runtimes/openmp.h \
	src/collector/sources/itt/runtimes/registry.c \
	src/collector/sources/itt/runtimes/registry.h \
	src/collector/sources/itt/runtimes/sync_calls.c src/collector/sources/itt/task_calls.c \
	src/collector/sources/nvtx/injection.c src/collector/sources/nvtx/names.c \
	src/collector/sources/nvtx/names.h src/collector/sources/nvtx/protocol.h \
	src/collector/sources/nvtx/ranges.c src/collector/sources/nvtx/ranges.h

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
