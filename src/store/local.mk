viewer_sources += \
	src/store/format/database.c src/store/format/database.h src/store/format/encodings.c \
	src/store/format/encodings.h src/store/format/schema.c src/store/format/schema.h \
	src/store/format/sql_value.h src/store/format/tables.h src/store/read/change_sums.c \
	src/store/read/change_sums.h src/store/read/db_input.c src/store/read/db_input.h \
	src/store/read/decoder.c src/store/read/decoder.h src/store/read/overview_index.c \
	src/store/read/overview_index.h src/store/read/player.c src/store/read/player.h \
	src/store/read/recording.c src/store/read/recording.h src/store/read/seek.c \
	src/store/read/seek.h src/store/read/state_decoder.c src/store/write/appender.c \
	src/store/write/appender.h src/store/write/backfill.c src/store/write/backfill.h \
	src/store/write/cap/compact.c src/store/write/cap/compact.h \
	src/store/write/cap/downsample.c src/store/write/cap/downsample.h \
	src/store/write/cap/survey.c src/store/write/cap/survey.h src/store/write/checkpoint.c \
	src/store/write/checkpoint.h src/store/write/db_writer.c src/store/write/db_writer.h \
	src/store/write/encoder.c src/store/write/encoder.h src/store/write/excerpt.c \
	src/store/write/excerpt.h src/store/write/flight/condition.c \
	src/store/write/flight/condition.h src/store/write/flight/flight_recorder.c \
	src/store/write/flight/flight_recorder.h src/store/write/flight/trigger_evaluator.c \
	src/store/write/flight/trigger_evaluator.h src/store/write/merger.c \
	src/store/write/merger.h src/store/write/recorder.c src/store/write/recorder.h \
	src/store/write/temp_file.c src/store/write/temp_file.h
