viewer_sources += \
	src/model/data/catalog.c src/model/data/catalog.h src/model/data/collect.c \
	src/model/data/collect.h src/model/data/metadata.c src/model/data/metadata.h \
	src/model/data/overview.c src/model/data/overview.h src/model/data/path.c \
	src/model/data/path.h src/model/data/pseudo.h src/model/data/rule_list.h \
	src/model/data/slow.c src/model/data/slow.h src/model/data/stats.c src/model/data/stats.h \
	src/model/data/totals.h src/model/data/trigger.c src/model/data/trigger.h \
	src/model/data/update.c src/model/data/update.h src/model/data/warning.c \
	src/model/data/warning.h src/model/diff/comparison.c src/model/diff/comparison.h \
	src/model/diff/runs.c src/model/diff/runs.h src/model/history/aggregate.c \
	src/model/history/aggregate.h src/model/history/apply.c src/model/history/interval.c \
	src/model/history/interval.h src/model/history/packed.c src/model/history/packed.h \
	src/model/history/process.c src/model/history/process.h src/model/history/replay.c \
	src/model/history/session.c src/model/history/session.h src/model/history/slow_store.c \
	src/model/history/slow_store.h src/model/history/thread.c src/model/history/thread.h \
	src/model/history/track.c src/model/history/track.h src/model/history/trim.c \
	src/model/history/window.c src/model/history/window.h src/model/query/activity.c \
	src/model/query/activity.h src/model/query/barriers.c src/model/query/breakdown.c \
	src/model/query/breakdown.h src/model/query/calls.c src/model/query/calls.h \
	src/model/query/columns.c src/model/query/columns.h src/model/query/contributions.c \
	src/model/query/contributions.h src/model/query/groups.c src/model/query/holders.c \
	src/model/query/holders.h src/model/query/locks.c src/model/query/locks.h \
	src/model/query/pixels.c src/model/query/relatives.c src/model/query/relatives.h \
	src/model/query/row.c src/model/query/row.h src/model/query/scope.c \
	src/model/query/scope.h src/model/query/slowest.c src/model/query/slowest.h \
	src/model/query/table.c src/model/query/table.h src/model/query/timeline.c \
	src/model/query/timeline.h src/model/query/trend.c src/model/query/trend.h \
	src/model/rules/completeness.c src/model/rules/completeness.h src/model/rules/deadlock.c \
	src/model/rules/group_limit.c src/model/rules/keys.c src/model/rules/keys.h \
	src/model/rules/rule.h src/model/rules/starved.c src/model/rules/stragglers.c \
	src/model/rules/stragglers.h src/model/rules/stuck.c src/model/rules/summary.c \
	src/model/rules/summary.h src/model/rules/too_short.c src/model/rules/warnings.c \
	src/model/rules/warnings.h src/model/rules/waterfall.c src/model/rules/waterfall.h \
	src/model/rules/why.c src/model/rules/why.h
