viewer_sources += \
	src/model/data/catalog.c src/model/data/catalog.h src/model/data/collect.c \
	src/model/data/collect.h src/model/data/kind.c src/model/data/kind.h \
	src/model/data/metadata.c src/model/data/metadata.h src/model/data/overview.c \
	src/model/data/overview.h src/model/data/path.c src/model/data/path.h \
	src/model/data/pseudo.h src/model/data/slow.c src/model/data/slow.h src/model/data/stats.c \
	src/model/data/stats.h src/model/data/totals.h src/model/data/trigger.c \
	src/model/data/trigger.h src/model/data/update.c src/model/data/update.h \
	src/model/data/warning.c src/model/data/warning.h src/model/history/apply.c \
	src/model/history/apply.h src/model/history/coarsen.c src/model/history/coarsen.h \
	src/model/history/fold.c src/model/history/fold.h src/model/history/interval.c \
	src/model/history/interval.h src/model/history/kept.c src/model/history/kept.h \
	src/model/history/packed.c src/model/history/packed.h src/model/history/pool.c \
	src/model/history/pool.h src/model/history/process.c src/model/history/process.h \
	src/model/history/replay.c src/model/history/replay.h src/model/history/session.c \
	src/model/history/session.h src/model/history/stuck.c src/model/history/stuck.h \
	src/model/history/thread.c src/model/history/thread.h src/model/history/track.c \
	src/model/history/track.h src/model/history/trim.c src/model/history/trim.h \
	src/model/history/window.c src/model/history/window.h src/model/query/activity.c \
	src/model/query/activity.h src/model/query/barriers.c src/model/query/barriers.h \
	src/model/query/callers.c src/model/query/callers.h src/model/query/calls.c \
	src/model/query/calls.h src/model/query/columns.c src/model/query/columns.h \
	src/model/query/comparison.c src/model/query/comparison.h src/model/query/counters.c \
	src/model/query/counters.h src/model/query/deadlock.c src/model/query/deadlock.h \
	src/model/query/estimate.c src/model/query/estimate.h src/model/query/groups.c \
	src/model/query/groups.h src/model/query/keys.c src/model/query/keys.h \
	src/model/query/locks.c src/model/query/locks.h src/model/query/observation.c \
	src/model/query/observation.h src/model/query/outside.c src/model/query/outside.h \
	src/model/query/parts.c src/model/query/parts.h src/model/query/pixels.c \
	src/model/query/relatives.c src/model/query/relatives.h src/model/query/row.c \
	src/model/query/row.h src/model/query/scope.c src/model/query/scope.h \
	src/model/query/slowest.c src/model/query/slowest.h src/model/query/stragglers.c \
	src/model/query/stragglers.h src/model/query/summary.c src/model/query/summary.h \
	src/model/query/table.c src/model/query/table.h src/model/query/timeline.c \
	src/model/query/timeline.h src/model/query/trend.c src/model/query/trend.h \
	src/model/query/visit.c src/model/query/visit.h src/model/query/warnings.c \
	src/model/query/warnings.h src/model/query/waterfall.c src/model/query/waterfall.h \
	src/model/query/why.c src/model/query/why.h
