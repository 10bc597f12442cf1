viewer_sources += \
	src/export/csv.c src/export/diff.c src/export/diff.h src/export/folded.c \
	src/export/format.c src/export/format.h src/export/json.c src/export/json_runs.c \
	src/export/jsonin.c src/export/jsonin.h src/export/jsonout.c src/export/jsonout.h \
	src/export/pprof.c src/export/prometheus.c src/export/text_report.c \
	src/export/text_tasks.c src/export/textout.c src/export/textout.h src/export/trace.c

# protoc-c writes the code for pprof's messages. It is not ours to keep free of warnings.
EXTRA_DIST += src/export/profile.proto
generated_sources = src/export/profile.pb-c.c
CLEANFILES += $(generated_sources) src/export/profile.pb-c.h

if VIEWER
BUILT_SOURCES = src/export/profile.pb-c.h
noinst_LIBRARIES += libgenerated.a
nodist_libgenerated_a_SOURCES = $(generated_sources)
libgenerated_a_CFLAGS = $(VIEWER_CFLAGS)
endif

src/export/profile.pb-c.c: src/export/profile.pb-c.h
src/export/profile.pb-c.h: src/export/profile.proto
	$(AM_V_GEN)$(MKDIR_P) src/export && \
		$(PROTOC_C) --proto_path=$(srcdir)/src --c_out=src $(srcdir)/src/export/profile.proto
