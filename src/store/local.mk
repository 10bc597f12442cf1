viewer_sources += \
	src/store/draft.c src/store/draft.h src/store/database.c src/store/database.h \
	src/store/decoder.c src/store/decoder.h src/store/encoder.c src/store/encoder.h \
	src/store/excerpt.c src/store/excerpt.h src/store/fields.c src/store/fields.h \
	src/store/input.c src/store/input.h src/store/lists.c src/store/lists.h \
	src/store/player.c src/store/player.h src/store/recorder.c src/store/recorder.h \
	src/store/recording.c src/store/recording.h src/store/references.c src/store/references.h \
	src/store/rescue.c src/store/rescue.h src/store/rows.h src/store/schema.c \
	src/store/schema.h src/store/state.c src/store/state.h src/store/views.c \
	src/store/views.h src/store/writer.c src/store/writer.h
viewer_sources += \
	src/model/data/overview.c src/model/data/overview.h src/model/data/trigger.c \
	src/model/data/trigger.h
viewer_sources += src/store/flight/condition.c src/store/flight/condition.h
