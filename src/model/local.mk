viewer_sources += \
	src/model/data/busy_process.h src/model/data/catalog.c src/model/data/catalog.h \
	src/model/data/collect.c src/model/data/collect.h src/model/data/metadata.c \
	src/model/data/metadata.h src/model/data/overview.c src/model/data/overview.h \
	src/model/data/path.c src/model/data/path.h src/model/data/pseudo.h \
	src/model/data/rule_list.h src/model/data/stack_sample.c src/model/data/stack_sample.h \
	src/model/data/stats.c src/model/data/stats.h src/model/data/trigger.c \
	src/model/data/trigger.h src/model/data/update.c src/model/data/update.h \
	src/model/data/wait.c src/model/data/wait.h src/model/data/warning.c \
	src/model/data/warning.h src/model/diff/baseline.c src/model/diff/baseline.h \
	src/model/diff/comparison.c src/model/diff/comparison.h src/model/diff/runs.c \
	src/model/diff/runs.h src/model/findings/aliasing.c src/model/findings/aliasing.h \
	src/model/findings/changed.c src/model/findings/child.c src/model/findings/culprit.c \
	src/model/findings/culprit.h src/model/findings/deadlock.c src/model/findings/excess.c \
	src/model/findings/excess.h src/model/findings/file.c src/model/findings/finding.c \
	src/model/findings/finding.h src/model/findings/gc.c src/model/findings/gil.c \
	src/model/findings/group.c src/model/findings/handoff.c src/model/findings/holder.c \
	src/model/findings/holder.h src/model/findings/hot_branch.c \
	src/model/findings/hot_branch.h src/model/findings/hot_code.c \
	src/model/findings/hot_spots.c src/model/findings/hot_spots.h \
	src/model/findings/hung_thread.c src/model/findings/hung_thread.h \
	src/model/findings/imbalance.c src/model/findings/instance.c src/model/findings/instance.h \
	src/model/findings/judge.c src/model/findings/judge.h src/model/findings/lock.c \
	src/model/findings/memory.c src/model/findings/merge.c src/model/findings/merge.h \
	src/model/findings/network.c src/model/findings/page_faults.c src/model/findings/profile.c \
	src/model/findings/profile.h src/model/findings/queue.c src/model/findings/repeated.c \
	src/model/findings/rule.c src/model/findings/rule.h src/model/findings/site.c \
	src/model/findings/site.h src/model/findings/sleep.c src/model/findings/starved.c \
	src/model/findings/step.c src/model/findings/step.h src/model/findings/stuck.c \
	src/model/findings/suspects.c src/model/findings/suspects.h src/model/findings/tail.c \
	src/model/findings/wait_groups.c src/model/findings/wait_groups.h \
	src/model/history/aggregate.c src/model/history/aggregate.h src/model/history/apply.c \
	src/model/history/interval.c src/model/history/interval.h src/model/history/packed.c \
	src/model/history/packed.h src/model/history/process.c src/model/history/process.h \
	src/model/history/replay.c src/model/history/sample_store.c \
	src/model/history/sample_store.h src/model/history/session.c src/model/history/session.h \
	src/model/history/slow_store.c src/model/history/slow_store.h src/model/history/thread.c \
	src/model/history/thread.h src/model/history/trim.c src/model/history/trim_samples.c \
	src/model/history/window.c src/model/history/window.h src/model/query/activity.c \
	src/model/query/activity.h src/model/query/barriers.c src/model/query/breakdown.c \
	src/model/query/breakdown.h src/model/query/calls.c src/model/query/calls.h \
	src/model/query/columns.c src/model/query/columns.h src/model/query/contributions.c \
	src/model/query/contributions.h src/model/query/groups.c src/model/query/hangs.c \
	src/model/query/hangs.h src/model/query/idle.c src/model/query/idle.h \
	src/model/query/instances.c src/model/query/instances.h src/model/query/locks.c \
	src/model/query/locks.h src/model/query/long_waits.c src/model/query/meanwhile.c \
	src/model/query/meanwhile.h src/model/query/pixels.c src/model/query/producers.c \
	src/model/query/producers.h src/model/query/relatives.c src/model/query/relatives.h \
	src/model/query/row.c src/model/query/row.h src/model/query/sample_sums.c \
	src/model/query/sample_sums.h src/model/query/scope.c src/model/query/scope.h \
	src/model/query/slowest.c src/model/query/slowest.h src/model/query/table.c \
	src/model/query/table.h src/model/query/timeline.c src/model/query/timeline.h \
	src/model/query/trend.c src/model/query/trend.h src/model/query/wait_place.c \
	src/model/query/wait_place.h src/model/query/wait_purpose.c src/model/query/waits.c \
	src/model/query/waits.h src/model/query/waterfall.c src/model/query/waterfall.h \
	src/model/rules/completeness.c src/model/rules/completeness.h \
	src/model/rules/group_limit.c src/model/rules/judged.c src/model/rules/keys.c \
	src/model/rules/keys.h src/model/rules/rule.h src/model/rules/stragglers.c \
	src/model/rules/stragglers.h src/model/rules/summary.c src/model/rules/summary.h \
	src/model/rules/too_short.c src/model/rules/warnings.c src/model/rules/warnings.h \
	src/model/rules/why.c src/model/rules/why.h
