viewer_sources += \
	src/export/csv.c src/export/diff.c src/export/diff.h src/export/folded.c \
	src/export/format.c src/export/format.h src/export/json.c src/export/jsonout.c \
	src/export/jsonout.h src/export/prometheus.c src/export/text.c src/export/trace.c
