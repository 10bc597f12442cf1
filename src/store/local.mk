viewer_sources += \
	src/store/appender.c src/store/appender.h src/store/cap/compact.c src/store/cap/compact.h \
	src/store/cap/downsample.c src/store/cap/downsample.h src/store/cap/survey.c \
	src/store/cap/survey.h src/store/cap/triggers.c src/store/cap/triggers.h \
	src/store/changes.c src/store/changes.h src/store/checkpoint.c src/store/checkpoint.h \
	src/store/database.c src/store/database.h src/store/decoder.c src/store/decoder.h \
	src/store/detail.c src/store/detail.h src/store/draft.c src/store/draft.h \
	src/store/encoder.c src/store/encoder.h src/store/excerpt.c src/store/excerpt.h \
	src/store/fields.c src/store/fields.h src/store/flight/condition.c \
	src/store/flight/condition.h src/store/flight/flight.c src/store/flight/flight.h \
	src/store/flight/hold.c src/store/flight/hold.h src/store/flight/lookout.c \
	src/store/flight/lookout.h src/store/flight/scribe.c src/store/flight/scribe.h \
	src/store/footprint.c src/store/footprint.h src/store/input.c src/store/input.h \
	src/store/leap.c src/store/leap.h src/store/lists.c src/store/lists.h src/store/merger.c \
	src/store/merger.h src/store/outline.c src/store/outline.h src/store/player.c \
	src/store/player.h src/store/readonly.c src/store/readonly.h src/store/recorder.c \
	src/store/recorder.h src/store/recording.c src/store/recording.h src/store/references.c \
	src/store/references.h src/store/rows.h src/store/schema.c src/store/schema.h \
	src/store/state.c src/store/state.h src/store/sums.c src/store/sums.h src/store/views.c \
	src/store/views.h src/store/writer.c src/store/writer.h
