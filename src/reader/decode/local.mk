viewer_sources += \
	src/reader/decode/buckets.c src/reader/decode/buckets.h src/reader/decode/pooling.c \
	src/reader/decode/pooling.h \
	src/reader/decode/changes.c src/reader/decode/mapping.c src/reader/decode/mapping.h \
	src/reader/decode/nodes.c src/reader/decode/open.c src/reader/decode/segment.c \
	src/reader/decode/segment.h src/reader/decode/slots.c src/reader/decode/spans.c \
	src/reader/decode/state.h src/reader/decode/tails.c
viewer_sources += \
	src/reader/decode/descendants.c src/reader/decode/descendants.h src/reader/decode/saved.c \
	src/reader/decode/saved.h src/reader/decode/slow.c src/reader/decode/slow.h src/segment/kin.c
