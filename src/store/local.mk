viewer_sources += \
	src/store/fields.c src/store/fields.h src/store/player.c src/store/player.h \
	src/store/recorder.c src/store/recorder.h src/store/recording.c src/store/recording.h \
	src/store/schema.c src/store/schema.h src/store/updates.c
