segment_sources = \
	src/segment/descent.c src/segment/descent.h src/segment/failures.h src/segment/files.c \
	src/segment/files.h src/segment/jit.h src/segment/layout.h src/segment/measures.h \
	src/segment/pairs.h src/segment/retention.c src/segment/retention.h \
	src/segment/seqlock_string.c src/segment/slow_layout.h src/segment/span_links.h \
	src/segment/standby.h src/segment/sweep.c src/segment/terms.h src/segment/ticks.c \
	src/segment/ticks.h src/segment/warnings.h
