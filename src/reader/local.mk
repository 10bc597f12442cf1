viewer_sources += \
	src/reader/claim.c src/reader/claim.h src/reader/decode/buckets.c \
	src/reader/decode/buckets.h src/reader/decode/changes.c src/reader/decode/descendants.c \
	src/reader/decode/descendants.h src/reader/decode/jit.c src/reader/decode/jit.h \
	src/reader/decode/mapping.c src/reader/decode/mapping.h src/reader/decode/nodes.c \
	src/reader/decode/open.c src/reader/decode/pooling.c src/reader/decode/pooling.h \
	src/reader/decode/saved.c src/reader/decode/saved.h src/reader/decode/segment.c \
	src/reader/decode/segment.h src/reader/decode/slots.c src/reader/decode/slow.c \
	src/reader/decode/slow.h src/reader/decode/spans.c src/reader/decode/standby.c \
	src/reader/decode/standby.h src/reader/decode/state.h src/reader/decode/tails.c \
	src/reader/directories.c src/reader/directories.h src/reader/family.c src/reader/family.h \
	src/reader/losses.c src/reader/losses.h src/reader/sampler/capture.c \
	src/reader/sampler/capture.h src/reader/sampler/generated.c src/reader/sampler/generated.h \
	src/reader/sampler/machine.c src/reader/sampler/machine.h src/reader/sampler/perf.c \
	src/reader/sampler/perf.h src/reader/sampler/processes.c src/reader/sampler/processes.h \
	src/reader/sampler/refusals.c src/reader/sampler/refusals.h src/reader/sampler/sampler.c \
	src/reader/sampler/sampler.h src/reader/sampler/samples.c src/reader/sampler/samples.h \
	src/reader/sampler/space.c src/reader/sampler/space.h src/reader/sampler/stacks.c \
	src/reader/sampler/stacks.h src/reader/sampler/state.h src/reader/sampler/states.c \
	src/reader/sampler/states.h src/reader/sampler/tasks.c src/reader/sampler/tasks.h \
	src/reader/sampler/thread.c src/reader/sampler/thread.h src/reader/sampler/unwind.c \
	src/reader/sampler/unwind.h src/reader/sampler/waits.c src/reader/sampler/waits.h \
	src/reader/sampler/x86.c src/reader/sampler/x86.h src/reader/system/lineage.h \
	src/reader/system/procfs.c src/reader/system/procfs.h src/reader/system/thread_files.c \
	src/reader/system/thread_files.h src/reader/system/timebase.c src/reader/system/timebase.h \
	src/reader/watcher.c src/reader/watcher.h
