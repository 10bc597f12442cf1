collector_sources += \
	src/collector/base/standby.c src/collector/base/standby.h src/collector/calls/standby.c \
	src/collector/calls/standby.h \
	src/collector/calls/runtimes/code.c src/collector/calls/runtimes/code.h \
	src/collector/calls/runtimes/graphs.c src/collector/calls/runtimes/graphs.h \
	src/collector/calls/runtimes/ignored.c src/collector/calls/runtimes/ignored.h \
	src/collector/calls/runtimes/imbalance.c src/collector/calls/runtimes/imbalance.h \
	src/collector/calls/runtimes/jit.c src/collector/calls/runtimes/labels.c \
	src/collector/calls/runtimes/labels.h src/collector/calls/runtimes/locks.c \
	src/collector/calls/runtimes/locks.h src/collector/calls/runtimes/registry.c \
	src/collector/calls/runtimes/registry.h src/collector/calls/runtimes/sync.c \
	src/collector/calls/runtimes/teams.c src/collector/calls/runtimes/teams.h \
	src/collector/calls/runtimes/thread.c src/collector/calls/runtimes/thread.h
