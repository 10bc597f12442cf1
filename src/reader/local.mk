viewer_sources += \
	src/reader/claim.c src/reader/claim.h src/reader/directories.c src/reader/directories.h \
	src/reader/family.c src/reader/family.h src/reader/losses.c src/reader/losses.h \
	src/reader/system/lineage.h src/reader/system/procfs.c src/reader/system/procfs.h \
	\
	src/reader/system/thread_files.c src/reader/system/thread_files.h src/reader/system/timebase.c src/reader/system/timebase.h src/reader/watcher.c \
	src/reader/watcher.h

include $(srcdir)/src/reader/decode/local.mk
include $(srcdir)/src/reader/sampler/local.mk
