viewer_sources += \
	src/reader/decode/jit.c src/reader/decode/jit.h \
	src/reader/sampler/capture.c src/reader/sampler/capture.h src/reader/sampler/generated.c \
	src/reader/sampler/generated.h src/reader/sampler/machine.c src/reader/sampler/machine.h \
	src/reader/sampler/perf.c src/reader/sampler/perf.h src/reader/sampler/processes.c \
	src/reader/sampler/processes.h src/reader/sampler/refusals.c src/reader/sampler/refusals.h \
	src/reader/sampler/sampler.c src/reader/sampler/sampler.h src/reader/sampler/space.c \
	src/reader/sampler/space.h src/reader/sampler/stacks.c src/reader/sampler/stacks.h \
	src/reader/sampler/state.h src/reader/sampler/tasks.c src/reader/sampler/tasks.h \
	src/reader/sampler/thread.c src/reader/sampler/thread.h src/reader/sampler/unwind.c \
	src/reader/sampler/unwind.h src/reader/sampler/waits.c src/reader/sampler/waits.h
