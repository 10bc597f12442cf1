viewer_sources += \
	src/reader/busiest.c src/reader/busiest.h src/reader/decode/jit_reader.c \
	src/reader/decode/mapping.c src/reader/decode/mapping.h src/reader/decode/node_changes.c \
	src/reader/decode/nodes.c src/reader/decode/open_tasks.c src/reader/decode/segment.c \
	src/reader/decode/segment.h src/reader/decode/segment_state.h src/reader/decode/slots.c \
	src/reader/decode/slow_reader.c src/reader/decode/span_reader.c \
	src/reader/decode/standby_reader.c src/reader/decode/unaccounted.c \
	src/reader/directories.c src/reader/directories.h src/reader/launcher_file.c \
	src/reader/launcher_file.h src/reader/losses.c src/reader/losses.h \
	src/reader/process_tree.c src/reader/process_tree.h src/reader/python/code_cache.c \
	src/reader/python/code_cache.h src/reader/python/heap.c src/reader/python/heap.h \
	src/reader/python/mixed_stack.c src/reader/python/mixed_stack.h \
	src/reader/python/offsets.h src/reader/python/python_stack.c \
	src/reader/python/python_stack.h src/reader/python/runtime.c src/reader/python/runtime.h \
	src/reader/sampler/blocked.c src/reader/sampler/blocked.h src/reader/sampler/budget.c \
	src/reader/sampler/budget.h src/reader/sampler/cpu_rivals.c \
	src/reader/sampler/cpu_rivals.h src/reader/sampler/descriptor_waits.c \
	src/reader/sampler/descriptor_waits.h src/reader/sampler/interrupter.c \
	src/reader/sampler/interrupter.h src/reader/sampler/kernel_time.c \
	src/reader/sampler/kernel_time.h src/reader/sampler/perf_ring.c \
	src/reader/sampler/perf_ring.h src/reader/sampler/probes.c src/reader/sampler/probes.h \
	src/reader/sampler/python_samples.c src/reader/sampler/python_samples.h \
	src/reader/sampler/refusals.c src/reader/sampler/refusals.h src/reader/sampler/run_state.c \
	src/reader/sampler/run_state.h src/reader/sampler/sampled_thread.c \
	src/reader/sampler/sampled_thread.h src/reader/sampler/sampler.c \
	src/reader/sampler/sampler.h src/reader/sampler/sampler_state.h \
	src/reader/sampler/samples.c src/reader/sampler/samples.h \
	src/reader/sampler/segment_tasks.c src/reader/sampler/segment_tasks.h \
	src/reader/sampler/stack_paths.c src/reader/sampler/stack_paths.h \
	src/reader/sampler/thread_list.c src/reader/sampler/thread_list.h \
	src/reader/sampler/thread_rows.c src/reader/sampler/thread_rows.h \
	src/reader/sampler/unmarked_process.c src/reader/sampler/unmarked_process.h \
	src/reader/sampler/wait_objects.c src/reader/sampler/wait_objects.h \
	src/reader/sampler/wait_state.h src/reader/sampler/wakeups.c src/reader/sampler/wakeups.h \
	src/reader/system/cpu_quota.c src/reader/system/cpu_quota.h src/reader/system/pipe_ends.c \
	src/reader/system/pipe_ends.h src/reader/system/process_origin.h \
	src/reader/system/procfs.c src/reader/system/procfs.h src/reader/system/run_queues.c \
	src/reader/system/run_queues.h src/reader/system/sock_diag.c src/reader/system/sock_diag.h \
	src/reader/system/socket_facts.h src/reader/system/sockets.c src/reader/system/sockets.h \
	src/reader/system/time_budget.h src/reader/system/timebase.c src/reader/system/timebase.h \
	src/reader/unwind/address_space.c src/reader/unwind/address_space.h \
	src/reader/unwind/generated_code.c src/reader/unwind/generated_code.h \
	src/reader/unwind/unwind.c src/reader/unwind/unwind.h src/reader/unwind/x86.c \
	src/reader/unwind/x86.h src/reader/watcher.c src/reader/watcher.h
