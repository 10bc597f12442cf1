suites += tests/unit.suite
tests_unit_suite_SOURCES = \
	tests/unit/model/data/collect.c tests/unit/model/data/stats.c \
	tests/unit/model/diff/comparison.c tests/unit/model/findings/changed.c \
	tests/unit/model/findings/culprit.c tests/unit/model/findings/gc.c \
	tests/unit/model/findings/gil.c tests/unit/model/findings/group.c \
	tests/unit/model/findings/handoff.c tests/unit/model/findings/hangs.c \
	tests/unit/model/findings/hot_code.c tests/unit/model/findings/idle.c \
	tests/unit/model/findings/imbalance.c tests/unit/model/findings/judge.c \
	tests/unit/model/findings/memory.c tests/unit/model/findings/page_faults.c \
	tests/unit/model/findings/played.c tests/unit/model/findings/played.h \
	tests/unit/model/findings/queue.c tests/unit/model/findings/repeated.c \
	tests/unit/model/findings/scene.c tests/unit/model/findings/scene.h \
	tests/unit/model/findings/tail.c tests/unit/model/findings/waited.h \
	tests/unit/model/findings/waits.c tests/unit/model/fixture.c tests/unit/model/fixture.h \
	tests/unit/model/history/packed.c tests/unit/model/history/samples.c \
	tests/unit/model/history/session.c tests/unit/model/history/slow_store.c \
	tests/unit/model/history/window.c tests/unit/model/query/barriers.c \
	tests/unit/model/query/calls.c tests/unit/model/query/groups.c \
	tests/unit/model/query/locks.c tests/unit/model/query/outside.c \
	tests/unit/model/query/relatives.c tests/unit/model/query/scope.c \
	tests/unit/model/query/timeline.c tests/unit/model/query/trend.c \
	tests/unit/model/rules/warnings.c tests/unit/model/rules/why.c \
	tests/unit/reader/decode/nodes.c tests/unit/reader/python/fake_python.c \
	tests/unit/reader/python/fake_python.h tests/unit/reader/python/python_stack.c \
	tests/unit/reader/sampler/budget.c tests/unit/reader/sampler/kernel_time.c \
	tests/unit/reader/sampler/run_state.c tests/unit/reader/sampler/segment_tasks.c \
	tests/unit/reader/sampler/stack_paths.c tests/unit/reader/system/cpu_quota.c \
	tests/unit/reader/system/sockets.c tests/unit/reader/timebase.c \
	tests/unit/reader/unwind/unwind.c tests/unit/reader/unwind/x86.c \
	tests/unit/store/encodings.c tests/unit/store/flight_recorder.c tests/unit/store/growth.c \
	tests/unit/store/overview_index.c tests/unit/store/recordings.c \
	tests/unit/store/recordings.h tests/unit/store/round_trip.c tests/unit/store/samples.c \
	tests/unit/store/size_cap.c tests/unit/store/trigger_evaluator.c \
	tests/unit/store/write_lock.c tests/unit/symbols/demangle.c tests/unit/tui/baseline.c \
	tests/unit/tui/diagnosis.c tests/unit/tui/display.c tests/unit/tui/display.h \
	tests/unit/tui/expect.c tests/unit/tui/expect.h tests/unit/tui/findings.c \
	tests/unit/tui/functions.c tests/unit/tui/instances.c tests/unit/tui/keys.c \
	tests/unit/tui/layout.c tests/unit/tui/scenes.c tests/unit/tui/screens.c \
	tests/unit/tui/timeline.c tests/unit/util/map.c tests/unit/util/text.c \
	tests/unit/util/vec.c
tests_unit_suite_CPPFLAGS = $(test_cppflags) $(curses_cppflags)
tests_unit_suite_LDADD = libtui.a $(test_libs) $(CURSES_LIBS)
