viewer_sources += \
	src/model/data/path.c src/model/data/path.h src/model/data/stats.c src/model/data/stats.h \
	src/model/data/update.c src/model/data/update.h src/model/history/coarsen.c \
	src/model/history/interval.c src/model/history/interval.h src/model/history/packed.c \
	src/model/history/packed.h src/model/history/pool.c src/model/history/pool.h \
	src/model/history/process.c src/model/history/process.h src/model/history/replay.c \
	src/model/history/session.c src/model/history/session.h src/model/history/track.c \
	src/model/history/track.h src/model/query/activity.c src/model/query/activity.h \
	src/model/query/breakdown.c src/model/query/breakdown.h src/model/query/columns.c \
	src/model/query/columns.h src/model/query/comparison.c src/model/query/comparison.h \
	src/model/query/scope.c src/model/query/scope.h src/model/query/table.c \
	src/model/query/table.h src/model/query/timeline.c src/model/query/timeline.h \
	src/model/query/warnings.c src/model/query/warnings.h
